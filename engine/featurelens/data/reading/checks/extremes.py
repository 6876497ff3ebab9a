"""Single values that lie far beyond all others of their column, as a slip of the decimal point does."""

from typing import NamedTuple

import numpy as np

_MOST_WILD = 3  # at one end of a column; more are a tail
_FEWEST_ROWS = 20
_MANY = 200  # among more features than this, some heavy tail makes a wide gap by chance


class WildValue(NamedTuple):
    """`gap` is the distance to the other values, as a multiple of their range."""

    gap: float
    row: int
    column: int


def wild_values(X: np.ndarray) -> list[WildValue]:
    """The wildest first."""
    if len(X) < _FEWEST_ROWS:
        return []
    least_gap = 5 if X.shape[1] <= _MANY else 50
    # The inner range of a sample lies within that of the whole column, so this passes over no wild value.
    sample = np.sort(X[:: len(X) // 200 + 1], axis=0)
    last = np.count_nonzero(~np.isnan(sample), axis=0) - 1
    low, high = sample[_MOST_WILD], sample[np.maximum(last - _MOST_WILD, 0), np.arange(X.shape[1])]
    beyond = np.fmax(np.fmax.reduce(X) - high, low - np.fmin.reduce(X))
    suspects = np.flatnonzero((beyond / least_gap > high - low) & (high > low))
    found = [wild for column in suspects[:_MANY] for wild in _in_column(X[:, column], int(column), least_gap)]
    return sorted(found, reverse=True)


def _in_column(values: np.ndarray, column: int, least_gap: float) -> list[WildValue]:
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < _FEWEST_ROWS or np.count_nonzero(np.diff(ordered)) < 5:
        return []
    found = []
    for sign, rising in ((1, ordered), (-1, -ordered[::-1])):
        for size in range(_MOST_WILD, 0, -1):
            top = rising[-size - 1]
            spread = top - rising[_MOST_WILD]  # the other end may be wild too
            if spread > 0 and (rising[-size] - top) / least_gap > spread and not _is_skewed(rising, size):
                rows = np.flatnonzero(sign * values > top)
                found += [WildValue(float((sign * values[row] - top) / spread), int(row), column) for row in rows]
                break
    return found


def _is_skewed(rising: np.ndarray, size: int) -> bool:
    """Whether the last values only go on with a heavy tail: they outdo the rest by less than it outdoes its middle."""
    low, middle, top = rising[_MOST_WILD], rising[len(rising) // 2], rising[-size - 1]
    return bool(middle > low and (rising[-size] - low) / (top - low) < (top - low) / (middle - low))
