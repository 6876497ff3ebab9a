"""Logistic regression."""

from typing import Any

from sklearn.linear_model import LogisticRegression

from engine.dataset import Task
from engine.scoring.models.base import Model


class Logistic(Model):
    title = "logistic regression"
    tasks = ("classification",)

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        return LogisticRegression(tol=1e-8, max_iter=10_000)
