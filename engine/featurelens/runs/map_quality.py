"""How far a map can be believed: whether the rows that it shows together are neighbours in the data."""

import itertools

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, kernel, parallel_map
from featurelens.numerics.neighbors import nearest
from featurelens.runs.records import MapQuality

NEIGHBORS = 10
LEAST_SAMPLE = 500
MOST_BYTES = 150_000_000_000  # of rows compared, beyond which a sample is judged
PAIR_BYTES = 150  # ranking a pair takes as long as comparing this much
GROUP, TILE = 32, 1024  # this many rows' distances to that many others stay in the cache


def map_quality(space: np.ndarray, coordinates: np.ndarray, progress: Progress, seed: int = 0) -> MapQuality:
    """Trustworthiness and neighbours kept, for all rows or, where they are many, for a sample against all."""
    n = len(space)
    k = min(NEIGHBORS, (n - 1) // 2)  # trustworthiness is defined for fewer than half of the rows
    size = max(LEAST_SAMPLE, MOST_BYTES // (space.nbytes + n * PAIR_BYTES))
    rows = np.arange(n) if n <= size else np.sort(np.random.default_rng(seed).choice(n, size, replace=False))
    shown, _ = nearest(coordinates, k + 1, progress.part(0, 0.2, "Judging the map"), coordinates[rows])
    others = np.argsort(shown == rows[:, None], axis=1, kind="stable")[:, :k]
    ranks = _ranks(space, rows, np.take_along_axis(shown, others, axis=1), progress.part(0.2, 1))
    penalty = np.maximum(ranks - k, 0).sum(axis=1).mean()
    return MapQuality(k, rows, (ranks <= k).mean(axis=1), float(1 - 2 * penalty / (k * (2 * n - 3 * k - 1))))


def true_neighbors(space: np.ndarray, row: int, k: int = NEIGHBORS) -> np.ndarray:
    """The k rows nearest to one row in the data, closest first and ties in row order."""
    k = min(k, len(space) - 1)
    squares = np.empty((1, len(space)), space.dtype)
    _squares(np.ascontiguousarray(space.T), np.ascontiguousarray(space[[row]]), 0, len(space), squares)
    squares[0, row] = np.inf
    close = np.flatnonzero(squares[0] <= np.partition(squares[0], k - 1)[k - 1])
    return close[np.argsort(squares[0, close], kind="stable")[:k]]


def _ranks(space: np.ndarray, rows: np.ndarray, neighbors: np.ndarray, progress: Progress) -> np.ndarray:
    """Where each row's `neighbors` stand among all other rows by distance, from 1 and ascending.

    Where rows tie, the neighbours take the first of the tied places, one each: no map could have chosen better.
    """
    columns = np.ascontiguousarray(space.T)
    rounding = (32 + space.shape[1] ** 0.5) * float(np.finfo(space.dtype).eps)
    groups, finished = blocks(len(rows), GROUP), itertools.count(1)

    def count_closer(group: slice) -> np.ndarray:
        judged = np.ascontiguousarray(space[rows[group]])
        squares = ((space[neighbors[group]] - judged[:, None]) ** 2).sum(axis=2, dtype=np.float64)
        limits = (np.sort(squares) * (1 - rounding)).astype(space.dtype)
        closer = -(limits > 0).astype(np.intp)  # the row itself will be counted
        for part in blocks(len(space), max(10_000_000 // (space.shape[1] + 20), TILE)):
            progress.check()
            _count_closer(columns, judged, part.start, part.stop, limits, closer)
        progress.report(next(finished) / len(groups), "Judging the map")
        return closer

    closer, places = np.vstack(parallel_map(count_closer, groups)), np.arange(neighbors.shape[1])
    return np.maximum.accumulate(closer - places, axis=1) + places + 1


@kernel
def _count_closer(
    columns: np.ndarray, judged: np.ndarray, first: int, last: int, limits: np.ndarray, counts: np.ndarray
) -> None:
    """Add to `counts` how many of the rows `first` to `last` lie within each squared distance in `limits`."""
    squares = np.empty((len(judged), TILE), columns.dtype)
    for start in range(first, last, TILE):
        size = min(TILE, last - start)
        _squares(columns, judged, start, size, squares)
        for i in range(len(judged)):
            for place in range(limits.shape[1]):
                limit, count = limits[i, place], 0
                for j in range(size):
                    count += squares[i, j] < limit
                counts[i, place] += count


@kernel(fastmath={"contract"})
def _squares(columns: np.ndarray, judged: np.ndarray, start: int, size: int, out: np.ndarray) -> None:
    """Squared distances to `size` rows from `start`. Summing differences keeps ties that a product would break."""
    out[:] = 0
    in_fours = len(columns) // 4 * 4
    for c in range(0, in_fours, 4):
        for i in range(len(judged)):
            a, b, d, e = judged[i, c], judged[i, c + 1], judged[i, c + 2], judged[i, c + 3]
            for j in range(size):
                row = np.uintp(start + j)
                total = out[i, j] + (columns[c, row] - a) ** 2 + (columns[c + 1, row] - b) ** 2
                out[i, j] = total + (columns[c + 2, row] - d) ** 2 + (columns[c + 3, row] - e) ** 2
    for c in range(in_fours, len(columns)):
        for i in range(len(judged)):
            a = judged[i, c]
            for j in range(size):
                out[i, j] += (columns[c, np.uintp(start + j)] - a) ** 2
