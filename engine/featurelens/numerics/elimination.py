"""Solving the singular, sparse systems that come from a graph of neighbours."""

import itertools

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import csr_array, tril, triu
from scipy.sparse.linalg import splu

from featurelens.base.progress import Progress
from featurelens.base.stoppable import stoppable
from featurelens.base.threads import blocks, kernel, parallel_map

DENSE_FILL = 50  # the core begins where one elimination would touch more than one in so many of the entries left


class PinnedFactors:
    """Solves every solvable system of a matrix with one null vector, by holding the unknown `pin` at zero.

    The rim of the graph is eliminated sparsely. Its core fills in whatever the order, and goes to the dense solver,
    which is several times faster at that. `rim` is the matrix's `sparse_rim`.
    """

    def __init__(self, matrix: csr_array, rim: np.ndarray, pin: int, progress: Progress) -> None:
        self._progress = progress
        self._rim = rim
        self._core = core = np.delete(np.arange(matrix.shape[0]), rim)
        matrix = matrix + csr_array(([1.0], ([pin], [pin])), shape=matrix.shape)
        self._rim_core, self._core_rim = matrix[rim][:, core], matrix[core][:, rim]
        # Pivots stay on the diagonal where they can, and so keep the order.
        options = {"permc_spec": "NATURAL", "diag_pivot_thresh": 0.01, "options": {"SymmetricMode": True}}
        self._sparse = stoppable(lambda: splu(matrix[rim][:, rim].tocsc(), **options), progress)

        complement = self._complement(matrix[core][:, core], progress.part(0, 0.3))
        self._dense = stoppable(lambda: lu_factor(complement, overwrite_a=True, check_finite=False), progress)

    def _complement(self, core: csr_array, progress: Progress) -> np.ndarray:
        """Schur's: what is left of the core once the rim is eliminated. SuperLU would solve one column at a time."""
        factors = self._sparse
        lower, upper = (_parts(half) for half in (tril(factors.L, -1, "csr"), triu(factors.U, 1, "csr")))
        pivots = factors.U.diagonal()
        outwards = self._rim_core[np.argsort(factors.perm_r)].tocsc()
        inwards = self._core_rim[:, np.argsort(factors.perm_c)]
        complement = core.tocsc().toarray(order="F")
        parts, finished = blocks(len(complement), 32), itertools.count(1)

        def eliminate(columns: slice) -> None:
            solved = outwards[:, columns].toarray(order="C")
            _substitute(*lower, np.ones_like(pivots), solved, True)
            _substitute(*upper, pivots, solved, False)
            complement[:, columns] -= inwards @ solved
            progress.report(next(finished) / len(parts), "Solving for the map")

        parallel_map(eliminate, parts)
        return complement

    def solve(self, columns: np.ndarray, transposed: bool = False) -> np.ndarray:
        self._progress.check()
        rim, core, mode = self._rim, self._core, "T" if transposed else "N"
        inwards, outwards = (self._rim_core.T, self._core_rim.T) if transposed else (self._core_rim, self._rim_core)
        solution = np.empty(columns.shape)
        remainder = columns[core] - inwards @ self._sparse.solve(columns[rim], mode)
        solution[core] = lu_solve(self._dense, remainder, int(transposed), check_finite=False)
        solution[rim] = self._sparse.solve(columns[rim] - outwards @ solution[core], mode)
        return solution


def _parts(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.intp), matrix.indices.astype(np.intp), matrix.data


@kernel(fastmath={"contract"})
def _substitute(
    starts: np.ndarray, others: np.ndarray, values: np.ndarray, diagonal: np.ndarray, sides: np.ndarray, lower: bool
) -> None:
    """Solve a triangular system, given in compressed rows without its diagonal, for all columns of `sides` in place."""
    size, width = sides.shape
    total = np.empty(width)
    for step in range(size):
        row = step if lower else size - 1 - step
        for column in range(width):
            total[column] = sides[row, column]
        for entry in range(starts[row], starts[row + 1]):
            solved, value = sides[others[entry]], values[entry]
            for column in range(width):
                total[column] -= value * solved[column]
        for column in range(width):
            sides[row, column] = total[column] / diagonal[row]


def sparse_rim(matrix: csr_array, progress: Progress) -> np.ndarray:
    """The unknowns that can be eliminated with little fill, in order: at least one, and never all.

    SuperLU has such orders of its own, but it holds the GIL while it finds them, which can take seconds.
    """
    size = matrix.shape[0]
    rows, columns = matrix.nonzero()
    links = np.zeros((2, size, size // 64 + 1), np.uint64)
    for side, (nodes, others) in zip(links, [(rows, columns), (columns, rows)], strict=True):
        np.bitwise_or.at(side, (nodes, others // 64), np.uint64(1) << (others % 64).astype(np.uint64))
    degrees = np.array([np.bincount(nodes, minlength=size) for nodes in (rows, columns)])
    return stoppable(lambda: _markowitz_order(links, degrees), progress)


@kernel
def _markowitz_order(links: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Keep removing the node with the least product of links out and in, and linking around it.

    `links` holds a row of bits for each node's links out, and then the same for its links in; `degrees` counts them.
    Direction matters: in many dimensions, many rows are nobody's neighbour, and to remove them costs nothing.
    """
    size, one = links.shape[1], np.uint64(1)
    order, fills = np.empty(size, np.intp), degrees[0] * degrees[1]
    members = np.empty(size, np.intp)
    for step in range(size):
        order[step] = node = fills.argmin()
        if step and DENSE_FILL * fills[node] > (size - step) ** 2:
            break
        fills[node] = size**2 + 1
        word, bit = node // 64, one << np.uint64(node % 64)
        for side in range(2):
            links[side, node, word] &= ~bit
        for side in range(2):
            own = links[side, node]
            for other in members[: _list_bits(links[1 - side, node], members)]:
                theirs, degree = links[side, other], 0
                theirs[word] &= ~bit
                for i in range(len(own)):
                    theirs[i] |= own[i]
                    degree += _ones(theirs[i])
                degrees[side, other] = degree
                fills[other] = degrees[0, other] * degrees[1, other]
    return order[:step]


@kernel(inline="always")
def _list_bits(words: np.ndarray, out: np.ndarray) -> int:
    """Put the positions of the bits that are set into `out`, and count them."""
    count, one = 0, np.uint64(1)
    for i in range(len(words)):
        word = words[i]
        while word:
            out[count] = 64 * i + _ones(~word & (word - one))
            count += 1
            word &= word - one
    return count


@kernel(inline="always")
def _ones(word: np.uint64) -> np.intp:
    """The compiler knows this idiom, and counts the bits in one instruction."""
    word -= word >> np.uint64(1) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.intp(word * np.uint64(0x0101010101010101) >> np.uint64(56))
