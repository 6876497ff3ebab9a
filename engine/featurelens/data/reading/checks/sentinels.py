"""Numbers such as 999 and -99.9, which surveys and instruments write in place of a missing value."""

from itertools import takewhile

import numpy as np

from featurelens.data.dataset import Dataset

_NINES = [10**digits - 1 for digits in range(2, 8)]
_CODES = [
    *(sign * (nines + tail) for nines in _NINES for tail in (0, -1, -2, 0.9, 0.99, 0.25) for sign in (1, -1)),
    *(sign * (nines // 9 * digit) for nines in _NINES for digit in (7, 8) for sign in (1, -1)),
    *(-9, -200, -7999, -32768, 32767, 65535),
]
_MANY = 200  # among more features than this, some have a short code as their extreme by chance


def suspect_markers(data: Dataset) -> dict[tuple[str, ...], list[str]]:
    """The features in which such codes recur, far beyond the other values, by the codes that they hold."""
    found: dict[tuple[str, ...], list[str]] = {}
    if data.image_shape:
        return found
    codes = {code for code in _CODES if code < 0 or code > 100 or data.n_features <= _MANY}
    sample = data.X[:: data.n_rows // 2000 + 1]
    ends = np.array([np.fmin.reduce(sample), np.fmax.reduce(sample)])
    suspects = (np.isin(ends, list(codes)) & ((sample[:, None] == ends).sum(axis=0) >= 2)).any(axis=0) & ~data.is_text
    for feature in np.flatnonzero(suspects)[:_MANY]:
        column = data.X[:, feature]
        values = np.unique(column[~np.isnan(column)])
        if markers := (*_apart(values, codes), *_apart(values[::-1], codes)[::-1]):
            found.setdefault(tuple(f"{marker:.10g}" for marker in markers), []).append(data.features[feature])
    return found


def _apart(values: np.ndarray, codes: set[float]) -> list[float]:
    """The codes at the start of these sorted values that stand apart from the rest. Short ones must stand further."""
    leading = list(takewhile(codes.__contains__, values[:-1][:3].tolist()))
    for size in range(len(leading), 0, -1):
        needed = np.ptp(values[size:]) * (2 if 0 < leading[size - 1] < 100 else 0.5)
        if abs(values[size] - values[size - 1]) > max(needed, 2):
            return leading[:size]
    return []
