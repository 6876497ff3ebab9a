"""The fuzzy graph: how sure it is that two rows are neighbours."""

import numpy as np
from scipy.sparse import csr_array

from featurelens.base.progress import Progress
from featurelens.base.stoppable import stoppable
from featurelens.base.threads import blocks, parallel_map
from featurelens.numerics.graphs import neighbor_graph
from featurelens.numerics.neighbors import nearest

BISECTIONS = 20
WIDEST_LOG_RATE = 20.0


def fuzzy_graph(X: np.ndarray, neighbors: int, progress: Progress) -> csr_array:
    """Symmetric float32 memberships from 0 to 1, for distinct rows. A row counts as one of its own `neighbors`."""
    indices, distances = nearest(X, neighbors - 1, progress)

    def calibrate(rows: slice) -> np.ndarray:
        progress.check()
        return _memberships(distances[rows], np.log2(neighbors))

    memberships = np.vstack(parallel_map(calibrate, blocks(len(X), 50_000 // neighbors)))
    directed = neighbor_graph(indices, memberships, len(X))
    return stoppable(lambda: directed + directed.T - directed * directed.T, progress)


def _memberships(distances: np.ndarray, total: float) -> np.ndarray:
    """1 for each row's nearest neighbour, and falling exponentially beyond it at the rate that gives this total."""
    gaps = distances - distances[:, :1]
    gaps /= np.maximum(gaps[:, -1:], np.finfo(float).tiny)
    gaps = np.asfortranarray(gaps, np.float32)
    log_rate = np.zeros((len(gaps), 1), np.float32)
    for halvings in range(1, BISECTIONS + 1):
        memberships = np.exp(-np.exp(log_rate) * gaps)
        excess = memberships.sum(axis=1, keepdims=True) - total
        log_rate += np.sign(excess) * (WIDEST_LOG_RATE / 2**halvings)
    return memberships
