"""Arranging things on a map: separate maps side by side, and new points among old ones."""

import numpy as np

from featurelens.base.progress import Progress

_MEDIAN_STEPS = 30
_GAP = 0.25  # of the larger neighbour's size


def geometric_medians(places: np.ndarray, weights: np.ndarray, progress: Progress) -> np.ndarray:
    """For each set of `places` (sets × members × dimensions), the point with the least weighted distance to them.

    This is Weiszfeld's iteration, from the weighted mean.
    """
    places = np.ascontiguousarray(places.T, float)  # with the sets last, every operation runs along long rows
    shares = weights = np.ascontiguousarray(weights.T)
    for _ in range(_MEDIAN_STEPS):
        progress.check()
        medians = (places * shares).sum(axis=1) / shares.sum(axis=0)
        distances = np.linalg.norm(places - medians[:, None], axis=0)
        shares = weights / np.maximum(distances, 1e-100)
    return medians.T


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
