"""Correlations between columns, each over the rows where both have a value.

`columns` is features × rows, and `chosen` names the features to use. Each function also returns the rows that it used.
"""

import numpy as np

from featurelens.base.threads import kernel

TILE = 2048  # rows; a tile of a few dozen columns stays in the cache while all their pairs are summed
ROUNDING = 1e-13  # a variance below this share of the raw squares is what rounding leaves of a constant


def pearson(
    columns: np.ndarray, chosen: np.ndarray, others: np.ndarray, chosen_others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's r, chosen × chosen_others; 0 where either is constant."""
    rows, x, y, xx, yy, xy = _pair_sums(columns, chosen, others, chosen_others)
    with np.errstate(all="ignore"):
        spread_x, spread_y = xx - x * x / rows, yy - y * y / rows
        r = (xy - x * y / rows) / np.sqrt(spread_x) / np.sqrt(spread_y)
        return np.where((spread_x > ROUNDING * xx) & (spread_y > ROUNDING * yy), r.clip(-1, 1), 0.0), rows


def cramers_v(codes: np.ndarray, others: np.ndarray) -> tuple[float, int, int]:
    """Cramér's V between two columns of codes, and the number of codes that each holds."""
    table = _cross_table(codes, others, codes.max() + 1, others.max() + 1)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(codes)
    chi_square = ((table - expected) ** 2 / expected).sum()
    height, width = table.shape
    return min(1.0, np.sqrt(chi_square / len(codes) / max(1, min(height, width) - 1))), height, width


@kernel
def correlation_ratio(columns: np.ndarray, chosen: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each column: the root of the share of its variance that lies between codes, its rows, and the codes seen."""
    found = np.zeros((3, len(chosen)))
    size = 0
    for code in codes:
        size = max(size, code + 1)
    for j in range(len(chosen)):
        column = columns[chosen[j]]
        origin, squares = _origin(column), 0.0
        sums = np.zeros((size, 2))
        for i in range(len(column)):
            value = column[i] - origin
            if value == value:
                sums[np.uintp(codes[i]), 0] += 1
                sums[np.uintp(codes[i]), 1] += value
                squares += value * value
        rows = total = between = 0.0
        for code in range(size):
            rows += sums[code, 0]
            total += sums[code, 1]
        for code in range(size):
            if sums[code, 0]:
                between += sums[code, 0] * (sums[code, 1] / sums[code, 0] - total / rows) ** 2
                found[2, j] += 1
        spread = squares - total * total / rows
        found[0, j] = min(1.0, np.sqrt(between / spread)) if spread > ROUNDING * squares else 0.0
        found[1, j] = rows
    return found


@kernel
def _origin(column: np.ndarray) -> float:
    """A value of the column. Sums of differences from it stay exact for a constant, and precise for values near 1e9."""
    for value in column:
        if value == value:
            return np.float64(value)
    return 0.0


@kernel(fastmath={"reassoc", "contract"})
def _pair_sums(columns: np.ndarray, chosen: np.ndarray, others: np.ndarray, chosen_others: np.ndarray) -> np.ndarray:
    sums = np.zeros((6, len(chosen), len(chosen_others)))
    origins = [_origin(columns[feature]) for feature in chosen]
    other_origins = [_origin(others[feature]) for feature in chosen_others]
    for start in range(0, columns.shape[1], TILE):
        for a in range(len(chosen)):
            first, first_origin = columns[chosen[a], start : start + TILE], origins[a]
            for b in range(len(chosen_others)):
                second, second_origin = others[chosen_others[b], start : start + TILE], other_origins[b]
                rows = x = y = xx = yy = xy = 0.0
                for i in range(len(first)):
                    u, v = first[i] - first_origin, second[i] - second_origin
                    known = (u == u) & (v == v)
                    u, v = (u if known else 0.0), (v if known else 0.0)
                    rows += 1.0 if known else 0.0
                    x += u
                    y += v
                    xx += u * u
                    yy += v * v
                    xy += u * v
                for position, value in enumerate((rows, x, y, xx, yy, xy)):
                    sums[position, a, b] += value
    return sums


@kernel
def _cross_table(codes: np.ndarray, others: np.ndarray, height: int, width: int) -> np.ndarray:
    table = np.zeros((height, width))
    for i in range(len(codes)):
        table[np.uintp(codes[i]), np.uintp(others[i])] += 1
    return table
