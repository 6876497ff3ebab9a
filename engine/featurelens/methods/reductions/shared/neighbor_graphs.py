"""The graph that a manifold method maps, as something to draw and to find paths in."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import dijkstra

from featurelens.base.progress import Progress
from featurelens.data.preparation import Preparation
from featurelens.methods.reductions.shared.placers import BlendPlacer, prepared
from featurelens.numerics.neighbors import nearest


class Geodesic(NamedTuple):
    """The shortest way along the graph: its `rows` in order, its `length`, and the `straight` distance of its ends."""

    rows: np.ndarray
    length: float
    straight: float


@dataclass(frozen=True, eq=False, kw_only=True)
class NeighborGraph:
    """Its nodes are the distinct rows of a dataset or, where those are many, the landmarks among them.

    rows       each node's row in the dataset, and `points` those rows as prepared.
    distances  nodes × nodes, from each node to its `neighbors` nearest.
    pieces     the connected piece that each node is in.
    """

    preparation: Preparation
    rows: np.ndarray
    points: np.ndarray
    neighbors: int
    distances: csr_array
    pieces: np.ndarray

    def edges(self) -> np.ndarray:
        """Edges × 2: each pair of linked rows of the dataset, once."""
        return self.rows[np.column_stack(triu(self.distances + self.distances.T).nonzero())]

    def geodesic(self, X: np.ndarray, start: int, end: int, progress: Progress) -> Geodesic | None:
        """Between two rows of the dataset's X; None if nothing joins them. A row that is no node joins the nearest."""
        if start == end:
            return Geodesic(np.array([start]), 0.0, 0.0)
        ends = prepared(self.preparation, X, np.array([start, end]), progress)
        closest, gaps = nearest(self.points, 1, progress, queries=ends)
        first, last = closest[:, 0]
        if self.pieces[first] != self.pieces[last]:
            return None
        lengths, towards_last = dijkstra(self.distances, directed=False, indices=last, return_predecessors=True)
        nodes = [first]
        while nodes[-1] != last:
            nodes.append(towards_last[nodes[-1]])
        between = [row for row in self.rows[nodes] if row not in (start, end)]
        straight = np.linalg.norm(ends[0] - ends[1])
        return Geodesic(np.array([start, *between, end]), float(lengths[first] + gaps.sum()), float(straight))

    def placer(self, coordinates: np.ndarray) -> BlendPlacer:
        """For the map that has the nodes at these coordinates."""
        return BlendPlacer(
            preparation=self.preparation,
            known=self.points,
            coordinates=coordinates,
            neighbors=self.neighbors,
            pieces=self.pieces,
        )
