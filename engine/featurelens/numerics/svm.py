"""Linear support vector machines with C = 1, refitted from their last solution as features are taken away.

There is a machine for each pair of classes, or one for amounts, as in libsvm. A machine has a dual value for each of
its rows, between `low` and `high`. These sum to 0, and the weights are the sum of the rows times their dual values.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import combinations
from typing import ClassVar, NamedTuple

import numpy as np

TUBE = 0.1  # errors in a standardised amount that cost nothing


class Machines(NamedTuple):
    """Machine m has the entries from `offsets[m]` to `offsets[m + 1]` of the other arrays."""

    offsets: np.ndarray
    rows: np.ndarray
    targets: np.ndarray
    low: np.ndarray
    high: np.ndarray
    tube: float


def for_classes(y: np.ndarray) -> Machines:
    pairs = list(combinations(np.unique(y), 2))
    rows = [np.flatnonzero((y == a) | (y == b)) for a, b in pairs]
    signs = np.concatenate([np.where(y[part] == a, -1.0, 1.0) for part, (a, _) in zip(rows, pairs, strict=True)])
    offsets = np.cumsum([0, *map(len, rows)])
    return Machines(offsets, np.concatenate(rows), signs, np.minimum(signs, 0), np.maximum(signs, 0), 0.0)


def for_amounts(y: np.ndarray) -> Machines:
    ones = np.ones(len(y))
    return Machines(np.array([0, len(y)]), np.arange(len(y)), (y - y.mean()) / y.std(), -ones, ones, TUBE)


class Eliminator(ABC):
    """`columns` is columns × rows, centred, and feature f owns those from `starts[f]` to `starts[f + 1]`.

    A feature's strength is the norm of its weights, over its columns and all machines. Each weight is taken per
    deviation of its column; otherwise the large weights of a text feature's rare levels would beat any number.
    """

    resolution: ClassVar[float]  # smaller weights are the solver's rounding errors

    def __init__(self, columns: np.ndarray, starts: np.ndarray, machines: Machines, check: Callable[[], None]) -> None:
        self.columns, self.starts, self.machines, self.check = columns, starts, machines, check
        self.held = np.ones(len(starts) - 1, bool)
        self.variances = np.einsum("ij,ij->i", columns, columns) / columns.shape[1]

    def weakest(self, count: int, relevance: np.ndarray) -> np.ndarray:
        """Refit, and return the `count` features with the smallest weights, weakest first.

        The later of two twins is the weaker. A hinge loss can give many features no weight at all; those go in order
        of their `relevance`, from 0 to 1.
        """
        features, norms = self._weigh(count)
        if len(features) == 1:
            return features
        strengths = np.where(norms > self.resolution, norms, self.resolution * relevance[features])
        return features[::-1][strengths.astype(np.float32)[::-1].argsort(kind="stable")[:count]]

    def remove(self, features: np.ndarray) -> None:
        self.held[features] = False
        self._forget(features)

    def columns_of(self, features: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.repeat(np.isin(np.arange(len(self.held)), features), np.diff(self.starts)))

    @abstractmethod
    def _weigh(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Refit. Held features in ascending order, the `count` weakest among them, and the norms of their weights."""

    @abstractmethod
    def _forget(self, features: np.ndarray) -> None: ...
