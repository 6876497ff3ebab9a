"""Support vector machine with a Gaussian kernel."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks
from featurelens.data.dataset import Subset, Task
from featurelens.data.preparation import Preparation
from featurelens.models.base import BATCH_CELLS, Model
from featurelens.models.predictor import Predictor


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelPredictor(Predictor):
    """`support` holds prepared training rows. `weights` is machines × those: one, or one for each pair of classes."""

    preparation: Preparation
    support: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    gamma: float
    n_classes: int

    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        from scipy.spatial.distance import cdist

        margins = np.empty((len(self.weights), len(rows)))
        for block in blocks(len(rows), BATCH_CELLS // max(len(self.support), 1)):
            progress.check()
            squares = cdist(self.support, self.preparation.apply(X, rows[block]), "sqeuclidean")
            margins[:, block] = self.weights @ np.exp(-self.gamma * squares) + self.intercepts[:, None]
        if self.n_classes == 2:
            return np.vstack([np.zeros_like(margins), margins])
        return _votes(margins, self.n_classes) if self.n_classes else margins


class Svm(Model):
    title = "support vector machine"
    gives_probabilities = False
    quick_cells = 2e7
    linear_rows = 500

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

    def fit(self, subset: Subset) -> KernelPredictor:
        from sklearn import config_context

        self.progress.check()
        fold, train = self.fold, self.fold.train(subset)
        # scikit-learn's checks of its input cost as much as a small fit does.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            fitted = self.estimator("classification" if fold.n_classes else "regression", self.seed)
            if fold.balanced:
                fitted.class_weight = "balanced"
            fitted.fit(train, fold.y_train)
        if fold.n_classes:
            machine, weights, intercepts = fitted, _weights_by_pair(fitted), fitted.intercept_
        else:
            machine, scaler = fitted.regressor_, fitted.transformer_
            weights = machine.dual_coef_ * scaler.scale_
            intercepts = machine.intercept_ * scaler.scale_ + scaler.mean_
        return KernelPredictor(
            preparation=fold.preparation.only(subset),
            support=machine.support_vectors_,
            weights=weights,
            intercepts=intercepts,
            gamma=1 / (train.shape[1] * (train.var() or 1)),  # scikit-learn's "scale"
            n_classes=fold.n_classes,
        )


def _weights_by_pair(machine: Any) -> np.ndarray:
    """Pairs of classes × support vectors. scikit-learn packs them into one row fewer than there are classes."""
    ends = np.cumsum(machine.n_support_)
    members = [slice(end - size, end) for end, size in zip(ends, machine.n_support_, strict=True)]
    weights = np.zeros((len(machine.intercept_), ends[-1]))
    for pair, (first, second) in enumerate(combinations(range(len(members)), 2)):
        weights[pair, members[first]] = machine.dual_coef_[second - 1, members[first]]
        weights[pair, members[second]] = machine.dual_coef_[first, members[second]]
    return weights


def _votes(margins: np.ndarray, n_classes: int) -> np.ndarray:
    """Classes × rows: the pairs that each class wins, with ties broken by its summed margins, as in scikit-learn."""
    votes, totals = np.zeros((2, n_classes, margins.shape[1]))
    for margin, (first, second) in zip(margins, combinations(range(n_classes), 2), strict=True):
        votes[first] += margin >= 0
        votes[second] += margin < 0
        totals[first] += margin
        totals[second] -= margin
    return votes + totals / (3 * (np.abs(totals) + 1))
