"""Parallel work that pauses often enough to show what it has so far."""

import time
from collections.abc import Callable, Iterator, Sequence

from featurelens.base.threads import CORES, Item, Value, parallel_map

WAVE_SECONDS = 0.15
MOST_EACH = 32  # items for each core, since a wave holds all their values


def waves(function: Callable[[Item], Value], items: Sequence[Item]) -> Iterator[tuple[int, list[Value]]]:
    """`parallel_map` a few items at a time. Each wave gives the number done so far, and its own values in order."""
    done, each = 0, 1
    while done < len(items):
        start = time.perf_counter()
        values = parallel_map(function, items[done : done + each * CORES])
        seconds = time.perf_counter() - start
        done += len(values)
        each = min(max(1, int(each * WAVE_SECONDS / max(seconds, WAVE_SECONDS / 16))), MOST_EACH)
        yield done, values
