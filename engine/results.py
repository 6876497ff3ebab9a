"""The few kinds of result. All are immutable, and hold only arrays, tuples, dicts, plain values and each other, so that
a project file can store any of them. Features are positions in the dataset that the method was given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from engine.words import without_unit

Subset = tuple[int, ...]


def standard_error(scores: np.ndarray) -> np.ndarray:
    """The folds' sample deviation over √folds, along the last axis. A single value has none."""
    folds = scores.shape[-1]
    return scores.std(axis=-1, ddof=1) / np.sqrt(folds) if folds > 1 else np.zeros(scores.shape[:-1])


@dataclass(frozen=True)
class Measure:
    """A quantity on an axis. `label` includes the unit; a `percent` runs from 0 to 1 and is shown as a percentage."""

    name: str
    label: str
    higher_is_better: bool = True
    percent: bool = False

    def loss(self, scores: np.ndarray) -> np.ndarray:
        """Scores turned so that lower is better. It is its own inverse."""
        return -scores if self.higher_is_better else scores

    @property
    def noun(self) -> str:
        """The label as it reads inside a sentence, without its unit."""
        name = without_unit(self.label)
        return name[0].lower() + name[1:] if name[1:2].islower() else name

    def text(self, score: float, se: float | None = None) -> str:
        """'83.9% ± 0.4', '0.6823 ± 0.0005', '31,200 ± 2,400'."""
        if self.percent:
            return f"{100 * score:.1f}%" + ("" if se is None else f" ± {100 * se:.1f}")
        size = abs(score)
        form = ".3g" if 0 < size < 1e-3 else f",.{max(0, 4 - len(str(int(size))) + (size < 1))}f"
        return f"{score:{form}}" + ("" if se is None else f" ± {se:{form}}")


@dataclass(frozen=True, eq=False)
class Curve:
    """Cross-validated scores against a number of features or components. `scores` is sizes × folds."""

    measure: Measure
    sizes: np.ndarray
    scores: np.ndarray

    @cached_property
    def mean(self) -> np.ndarray:
        return self.scores.mean(axis=1)

    @cached_property
    def se(self) -> np.ndarray:
        return standard_error(self.scores)


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection(Result, ABC):
    """A choice of features. A `provisional` one has not chosen how many: verification does that."""

    provisional: bool = False

    @property
    @abstractmethod
    def selected(self) -> Subset: ...

    @property
    @abstractmethod
    def sizes(self) -> np.ndarray:
        """The sizes for which there is a subset, ascending."""

    @property
    @abstractmethod
    def ranked(self) -> Subset:
        """The features about which it has an opinion, best first."""

    @abstractmethod
    def subsets(self, sizes: Sequence[int]) -> list[Subset]:
        """Its best subset of each of these sizes, which are among `sizes`."""

    @abstractmethod
    def with_k(self, k: int) -> Self:
        """The same result with its best subset of k features chosen, or of the nearest size that it has."""

    @property
    @abstractmethod
    def last_place(self) -> int:
        """The last rank or step that can be picked."""

    @abstractmethod
    def picking(self, place: int) -> Self:
        """The same result cut at a ranking's rank, or at a path's step."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Ranking(Selection):
    """A score for every feature. `scores`, `errors` (standard errors) and `details` are in column order."""

    measure: Measure
    scores: np.ndarray
    order: np.ndarray
    k: int
    errors: np.ndarray | None = None
    details: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def selected(self) -> Subset:
        return tuple(self.order[: self.k].tolist())

    @property
    def sizes(self) -> np.ndarray:
        return np.arange(len(self.order) + 1)

    @property
    def ranked(self) -> Subset:
        return tuple(self.order.tolist())

    def subsets(self, sizes: Sequence[int]) -> list[Subset]:
        return [tuple(self.order[:k].tolist()) for k in sizes]

    def with_k(self, k: int) -> Self:
        return replace(self, k=min(max(k, 0), len(self.order)))

    @property
    def last_place(self) -> int:
        return len(self.order)

    def picking(self, place: int) -> Self:
        return self.with_k(place)


@dataclass(frozen=True)
class RunnerUp:
    """A move that lost, with its score by the path's own measure."""

    features: Subset
    score: float
    se: float


