"""Linear discriminant analysis."""

from typing import Any

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from engine.dataset import Task
from engine.scoring.models.base import Model


class Lda(Model):
    title = "linear discriminant analysis"
    tasks = ("classification",)

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        return LinearDiscriminantAnalysis()
