"""UMAP's layout: neighbours pull, and a few random points push.

All points move at once, by Adam, from where the others stood after the last epoch. So no point waits for another, and
the result does not depend on the number of cores.

Two points that are a distance r apart have the similarity q = 1 / (1 + a·r²ᵇ). Powers are slow, so forces are looked up
in tables, by the leading bits of r² as a float32.
"""

import numpy as np
from scipy.optimize import curve_fit
from scipy.sparse import csr_array

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, kernel, parallel_map

START_SPREAD = 3.0
MOST_SMOOTHING_STEPS = 10
REPULSION = 2.5  # pushes for each unit of membership: the paper's 5 for each pull, which moves both its ends
PUSHES = 16  # random points that stand for all the others, for each point and epoch
STRONGEST = 4.0  # no single force is greater
SOFTENING = 1e-3  # added to r² in a push
DROPPED_BITS = 18  # leaves 32 entries of a table for each doubling of r²
MEAN_DECAY, SQUARE_DECAY = 0.5, 0.9
LOSS_PAIRS = 10_000
BLOCK = 512  # points


def similarity_curve(min_distance: float) -> tuple[float, float]:
    """The a and b with which q is closest to 1 up to `min_distance`, and to an exponential decay from there."""
    r = np.linspace(0, 3, 300)
    (a, b), _ = curve_fit(lambda r, a, b: 1 / (1 + a * r ** (2 * b)), r, np.exp(-np.maximum(r - min_distance, 0)))
    return a, b


