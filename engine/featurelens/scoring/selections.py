"""The results of selecting features, which are positions in the dataset that the method was given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from featurelens.base.result import Result
from featurelens.data.dataset import Subset
from featurelens.scoring.measures import Measure


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection(Result, ABC):
    """A choice of features.

    provisional  it has not chosen how many: verification does that.
    model        the model that the method chose for these features, if that was part of its choice.
    eligible     how many features the method found any use for, if not all. Verification chooses no more.
    """

    provisional: bool = False
    model: str | None = None
    eligible: int | None = None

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
    own_gain  whether the change in score is due to these features, and not to others that the folds took instead.
    """

    action: Literal["start", "add", "remove", "best"]
    features: Subset
    k: int
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    runners_up: tuple[RunnerUp, ...] = ()
    own_gain: bool = True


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
