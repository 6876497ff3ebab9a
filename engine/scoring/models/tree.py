"""Decision tree."""

from math import log2
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.dataset import Task
from engine.results import Subset
from engine.scoring.models.base import Model, smoothed

# A tree grown to single rows learns the noise, and scores a useful feature no better than none.
LEAVES = {"min_samples_leaf": 4, "min_weight_fraction_leaf": 0.005}
VOTES = 10


class Tree(Model):
    title = "decision tree"

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        if task == "regression":
            return DecisionTreeRegressor(random_state=seed, **LEAVES)
        return smoothed(DecisionTreeClassifier(random_state=seed, **LEAVES), VOTES, "prior")

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        return 1.5e-3 + 1.5e-8 * rows * log2(rows) * (1 + columns)

    def predict(self, subset: Subset) -> np.ndarray:
        """As the estimator would, without the checks of its input, which cost more than a small tree does."""
        self.progress.check()
        fold = self.fold
        tree = (DecisionTreeClassifier if fold.n_classes else DecisionTreeRegressor)(random_state=self.seed, **LEAVES)
        with config_context(skip_parameter_validation=True):
            tree.fit(fold.train(subset, np.float32), fold.y_train, check_input=False)
        leaves = tree.tree_.value[:, 0].T
        if fold.n_classes:
            leaves = np.log(VOTES * leaves + np.bincount(fold.y_train)[:, None] / len(fold.y_train))
        return leaves[:, tree.apply(fold.test(subset, np.float32), check_input=False)]
