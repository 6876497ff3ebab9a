"""Ridge or logistic regression with a Gaussian kernel, which sees smooth curves where rows are too few for trees.

Random cosine waves stand in for the kernel, so the model holds no training rows, and its time grows with them linearly.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks
from featurelens.data.dataset import Subset, Task
from featurelens.data.preparation import Preparation
from featurelens.models.base import Model
from featurelens.models.fold import Fold
from featurelens.models.predictor import Predictor
from featurelens.models.ridge import ridge_weights
from featurelens.models.thinning import thinned
from featurelens.numerics.dual_logistic import fit_dual

WAVES = 600
CLASS_PENALTY, AMOUNT_PENALTY = 0.04, 0.3
MOST_ROWS = 10_000
BLOCK_ROWS = 2000
REMEMBERED_COLUMNS = 200  # the draws for more would hold on to too much memory


@dataclass(frozen=True, eq=False, kw_only=True)
class WavePredictor(Predictor):
    """`frequencies` is waves × prepared columns, and `weights` is waves × outputs."""

    preparation: Preparation
    frequencies: np.ndarray
    phases: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        outputs = np.empty((len(self.intercepts), len(rows)))
        for block in blocks(len(rows), BLOCK_ROWS):
            progress.check()
            waves = _waves(self.preparation.apply(X, rows[block]), self.frequencies, self.phases)
            outputs[:, block] = self.weights.T @ waves + self.intercepts[:, None]
        return outputs


class Kernel(Model):
    title = "kernel regression"
    quick_cells = 1e7

    def __init__(self, fold: Fold, seed: int, progress: Progress) -> None:
        super().__init__(fold, seed, progress)
        self._kept = thinned(fold, MOST_ROWS, seed)

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        from sklearn.kernel_approximation import RBFSampler
        from sklearn.linear_model import LogisticRegression, Ridge
        from sklearn.pipeline import make_pipeline

        waves = RBFSampler(gamma="scale", n_components=WAVES, random_state=seed)
        if task == "regression":
            return make_pipeline(waves, Ridge(alpha=AMOUNT_PENALTY))
        return make_pipeline(waves, LogisticRegression(C=1 / CLASS_PENALTY, tol=1e-8, max_iter=10_000))

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        if rows <= WAVES:
            return 1e-3 + 1.3e-8 * rows**2 * (1 + (classes if classes > 2 else 0))
        return 1e-3 + min(rows, MOST_ROWS) * (2e-5 * max(classes, 1) + 1e-8 * columns)

    def fit(self, subset: Subset) -> WavePredictor:
        self.progress.check()
        fold, y = self.fold, self.fold.y_train[self._kept]
        train = fold.columns(subset, fold.split.train[self._kept])
        # The kernel's width is scikit-learn's.
        spread = train.shape[1] * train.var() or 1
        draws = _remembered_draws if train.shape[1] <= REMEMBERED_COLUMNS else _draws
        directions, phases = draws(self.seed, train.shape[1])
        frequencies = np.sqrt(2 / spread) * directions
        waves = _waves(train, frequencies, phases).astype(float)
        centre = waves.mean(axis=1)
        waves -= centre[:, None]
        # The waves' mean square is 1/2, and the kernel is the mean of their products.
        penalty = (CLASS_PENALTY if fold.n_classes else AMOUNT_PENALTY) * WAVES / 2
        if fold.n_classes and len(y) <= WAVES:
            weights, intercepts = fit_dual(waves, y, fold.n_classes, penalty)
        else:
            weights, intercepts = ridge_weights(waves, y, fold.n_classes, penalty, self.progress)
        if fold.n_classes:  # undoes the thinning of large classes
            intercepts = intercepts + np.log(np.bincount(fold.y_train) / np.bincount(y))
        return WavePredictor(
            preparation=fold.preparation.only(subset),
            frequencies=frequencies,
            phases=phases,
            weights=weights,
            intercepts=intercepts - centre @ weights,
        )


def _draws(seed: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Waves × columns of normal values, and each wave's phase, in the order that scikit-learn draws them."""
    random = np.random.RandomState(seed)
    return random.normal(size=(columns, WAVES)).T, random.uniform(0, 2 * np.pi, WAVES)


_remembered_draws = lru_cache(maxsize=16)(_draws)  # every fold of a search asks for the same


def _waves(table: np.ndarray, frequencies: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """Waves × rows. Single precision is plenty, and many times quicker."""
    angles = frequencies @ table.T
    angles += phases[:, None]
    return np.cos(angles, dtype=np.float32)
