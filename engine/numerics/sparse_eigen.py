"""The smallest eigenvectors of the sparse matrices that come from a graph of neighbours."""

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, SuperLU, eigsh, splu

from engine.numerics.decomposition import largest_eigenpairs
from engine.numerics.stoppable import stoppable
from engine.progress import Progress

_FACTOR_AT_ONCE = 1000
_LANCZOS_RESTARTS = 30


def smoothest_vectors(adjacency: csr_array, null: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
    """The smallest eigenvectors of the Laplacian I − adjacency, after its `null` vector.

    Lanczos iteration is quick on a graph that is a few links across, whose factors are dense. It is slow on a long,
    thin one, whose factors are sparse. So it gets a short try.
    """
    size = len(null)

    def multiply(vector: np.ndarray) -> np.ndarray:
        progress.check()
        return adjacency @ vector

    progress.report(0, "Finding the axes")
    if size > _FACTOR_AT_ONCE:
        try:
            operator = LinearOperator((size, size), multiply, dtype=float)
            start = np.random.default_rng(0).standard_normal(size)
            space = max(30, 3 * rank)
            _, vectors = eigsh(
                operator, rank + 1, which="LA", v0=start, ncv=space, tol=1e-10, maxiter=_LANCZOS_RESTARTS
            )
            return vectors[:, -2::-1]
        except ArpackNoConvergence:
            pass
    factors = _pinned_factors(eye_array(size) - adjacency, int(null.argmax()), progress)

    def invert(vectors: np.ndarray) -> np.ndarray:
        return _without(null, _solve(factors, _without(null, vectors), "N", progress))

    return largest_eigenpairs(invert, size, rank, progress)[1]


def best_rebuilt_vectors(weights: csr_array, anchor: int, rank: int, progress: Progress) -> np.ndarray:
    """The smallest eigenvectors of AᵀA after the constant, for A = I − weights. All nodes must lead to `anchor`.

    They are the largest of A⁺A⁺ᵀ. The factors of A are far sparser than those of AᵀA, and lose half as many digits.
    """
    size = weights.shape[0]
    progress.report(0, "Solving for the map")
    factors = _pinned_factors(eye_array(size) - weights, anchor, progress)
    right, left = np.ones(size), factors.solve(1.0 * (np.arange(size) == anchor), "T")  # A's null vectors

    def invert(vectors: np.ndarray) -> np.ndarray:
        halfway = _without(left, _solve(factors, _without(right, vectors), "T", progress))
        return _without(right, _solve(factors, halfway, "N", progress))

    return largest_eigenpairs(invert, size, rank, progress.part(0.7, 1))[1]


def _pinned_factors(matrix: csr_array, node: int, progress: Progress) -> SuperLU:
    """Factors that solve every solvable system of a matrix with one null vector, by holding one node at zero."""
    pinned = (matrix + csr_array(([1.0], ([node], [node])), shape=matrix.shape)).tocsc()
    # The pattern is nearly symmetric, and pivots on the diagonal keep the order that makes the factors sparse.
    options = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0.01, "options": {"SymmetricMode": True}}
    return stoppable(lambda: splu(pinned, **options), progress)


def _solve(factors: SuperLU, vectors: np.ndarray, transpose: str, progress: Progress) -> np.ndarray:
    return stoppable(lambda: factors.solve(vectors, transpose), progress)


def _without(direction: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors - np.outer(direction, direction @ vectors / (direction @ direction))
