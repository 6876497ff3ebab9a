"""Shares and means with their 95% intervals, and what is caught as a threshold falls."""

import numpy as np
from scipy.special import ndtri, stdtrit

Z = float(ndtri(0.975))


def share_interval(share: np.ndarray, rows: np.ndarray, z: float = Z) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's, reaching z standard errors."""
    centre = (share + z**2 / (2 * rows)) / (1 + z**2 / rows)
    half = z * np.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2)) / (1 + z**2 / rows)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def mean_interval(
    mean: np.ndarray, deviation: np.ndarray, rows: np.ndarray, freedom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Student's, where the deviation has these degrees of freedom."""
    half = stdtrit(np.maximum(freedom, 1), 0.975) * deviation / np.sqrt(rows)
    return mean - half, mean + half


def quantile_bins(values: np.ndarray, most: int) -> np.ndarray:
    """A bin from 0 for each value, in order, with about as many values in each. Equal values share a bin."""
    _, distinct, counts = np.unique(values, return_inverse=True, return_counts=True)
    # A value that most rows have, such as 0, must leave bins for the others.
    weights = np.minimum(counts, max((len(values) - counts.max()) / (most - 1), 1))
    middles = (np.cumsum(weights) - weights / 2) / weights.sum()
    return np.unique((middles * most).astype(np.intp), return_inverse=True)[1][distinct]


def caught(scores: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct score from the highest down: the members, and all the rows, that score at least that."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    return np.cumsum(members[order])[ends], ends + 1
