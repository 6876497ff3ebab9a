"""What can be said of a verified score: where the score on fresh rows lies, and whether it beats chance or another."""

import numpy as np
from scipy.special import stdtrit

from featurelens.data.dataset import Dataset
from featurelens.numerics.rates import share_interval
from featurelens.scoring.measures import Measure, standard_error

LEVEL = 0.95
SLIGHT_GAIN, LARGE_GAIN = 0.1, 0.5  # of the way from chance to a perfect score
SHARES = ("accuracy", "balanced_accuracy", "f1", "roc_auc")


def interval(measure: Measure, scores: np.ndarray, data: Dataset) -> tuple[float, float]:
    """A 95% interval for the score on fresh rows, from block scores on this data."""
    mean, se, width = float(scores.mean()), float(standard_error(scores)), _standard_errors(scores, data)
    if measure.name in SHARES:
        return _wilson(min(max(mean, 0), 1), se, _counted_rows(measure.name, data), width)
    # A loss cannot fall below 0, and errs upwards, so its interval is even on a logarithmic scale.
    loss = 1 - mean if measure.name == "r2" else mean
    relative = se / loss if loss > 0 else 0.0
    if measure.name == "r2":  # a ratio of two errors that move together, but for the luck of the training rows' mean
        relative = float(np.hypot(relative, 1.5 / (data.n_labelled if data.groups is None else len(scores))))
    factor = float(np.exp(min(width * relative, 50)))
    low, high = loss / factor, loss * factor
    if measure.name == "log_loss":  # the rare row that it gets badly wrong may not be among these
        high += width**2 / data.n_labelled
    return (1 - high, 1 - low) if measure.name == "r2" else (low, high)


def beats_chance(measure: Measure, scores: np.ndarray, no_features: np.ndarray, data: Dataset) -> bool:
    """Whether the score is clearly above that of no features, and above the best that one answer for all can do."""
    if measure.name in SHARES:
        low, _ = interval(measure, _at_these_shares(scores, no_features), data)
        return bool(low > max(_best_constant(measure.name, data), no_features.mean()))
    return clearly_better(measure, scores, no_features, data) and _above_any_constant(measure, scores, data)


def is_chance(measure: Measure, scores: np.ndarray, no_features: np.ndarray, data: Dataset) -> bool:
    """Whether the data speak against a gain over chance, which is more than failing to prove one.

    The interval must rule out all but a slight gain or, for a score that does not lead at all, a large one.
    """
    chance = measure.loss(np.array([_best_constant(measure.name, data), no_features.mean()])).min()
    room = chance - measure.loss(np.array(float(measure.higher_is_better)))
    at_best = measure.loss(np.array(interval(measure, scores, data))).min()
    leads = measure.loss(scores.mean()) < chance - 1e-9
    return bool(chance - at_best <= (SLIGHT_GAIN if leads else LARGE_GAIN) * room)


def clearly_better(measure: Measure, scores: np.ndarray, others: np.ndarray, data: Dataset) -> bool:
    """By their differences on the same blocks of rows."""
    gain = measure.loss(others - scores)
    return bool(gain.mean() > _standard_errors(gain, data) * standard_error(gain) + 1e-12)


def as_good(measure: Measure, scores: np.ndarray, best: np.ndarray, no_features: np.ndarray, data: Dataset) -> bool:
    """Whether the best's lead could be luck, or is too small to matter: on many rows, any lead is clear."""
    nothing, perfect = no_features.mean(), float(measure.higher_is_better)
    negligible = min(0.01 * abs(perfect - nothing), 0.1 * abs(best.mean() - nothing))
    return measure.loss(scores.mean() - best.mean()) <= negligible or not clearly_better(measure, best, scores, data)


def _at_these_shares(scores: np.ndarray, no_features: np.ndarray) -> np.ndarray:
    """Without what they owe to the blocks' mixes of classes, which is all that moves the score of no features.

    Chance is worked out for the classes as they are in this data, so their shares are no source of doubt.
    """
    mix, deviations = no_features - no_features.mean(), scores - scores.mean()
    if len(scores) < 4 or mix.std() < 1e-9:
        return scores
    residuals = deviations - mix * (mix @ deviations) / (mix @ mix)
    return scores.mean() + residuals * np.sqrt((len(scores) - 1) / (len(scores) - 2))


def _standard_errors(scores: np.ndarray, data: Dataset) -> float:
    """How many make 95%.

    Student's t is widened, more on few rows: held-out rows train each other's models, so their errors go together, and
    the list that is shown is luckier or less lucky than those of the folds.
    """
    widening = 1.15 + 1.5 / np.sqrt(data.n_labelled)
    return float(stdtrit(max(len(scores) - 1, 1), (1 + LEVEL) / 2) * widening)


def _wilson(share: float, se: float, counted: float, z: float) -> tuple[float, float]:
    """Wilson's interval, for as many independent rows as would give this standard error, but at most those counted."""
    rows = min(share * (1 - share) / se**2, counted) if se > 1e-9 and 0 < share < 1 else counted
    low, high = share_interval(np.array(share), np.array(rows), z)
    return float(low), float(high)


def _counted_rows(metric: str, data: Dataset) -> float:
    """How many rows a share rests on, where rare classes count for more."""
    counts = data.class_counts[data.class_counts > 0]
    if metric == "accuracy":
        return float(counts.sum())
    if metric == "f1" and len(counts) == 2:
        return 2.0 * counts.min()
    return float(len(counts) ** 2 / (1 / counts).sum()) * (2 if metric == "roc_auc" else 1)


def _above_any_constant(measure: Measure, scores: np.ndarray, data: Dataset) -> bool:
    return bool(measure.loss(scores.mean() - _best_constant(measure.name, data)) < 0)


def _best_constant(metric: str, data: Dataset) -> float:
    """The score of the best answer that is the same for every row."""
    if not data.classes:
        y = data.labelled().labels
        return {"r2": 0.0, "rmse": float(y.std()), "mae": float(np.abs(y - np.median(y)).mean())}[metric]
    shares = data.class_counts[data.class_counts > 0] / data.n_labelled
    if metric == "log_loss":
        return float(-(shares * np.log(shares)).sum())
    if metric == "f1" and len(shares) == 2:
        return 2 * shares.min() / (1 + shares.min())
    return {"accuracy": float(shares.max()), "roc_auc": 0.5}.get(metric, 1 / len(shares))
