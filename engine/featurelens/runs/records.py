"""What verifying and comparing find."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featurelens.base.result import Result
from featurelens.data.dataset import Subset
from featurelens.scoring.measures import Curve, Measure
from featurelens.scoring.selections import Selection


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
