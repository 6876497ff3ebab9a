"""Whether a verified score is more than guessing would earn."""

import numpy as np

from featurelens.scoring.measures import Measure, standard_error

ERRORS = 2  # standard errors by which a score must lead


def beats_chance(measure: Measure, scores: np.ndarray, no_features: np.ndarray, class_counts: np.ndarray) -> bool:
    """It must beat no features fold by fold, and also what guessing can reach on this many rows.

    A few folds can agree by luck, so on few rows the first test alone passes noise one time in five.
    """
    gain = measure.loss(no_features) - measure.loss(scores)
    if gain.mean() <= ERRORS * standard_error(gain) + 1e-12:
        return False
    guessing = _guessing(measure.name, class_counts[class_counts > 0])
    return guessing is None or bool(scores.mean() > guessing[0] + ERRORS * guessing[1])


def _guessing(metric: str, counts: np.ndarray) -> tuple[float, float] | None:
    """The score of guesses and its standard error. By log-loss and for amounts, noise loses to no features anyway."""
    if metric not in ("accuracy", "balanced_accuracy", "f1", "roc_auc"):
        return None
    rows, classes = counts.sum(), len(counts)
    if metric == "accuracy":
        share = counts.max() / rows
        return share, np.sqrt(share * (1 - share) / rows)
    if metric == "roc_auc":
        variances = (rows + 1) / (12 * counts * (rows - counts))
        return 0.5, np.sqrt(variances.mean() / (classes - 1))
    share = counts.min() / rows if metric == "f1" and classes == 2 else 1 / classes
    return share, np.sqrt(share * (1 - share) * (1 / counts).sum()) / classes
