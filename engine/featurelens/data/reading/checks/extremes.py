"""Single values that lie far beyond all others of their column, as a slip of the decimal point does."""

from typing import NamedTuple

import numpy as np

from featurelens.numerics.summaries import summarize

_MANY = 200  # among more features than this, some heavy tail makes a wide gap by chance
_ABSURD = 20  # as a `gap`
_ENOUGH_ROWS = 50


class WildValue(NamedTuple):
    """`gap` is the distance to the other values, as a multiple of the least that makes a value wild."""

    gap: float
    row: int
    column: int


def wild_values(X: np.ndarray) -> list[WildValue]:
    """The wildest first. Models also tame those that are only just wild, which may well be true."""
    summaries, found = summarize(X.T, np.arange(len(X))), []
    for column in np.flatnonzero(summaries.wild).tolist():
        values = X[:, column]
        rows = np.flatnonzero(summaries.is_wild(values, column))
        gaps = np.abs(values[rows] - summaries.tamed(values[rows], column)) / summaries.reach[column]
        found += [WildValue(gap, row, column) for gap, row in zip(gaps.tolist(), rows.tolist(), strict=True)]
    least_gap = 2 if X.shape[1] <= _MANY else _ABSURD
    return sorted((value for value in found if value.gap > least_gap), reverse=True)


def wild_amounts(numbers: np.ndarray) -> tuple[str, ...]:
    """The values of a target that are too wild to be true. The error on one such row would outweigh all the others.

    Two that bear each other out, or one beside few others, may be true unless they lie absurdly far.
    """
    numbers = np.array(numbers, float)
    if len(np.unique(numbers[:1000])) < 20:  # a few codes, of which an odd one may be a rare class
        return ()
    wild = wild_values(numbers[:, None])
    alone = len(wild) == 1 and len(numbers) >= _ENOUGH_ROWS
    rows = [value.row for value in wild if alone or value.gap > _ABSURD]
    return tuple(dict.fromkeys(repr(number).removesuffix(".0") for number in numbers[rows].tolist()))
