"""Features that give the target away."""

import math

import numpy as np
import pandas as pd
from scipy.special import gammaln

from featurelens.base.threads import blocks, parallel_map
from featurelens.data.dataset import Dataset

_MOST_LEAKS = 3
_FALSE_ALARM = 0.001  # the odds of a flag on a table of noise
_SURE, _SUSPECT = 0.02, 0.2  # disorder: 0.2 is a copy of a two-class target with one label in twenty flipped
_ENOUGH_ROWS = 100  # among fewer, any good marker may come close
_CLOSE = 4  # changes of class, which two misplaced rows make


def find_leaks(data: Dataset) -> list[str]:
    """The features that all but give the target away, or that come close and stand far apart from all others.

    In easy data, such as Fisher's irises, good features are too many to stand apart.
    """
    if data.y is None or data.image_shape:
        return []
    disorder, changes = _disorder(data)
    order = np.argsort(disorder, kind="stable")[: _MOST_LEAKS + 1]
    best = np.append(disorder[order], 1)
    suspect = _SUSPECT if data.classes else _SUSPECT / 4
    few = min(_MOST_LEAKS, math.ceil(data.n_features / 4))
    apart = max((n + 1 for n in range(few) if best[n] <= suspect and best[n + 1] > 0.5), default=0)
    if data.n_labelled < _ENOUGH_ROWS:
        apart = 0
    leaks = order[: min(_MOST_LEAKS, max(apart, int((best <= _SURE).sum())))]
    # The best of several markers that separate the classes is no leak, unless it is the class under another name.
    if data.classes and len(leaks) and (np.delete(changes, leaks) <= changes[leaks].max() + _CLOSE).any():
        sure = np.flatnonzero(disorder <= _SURE)
        leaks = np.array([j for j in sure if len(pd.unique(data.X[:, j])) <= len(data.classes)], np.intp)
    return data.names(leaks[:_MOST_LEAKS])


def _disorder(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, how much the target differs between rows that are neighbours in the feature's order.

    0 where the feature determines the target; 1 where it says nothing, or no more than luck would among so many
    features. This is the idea of Chatterjee's correlation, and it serves text and missing values as well as numbers.
    Also gives, for classes, how many more changes of class there are than in a perfect order.
    """
    assert data.y is not None
    rows = _sample(data)
    _, y, counts = np.unique(data.y[rows], return_inverse=True, return_counts=True)
    if len(counts) < 2 or not data.n_features:
        return np.ones(data.n_features), np.full(data.n_features, np.inf)
    n = len(rows)
    ranks = (np.cumsum(counts) - counts / 2)[y]

    def differences(part: slice) -> np.ndarray:
        order = np.argsort(data.X.T[part].take(rows, axis=1), axis=1)  # the rows are shuffled, so ties fall at random
        return np.count_nonzero(np.diff(y[order]), axis=1) if data.classes else (np.diff(ranks[order]) ** 2).sum(axis=1)

    found = np.concatenate(parallel_map(differences, blocks(data.n_features, 200_000 // n)))
    if data.classes:
        least, by_chance = len(counts) - 1, n - (counts**2).sum() / n
        # The orders with this many changes of class, as a share of all orders.
        ways = gammaln(n) - gammaln(found + 1) - gammaln(n - found) + math.log(len(counts)) + found * math.log(least)
        log_odds = ways - gammaln(n + 1) + gammaln(counts + 1).sum()
    else:
        least, by_chance = (np.diff(np.sort(ranks)) ** 2).sum(), 2 * n * ranks.var()
        log_odds = (n - 2) / 2 * np.log(found / by_chance)
    disorder = (found - least) / max(by_chance - least, 1e-9)
    beyond_luck = log_odds + math.log(data.n_features) < math.log(_FALSE_ALARM)
    return np.where(beyond_luck, np.minimum(disorder, 1), 1), found - least


def _sample(data: Dataset) -> np.ndarray:
    """Shuffled rows with a target; fewer where the table is wide, and with rare classes kept whole."""
    assert data.y is not None
    size = int(np.clip(4_000_000 // max(data.n_features, 1), 200, 5000))
    random = np.random.default_rng(0)
    if data.classes and len(data.classes) <= 20:
        pools = [np.flatnonzero(data.y == position) for position in range(len(data.classes))]
    else:
        pools = [np.flatnonzero(~np.isnan(data.y))]
    each = size // len(pools) if data.n_rows > size else size
    return random.permutation(
        np.concatenate([random.choice(pool, min(each, len(pool)), replace=False) for pool in pools])
    )
