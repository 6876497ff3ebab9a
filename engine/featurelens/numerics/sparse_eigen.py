"""The smallest eigenvectors of the sparse matrices that come from a graph of neighbours."""

import itertools
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from featurelens.base.progress import Progress
from featurelens.numerics.decomposition import largest_eigenpairs
from featurelens.numerics.elimination import PinnedFactors, sparse_rim

_SMALL = 1000  # nodes, up to which any factors are cheap
_LARGE_CORE = 2000  # nodes, from which the dense factors cost more than a try of Lanczos iteration
_CLEAR_OF_ZERO = 5e-3  # Lanczos iteration is slow to part eigenvalues below this, and can take several for one


def smoothest_vectors(adjacency: csr_array, null: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
    """The smallest eigenvectors of the Laplacian I − adjacency, after its `null` vector.

    Lanczos iteration is quick on a graph that is a few links across, whose factors are dense. It is slow on a long,
    thin one, whose factors are sparse. So it gets a short try.
    """
    size = len(null)
    if size > _SMALL:
        with suppress(ArpackNoConvergence):
            _, vectors = _lanczos(adjacency.dot, size, rank + 1, 1e-10, 30, progress.part(0, 0.5))
            return vectors[:, 1:]
    laplacian = eye_array(size) - adjacency
    factors = PinnedFactors(laplacian, sparse_rim(laplacian, progress), int(null.argmax()), progress.part(0.5, 0.8))

    def invert(vectors: np.ndarray) -> np.ndarray:
        return _without(null, factors.solve(_without(null, vectors)))

    return largest_eigenpairs(invert, size, rank, progress.part(0.8, 1))[1]


def best_rebuilt_vectors(weights: csr_array, anchor: int, rank: int, progress: Progress) -> np.ndarray:
    """The smallest eigenvectors of AᵀA after the constant, for A = I − weights. All nodes must lead to `anchor`.

    They are the largest of A⁺A⁺ᵀ. The factors of A are far sparser than those of AᵀA, and lose half as many digits.
    Their cost still grows with the cube of the core. That is large for data of many dimensions, whose eigenvalues
    are often far enough from zero to need no factors.
    """
    size = weights.shape[0]
    errors = eye_array(size) - weights
    rim = sparse_rim(errors, progress)
    if size - len(rim) > _LARGE_CORE:
        vectors = _without_factors(errors, rank, progress.part(0, 0.2))
        if vectors is not None:
            return vectors
    factors = PinnedFactors(errors, rim, anchor, progress.part(0.2, 0.7))
    right, left = np.ones(size), factors.solve(1.0 * (np.arange(size) == anchor), transposed=True)  # A's null vectors

    def invert(vectors: np.ndarray) -> np.ndarray:
        halfway = _without(left, factors.solve(_without(right, vectors), transposed=True))
        return _without(right, factors.solve(halfway))

    return largest_eigenpairs(invert, size, rank, progress.part(0.7, 1))[1]


def _without_factors(errors: csr_array, rank: int, progress: Progress) -> np.ndarray | None:
    """The smallest eigenvectors of AᵀA after the constant, for A = `errors`, if their eigenvalues are clear of zero."""
    size, transposed = errors.shape[0], errors.T.tocsr()

    def complement(vector: np.ndarray) -> np.ndarray:
        """I − AᵀA, without the constant."""
        return vector - vector.mean() - transposed @ (errors @ vector)

    with suppress(ArpackNoConvergence):
        (roughly,), _ = _lanczos(complement, size, 1, 1e-2, 15, progress.silent())  # a quick look, to give up early
        if 1 - roughly > _CLEAR_OF_ZERO:
            values, vectors = _lanczos(complement, size, rank, 1e-10, 150, progress)
            if 1 - values[0] > _CLEAR_OF_ZERO:
                return vectors
    return None


def _lanczos(
    multiply: Callable[[np.ndarray], np.ndarray],
    size: int,
    rank: int,
    tolerance: float,
    restarts: int,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, largest first, and their vectors as columns, unless the restarts run out."""
    space, steps = max(30, 3 * rank), itertools.count()

    def counted(vector: np.ndarray) -> np.ndarray:
        progress.report(next(steps) / (space * (restarts + 1)), "Finding the axes")
        return multiply(vector)

    operator = LinearOperator((size, size), counted, dtype=float)
    start = np.random.default_rng(0).standard_normal(size)
    values, vectors = eigsh(operator, rank, which="LA", v0=start, ncv=space, tol=tolerance, maxiter=restarts)
    return values[::-1], vectors[:, ::-1]


def _without(direction: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors - np.outer(direction, direction @ vectors / (direction @ direction))
