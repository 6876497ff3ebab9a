"""Large matrix products, in blocks on the thread pool and short enough for Stop to work."""

import itertools

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map

_BLOCK_WORK = 400_000_000  # multiplications: about 20 ms
_BLOCK_NUMBERS = 1_000_000
_LANES = 4


def product(A: np.ndarray, B: np.ndarray, progress: Progress) -> np.ndarray:
    """A @ B in the type of A."""
    B = B.astype(A.dtype, copy=False)
    out = np.empty((len(A), B.shape[1]), A.dtype)

    def fill(tile: tuple[slice, slice]) -> None:
        progress.check()
        rows, columns = tile
        np.matmul(A[rows], B[:, columns], out=out[rows, columns])

    depth = max(A.shape[1], 1)
    height = max(_BLOCK_NUMBERS // depth, 128)
    width = max(_BLOCK_WORK // (depth * min(height, len(A))), 64)
    parallel_map(fill, [(rows, columns) for rows in blocks(len(A), height) for columns in blocks(B.shape[1], width)])
    return out


def sum_of_squares(X: np.ndarray) -> float:
    return float(np.einsum("ij,ij->", X, X, dtype=float))


def cross_product(X: np.ndarray, progress: Progress) -> np.ndarray:
    """X.T @ X in double precision, which small eigenvalues need."""
    width = X.shape[1]
    parts = blocks(len(X), max(min(_BLOCK_WORK // width**2, _BLOCK_NUMBERS // width), 256))
    started = itertools.count()

    def add_up(lane: int) -> np.ndarray:
        total = np.zeros((width, width))
        for rows in parts[lane::_LANES]:
            progress.report(next(started) / len(parts), "Measuring covariances")
            block = X[rows].astype(np.float64, copy=False)
            total += block.T @ block
        return total

    total, *others = parallel_map(add_up, range(min(_LANES, len(parts))))
    for other in others:
        total += other
    return total
