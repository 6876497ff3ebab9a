"""Separate maps, set side by side in one."""

import numpy as np

_GAP = 0.25  # of the larger neighbour's size


def side_by_side(maps: list[np.ndarray], centres: np.ndarray) -> None:
    """Move the maps, in place, so that none overlap and those whose `centres` are close end up close."""
    if len(maps) == 1:
        return
    first = _halve(centres)
    halves = []
    for chosen in (first, ~first):
        halves.append([maps[i] for i in np.flatnonzero(chosen)])
        side_by_side(halves[-1], centres[chosen])
    joined = [np.concatenate(half)[:, :2] for half in halves]
    sizes = np.array([np.ptp(part, axis=0) for part in joined])
    axis = sizes.sum(axis=0).argmin()
    for half, part, size, side in zip(halves, joined, sizes, (-1, 1), strict=True):
        shift = -part.min(axis=0) - size / 2
        shift[axis] += side * (size[axis] + _GAP * sizes.max()) / 2
        for piece in half:
            piece[:, :2] += shift


def _halve(centres: np.ndarray) -> np.ndarray:
    """Which centres lie below the cut that best separates them, along their most varied column."""
    column = centres[:, centres.var(axis=0).argmax()]
    order = np.argsort(column, kind="stable")
    below = np.arange(1, len(order))
    separation = np.cumsum(column[order] - column.mean())[:-1] ** 2 / (below * below[::-1])
    return np.argsort(order) <= separation.argmax()
