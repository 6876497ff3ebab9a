"""The order in which features enter the lasso path."""

import time
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.threads import blocks
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Preparation
from featurelens.methods.selector import Selector
from featurelens.numerics import group_lasso, lars
from featurelens.numerics.proximal import TOLERANCE, GroupLasso
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking

PENALTY = Measure("penalty", "Penalty at entry (λ)")
# Where the path ends, as a share of the first penalty. Classes that are fitted all but perfectly have nothing to add.
FLOOR, CLASS_FLOOR, WIDE_CLASS_FLOOR = 1e-5, 1e-4, 1e-2
REPORT_SECONDS = 0.05
PATH_POINTS = 40
MOVED_CELLS = 15_000


@dataclass(frozen=True, kw_only=True)
class Lasso(Selector):
    """Ranks features by how early they enter a linear model as its L1 penalty is relaxed.

    Good for finding a few features that work together in a linear model, also among thousands. Of several that say the
    same, it takes one and holds the others back, so a low rank does not mean that a feature is useless. Amounts use
    least squares and classes logistic regression, on standardised features and a standardised target. A feature enters
    with all its levels and for all classes at once. Those that have not entered when the path ends score 0, and follow
    in order of how close they came.

    Paper: Tibshirani (1996). Regression shrinkage and selection via the lasso. Journal of the Royal Statistical
    Society, Series B.
    """

    title = "Lasso"
    position = 20
    tolerance: ClassVar[float] = TOLERANCE
    least_fall: ClassVar[float] = group_lasso.LEAST_FALL

    entries: int | None = setting(
        None,
        "Features to follow",
        "The path ends once this many have entered: 200, or 50 on large data with several classes.",
        low=1,
        advanced=True,
    )

    def resolve(self, data: Dataset) -> Self:
        heavy = len(data.classes) > 2 and data.n_rows * len(data.classes) > 10_000
        return replace(super().resolve(data), entries=max(self.entries or (50 if heavy else 200), self.k or 1))

    def estimate(self, data: Dataset) -> float:
        assert self.entries
        entries, outputs = min(self.entries, data.n_features), len(data.classes) if len(data.classes) > 2 else 1
        if not data.classes and not data.levels:
            return 0.001 + 5e-5 * entries + 1e-10 * data.X.size * (100 + entries)
        points, weights = 20 + min(entries, 30 + entries / 6), outputs * min(entries, data.n_rows) / 2
        return points * (0.002 + 4e-10 * data.X.size * (2 + outputs / 2) + 7e-9 * (data.n_rows + 1000) * weights)

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        assert self.entries
        most = min(self.entries, data.n_features)
        progress.report(0, "Standardising")
        preparation = Preparation.for_model(data)
        table = _table(data, preparation)
        progress.check()
        distinct, twin = _distinct(table[1:], preparation.starts)
        if len(distinct) < data.n_features:
            table = _keeping(table, np.append(0, 1 + preparation.columns_of(distinct)))
        floor = FLOOR if not data.classes else WIDE_CLASS_FLOOR if len(table) > data.n_rows else CLASS_FLOOR
        classes, y = _target(data)

        shown = time.monotonic()

        def rank(penalties: np.ndarray, gradients: np.ndarray) -> Ranking:
            scores = np.where(data.varies, penalties[twin], 0)
            loss, inside = -abs(gradients[twin]), np.flatnonzero(scores)
            inside = inside[np.lexsort((loss[inside], -scores[inside]))]
            loss[inside] = loss.min() - np.arange(len(inside), 0, -1)  # ahead of all the others
            notes: tuple[str, ...] = ()
            if (entered := len(inside)) < data.varies.sum():
                notes = (f"The path ended with {count(entered, 'feature')}; the rest follow by how close they came.",)
            return self.ranking(data, PENALTY, scores, loss=loss, notes=notes, eligible=entered)

        def report(penalties: np.ndarray, gradients: np.ndarray) -> None:
            nonlocal shown
            progress.check()
            if time.monotonic() > shown + REPORT_SECONDS and gradients.any():  # sorting can cost more than a step
                shown, entered = time.monotonic(), int(np.count_nonzero(penalties))
                progress.report(entered / most, f"{count(entered, 'feature')} in the model", rank(penalties, gradients))

        if data.classes or len(table) > len(distinct) + 1:
            starts = np.append(0, np.cumsum(preparation.widths[distinct]))
            problem = GroupLasso(table, starts, y, classes, progress.check, self.tolerance)
            penalties, gradients = group_lasso.entry_penalties(problem, floor, most, report, self.least_fall)
        else:
            penalties, gradients = lars.entry_penalties(table[1:], y, floor, most, report)
        return rank(penalties, gradients)


