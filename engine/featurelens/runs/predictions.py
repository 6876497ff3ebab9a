"""Predictions beside what really happened: those of verification's held-out rows, or those of a second file."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from featurelens.data.dataset import Dataset
from featurelens.data.transform import Transform
from featurelens.models.fold import Split
from featurelens.runs.intervals import interval
from featurelens.runs.roc import Roc, class_roc, mean_roc
from featurelens.scoring.metrics import METRICS, metrics_for
from featurelens.scoring.tallies import Tallier, beliefs, block_scores

OF_CALLS = ("accuracy", "balanced_accuracy", "f1")  # they judge the class that is called, and not its probability


class Score(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, metric: str, blocks: np.ndarray, data: Dataset) -> "Score":
        return cls(float(blocks.mean()), *interval(METRICS[metric], blocks, data))


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictions:
    """
    label          whose rows these are, for a legend.
    actual         class positions, or amounts; `predicted` likewise.
    outputs        outputs × predictions, as a `Predictor` gives them, with one for every class.
    rows           each prediction's row in its dataset. Each row is predicted `repeats` times.
    positive       the class that the curves are about, unless another is chosen.
    probabilities  whether the outputs are log-probabilities, and not margins.
    scores         every metric that suits them, by name.
    compared       the outputs that AUC compares with one another, part after part. By default, all at once.
    """

    label: str
    target: str
    classes: tuple[str, ...]
    actual: np.ndarray
    predicted: np.ndarray
    outputs: np.ndarray
    rows: np.ndarray
    scores: dict[str, Score]
    positive: int = 1
    probabilities: bool = True
    repeats: int = 1
    compared: tuple[np.ndarray, ...] = ()

    @classmethod
    def of(
        cls,
        label: str,
        target: str,
        classes: tuple[str, ...],
        actual: np.ndarray,
        outputs: np.ndarray,
        called: np.ndarray | None = None,
        probabilities: bool = True,
        positive: int = 1,
    ) -> "Predictions":
        """Of rows that are independent and all have an outcome. By default the likeliest class is `called`."""
        rows = np.arange(len(actual))
        data = Dataset(X=rows[:, None].astype(float), features=("row",), y=actual.astype(float), classes=classes)
        likeliest = outputs.argmax(axis=0) if classes else outputs[0]
        predicted = likeliest if called is None else called
        tallier, scores = Tallier(data, [Split(rows[:0], rows)], positive), {}
        for metric in suitable_metrics(data, probabilities):
            tally = tallier.tally(metric, rows, judged_by(metric, outputs, predicted))
            scores[metric] = Score.of(metric, block_scores(metric, tally), data)
        return cls(
            label=label,
            target=target,
            classes=classes,
            actual=data.labels,
            predicted=predicted,
            outputs=outputs,
            rows=rows,
            scores=scores,
            positive=positive,
            probabilities=probabilities,
        )

    def in_units(self, transform: Transform | None) -> "Predictions":
        """With amounts as the user wrote them, where the model saw their logs. The scores stay those of the logs."""
        if transform is None or self.classes:
            return self
        to_amounts = transform.recipe.to_amounts
        return replace(self, actual=to_amounts(self.actual), predicted=to_amounts(self.predicted))

    @cached_property
    def chances(self) -> np.ndarray:
        """Classes × predictions: probabilities or, from a model that gives none, scores from 0 to 1."""
        return softmax(self.outputs, axis=0)

    @cached_property
    def beliefs(self) -> np.ndarray:
        """In the order of `chances`, but without their ties near 0 and 1."""
        return beliefs(self.outputs)

    @cached_property
    def rocs(self) -> list[Roc | None]:
        """Of each class against the rest."""
        by_part = [beliefs(outputs) for outputs in self.compared] or [self.beliefs]
        actual = np.split(self.actual, np.cumsum([part.shape[1] for part in by_part])[:-1])
        return [
            class_roc([(part[label], y == label) for part, y in zip(by_part, actual, strict=True)])
            for label in range(len(self.classes))
        ]

    @cached_property
    def overall_roc(self) -> Roc | None:
        """The mean over the classes, as their AUC is."""
        curves = [curve for curve in self.rocs if curve]
        return mean_roc(curves) if curves else None

    def confusion(self) -> np.ndarray:
        """Actual × predicted classes, in rows."""
        size = len(self.classes)
        return np.bincount(self.actual * size + self.predicted, minlength=size**2).reshape(size, size) / self.repeats

    def one_against_rest(self, label: int, threshold: float | None = None) -> np.ndarray:
        """The confusion of the rest (first) and one class, which is called as usual or from a threshold up."""
        called = self.predicted == label if threshold is None else self.chances[label] >= threshold
        return np.bincount(2 * (self.actual == label) + called, minlength=4).reshape(2, 2) / self.repeats

    def scores_at(self, label: int, threshold: float) -> dict[str, float]:
        """Empty for more than two classes, where a threshold does not say which of the rest to call."""
        if len(self.classes) != 2:
            return {}
        return scores_at(self.actual, self.chances[label], label, threshold, self.positive)

    def worst(self, most: int) -> np.ndarray:
        """Positions of predictions, the worst first, and no more than one for a row."""
        if self.classes:
            errors = -self.beliefs[self.actual, np.arange(len(self.actual))]
        else:
            errors = np.abs(self.predicted - self.actual)
        order = np.argsort(-errors, kind="stable")[: most * self.repeats]
        return order[np.sort(np.unique(self.rows[order], return_index=True)[1])][:most]


def scores_at(actual: np.ndarray, chances: np.ndarray, label: int, threshold: float, positive: int) -> dict[str, float]:
    """The metrics of calls for two classes, where `label` is called from a `threshold` of its `chances` up."""
    called = np.where(chances >= threshold, label, 1 - label)
    confusion = np.bincount(2 * actual + called, minlength=4).reshape(2, 2)
    hits, members = confusion.diagonal(), confusion.sum(axis=1)
    either = members[positive] + confusion[:, positive].sum()
    return {
        "accuracy": float(hits.sum() / members.sum()),
        "balanced_accuracy": float(np.mean(hits[members > 0] / members[members > 0])),
        "f1": float(2 * hits[positive] / max(either, 1)),
    }


def suitable_metrics(data: Dataset, probabilities: bool) -> list[str]:
    """Log-loss needs probabilities, and AUC two classes to tell apart."""
    assert data.task is not None
    possible = {"log_loss": probabilities, "roc_auc": data.target_varies}
    return [metric for metric in metrics_for(data.task) if possible.get(metric, True)]


def judged_by(metric: str, outputs: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The outputs or, for a metric of calls, ones that are highest at the class that was called."""
    return np.arange(len(outputs))[:, None] == predicted if metric in OF_CALLS else outputs
