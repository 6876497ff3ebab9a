"""Support vector machine with a Gaussian kernel."""

from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from engine.dataset import Task
from engine.scoring.models.base import Model


class Svm(Model):
    title = "support vector machine"

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        if task == "classification":
            return SVC(break_ties=True)  # the class with the highest margin, as the metrics read it
        return TransformedTargetRegressor(SVR(), transformer=StandardScaler())  # its penalty and tube have units

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        return 2e-3 + 2e-5 * classes**2 + rows**2 * (1e-8 + 1e-10 * columns)
