"""Where to draw the line between classes. The likeliest class suits accuracy, but would seldom be a rare one."""

import numpy as np
from scipy.special import softmax

BALANCED_METRICS = ("balanced_accuracy", "f1")  # they count a rare class as much as a common one
ROUNDS = 6  # F1's threshold settles within a few


def class_offsets(metric: str, predictions: np.ndarray, counts: np.ndarray, positive: int) -> np.ndarray:
    """What to add to each class's output before taking the highest: candidates × classes × 1. No labels are used.

    `predictions` is candidates × classes × rows, and `counts` holds the training rows of each class.
    """
    shares = np.maximum(counts, 1) / counts.sum()
    if metric == "balanced_accuracy":
        # A class that training never saw must not gain by being rare.
        offsets = np.where(counts > 0, -np.log(shares), 0)
        return np.broadcast_to(offsets[:, None], (*predictions.shape[:2], 1))
    if metric != "f1":
        return np.zeros((*predictions.shape[:2], 1))
    thresholds = _f1_thresholds(softmax(predictions, axis=1), shares)
    if len(counts) == 2:
        thresholds[:, 1 - positive] = 1 - thresholds[:, positive]
    return np.where(counts[:, None] > 0, -np.log(thresholds), 0)


def _f1_thresholds(probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each class, half of the F1 that the probabilities themselves expect, which is where F1 is highest."""
    lowest = np.broadcast_to((shares / (1 + shares))[:, None], (*probabilities.shape[:2], 1))
    thresholds, members = lowest, probabilities.sum(axis=2, keepdims=True)
    for _ in range(ROUNDS):
        called = probabilities > thresholds
        hits = probabilities.sum(axis=2, where=called, keepdims=True)
        thresholds = np.maximum(hits / np.maximum(members + called.sum(axis=2, keepdims=True), 1e-9), lowest)
    return thresholds
