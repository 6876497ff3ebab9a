"""Exact nearest neighbours, by one method for any number of columns.

Rows are grouped into the leaves of a k-d tree. A leaf's bounding box rules it out for most queries where columns are
few. Where it does not, one float32 matrix product gives a lower bound on every distance to the leaf's rows. Only the
few rows that this cannot rule out are measured in float64, so rounding costs time and never changes the answer.
"""

import itertools
import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, kernel, parallel_map
from featurelens.numerics.copies import first_copies

PRODUCTS_PER_CHECK = 500_000_000
QUERY_CELLS = 3_000_000  # of the queries that one thread holds copies of
RUN = 32  # bounds that are tested together, without a branch for each
LEAF = 8 * RUN


def nearest(
    X: np.ndarray, k: int, progress: Progress, queries: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The k nearest rows of X and their Euclidean distances, closest first and ties in row order.

    They are found for each row of `queries`, or else for each row of X, which is then not its own neighbour.
    """
    if not 0 < k <= len(X) - (queries is None):
        raise ValueError(f"{len(X)} rows cannot supply {k} neighbours")
    # A power of two scales exactly, and this one keeps squares within float32's range.
    largest = max(
        max(float(A.max(initial=0)), -float(A.min(initial=0))) for A in (X, X if queries is None else queries)
    )
    scale = 2.0 ** min(40 - math.frexp(largest)[1], 1000)
    points = _scaled(X, scale, progress)
    tree = _Tree(points, _first_of_copies(X, k + 1), progress)
    asked = points if queries is None else _scaled(queries, scale, progress)
    reusable = queries is None and len(tree.rows) == len(X)
    groups = tree.leaves if reusable else _split(asked, np.arange(len(asked)), tree.leaf_size, progress)

    groups = [rows[part] for rows in groups for part in blocks(len(rows), max(QUERY_CELLS // X.shape[1], 16))]
    indices, distances = np.empty((len(asked), k), np.intp), np.empty((len(asked), k))
    finished = itertools.count(1)

    def search(rows: np.ndarray) -> None:
        own = rows if queries is None else np.full(len(rows), -1)
        indices[rows], squares = tree.search(asked[rows], own, k, progress)
        distances[rows] = np.sqrt(squares) / scale
        progress.report(next(finished) / len(groups), "Finding neighbours")

    parallel_map(search, groups if len(asked) else [])
    return indices, distances


def spatial_order(X: np.ndarray, progress: Progress) -> np.ndarray:
    """The rows in an order in which neighbours tend to stand close together."""
    return np.concatenate(_split(X, np.arange(len(X)), LEAF, progress))


def search_seconds(rows: int, columns: int, k: int) -> float:
    """About how long `nearest` takes for every row of a matrix."""
    compared = min(rows, 1000 * 2 ** min(columns / 2, 30))
    return rows * (compared * (columns + 10) * 1.2e-11 + (k + 5) * (columns + 80) * 1e-9)


def _scaled(X: np.ndarray, scale: float, progress: Progress) -> np.ndarray:
    """X times `scale`, in row-major float64."""
    points = np.empty(X.shape)

    def fill(rows: slice) -> None:
        progress.check()
        points[rows] = X[rows]
        points[rows] *= scale

    parallel_map(fill, blocks(len(X), 500_000 // X.shape[1]))
    return points


def _first_of_copies(X: np.ndarray, most: int) -> np.ndarray:
    """All rows but those with `most` copies before them. These lose every tie, but each tie would be measured."""
    first = first_copies(X)
    order = np.argsort(first, kind="stable")
    late = order[most:][first[order[most:]] == first[order[:-most]]]
    return np.delete(np.arange(len(X)), late)


def _split(points: np.ndarray, rows: np.ndarray, size: int, progress: Progress) -> list[np.ndarray]:
    """The rows in leaves of `size`, by halving along the most varied column. Only the last leaf may be smaller."""
    if len(rows) <= size:
        return [rows]
    progress.check()
    column = points[rows[:: len(rows) // 32]].var(axis=0).argmax()
    half = math.ceil(len(rows) / size) // 2 * size
    rows = rows[np.argpartition(points[rows, column], half)]
    return _split(points, rows[:half], size, progress) + _split(points, rows[half:], size, progress)


class _Tree:
    """The leaves of a k-d tree over some rows of `points`."""

    def __init__(self, points: np.ndarray, rows: np.ndarray, progress: Progress) -> None:
        columns = points.shape[1]
        self.points = points
        # Each leaf of queries sorts all the leaves, so their number must grow slowly.
        self.leaf_size = max(LEAF, math.isqrt(len(rows)) // (2 * RUN) * RUN)
        self.leaves = _split(points, rows, self.leaf_size, progress)
        self.rows = np.concatenate(self.leaves)
        self.origin = np.median(points[rows[:: 1 + len(rows) // 64]], axis=0)
        self.low, self.high, self.centres = np.empty((3, len(self.leaves), columns))
        self.factors = np.zeros((len(self.leaves), columns + 1, self.leaf_size), np.float32)
        self.factors[-1, -1] = np.finfo(np.float32).max  # the last leaf's empty places are out of reach
        for leaf, members in enumerate(self.leaves):
            progress.check()
            block = points[members]
            self.low[leaf], self.high[leaf], self.centres[leaf] = block.min(0), block.max(0), block.mean(0)
            centred, lengths = self._centred(block)
            self.factors[leaf, :-1, : len(members)] = -2 * centred.T
            self.factors[leaf, -1, : len(members)] = lengths

    def _centred(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows about the origin in float32, and their squared lengths less all that rounding can add to a distance."""
        centred = block - self.origin
        slack = 2 * (block.shape[1] + 4) * float(np.finfo(np.float32).eps)
        return centred.astype(np.float32), np.einsum("ij,ij->i", centred, centred) * (1 - slack) - 1e-30

    def search(self, queries: np.ndarray, own: np.ndarray, k: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Neighbours and squared distances of queries that lie close together. Each skips its row in `own`."""
        factors = np.ones((len(queries), queries.shape[1] + 1), np.float32)
        factors[:, :-1], lengths = self._centred(queries)
        found, squares = np.zeros((len(queries), k), np.intp), np.full((len(queries), k), np.inf)
        # Near leaves go first, so that the k-th distance shrinks early.
        offsets = self.centres - queries.mean(axis=0)
        order = np.argsort(np.einsum("ij,ij->i", offsets, offsets))
        tree = (self.points, self.rows, self.factors, self.low, self.high)
        asked = (queries, own, factors, lengths, np.array([queries.min(axis=0), queries.max(axis=0)]))
        for part in blocks(len(order), PRODUCTS_PER_CHECK // (factors.size * self.leaf_size)):
            progress.check()
            _visit(order[part], tree, asked, found, squares)
        return found, squares


@kernel(fastmath={"reassoc", "contract"})
def _visit(leaves: np.ndarray, tree: tuple, asked: tuple, found: np.ndarray, squares: np.ndarray) -> None:
    """Improve each query's sorted neighbours, `found` at `squares`, with the rows of these leaves."""
    points, rows, leaf_factors, low, high = tree
    queries, own, factors, lengths, extent = asked
    size = leaf_factors.shape[2]
    active, active_factors = np.empty(len(queries), np.intp), np.empty_like(factors)
    bounds, widest = np.empty((len(queries), size), np.float32), np.inf
    for leaf in leaves:
        if _gap(extent, 0, 1, low, high, leaf) > widest:
            continue
        n_active, widest = 0, 0.0
        for i in range(len(queries)):
            widest = max(widest, squares[i, -1])
            if _gap(queries, i, i, low, high, leaf) <= squares[i, -1]:
                active[n_active] = i
                for c in range(factors.shape[1]):
                    active_factors[n_active, c] = factors[i, c]
                n_active += 1
        if n_active:
            np.dot(active_factors[:n_active], leaf_factors[leaf], bounds[:n_active])
        for a in range(n_active):
            i = active[a]
            for run in range(0, size, RUN):
                passed = _within(bounds, a * size + run, np.float32(squares[i, -1] - lengths[i]))
                while passed:
                    place = leaf * size + run + trailing_zeros(passed)  # type: ignore[call-arg]
                    passed &= passed - 1
                    if place < len(rows) and rows[place] != own[i]:
                        _insert(found, squares, i, rows[place], _square(queries, i, points, rows[place]))


@kernel(inline="always")
def _gap(corners: np.ndarray, least: int, most: int, low: np.ndarray, high: np.ndarray, leaf: int) -> float:
    """Just under the squared distance to a leaf's box from the box between two rows of `corners`."""
    total = 0.0
    for c in range(corners.shape[1]):
        total += max(low[leaf, c] - corners[most, c], corners[least, c] - high[leaf, c], 0.0) ** 2
    return total * (1 - 1e-9)


@kernel(inline="always")
def _square(queries: np.ndarray, i: int, points: np.ndarray, row: int) -> float:
    total = 0.0
    for c in range(queries.shape[1]):
        total += (queries[i, c] - points[row, c]) ** 2
    return total


@kernel(inline="always")
def _insert(found: np.ndarray, squares: np.ndarray, i: int, row: int, square: float) -> None:
    k, place = found.shape[1], 0
    for j in range(k):
        place += squares[i, j] < square
    while place < k and squares[i, place] == square and found[i, place] < row:
        place += 1
    if place < k:
        for j in range(k - 1, place, -1):
            squares[i, np.uintp(j)] = squares[i, np.uintp(j - 1)]
        for j in range(k - 1, place, -1):
            found[i, np.uintp(j)] = found[i, np.uintp(j - 1)]
        squares[i, place], found[i, place] = square, row


def _compare_run(typing: Any, values: Any, start: Any, limit: Any) -> tuple:
    """A bit for each of the RUN float32 values from a flat position, set where it is at most `limit`.

    This is a few vector instructions, which the compiler does not find in a loop.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: tuple) -> ir.Value:
        vector = ir.VectorType(ir.FloatType(), RUN)
        first = builder.gep(context.make_array(values)(context, builder, arguments[0]).data, [arguments[1]])
        loaded = builder.load(builder.bitcast(first, vector.as_pointer()), align=4)
        limits = ir.Constant(vector, None)
        for lane in range(RUN):
            limits = builder.insert_element(limits, arguments[2], ir.IntType(32)(lane))
        bits = builder.bitcast(builder.fcmp_ordered("<=", loaded, limits), ir.IntType(RUN))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(values, types.intp, types.float32), generate


_within: Any = intrinsic(_compare_run)
