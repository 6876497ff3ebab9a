"""Nearest neighbours."""

from typing import Any

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from engine.dataset import Task
from engine.scoring.models.base import Model


class Knn(Model):
    title = "nearest neighbours"

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        return KNeighborsClassifier() if task == "classification" else KNeighborsRegressor()
