"""Laplacian eigenmaps."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from featurelens.base.progress import Progress
from featurelens.methods.reductions.shared.manifolds import GraphReduction
from featurelens.numerics.sparse_eigen import smoothest_vectors


@dataclass(frozen=True, kw_only=True)
class Eigenmaps(GraphReduction):
    """Places rows so that neighbours stay as close together as they can.

    It is quick, tolerates noise, and brings out clusters and the order of rows along a course. Distances on the map
    mean little, and a long shape tends to come out as a horseshoe. As in scikit-learn, a row counts as one of its own
    neighbours.

    Paper: Belkin and Niyogi (2003). Laplacian eigenmaps for dimensionality reduction and data representation. Neural
    Computation.
    """

    title = "Laplacian eigenmaps"
    position = 60
    counts_itself = True

    def embed_seconds(self, rows: int, columns: int) -> float:
        return 1.5e-6 * rows * self.neighbors

    def embed(self, X: np.ndarray, graph: csr_array, rank: int, progress: Progress) -> np.ndarray:
        links = 0.5 * (graph > 0)
        affinities = links + links.T
        roots = np.sqrt(affinities.sum(axis=1))
        scaling = diags_array(1 / roots)
        vectors = scaling @ smoothest_vectors(scaling @ affinities @ scaling, roots, rank, progress)
        return vectors * len(X)  # a piece's area then grows with its rows