def start(scores: np.ndarray, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Dimensions × points, from principal components. A little noise frees points that coincide or lie on a line."""
    Y = 1e-4 * rng.standard_normal((dimensions, len(scores)), np.float32)
    Y[: scores.shape[1]] += scores.T / np.abs(scores).max()
    return _spread_out(Y)


class Layout:
    """`Y` is dimensions × points. Each step makes a new one, so earlier ones can be shown or kept."""

    def __init__(self, graph: csr_array, Y: np.ndarray, min_distance: float, rng: np.random.Generator) -> None:
        self.Y, self._rng = Y, rng
        self._a, self._b = similarity_curve(min_distance)
        self._pulls, self._pushes = _force_tables(self._a, self._b)
        self._graph = graph
        self._edges = (graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32), graph.data)
        self._degrees = degrees = graph.sum(axis=1)
        self._push_weights = (degrees * REPULSION / PUSHES).astype(np.float32)
        self._means, self._squares, self._steps = np.zeros_like(Y), np.zeros_like(Y), 0
        # A block is pushed by runs of consecutive points in this order, which wraps around to make room for the last.
        self._shuffle = np.resize(rng.permutation(len(degrees)), len(degrees) + BLOCK)

        edges = rng.choice(graph.nnz, LOSS_PAIRS, p=graph.data / graph.data.sum(dtype=float))
        self._heads, self._tails = np.searchsorted(graph.indptr, edges, "right") - 1, graph.indices[edges]
        self._strangers = rng.integers(len(degrees), size=LOSS_PAIRS)

    def gather(self, progress: Progress) -> None:
        """Move the points towards their neighbours' mean, with no pushes, so that they can pass through each other.

        This leads towards the graph's eigenmap. Without it, whatever starts folded over something else ends up torn.
        """

        def smooth(axis: np.ndarray) -> np.ndarray:
            offsets = self._graph @ axis / self._degrees - axis
            first, *others = _smoothing_steps(-float(offsets @ axis) / float(axis @ axis))
            axis = axis + first * offsets
            for step in others:
                progress.check()
                axis += step * (self._graph @ axis / self._degrees - axis)
            return axis

        self.Y = _spread_out(np.array(parallel_map(smooth, self.Y)))

    def step(self, rate: float, progress: Progress) -> None:
        """Move each point about `rate` along each axis, where the forces on it are steady."""
        Y, moved = self.Y, np.empty_like(self.Y)
        shuffled = Y.take(self._shuffle, axis=1)
        parts = blocks(Y.shape[1], BLOCK)
        runs = self._rng.integers(Y.shape[1], size=(len(parts), PUSHES))
        self._steps += 1
        unbiased = rate * np.sqrt(1 - SQUARE_DECAY**self._steps) / (1 - MEAN_DECAY**self._steps)

        def move(block: int) -> None:
            progress.check()
            first, last = parts[block].start, parts[block].stop
            forces = _push(Y, first, last, shuffled, runs[block], self._push_weights, self._pushes)
            _add_pulls(Y, first, last, *self._edges, self._pulls, forces)
            _adam(Y, first, forces, self._means, self._squares, unbiased, moved)

        parallel_map(move, range(len(parts)))
        self.Y = moved

    def cross_entropy(self) -> float:
        """What the forces lower, per unit of membership, on the same sample of pairs each time."""

        def odds_against(others: np.ndarray) -> np.ndarray:
            """(1 − q) / q"""
            squares = np.square(self.Y.take(self._heads, axis=1) - self.Y.take(others, axis=1)).sum(axis=0)
            return self._a * (squares + SOFTENING) ** self._b

        together, apart = np.log1p(odds_against(self._tails)), np.log1p(1 / odds_against(self._strangers))
        return float(together.mean() + 2 * REPULSION * apart.mean())


def _smoothing_steps(roughness: float) -> list[float]:
    """Step sizes from Chebyshev's polynomials of the fourth kind: m of them smooth as much as m² / 3 plain ones.

    They would wipe out an axis that is still rough, by its Rayleigh quotient, so that gets fewer.
    """
    m = max(int(max(roughness, MOST_SMOOTHING_STEPS**-2) ** -0.5), 1)
    return (1 / (1 - np.cos(2 * np.pi * np.arange(1, m + 1) / (2 * m + 1)))).tolist()


def _spread_out(Y: np.ndarray) -> np.ndarray:
    """The closest layout whose axes are centred, uncorrelated and all of the starting spread."""
    left, _, right = np.linalg.svd(Y - Y.mean(axis=1, keepdims=True), full_matrices=False)
    return (left @ right * (START_SPREAD * np.sqrt(Y.shape[1]))).astype(np.float32)


def _force_tables(a: float, b: float) -> tuple[np.ndarray, np.ndarray]:
    """The pull of −log q and the push of −log(1 − q), each divided by r, for every r² that a float32 holds."""
    entries = np.arange(np.float32(np.inf).view(np.uint32) >> DROPPED_BITS, dtype=np.uint32)
    middles = (entries << DROPPED_BITS) + (1 << (DROPPED_BITS - 1))
    squares = middles.view(np.float32).astype(float)
    q = 1 / (1 + a * squares**b)
    pulls = 2 * a * b * squares ** (b - 1) * q
    pushes = 2 * b * q / (squares + SOFTENING)
    limits = STRONGEST / np.sqrt(squares)
    return np.minimum(pulls, limits).astype(np.float32), np.minimum(pushes, limits).astype(np.float32)


@kernel(fastmath=True)
def _push(
    Y: np.ndarray, first: int, last: int, shuffled: np.ndarray, runs: np.ndarray, weights: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """Dimensions × points, for the points `first` to `last`. Each run of `shuffled` gives each of them one push."""
    size = last - first
    forces, squares = np.zeros((len(Y), size), np.float32), np.empty(size, np.float32)
    strengths, bits, own_weights = np.empty(size, np.float32), squares.view(np.uint32), weights[first:last]
    for run in runs:
        squares[:] = 0
        for c in range(len(Y)):
            own, others = Y[c, first:last], shuffled[c, run:]
            for i in range(size):
                squares[i] += (own[i] - others[i]) ** 2
        for i in range(size):
            strengths[i] = own_weights[i] * table[np.uint32(bits[i] >> DROPPED_BITS)]
        for c in range(len(Y)):
            own, others = Y[c, first:last], shuffled[c, run:]
            for i in range(size):
                forces[c, i] += strengths[i] * (own[i] - others[i])
    return forces


@kernel(fastmath=True)
def _add_pulls(
    Y: np.ndarray,
    first: int,
    last: int,
    starts: np.ndarray,
    neighbors: np.ndarray,
    memberships: np.ndarray,
    table: np.ndarray,
    forces: np.ndarray,
) -> None:
    """Add the pulls of their neighbours to the `forces` on the points `first` to `last`."""
    edges = slice(starts[first], starts[last])
    tails, weights = neighbors[edges], memberships[edges]
    heads = np.zeros(len(tails), np.uint32)
    for i in range(first, last):
        heads[starts[i] - starts[first] : starts[i + 1] - starts[first]] = i - first
    offsets, squares = np.empty((len(Y), len(tails)), np.float32), np.zeros(len(tails), np.float32)
    for c in range(len(Y)):
        own = Y[c, first:last]
        for edge in range(len(tails)):
            offsets[c, edge] = Y[c, tails[edge]] - own[heads[edge]]
            squares[edge] += offsets[c, edge] ** 2
    bits = squares.view(np.uint32)
    strengths = np.empty_like(squares)
    for edge in range(len(tails)):
        strengths[edge] = weights[edge] * table[np.uint32(bits[edge] >> DROPPED_BITS)]
    for c in range(len(Y)):
        for edge in range(len(tails)):
            forces[c, heads[edge]] += strengths[edge] * offsets[c, edge]


@kernel(fastmath=True)
def _adam(
    Y: np.ndarray, first: int, forces: np.ndarray, means: np.ndarray, squares: np.ndarray, rate: float, out: np.ndarray
) -> None:
    for c in range(len(Y)):
        own, mean, square, moved = Y[c, first:], means[c, first:], squares[c, first:], out[c, first:]
        for i in range(forces.shape[1]):
            mean[i] += np.float32(1 - MEAN_DECAY) * (forces[c, i] - mean[i])
            square[i] += np.float32(1 - SQUARE_DECAY) * (forces[c, i] ** 2 - square[i])
            moved[i] = own[i] + np.float32(rate) * mean[i] / (np.sqrt(square[i]) + np.float32(1e-7))
