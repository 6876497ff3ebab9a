"""Verification's splits, and doing some work on each."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import concurrent_batches, parallel_map
from featurelens.data.dataset import Dataset
from featurelens.models.fold import Split
from featurelens.scoring.splits import strict_split
from featurelens.scoring.validation import Scoring

Job = TypeVar("Job")
Value = TypeVar("Value")

ROWS_IN_ALL = 600  # on small data, the folds are dealt again until about this many rows have been tested
MOST_ROUNDS = 5
WIDE, MOST_WIDE_ROUNDS = 1000, 3
HEAVY_LOAD = 0.25  # a larger search is rerun no more often than it must be


def rounds(data: Dataset, folds: int, load: float = 0) -> int:
    """How often the folds are dealt, so that on small data the seed does not decide the answer."""
    if data.times is not None or (data.groups is not None and len(np.unique(data.groups)) <= folds):
        return 1  # every deal would be the same
    if load > HEAVY_LOAD:
        return 1
    most = MOST_WIDE_ROUNDS if data.n_features > WIDE else MOST_ROUNDS
    return min(max(ROWS_IN_ALL // max(data.n_labelled, 1), 1), most)


def outer_rounds(data: Dataset, scoring: Scoring, load: float = 0) -> list[list[Split]]:
    """The splits of a labelled dataset in each round. The first round's have the scoring's own seed."""
    seeds = range(scoring.seed, scoring.seed + rounds(data, scoring.folds, load))
    return [strict_split(data, scoring.folds, seed) for seed in seeds]


def each(
    work: Callable[[Job, Progress], Value],
    data: Dataset,
    jobs: Sequence[Job],
    progress: Progress,
    text: str = "",
    done: int = 0,
    nbytes: int | None = None,
) -> Iterator[Value]:
    """`work` on each job after the first `done`, in order. Several run side by side, as memory allows.

    A job copies `nbytes`: by default all the data, and that twice if it must be prepared again.
    """
    waiting = range(done, len(jobs))
    fewest = 2 if data.origin is None else 1
    for batch in concurrent_batches(len(waiting), nbytes or data.X.nbytes, fewest):
        numbers = waiting[batch]
        caption = text and f"{text} {numbers.start + 1} of {len(jobs)}"
        part = progress.part(numbers.start / len(jobs), numbers.stop / len(jobs), caption)
        part.report(0, caption)
        # Only the first of a batch moves the bar, which would otherwise jump back and forth.
        parts = [part, *(part.silent() for _ in numbers[1:])]
        yield from parallel_map(lambda pair: work(jobs[pair[0]], pair[1]), zip(numbers, parts, strict=True))
