"""Logistic regression with a unit ridge penalty, from the products of a few hundred rows with one another.

The weights are a sum of the rows, each times its dual weight. Conjugate gradients (Polak-Ribière) then need one product
with the rows' Gram matrix per step, and no Hessian. That suits small columns, where the penalty damps the problem.
Arrays are classes × rows. Of two classes, the first keeps an output of 0.
"""

import numpy as np

from featurelens.base.threads import inner_kernel, kernel

GOAL = 1e-10  # of the gradient's squared length
JITTER = 1e-9  # outweighs the rounding that would give a singular Gram matrix negative eigenvalues
SLOPE_LEFT = 0.05  # the share of its first slope at which a search along a line ends
MAX_STEPS, MAX_TRIALS = 5000, 50

_FAST = {"reassoc", "contract"}


def fit_dual(columns: np.ndarray, y: np.ndarray, classes: int, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights, columns × classes, and intercepts, for centred columns × rows."""
    gram = columns.T @ columns
    gram /= penalty
    gram += 1  # a column of ones, for the intercept
    gram[np.diag_indices(len(y))] += JITTER
    indicators = 1.0 * (y == np.arange(classes)[:, None])
    duals, margins = _descend(gram, indicators, np.zeros((7, classes, len(y))))
    return columns @ duals.T / penalty, margins.mean(axis=1)


@kernel(fastmath=_FAST)
def _descend(gram: np.ndarray, indicators: np.ndarray, zeros: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dual weights and the margins at the optimum. `zeros` is room for seven arrays.

    The duals stay centred, which leaves the intercept out of the penalty.
    """
    classes, rows = indicators.shape
    duals, margins, chances, gradient = zeros[0], zeros[1], zeros[2], zeros[3]
    image, direction, motion = zeros[4], zeros[5], zeros[6]  # `motion` is the direction's effect on the margins
    moving, last_square = range(1 if classes == 2 else 0, classes), np.inf
    _softmax(margins, chances)
    for _ in range(MAX_STEPS):
        square = overlap = 0.0
        for k in moving:
            for i in range(rows):
                gradient[k, i] = chances[k, i] - indicators[k, i] + duals[k, i]
                overlap += gradient[k, i] * image[k, i]
        for i in range(rows):
            for k in moving:
                total = 0.0
                for j in range(rows):
                    total += gram[i, j] * gradient[k, j]
                image[k, i] = total
                square += gradient[k, i] * total
        if square < GOAL:
            break
        momentum, last_square = max(square - overlap, 0.0) / last_square, square
        for k in moving:
            mean = 0.0
            for i in range(rows):
                mean += gradient[k, i] / rows
            for i in range(rows):
                direction[k, i] = momentum * direction[k, i] - (gradient[k, i] - mean)
                motion[k, i] = momentum * motion[k, i] - image[k, i]
        _search_line(indicators, direction, motion, duals, margins, chances)
    return duals, margins


@inner_kernel(fastmath=_FAST)
def _search_line(
    indicators: np.ndarray,
    direction: np.ndarray,
    motion: np.ndarray,
    duals: np.ndarray,
    margins: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Move the last three to near the line's lowest loss: by Newton's steps, or by halves where those overshoot."""
    classes, rows = margins.shape
    place, low, high, enough = 0.0, -np.inf, np.inf, 0.0
    for _ in range(MAX_TRIALS):
        slope = curvature = 0.0
        for i in range(rows):
            mean = 0.0
            for k in range(classes):
                slope += (chances[k, i] - indicators[k, i] + duals[k, i]) * motion[k, i]
                curvature += (chances[k, i] * motion[k, i] + direction[k, i]) * motion[k, i]
                mean += chances[k, i] * motion[k, i]
            curvature -= mean * mean
        if abs(slope) <= enough:
            return
        enough = enough or SLOPE_LEFT * abs(slope)
        low, high = (place, high) if slope < 0 else (low, place)
        step = -slope / max(curvature, 1e-9 * abs(slope))
        if not low < place + step < high:
            step = (low + high) / 2 - place
        place += step
        for k in range(classes):
            for i in range(rows):
                duals[k, i] += step * direction[k, i]
                margins[k, i] += step * motion[k, i]
        _softmax(margins, chances)


@inner_kernel(fastmath=_FAST)
def _softmax(margins: np.ndarray, chances: np.ndarray) -> None:
    classes, rows = margins.shape
    for i in range(rows):
        top, total = margins[0, i], 0.0
        for k in range(1, classes):
            top = max(top, margins[k, i])
        for k in range(classes):
            chances[k, i] = 1.0 if margins[k, i] == top else np.exp(margins[k, i] - top)
            total += chances[k, i]
        for k in range(classes):
            chances[k, i] /= total
