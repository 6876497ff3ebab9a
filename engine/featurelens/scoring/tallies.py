"""Scores pooled over all held-out rows, with their uncertainty.

Every metric is a mean of ratios of sums over rows. A tally holds those sums for each block of rows, as
2 (numerators, denominators) × blocks × ratios, so the tallies of folds simply add up. Blocks are what varies
independently: rows, groups or periods.
"""

import numpy as np
from scipy.special import log_softmax

from featurelens.data.dataset import Dataset
from featurelens.models.fold import Split
from featurelens.scoring.metrics import FLOOR

MOST_BLOCKS = 200
FEWEST_PERIODS = 3
BLOCKS_IN_TIME = 6  # where there are too few periods to be the blocks


class Tallier:
    """For a labelled dataset and the splits that test it. Of two classes, F1 is about `positive`, or the rarer."""

    def __init__(self, data: Dataset, splits: list[Split], positive: int | None = None) -> None:
        self._data, self._positive = data, data.rarer_class if positive is None else positive
        tested = np.flatnonzero(np.bincount(np.concatenate([rows.test for rows in splits])))
        self._blocks = np.zeros(data.n_rows, np.intp)
        blocks = _blocks(data, splits)[tested]
        self._blocks[tested] = np.cumsum(np.bincount(blocks) > 0)[blocks] - 1
        self._size = self._blocks.max() + 1
        self._mean = data.labels[tested].mean()

    def tally(self, metric: str, rows: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Of outputs × rows, in which the highest output is the class that is called."""
        y, blocks = self._data.labels[rows], self._blocks[rows]
        if metric in ("balanced_accuracy", "f1"):
            return self._by_class(metric, y, _called(outputs), blocks)
        if metric == "roc_auc":
            return self._placements(y, beliefs(outputs), blocks)
        if metric == "accuracy":
            values = _called(outputs) == y
        elif metric == "log_loss":
            values = -np.maximum(log_softmax(outputs, axis=0)[y, np.arange(len(y))], np.log(FLOOR))
        else:
            values = np.abs(outputs[0] - y) ** (1 if metric == "mae" else 2)
        weights = (y - self._mean) ** 2 if metric == "r2" else None
        return np.stack([self._sums(blocks, values), self._sums(blocks, weights)])[:, :, None]

    def _sums(self, blocks: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(blocks, values, self._size).astype(float)

    def _by_class(self, metric: str, y: np.ndarray, called: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        classes = len(self._data.classes)

        def counts(labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(blocks * classes + labels, weights, self._size * classes).reshape(-1, classes)

        hits, members = counts(y, called == y), counts(y)
        if metric == "balanced_accuracy":
            return np.stack([hits, members])
        judged = [self._positive] if classes == 2 else np.flatnonzero(self._data.class_counts)
        return np.stack([2 * hits, members + counts(called)])[:, :, judged]

    def _placements(self, y: np.ndarray, by_class: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """DeLong's terms: the share of the other side that each row is rightly ordered against. Two ratios a class."""
        judged = [1] if len(by_class) == 2 else range(len(by_class))
        tally = np.zeros((2, self._size, 2 * len(judged)))
        for position, label in enumerate(judged):
            order = np.argsort(by_class[label])
            belief, inside, in_order = by_class[label, order], y[order] == label, blocks[order]
            if inside.all() or not inside.any():
                continue
            members, others = belief[inside], belief[~inside]
            sides = [(inside, _share_below(members, others)), (~inside, 1 - _share_below(others, members))]
            for ratio, (side, shares) in enumerate(sides, 2 * position):
                tally[:, :, ratio] = self._sums(in_order[side], shares), self._sums(in_order[side])
        return tally


def beliefs(outputs: np.ndarray) -> np.ndarray:
    """Classes × rows: what puts the rows in order for each class. Rounding lets equal probabilities tie."""
    return (outputs - outputs[::-1] if len(outputs) == 2 else log_softmax(outputs, axis=0)).round(12)


def block_scores(metric: str, tally: np.ndarray) -> np.ndarray:
    """A value for each block. Their mean is the pooled score and their standard error is its own.

    These are the jackknife's pseudo-values, to first order. They can be used as the scores of folds are, and two sets
    of them differ block by block.
    """
    numerators, denominators = tally[:, :, tally[1].sum(axis=0) > 0]
    if not numerators.size:
        return np.full(tally.shape[1], 0.5 if metric == "roc_auc" else 0.0)
    totals = denominators.sum(axis=0)
    ratios = numerators.sum(axis=0) / totals
    score, influence = ratios.mean(), ((numerators - ratios * denominators) / totals).mean(axis=1)
    if metric == "roc_auc":  # both of a class's ratios are its area, and the errors of both count in full
        influence *= 2
    elif metric == "r2":
        score, influence = 1 - score, -influence
    elif metric == "rmse":
        score = np.sqrt(score)
        influence /= 2 * score or 1
    return score + len(influence) * influence


def _called(outputs: np.ndarray) -> np.ndarray:
    """The class of the highest output. Between two, a comparison is many times quicker than argmax."""
    return (outputs[1] > outputs[0]).astype(np.intp) if len(outputs) == 2 else outputs.argmax(axis=0)


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`others` are sorted. A tie counts half."""
    return (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")) / (2 * len(others))


def _blocks(data: Dataset, splits: list[Split]) -> np.ndarray:
    if data.times is None:
        return data.units() % MOST_BLOCKS
    blocks = np.zeros(data.n_rows, np.intp)
    parts = [rows.test for rows in splits]
    if len(parts) < FEWEST_PERIODS:
        tested = np.concatenate(parts)
        parts = np.array_split(tested[np.argsort(data.times[tested], kind="stable")], BLOCKS_IN_TIME)
    for block, part in enumerate(parts):
        blocks[part] = block
    return blocks
