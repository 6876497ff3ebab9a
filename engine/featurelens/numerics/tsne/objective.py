"""The KL divergence of the map's Student-t Q from P, and its gradient."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, kernel, parallel_map
from featurelens.numerics.tsne.repulsion import repulsion_tasks

SMALLEST_TASK = 70_000  # pairs; fewer take less time than waking a thread


class Objective:
    """Inside, the rows stand in `order`. With neighbours close together in it, fetching them stays in the cache."""

    def __init__(self, P: csr_array, order: np.ndarray, progress: Progress) -> None:
        self._order, self._progress = order, progress
        self._parts = blocks(len(order), math.ceil(len(order) / math.ceil(math.sqrt(P.nnz / SMALLEST_TASK))))
        starts = np.concatenate([[0], np.diff(P.indptr)[order].cumsum()]).astype(np.uint32)
        neighbors, p, places = np.empty(P.nnz, np.uint32), np.empty(P.nnz, np.float32), np.argsort(order)
        self._P = (starts, neighbors, p)

        def arrange(part: slice) -> float:
            rows, pairs = P[order[part]], slice(starts[part.start], starts[part.stop])
            neighbors[pairs], p[pairs] = places.take(rows.indices), rows.data
            return -float((rows.data * np.log(rows.data)).sum(dtype=np.float64))

        self._entropy = self._total([partial(arrange, part) for part in self._parts])

    def gradient(self, Y: np.ndarray, exaggeration: float) -> tuple[np.ndarray, float]:
        """A quarter of the gradient, with P multiplied by `exaggeration`; and Z, by which Q is normalised."""
        Y = Y.take(self._order, axis=0)
        pull, near, far = np.zeros((3, *Y.shape), np.float32)
        attraction = [partial(_attract, *self._P, Y, part.start, part.stop, pull) for part in self._parts]
        Z = self._total([*repulsion_tasks(Y, near, far), *attraction])
        return _combine(pull, near, far, exaggeration, Z, self._order), Z

    def divergence(self, Y: np.ndarray, Z: float) -> float:
        """The sum of p·log(p / q), where q = 1 / (Z·(1 + r²))."""
        Y = Y.take(self._order, axis=0)
        stretch = self._total([partial(_stretch, *self._P, Y, part.start, part.stop) for part in self._parts])
        return max(stretch + math.log(Z) - self._entropy, 0.0)

    def _total(self, tasks: list[Callable[[], float]]) -> float:
        def work(task: Callable[[], float]) -> float:
            self._progress.check()
            return task()

        return sum(parallel_map(work, tasks))


@kernel(fastmath={"reassoc", "contract"})
def _attract(
    starts: np.ndarray, neighbors: np.ndarray, p: np.ndarray, Y: np.ndarray, first: int, last: int, out: np.ndarray
) -> float:
    """Each point's sum of p·(yᵢ - yⱼ) / (1 + r²). It adds nothing to Z."""
    flat = Y.reshape(-1)
    for i in range(first, last):
        pull_x = pull_y = np.float32(0)
        for pair in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            dx, dy, spread = _offset(flat, Y[i, 0], Y[i, 1], neighbors[pair])
            pull = p[pair] / spread
            pull_x += pull * dx
            pull_y += pull * dy
        out[i, 0], out[i, 1] = pull_x, pull_y
    return 0.0


@kernel(fastmath={"reassoc", "contract"})
def _stretch(starts: np.ndarray, neighbors: np.ndarray, p: np.ndarray, Y: np.ndarray, first: int, last: int) -> float:
    """These rows' sum of p·log(1 + r²)."""
    flat, total = Y.reshape(-1), 0.0
    for i in range(first, last):
        row = np.float32(0)
        for pair in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            row += p[pair] * _log(_offset(flat, Y[i, 0], Y[i, 1], neighbors[pair])[2])
        total += float(row)
    return total


@kernel(inline="always")
def _offset(flat: np.ndarray, x: float, y: float, row: int) -> tuple:
    """dx, dy and 1 + r² from a row of the flattened map."""
    place = np.uintp(2) * row
    dx, dy = x - flat[place], y - flat[place + np.uintp(1)]
    return dx, dy, np.float32(1) + dx * dx + dy * dy


@kernel(fastmath={"reassoc", "contract"})
def _log(value: float) -> np.float32:
    """The logarithm to 1e-6, from the exponent and a series for the mantissa. Unlike math.log, it vectorises."""
    bits = np.float32(value).view(np.int32)
    mantissa = np.int32(bits & 0x007FFFFF | 0x3F800000).view(np.float32)
    t = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    series = np.float32(0)
    for power in range(11, 0, -2):
        series = series * t * t + np.float32(2 / power)
    return np.float32(np.int32((bits >> 23) - 127)) * np.float32(math.log(2)) + t * series


@kernel
def _combine(
    pull: np.ndarray, near: np.ndarray, far: np.ndarray, exaggeration: float, Z: float, order: np.ndarray
) -> np.ndarray:
    gradient = np.empty_like(pull)
    for i in range(len(order)):
        for c in range(2):
            gradient[order[i], c] = exaggeration * pull[i, c] - (near[i, c] + far[i, c]) * (1 / Z)
    return gradient
