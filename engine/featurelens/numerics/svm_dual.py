"""Linear support vector machines on few rows, solved through their Gram matrix. See `svm` for the problem."""

from collections.abc import Callable

import numpy as np

from featurelens.base.threads import blocks, kernel
from featurelens.numerics.svm import Eliminator, Machines

TOLERANCE = 1e-9  # of the margins
WORK = 5e7  # multiply-adds between checks for Stop

_fast = kernel(fastmath={"reassoc", "contract"})


class DualEliminator(Eliminator):
    """A removal subtracts from the Gram matrix, and the dual values that were optimal stay feasible and close."""

    resolution = 1e-11

    def __init__(self, columns: np.ndarray, starts: np.ndarray, machines: Machines, check: Callable[[], None]) -> None:
        super().__init__(columns, starts, machines, check)
        self._gram = np.zeros((columns.shape[1], columns.shape[1]))
        self._update(np.arange(len(columns)), 1.0)
        self._duals = np.zeros(len(machines.rows))
        # Far more than a fit needs. It ends one that rounding errors keep just short of the tolerance.
        self._rounds = 20 + int(100 * (np.diff(machines.offsets) ** 3.0).sum() / WORK)
        self._parts = blocks(len(self.held), int(WORK / len(self._duals)))
        self._before = self._duals.copy()
        self._lengths = np.sqrt(np.add.reduceat(self.variances**2, starts[:-1]) * columns.shape[1])
        # Lower bounds of the strengths, so that a step need not measure features that cannot be the weakest.
        self._floors = np.zeros(len(self.held))

    def _weigh(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        machines, done = self.machines, 0
        for _ in range(self._rounds):
            self.check()
            if (done := _solve(self._gram, *machines, self._duals, done)) == len(machines.offsets) - 1:
                break
        _lower_floors(self._floors, self._lengths, self._before, self._duals)
        fitted = self.columns, self.variances, self.starts, machines.offsets, machines.rows, self._duals, self._floors
        found = []
        for part in self._parts:
            self.check()
            found.append(_measure(*fitted, part.start, part.stop, self.resolution if count == 1 else np.inf))
        features = np.concatenate(found) if len(found) > 1 else found[0]
        return features, self._floors[features]

    def _forget(self, features: np.ndarray) -> None:
        self._floors[features] = np.inf
        if len(features) > 2:
            self._update(self.columns_of(features), -1.0)
            return
        for feature in features.tolist():
            _subtract_products(self._gram, self.columns[self.starts[feature] : self.starts[feature + 1]])

    def _update(self, columns: np.ndarray, sign: float) -> None:
        for part in blocks(len(columns), int(20 * WORK / self._gram.size)):
            self.check()
            X = self.columns[columns[part]]
            self._gram += sign * (X.T @ X)


@_fast
def _subtract_products(gram: np.ndarray, columns: np.ndarray) -> None:
    for c in range(len(columns)):
        for i in range(len(gram)):
            value = columns[c, i]
            for j in range(len(gram)):
                gram[i, j] -= value * columns[c, j]


@_fast
def _measure(
    columns: np.ndarray,
    variances: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    duals: np.ndarray,
    floors: np.ndarray,
    first: int,
    stop: int,
    leeway: float,
) -> np.ndarray:
    """The features from `first` to `stop` that are within `leeway` of the weakest. Their floors become exact."""
    ceiling, found, measured = np.inf, 0, np.empty(stop - first, np.intp)
    for f in range(np.uintp(first), np.uintp(stop)):
        if floors[f] >= ceiling:
            continue
        squares = 0.0
        for c in range(starts[f], starts[f + 1]):
            for m in range(len(offsets) - 1):
                weight = 0.0
                if len(offsets) == 2:  # a single machine has all rows in order
                    for i in range(len(duals)):
                        weight += duals[i] * columns[c, i]
                else:
                    for entry in range(np.uintp(offsets[m]), np.uintp(offsets[m + 1])):
                        weight += duals[entry] * columns[c, np.uintp(rows[entry])]
                squares += variances[c] * weight**2
        floors[f], measured[found] = np.sqrt(squares), f
        ceiling = min(ceiling, 1.000001 * floors[f] + leeway)
        found += floors[f] < ceiling
    tied = 0
    for place in range(found):
        measured[tied] = measured[place]
        tied += floors[measured[place]] < ceiling
    return measured[:tied]


@_fast
def _lower_floors(floors: np.ndarray, lengths: np.ndarray, before: np.ndarray, duals: np.ndarray) -> None:
    """A strength changes by at most the feature's length times the distance that the dual values have moved."""
    squares = 0.0
    for i in range(len(duals)):
        squares += (duals[i] - before[i]) ** 2
        before[i] = duals[i]
    for f in range(len(floors)):
        floors[f] -= lengths[f] * np.sqrt(squares)


@_fast
def _move(gram: np.ndarray, i: int, value: float, duals: np.ndarray, errors: np.ndarray) -> None:
    change, duals[i] = value - duals[i], value
    for j in range(len(errors)):
        errors[j] -= change * gram[i, j]


@_fast
def _pair_step(
    gram: np.ndarray, low: np.ndarray, high: np.ndarray, tube: float, duals: np.ndarray, errors: np.ndarray
) -> bool:
    """Raise the dual value that gains most, and lower its best partner. False if no pair gains."""
    up, down, top, best, step = -1, -1, -np.inf, 0.0, 0.0
    for i in range(len(duals)):
        gain = errors[i] - (tube if duals[i] >= 0 else -tube)
        if gain > top and duals[i] < high[i]:
            up, top = i, gain
    for j in range(len(duals)):
        gap = top - errors[j] + (tube if duals[j] > 0 else -tube)
        if gap > TOLERANCE and duals[j] > low[j]:
            curvature = max(gram[up, up] + gram[j, j] - 2 * gram[up, j], 1e-12)
            if gap * gap > best * curvature:
                down, best, step = j, gap * gap / curvature, gap / curvature
    if down < 0:
        return False
    ceiling, floor = 0.0 if duals[up] < 0 else high[up], 0.0 if duals[down] > 0 else low[down]
    rise, fall = ceiling - duals[up], duals[down] - floor
    step = min(step, rise, fall)
    _move(gram, up, ceiling if step == rise else duals[up] + step, duals, errors)
    _move(gram, down, floor if step == fall else duals[down] - step, duals, errors)
    return True


@_fast
def _newton_step(
    gram: np.ndarray, low: np.ndarray, high: np.ndarray, tube: float, duals: np.ndarray, errors: np.ndarray
) -> tuple[int, bool]:
    """Move the values between their limits toward their joint optimum: how many, and whether one met a limit."""
    free, size = np.empty(len(duals), np.intp), -1
    for i in range(len(duals)):
        if low[i] < duals[i] < high[i] and duals[i] != 0:
            size += 1
            free[size] = i
    if size < 1:
        return 0, False
    last = free[size]  # it makes up for the others, so that the sum stays 0
    lower, step, inverses = np.empty((size, size)), np.zeros(size + 1), np.empty(size)
    for p in range(size):
        i, pivot = free[p], 1.0
        ridge = 1e-11 * (gram[i, i] + 1)
        for q in range(p + 1):
            total = gram[i, free[q]] - gram[i, last] - gram[last, free[q]] + gram[last, last]
            for r in range(q):
                total -= lower[p, r] * lower[q, r]
            if q == p:  # the ridge keeps nearly dependent rows solvable, unless rounding errors outweigh it
                pivot = max(total, 0.0) + ridge
                inverses[p] = 1 / np.sqrt(total + ridge) if total > -ridge / 2 else 0.0
            lower[p, q] = total * inverses[q]
        total = errors[i] - errors[last] - tube * (np.sign(duals[i]) - np.sign(duals[last]))
        for r in range(p):
            total -= lower[p, r] * step[r]
        if pivot < 100 * ridge and abs(total) > (1e-6 if inverses[p] else TOLERANCE):
            # This row depends on those before it, yet cannot share their margin: go until one of them meets a limit.
            size, free[p + 1], inverses[p], step[p] = p + 1, last, 1.0, total / pivot
            break
        step[p] = total * inverses[p]
    for p in range(size - 1, -1, -1):
        step[p] = value = step[p] * inverses[p]
        step[size] -= value
        for r in range(p):
            step[r] -= lower[p, r] * value
    return size, _go_until_a_limit(gram, low, high, free[: size + 1], step, duals, errors)


@_fast
def _go_until_a_limit(
    gram: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    free: np.ndarray,
    step: np.ndarray,
    duals: np.ndarray,
    errors: np.ndarray,
) -> bool:
    """Take as much of the step as keeps the free values within their limits. Whether one of them met its limit."""
    share, blocking, limit = 1.0, -1, 0.0
    for p in range(len(free)):
        i = free[p]
        end = 0.0 if step[p] * duals[i] < 0 else high[i] if step[p] > 0 else low[i]
        if abs(end - duals[i]) < share * abs(step[p]):
            share, blocking, limit = (end - duals[i]) / step[p], p, end
    for p in range(len(free)):
        _move(gram, free[p], limit if p == blocking else duals[free[p]] + share * step[p], duals, errors)
    return blocking >= 0


@_fast
def _solve(
    whole: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    tube: float,
    all_duals: np.ndarray,
    first: int,
) -> int:
    """Work on the machines from `first` for a while, and return the first that is not yet at its optimum.

    Pair steps find which rows are on the margin, and Newton steps put them there exactly.
    """
    work = 0.0
    for m in range(first, len(offsets) - 1):
        start, stop = offsets[m], offsets[m + 1]
        n, gram, duals = stop - start, whole, all_duals[start:stop]
        if n < len(whole):
            gram = np.empty((n, n))
            for i in range(n):
                for j in range(n):
                    gram[i, j] = whole[rows[start + i], np.uintp(rows[start + j])]
        low, high, errors = lows[start:stop], highs[start:stop], np.empty(n)
        for i in range(n):
            total = targets[start + i]
            for j in range(n):
                total -= gram[i, j] * duals[j]
            errors[i] = total
        unsolved, rounds = True, 0
        while unsolved:
            if work > WORK:
                return m
            # A pair step may free the very value that cut a Newton step short, so a slow fit takes more in a row.
            rounds, size = rounds + 1, 0
            for _ in range(1 + rounds // 3):
                size, cut_short = _newton_step(gram, low, high, tube, duals, errors)
                work += size**3 / 6 + size * n
                if not cut_short:
                    break
            pairs = 2 + size // 4 + size**3 // (200 * n)
            work += 20 * n * pairs
            while pairs and unsolved:
                unsolved, pairs = _pair_step(gram, low, high, tube, duals, errors), pairs - 1
        work += n * n
    return len(offsets) - 1
