"""The KL divergence of the map's Student-t Q from P, and its gradient."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from engine.numerics.threads import blocks, kernel, parallel_map
from engine.numerics.tsne.repulsion import repulsion_tasks
from engine.progress import Progress

PAIRS_PER_TASK = 400_000


class Objective:
    def __init__(self, P: csr_array, progress: Progress) -> None:
        self._progress = progress
        self._P = (P.indptr.view(np.uint32), P.indices.view(np.uint32), P.data)
        rows = P.shape[0]
        self._parts = blocks(rows, math.ceil(rows / math.ceil(P.nnz / PAIRS_PER_TASK)))
        self._negative_entropy = self._total([partial(self._expected_log, part, None) for part in self._parts])

    def gradient(self, Y: np.ndarray, exaggeration: float) -> tuple[np.ndarray, float]:
        """A quarter of the gradient, with P multiplied by `exaggeration`; and Z, by which Q is normalised."""
        pull, near, far = np.zeros((3, *Y.shape), np.float32)
        attraction = [partial(_attract, *self._P, Y, part.start, part.stop, pull) for part in self._parts]
        Z = self._total(repulsion_tasks(Y, near, far) + attraction)
        _combine(pull.ravel(), near.ravel(), far.ravel(), exaggeration, Z)
        return pull, Z

    def divergence(self, Y: np.ndarray, Z: float) -> float:
        """The sum of p·log(p / q), where q = 1 / (Z·(1 + r²))."""
        spread = self._total([partial(self._expected_log, part, Y) for part in self._parts])
        return max(self._negative_entropy + spread + math.log(Z), 0.0)

    def _expected_log(self, rows: slice, Y: np.ndarray | None) -> float:
        """These rows' sum of p·log(1 + r²), or without a map, of p·log p. numpy's logarithm is the faster by far."""
        starts, neighbors, p = self._P
        p = p[starts[rows.start] : starts[rows.stop]]
        values = p.copy() if Y is None else _spreads(starts, neighbors, Y, rows.start, rows.stop)
        return float(p @ np.log(values, out=values))

    def _total(self, tasks: list[Callable[[], float]]) -> float:
        def work(task: Callable[[], float]) -> float:
            self._progress.check()
            return task()

        return sum(parallel_map(work, tasks))


@kernel(fastmath=True)
def _attract(
    starts: np.ndarray, neighbors: np.ndarray, p: np.ndarray, Y: np.ndarray, first: int, last: int, out: np.ndarray
) -> float:
    """Each point's sum of p·w·(yᵢ - yⱼ). It adds nothing to Z."""
    # Fetching both coordinates as one word, and in a loop of its own, lets the arithmetic run on vectors.
    words, fetched = Y.reshape(-1).view(np.uint64), np.empty(len(Y), np.uint64)
    others = fetched.view(np.float32)
    for i in range(first, last):
        start, count = np.uintp(starts[i]), np.intp(starts[i + 1] - starts[i])
        for j in range(count):
            fetched[j] = words[neighbors[start + np.uintp(j)]]
        x, y, pull_x, pull_y = Y[i, 0], Y[i, 1], np.float32(0), np.float32(0)
        for j in range(count):
            dx, dy = x - others[np.uintp(2 * j)], y - others[np.uintp(2 * j + 1)]
            pull = p[start + np.uintp(j)] / (np.float32(1) + dx * dx + dy * dy)
            pull_x += pull * dx
            pull_y += pull * dy
        out[i, 0], out[i, 1] = pull_x, pull_y
    return 0.0


@kernel(fastmath=True)
def _spreads(starts: np.ndarray, neighbors: np.ndarray, Y: np.ndarray, first: int, last: int) -> np.ndarray:
    """1 + r² for each pair in these rows of P."""
    offset = np.uintp(starts[first])
    out = np.empty(starts[last] - starts[first], np.float32)
    for i in range(first, last):
        x, y = Y[i, 0], Y[i, 1]
        for pair in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            dx, dy = x - Y[neighbors[pair], 0], y - Y[neighbors[pair], 1]
            out[pair - offset] = np.float32(1) + dx * dx + dy * dy
    return out


@kernel
def _combine(pull: np.ndarray, near: np.ndarray, far: np.ndarray, exaggeration: float, Z: float) -> None:
    for i in range(len(pull)):
        pull[i] = exaggeration * pull[i] - (near[i] + far[i]) * (1 / Z)
