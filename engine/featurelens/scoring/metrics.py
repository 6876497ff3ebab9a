"""Scores for a batch of predictions at once.

Predictions are candidates × outputs × rows. For classes there is one output per class: its log-probability, up to any
constant per row. For amounts there is one output.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import log_softmax

from featurelens.base.threads import inner_kernel, kernel, lean_kernel
from featurelens.data.dataset import Dataset, Task
from featurelens.scoring.measures import Measure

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
FLOOR = float(np.finfo(float).eps)  # scikit-learn clips probabilities here too
CHUNK = 512


def metrics_for(task: Task) -> tuple[str, ...]:
    return tuple(measure.name for measure in _BY_TASK[task])


def default_metric(data: Dataset) -> MetricName:
    if not data.classes:
        return "r2"
    # Where one class dominates, accuracy barely moves, whatever is added.
    return "log_loss" if data.class_counts.max() > 0.7 * data.class_counts.sum() else "accuracy"


def score(names: Sequence[str], y: np.ndarray, predictions: np.ndarray, positive: int = 1) -> np.ndarray:
    """Candidates × names. With two classes F1 is that of `positive`; with more, F1 and AUC are class means."""
    predictions = np.ascontiguousarray(predictions, float)
    if predictions.shape[1] == 1:
        found = dict(zip(("r2", "rmse", "mae"), _errors(y, predictions), strict=True))
    else:
        by_class = "balanced_accuracy" in names or "f1" in names
        accuracy, log_loss, hits, guesses = _tally(y, predictions, "log_loss" in names, by_class)
        found = {"accuracy": accuracy, "log_loss": log_loss}
        if by_class:
            rows = np.bincount(y, minlength=predictions.shape[1])
            f1 = 2 * hits / np.maximum(guesses + rows, 1)
            found["f1"] = f1[:, positive] if len(rows) == 2 else f1[:, rows > 0].mean(axis=1)
            found["balanced_accuracy"] = (hits[:, rows > 0] / rows[rows > 0]).mean(axis=1)
        if "roc_auc" in names:
            found["roc_auc"] = _roc_auc(y, predictions)
    return np.array([found[name] for name in names]).T


def _roc_auc(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    present = np.flatnonzero(np.bincount(y))
    if len(present) < 2:
        return np.full(len(predictions), 0.5)
    if predictions.shape[1] == 2:
        beliefs = {1: predictions[:, 1] - predictions[:, 0]}
    else:
        # Equal probabilities must tie, although their sums were rounded differently.
        log_probabilities = log_softmax(predictions, axis=1).round(12)
        beliefs = {c: log_probabilities[:, c] for c in present.tolist()}
    areas = [
        _share_above(np.sort(belief.compress(y == c, axis=1)), np.sort(belief.compress(y != c, axis=1)))
        for c, belief in beliefs.items()
    ]
    return np.mean(areas, axis=0)


@kernel
def _share_above(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """For each pair of sorted lists, the share of pairs in which the inside value is higher. A tie counts half."""
    shares = np.zeros(len(inside))
    others = outside.shape[1]
    for c in range(len(inside)):
        below = not_above = total = 0
        for value in inside[c]:
            while below < others and outside[c, below] < value:
                below += 1
            not_above = max(not_above, below)
            while not_above < others and outside[c, not_above] == value:
                not_above += 1
            total += below + not_above
        shares[c] = total / (2 * inside.shape[1] * others)
    return shares


@kernel(fastmath={"reassoc", "contract"})
def _errors(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """R², RMSE and MAE, each for every candidate."""
    rows = len(y)
    mean = spread = 0.0
    for i in range(rows):
        mean += (y[i] - y[0]) / rows
    for i in range(rows):
        spread += (y[i] - (y[0] + mean)) ** 2
    found = np.zeros((3, len(predictions)))
    for c in range(len(predictions)):
        squared = absolute = 0.0
        for i in range(rows):
            error = predictions[c, 0, i] - y[i]
            squared += error * error
            absolute += abs(error)
        if squared <= 1e-14 * spread:  # an exact fit, on which rounding must not seem to improve
            found[0, c] = 1.0
        else:
            found[0, c] = 1 - squared / spread if spread else 0.0
            found[1, c], found[2, c] = np.sqrt(squared / rows), absolute / rows
    return found


@inner_kernel(fastmath={"contract"})
def _exp(x: float) -> float:
    """e to a power of at most 0, within 1e-13, in arithmetic that vectorises. It goes no lower than e^-40."""
    x = (x if x > -40.0 else -40.0) * (1 / 128)
    value = 1 / 39916800
    value = ((((value * x + 1 / 3628800) * x + 1 / 362880) * x + 1 / 40320) * x + 1 / 5040) * x + 1 / 720
    value = (((((value * x + 1 / 120) * x + 1 / 24) * x + 1 / 6) * x + 1 / 2) * x + 1) * x + 1
    for _ in range(7):
        value *= value
    return value


def _tally(y: np.ndarray, predictions: np.ndarray, with_loss: bool, by_class: bool) -> tuple[np.ndarray, ...]:
    """Each candidate's accuracy and log-loss, and for each class its right guesses and all its guesses."""
    candidates, classes, rows = predictions.shape
    sums, counts = np.zeros((2, candidates)), np.zeros((2, candidates, classes))
    _add_up(y, predictions, with_loss, by_class, np.empty((3, CHUNK)), np.empty(CHUNK, np.intp), sums, counts)
    sums /= rows
    return sums[0], sums[1], counts[0], counts[1]