def coefficient_paths(data: Dataset, ranking: Ranking, most: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Falling penalties, and features × those: the weights of the ranking's first features, until one more enters.

    Until then no other feature has a weight, so only these are fitted. One with several weights gets their norm.
    """
    entries = np.append(ranking.scores[ranking.order], 0)
    features = ranking.order[: min(most, int(np.count_nonzero(entries)))]
    if not len(features):
        return np.zeros(0), np.zeros((0, 0))
    last = entries[len(features)] or entries[len(features) - 1] / 3
    penalties = np.union1d(np.geomspace(last, entries[0], PATH_POINTS), entries[: len(features)])[::-1]
    preparation, (classes, y) = Preparation.for_model(data.with_features(features)), _target(data)
    table = _table(data.with_features(features), preparation)
    problem = GroupLasso(table, preparation.starts, y, classes, progress.check)
    weights, paths = problem.start()[0], []
    signed = ~preparation.is_text & (classes <= 2)
    # Of two classes, the weights are for the one that the effects are told for.
    sign = -1 if classes == 2 and not data.rarer_class else 1
    for penalty in penalties.tolist():
        problem.solve(weights, np.ones(len(features), bool), penalty)
        paths.append(np.where(signed, sign * weights[1 + preparation.starts[:-1], 0], problem.norms(weights)))
    return penalties, np.transpose(paths)


def _target(data: Dataset) -> tuple[int, np.ndarray]:
    """How many classes have rows, and each row's among those; or 0 and the standardised amounts."""
    if not data.classes:
        return 0, (data.labels - data.labels.mean()) / data.labels.std()
    classes, y = np.unique(data.labels, return_inverse=True)
    return len(classes), y


def _distinct(columns: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of twins, and each feature's place among those. The lasso cannot tell twins apart.

    Twins, whatever their sign or the order of their levels, have projections of the same length on random directions.
    """
    probes = np.random.default_rng(0).normal(size=(2, columns.shape[1])) / np.sqrt(columns.shape[1])
    a, b = (np.sqrt(np.add.reduceat((columns @ probe) ** 2, starts[:-1])).round(9) for probe in probes)
    twin, _ = pd.factorize(a + 1j * b)
    return np.unique(twin, return_index=True)[1], twin


def _keeping(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`table[places]` for rising places, within the table's own memory."""
    for part in blocks(len(places), MOVED_CELLS // table.shape[1]):
        table[part] = table[places[part]]
    return table[: len(places)]


def _table(data: Dataset, preparation: Preparation) -> np.ndarray:
    """Ones, then the columns. Those of a text feature together, and a mark for missing, have a number's variance."""
    table = preparation.design(data.X, np.arange(data.n_rows), np.arange(data.n_features))
    for feature in np.flatnonzero(data.is_text | preparation.marks_missing):
        end = 1 + preparation.starts[feature + 1]
        block = table[end - (preparation.widths[feature] if data.is_text[feature] else 1) : end]
        block /= np.sqrt(np.vdot(block, block) / block.shape[1]) or 1
    return table
