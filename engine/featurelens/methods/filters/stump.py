"""Each feature alone as a one-threshold classifier."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.data.coding import map_columns
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import MAX_LEVELS
from featurelens.methods.selector import Selector
from featurelens.numerics.ranks import sorted_rows
from featurelens.numerics.thresholds import TEST, TRAIN, fit_rules
from featurelens.scoring.measures import Measure
from featurelens.scoring.metrics import METRICS, default_metric
from featurelens.scoring.selections import Ranking
from featurelens.scoring.splits import split
from featurelens.scoring.validation import Scoring

MEASURES = {
    "balanced_accuracy": METRICS["balanced_accuracy"],
    "error_rate": Measure("error_rate", "Error rate", higher_is_better=False, percent=True),
    "precision": Measure("precision", "Precision", percent=True),
    "recall": Measure("recall", "Recall", percent=True),
    "f1": METRICS["f1"],
}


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
        "Rule's score",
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
        labels, sizes = data.labels, data.class_counts
        judged = np.array([data.rarer_class]) if len(sizes) == 2 else np.flatnonzero(sizes)
        roles = _roles(data, self.folds, self.seed)
        trained = np.array([np.bincount(labels, role == TRAIN, len(sizes)) for role in roles])
        tested = np.array([np.bincount(labels, role == TEST, len(sizes)) for role in roles[:-1]])
        members, rows = tested[:, judged], tested.sum(axis=1, keepdims=True)
        shares = trained / trained.sum(axis=1, keepdims=True)
        prices = np.full_like(shares, 0.5) if self.metric == "error_rate" else shares

        def fit(_: slice, columns: np.ndarray, text: np.ndarray) -> dict[str, np.ndarray]:
            orders = sorted_rows(columns)
            values, classes, levels = np.take_along_axis(columns, orders, axis=1), labels[orders], MAX_LEVELS * text
            counts = np.empty((2, len(columns), len(roles), len(judged)))
            for fold, role in enumerate(roles):
                progress.check()
                bounds, found = fit_rules(values, classes, role.take(orders), levels, prices[fold])
                counts[:, :, fold] = found[..., judged]
            scores, errors, best = self._pooled(counts[0, :, :-1], counts[1, :, :-1], members, rows)
            low, high = bounds[:, np.arange(len(columns)), judged[best]]
            above, below = np.isfinite(low), np.isfinite(high)
            return {
                "se": errors,
                "threshold": np.select([above, below], [low, high], np.nan),
                "side": np.select([text, above, below], ["by level", "above", "below"], "none"),
                "predicts": np.array(data.classes)[judged[best]],
                **scores,
            }

        parts = map_columns(fit, data, progress)
        details = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        scores, errors = details.pop(self.metric), details.pop("se")
        return self.ranking(data, MEASURES[self.metric], scores, errors=errors, details=details)

    def _pooled(self, *counts: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
        """Every metric, the chosen one's standard error, and the best class, from counts that end in folds × classes.

        Counts are summed over folds, since one fold may lack a class. The error is then the jackknife's over folds.
        """
        metrics = _metrics(*(count.sum(axis=-2) for count in counts))
        without = _metrics(*(count.sum(axis=-2, keepdims=True) - count for count in counts))[self.metric].mean(axis=2)
        errors = without.std(axis=1) * np.sqrt(without.shape[1] - 1)
        best = MEASURES[self.metric].loss(metrics[self.metric]).argmin(axis=1)
        return {name: values.mean(axis=1) for name, values in metrics.items()}, errors, best


def _roles(data: Dataset, folds: int, seed: int) -> np.ndarray:
    """Each row's role in each fold, and in a last one that trains on all rows for the rule that is shown."""
    splits = split(data, folds, seed)
    roles = np.zeros((len(splits) + 1, data.n_rows), np.uint8)
    for fold, (train, test) in enumerate(splits):
        roles[fold, train], roles[fold, test] = TRAIN, TEST
    roles[-1] = TRAIN
    return roles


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
