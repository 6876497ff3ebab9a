"""The exact lasso path of least squares, by least-angle regression."""

from collections.abc import Callable

import numpy as np

from engine.numerics.threads import blocks, kernel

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
    pulls, barred = columns @ y / n, np.zeros(d, bool)
    joining = int(np.abs(pulls).argmax())
    penalty = abs(pulls[joining])
    end, size, most = floor * penalty, 0, min(most, d)
    active, weights = np.zeros(most, np.intp), np.zeros(most)
    held, root = np.empty((most, n if gram is None else d)), np.zeros((most, most))  # rootᵀ root inverts their Gram
    for _ in range(20 * most):
        if penalty <= max(end, 1e-10):
            break
        if joining >= 0:
            held[size] = columns[joining] if gram is None else gram[joining]
            active[size], weights[size], barred[joining] = joining, 0, True
            products = held[: size + 1] @ held[size] / n if gram is None else held[size, active[: size + 1]]
            if _join(root, products):
                size, entries[joining] = size + 1, entries[joining] or penalty
        if np.count_nonzero(entries) == most:
            break
        report(entries, pulls)
        direction = root[:size, :size] @ np.sign(pulls[active[:size]]) @ root[:size, :size]
        rates = direction @ held[:size] if gram is not None else columns @ (direction @ held[:size] / n)
        penalty, joining, leaving = _walk(pulls, rates, barred, weights, direction, penalty)
        if leaving >= 0:
            barred[:] = False
            size -= 1
            for array in (active, weights, held):
                array[leaving:size] = array[leaving + 1 : size + 1]
            barred[active[:size]] = True
            products = held[leaving:size] @ held[:size].T / n if gram is None else held[leaving:size, active[:size]]
            for place in range(leaving, size):
                _join(root, np.ascontiguousarray(products[place - leaving, : place + 1]))
    return entries, np.abs(pulls)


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


@kernel
def _walk(
    pulls: np.ndarray, rates: np.ndarray, barred: np.ndarray, weights: np.ndarray, direction: np.ndarray, penalty: float
) -> tuple[float, int, int]:
    """Go on to the next bend: its penalty, and the column that joins or the active place that leaves there, or -1."""
    length, joining, leaving = penalty, -1, -1
    for j in range(len(pulls)):
        if abs(pulls[j] - length * rates[j]) > penalty - length and not barred[j]:
            sign = np.sign(pulls[j] - length * rates[j])
            if 1 - sign * rates[j] > 1e-9:
                length, joining = max(penalty - sign * pulls[j], 0.0) / (1 - sign * rates[j]), j
    for p in range(len(direction)):
        if weights[p] * direction[p] < 0 and -weights[p] / direction[p] < length:
            length, joining, leaving = -weights[p] / direction[p], -1, p
    for j in range(len(pulls)):
        pulls[j] -= length * rates[j]
    for p in range(len(direction)):
        weights[p] += length * direction[p]
    return penalty - length, joining, leaving
