"""Fitted maps: frozen records of plain arrays, which place any rows that are coded as the training rows were."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.stoppable import stoppable
from featurelens.base.threads import blocks
from featurelens.data.preparation import Preparation
from featurelens.numerics.graphs import neighbor_graph, rebuilding_weights
from featurelens.numerics.layout import geometric_medians
from featurelens.numerics.neighbors import nearest
from featurelens.numerics.network import CODE, forward
from featurelens.numerics.products import product
from featurelens.numerics.similarities import compare, likeness_to

ROWS_AT_ONCE = 50_000
CELLS_AT_ONCE = 25_000_000
MEDIAN_OF = 10  # neighbours


def prepared(preparation: Preparation, X: np.ndarray, rows: np.ndarray | None, progress: Progress) -> np.ndarray:
    """These rows, or all, in the space that a map is made from. Pixels stay in single precision."""
    return stoppable(lambda: preparation.apply(X, rows, X.dtype.type), progress)


@dataclass(frozen=True, eq=False, kw_only=True)
class Placer(ABC):
    """Each row's place depends on that row alone. A comparison's folds and a user's new file both call `apply`."""

    holds_rows: ClassVar[bool]  # whether training rows are part of it, so that to share it is to share them

    preparation: Preparation

    @property
    @abstractmethod
    def dimensions(self) -> int: ...

    @abstractmethod
    def place(self, points: np.ndarray, progress: Progress) -> np.ndarray:
        """The coordinates of rows that are already prepared."""

    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        """Rows × dimensions, for these rows of a dataset's X."""
        coordinates = np.empty((len(rows), self.dimensions))
        columns = int(self.preparation.widths.sum())
        for block in blocks(len(rows), min(ROWS_AT_ONCE, CELLS_AT_ONCE // columns)):
            part = progress.part(block.start / len(rows), block.stop / len(rows), "Placing the rows")
            coordinates[block] = self.place(prepared(self.preparation, X, rows[block], part), part)
        return coordinates


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearPlacer(Placer):
    """A projection onto `loadings`, which is components × prepared columns."""

    holds_rows = False

    loadings: np.ndarray

    @property
    def dimensions(self) -> int:
        return len(self.loadings)

    def place(self, points: np.ndarray, progress: Progress) -> np.ndarray:
        return product(points, self.loadings.T, progress)

    def rebuild(self, X: np.ndarray, rows: np.ndarray, k: int, progress: Progress) -> np.ndarray:
        """Rows × prepared columns, in the input's units: what the first k components keep of these rows."""
        kept = self.apply(X, rows, progress)[:, :k] @ self.loadings[:k]
        return self.preparation.centre + self.preparation.scale * kept


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkPlacer(Placer):
    """The encoding half of an autoencoder. Its inputs are the prepared columns divided by `unit`."""

    holds_rows = False

    unit: float
    layers: tuple[np.ndarray, ...]

    @property
    def dimensions(self) -> int:
        return self.layers[-1].shape[1]

    def place(self, points: np.ndarray, progress: Progress) -> np.ndarray:
        # In single precision, a row's last digits would depend on which rows are placed with it.
        layers = tuple(layer.astype(float) for layer in self.layers)
        return forward(layers, np.ascontiguousarray(points / self.unit, float), CODE, progress)


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelPlacer(Placer):
    """A row's likeness to the `known` rows, times `weights`, plus `offset`.

    shift  is added to a prepared row before it is compared. The known rows have had it added.
    """

    holds_rows = True

    kernel: str
    gamma: float
    degree: int
    shift: np.ndarray
    known: np.ndarray
    weights: np.ndarray
    offset: np.ndarray

    @property
    def dimensions(self) -> int:
        return self.weights.shape[1]

    def place(self, points: np.ndarray, progress: Progress) -> np.ndarray:
        likeness = stoppable(lambda: likeness_to(self.known, self.kernel, self.gamma, self.degree), progress)
        shifted = np.add(points, self.shift, dtype=points.dtype)
        return compare(likeness, shifted, len(self.known), progress, self.weights) + self.offset


@dataclass(frozen=True, eq=False, kw_only=True)
class NeighborPlacer(Placer):
    """A map that is its neighbours: a row goes among the nearest `known` rows, which lie at `coordinates`."""

    holds_rows = True

    known: np.ndarray
    coordinates: np.ndarray

    @property
    def dimensions(self) -> int:
        return self.coordinates.shape[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class BlendPlacer(NeighborPlacer):
    """The blend of its `neighbors` that best rebuilds a row is the same blend of their places.

    pieces  the piece of the graph that each known row is in. A blend keeps to one, lest it land between two.
    """

    neighbors: int
    pieces: np.ndarray

    def place(self, points: np.ndarray, progress: Progress) -> np.ndarray:
        indices, distances = nearest(self.known, self.neighbors, progress, queries=points)
        used = self.pieces[indices] == self.pieces[indices[:, :1]]
        used[distances[:, 0] == 0, 1:] = False  # a copy of a known row shares its point
        links = neighbor_graph(indices, used, len(self.known))
        links.eliminate_zeros()
        return rebuilding_weights(points, self.known, links, progress) @ self.coordinates


@dataclass(frozen=True, eq=False, kw_only=True)
class MedianPlacer(NeighborPlacer):
    """The geometric median of the neighbours' places, in which the nearer count for more.

    A map of clusters tears some neighbours apart. Their mean would lie in the gap; the median sides with the most.

    axes  components × prepared columns, where neighbours are sought among the principal components.
    """

    axes: np.ndarray | None = None

    def place(self, points: np.ndarray, progress: Progress) -> np.ndarray:
        if self.axes is not None:
            points = product(points, self.axes.T, progress)
        indices, distances = nearest(self.known, min(MEDIAN_OF, len(self.known)), progress, queries=points)
        closeness = np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0)
        # In many dimensions all neighbours are about equally far, and it takes a high power to tell them apart.
        return geometric_medians(self.coordinates[indices], closeness**8, progress)
