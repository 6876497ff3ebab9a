"""Gradient-boosted trees on binned columns, which stop by themselves.

A tree is grown best leaf first, and then pruned of the branches that gain less than a search through noise would. Once
enough trees have been pruned to nothing, there is nothing left to learn. No rows are held out for this.
"""

from collections.abc import Callable

import numpy as np

from featurelens.base.threads import blocks
from featurelens.numerics.boosting_kernels import SQUARED, Fit, Recipe, Table, Trees, descend, take_turns

BLOCK_ROWS = 4096
SLICE_CELLS = 8_000_000  # cells counted between two looks at Stop


def boost(
    table: Table, y: np.ndarray, loss: int, start: np.ndarray, recipe: Recipe, check: Callable[[], None]
) -> tuple[Trees, np.ndarray]:
    """Trees that improve on the outputs `start`, and each column's gain in the splits kept and in those pruned.

    Outputs are logarithms unless the `loss` is SQUARED. Two classes have one: the second's log-odds.
    """
    rows, columns = table.codes.shape
    predictions = np.repeat((start if loss == SQUARED else np.exp(start))[:, None], rows, axis=1)
    failures = np.zeros(len(start), np.intp)
    fit = Fit(y.astype(float), loss, predictions, np.ones(rows), failures, np.zeros((2, columns)))
    histograms = np.empty((recipe.leaves, table.starts[-1]), np.int64)
    widest = int(np.diff(table.starts).max())
    parts = []
    for turns in blocks(recipe.rounds * len(start), SLICE_CELLS // (rows * (columns + 8) + histograms.size)):
        check()
        room = _room(turns.stop - turns.start, recipe.leaves, widest)
        trees, nodes, sides = take_turns(table, fit, recipe, turns.start, turns.stop, histograms, room)
        lengths = (trees, trees, nodes, nodes, nodes, nodes, sides)
        parts.append(Trees(*(array[:length].copy() for array, length in zip(room, lengths, strict=True))))
        if failures.min() >= recipe.patience:
            break
    return _joined(parts), fit.gains


def add_trees(trees: Trees, codes: np.ndarray, outputs: np.ndarray, check: Callable[[], None]) -> None:
    """Add what the trees say of each row of `codes` to `outputs`, which is outputs × rows."""
    for rows in blocks(len(codes), min(BLOCK_ROWS, 4 * SLICE_CELLS // (len(trees.roots) + 1))):
        check()
        descend(trees, codes[rows], outputs, rows.start)


def _room(trees: int, leaves: int, bins: int) -> Trees:
    nodes = 2 * trees * leaves
    roots, outputs = np.empty((2, trees), np.intp)
    children, columns, tables = np.empty((3, nodes), np.intp)
    return Trees(roots, outputs, children, columns, tables, np.empty(nodes), np.empty(trees * leaves * bins, np.uint8))


def _joined(parts: list[Trees]) -> Trees:
    nodes = sides = 0
    for part in parts:
        part.roots[:] += nodes
        part.tables[:] += sides
        nodes, sides = nodes + len(part.values), sides + len(part.sides)
    return Trees(*map(np.concatenate, zip(*parts, strict=True)))
