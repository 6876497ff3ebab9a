"""The order of the values in each column of a features × rows matrix."""

import numpy as np

from featurelens.base.threads import kernel


def sorted_rows(columns: np.ndarray) -> np.ndarray:
    """Each column's rows from its lowest value up, with missing values last."""
    return np.argsort(np.fmin(columns, np.inf), axis=1)  # a NaN would turn off numpy's vectorised sort


def rank_codes(columns: np.ndarray) -> np.ndarray:
    """Each column's distinct values numbered upwards from 1, with 0 for missing."""
    return _number_values(columns, sorted_rows(columns))


def mean_ranks(columns: np.ndarray) -> np.ndarray:
    """Ranks from 1. Equal values share the mean of their ranks, and missing values stay missing."""
    return _mean_ranks(rank_codes(columns))


@kernel
def _number_values(columns: np.ndarray, orders: np.ndarray) -> np.ndarray:
    codes = np.empty(columns.shape, np.int32)
    for j in range(len(columns)):
        code, previous = 0, -np.inf
        for row in orders[j]:
            value = columns[j, row]
            code += value > previous
            codes[j, row] = code if value == value else 0
            previous = value
    return codes


@kernel
def _mean_ranks(codes: np.ndarray) -> np.ndarray:
    ranks = np.empty(codes.shape)
    for j in range(len(codes)):
        up_to = np.zeros(codes.shape[1] + 1, np.int32)
        for code in codes[j]:
            up_to[code] += 1
        up_to[0] = 0
        for code in range(1, len(up_to)):
            up_to[code] += up_to[code - 1]
        for i, code in enumerate(codes[j]):
            ranks[j, i] = (up_to[code - 1] + 1 + up_to[code]) / 2 if code else np.nan
    return ranks
