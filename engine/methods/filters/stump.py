"""Each feature alone as a one-threshold classifier."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from engine.dataset import Dataset
from engine.method import Selector
from engine.numerics.ranks import sorted_rows
from engine.numerics.threads import kernel
from engine.progress import Progress
from engine.results import Measure, Ranking
from engine.scoring.coding import is_text, map_columns
from engine.scoring.folds import split
from engine.scoring.metrics import METRICS, default_metric
from engine.scoring.preparation import MAX_LEVELS
from engine.scoring.validation import Scoring
from engine.settings import setting

MEASURES = {
    "balanced_accuracy": METRICS["balanced_accuracy"],
    "error_rate": Measure("error_rate", "Error rate", higher_is_better=False, percent=True),
    "precision": Measure("precision", "Precision", percent=True),
    "recall": Measure("recall", "Recall", percent=True),
    "f1": METRICS["f1"],
}
TRAIN, TEST = 1, 2
ROUNDING = 1e-7  # of a row; a rule must be better by more than this


@dataclass(frozen=True, kw_only=True)
class Stump(Selector):
    """Ranks each feature by how well one threshold on it predicts the class.

    The easiest ranking to act on, as each score comes with a rule such as "above 3.5 means malignant". Scores are from
    held-out rows; the threshold shown is fitted on all rows. With two classes the rule picks out the rarer. With more,
    each class gets a rule against the rest, the score is their mean, and the best rule is shown. Missing values, and
    each level of a text feature, go to the side that suits them. Read precision and recall together: either alone is
    easy to raise. It misses features that matter only together.

    Paper: Iba and Langley (1992). Induction of one-level decision trees. International Conference on Machine Learning.
    """

    title = "Decision stump"
    position = 30

    metric: Literal["balanced_accuracy", "error_rate", "precision", "recall", "f1"] = setting(  # type: ignore[assignment]
        "balanced_accuracy",
        "Metric",
        "How a rule is scored. For error rate it is fitted to make the fewest errors; else both sides count equally.",
    )

    def check(self, data: Dataset) -> str | None:
        if data.task == "regression":
            return "A stump predicts classes, and this target is numeric; use correlation or mutual information."
        return super().check(data)

    def scoring(self, data: Dataset) -> Scoring:
        """The metric is the stump's own, so the chosen set is verified by the data's usual one."""
        return replace(super().scoring(data), metric=default_metric(data))

    def estimate(self, data: Dataset) -> float:
        return 0.005 + (1e-8 + 5e-9 * self.folds) * data.n_features * (data.n_rows + 10 * len(data.classes))

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        splits, labels, sizes = split(data, self.folds, self.seed), data.labels, data.class_counts
        roles = np.zeros((len(splits) + 1, data.n_rows), np.uint8)
        for role, (train, test) in zip(roles, splits, strict=False):
            role[train], role[test] = TRAIN, TEST
        roles[-1] = TRAIN
        trained, tested = (
            np.array([np.bincount(labels[role == kind], minlength=len(sizes)) for role in roles])
            for kind in (TRAIN, TEST)
        )
        # A rule is worth its hits less a price for each row that it calls. At the class's share, sides count equally.
        prices = trained / trained.sum(axis=1, keepdims=True)
        if self.metric == "error_rate":
            prices[:] = 0.5
        judged = np.array([int(sizes[1] <= sizes[0])]) if len(sizes) == 2 else np.flatnonzero(sizes)
        tested = np.stack(np.broadcast_arrays(tested, tested.sum(axis=1, keepdims=True)))[:, :-1, judged]

        def fit(_: slice, columns: np.ndarray, text: np.ndarray) -> dict[str, np.ndarray]:
            orders = sorted_rows(columns)
            counts = np.empty((2, len(columns), len(roles), len(sizes)))
            for fold in range(len(roles)):
                progress.check()
                rules, counts[:, :, fold] = _fit(columns, text, orders, labels, roles[fold], prices[fold])
            return self._summary(counts[:, :, :-1][..., judged], tested, rules[..., judged])

        parts = map_columns(fit, data, progress)
        found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        scores, errors = found.pop(self.metric), found.pop("se")
        names = np.array(data.classes)[judged][found.pop("class")]
        low, high = found.pop("low"), found.pop("high")
        threshold = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, np.nan))
        side = np.select([is_text(data), np.isfinite(low), np.isfinite(high)], ["by level", "above", "below"], "none")
        details = {"threshold": threshold, "side": side, "predicts": names} | found
        return self.ranking(data, MEASURES[self.metric], scores, errors=errors, details=details)

    def _summary(self, counts: np.ndarray, tested: np.ndarray, rules: np.ndarray) -> dict[str, np.ndarray]:
        """Every metric, the chosen one's standard error, and the best class with its rule.

        Counts are pooled over folds, since one fold may lack a class. The error is then the jackknife's over folds.
        """
        pooled, tested_pooled = counts.sum(axis=2), tested.sum(axis=1)
        metrics = _metrics(*pooled, *tested_pooled)
        without = _metrics(*(pooled[:, :, None] - counts), *(tested_pooled[:, None] - tested))[self.metric].mean(axis=2)
        best = MEASURES[self.metric].loss(metrics[self.metric]).argmin(axis=1)
        low, high = rules[:, np.arange(len(best)), best]
        se = without.std(axis=1) * np.sqrt(without.shape[1] - 1)
        return {name: values.mean(axis=1) for name, values in metrics.items()} | {
            "se": se,
            "class": best,
            "low": low,
            "high": high,
        }


def _metrics(hits: np.ndarray, called: np.ndarray, members: np.ndarray, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Of rules that called some of the rows members of a class, and were right about `hits` of them."""
    recall, false_alarms = hits / np.maximum(members, 1), called - hits
    return {
        "balanced_accuracy": (recall + 1 - false_alarms / np.maximum(rows - members, 1)) / 2,
        "error_rate": (false_alarms + members - hits) / rows,
        "precision": hits / np.maximum(called, 1),
        "recall": recall,
        "f1": 2 * hits / np.maximum(called + members, 1),
    }


