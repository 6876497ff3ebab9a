"""A linear model whose penalty grows with its features, so that it stays modest where rows are few."""

from typing import Any

import numpy as np

from featurelens.base.progress import Progress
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
        fold, penalty = self.fold, penalty_for(len(subset))
        weights, intercepts = ridge_weights(fold.train(subset).T, fold.y_train, fold.n_classes, penalty, self.progress)
        return LinearPredictor(preparation=fold.preparation.only(subset), weights=weights, intercepts=intercepts)


def ridge_weights(
    columns: np.ndarray, y: np.ndarray, classes: int, penalty: float, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Weights, columns × outputs, and intercepts, for centred columns × rows. `classes` is 0 for amounts."""
    if not classes:
        return _least_squares(columns, y - y.mean(), penalty)[:, None], np.array([y.mean()])
    # A unit penalty on shrunken columns is a larger one on the columns as they were.
    shrinking = penalty**-0.5
    table = np.ones((1 + len(columns), len(y)))
    np.multiply(columns, shrinking, out=table[1:])
    problem = Problem(table, y.astype(float), classes, progress.check)
    solution = np.zeros((len(table), problem.outputs))
    problem.solve_damped(np.arange(len(table)), solution)
    if classes == 2:  # the first keeps an output of 0
        solution = np.column_stack([np.zeros(len(table)), solution])
    return shrinking * solution[1:], solution[0]


def _least_squares(columns: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
    """Through the smaller of the two matrices of products."""
    ridge = penalty * np.eye(min(columns.shape))
    if len(columns) <= len(y):
        return np.linalg.solve(columns @ columns.T + ridge, columns @ y)
    return columns @ np.linalg.solve(columns.T @ columns + ridge, y)
