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
from featurelens.base.threads import blocks
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset
from featurelens.methods.method import seed_setting
from featurelens.methods.reductions.shared.maps import Embedding
from featurelens.methods.reductions.shared.projecting import points, width
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.numerics.copies import first_copies
from featurelens.numerics.decomposition import fix_signs
from featurelens.numerics.graphs import neighbor_graph, rebuilding_weights
from featurelens.numerics.layout import side_by_side
from featurelens.numerics.neighbors import nearest, search_seconds

MOST_LANDMARKS = 10_000
_PLACED_AT_ONCE = 50_000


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
        X, _ = points(self, data, progress)
        first = stoppable(lambda: first_copies(X), progress)
        distinct = np.flatnonzero(first == np.arange(len(X)))
        notes = []
        if len(distinct) < len(X):
            notes.append(f"Identical rows count once and share a point: {len(distinct):,} of {len(X):,} are distinct.")
        landmarks = self.choose_landmarks(distinct, notes)
        k = min(self.neighbors - self.counts_itself, len(landmarks) - 1)
        if k + self.counts_itself < self.neighbors:
            notes.append(f"Neighbours was capped at {k + self.counts_itself} for {len(landmarks)} distinct rows.")

        known = take_rows(X, landmarks, progress)
        learning = min(2 * len(landmarks) / len(distinct), 1)
        coordinates = np.empty((len(X), self.components))
        learned, piece = self._learn(known, k, progress.part(0, learning), notes)
        coordinates[landmarks] = learned
        others = np.delete(distinct, np.searchsorted(distinct, landmarks))
        for block in blocks(len(others), min(_PLACED_AT_ONCE, 500 * _PLACED_AT_ONCE // X.shape[1])):
            start, end = (learning + (1 - learning) * edge / len(others) for edge in (block.start, block.stop))
            part = progress.part(start, end, "Placing the other rows")
            coordinates[others[block]] = _blend(take_rows(X, others[block], progress), known, piece, k, part) @ learned
        return Embedding(coordinates=coordinates[first], figures={"pieces": int(piece.max()) + 1}, notes=tuple(notes))

    def _learn(self, X: np.ndarray, k: int, progress: Progress, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The map of distinct rows, and the piece of the graph that each is in."""
        indices, distances = nearest(X, k, progress.part(0, 0.3))
        graph = neighbor_graph(indices, distances, len(X))
        pieces, piece = connected_components(graph, directed=False)
        members = np.split(np.argsort(piece, kind="stable"), np.cumsum(np.bincount(piece))[:-1])
        maps, done = [], 0.3
        for rows in members:
            share = 0.7 * len(rows) / len(X)
            part, done = progress.part(done, min(done + share, 1)), done + share
            found = self.embed(
                take_rows(X, rows, part), graph[rows][:, rows], min(self.components, len(rows) - 1), part
            )
            fix_signs(found.T)
            maps.append(np.pad(found, [(0, 0), (0, self.components - found.shape[1])]))
        if (used := max(int(found.any(axis=0).sum()) for found in maps)) < self.components:
            notes.append(f"The rows fill only {count(used, 'dimension')} of the {self.components} asked for.")
        if pieces > 1:
            sizes = listing([f"{len(rows):,}" for rows in sorted(members, key=len, reverse=True)])
            notes.append(
                f"The rows fall into {pieces:,} unconnected pieces (sizes {sizes}). Each has its own map, so the "
                "distances between them mean nothing; more neighbours may join them."
            )
            side_by_side(maps, np.array([X[rows].mean(axis=0) for rows in members]))
        return np.concatenate(maps)[np.argsort(np.concatenate(members))], piece


def take_rows(X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
    """These distinct rows, which are in order, without a copy if they are all."""
    return X if len(rows) == len(X) else stoppable(lambda: X.T.take(rows, axis=1).T, progress)


def _blend(rows: np.ndarray, known: np.ndarray, piece: np.ndarray, k: int, progress: Progress) -> csr_array:
    """Each row as a blend of the nearest known rows, all from one piece so that it cannot land between two."""
    indices, _ = nearest(known, k, progress, queries=rows)
    graph = neighbor_graph(indices, piece[indices] == piece[indices[:, :1]], len(known))
    graph.eliminate_zeros()
    return rebuilding_weights(rows, known, graph, progress)