@dataclass(frozen=True, eq=False)
class Step:
    """One move of a search, which leaves `k` features.

    features  those added or removed, the first to go first; for `start` and `best`, the whole subset.
    scores    each measure's value per fold, by name; one value where there are no folds; empty if it was not scored.
    """

    action: Literal["start", "add", "remove", "best"]
    features: Subset
    k: int
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    runners_up: tuple[RunnerUp, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class SubsetPath(Selection):
    """The subsets that a search went through.

    measures   what the steps record; the first is the one that the search went by.
    chosen     the position in `steps` of the chosen subset.
    threshold  the score at which the 1-SE line stands, if the search drew one.
    """

    steps: tuple[Step, ...]
    measures: tuple[Measure, ...]
    chosen: int
    threshold: float | None = None

    def subset(self, step: int) -> Subset:
        """The features held after a step, in the order in which they came."""
        return self._replay([step])[0]

    def _replay(self, steps: Sequence[int]) -> list[Subset]:
        held: dict[int, None] = {}
        found: dict[int, Subset] = dict.fromkeys(steps, ())
        for position, move in enumerate(self.steps[: max(steps) + 1]):
            if move.action == "remove":
                for feature in move.features:
                    del held[feature]
            else:
                held = (held if move.action == "add" else {}) | dict.fromkeys(move.features)
            if position in found:
                found[position] = tuple(held)
        return [found[step] for step in steps]

    @cached_property
    def best_steps(self) -> dict[int, int]:
        """The step that holds each size's subset. A floating search returns to a size, and its best visit counts."""
        measure = self.measures[0]

        def loss(position: int) -> float:
            return measure.loss(self.steps[position].scores[measure.name]).mean()

        best: dict[int, int] = {}
        for position, step in enumerate(self.steps):
            if step.k not in best or loss(position) < loss(best[step.k]):
                best[step.k] = position
        return dict(sorted(best.items()))

    @property
    def selected(self) -> Subset:
        held = self.subset(self.chosen)
        if self.removes:  # those that were held longest come first
            return tuple(filter(set(held).__contains__, self.ranked))
        return held

    @property
    def removes(self) -> bool:
        """Whether the search works its way down."""
        return len(self.steps) > 1 and self.steps[1].action == "remove"

    @property
    def sizes(self) -> np.ndarray:
        return np.array(list(self.best_steps))

    @property
    def ranked(self) -> Subset:
        moves = [step for step in self.steps if step.action != "start"]
        if moves and moves[0].action == "best":
            return tuple(dict.fromkeys(feature for step in moves for feature in step.features))
        removed = [feature for step in moves if step.action == "remove" for feature in step.features]
        return tuple(dict.fromkeys([*self.subset(len(self.steps) - 1), *reversed(removed)]))

    def subsets(self, sizes: Sequence[int]) -> list[Subset]:
        return self._replay([self.best_steps[k] for k in sizes])

    def with_k(self, k: int) -> Self:
        return self.picking(self.best_steps[min(self.best_steps, key=lambda size: abs(size - k))])

    @property
    def last_place(self) -> int:
        return len(self.steps) - 1

    def picking(self, place: int) -> Self:
        return replace(self, chosen=min(max(place, 0), self.last_place))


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

    frames  the first two coordinates (float32, rows × 2) at each of `iterations`.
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
    """A non-linear map. `figures` go into the run's summary; `state` is what the method needs in order to continue."""

    figures: dict[str, float] = field(default_factory=dict)
    history: History | None = None
    affinities: Affinities | None = None
    reconstructions: Reconstructions | None = None
    state: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class MapQuality:
    """How well a map keeps neighbours, judged on `rows`. `kept` is each one's share of its nearest neighbours kept."""

    neighbors: int
    rows: np.ndarray
    kept: np.ndarray
    trustworthiness: float

    @property
    def neighbors_kept(self) -> float:
        return float(self.kept.mean())


@dataclass(frozen=True, eq=False, kw_only=True)
class Verification:
    """A selection method rerun on each outer training fold, and scored on the rows that it never saw.

    It holds the folds that have finished, out of `folds`.

    curve         the score of each fold's own subset of each size.
    honest        per fold, the score of the subset that the method chose there, its size included.
    all_features, no_features  per fold, for reference.
    selections    per fold and further resample, the method's result.
    """

    folds: int
    curve: Curve
    honest: np.ndarray
    all_features: np.ndarray
    no_features: np.ndarray
    selections: tuple[Selection, ...]

    @cached_property
    def subsets(self) -> tuple[Subset, ...]:
        return tuple(selection.selected for selection in self.selections)

    @property
    def complete(self) -> bool:
        return len(self.honest) == self.folds


@dataclass(frozen=True, eq=False, kw_only=True)
class Contender:
    """One method's part in a comparison. A projection has no `stability` and no `ranked` features."""

    method: str = ""
    title: str = ""
    k: int
    seconds: float
    curve: Curve
    honest: np.ndarray
    stability: float | None = None
    ranked: Subset = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison(Result):
    """Methods scored on identical outer folds."""

    measure: Measure
    contenders: tuple[Contender, ...]
    all_features: np.ndarray
    no_features: np.ndarray
