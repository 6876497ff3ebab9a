"""Scores for a batch of predictions at once.

Predictions are candidates × outputs × rows. For classes there is one output per class: its log-probability, up to any
constant per row. For amounts there is one output.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import log_softmax
from scipy.stats import rankdata

from engine.dataset import Dataset, Task
from engine.results import Measure

MetricName = Literal["accuracy", "balanced_accuracy", "log_loss", "roc_auc", "f1", "r2", "rmse", "mae"]

_BY_TASK: dict[Task, tuple[Measure, ...]] = {
    "classification": (
        Measure("accuracy", "Accuracy", percent=True),
        Measure("balanced_accuracy", "Balanced accuracy", percent=True),
        Measure("log_loss", "Log-loss (nats)", higher_is_better=False),
        Measure("roc_auc", "ROC AUC"),
        Measure("f1", "F1"),
    ),
    "regression": (
        Measure("r2", "R²"),
        Measure("rmse", "RMSE (target's units)", higher_is_better=False),
        Measure("mae", "MAE (target's units)", higher_is_better=False),
    ),
}
METRICS = {measure.name: measure for measures in _BY_TASK.values() for measure in measures}
LOG_FLOOR = float(np.log(np.finfo(float).eps))  # scikit-learn clips probabilities here too


def metrics_for(task: Task) -> tuple[str, ...]:
    return tuple(measure.name for measure in _BY_TASK[task])


def default_metric(data: Dataset) -> MetricName:
    if not data.classes:
        return "r2"
    # Where one class dominates, accuracy barely moves, whatever is added.
    return "log_loss" if data.class_counts.max() > 0.7 * data.class_counts.sum() else "accuracy"


def score(names: Sequence[str], y: np.ndarray, predictions: np.ndarray, positive: int = 1) -> np.ndarray:
    """Candidates × names. With two classes F1 is that of `positive`; with more, F1 and AUC are class means."""
    return np.stack([_score(name, y, predictions, positive) for name in names], axis=1)


def _score(name: str, y: np.ndarray, predictions: np.ndarray, positive: int) -> np.ndarray:
    if name in ("r2", "rmse", "mae"):
        errors = predictions[:, 0] - y
        if name == "mae":
            return np.abs(errors).mean(axis=1)
        squared = (errors**2).mean(axis=1)
        return np.sqrt(squared) if name == "rmse" else 1 - squared / y.var() if y.var() else 1.0 * (squared == 0)
    present = np.unique(y)
    if name == "log_loss":
        return -np.maximum(log_softmax(predictions, axis=1)[:, y, np.arange(len(y))], LOG_FLOOR).mean(axis=1)
    if name == "roc_auc":
        if len(present) < 2:
            return np.full(len(predictions), 0.5)
        ranks = rankdata(log_softmax(predictions, axis=1), axis=2)
        areas = [(ranks[:, c, y == c].mean(axis=1) - ((y == c).sum() + 1) / 2) / (y != c).sum() for c in present]
        return np.mean(areas, axis=0)
    guess = predictions.argmax(axis=1)
    if name == "accuracy":
        return (guess == y).mean(axis=1)
    if name == "balanced_accuracy":
        return np.mean([(guess[:, y == c] == c).mean(axis=1) for c in present], axis=0)
    classes = [positive] if predictions.shape[1] == 2 else present
    f1 = [2 * (guess[:, y == c] == c).sum(1) / np.maximum((guess == c).sum(1) + (y == c).sum(), 1) for c in classes]
    return np.mean(f1, axis=0)
