"""One-threshold rules, each of which calls some rows members of one class.

A rule is worth its hits less a price for every row that it calls. At a price of a half the best rule makes the fewest
errors; at the class's share of the rows it has the best balanced accuracy.
"""

import numpy as np

from featurelens.base.threads import kernel

TRAIN, TEST = 1, 2  # a row's role; 0 is neither
ROUNDING = 1e-7  # of a row; a rule must be better by more than this


@kernel
def fit_rules(
    columns: np.ndarray, labels: np.ndarray, roles: np.ndarray, levels: np.ndarray, prices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per column and class: the bounds (low, high] of the best rule, and its hits and calls among the test rows.

    Each column is sorted, and has its own rows' labels and roles in the same order. `levels` is 0 for a number, and
    for text is above every code.
    """
    rows, classes = columns.shape[1], len(prices)
    rules, counts = np.empty((2, len(columns), classes)), np.zeros((2, len(columns), classes))
    values, known_labels = np.empty((3, rows)), np.empty((3, rows), np.uint32)  # by role, in order of value
    for j in range(len(columns)):
        # Levels, and the missing values of a number, have no order: each is called a member or not on its own.
        unordered = np.zeros((3, max(levels[j], 1), classes + 1))
        filled = np.zeros(3, np.uintp)
        for i in range(rows):
            value, label, role = columns[j, i], labels[j, i], roles[j, i]
            if levels[j] or value != value:
                level = int(value) if levels[j] else 0
                unordered[role, level, label] += 1
                unordered[role, level, classes] += 1
            else:
                values[role, filled[role]], known_labels[role, filled[role]] = value, label
                filled[role] += np.uintp(1)
        low, high = rules[0, j], rules[1, j]
        _best_bounds(values[TRAIN, : filled[TRAIN]], known_labels[TRAIN], prices, low, high)

        tests = values[TEST, : filled[TEST]]
        for i in range(len(tests)):
            label = known_labels[TEST, i]
            counts[0, j, label] += (low[label] < tests[i]) & (tests[i] <= high[label])
        for label in range(classes):
            counts[1, j, label] = _at_most(tests, high[label]) - _at_most(tests, low[label])
            for level in range(unordered.shape[1]):
                if unordered[TRAIN, level, label] > prices[label] * unordered[TRAIN, level, classes] + ROUNDING:
                    counts[0, j, label] += unordered[TEST, level, label]
                    counts[1, j, label] += unordered[TEST, level, classes]
    return rules, counts


@kernel
def _at_most(ordered: np.ndarray, bound: float) -> int:
    return int(np.searchsorted(ordered, bound, side="right"))


@kernel
def _best_bounds(values: np.ndarray, labels: np.ndarray, prices: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """The best rule for a class starts or ends at one of its own rows, so one pass serves all classes."""
    rows, classes = len(values), len(prices)
    seen, members = np.zeros(classes), np.zeros(classes)
    worth, cuts = np.full(classes, ROUNDING), np.zeros(classes, np.intp)  # a cut is negative for the rows above it
    for i in range(rows):
        members[labels[i]] += 1
    start = 0
    while start < rows:
        end = start + 1
        while end < rows and values[end] == values[start]:
            end += 1
        for label in labels[start:end]:
            above = members[label] - seen[label] - prices[label] * (rows - start)
            if above > worth[label]:
                worth[label], cuts[label] = above + ROUNDING, start - rows
        for label in labels[start:end]:
            seen[label] += 1
            below = seen[label] - prices[label] * end
            if below > worth[label]:
                worth[label], cuts[label] = below + ROUNDING, end
        start = end
    for label in range(classes):
        cut = cuts[label]
        low[label], high[label] = -np.inf, np.inf if cut else -np.inf
        if 0 < abs(cut) < rows:
            middle = values[cut - 1] / 2 + values[cut] / 2
            (high if cut > 0 else low)[label] = middle if middle < values[cut] else values[cut - 1]
