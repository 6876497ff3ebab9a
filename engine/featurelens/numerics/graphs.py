"""Graphs that link rows to their neighbours, as sparse matrices in compressed rows."""

import itertools
import math
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, kernel, parallel_map

REGULARIZATION = 1e-3
_SOURCES = 64  # paths that are followed together, in the lanes of vector instructions
_WAVES = 8
_LINKS_PER_CHECK = 1_000_000


def neighbor_graph(indices: np.ndarray, values: np.ndarray, columns: int) -> csr_array:
    """Row i holds `values[i]` at `indices[i]`."""
    starts = np.arange(len(indices) + 1) * indices.shape[1]
    return csr_array((values.ravel(), indices.ravel(), starts), shape=(len(indices), columns), copy=True)


def path_lengths(graph: csr_array, dtype: type, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The length of the shortest path between every two nodes of a connected, symmetric graph; and each node's place
    among the rows and columns of that matrix.

    Bellman-Ford sweeps serve many sources at once. In breadth-first order, forwards and backwards by turns, a few
    sweeps suffice, and that is several times faster than Dijkstra's algorithm from each source.

    Sources go in waves, each spread over the whole graph. Paths to the nodes of earlier waves are known, being the
    same both ways. So later waves have fewer nodes to sweep, and an exact length close by to start from.
    """
    size = graph.shape[0]
    breadth_first = reverse_cuthill_mckee(graph, symmetric_mode=True)
    order = np.concatenate([breadth_first[wave::_WAVES] for wave in range(_WAVES)])
    places = np.argsort(order)
    graph, sweep = graph[order][:, order], places[breadth_first]
    links = (graph.indptr.astype(np.intp), graph.indices.astype(np.intp), graph.data.astype(dtype))
    out: np.ndarray = np.empty((size, size), dtype)
    batches, finished = blocks(size, _SOURCES), itertools.count(1)

    def follow(known: int, sources: slice) -> None:
        """The first `known` nodes were the sources of earlier waves."""
        width = sources.stop - sources.start
        lengths: np.ndarray = np.full((size, _SOURCES), np.inf, dtype)
        lengths[:known, :width] = out[sources, :known].T
        np.fill_diagonal(lengths[sources], 0)
        unknown, waiting = sweep[sweep >= known], np.ones(size, bool)
        while waiting[known:].any():
            progress.check()
            _shorten(*links, unknown, lengths, waiting, 2 + _LINKS_PER_CHECK // graph.nnz)
        out[:, sources] = lengths[:, :width]
        progress.report(next(finished) / len(batches), "Measuring paths")

    for wave in blocks(len(batches), math.ceil(len(batches) / _WAVES)):
        parallel_map(partial(follow, batches[wave.start].start), batches[wave])
    return out, places


def rebuilding_weights(rows: np.ndarray, known: np.ndarray, graph: csr_array, progress: Progress) -> csr_array:
    """For each row, the weights, summing to 1, that best rebuild it from the `known` rows to which `graph` links it."""
    weights = np.empty(graph.nnz)
    starts, links = graph.indptr.astype(np.intp), graph.indices.astype(np.intp)
    known = np.ascontiguousarray(known, np.float64)

    def solve(block: slice) -> None:
        progress.check()
        _rebuild(np.ascontiguousarray(rows[block], np.float64), known, starts[block.start :], links, weights)

    k = graph.nnz // len(rows)
    parallel_map(solve, blocks(len(rows), min(20_000_000 // (k * k * (k + known.shape[1])), 2000)))
    return csr_array((weights, links, starts), shape=graph.shape)


@kernel(fastmath={"nnan", "nsz", "reassoc"})
def _shorten(
    starts: np.ndarray,
    links: np.ndarray,
    steps: np.ndarray,
    nodes: np.ndarray,
    lengths: np.ndarray,
    waiting: np.ndarray,
    sweeps: int,
) -> None:
    """Update those of the `nodes` that are `waiting` because a neighbour's paths have shortened."""
    size, sources = len(nodes), lengths.shape[1]
    best = np.empty(sources, lengths.dtype)
    for sweep in range(sweeps):
        for position in range(size):
            node = nodes[size - 1 - position if sweep % 2 else position]
            if not waiting[node]:
                continue
            waiting[node] = False
            own = lengths[node]
            for source in range(sources):
                best[source] = own[source]
            for link in range(starts[node], starts[node + 1]):
                other, step = lengths[links[link]], steps[link]
                for source in range(sources):
                    # Without abs, the compiler makes this a masked store, which is four times slower on AMD.
                    best[source] = abs(min(best[source], other[source] + step))
            shortened = 0
            for source in range(sources):
                shortened += best[source] < own[source]
                own[source] = best[source]
            if shortened:
                for link in range(starts[node], starts[node + 1]):
                    waiting[links[link]] = True


@kernel(fastmath={"reassoc", "contract"})
def _rebuild(rows: np.ndarray, known: np.ndarray, starts: np.ndarray, links: np.ndarray, weights: np.ndarray) -> None:
    for i in range(len(rows)):
        first, k = starts[i], starts[i + 1] - starts[i]
        offsets, system = np.empty((k, rows.shape[1])), np.ones((k, k + 1))
        trace = 1e-300
        for a in range(k):
            for c in range(rows.shape[1]):
                offsets[a, c] = known[links[first + a], c] - rows[i, c]
            for b in range(a + 1):
                total = 0.0
                for c in range(rows.shape[1]):
                    total += offsets[a, c] * offsets[b, c]
                system[b, a] = total
            trace += system[a, a]
        for a in range(k):
            system[a, a] += REGULARIZATION * trace
        # The matrix is positive definite, so elimination needs only its upper triangle and no pivots.
        for a in range(k):
            for b in range(a + 1, k):
                factor = system[a, b] / system[a, a]
                for c in range(b, k + 1):
                    system[b, c] -= factor * system[a, c]
        total = 0.0
        for a in range(k - 1, -1, -1):
            for b in range(a + 1, k):
                system[a, k] -= system[a, b] * system[b, k]
            system[a, k] /= system[a, a]
            total += system[a, k]
        for a in range(k):
            weights[first + a] = system[a, k] / total
