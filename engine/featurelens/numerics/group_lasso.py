"""The group lasso path of least squares and of logistic regression, followed from one entry to the next.

A feature enters where the norm of its gradient reaches the penalty. The path steps to just past the next
such crossing, and the gradients at both ends of the step then place it closely.
"""

from collections.abc import Callable

import numpy as np

from featurelens.numerics.proximal import TOLERANCE, GroupLasso

STRIDE = 0.8  # the penalty's ratio from one point to the next where nothing enters
LEAST_FALL = 0.001
ONE_BY_ONE = 20  # so many features enter at points of their own; the next so many in twos, then in threes...


def entry_penalties(
    problem: GroupLasso,
    floor: float,
    most: int,
    report: Callable[[np.ndarray, np.ndarray], None],
    least_fall: float = LEAST_FALL,
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's penalty at first entry, 0 if it has none, and its gradient's norm where the path ends.

    The path ends once `most` have entered, or at `floor` times the first penalty. `report` gets both so far.
    Each step lowers the penalty by at least the share `least_fall`.
    """
    weights, gradient = problem.start()
    gradients = problem.norms(gradient)
    entries, penalty = np.zeros(len(gradients)), float(gradients.max())
    end, drift, slope = max(floor * penalty, 1e-10), np.zeros_like(weights), np.zeros_like(gradient)
    while penalty > end and (entered := int(np.count_nonzero(entries))) < min(most, len(entries)):
        report(entries, gradients)
        together, playing = 1 + entered // ONE_BY_ONE, problem.norms(weights) > 0
        forecast = _crossings(problem, gradient, slope, penalty)[entries == 0]
        highest = (1 - least_fall) * penalty
        target = max(_past(forecast, together, highest), STRIDE * penalty, end)
        found = np.zeros(len(entries))
        trial = weights + (penalty - target) * drift
        while True:
            new_gradient = problem.solve(trial, playing, target)
            drift, slope = (trial - weights) / (penalty - target), (new_gradient - gradient) / (penalty - target)
            gradients = problem.norms(new_gradient)
            missing = ~playing & (gradients > target * (1 + 10 * TOLERANCE))
            if not missing.any():
                break
            crossings, new = _crossings(problem, gradient, slope, penalty), missing & (entries == 0)
            nearer = _past(crossings[new], together, highest)
            if not found.any() and nearer > target * (1.001 if new.sum() > together else 1.03):
                trial, target = weights + (penalty - nearer) * drift, nearer
                continue
            if found.any():  # these were drawn in by the ones before them
                crossings = target + (crossings - target) * (found[found > 0].min() - target) / (penalty - target)
            found[new], playing = crossings[new], playing | missing
        entries += found * (problem.norms(trial) > 0)
        drift[1:] *= problem.spread(problem.norms(trial) > 0)
        weights, gradient, penalty = trial, new_gradient, target
    return entries, gradients


def _crossings(problem: GroupLasso, gradient: np.ndarray, slope: np.ndarray, penalty: float) -> np.ndarray:
    """Where each norm meets the penalty, if the gradient changes by `slope` as the penalty falls by 1; 0 if nowhere."""
    slack, closing = penalty**2 - problem.products(gradient, gradient), penalty + problem.products(gradient, slope)
    root = np.sqrt(np.maximum(closing**2 + slack * (problem.products(slope, slope) - 1), 0))
    return np.maximum(penalty - slack / np.maximum(closing + root, 1e-9 * penalty), 0)


def _past(crossings: np.ndarray, together: int, highest: float) -> float:
    """A penalty a little past the first `together` crossings and short of the next, up to `highest`."""
    first = np.sort(np.append(crossings, np.zeros(together + 1)))[::-1]
    last = first[max(min(together, int(np.count_nonzero(crossings))) - 1, 0)]
    return float(min(max(0.98 * last, (last + first[together]) / 2), highest))
