"""Features as small codes, learned from training rows: a number's bin or a text feature's level, and 0 for missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featurelens.base.threads import kernel

MOST_BINS = 255
MOST_LEVELS = 2**16 - 2
LEVEL_ROWS = 2  # a level with fewer rows shares the code of those that training never saw


class Bins(NamedTuple):
    """One feature's codes. A number's is 1 more than the number of `edges` below it.

    For text, `edges` are the levels that have a code of their own, from 2. All others have code 1.
    """

    edges: np.ndarray
    text: bool

    @classmethod
    def fit(cls, values: np.ndarray, text: bool) -> "Bins":
        ordered = np.sort(values[~np.isnan(values)].astype(float))
        if text:
            levels, counts = np.unique(ordered, return_counts=True)
            commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
            return cls(levels[commonest[counts[commonest] >= LEVEL_ROWS]], True)
        return cls(_edges(ordered, min(MOST_BINS, int(2 * len(values) ** 0.5))), False)

    @property
    def n_codes(self) -> int:
        return len(self.edges) + 2

    def codes(self, values: np.ndarray) -> np.ndarray:
        return _codes(np.asarray(values, float), self.edges, self.text)


@dataclass(frozen=True, eq=False, kw_only=True)
class Binning:
    """The `Bins` of some `features` of a dataset's X. Their `edges` lie end to end, each from its entry in `starts`."""

    features: np.ndarray
    text: np.ndarray
    starts: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, features: Sequence[int], bins: Sequence[Bins]) -> "Binning":
        return cls(
            features=np.array(features, np.intp),
            text=np.array([each.text for each in bins]),
            starts=np.cumsum([0, *(len(each.edges) for each in bins)]),
            edges=np.concatenate([each.edges for each in bins]),
        )

    def apply(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Rows × features."""
        codes = np.empty((len(rows), len(self.features)), np.uint16)
        for place, feature in enumerate(self.features):
            bins = Bins(self.edges[self.starts[place] : self.starts[place + 1]], bool(self.text[place]))
            codes[:, place] = bins.codes(X[:, feature].take(rows))
        return codes


@kernel
def _edges(ordered: np.ndarray, bins: int) -> np.ndarray:
    """Edges halfway between sorted values: between all that differ if there are few, else for bins of equal weight.

    No value weighs more than one bin, or a column that is mostly 0 would have few bins left for the rest.
    """
    heaviest, weight, distinct, run = len(ordered) // bins + 1, 0, 0, 0
    for i in range(len(ordered)):
        run = run + 1 if i and ordered[i] == ordered[i - 1] else 1
        distinct += run == 1
        weight += run <= heaviest
    edges, count, filled, run = np.empty(bins), 0, 0, 0
    for i in range(len(ordered) - 1):
        run += 1
        filled += run <= heaviest
        if ordered[i] < ordered[i + 1]:
            run = 0
            if distinct <= bins or filled * bins >= (count + 1) * weight:
                middle = ordered[i] / 2 + ordered[i + 1] / 2
                edges[count] = middle if middle < ordered[i + 1] else ordered[i]
                count += 1
    return edges[:count]


@kernel
def _codes(values: np.ndarray, edges: np.ndarray, text: bool) -> np.ndarray:
    codes = np.empty(len(values), np.uint16)
    for i in range(len(values)):
        value, below, span = values[i], 0, len(edges)
        while span:  # a binary search whose steps do not depend on the value, so that none is mispredicted
            half = span // 2
            below += (span - half) * (edges[np.uintp(below + half)] < value)
            span = half
        if value != value:
            codes[i] = 0
        elif text:
            codes[i] = below + 2 if below < len(edges) and edges[below] == value else 1
        else:
            codes[i] = below + 1
    return codes
