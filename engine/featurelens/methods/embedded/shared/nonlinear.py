"""Selectors that find curves and interactions."""

from dataclasses import dataclass, replace
from typing import Any

from featurelens.data.dataset import Dataset
from featurelens.methods.selector import Selector
from featurelens.models import LINEAR_MODELS
from featurelens.scoring.selections import Ranking
from featurelens.scoring.validation import Scoring

KNN_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class Nonlinear(Selector):
    """A linear model would score what these find as noise, so nearest neighbours judge them wherever that is quick."""

    def scoring(self, data: Dataset) -> Scoring:
        scoring = super().scoring(data)
        return scoring if self.model or data.n_rows > KNN_ROWS else replace(scoring, model="knn")

    def ranking(self, *args: Any, notes: tuple[str, ...] = (), **parts: Any) -> Ranking:
        if self.model in LINEAR_MODELS:
            notes += ("A linear model judges this ranking and cannot see curves or interactions; knn and tree can.",)
        return super().ranking(*args, notes=notes, **parts)
