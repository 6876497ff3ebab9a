"""What verifying and comparing find."""

from dataclasses import dataclass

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
    """A selection method rerun on each of `folds` outer training folds, and scored on the rows that it never saw.

    Scores are `block_scores`, pooled over the folds that have finished.

    curve         the score of each fold's own subset of each size.
    k, honest     the size that is shown, and the curve there.
    all_features, no_features  for reference, by the same model.
    nonlinear     all features by a non-linear model, where the method's own is linear.
    companion     beside a curve of log-loss, that of AUC or accuracy.
    selections    the method's result on each fold.
    halves        its results on pairs of disjoint halves of the rows, one pair after another.
    tallies       what it takes to go on, until it is complete: those of the curve's sizes, then of the references.
    by_folds      it comes from a project of version 1: the scores are the folds', and `halves` are their results.
    """

    folds: int
    curve: Curve
    honest: np.ndarray
    all_features: np.ndarray
    no_features: np.ndarray
    selections: tuple[Selection, ...]
    k: int | None = None
    nonlinear: np.ndarray | None = None
    companion: Curve | None = None
    halves: tuple[Selection, ...] = ()
    tallies: np.ndarray | None = None
    by_folds: bool = False

    @property
    def complete(self) -> bool:
        return self.tallies is None and len(self.selections) >= self.folds


@dataclass(frozen=True, eq=False, kw_only=True)
class Contender:
    """One method's part in a comparison. `honest` is its curve at `k`. A projection has no `ranked` features."""

    method: str = ""
    title: str = ""
    k: int
    seconds: float
    curve: Curve
    honest: np.ndarray
    stability: float | None = None
    ranked: Subset = ()

    @property
    def selects(self) -> bool:
        return bool(self.ranked) or not self.k


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison(Result):
    """Methods scored on identical outer folds."""

    measure: Measure
    contenders: tuple[Contender, ...]
    all_features: np.ndarray
    no_features: np.ndarray
