"""Logistic regression. Each candidate starts from its parent's weights and Hessian, and is solved to the optimum."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks
from featurelens.data.dataset import Subset, Task
from featurelens.data.preparation import spans
from featurelens.models.base import Model
from featurelens.models.fold import Fold
from featurelens.models.predictor import LinearPredictor
from featurelens.numerics.logistic import Parent, Problem, has_root, pass_cost

TABLE_SIZE = 1_000_000  # numbers; a fold keeps all its columns if they are fewer, and else makes them as needed
ROUGH_CELLS = 20_000  # training rows × classes
KEPT = 50  # among more candidates than this, fitting the winner again costs next to nothing


class Logistic(Model):
    title = "logistic regression"
    tasks = ("classification",)
    quick_cells = 3e9

    def __init__(self, fold: Fold, seed: int, progress: Progress) -> None:
        super().__init__(fold, seed, progress)
        self._rows, self._y = np.concatenate(fold.split), fold.y_train.astype(float)
        self._widths, self._starts = fold.preparation.widths, fold.preparation.starts + 1
        # The last fit's weights by column, after the intercept. The next fit starts from those that it shares.
        self._weights = np.zeros((self._starts[-1], 1 if fold.n_classes == 2 else fold.n_classes))
        self._held = np.zeros(0, np.intp)
        self._parent: tuple[Subset, Parent] | None = None
        self._children: dict[Subset, np.ndarray] = {}  # the weights of the last additions, one of which may have won

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(tol=1e-8, max_iter=10_000)

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        outputs, passes = _outputs_and_passes(classes)
        side = min(rows, columns)
        # Candidates need a Hessian of their own only where the classes nearly separate, which many rows make rare.
        hessian = 0 if removing else 0.3 * outputs * min(rows, 5000) * side**2
        passes /= 2 if not removing and _has_rough_fits(rows, classes) else 1
        return 2e-6 + 7e-11 * (passes * pass_cost(rows, side, outputs) + hessian) + 1.2e-8 * rows * (columns - side)

    @classmethod
    def predict_seconds(cls, rows: int, columns: float, classes: int) -> float:
        outputs, passes = _outputs_and_passes(classes)
        side = min(rows, columns)
        return 3e-4 + 8e-11 * (passes * pass_cost(rows, side, outputs) + outputs * side**3 + rows * side * columns)

    def fit(self, subset: Subset) -> LinearPredictor:
        problem, used, _ = self._problem(subset, ())
        return self._predictor(subset, self._solve(problem, used, subset))

    def predict_each(self, subsets: Sequence[Subset]) -> Iterator[np.ndarray]:
        if len(subsets) < 3 or not all(set(smaller) <= set(larger) for smaller, larger in pairwise(subsets)):
            yield from super().predict_each(subsets)
            return
        order = tuple(dict.fromkeys(chain.from_iterable(subsets)))
        problem, ends = self._prepare(np.array(order)), 1 + np.cumsum(self._widths[list(order)])
        solutions = problem.nested([int(ends[len(subset) - 1]) for subset in subsets])
        for weights in solutions:
            yield problem.predict(np.arange(len(weights)), weights)

    def _predictor(self, subset: Subset, solution: np.ndarray) -> LinearPredictor:
        """From weights whose first row is the intercept. Of two classes, the first keeps an output of 0."""
        weights = np.zeros((len(solution), self.fold.n_classes))
        weights[:, -solution.shape[1] :] = solution
        return LinearPredictor(
            preparation=self.fold.preparation.only(subset), weights=weights[1:], intercepts=weights[0]
        )

    @property
    def has_rough_fits(self) -> bool:
        return _has_rough_fits(len(self._y), self.fold.n_classes)

    def adding_roughly(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        return self.adding(subset, candidates, roughly=True)

    def adding(self, subset: Subset, candidates: Sequence[int], roughly: bool = False) -> Iterator[np.ndarray]:
        if not self._can_be_parent(subset):
            yield from super().adding(subset, candidates)
            return
        features = np.asarray(candidates, np.intp)
        for part in blocks(len(features), max(TABLE_SIZE // len(self._rows), 2 * len(subset), 4)):
            problem, used, firsts = self._problem(subset, features[part])
            parent = self._fit_parent(problem, used, subset, len(features))
            widths = self._widths[features[part]]
            room = (len(used) + widths.max()) * problem.outputs
            found = np.empty((len(widths), room)) if len(widths) <= KEPT and not roughly else None
            yield from problem.candidates(used, parent, firsts[len(subset) :], widths, found, roughly)
            if found is not None:
                self._children = {(*subset, c): weights for c, weights in zip(candidates[part], found, strict=True)}

    def removing(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        if not self._can_be_parent(subset):
            return super().removing(subset, candidates)
        problem, used, firsts = self._problem(subset, ())
        parent = self._fit_parent(problem, used, subset, len(candidates))
        places = [subset.index(feature) for feature in candidates]
        return problem.candidates(used, parent, firsts[places], self._widths[list(candidates)])

    def _can_be_parent(self, subset: Subset) -> bool:
        return has_root(1 + int(self._widths[list(subset)].sum()), self._weights.shape[1])

    def _solve(self, problem: Problem, used: np.ndarray, subset: Subset) -> np.ndarray:
        self.progress.check()
        held = self._columns(subset, self._starts[list(subset)])
        if subset in self._children:
            weights = self._children[subset][: len(held) * problem.outputs].reshape(len(held), -1)
        else:
            weights = self._weights[held]
            problem.solve(used, weights)
        self._weights[self._held] = 0
        self._weights[held], self._held = weights, held
        return weights

    def _fit_parent(self, problem: Problem, used: np.ndarray, subset: Subset, candidates: int) -> Parent:
        if self._parent is None or self._parent[0] != subset:
            self._parent = subset, problem.parent(used, self._solve(problem, used, subset), candidates)
        return self._parent[1]

    def _problem(self, subset: Subset, others: Sequence[int] | np.ndarray) -> tuple[Problem, np.ndarray, np.ndarray]:
        """A problem with all these features, the subset's columns in it, and each feature's first column."""
        features = np.concatenate([np.asarray(subset, np.intp), np.asarray(others, np.intp)])
        if self._starts[-1] * len(self._rows) <= TABLE_SIZE:
            problem, firsts = self._whole, self._starts[features]
        else:
            widths = self._widths[features]
            problem, firsts = self._prepare(features), np.cumsum(widths) - widths + 1
        return problem, self._columns(subset, firsts[: len(subset)]), firsts

    @cached_property
    def _whole(self) -> Problem:
        return self._prepare(np.arange(len(self._widths)))

    def _prepare(self, features: np.ndarray) -> Problem:
        table = self.fold.preparation.design(self.fold.data.X, self._rows, features)
        return Problem(table, self._y, self.fold.n_classes, self.progress.check)

    def _columns(self, subset: Subset, firsts: np.ndarray) -> np.ndarray:
        """The intercept's column, then all those of each feature."""
        if len(self._weights) > len(self._widths) + 1:
            firsts = spans(firsts, self._widths[list(subset)])
        return np.concatenate([[0], firsts])


def _has_rough_fits(rows: int, classes: int) -> bool:
    """Two classes reach the optimum in a pass or two anyway."""
    return classes > 2 and rows * classes >= ROUGH_CELLS


def _outputs_and_passes(classes: int) -> tuple[int, float]:
    """Several outputs share each reading of the table, so their passes count for less."""
    return (1, 4) if classes <= 2 else (classes, min(4 * classes - 2, 22) * (0.4 + 0.6 / classes))
