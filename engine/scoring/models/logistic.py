"""Logistic regression. Each candidate starts from its parent's weights and Hessian, and is solved to the optimum."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from engine.dataset import Task
from engine.numerics.logistic import Parent, Problem, has_root, pass_cost
from engine.numerics.threads import blocks
from engine.progress import Progress
from engine.results import Subset
from engine.scoring.fold import Fold
from engine.scoring.models.base import Model

TABLE_SIZE = 1_000_000  # numbers; a fold keeps all its columns if they are fewer, and else makes them as needed
KEPT = 50  # among more candidates than this, fitting the winner again costs next to nothing


class Logistic(Model):
    title = "logistic regression"
    tasks = ("classification",)

    def __init__(self, fold: Fold, seed: int, progress: Progress) -> None:
        super().__init__(fold, seed, progress)
        self._rows, self._y = np.concatenate(fold.split), fold.y_train.astype(float)
        self._widths, self._starts = fold.encoder.widths, fold.encoder.starts + 1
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
        hessian = 0 if removing else 0.7 * outputs * min(rows, 5000) * side**2
        return 2e-6 + 7e-11 * (passes * pass_cost(rows, side, outputs) + hessian) + 1.2e-8 * rows * (columns - side)

    @classmethod
    def predict_seconds(cls, rows: int, columns: float, classes: int) -> float:
        outputs, passes = _outputs_and_passes(classes)
        side = min(rows, columns)
        return 3e-4 + 8e-11 * (passes * pass_cost(rows, side, outputs) + outputs * side**3 + rows * side * columns)

    def predict(self, subset: Subset) -> np.ndarray:
        problem, used, _ = self._problem(subset, ())
        return problem.predict(used, self._fit(problem, used, subset))

    def predict_each(self, subsets: Sequence[Subset]) -> Iterator[np.ndarray]:
        if len(subsets) < 3 or not all(set(smaller) <= set(larger) for smaller, larger in pairwise(subsets)):
            yield from super().predict_each(subsets)
            return
        order = tuple(dict.fromkeys(chain.from_iterable(subsets)))
        problem, ends = self._prepare(np.array(order)), 1 + np.cumsum(self._widths[list(order)])
        for weights in problem.nested([int(ends[len(subset) - 1]) for subset in subsets]):
            yield problem.predict(np.arange(len(weights)), weights)

    def adding(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        if not self._can_be_parent(subset):
            yield from super().adding(subset, candidates)
            return
        features = np.asarray(candidates, np.intp)
        for part in blocks(len(features), max(TABLE_SIZE // len(self._rows), 2 * len(subset), 4)):
            problem, used, firsts = self._problem(subset, features[part])
            parent = self._fit_parent(problem, used, subset, len(features))
            widths = self._widths[features[part]]
            found = np.empty((len(widths), (len(used) + widths.max()) * problem.outputs * (len(widths) <= KEPT)))
            yield from problem.candidates(used, parent, firsts[len(subset) :], widths, found)
            if found.size:
                self._children = {(*subset, c): weights for c, weights in zip(candidates[part], found, strict=True)}

    def removing(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        if not self._can_be_parent(subset):
            return super().removing(subset, candidates)
        problem, used, firsts = self._problem(subset, ())
        parent = self._fit_parent(problem, used, subset, len(candidates))
        places = [subset.index(feature) for feature in candidates]
        return problem.candidates(
            used, parent, firsts[places], self._widths[list(candidates)], np.empty((len(places), 0))
        )

    def _can_be_parent(self, subset: Subset) -> bool:
        return has_root(1 + int(self._widths[list(subset)].sum()), self._weights.shape[1])

    def _fit(self, problem: Problem, used: np.ndarray, subset: Subset) -> np.ndarray:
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
            self._parent = subset, problem.parent(used, self._fit(problem, used, subset), candidates)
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
        table = self.fold.encoder.design(features, self._rows)
        return Problem(table, self._y, self.fold.n_classes, self.progress.check)

    def _columns(self, subset: Subset, firsts: np.ndarray) -> np.ndarray:
        """The intercept's column, then all those of each feature."""
        if len(self._weights) > len(self._widths) + 1:
            widths = self._widths[list(subset)]
            firsts = np.repeat(firsts - np.cumsum(widths) + widths, widths) + np.arange(widths.sum())
        return np.concatenate([[0], firsts])


def _outputs_and_passes(classes: int) -> tuple[int, int]:
    return (1, 6) if classes <= 2 else (classes, min(4 * classes - 2, 22))
