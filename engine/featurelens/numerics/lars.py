"""The exact lasso path of least squares, by least-angle regression."""

from collections.abc import Callable

import numpy as np

from featurelens.base.threads import blocks, kernel

DEPENDENT = 1e-10  # a column with less of its variance left by the active ones cannot join them


def entry_penalties(
    columns: np.ndarray, y: np.ndarray, floor: float, most: int, report: Callable[[np.ndarray, np.ndarray], None]
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's penalty at first entry, 0 if it has none, and the size of its gradient where the path ends.

    `columns` is columns × rows; they and `y` are centred. The path ends once `most` have entered, or at `floor` times
    the first penalty. `report` gets the penalties and gradients so far.
    """
    d, n = columns.shape
    gram, entries = None, np.zeros(d)
    if d <= min(n, 8 * most):
        gram = np.zeros((d, d))
        for part in blocks(n, 10**9 // d**2 + 200):
            report(entries, entries)
            gram += columns[:, part] @ columns[:, part].T / n
    gradients, barred = columns @ y / n, np.zeros(d, bool)
    joining = int(np.abs(gradients).argmax())
    penalty = abs(gradients[joining])
    end, size, entered, most = floor * penalty, 0, 0, min(most, d)
    active, weights = np.zeros(most, np.intp), np.zeros(most)
    held, root = np.empty((most, n if gram is None else d)), np.zeros((most, most))  # rootᵀ root inverts their Gram
    residuals, motion, length = y.copy(), np.zeros(n), 0.0
    rates, errors, longest = np.zeros(d), np.zeros((2, d)), np.sqrt(np.einsum("ij,ij->i", columns, columns).max())
    for _ in range(20 * most):
        if penalty <= max(end, 1e-10):
            break
        if joining >= 0:
            held[size] = columns[joining] if gram is None else gram[joining]
            active[size], weights[size], barred[joining] = joining, 0, True
            products = held[: size + 1] @ held[size] / n if gram is None else held[size, active[: size + 1]]
            if _join(root, products):
                entered += not entries[joining]
                size, entries[joining] = size + 1, entries[joining] or penalty
        if entered == most:
            break
        report(entries, gradients)
        direction = _direction(root, gradients, active[:size])
        if gram is None:
            _turn(residuals, motion, length, direction @ held[:size], longest, errors)
            _measure(columns, residuals, motion, barred, penalty, gradients, rates, errors)
        else:
            rates = direction @ held[:size]
        length, joining, leaving = _walk(gradients, rates, barred, weights, direction, penalty)
        penalty -= length
        if leaving >= 0:
            barred[:] = False
            size -= 1
            for array in (active, weights, held):
                array[leaving:size] = array[leaving + 1 : size + 1]
            barred[active[:size]] = True
            products = held[leaving:size] @ held[:size].T / n if gram is None else held[leaving:size, active[:size]]
            for place in range(leaving, size):
                _join(root, np.ascontiguousarray(products[place - leaving, : place + 1]))
    # The last stretch may go past the end, even to a perfect fit, where only rounding would order the gradients.
    excess = max(end - penalty, 0)
    if gram is None:
        return entries, np.abs(columns @ (residuals - (length - excess) * motion) / n)
    return entries, np.abs(gradients + excess * rates)


@kernel(fastmath={"reassoc", "contract"})
def _join(root: np.ndarray, products: np.ndarray) -> bool:
    """Give the root a row for a column with these products with the active ones and itself, if it is independent."""
    size = len(products) - 1
    row, left = root[size], products[size]
    for q in range(size):
        row[q] = 0.0
    for p in range(size):
        share = 0.0
        for q in range(p + 1):
            share += root[p, q] * products[q]
        left -= share**2
        for q in range(p + 1):
            row[q] -= share * root[p, q]
    row[size] = 1.0
    scale = 1 / np.sqrt(max(left, DEPENDENT))
    for q in range(size + 1):
        row[q] *= scale
    return left > DEPENDENT


@kernel(fastmath={"reassoc", "contract"})
def _direction(root: np.ndarray, gradients: np.ndarray, active: np.ndarray) -> np.ndarray:
    """How the active weights change as the penalty falls: the inverse of their Gram matrix times their signs."""
    signs, direction = np.empty(len(active)), np.zeros(len(active))
    for p in range(len(active)):
        signs[p], share = np.sign(gradients[active[p]]), 0.0
        for q in range(p + 1):
            share += root[p, q] * signs[q]
        for q in range(p + 1):
            direction[q] += share * root[p, q]
    return direction


@kernel
def _turn(
    residuals: np.ndarray, motion: np.ndarray, length: float, onward: np.ndarray, longest: float, errors: np.ndarray
) -> None:
    """Follow the `motion` for this length, make it the `onward` one, and widen the bounds of `_measure` to match."""
    squares = 0.0
    for i in range(len(motion)):
        residuals[i] -= length * motion[i]
        squares += (onward[i] - motion[i]) ** 2
        motion[i] = onward[i]
    most_change = longest * np.sqrt(squares) / len(motion)  # of any rate
    for j in range(errors.shape[1]):
        errors[0, j] += length * errors[1, j]
        errors[1, j] += most_change


@kernel(fastmath={"reassoc", "contract"})
def _measure(
    columns: np.ndarray,
    residuals: np.ndarray,
    motion: np.ndarray,
    barred: np.ndarray,
    penalty: float,
    gradients: np.ndarray,
    rates: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Make exact the gradients, and their rates of change, of the columns that may join next.

    The others go on at their last rates, and `errors` bounds how far off their gradients and their rates are. The path
    turns little at each bend, which spares most columns their products.
    """
    length, per_row = penalty, 1 / len(motion)
    for j in range(len(gradients)):
        if barred[j]:  # its gradient keeps its sign, and is measured once it is free again
            rates[j], errors[0, j] = 0.0, np.inf
        elif abs(gradients[j] - length * rates[j]) + errors[0, j] + length * errors[1, j] >= penalty - length:
            gradient = rate = 0.0
            for i in range(len(motion)):
                gradient += columns[j, i] * residuals[i]
                rate += columns[j, i] * motion[i]
            gradients[j], rates[j], errors[0, j], errors[1, j] = gradient * per_row, rate * per_row, 0.0, 0.0
            length = _sooner(gradients[j], rates[j], penalty, length)


@kernel
def _sooner(gradient: float, rate: float, penalty: float, length: float) -> float:
    """How far the penalty falls until it meets this gradient, if that is less than `length`."""
    ahead = gradient - length * rate
    if abs(ahead) <= penalty - length or 1 - np.sign(ahead) * rate <= 1e-9:
        return length
    return max(penalty - np.sign(ahead) * gradient, 0.0) / (1 - np.sign(ahead) * rate)


@kernel
def _walk(
    gradients: np.ndarray,
    rates: np.ndarray,
    barred: np.ndarray,
    weights: np.ndarray,
    direction: np.ndarray,
    penalty: float,
) -> tuple[float, int, int]:
    """Go to the next bend: the penalty's fall, and the column that joins or the active place that leaves, or -1."""
    length, joining, leaving = penalty, -1, -1
    for j in range(len(gradients)):
        sooner = _sooner(gradients[j], rates[j], penalty, length)
        if sooner < length and not barred[j]:
            length, joining = sooner, j
    for p in range(len(direction)):
        if weights[p] * direction[p] < 0 and -weights[p] / direction[p] < length:
            length, joining, leaving = -weights[p] / direction[p], -1, p
    for j in range(len(gradients)):
        gradients[j] -= length * rates[j]
    for p in range(len(direction)):
        weights[p] += length * direction[p]
    return length, joining, leaving
