"""Solving the singular, sparse systems that come from a graph of neighbours."""

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import csr_array
from scipy.sparse.linalg import splu

from featurelens.base.progress import Progress
from featurelens.base.stoppable import stoppable
from featurelens.base.threads import blocks, kernel


class PinnedFactors:
    """Solves every solvable system of a matrix with one null vector, by holding the unknown `pin` at zero.

    The rim of the graph is eliminated sparsely. Its core fills in whatever the order, and goes to the dense solver,
    which is several times faster at that.
    """

    def __init__(self, matrix: csr_array, pin: int, progress: Progress) -> None:
        self._progress = progress
        self._rim = rim = sparse_rim(matrix, progress)
        self._core = core = np.delete(np.arange(matrix.shape[0]), rim)
        matrix = matrix + csr_array(([1.0], ([pin], [pin])), shape=matrix.shape)
        self._rim_core, self._core_rim = matrix[rim][:, core].tocsc(), matrix[core][:, rim]
        # Pivots stay on the diagonal where they can, and so keep the order.
        options = {"permc_spec": "NATURAL", "diag_pivot_thresh": 0.01, "options": {"SymmetricMode": True}}
        self._sparse = stoppable(lambda: splu(matrix[rim][:, rim].tocsc(), **options), progress)

        complement = matrix[core][:, core].toarray(order="F")
        for columns in blocks(len(core), 32):
            progress.report(0.3 * columns.start / len(core), "Solving for the map")
            complement[:, columns] -= self._core_rim @ self._sparse.solve(self._rim_core[:, columns].toarray())
        self._dense = stoppable(lambda: lu_factor(complement, overwrite_a=True, check_finite=False), progress)

    def solve(self, columns: np.ndarray, transposed: bool = False) -> np.ndarray:
        self._progress.check()
        rim, core, mode = self._rim, self._core, "T" if transposed else "N"
        inwards, outwards = (self._rim_core.T, self._core_rim.T) if transposed else (self._core_rim, self._rim_core)
        solution = np.empty(columns.shape)
        remainder = columns[core] - inwards @ self._sparse.solve(columns[rim], mode)
        solution[core] = lu_solve(self._dense, remainder, int(transposed), check_finite=False)
        solution[rim] = self._sparse.solve(columns[rim] - outwards @ solution[core], mode)
        return solution


def sparse_rim(matrix: csr_array, progress: Progress) -> np.ndarray:
    """The unknowns that can be eliminated with little fill, in order: at least one, and never all.

    SuperLU has such orders of its own, but it holds the GIL while it finds them, which can take seconds.
    """
    size = matrix.shape[0]
    rows, columns = (matrix != 0).maximum(matrix.T != 0).nonzero()
    bits = np.zeros((size, size // 64 + 1), np.uint64)
    np.bitwise_or.at(bits, (rows, columns // 64), np.uint64(1) << (columns % 64).astype(np.uint64))
    return stoppable(lambda: _minimum_degree(bits, np.bincount(rows, minlength=size)), progress)


@kernel
def _minimum_degree(bits: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Keep removing the node with fewest links and linking its neighbours. A row of `bits` is a node's links."""
    size, one = len(bits), np.uint64(1)
    order = np.empty(size, np.intp)
    for step in range(size):
        order[step] = node = degrees.argmin()
        if step and 6 * degrees[node] > size - step:
            break
        degrees[node] = size + 1
        word, bit = node // 64, one << np.uint64(node % 64)
        links = bits[node]
        links[word] &= ~bit
        for other in range(size):
            if links[other // 64] >> np.uint64(other % 64) & one:
                theirs, degree = bits[other], 0
                theirs[word] &= ~bit
                for i in range(len(links)):
                    theirs[i] |= links[i]
                    degree += _ones(theirs[i])
                degrees[other] = degree
    return order[:step]


@kernel(inline="always")
def _ones(word: np.uint64) -> np.intp:
    """The compiler knows this idiom, and counts the bits in one instruction."""
    word -= word >> np.uint64(1) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.intp(word * np.uint64(0x0101010101010101) >> np.uint64(56))
