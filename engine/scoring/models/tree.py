"""Decision tree."""

from typing import Any

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.dataset import Task
from engine.scoring.models.base import Model


class Tree(Model):
    title = "decision tree"

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        return (DecisionTreeClassifier if task == "classification" else DecisionTreeRegressor)(random_state=seed)
