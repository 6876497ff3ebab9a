"""Isomap."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.methods.reductions.shared.manifolds import GraphReduction, neighbors_setting
from featurelens.numerics.decomposition import centred_eigenpairs, square_type
from featurelens.numerics.graphs import path_lengths


@dataclass(frozen=True, kw_only=True)
class Isomap(GraphReduction):
    """Flattens a curved shape, keeping distances as measured along it.

    It links each row to its neighbours, measures the shortest path between every two rows, and draws a map with those
    distances. Use it when the data follows a continuous course, such as a pose or a development. A few links that cut
    across a fold can bend the whole map: if it looks crumpled, try fewer neighbours.

    Paper: Tenenbaum, de Silva and Langford (2000). A global geometric framework for nonlinear dimensionality
    reduction. Science.
    """

    title = "Isomap"
    position = 50
    keeps_geodesics = True

    neighbors: int = neighbors_setting(7)  # fewer than for the others, since one short cut spoils every path

    def embed_seconds(self, rows: int, columns: int) -> float:
        return rows**2 * (4e-9 + 5e-10 * self.neighbors)

    def embed(self, X: np.ndarray, graph: csr_array, rank: int, progress: Progress) -> np.ndarray:
        unit = graph.data.max()  # keeps the squares within the range of single precision
        lengths, places = path_lengths(graph.maximum(graph.T) / unit, square_type(len(X)), progress.part(0, 0.7))

        def to_products(rows: slice) -> None:
            lengths[rows] *= -0.5 * lengths[rows]

        parallel_map(to_products, blocks(len(X), 200_000 // len(X)))
        values, vectors = centred_eigenpairs(lengths, rank, progress.part(0.7, 1))
        return vectors[places] * np.sqrt(values) * unit
