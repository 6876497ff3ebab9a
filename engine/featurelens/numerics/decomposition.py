"""Principal axes, and the largest eigenvalues of symmetric matrices."""

from collections.abc import Callable
from functools import partial

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.stoppable import stoppable
from featurelens.base.threads import blocks, parallel_map
from featurelens.numerics.products import cross_product, product

DENSE_SIDE = 2000  # up to this size, all eigenvalues of a matrix take about a second
_SPARE_VECTORS = 6
_MOST_ROUNDS = 300


def principal_axes(X: np.ndarray, rank: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The largest singular values of a centred X, and its axes (rank × columns, in the type of X).

    There are fewer than `rank` where X varies in fewer directions.
    """
    singular_values, axes, _ = _decompose(X, rank, progress)
    return singular_values, axes


def principal_components(X: np.ndarray, rank: int, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same, and the rows' coordinates on the axes. The singular values are all that exist, where `is_dense`."""
    side = min(X.shape)
    singular_values, axes, left = _decompose(X, side if is_dense(side, rank) else rank, progress.part(0, 0.8))
    axes = axes[:rank].copy() if rank < len(axes) else axes
    if left is not None:
        return singular_values, axes, np.ascontiguousarray((left * singular_values)[:, :rank], X.dtype)
    progress.report(0.8, "Placing the rows")
    return singular_values, axes, product(X, axes.T, progress)


def _decompose(X: np.ndarray, rank: int, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """`principal_axes`, and the left singular vectors as columns, where they were found exactly on the way."""
    wide = X.shape[1] > len(X)
    tall = X.T if wide else X
    side = tall.shape[1]
    dense = is_dense(side, rank)
    if dense:
        matrix = cross_product(tall, progress.part(0, 0.7))
        progress.report(0.7, "Finding the axes")
        values, vectors = all_eigenpairs(matrix, progress)
    else:

        def multiply(vectors: np.ndarray) -> np.ndarray:
            return product(tall.T, product(tall, vectors, progress), progress)

        values, vectors = largest_eigenpairs(multiply, side, rank, progress.part(0, 0.9, "Finding the axes"))
    rank = min(rank, len(X) - 1, _above_rounding(values, side, values.dtype if dense else X.dtype).sum())
    singular_values, axes = np.sqrt(values[:rank]), vectors[:, :rank].T
    if wide and rank:
        axes = product((axes / singular_values[:, None]).astype(X.dtype), X, progress)
    axes = np.ascontiguousarray(axes, X.dtype)
    signs = fix_signs(axes)
    return singular_values, axes, vectors[:, :rank] * signs if wide and dense else None


def is_dense(side: int, rank: int) -> bool:
    """Whether to solve for all eigenvalues of a matrix of this size, when `rank` of them are wanted."""
    return side <= max(DENSE_SIDE, 10 * rank)


def axes_seconds(rows: int, columns: int, rank: int) -> float:
    """About how long `principal_axes` and the projection of the rows take."""
    side = min(rows, columns)
    if is_dense(side, rank):
        return rows * columns * (6e-9 + 2.5e-11 * (side + 2 * min(rank, side))) + 1.5e-10 * side**3
    return rows * columns * (2e-8 + 1.5e-9 * rank)


def fix_signs(vectors: np.ndarray) -> np.ndarray:
    """Turn each row so that its largest entry is positive, and return what each was multiplied by.

    Among near-ties the first counts, lest rounding decide.
    """
    signs = np.ones(len(vectors), vectors.dtype)

    def turn(rows: slice) -> None:
        block = vectors[rows]
        sizes = np.abs(block)
        leaders = (sizes >= 0.9999 * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
        signs[rows] = np.where(block[np.arange(len(block)), leaders] < 0, -1, 1)
        block *= signs[rows, None]

    parallel_map(turn, blocks(len(vectors), 200_000 // vectors.shape[1]))
    return signs


def all_eigenpairs(matrix: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues of a symmetric matrix, largest first, and their vectors as columns."""
    values, vectors = (
        np.linalg.eigh(matrix) if len(matrix) < 500 else stoppable(lambda: np.linalg.eigh(matrix), progress)
    )
    return values[::-1], np.ascontiguousarray(vectors[:, ::-1])


def largest_eigenpairs(
    multiply: Callable[[np.ndarray], np.ndarray], size: int, rank: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The first `rank` of `all_eigenpairs`, for the matrix that `multiply` applies to columns, to its precision.

    This is block Lanczos with thick restarts. A block costs little more than one vector, since reading the matrix is
    the slow part, and it finds repeated eigenvalues.
    """
    width = rank + _SPARE_VECTORS
    if size <= 10 * width:
        values, vectors = all_eigenpairs(multiply(np.eye(size)).astype(np.float64), progress)
        return values[:rank], vectors[:, :rank]
    basis = images = np.empty((size, 0))
    residuals = np.random.default_rng(0).standard_normal((size, width))
    for _ in range(_MOST_ROUNDS):
        block = residuals
        for _ in range(2):  # once is not enough where residuals have all but vanished
            block = stoppable(partial(np.linalg.qr, block - product(basis, basis.T @ block, progress)), progress)[0]
        image = multiply(block)
        basis, images = np.hstack([basis, block]), np.hstack([images, image])
        projected = product(basis.T, images, progress)
        values, rotation = all_eigenpairs(projected, progress)
        wanted = rotation[:, :width]
        # What lies within the basis is rounding, which no further round would remove.
        residuals = product(images, wanted, progress) - product(basis, projected @ wanted, progress)
        error = np.linalg.norm(residuals[:, :rank], axis=0).max() / max(np.abs(values).max(), 1e-300)
        tolerance = 1e-6 if image.dtype == np.float32 else 1e-10
        if error <= tolerance:
            break
        progress.report(max(np.log(error) / np.log(tolerance), 0), "Finding the axes")
        if basis.shape[1] >= 8 * width:
            basis, images = (product(part, rotation[:, : 3 * width], progress) for part in (basis, images))
            rotation = np.eye(3 * width)
    return values[:rank], product(basis, rotation[:, :rank], progress)


def centred_eigenpairs(similarities: np.ndarray, rank: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Up to `rank` positive eigenpairs of a square matrix less its row and column means."""

    def multiply(vectors: np.ndarray) -> np.ndarray:
        image = product(similarities, vectors - vectors.mean(axis=0), progress)
        return image - image.mean(axis=0)

    values, vectors = largest_eigenpairs(multiply, len(similarities), rank, progress)
    positive = _above_rounding(values, len(similarities), similarities.dtype)
    return values[positive], vectors[:, positive] - vectors[:, positive].mean(axis=0)


def square_type(size: int) -> type:
    """The type for a size × size matrix: single precision where it halves a time and a memory that matter."""
    return np.float64 if size <= DENSE_SIDE else np.float32


def _above_rounding(values: np.ndarray, size: int, dtype: np.dtype) -> np.ndarray:
    return values > np.abs(values).max() * np.finfo(dtype).eps * (8 if dtype == np.float32 else 8 * np.sqrt(size))
