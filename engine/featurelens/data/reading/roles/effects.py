"""Whether values differ between sets of rows by more than chance: a one-way analysis of variance."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc


class Effect(NamedTuple):
    """`size` is the share of the variance that the sets explain, less what as many random sets would."""

    size: float
    p: float


def effect_of(sets: np.ndarray, values: np.ndarray) -> Effect:
    """`sets` has an integer from 0 for each value; some may be unused."""
    sizes = np.bincount(sets)
    between_freedom = np.count_nonzero(sizes) - 1
    within_freedom = len(values) - between_freedom - 1
    centred = values - values.mean()
    total = float(centred @ centred)
    if min(between_freedom, within_freedom) < 1 or total < 1e-12:
        return Effect(0, 1)
    between = float((np.bincount(sets, centred) ** 2 / np.maximum(sizes, 1)).sum())
    within_variance = max(total - between, 1e-12 * total) / within_freedom
    p = fdtrc(between_freedom, within_freedom, between / between_freedom / within_variance)
    return Effect(1 - within_variance / (total / (len(values) - 1)), float(p))
