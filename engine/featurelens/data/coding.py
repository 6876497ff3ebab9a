"""Features as one column each, for methods that count or sort values and need no model."""

from collections.abc import Callable

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import Value, blocks, parallel_map
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import MAX_LEVELS, pool_levels
from featurelens.numerics.ranks import rank_codes

BLOCK_CELLS = 100_000


def pooled_codes(data: Dataset, feature: int, most: int = MAX_LEVELS) -> np.ndarray:
    """A text feature's level in each row, from 0. Missing is a level, and rare levels are pooled."""
    column, n_levels = data.X[:, feature], len(data.levels[feature])
    return pool_levels(column, n_levels, most)[np.fmin(column, n_levels).astype(np.intp)]


def map_columns(
    function: Callable[[slice, np.ndarray, np.ndarray], Value], data: Dataset, progress: Progress
) -> list[Value]:
    """`function(block, columns, text)` of each block of features, on all cores.

    `columns` is a float64 copy, features × rows, with pooled codes for the features that `text` marks.
    """
    text = data.is_text

    def apply(block: slice) -> Value:
        progress.report(block.start / data.n_features, f"Feature {block.start + 1:,} of {data.n_features:,}")
        columns = np.array(data.X.T[block], np.float64)
        for position in np.flatnonzero(text[block]):
            columns[position] = pooled_codes(data, block.start + position)
        return function(block, columns, text[block])

    return parallel_map(apply, blocks(data.n_features, BLOCK_CELLS // data.n_rows))


def ranked_codes(data: Dataset, progress: Progress) -> np.ndarray:
    """Features × rows, as `rank_codes` numbers them."""
    codes = np.empty((data.n_features, data.n_rows), np.int32)
    map_columns(lambda block, columns, _: np.copyto(codes[block], rank_codes(columns)), data, progress)
    return codes
