"""The smallest eigenvectors of the sparse matrices that come from a graph of neighbours."""

import itertools
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from featurelens.base.progress import Progress
from featurelens.numerics.decomposition import largest_eigenpairs
from featurelens.numerics.elimination import PinnedFactors

_SMALL = 1000  # nodes, up to which any factors are cheap
_RESTARTS = 30


def smoothest_vectors(adjacency: csr_array, null: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
    """The smallest eigenvectors of the Laplacian I − adjacency, after its `null` vector.

    Lanczos iteration is quick on a graph that is a few links across, whose factors are dense. It is slow on a long,
    thin one, whose factors are sparse. So it gets a short try.
    """
    size, space, steps = len(null), max(30, 3 * rank), itertools.count()

    def multiply(vector: np.ndarray) -> np.ndarray:
        progress.report(0.5 * next(steps) / (space * (_RESTARTS + 1)), "Finding the axes")
        return adjacency @ vector

    if size > _SMALL:
        operator = LinearOperator((size, size), multiply, dtype=float)
        start = np.random.default_rng(0).standard_normal(size)
        with suppress(ArpackNoConvergence):
            _, vectors = eigsh(operator, rank + 1, which="LA", v0=start, ncv=space, tol=1e-10, maxiter=_RESTARTS)
            return vectors[:, -2::-1]
    factors = PinnedFactors(eye_array(size) - adjacency, int(null.argmax()), progress.part(0.5, 0.8))

    def invert(vectors: np.ndarray) -> np.ndarray:
        return _without(null, factors.solve(_without(null, vectors)))

    return largest_eigenpairs(invert, size, rank, progress.part(0.8, 1))[1]


def best_rebuilt_vectors(weights: csr_array, anchor: int, rank: int, progress: Progress) -> np.ndarray:
    """The smallest eigenvectors of AᵀA after the constant, for A = I − weights. All nodes must lead to `anchor`.

    They are the largest of A⁺A⁺ᵀ. The factors of A are far sparser than those of AᵀA, and lose half as many digits.
    """
    size = weights.shape[0]
    factors = PinnedFactors(eye_array(size) - weights, anchor, progress.part(0, 0.7))
    right, left = np.ones(size), factors.solve(1.0 * (np.arange(size) == anchor), transposed=True)  # A's null vectors

    def invert(vectors: np.ndarray) -> np.ndarray:
        halfway = _without(left, factors.solve(_without(right, vectors), transposed=True))
        return _without(right, factors.solve(halfway))

    return largest_eigenpairs(invert, size, rank, progress.part(0.7, 1))[1]


def _without(direction: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors - np.outer(direction, direction @ vectors / (direction @ direction))
