"""Linear support vector machines on many rows, solved for their weights. See `svm` for the problem.

This is the method of multipliers. Each round rounds off the hinge's corner over a band around the last dual values and
minimises that by Newton's method, whose Hessian needs only the few rows in the band. The rounds end at the exact hinge.
"""

from collections.abc import Callable

import numpy as np

from featurelens.base.threads import blocks, kernel, parallel_map
from featurelens.numerics.svm import Eliminator, Machines

TOLERANCE = 1e-8  # of the margins
MAX_STEPS = 2000
MAX_SHARPNESS = 1e5  # the inverse of the band's width
CELLS = 4_000_000  # numbers handled between checks for Stop

_fast = kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})


class PrimalEliminator(Eliminator):
    resolution = 1e-6

    def __init__(self, columns: np.ndarray, starts: np.ndarray, machines: Machines, check: Callable[[], None]) -> None:
        super().__init__(columns, starts, machines, check)
        self._duals = np.zeros(len(machines.rows))
        self._weights = np.zeros((len(machines.offsets) - 1, len(columns) + 1))  # the intercept is last

    def _weigh(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        features = np.flatnonzero(self.held)
        used = self.columns_of(features)
        parallel_map(lambda machine: self._fit(machine, used), range(len(self._weights)))
        squares = self.variances * (self._weights[:, :-1] ** 2).sum(axis=0)
        return features, np.sqrt(np.add.reduceat(squares, self.starts[:-1]))[features]

    def _forget(self, features: np.ndarray) -> None:
        self._weights[:, self.columns_of(features)] = 0

    def _fit(self, machine: int, used: np.ndarray) -> None:
        offsets, rows, targets, low, high, tube = self.machines
        own, places = slice(offsets[machine], offsets[machine + 1]), np.append(used, -1)
        X = np.ones((len(places), own.stop - own.start))
        for part in blocks(len(used), CELLS // X.shape[1]):
            self.check()
            _gather(self.columns, used[part], rows[own], X[part])
        weights = self._weights[machine, places]
        _minimize(X, targets[own], (low[own], high[own], tube), weights, self._duals[own], self.check)
        self._weights[machine, places] = weights


def _minimize(
    X: np.ndarray,
    targets: np.ndarray,
    limits: tuple[np.ndarray, np.ndarray, float],
    weights: np.ndarray,
    duals: np.ndarray,
    check: Callable[[], None],
) -> None:
    """Move the weights and dual values to the optimum. The last of the columns X is the intercept's."""
    ridge = np.append(np.ones(len(X) - 1), 0.0)
    errors, dual_weights = targets - weights @ X, X @ duals
    trial, band = duals.copy(), np.empty(len(duals), np.intp)
    sharpness = 1.0
    for _ in range(MAX_STEPS):
        check()
        size, shift = _update_duals(X, errors, duals, sharpness, *limits, trial, dual_weights, band)
        gradient = ridge * weights - dual_weights
        step = _newton_step(X, band[:size], sharpness, gradient, check)
        moves = step @ X
        slope, curvature = step @ gradient, step @ (ridge * step)
        share = _line_search(errors, moves, duals, trial, sharpness, *limits, slope, curvature)
        weights += share * step
        if -slope <= 0.1 * shift / sharpness + 1e-20 * len(duals):  # near enough, for how far the duals still move
            size, shift = _update_duals(X, errors, duals, sharpness, *limits, trial, dual_weights, band)
            duals[:] = trial
            if shift <= (TOLERANCE * sharpness) ** 2 * max(size, 1):
                return
            sharpness = min(3 * sharpness, MAX_SHARPNESS)


def _newton_step(
    X: np.ndarray, band: np.ndarray, sharpness: float, gradient: np.ndarray, check: Callable[[], None]
) -> np.ndarray:
    """Solved among the columns or among the band's rows, whichever are fewer."""
    size = len(band)
    if not size:  # nothing then bends the loss along the intercept, and the line search sets the length
        return -gradient
    if len(X) <= size + 30:
        hessian = np.eye(len(X))
        hessian[-1, -1] = 0
        for part in blocks(size, min(CELLS // len(X), 250 * CELLS // len(X) ** 2 + 100)):
            check()
            rows = X.take(band[part], axis=1)
            hessian += sharpness * (rows @ rows.T)
        return -np.linalg.solve(hessian, gradient)
    rows = X[:-1].take(band, axis=1)
    system = np.ones((size + 1, size + 1))
    system[:-1, :-1], system[-1, -1] = rows.T @ rows + np.eye(size) / sharpness, 0
    solution = np.linalg.solve(system, np.append(gradient[:-1] @ rows, gradient[-1]))
    return np.append(rows @ solution[:-1] - gradient[:-1], solution[-1])


@kernel
def _gather(columns: np.ndarray, used: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(used)):
        column = columns[used[j]]
        for i in range(len(rows)):
            out[j, i] = column[np.uintp(rows[i])]


@_fast
def _dual(error: float, centre: float, sharpness: float, low: float, high: float, tube: float) -> float:
    """The slope of the rounded hinge."""
    value = centre + sharpness * error
    return min(max(value - sharpness * tube, 0.0), high) + max(min(value + sharpness * tube, 0.0), low)


@_fast
def _update_duals(
    X: np.ndarray,
    errors: np.ndarray,
    centres: np.ndarray,
    sharpness: float,
    low: np.ndarray,
    high: np.ndarray,
    tube: float,
    duals: np.ndarray,
    dual_weights: np.ndarray,
    band: np.ndarray,
) -> tuple[int, float]:
    """Update `duals`, `dual_weights` = X @ duals and `band`. Returns the band's size and the duals' squared shift."""
    size, shift, changed = 0, 0.0, 0
    rows, changes = np.empty(len(errors) + 1, np.uintp), np.empty(len(errors) + 1)
    for i in range(len(errors)):
        value = _dual(errors[i], centres[i], sharpness, low[i], high[i], tube)
        shift += (value - centres[i]) ** 2
        rows[changed], changes[changed], band[size] = i, value - duals[i], i
        changed += value != duals[i]
        size += (low[i] < value) & (value < high[i]) & (value != 0)
        duals[i] = value
    for j in range(len(X)):
        total = 0.0
        for i in range(changed):
            total += changes[i] * X[j, rows[i]]
        dual_weights[j] += total
    return size, shift


@_fast
def _line_search(
    errors: np.ndarray,
    moves: np.ndarray,
    centres: np.ndarray,
    duals: np.ndarray,
    sharpness: float,
    low: np.ndarray,
    high: np.ndarray,
    tube: float,
    slope: float,
    curvature: float,
) -> float:
    """The share of a step at which the loss has about stopped falling. The errors are moved there."""
    near, far, near_slope, far_slope, share = 0.0, 1.0, slope, 0.0, 1.0
    for attempt in range(60):
        value = slope + share * curvature
        for i in range(len(errors)):
            dual = _dual(errors[i] - share * moves[i], centres[i], sharpness, low[i], high[i], tube)
            value -= moves[i] * (dual - duals[i])
        if slope >= 0 or (value <= -1e-3 * slope and (not attempt or value >= 0.1 * slope)):
            break
        if value > 0:
            far, far_slope, near_slope = share, value, near_slope / 2 if attempt else near_slope
        else:
            near, near_slope, far_slope = share, value, far_slope / 2
        share = near + (far - near) * near_slope / (near_slope - far_slope)
    for i in range(len(errors)):
        errors[i] -= share * moves[i]
    return share
