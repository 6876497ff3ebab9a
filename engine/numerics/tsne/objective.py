"""The KL divergence of the map's Student-t Q from P, and its gradient."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from engine.numerics.threads import blocks, kernel, parallel_map
from engine.numerics.tsne.repulsion import repulsion_tasks
from engine.progress import Progress

SMALLEST_TASK = 70_000  # pairs; fewer take less time than waking a thread


class Objective:
    def __init__(self, P: csr_array, progress: Progress) -> None:
        self._progress = progress
        self._P = (P.indptr.view(np.uint32), P.indices.view(np.uint32), P.data)
        self._parts = blocks(P.shape[0], math.ceil(P.shape[0] / math.ceil(math.sqrt(P.nnz / SMALLEST_TASK))))
        self._entropy = -sum(float(P.data[part] @ np.log(P.data[part])) for part in blocks(P.nnz, SMALLEST_TASK))

    def gradient(self, Y: np.ndarray, exaggeration: float) -> tuple[np.ndarray, float]:
        """A quarter of the gradient, with P multiplied by `exaggeration`; and Z, by which Q is normalised."""
        pull, near, far = np.zeros((3, *Y.shape), np.float32)
        attraction = [partial(_attract, *self._P, Y, part.start, part.stop, pull) for part in self._parts]
        Z = self._total(repulsion_tasks(Y, near, far) + attraction)
        _combine(pull.ravel(), near.ravel(), far.ravel(), exaggeration, Z)
        return pull, Z

    def divergence(self, Y: np.ndarray, Z: float) -> float:
        """The sum of p·log(p / q), where q = 1 / (Z·(1 + r²))."""
        stretch = self._total([partial(_stretch, *self._P, Y, part.start, part.stop) for part in self._parts])
        return max(stretch + math.log(Z) - self._entropy, 0.0)

    def _total(self, tasks: list[Callable[[], float]]) -> float:
        def work(task: Callable[[], float]) -> float:
            self._progress.check()
            return task()

        return sum(parallel_map(work, tasks))


@kernel(fastmath=True)
def _attract(
    starts: np.ndarray, neighbors: np.ndarray, p: np.ndarray, Y: np.ndarray, first: int, last: int, out: np.ndarray
) -> float:
    """Each point's sum of p·(yᵢ - yⱼ) / (1 + r²). It adds nothing to Z."""
    points = Y.reshape(-1).view(np.uint64)
    for i in range(first, last):
        pull_x = pull_y = np.float32(0)
        for pair in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            dx, dy, spread = _offset(points[i], points[neighbors[pair]])
            pull = p[pair] / spread
            pull_x += pull * dx
            pull_y += pull * dy
        out[i, 0], out[i, 1] = pull_x, pull_y
    return 0.0


@kernel(fastmath=True)
def _stretch(starts: np.ndarray, neighbors: np.ndarray, p: np.ndarray, Y: np.ndarray, first: int, last: int) -> float:
    """These rows' sum of p·log(1 + r²)."""
    points, total = Y.reshape(-1).view(np.uint64), 0.0
    for i in range(first, last):
        row = np.float32(0)
        for pair in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            row += p[pair] * _log(_offset(points[i], points[neighbors[pair]])[2])
        total += row
    return total


@kernel(fastmath=True)
def _offset(point: np.uint64, other: np.uint64) -> tuple:
    """dx, dy and 1 + r². A point comes as one word, because fetching the neighbours is most of the work."""
    half = np.uint64(32)
    dx = np.uint32(point).view(np.float32) - np.uint32(other).view(np.float32)
    dy = np.uint32(point >> half).view(np.float32) - np.uint32(other >> half).view(np.float32)
    return dx, dy, np.float32(1) + dx * dx + dy * dy


@kernel(fastmath=True)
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
def _combine(pull: np.ndarray, near: np.ndarray, far: np.ndarray, exaggeration: float, Z: float) -> None:
    for i in range(len(pull)):
        pull[i] = exaggeration * pull[i] - (near[i] + far[i]) * (1 / Z)
