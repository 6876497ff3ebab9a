"""What the reductions that compare rows with rows share: landmarks, and the graph of neighbours."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.stoppable import stoppable
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Preparation
from featurelens.methods.method import seed_setting
from featurelens.methods.reductions.shared.maps import Embedding, Map
from featurelens.methods.reductions.shared.neighbor_graphs import NeighborGraph
from featurelens.methods.reductions.shared.placers import BlendPlacer
from featurelens.methods.reductions.shared.projecting import points, width
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.numerics.copies import first_copies
from featurelens.numerics.decomposition import fix_signs
from featurelens.numerics.graphs import neighbor_graph
from featurelens.numerics.layout import side_by_side
from featurelens.numerics.neighbors import nearest, search_seconds

MOST_LANDMARKS = 10_000


def neighbors_setting(default: int) -> int:
    help = "How many close rows each row is linked to. Too few break the map; too many cut across its folds."
    return setting(default, "Neighbours", help, low=2, high=200)


@dataclass(frozen=True, kw_only=True)
class LandmarkReduction(Reduction):
    """A method whose cost grows with the square of the rows, and which therefore learns large data from a sample."""

    components: int = setting(2, "Components", "The number of dimensions of the map.", low=1, high=100)
    landmarks: int = setting(
        MOST_LANDMARKS,
        "Landmarks",
        "With more rows than this, the map is learned from this many and the others are placed on it.",
        low=10,
        high=MOST_LANDMARKS,
        advanced=True,
    )
    seed: int = seed_setting("the choice of landmarks")

    def choose_landmarks(self, rows: np.ndarray, notes: list[str]) -> np.ndarray:
        if len(rows) <= self.landmarks:
            return rows
        notes.append(f"The map was learned from {self.landmarks:,} random landmark rows; the rest were placed on it.")
        return np.sort(np.random.default_rng(self.seed).choice(rows, self.landmarks, replace=False))


@dataclass(frozen=True, kw_only=True)
class GraphReduction(LandmarkReduction):
    """A map of the graph that links each row to its neighbours. Copies of a row are one node of it."""

    counts_itself: ClassVar[bool] = False  # whether a row is one of its own `neighbors`
    keeps_geodesics: ClassVar[bool] = False  # whether distances on the map stand for paths along the graph

    neighbors: int = neighbors_setting(10)

    @abstractmethod
    def embed(self, X: np.ndarray, graph: csr_array, rank: int, progress: Progress) -> np.ndarray:
        """Up to `rank` coordinates for the rows of one connected piece. `graph` holds distances to neighbours."""

    @abstractmethod
    def embed_seconds(self, rows: int, columns: int) -> float:
        """About how long `embed` takes."""

    def estimate(self, data: Dataset) -> float:
        rows, columns = min(data.n_rows, self.landmarks), width(self, data)
        per_row = search_seconds(rows, columns, self.neighbors) / rows + 2e-8 * columns
        return 0.005 + data.n_rows * per_row + self.embed_seconds(rows, columns)

    def run(self, data: Dataset, progress: Progress) -> Embedding:
        X, preparation = points(self, data, progress)
        first = stoppable(lambda: first_copies(X), progress)
        distinct = np.flatnonzero(first == np.arange(len(X)))
        notes = []
        if len(distinct) < len(X):
            notes.append(f"Identical rows count once and share a point: {len(distinct):,} of {len(X):,} are distinct.")
        learning = min(2 * self.landmarks / len(distinct), 1)
        graph = self._link(X, preparation, distinct, progress.part(0, 0.3 * learning), notes)
        learned = self._learn(graph, progress.part(0.3 * learning, learning), notes)

        coordinates = np.empty((data.n_rows, self.components))
        coordinates[graph.rows] = learned
        others = np.delete(distinct, np.searchsorted(distinct, graph.rows))
        placing = progress.part(learning, 1, "Placing the other rows")
        coordinates[others] = graph.placer(learned).apply(data.X, others, placing)
        figures: dict[str, float] = {"pieces": int(graph.pieces.max()) + 1}
        return Embedding(coordinates=coordinates[first], figures=figures, notes=tuple(notes))

    def graph(self, data: Dataset, progress: Progress) -> NeighborGraph:
        """The graph that `run` maps."""
        X, preparation = points(self, data, progress)
        distinct = np.unique(stoppable(lambda: first_copies(X), progress))
        return self._link(X, preparation, distinct, progress, [])

    def placer(self, data: Dataset, result: Map, progress: Progress) -> BlendPlacer:
        graph = self.graph(data, progress)
        return graph.placer(result.coordinates[graph.rows])

    def _link(
        self, X: np.ndarray, preparation: Preparation, distinct: np.ndarray, progress: Progress, notes: list[str]
    ) -> NeighborGraph:
        landmarks = self.choose_landmarks(distinct, notes)
        k = min(self.neighbors - self.counts_itself, len(landmarks) - 1)
        if k + self.counts_itself < self.neighbors:
            notes.append(f"Neighbours was capped at {k + self.counts_itself} for {len(landmarks)} distinct rows.")
        known = take_rows(X, landmarks, progress)
        distances = neighbor_graph(*nearest(known, k, progress), len(known))
        _, pieces = connected_components(distances, directed=False)
        return NeighborGraph(
            preparation=preparation, rows=landmarks, points=known, neighbors=k, distances=distances, pieces=pieces
        )

    def _learn(self, graph: NeighborGraph, progress: Progress, notes: list[str]) -> np.ndarray:
        """The coordinates of the graph's nodes, with a map of its own for each piece."""
        X = graph.points
        members = np.split(np.argsort(graph.pieces, kind="stable"), np.cumsum(np.bincount(graph.pieces))[:-1])
        maps, done = [], 0
        for nodes in members:
            part = progress.part(done / len(X), (done + len(nodes)) / len(X))
            rank = min(self.components, len(nodes) - 1)
            found = self.embed(take_rows(X, nodes, part), graph.distances[nodes][:, nodes], rank, part)
            fix_signs(found.T)
            maps.append(np.pad(found, [(0, 0), (0, self.components - found.shape[1])]))
            done += len(nodes)
        used = max(int(found.any(axis=0).sum()) for found in maps)
        if used < self.components:
            notes.append(f"The rows fill only {count(used, 'dimension')} of the {self.components} asked for.")
        if len(members) > 1:
            sizes = listing([f"{len(nodes):,}" for nodes in sorted(members, key=len, reverse=True)])
            notes.append(
                f"The rows fall into {len(members):,} unconnected pieces (sizes {sizes}). Each has its own map, so the "
                "distances between them mean nothing; more neighbours may join them."
            )
            side_by_side(maps, np.array([X[nodes].mean(axis=0) for nodes in members]))
        return np.concatenate(maps)[np.argsort(np.concatenate(members))]


def take_rows(X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
    """These distinct rows, which are in order, without a copy if they are all."""
    return X if len(rows) == len(X) else stoppable(lambda: X.T.take(rows, axis=1).T, progress)
