"""Locally linear embedding."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from featurelens.base.progress import Progress
from featurelens.methods.reductions.shared.manifolds import GraphReduction
from featurelens.numerics.graphs import rebuilding_weights
from featurelens.numerics.sparse_eigen import best_rebuilt_vectors


@dataclass(frozen=True, kw_only=True)
class Lle(GraphReduction):
    """Unrolls a curved shape by keeping each row's place among its neighbours.

    It describes each row as a blend of its neighbours, then finds the flat map in which the same blends hold. It suits
    smooth, densely sampled data. On noisy or clustered data it tends to draw thin spikes, and the map can change a lot
    with the number of neighbours, so try several.

    Paper: Roweis and Saul (2000). Nonlinear dimensionality reduction by locally linear embedding. Science.
    """

    title = "Locally linear embedding"
    position = 40

    def embed_seconds(self, rows: int, columns: int) -> float:
        return 1.5e-6 * rows * self.neighbors + 1.2e-13 * min(self.neighbors, 40) * rows**3 * min(columns / 8, 1) ** 3

    def embed(self, X: np.ndarray, graph: csr_array, rank: int, progress: Progress) -> np.ndarray:
        links, anchor = _opened(graph > 0)
        weights = rebuilding_weights(X, X, links, progress)
        return best_rebuilt_vectors(weights, anchor, rank, progress) * len(X)  # a piece's area then grows with its rows


def _opened(links: csr_array) -> tuple[csr_array, int]:
    """The links, with more added until all rows lead to one row; and that row.

    A closed group, whose rows have no neighbour outside it, is rebuilt perfectly wherever it lies. Two such groups
    would each shrink to a point and waste an axis, so they also link back to the outside rows that link to them.
    """
    while True:
        groups, group = connected_components(links, connection="strong")
        sources, targets = links.nonzero()
        crossing = group[sources] != group[targets]
        closed = np.setdiff1d(np.arange(groups), group[sources[crossing]])
        if len(closed) == 1:
            return links, int((links.sum(axis=0) * (group == closed[0])).argmax())
        back = crossing & np.isin(group[targets], closed)
        links = links + csr_array((back[back], (targets[back], sources[back])), shape=links.shape)
