"""Selectors that find curves and interactions."""

from dataclasses import dataclass, replace

from engine.dataset import Dataset
from engine.method import Selector
from engine.scoring.validation import Scoring

KNN_ROWS = 50_000


@dataclass(frozen=True, kw_only=True)
class Nonlinear(Selector):
    """A linear model would score what these find as noise, so nearest neighbours judge them wherever that is quick."""

    def scoring(self, data: Dataset) -> Scoring:
        scoring = super().scoring(data)
        return scoring if self.model or data.n_rows > KNN_ROWS else replace(scoring, model="knn")
