"""A linear model whose penalty grows with its features, so that it stays modest where rows are few."""

from typing import Any

import numpy as np

from featurelens.data.dataset import Subset, Task
from featurelens.models.base import Model
from featurelens.models.logistic import Logistic
from featurelens.models.predictor import LinearPredictor
from featurelens.numerics.logistic import Problem


def penalty_for(features: int) -> float:
    """The more features share a signal, the smaller each one's weight is likely to be."""
    return 1 + features / 2


class Ridge(Model):
    title = "ridge regression"
    quick_cells = 5e8

    @classmethod
    def estimator(cls, task: Task, seed: int, features: int = 10) -> Any:
        from sklearn import linear_model

        if task == "regression":
            return linear_model.Ridge(alpha=penalty_for(features))
        return linear_model.LogisticRegression(C=1 / penalty_for(features), tol=1e-8, max_iter=10_000)

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        return Logistic.predict_seconds(rows, columns, classes)

    def fit(self, subset: Subset) -> LinearPredictor:
        self.progress.check()
        fold = self.fold
        # A unit penalty on shrunken columns is a larger one on the columns as they were.
        shrinking = penalty_for(len(subset)) ** -0.5
        table = fold.preparation.design(fold.data.X, fold.split.train, np.array(subset, np.intp))
        table[1:] *= shrinking
        weights = self._logistic(table) if fold.n_classes else _least_squares(table[1:], fold.y_train)
        return LinearPredictor(
            preparation=fold.preparation.only(subset), weights=shrinking * weights[1:], intercepts=weights[0]
        )

    def _logistic(self, table: np.ndarray) -> np.ndarray:
        """Of two classes, the first keeps an output of 0."""
        problem = Problem(table, self.fold.y_train.astype(float), self.fold.n_classes, self.progress.check)
        solution = np.zeros((len(table), problem.outputs))
        problem.solve(np.arange(len(table)), solution)
        return np.column_stack([np.zeros((len(table), self.fold.n_classes - problem.outputs)), solution])


def _least_squares(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The intercept and the weights of centred columns, through the smaller of the two matrices of products."""
    centred, identity = y - y.mean(), np.eye(min(columns.shape))
    if len(columns) <= len(y):
        weights = np.linalg.solve(columns @ columns.T + identity, columns @ centred)
    else:
        weights = columns @ np.linalg.solve(columns.T @ columns + identity, centred)
    return np.append(y.mean(), weights)[:, None]
