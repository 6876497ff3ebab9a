"""Each column's mean, spread and range, and which of its values are wild.

A few values are wild when a gap parts them from the others that is wider than those others' whole range, and than a
normal sample's. Heavy tails make such gaps by themselves, so the gap needed grows quickly with the others' range.
"""

from typing import NamedTuple

import numpy as np

from featurelens.base.threads import blocks, inner_kernel, lean_kernel, parallel_map

TASK_CELLS = 300_000  # for one core at a time
FEWEST_VALUES = 20  # among fewer, none is called wild
NORMAL_RANGE = 7.0  # of a few hundred normal values, in mean absolute deviations


class Summaries(NamedTuple):
    """One entry per column. `low` to `high` spans the values that are not wild, and `reach` is the gap that makes one.

    In `mean` and `deviation` a wild value counts as `low` or `high`, and in `deviation` a missing one as the mean.
    """

    known: np.ndarray
    wild: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray
    reach: np.ndarray

    @property
    def heavy_tailed(self) -> np.ndarray:
        """Whether the range is long for the deviation, and the tails have stretched the reach as well."""
        span = self.high - self.low
        return (span > 6 * self.deviation) & (self.reach > 3 * span)

    def is_wild(self, values: np.ndarray, column: int) -> np.ndarray:
        return (values < self.low[column] - self.reach[column]) | (values > self.high[column] + self.reach[column])

    def tamed(self, values: np.ndarray, column: int) -> np.ndarray:
        """With each wild value at the nearer end of the others' range."""
        return np.where(self.is_wild(values, column), values.clip(self.low[column], self.high[column]), values)


def summarize(columns: np.ndarray, rows: np.ndarray, find_wild: bool = True) -> Summaries:
    """Of these distinct rows of `columns`, which is features × rows."""
    found = np.zeros((len(Summaries._fields), len(columns)))

    def fill(part: slice) -> None:
        _summarize(columns[part], rows, find_wild, np.empty((2, len(rows))), found, part.start)

    parts = blocks(len(columns), TASK_CELLS // max(len(rows), 1))
    if len(parts) == 1:  # most calls are small, and sharing out would cost as much as they do
        fill(parts[0])
    else:
        parallel_map(fill, parts)
    return Summaries(*found)


@lean_kernel
def _summarize(
    columns: np.ndarray, rows: np.ndarray, find_wild: bool, room: np.ndarray, found: np.ndarray, first: int
) -> None:
    """Fill the columns of `found` from `first` on. `room` is 2 × rows."""
    values, spare = room[0], room[1]
    for j in range(first, first + len(columns)):
        known = _gather(columns[j - first], rows, values)
        found[0, j], found[6, j] = known, np.inf
        if not known:
            continue
        present = values[:known]
        low, high, mean, deviation, spread, far = _describe(present)
        reach, wild = np.inf, 0
        if find_wild and known >= FEWEST_VALUES:
            reach, most = _reach(high - low, spread), min(max(known // 200, 2), 20)
            if far <= most:
                wild, low, high, reach = _without_wild(present, spare, most, low, high, mean, reach)
        if wild:
            for i in range(known):
                present[i] = min(max(present[i], low), high)
            mean, deviation = _describe(present)[2:4]
        found[1, j], found[2, j], found[3, j] = wild, mean, deviation * np.sqrt(known / len(rows))
        found[4, j], found[5, j], found[6, j] = low, high, reach


@inner_kernel
def _gather(column: np.ndarray, rows: np.ndarray, values: np.ndarray) -> int:
    """Put the rows' known values first in `values`, and count them."""
    known = 0
    if len(rows) == len(column):  # a plain copy runs on vector instructions, and is enough where nothing is missing
        for i in range(len(column)):
            values[i] = column[i]
            known += column[i] == column[i]
        if known == len(column):
            return known
    known = 0
    for row in rows:
        value = column[np.uintp(row)]
        values[known] = value
        known += value == value
    return known


@inner_kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def _describe(values: np.ndarray) -> tuple[float, float, float, float, float, int]:
    """Lowest, highest, mean, standard and mean absolute deviation, and the values over halfway out to the furthest."""
    # Sums of differences from one value stay exact for a constant, and precise for values near 1e9.
    origin, total = values[0], 0.0
    lowest = highest = _flipped(np.float64(origin).view(np.int64))
    for i in range(len(values)):
        key = _flipped(np.float64(values[i]).view(np.int64))
        lowest, highest = min(lowest, key), max(highest, key)
        total += values[i] - origin
    low, high = np.int64(_flipped(lowest)).view(np.float64), np.int64(_flipped(highest)).view(np.float64)
    mean = origin + total / len(values)
    furthest = max(high - mean, mean - low)
    if furthest < 1e-300:
        return low, high, mean, 0.0, 0.0, len(values)
    squares, absolute, far, unit = 0.0, 0.0, 0, 1 / furthest  # in this unit no square overflows
    for i in range(len(values)):
        distance = abs(values[i] - mean) * unit
        squares += distance * distance
        absolute += distance
        far += distance > 0.5
    return low, high, mean, furthest * np.sqrt(squares / len(values)), furthest * absolute / len(values), far


@inner_kernel
def _flipped(bits: int) -> int:
    """Turns a float's bits into an integer of the same order, and back. Only integers' extremes are vectorised."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@inner_kernel
def _reach(span: float, spread: float) -> float:
    """Beside a constant nothing is wild: the one value that differs is all that the column has to say."""
    usual = NORMAL_RANGE * spread
    return usual * max(1.0, span / usual) ** 3 if spread else np.inf


@inner_kernel
def _without_wild(
    values: np.ndarray, inner: np.ndarray, most: int, low: float, high: float, mean: float, reach: float
) -> tuple[int, float, float, float]:
    """Peel off the furthest values, up to `most`, and keep the last peeling that leaves them all out of reach."""
    answer, left = (0, low, high, reach), len(values)
    while True:
        half = max(high - mean, mean - low) / 2
        floor, ceiling, kept = max(low, mean - half), min(high, mean + half), 0
        for value in values:
            inner[kept] = value
            kept += floor <= value <= ceiling
        if kept == left or len(values) - kept > most:  # rounding can leave nothing to peel
            return answer
        left = kept
        low, high, mean, _, spread, _ = _describe(inner[:kept])
        reach, wild = _reach(high - low, spread), 0
        for value in values:
            wild += value < low - reach or value > high + reach
        if wild == len(values) - kept:
            answer = (wild, low, high, reach)
