"""Selectors that find curves and interactions."""

from dataclasses import dataclass, replace
from typing import Any

from featurelens.data.dataset import Dataset
from featurelens.methods.selector import Selector
from featurelens.models import LINEAR_MODELS
from featurelens.scoring.selections import Ranking
from featurelens.scoring.validation import Scoring


@dataclass(frozen=True, kw_only=True)
class Nonlinear(Selector):
    """A linear model would score what these find as noise, so boosted trees judge them."""

    def scoring(self, data: Dataset) -> Scoring:
        scoring = super().scoring(data)
        return scoring if self.model else replace(scoring, model="boosting")

    def ranking(self, *args: Any, notes: tuple[str, ...] = (), **parts: Any) -> Ranking:
        if self.model in LINEAR_MODELS:
            notes += ("A linear model judges this ranking and cannot see curves or interactions; boosted trees can.",)
        return super().ranking(*args, notes=notes, **parts)
