"""How closely features go with the target and with each other, whatever their types.

Two numbers have Pearson's r, a number and a text feature (or classes) the correlation ratio, and two text features
Cramér's V. A number is judged on the rows where it is known. For a text feature missing is a level, and rare levels are
pooled.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.data.coding import pooled_codes
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Features
from featurelens.numerics.correlation import correlation_ratio, cramers_v, pearson

BLOCK_CELLS = 500_000
BLOCK_FEATURES = 1000
CHANCE = 0.05


class Association(NamedTuple):
    """Each feature against the target. `r` has a sign where the feature is a number and the target has an order.

    A number has one degree of freedom, and text or classes one fewer than their levels.
    """

    r: np.ndarray
    rows: np.ndarray
    freedom: np.ndarray
    target_freedom: np.ndarray

    def strength(self, rows: int) -> np.ndarray:
        """|r|, less what a text feature's extra levels explain by chance, and shrunk by the share of rows missing."""
        many = self.freedom > 1
        freedom, target_freedom = self.freedom[many], np.maximum(self.target_freedom[many], 1)
        luck = chdtri(freedom * target_freedom, CHANCE) / np.minimum(freedom, target_freedom)
        extra = np.zeros(len(many))
        extra[many] = np.maximum(luck - chdtri(target_freedom, CHANCE), 0) / (rows - 1)
        explained = np.maximum(self.r**2 - extra, 0) / np.maximum(1 - extra, 1e-9)
        return np.sqrt(explained * np.maximum(self.rows - 1, 0) / (rows - 1))


def relevance(data: Dataset, progress: Progress) -> np.ndarray:
    """Each feature's association with the target of a labelled dataset, from 0 to 1. Many levels give no advantage."""
    return with_target(data, progress).strength(data.n_rows)


def with_target(data: Dataset, progress: Progress) -> Association:
    found = np.ones((4, data.n_features))
    found[1] = data.n_rows
    target, only = np.array(data.y, ndmin=2), np.zeros(1, np.intp)
    labels, text = data.labels, data.is_text

    def measure(block: slice) -> None:
        progress.check()
        numbers = block.start + np.flatnonzero(~text[block])
        if len(data.classes) > 2:
            found[0, numbers], found[1, numbers], classes = correlation_ratio(data.X.T, numbers, labels)
            found[3, numbers] = classes - 1
        else:
            found[:2, numbers] = np.array(pearson(data.X.T, numbers, target, only))[..., 0]
        for feature in block.start + np.flatnonzero(text[block]):
            codes = pooled_codes(data, feature)
            if data.classes:
                found[0, feature], levels, classes = cramers_v(codes, labels)
                found[3, feature] = classes - 1
            else:
                found[0, feature], _, levels = correlation_ratio(target, only, codes)[:, 0]
            found[2, feature] = levels - 1

    parallel_map(measure, blocks(data.n_features, min(BLOCK_FEATURES, BLOCK_CELLS // data.n_rows)))
    return Association(*found)


def correlations(data: Dataset, features: Features, others: Features) -> np.ndarray:
    """features × others. It has a sign only between two numbers, and is 0 for a constant."""
    features, others = np.asarray(features, np.intp), np.asarray(others, np.intp)
    if len(features) < len(others):
        return correlations(data, others, features).T
    text = data.is_text
    coded = np.union1d(features[text[features]], others[text[others]]).tolist()
    codes = dict(zip(coded, parallel_map(lambda feature: pooled_codes(data, feature), coded), strict=True))
    columns, numeric_others = data.X.T, np.flatnonzero(~text[others])
    table = np.zeros((len(features), len(others)))

    def fill(block: slice) -> None:
        part, these = table[block], features[block]
        numeric = np.flatnonzero(~text[these])
        part[np.ix_(numeric, numeric_others)] = pearson(columns, these[numeric], columns, others[numeric_others])[0]
        for b in np.flatnonzero(text[others]):
            part[numeric, b] = correlation_ratio(columns, these[numeric], codes[others[b]])[0]
        for a in np.flatnonzero(text[these]):
            part[a, numeric_others] = correlation_ratio(columns, others[numeric_others], codes[these[a]])[0]
            for b in np.flatnonzero(text[others]):
                part[a, b] = cramers_v(codes[these[a]], codes[others[b]])[0]

    parallel_map(fill, blocks(len(features), max(8, BLOCK_CELLS // data.n_rows)))
    return table
