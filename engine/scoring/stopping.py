"""Rules for how many features to keep."""

import numpy as np

from engine.results import Curve


def within_one_se(curve: Curve, cautious: bool = False) -> tuple[int, float]:
    """The position of the smallest size whose mean is within one standard error of the best, and the line's score.

    `cautious` draws the line at the lowest mean plus one standard error of the loss, wherever that is.
    """
    loss = curve.measure.loss(curve.mean)
    bound = loss + curve.se
    line = bound.min() if cautious else bound[loss.argmin()]
    within = np.flatnonzero(loss <= line + 1e-12 * abs(line))
    return int(within[curve.sizes[within].argmin()]), float(curve.measure.loss(line))
