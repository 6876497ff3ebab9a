"""Exact copies among the rows of a matrix."""

import numpy as np
import pandas as pd

from featurelens.base.threads import blocks, lean_kernel, parallel_map


def first_copies(*matrices: np.ndarray) -> np.ndarray:
    """For each row of the matrices set side by side, the first row that equals it. NaN equals NaN.

    Rows are compared by a 64-bit hash: among five million rows a false match has odds under one in a million.
    """
    hashes = np.zeros(len(matrices[0]), np.uint64)
    columns = [np.ascontiguousarray(matrix.T) for matrix in matrices]

    def mix(rows: slice) -> None:
        values = np.empty(rows.stop - rows.start)
        for part in columns:
            _mix_columns(hashes[rows], part, rows.start, values, values.view(np.uint64))

    parallel_map(mix, blocks(len(hashes), 8192))
    if np.diff(np.sort(hashes)).all():  # the usual case, and sorting is several times quicker than numbering
        return np.arange(len(hashes))
    codes, distinct = pd.factorize(hashes)
    first = np.empty(len(distinct), np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first[codes]


def unexplained_copies(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Like `first_copies`, but a row whose repeats chance can explain counts as its own first copy.

    Chance explains a repeat when independent columns would produce that row once in a hundred such tables, or when it
    is so common that it is a profile and not a slip. Both are ordinary in a table of a few discrete columns.
    """
    rows = np.arange(len(X))
    first = first_copies(X, y[:, None])
    if (first == rows).all():
        return rows
    sizes = np.bincount(first, minlength=len(X))
    repeated = np.flatnonzero((sizes > 1) & (sizes <= max(2, len(X) / 10)))
    expected = np.full(len(repeated), float(len(X)))
    for column in X.T:
        if not (expected >= 0.01).any():
            break
        codes, _ = pd.factorize(column, use_na_sentinel=False)
        expected *= (np.bincount(codes)[codes[repeated]] - sizes[repeated]) / len(X)
    return np.where(np.isin(first, repeated[expected < 0.01]), first, rows)


def agree_by_chance(X: np.ndarray, y: np.ndarray) -> bool:
    """Whether there are rows that nearly agree, in some proportion to those that agree in full.

    Columns that depend on each other make far more rows agree than independent ones would, but they make near misses
    too. A record that was entered twice has none. A near miss differs only in the most varied column or two.
    """
    columns = [*X.T, y]
    variety = [len(pd.unique(column[:: len(X) // 1000 + 1])) for column in columns]
    most_varied = np.argsort(variety, kind="stable")[-2 if len(columns) > 3 else -1 :]
    others = [column[:, None] for j, column in enumerate(columns) if j not in most_varied]
    rows = np.arange(len(X))
    full = np.count_nonzero(first_copies(X, y[:, None]) != rows)
    near = np.count_nonzero(first_copies(*others) != rows) - full
    return bool(near >= full / 10)


@lean_kernel
def _mix_columns(hashes: np.ndarray, columns: np.ndarray, first: int, values: np.ndarray, bits: np.ndarray) -> None:
    """`values` is room for one column's rows, and `bits` is the same memory as integers."""
    for j in range(len(columns)):
        column = columns[j, first : first + len(hashes)]
        for i in range(len(hashes)):
            value = column[i]
            values[i] = value + 0.0 if value == value else np.inf  # one bit pattern each for zero and for missing
        for i in range(len(hashes)):
            mixed = hashes[i] ^ bits[i]
            mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xD6E8FEB86659FD93)
            hashes[i] = (mixed ^ (mixed >> np.uint64(32))) + np.uint64(1)
