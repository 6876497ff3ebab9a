"""Support vector machine with a Gaussian kernel."""

from typing import Any

import numpy as np

from engine.dataset import Task
from engine.numerics.threads import blocks
from engine.results import Subset
from engine.scoring.models.base import BATCH_CELLS, Model


class Svm(Model):
    title = "support vector machine"

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC, SVR

        if task == "classification":
            return SVC(break_ties=True)  # the class with the highest margin, as the metrics read it
        return TransformedTargetRegressor(SVR(), transformer=StandardScaler())  # its penalty and tube have units

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        return 2e-3 + 1.5e-4 * classes**2 + rows**2 * (1e-8 + 1e-10 * columns)

    def predict(self, subset: Subset) -> np.ndarray:
        from scipy.spatial.distance import cdist
        from sklearn import config_context

        fold = self.fold
        # scikit-learn's checks of its input cost as much as a small fit does.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            if fold.n_classes != 2:
                return super().predict(subset)
            self.progress.check()
            train = fold.train(subset)
            machine = self.estimator("classification", self.seed).fit(train, fold.y_train)
        gamma = 1 / (train.shape[1] * (train.var() or 1))  # its "scale"
        test, margins = fold.test(subset), np.zeros((2, len(fold.split.test)))
        for rows in blocks(len(test), BATCH_CELLS // len(machine.support_)):
            squares = cdist(test[rows], machine.support_vectors_, "sqeuclidean")
            margins[1, rows] = np.exp(-gamma * squares) @ machine.dual_coef_[0] + machine.intercept_
        return margins
