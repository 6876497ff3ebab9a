"""How closely features go with the target and with each other, whatever their types.

Two numbers have Pearson's r, a number and a text feature (or classes) the correlation ratio, and two text features
Cramér's V. A number is judged on the rows where it is known. For a text feature missing is a level, and rare levels are
pooled. Against the target, wild values are tamed, and a number whose being missing tells more than its values is judged
by that.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.data.coding import pooled_codes
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import MIN_MISSING_ROWS, Features, model_levels
from featurelens.numerics.correlation import correlation_ratio, cramers_v, pearson
from featurelens.numerics.summaries import TASK_CELLS, summarize

BLOCK_CELLS = 500_000
BLOCK_FEATURES = 1000
CHANCE = 0.05
STRAYS = 2  # rows
ONLY = np.zeros(1, np.intp)  # the position of a single column


class Association(NamedTuple):
    """Each feature against the target. `r` has a sign where the feature is a number and the target has an order.

    A number has one degree of freedom, and text or classes one fewer than their levels. Where a number is
    judged `by_gaps`, all this is of its being missing, and says nothing of its values.
    """

    r: np.ndarray
    rows: np.ndarray
    freedom: np.ndarray
    target_freedom: np.ndarray
    by_gaps: np.ndarray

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
    found, by_gaps = np.ones((4, data.n_features)), np.zeros(data.n_features, bool)
    text, rows = data.is_text, np.arange(data.n_rows)

    def measure(block: slice) -> None:
        progress.check()
        summaries = summarize(data.X.T[block], rows)  # first, since it fetches the block from memory more quickly
        numbers = block.start + np.flatnonzero(~text[block])
        found[:, numbers] = _of_numbers(data.X.T, numbers, data)
        overflowing = (summaries.deviation > 1e100) | ((summaries.deviation > 0) & (summaries.deviation < 1e-100))
        for place in np.flatnonzero(~text[block] & ((summaries.wild > 0) | overflowing)).tolist():
            feature = block.start + place
            values = summaries.tamed(data.X[:, feature], place) / summaries.deviation[place]
            found[:, feature] = _of_column(values, data)
        gaps = (summaries.known > 0) & (data.n_rows - summaries.known >= MIN_MISSING_ROWS)
        for feature in block.start + np.flatnonzero(~text[block] & gaps):
            missing = _of_column(np.isnan(data.X[:, feature]), data)
            if _evidence(missing) > _evidence(found[:, feature]) + chdtri(max(missing[3], 1), CHANCE):
                found[:, feature], by_gaps[feature] = missing, True
        for feature in block.start + np.flatnonzero(text[block]):
            found[:, feature] = _of_text(pooled_codes(data, feature, model_levels(data.n_rows)), data)

    # No larger than a task of `summarize`, which would otherwise share each block out again.
    parallel_map(measure, blocks(data.n_features, min(BLOCK_FEATURES, TASK_CELLS // data.n_rows)))
    r, known, freedom, target_freedom = found
    return Association(r, known, freedom, target_freedom, by_gaps)


def _of_numbers(columns: np.ndarray, chosen: np.ndarray, data: Dataset) -> np.ndarray:
    """The four fields of an `Association` × the chosen columns."""
    found = np.ones((4, len(chosen)))
    if len(data.classes) > 2:
        found[0], found[1], classes = correlation_ratio(columns, chosen, data.labels)
        found[3] = classes - 1
    else:
        found[:2] = np.array(pearson(columns, chosen, np.array(data.y, ndmin=2), ONLY))[..., 0]
    return found


def _of_column(values: np.ndarray, data: Dataset) -> np.ndarray:
    return _of_numbers(values.astype(data.X.dtype)[None], ONLY, data)[:, 0]


def _of_text(codes: np.ndarray, data: Dataset) -> tuple[float, float, float, float]:
    """A stray row or two, with a level or a class of their own, would pass for a perfect relation: they sit out."""
    kept = _among_enough(codes) & (_among_enough(data.labels) if data.classes else True)
    if not kept.any():
        return 0, data.n_rows, 0, 1
    if data.classes:
        v, levels, classes = cramers_v(codes[kept], data.labels[kept])
        return v, kept.sum(), levels - 1, classes - 1
    ratio, rows, levels = correlation_ratio(data.labels[None, kept], ONLY, codes[kept])[:, 0]
    return ratio, rows, levels - 1, 1


def _among_enough(codes: np.ndarray) -> np.ndarray:
    """The rows whose code is not a stray's. Where fewer than two codes are common, that is all rows."""
    common = np.bincount(codes) > STRAYS
    return common[codes] if common.sum() > 1 else np.ones(len(codes), bool)


def _evidence(association: np.ndarray) -> float:
    """About its chi-square."""
    r, rows = association[:2]
    return r**2 * rows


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