@lean_kernel
def _add_up(
    y: np.ndarray,
    predictions: np.ndarray,
    with_loss: bool,
    by_class: bool,
    room: np.ndarray,
    guess: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    candidates, _, rows = predictions.shape
    top = room[0]
    for c in range(candidates):
        for start in range(0, rows, CHUNK):
            labels = y[start : start + CHUNK]
            sums[0, c] += _guess(labels, predictions[c], start, top, guess)
            if by_class:
                for i in range(len(labels)):
                    counts[1, c, guess[i]] += 1
                    counts[0, c, guess[i]] += guess[i] == labels[i]
            if with_loss:
                sums[1, c] += _surprise(labels, predictions[c], start, top, guess, room[1], room[2])


@inner_kernel
def _guess(labels: np.ndarray, outputs: np.ndarray, start: int, top: np.ndarray, guess: np.ndarray) -> int:
    """Find each row's highest output and the first class that has it, and count the rows where that is right."""
    for i in range(len(labels)):
        top[i], guess[i] = -np.inf, 0
    for k in range(len(outputs)):
        output = outputs[k, start:]
        for i in range(len(labels)):
            step = np.intp(output[i] > top[i])
            guess[i] += -step & (k - guess[i])
            top[i] = np.maximum(output[i], top[i])
    right = 0
    for i in range(len(labels)):
        right += guess[i] == labels[i]
    return right


@inner_kernel(fastmath={"contract", "reassoc"})
def _surprise(
    labels: np.ndarray,
    outputs: np.ndarray,
    start: int,
    top: np.ndarray,
    guess: np.ndarray,
    true: np.ndarray,
    total: np.ndarray,
) -> float:
    """The summed log-loss of these rows. `true` and `total` are room for the true class's odds and for all odds."""
    size = len(labels)
    if len(outputs) == 2:  # the guess has odds 1, which halves the work
        first, second = outputs[0, start:], outputs[1, start:]
        for i in range(size):
            odds = _exp(-abs(first[i] - second[i]))
            true[i], total[i] = 1.0 if guess[i] == labels[i] else odds, 1 + odds
    else:
        for i in range(size):
            true[i] = total[i] = 0.0
        for k in range(len(outputs)):
            output = outputs[k, start:]
            for i in range(size):
                odds = _exp(output[i] - top[i])
                total[i] += odds
                true[i] += odds * (labels[i] == k)
    surprise = 0.0
    for i in range(size):
        true[i] = max(true[i] / total[i], FLOOR)
    for row in range(0, size, 16):  # one logarithm serves 16 rows, whose product cannot underflow
        product = 1.0
        for probability in true[row : min(row + 16, size)]:
            product *= probability
        surprise -= np.log(product)
    return surprise
