"""Recursive feature elimination with a linear support vector machine."""

import time
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.words import count
from featurelens.data.association import relevance
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Preparation, columns_per_feature
from featurelens.methods.selector import PROVISIONAL_K, Selector
from featurelens.models import MODELS
from featurelens.numerics.svm import for_amounts, for_classes
from featurelens.numerics.svm_dual import DualEliminator
from featurelens.numerics.svm_primal import PrimalEliminator
from featurelens.scoring.choice import by_name
from featurelens.scoring.selections import Step, SubsetPath
from featurelens.scoring.validation import CrossValidation

# The default is the first share whose steps pass over fewer cells than its limit. Halving leaves few sizes to choose
# from, so it is kept for very large data.
MOST_CELLS = {0.0: 2e7, 0.1: 1e8, 0.2: 2e9, 0.5: np.inf}
WIDE_CELLS = 15  # count as one: on few rows, a step starts from the last one's solution
SCORE_ALL_UP_TO = 30
SCORED_LOAD = 0.005  # larger subsets are scored only if a fit is within this share of a quick search
REPORT_SECONDS = 0.04


@dataclass(frozen=True, kw_only=True)
class SvmRfe(Selector):
    """Trains a linear support vector machine, drops the features with the smallest weights, and repeats.

    Made for gene expression and other data with far more features than rows. It judges features together, so it keeps
    ones that complement each other, but it sees only linear effects. Several classes get a machine for each pair, and
    amounts a support vector regression. The scores along the path are optimistic, because the order was found on all
    rows; go by the verified score.

    Paper: Guyon, Weston, Barnhill and Vapnik (2002). Gene selection for cancer classification using support vector
    machines. Machine Learning.
    """

    title = "SVM-RFE"
    position = 10

    fraction: float | None = setting(
        None,
        "Share dropped per step",
        "0 drops one feature at a time and 0.5 drops half. By default, more on larger data.",
        low=0,
        high=0.9,
    )

    def resolve(self, data: Dataset) -> Self:
        fraction = self.fraction
        if fraction is None:
            fraction = next(f for f, most in MOST_CELLS.items() if _cells(data, self._sizes(data, f)) < most)
        return replace(super().resolve(data), fraction=fraction)

    def estimate(self, data: Dataset) -> float:
        sizes = self._sizes(data, self.fraction or 0)
        return _seconds(data, sizes) + sum(self._scoring_seconds(data, size) for size in self._scored(data, sizes))

    def run(self, data: Dataset, progress: Progress) -> SubsetPath:
        sizes = self._sizes(data, self.fraction or 0)
        scored = self._scored(data, sizes)
        validation = CrossValidation(data, self.scoring(data), progress, also=["accuracy"] if data.classes else [])
        steps = [Step("start", tuple(range(data.n_features)), data.n_features)]

        def path() -> SubsetPath:
            return SubsetPath(
                steps=tuple(steps), measures=validation.measures, chosen=len(steps) - 1, provisional=self.k is None
            )

        progress.report(0, "Training on all features", path())
        preparation = Preparation.for_model(data)
        machines = (for_classes if data.classes else for_amounts)(data.labels)
        solver = DualEliminator if _suits_dual(data) else PrimalEliminator
        eliminator = solver(preparation.apply(data.X).T, preparation.starts, machines, progress.check)
        relevances = relevance(data, progress)
        done, reported = np.cumsum(sizes + 30) / np.sum(sizes + 30), 0.0
        for position, size in enumerate(sizes.tolist()):
            if position:
                weakest = eliminator.weakest(steps[-1].k - size, relevances)
                eliminator.remove(weakest)
                steps.append(Step("remove", tuple(weakest.tolist()), size))
            if size in scored:
                scores = validation.subsets([tuple(np.flatnonzero(eliminator.held).tolist())])[0]
                steps[-1] = replace(steps[-1], scores=by_name(scores, validation.measures))
            if time.monotonic() > reported + REPORT_SECONDS:
                progress.report(done[position], f"{count(size, 'feature')} left", path())
                reported = time.monotonic()

        # The survivors lead the first step, strongest first, which completes the order.
        survivors = eliminator.weakest(steps[-1].k, relevances)[::-1].tolist()
        steps[0] = replace(steps[0], features=(*survivors, *np.flatnonzero(~eliminator.held).tolist()))
        return path().with_k(self.k or PROVISIONAL_K)

    def _sizes(self, data: Dataset, fraction: float) -> np.ndarray:
        """The number of features after each step."""
        last, sizes = min(self.k or 1, data.n_features), [data.n_features]
        while sizes[-1] > last and sizes[-1] * fraction >= 2:
            sizes.append(max(last, sizes[-1] - int(sizes[-1] * fraction)))
        return np.append(sizes[:-1], np.arange(sizes[-1], last - 1, -1)).astype(np.intp)

    def _scored(self, data: Dataset, sizes: np.ndarray) -> set[int]:
        """All small sizes, and about every third part from the top down."""
        _, firsts = np.unique(np.floor(np.log(sizes[0] / sizes) / np.log(3)), return_index=True)
        model = MODELS[self.scoring(data).model]
        cells = model.cells(data.n_rows, sizes[firsts] * columns_per_feature(data), len(data.classes))
        spaced = sizes[firsts][cells < SCORED_LOAD * model.quick_cells].tolist()
        return {*spaced, *sizes[sizes <= SCORE_ALL_UP_TO].tolist(), int(sizes[-1])}

    def _scoring_seconds(self, data: Dataset, size: int) -> float:
        model = MODELS[self.scoring(data).model]
        return 0.001 + 2 * self.folds * model.seconds(data.n_rows, size * columns_per_feature(data), len(data.classes))


def _suits_dual(data: Dataset) -> bool:
    largest_machine = np.sort(data.class_counts)[-2:].sum() if data.classes else data.n_rows
    return bool(data.n_rows <= 4000 and largest_machine <= min(max(400, data.n_features), 2000))


def _cells(data: Dataset, sizes: np.ndarray) -> float:
    """Rows × columns over all steps, once for each machine that a row takes part in."""
    cells = data.n_rows * (sizes * columns_per_feature(data) + 20).sum() * max(len(data.classes) - 1, 1)
    return cells / WIDE_CELLS if data.n_features > data.n_rows else cells


def _seconds(data: Dataset, sizes: np.ndarray) -> float:
    """About how long the elimination takes."""
    classes = max(len(data.classes), 2)
    machines, rows = classes * (classes - 1) / 2, 2 * data.n_rows / classes
    columns = sizes * columns_per_feature(data)
    if _suits_dual(data):
        measured = columns.sum() if len(sizes) < sizes[0] / 2 else columns.sum() / 15
        solving = len(sizes) * (5e-5 + machines * 3e-9 * rows**2)
        return 8e-11 * data.n_rows**2 * columns[0] + solving + 6e-10 * machines * rows * measured
    newton = 1e-4 + 4e-10 * rows * (columns + 20) + 1e-10 * np.minimum(columns, rows) ** 2 * columns
    return float((40 if machines == 1 else 20) * machines * newton.sum())
