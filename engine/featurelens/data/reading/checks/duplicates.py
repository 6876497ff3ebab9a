"""Rows that are one record entered more than once."""

import numpy as np
import pandas as pd

from featurelens.data.dataset import Dataset
from featurelens.data.reading.roles.variables import Variable
from featurelens.numerics.copies import agree_by_chance, first_copies

_FEW = 2  # features, in which any two records may agree
_MANY = 500  # features, in all of which no two records agree by chance


def duplicate_rows(data: Dataset, ids: list[Variable]) -> np.ndarray:
    """Whether each row repeats an earlier one. Two passengers with different names do not, however alike they are."""
    rows = np.arange(data.n_rows)
    copied = data.copies != rows
    if not ids or not copied.any() or not data.n_features:
        return copied
    y = np.zeros(data.n_rows) if data.y is None else np.array(data.y)
    if data.n_features > _MANY or (data.n_features > _FEW and not agree_by_chance(data.X, y)):
        copied[copied] = ~np.isnan(data.X[copied]).all(axis=1)  # rows without values are no copies of each other
        return copied
    keys = np.array([data.copies, *(pd.factorize(column.series)[0] for column in ids)], float)
    return first_copies(keys.T) != rows
