"""ROC curves whose area is the AUC that verification pools, which compares rows within each fold or round."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from featurelens.numerics.rates import caught

MOST_POINTS = 1000


class Roc(NamedTuple):
    """Shares of the other rows and of a class's own, from (0, 0) to (1, 1). Ties make a slope."""

    alarms: np.ndarray
    recall: np.ndarray

    def recall_at(self, alarms: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
        """Where it rises straight up, the foot is on the left and the top on the right."""
        after = np.searchsorted(self.alarms, alarms, side).clip(1, len(self.alarms) - 1)
        before = after - 1
        width = self.alarms[after] - self.alarms[before]
        along = np.full(len(alarms), float(side == "right"))
        np.divide(alarms - self.alarms[before], width, out=along, where=width > 0)
        return self.recall[before] + along * (self.recall[after] - self.recall[before])

    def passes(self, alarms: float, recall: float, within: float) -> bool:
        """Whether it comes this near to a point, both across and up."""
        lowest = self.recall_at(np.array([max(alarms - within, 0)]), "left")[0]
        highest = self.recall_at(np.array([min(alarms + within, 1)]), "right")[0]
        return bool(lowest - within <= recall <= highest + within)

    def thinned(self) -> "Roc":
        """With points that are evenly spread along it, where it has more than can be seen."""
        if len(self.alarms) <= MOST_POINTS:
            return self
        distance, marks = self.alarms + self.recall, np.linspace(0, 2, MOST_POINTS // 2)
        after = np.searchsorted(distance, marks).clip(1, len(distance) - 1)
        kept = np.union1d(after - 1, after)  # both ends of a long stretch, or its corner would be cut
        return Roc(self.alarms[kept], self.recall[kept])


def class_roc(parts: Sequence[tuple[np.ndarray, np.ndarray]]) -> Roc | None:
    """Of each part's beliefs in a class and whether its rows are members. None unless some part has both kinds.

    A part weighs as in the pooled AUC: half by its share of the members, and half by its share of the others.
    """
    curves, sizes = [], []
    for beliefs, members in parts:
        inside, outside = members.sum(), (~members).sum()
        if inside and outside:
            hits, called = caught(beliefs, members)
            curves.append(Roc(np.append(0, called - hits) / outside, np.append(0, hits) / inside).thinned())
            sizes.append((inside, outside))
    if not curves:
        return None
    return mean_roc(curves, (np.array(sizes) / np.sum(sizes, axis=0)).mean(axis=1))


def mean_roc(curves: Sequence[Roc], weights: np.ndarray | None = None) -> Roc:
    """The mean height at each rate of false alarms, so that its area is the mean of the areas."""
    if len(curves) == 1:
        return curves[0]
    alarms = np.unique(np.concatenate([curve.alarms for curve in curves]))
    feet = np.average([curve.recall_at(alarms, "left") for curve in curves], axis=0, weights=weights)
    tops = np.average([curve.recall_at(alarms, "right") for curve in curves], axis=0, weights=weights)
    return Roc(alarms.repeat(2), np.column_stack([feet, tops]).ravel()).thinned()
