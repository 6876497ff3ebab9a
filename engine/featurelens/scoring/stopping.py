"""Rules for how many features to keep."""

from typing import Literal

import numpy as np
from scipy.special import stdtrit

from featurelens.scoring.measures import Curve, standard_error

Stop = Literal["auto", "k", "delta", "one_se", "t_test"]
SIGNIFICANCE = 0.05


def within_one_se(curve: Curve, cautious: bool = False) -> tuple[int, float]:
    """The position of the smallest size whose mean is within one standard error of the best, and the line's score.

    `cautious` draws the line at the lowest mean plus one standard error of the loss, wherever that is.
    """
    loss = curve.measure.loss(curve.mean)
    bound = loss + curve.se
    line = bound.min() if cautious else bound[loss.argmin()]
    within = np.flatnonzero(loss <= line + 1e-12 * abs(line))
    return int(within[curve.sizes[within].argmin()]), float(curve.measure.loss(line))


def is_worthwhile(stop: Stop, delta: float, smaller: np.ndarray, larger: np.ndarray) -> bool:
    """Whether one more feature gains enough, given each fold's loss without it and with it."""
    gains = smaller - larger
    if stop == "delta":
        needed = delta
    elif stop == "one_se":
        needed = float(standard_error(larger))
    else:
        # One-sided, with Nadeau and Bengio's correction of the variance for training sets that overlap.
        folds = len(gains)
        needed = stdtrit(folds - 1, 1 - SIGNIFICANCE) * gains.std(ddof=1) * np.sqrt(1 / folds + 1 / (folds - 1))
    return bool(gains.mean() >= needed and gains.mean() > 1e-12 * np.abs(smaller).max())
