"""Linear discriminant analysis."""

from typing import Any

from featurelens.data.dataset import Task
from featurelens.models.least_squares import RIDGE, LeastSquares


class Lda(LeastSquares):
    title = "linear discriminant analysis"
    tasks = ("classification",)

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=RIDGE)
