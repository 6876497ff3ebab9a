"""The group lasso at one penalty, by proximal Newton steps whose quadratic models are solved by FISTA."""

from collections.abc import Callable

import numpy as np

from featurelens.base.threads import CORES, blocks, kernel, parallel_map
from featurelens.numerics.logistic_kernels import column_products, evaluate, new_room

TOLERANCE = 1e-5  # of the gradient, relative to the penalty
MAX_DENSE = 700  # weights; the Hessian of more is applied through the data
MAX_NEWTON_STEPS = 50
MAX_INNER_STEPS = 5000
MOST_TOGETHER = 8  # parts of a Hessian in memory at once
CELLS = 1_000_000  # numbers handled between checks for Stop

# FISTA's state has a row for each of these.
_BEST, _BEST_GRADIENT, _AHEAD, _AHEAD_GRADIENT, _TRIAL, _METRIC = range(6)

_fast = kernel(fastmath={"reassoc", "contract"})


class GroupLasso:
    """The mean loss plus the penalty times the sum of each feature's norm, over its columns and the classes.

    `table` is columns × rows: all ones, then centred columns, of which feature f owns `starts[f]` to `starts[f + 1]`,
    counted without the ones. `classes` is 0 for least squares. Weights and gradients are columns × outputs.
    """

    def __init__(
        self,
        table: np.ndarray,
        starts: np.ndarray,
        y: np.ndarray,
        classes: int,
        check: Callable[[], None],
        tolerance: float = TOLERANCE,
    ) -> None:
        self.tolerance, self._widths = tolerance, np.diff(starts)
        self._table, self._starts, self._y, self._classes, self._check = table, starts, y.astype(float), classes, check
        self._outputs = classes if classes > 2 else 1
        self._truth = 1.0 * (y == np.arange(classes)[:, None]) if classes > 2 else self._y[None]
        self._fitted = np.empty(self._truth.shape)
        # The Hessian only sets the pace. Single precision doubles that, where the cost grows with the classes squared.
        self._precision: np.dtype = np.dtype(np.float32 if classes > 2 else np.float64)
        self._used, self._hessian, self._chances = np.zeros(0, np.intp), np.zeros((0, 0)), self._fitted

    def start(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights and gradient without any feature."""
        weights, mean = np.zeros((len(self._table), self._outputs)), self._truth.mean(axis=1)
        weights[0] = mean if not self._classes else np.log(mean if self._classes > 2 else mean / (1 - mean))
        self._fitted[:] = mean[:, None]
        return weights, self._whole_gradient()

    def products(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Feature by feature."""
        return np.add.reduceat(np.einsum("ij,ij->i", a[1:], b[1:]), self._starts[:-1])

    def norms(self, weights: np.ndarray) -> np.ndarray:
        return np.sqrt(self.products(weights, weights))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each feature's value for each of its columns."""
        return np.repeat(values, self._widths)[:, None]

    def solve(self, all_weights: np.ndarray, playing: np.ndarray, penalty: float) -> np.ndarray:
        """Move the weights of the features in play to their optimum, and return the gradient of all."""
        used = np.append(0, np.flatnonzero(self.spread(playing)) + 1)
        bounds = np.cumsum([0, 1, *self._widths[playing].tolist()]) * self._outputs
        weights = all_weights[used].reshape(-1)
        loss, gradient = self._evaluate(used, weights)
        size, error = _judge(weights, gradient, bounds, penalty)
        stale = False
        for _ in range(MAX_NEWTON_STEPS):
            if error <= self.tolerance * penalty:
                break
            goal, before, last_error = max(0.03 * error, 0.5 * self.tolerance * penalty), loss + penalty * size, error
            step = self._minimize_model(used, weights, gradient, bounds, penalty, goal, stale) - weights
            for share in 0.5 ** np.arange(30):
                loss, gradient = self._evaluate(used, trial := weights + share * step)
                size, error = _judge(trial, gradient, bounds, penalty)
                if loss + penalty * size <= before + 1e-12:
                    break
            if stale and error > 0.9 * last_error and error < 1000 * TOLERANCE * penalty:
                weights = trial  # what is left lies between features too alike to tell apart
                break
            weights, stale = trial, error > 0.3 * last_error
        all_weights[used] = weights.reshape(len(used), -1)
        return self._whole_gradient()

    def _evaluate(self, used: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        self._check()
        n, gradient = len(self._y), np.empty(len(weights))
        if self._classes:
            loss = evaluate(self._table, self._y, used, weights, self._fitted, gradient, 0, new_room(self._outputs))
            slopes = weights[self._outputs :]  # whose ridge penalty is no part of the lasso
            gradient[self._outputs :] -= slopes
            return (loss - slopes @ slopes / 2) / n, gradient / n
        X = self._table[used]
        self._fitted[0] = weights @ X
        residuals = self._fitted[0] - self._y
        return residuals @ residuals / (2 * n), X @ residuals / n

    def _whole_gradient(self) -> np.ndarray:
        residuals = self._fitted - self._truth

        def of_columns(part: slice) -> np.ndarray:
            self._check()
            return column_products(self._table[part], residuals)

        return np.vstack(parallel_map(of_columns, blocks(len(self._table), max(CELLS // len(self._y), 16)))) / len(
            self._y
        )

    def _minimize_model(
        self,
        used: np.ndarray,
        weights: np.ndarray,
        gradient: np.ndarray,
        bounds: np.ndarray,
        penalty: float,
        goal: float,
        stale: bool,
    ) -> np.ndarray:
        """The minimum of the quadratic model at these weights, with the penalty, to a gradient error of `goal`."""
        dense, p = len(weights) <= min(MAX_DENSE, 2 * len(self._y)) or not self._classes, self._fitted
        if dense:
            self._update_hessian(used, stale)
            diagonal = np.diag(self._hessian).astype(float)
        else:
            X, p = (self._table[used] / np.sqrt(len(self._y))).astype(self._precision), p.astype(self._precision)
            diagonal = (X**2 @ (p * (1 - p)).T).reshape(-1).astype(float)
        metric = np.repeat(np.maximum.reduceat(diagonal, bounds[:-1]), np.diff(bounds)) + 1e-12
        state, pace = np.array([weights, gradient, weights, gradient, weights, metric]), np.ones(2)
        _advance(state, pace, gradient, bounds, penalty)
        burst = min(1 + 50 * CELLS // len(weights) ** 2, MAX_INNER_STEPS) if dense else 1
        for _ in range(MAX_INNER_STEPS // burst):
            self._check()
            if dense:
                error = _advance_dense(state, pace, self._hessian, weights, gradient, bounds, penalty, goal, burst)
            else:
                moves = p * ((state[_TRIAL] - weights).reshape(len(used), -1).T.astype(X.dtype) @ X)
                moves -= p * moves.sum(axis=0)
                error = _advance(state, pace, gradient + (X @ moves.T).reshape(-1), bounds, penalty)
            if error <= goal:
                break
        return state[_BEST]

    def _update_hessian(self, used: np.ndarray, stale: bool) -> None:
        """Make the Hessian that of these columns. Unless it is `stale`, only those that have joined are worked out."""
        if not stale and np.array_equal(used, self._used):
            return
        known = np.isin(used, self._used, kind="table")
        if stale or (~known).sum() * self._outputs > known.sum():
            self._chances = self._fitted.astype(self._precision)
            self._used, self._hessian = used, self._whole_hessian(used)
            return
        kept = np.repeat(np.isin(self._used, used, kind="table"), self._outputs)
        old, hessian = np.repeat(known, self._outputs), np.empty((len(used) * self._outputs,) * 2, self._precision)
        hessian[np.outer(old, old)] = self._hessian[np.outer(kept, kept)]
        if not known.all():
            hessian[:, ~old] = self._hessian_columns(used, used[~known])
            hessian[~old] = hessian[:, ~old].T
        self._used, self._hessian = used, hessian

    def _whole_hessian(self, used: np.ndarray) -> np.ndarray:
        outputs, size = self._outputs, len(used) * self._outputs

        def of_rows(rows: slice) -> np.ndarray:
            X, p = self._table[used, rows].astype(self._precision, copy=False), self._chances[:, rows]
            if outputs == 1:
                X *= np.sqrt(p * (1 - p)) if self._classes else 1
                return X @ X.T
            weighted = (X[:, None] * p).reshape(size, -1)
            hessian, within = -(weighted @ weighted.T), weighted @ X.T
            for k in range(outputs):
                hessian[k::outputs, k::outputs] += within[k::outputs]
            return hessian

        return self._mean_over_rows(of_rows, size)

    def _hessian_columns(self, used: np.ndarray, new: np.ndarray) -> np.ndarray:
        outputs, same = self._outputs, np.eye(self._outputs, dtype=self._precision)[:, :, None]

        def of_rows(rows: slice) -> np.ndarray:
            X, joining = (self._table[columns, rows].astype(self._precision, copy=False) for columns in (used, new))
            p = self._chances[:, rows]
            covariances = p[:, None] * (same - p) if self._classes else same
            weighted = (covariances[:, None] * joining[:, None]).reshape(outputs * len(new) * outputs, -1)
            return (X @ weighted.T).reshape(len(used) * outputs, -1)

        return self._mean_over_rows(of_rows, len(used) + len(new) * outputs**2)

    def _mean_over_rows(self, sums: Callable[[slice], np.ndarray], width: int) -> np.ndarray:
        """`sums` gives a matrix for some rows, and handles `width` numbers a row."""
        parts, total = blocks(len(self._y), CELLS // 2 // width), np.zeros(1, self._precision)
        for wave in blocks(len(parts), min(CORES, MOST_TOGETHER)):
            self._check()
            total = sum(parallel_map(sums, parts[wave]), total)
        return total / len(self._y)


@_fast
def _judge(weights: np.ndarray, gradient: np.ndarray, bounds: np.ndarray, penalty: float) -> tuple[float, float]:
    """The sum of the features' norms, and the worst error in one's gradient. Group 0 is the intercept."""
    size = worst = 0.0
    for g in range(len(bounds) - 1):
        norm = error = 0.0
        for p in range(bounds[g], bounds[g + 1] if g else 0):
            norm += weights[p] ** 2
        norm = np.sqrt(norm)
        for p in range(bounds[g], bounds[g + 1]):
            error += (gradient[p] + (penalty * weights[p] / norm if norm else 0.0)) ** 2
        size, worst = size + norm, max(worst, np.sqrt(error) - (penalty if g and not norm else 0.0))
    return size, worst


@_fast
def _advance(state: np.ndarray, pace: np.ndarray, gradient: np.ndarray, bounds: np.ndarray, penalty: float) -> float:
    """Take the model's gradient at the trial point and set the next. Returns the gradient's error, if the trial held.

    `pace` is the curvature allowed for, in units of the metric, and the momentum's age.
    """
    best, best_gradient, trial, metric = state[_BEST], state[_BEST_GRADIENT], state[_TRIAL], state[_METRIC]
    ahead, ahead_gradient = state[_AHEAD], state[_AHEAD_GRADIENT]
    curvature = length = onward = error = 0.0
    for p in range(len(trial)):
        move, change = trial[p] - ahead[p], gradient[p] - ahead_gradient[p]
        curvature += move * change
        length += move * metric[p] * move
        onward += move * metric[p] * (trial[p] - best[p])
        error += (change - pace[0] * metric[p] * move) ** 2
    if curvature > pace[0] * length:
        pace[0], error = 2 * pace[0], np.inf
    else:
        pace[0], pace[1] = 0.97 * pace[0], pace[1] + 1 if onward > 0 else 1
        momentum = (pace[1] - 1) / (pace[1] + 2)
        for p in range(len(trial)):
            ahead[p] = trial[p] + momentum * (trial[p] - best[p])
            ahead_gradient[p] = gradient[p] + momentum * (gradient[p] - best_gradient[p])
            best[p], best_gradient[p] = trial[p], gradient[p]
    for g in range(len(bounds) - 1):
        rate, norm = 1 / (pace[0] * metric[bounds[g]]), 0.0
        for p in range(bounds[g], bounds[g + 1]):
            trial[p] = ahead[p] - rate * ahead_gradient[p]
            norm += trial[p] ** 2
        norm, cut = np.sqrt(norm), rate * penalty if g else 0.0
        shrink = 1 - cut / norm if norm > cut else 0.0
        for p in range(bounds[g], bounds[g + 1]):
            trial[p] *= shrink
    return np.sqrt(error)


@_fast
def _advance_dense(
    state: np.ndarray,
    pace: np.ndarray,
    hessian: np.ndarray,
    origin: np.ndarray,
    origin_gradient: np.ndarray,
    bounds: np.ndarray,
    penalty: float,
    goal: float,
    steps: int,
) -> float:
    gradient, shift, error = np.empty(len(origin)), np.empty(len(origin), hessian.dtype), np.inf
    for _ in range(steps):
        for p in range(len(origin)):
            shift[p] = state[_TRIAL, p] - origin[p]
        change = np.dot(hessian, shift)
        for p in range(len(origin)):
            gradient[p] = origin_gradient[p] + change[p]
        error = _advance(state, pace, gradient, bounds, penalty)
        if error <= goal:
            break
    return error