@kernel
def _fit(
    columns: np.ndarray, text: np.ndarray, orders: np.ndarray, labels: np.ndarray, roles: np.ndarray, prices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per column and class: the bounds (low, high] of the best rule, and its hits and calls among the test rows."""
    rows, classes = len(labels), len(prices)
    rules, counts = np.empty((2, len(columns), classes)), np.zeros((2, len(columns), classes))
    values, known_labels = np.empty((3, rows)), np.empty((3, rows), np.uint32)  # by role, in order of value
    for j in range(len(columns)):
        # Levels, and the missing values of a number, have no order: each is called a member or not on its own.
        unordered = np.zeros((3, MAX_LEVELS if text[j] else 1, classes + 1))
        filled = np.zeros(3, np.uintp)
        for row in orders[j]:
            value, role = columns[j, np.uintp(row)], roles[np.uintp(row)]
            if text[j] or value != value:
                level = int(value) if text[j] else 0
                unordered[role, level, labels[row]] += 1
                unordered[role, level, classes] += 1
            else:
                values[role, filled[role]], known_labels[role, filled[role]] = value, labels[np.uintp(row)]
                filled[role] += np.uintp(1)
        low, high = rules[0, j], rules[1, j]
        _best_bounds(values[TRAIN, : filled[TRAIN]], known_labels[TRAIN], prices, low, high)

        tests = values[TEST, : filled[TEST]]
        for i in range(len(tests)):
            label = known_labels[TEST, i]
            counts[0, j, label] += (low[label] < tests[i]) & (tests[i] <= high[label])
        for label in range(classes):
            counts[1, j, label] = _at_most(tests, high[label]) - _at_most(tests, low[label])
            for level in range(unordered.shape[1]):
                if unordered[TRAIN, level, label] > prices[label] * unordered[TRAIN, level, classes] + ROUNDING:
                    counts[0, j, label] += unordered[TEST, level, label]
                    counts[1, j, label] += unordered[TEST, level, classes]
    return rules, counts


@kernel
def _at_most(ordered: np.ndarray, bound: float) -> int:
    return np.searchsorted(ordered, bound, side="right")


@kernel
def _best_bounds(values: np.ndarray, labels: np.ndarray, prices: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """The best rule for a class starts or ends at one of its own rows, so one pass serves all classes."""
    rows, classes = len(values), len(prices)
    seen, members = np.zeros(classes), np.zeros(classes)
    worth, cuts = np.full(classes, ROUNDING), np.zeros(classes, np.intp)  # a cut is negative for the rows above it
    for i in range(rows):
        members[labels[i]] += 1
    start = 0
    while start < rows:
        end = start + 1
        while end < rows and values[end] == values[start]:
            end += 1
        for label in labels[start:end]:
            above = members[label] - seen[label] - prices[label] * (rows - start)
            if above > worth[label]:
                worth[label], cuts[label] = above + ROUNDING, start - rows
        for label in labels[start:end]:
            seen[label] += 1
            below = seen[label] - prices[label] * end
            if below > worth[label]:
                worth[label], cuts[label] = below + ROUNDING, end
        start = end
    for label in range(classes):
        cut = cuts[label]
        low[label], high[label] = -np.inf, np.inf if cut else -np.inf
        if 0 < abs(cut) < rows:
            middle = values[cut - 1] / 2 + values[cut] / 2
            (high if cut > 0 else low)[label] = middle if middle < values[cut] else values[cut - 1]
