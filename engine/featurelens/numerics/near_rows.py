"""Each row's nearest others in every class, by the sum of the features' gaps, each capped at 1.

Values are held in fixed point, which is quicker than floats and makes every sum exact: rounding never settles a tie.
A search has one view, or with `leave_out` a view per feature, in which that feature does not count toward distance.
"""

import numpy as np

from featurelens.base.threads import kernel

TILE = 512  # rows whose values lie side by side, so that one instruction serves several distances
LANES = 32
GROUP = 8  # features added to a distance between its load and its store
FAR = 2**31 - 1
MOST_UNITS = 1000  # across one column


def empty_tiles(rows: int, features: int) -> np.ndarray:
    """Zeros, as tiles × features × rows, padded to whole groups and lanes."""
    tiles = -(-rows // TILE)
    return np.zeros((tiles, -(-features // GROUP) * GROUP, -(-rows // (tiles * LANES)) * LANES), np.int32)


def points_of(tiles: np.ndarray) -> np.ndarray:
    """The same values as rows × features."""
    return np.ascontiguousarray(tiles.transpose(0, 2, 1)).reshape(-1, tiles.shape[1])


@kernel
def fill_tiles(
    tiles: np.ndarray, first: int, columns: np.ndarray, text: np.ndarray, order: np.ndarray, deviations: float
) -> None:
    """Scale columns into the features from `first`. Levels stay whole numbers, and so differ by 0 or the cap.

    A number's unit is its range, or this many standard deviations if that is less. The mean stands in where missing.
    """
    width, one = tiles.shape[2], _one(tiles.shape[1])
    for j in range(len(columns)):
        column, low, high, total, squares, known = columns[j], np.inf, -np.inf, 0.0, 0.0, 0
        for value in column:
            if value == value:
                low, high, total, known = min(low, value), max(high, value), total + value, known + 1
        if not high > low:
            continue
        mean, span = total / known, high - low
        if deviations < np.inf:
            for value in column:
                squares += ((value - mean) / span) ** 2 if value == value else 0.0
            span *= min(1.0, max(1 / MOST_UNITS, deviations * np.sqrt(squares / known)))
        span = 1.0 if text[j] else span
        for tile in range(len(tiles)):
            for i, row in enumerate(order[tile * width : (tile + 1) * width]):
                value = column[np.uintp(row)]
                tiles[tile, first + j, i] = ((value if value == value else mean) - low) / span * one + 0.5


@kernel
def nearest(
    tiles: np.ndarray, points: np.ndarray, labels: np.ndarray, queries: np.ndarray, leave_out: bool, near: np.ndarray
) -> None:
    """Fill `near`, views × queries × classes × neighbours, where there are rows enough. `labels` must ascend."""
    width, one = tiles.shape[2], _one(tiles.shape[1])
    kept = np.full(near.shape, FAR, np.int32)
    distances, reduced = np.empty((len(queries), width), np.int32), np.empty(width, np.int32)
    for tile in range(len(tiles)):
        distances[:] = 0
        values, first = tiles[tile], tile * width
        for f in range(0, len(values), GROUP):
            group, p = values[f : f + GROUP], points[:, f : f + GROUP]
            for q, r in enumerate(queries):
                own = (p[r, 0], p[r, 1], p[r, 2], p[r, 3], p[r, 4], p[r, 5], p[r, 6], p[r, 7])  # kept in registers
                for i in range(width):
                    total = distances[q, i]
                    for g in range(GROUP):
                        total = np.int32(total + _gap(group[g, i], own[g], one))
                    distances[q, i] = total

        these = labels[first : first + width]
        for view in range(len(near) if len(these) else 0):
            for q, query in enumerate(queries):
                value, cap, bound = points[query, view], np.int32(one * leave_out), np.int32(0)
                for label in range(these[0], these[-1] + 1):
                    bound = max(bound, kept[view, q, label, -1])
                closer = False
                for i in range(width):
                    reduced[i] = distances[q, i] - _gap(values[view, i], value, cap)
                    closer |= reduced[i] < bound
                if closer:
                    _keep(reduced, bound, these, first, query, kept[view, q], near[view, q])


@kernel
def gap_sums(points: np.ndarray, queries: np.ndarray, near: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add each feature's weighted gaps from its view's neighbours, which are views × queries × any number."""
    one = _one(points.shape[1])
    for view in range(len(near)):
        start, end = (view, view + 1) if len(near) > 1 else (0, len(sums))
        total = sums[start:end]
        for q, query in enumerate(queries):
            own = points[query, start:end]
            for position in range(near.shape[2]):
                weight = weights[view, q, position] / one
                if weight > 0:
                    other = points[near[view, q, position], start:end]
                    for f in range(len(total)):
                        total[f] += weight * _gap(own[f], other[f], one)


@kernel
def _one(features: int) -> np.int32:
    """The fixed-point 1: as fine as it can be without a value or a distance overflowing."""
    return np.int32((FAR - 1) // max(features, MOST_UNITS))


@kernel
def _gap(a: np.int32, b: np.int32, cap: np.int32) -> np.int32:
    return min(np.int32(abs(np.int32(a - b))), cap)  # without the casts numba would widen to 64 bits


@kernel
def _keep(
    distances: np.ndarray, bound: int, labels: np.ndarray, first: int, query: int, kept: np.ndarray, near: np.ndarray
) -> None:
    """Insert a tile's rows into the sorted lists of their classes. Of two at one distance the earlier stays ahead."""
    last = kept.shape[1] - 1
    for i in range(len(labels)):
        distance = distances[i]
        if distance < bound and distance < kept[labels[i], last] and first + i != query:
            label, place = labels[i], last
            while place and distance < kept[label, place - 1]:
                kept[label, place], near[label, place] = kept[label, place - 1], near[label, place - 1]
                place -= 1
            kept[label, place], near[label, place] = distance, first + i
