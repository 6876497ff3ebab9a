"""Support vector machine."""

from typing import Any

from sklearn.svm import SVC, SVR

from engine.dataset import Task
from engine.scoring.models.base import Model


class Svm(Model):
    title = "support vector machine"

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        return SVC() if task == "classification" else SVR()
