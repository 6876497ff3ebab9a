"""Gradient-boosted trees, which take missing values and text as they are, and need no tuning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log2
from typing import Any

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import CORES, blocks, parallel_map
from featurelens.data.binning import Binning, Bins
from featurelens.data.dataset import Subset, Task
from featurelens.models.base import Model
from featurelens.models.fold import Fold
from featurelens.models.predictor import Predictor
from featurelens.models.thinning import thinned
from featurelens.numerics.boosting import add_trees, boost
from featurelens.numerics.boosting_kernels import LOG_LOSS, POISSON, SQUARED, Recipe, Table, Trees
from featurelens.numerics.summaries import summarize

MOST_ROWS = 200_000
BLOCK_CELLS = 1_000_000
SIDE_BY_SIDE = 4  # fits, in each of several folds
SKEWNESS = 1.0


def recipe_for(rows: int, classifies: bool) -> Recipe:
    return Recipe(
        rounds=300,
        leaves=int(np.clip(rows**0.5 / 2, 6, 48)),
        rate=0.1,
        l2=0.7 if classifies else 4.0,
        least_hessian=0.3 if classifies else 2.5,
        caution=0.55,
        patience=10,
        cuts=2,
        column_share=0.6,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostedPredictor(Predictor):
    """The outputs, or their logarithms, are `start` plus what the trees say. From `roots` on it is a `Trees`."""

    binning: Binning
    start: np.ndarray
    logarithmic: bool
    roots: np.ndarray
    outputs: np.ndarray
    children: np.ndarray
    columns: np.ndarray
    tables: np.ndarray
    values: np.ndarray
    sides: np.ndarray

    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        trees = Trees(*(getattr(self, name) for name in Trees._fields))
        found = np.empty((len(self.start), len(rows)))
        for block in blocks(len(rows), BLOCK_CELLS // len(self.binning.features)):
            part = np.repeat(self.start[:, None], block.stop - block.start, axis=1)
            add_trees(trees, self.binning.apply(X, rows[block]), part, progress.check)
            found[:, block] = part
        return np.exp(found) if self.logarithmic else found


class Boosting(Model):
    title = "boosted trees"
    ignores_noise = True
    quick_cells = 4e7

    def __init__(self, fold: Fold, seed: int, progress: Progress, most_rows: int = MOST_ROWS) -> None:
        super().__init__(fold, seed, progress)
        kept = thinned(fold, most_rows, seed)
        self._rows, self.y = fold.split.train[kept], fold.y_train[kept]
        self.recipe = recipe_for(len(kept), fold.n_classes > 0)
        self._multiplies = not fold.n_classes and is_skewed(self.y)
        self._keys = np.random.default_rng(seed).integers(2**62, size=fold.data.n_features)
        self._binned: dict[int, tuple[Bins, np.ndarray]] = {}

    @classmethod
    def estimator(cls, task: Task, seed: int, rows: int = 1000, skewed: bool = False) -> Any:
        """The nearest that scikit-learn has, for this many training rows. It cannot prune, so it stops otherwise."""
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        recipe = recipe_for(rows, task == "classification")
        kind = HistGradientBoostingClassifier if task == "classification" else HistGradientBoostingRegressor
        return kind(
            learning_rate=recipe.rate,
            max_leaf_nodes=recipe.leaves,
            min_samples_leaf=int(np.clip(rows // 20, 2, 20)),
            l2_regularization=recipe.l2,
            random_state=seed,
            **({"loss": "poisson"} if skewed else {}),
        )

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        rows, trees = min(rows, MOST_ROWS), 8 * log2(rows + 1) * (classes if classes > 2 else 1)
        return 3e-4 + trees * (1e-9 * rows * (8 + columns) + 3e-8 * rows**0.5 * columns)

    def fit(self, subset: Subset) -> BoostedPredictor:
        return self.grown(subset, self.recipe)[0]

    def predict_each(self, subsets: Sequence[Subset]) -> Iterator[np.ndarray]:
        """No fit starts from another, so they run side by side."""
        for batch in blocks(len(subsets), min(CORES, SIDE_BY_SIDE)):
            yield from parallel_map(self.predict, subsets[batch])

    def grown(self, subset: Subset, recipe: Recipe) -> tuple[BoostedPredictor, np.ndarray]:
        """The model, and each feature's gain: in the splits that were kept, and in those that were pruned."""
        bins, codes = zip(*map(self.binned, subset), strict=True)
        binning = Binning.of(subset, bins)
        starts = np.cumsum([0, *(each.n_codes for each in bins)])
        table = Table(np.ascontiguousarray(np.array(codes).T), starts, binning.text, self._keys[list(subset)])
        grow = self._classify if self.fold.n_classes else self._regress
        start, trees, gains = grow(table, recipe)
        return BoostedPredictor(binning=binning, start=start, logarithmic=self._multiplies, **trees._asdict()), gains

    def _classify(self, table: Table, recipe: Recipe) -> tuple[np.ndarray, Trees, np.ndarray]:
        classes, logs = self.fold.n_classes, np.log(np.bincount(self.y))
        start = logs[1:] - logs[0] if classes == 2 else logs - logs.mean()
        trees, gains = boost(table, self.y, LOG_LOSS, start, recipe, self.progress.check)
        if classes == 2:  # the first keeps an output of 0
            trees.outputs[:] = 1
        # Starting from the shares among all the rows undoes the thinning of large classes.
        return self.fold.baseline().outputs, trees, gains

    def _regress(self, table: Table, recipe: Recipe) -> tuple[np.ndarray, Trees, np.ndarray]:
        y = tamed(self.y)
        if self._multiplies:
            trees, gains = boost(table, y / y.mean(), POISSON, np.zeros(1), recipe, self.progress.check)
            return np.log([y.mean()]), trees, gains
        mean, scale = y.mean(), np.ptp(y) or 1.0
        trees, gains = boost(table, (y - mean) / scale, SQUARED, np.zeros(1), recipe, self.progress.check)
        trees.values[:] *= scale
        return np.array([mean]), trees, gains

    def binned(self, feature: int) -> tuple[Bins, np.ndarray]:
        """The feature's bins, and its code in each row that the model learns from."""
        if feature not in self._binned:
            self.progress.check()
            values = self.fold.data.X[:, feature].take(self._rows)
            bins = Bins.fit(values, feature in self.fold.data.levels)
            self._binned[feature] = bins, bins.codes(values)
        return self._binned[feature]


def is_skewed(y: np.ndarray) -> bool:
    """Whether these are amounts like prices or counts, on which effects multiply: none negative, and a long tail."""
    y = tamed(y)
    if y.min() < 0 or y.min() == y.max():
        return False
    deviations = (y - y.mean()) / np.ptp(y)
    return bool(np.mean(deviations**3) > SKEWNESS * np.mean(deviations**2) ** 1.5)


def tamed(y: np.ndarray) -> np.ndarray:
    """The amounts, with any wild one moved to the edge of the others. Its error alone would hide all of theirs."""
    return summarize(y[None], np.arange(len(y))).tamed(y, 0)
