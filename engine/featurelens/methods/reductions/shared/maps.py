"""The results of reductions."""

import math
from dataclasses import dataclass, field

import numpy as np

from featurelens.base.result import Result
from featurelens.scoring.measures import Curve, Measure

HISTORY_BYTES = 150_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Map(Result):
    """New coordinates for every row of the dataset, in its order: rows × dimensions."""

    coordinates: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Projection(Map):
    """A linear map: the input is about `centre + scale * (coordinates @ loadings)`.

    loadings  components × columns, each of unit length. A text feature has one column per level.
    spectrum  the size of each component by `measure`, possibly for more components than were kept.
    shares    each entry of the spectrum as a share of the whole.
    explained_variance_ratio  each kept component's share of the variance.
    rank_scores  the cross-validated score at each rank.
    """

    columns: tuple[str, ...]
    centre: np.ndarray
    scale: np.ndarray
    loadings: np.ndarray
    measure: Measure
    spectrum: np.ndarray
    shares: np.ndarray
    explained_variance_ratio: np.ndarray
    axis_name: str = "Component"
    rank_scores: Curve | None = None

    def reconstruct(self, rows: np.ndarray, k: int) -> np.ndarray:
        """These rows from their first k components, in the input's units."""
        return self.centre + self.scale * (self.coordinates[rows, :k] @ self.loadings[:k])


@dataclass(frozen=True, eq=False)
class History:
    """An optimiser's course.

    frames  the first two coordinates (float32, rows × 2) at each of `iterations`, which need not be evenly spaced.
    losses  named curves of `measure`, each with a value at each of `loss_iterations`.
    phase   the name and last iteration of an opening phase, such as early exaggeration.
    """

    frames: tuple[np.ndarray, ...]
    iterations: tuple[int, ...]
    measure: Measure
    loss_iterations: tuple[int, ...]
    losses: dict[str, np.ndarray]
    unit: str = "Iteration"
    phase: tuple[str, int] | None = None


def as_frame(coordinates: np.ndarray) -> np.ndarray:
    """A map of one dimension plays along a line."""
    frame = np.zeros((len(coordinates), 2), np.float32)
    frame[:, : coordinates.shape[1]] = coordinates[:, :2]
    return frame


def frame_stride(iterations: int, rows: int) -> int:
    """How many iterations apart frames must be, so that they fit in a history along with the first and the last."""
    return math.ceil(iterations / max(HISTORY_BYTES // (8 * rows) - 2, 1))


@dataclass(frozen=True, eq=False)
class Affinities:
    """The joint probabilities P of neighbouring rows, as a sparse matrix in compressed rows."""

    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray

    def around(self, row: int, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A row's neighbours, closest first, with the share of its P and of its Student-t Q that each holds."""
        span = slice(self.indptr[row], self.indptr[row + 1])
        order = np.argsort(-self.values[span], kind="stable")
        neighbors, p = self.indices[span][order], self.values[span][order]
        weights = 1 / (1 + ((coordinates - coordinates[row]) ** 2).sum(axis=1, dtype=np.float64))
        weights[row] = 0
        return neighbors, p / p.sum(), weights[neighbors] / weights.sum()


@dataclass(frozen=True, eq=False)
class Reconstructions:
    """Some rows rebuilt in the input's units, by each named model, with each model's mean squared error."""

    rows: np.ndarray
    rebuilt: dict[str, np.ndarray]
    errors: dict[str, float]


@dataclass(frozen=True, eq=False, kw_only=True)
class Embedding(Map):
    """A non-linear map. `figures` go into the run's summary; `state` is what it takes to continue or apply it."""

    figures: dict[str, float] = field(default_factory=dict)
    history: History | None = None
    affinities: Affinities | None = None
    reconstructions: Reconstructions | None = None
    state: dict[str, np.ndarray] = field(default_factory=dict)
