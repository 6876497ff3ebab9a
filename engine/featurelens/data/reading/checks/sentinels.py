"""Numbers such as 999 and -99.9, which surveys and instruments write in place of a missing value."""

from itertools import takewhile

import numpy as np

_NINES = [10**digits - 1 for digits in range(2, 8)]
_CODES = [
    *(sign * (nines + tail) for nines in _NINES for tail in (0, -1, -2, 0.9, 0.99, 0.25) for sign in (1, -1)),
    *(sign * (nines // 9 * digit) for nines in _NINES for digit in (7, 8) for sign in (1, -1)),
    *(-9, -200, -7999, -32768, 32767, 65535),
]
_MANY = 200  # among more features than this, some have a short code as their extreme by chance


def suspect_markers(X: np.ndarray) -> dict[int, tuple[str, ...]]:
    """The columns in which such codes recur, far beyond the other values, with the codes that they hold."""
    codes = {code for code in _CODES if code < 0 or code > 100 or X.shape[1] <= _MANY}
    sample = X[:: len(X) // 2000 + 1]
    ends = np.array([np.fmin.reduce(sample), np.fmax.reduce(sample)])
    suspects = (np.isin(ends, list(codes)) & ((sample[:, None] == ends).sum(axis=0) >= 2)).any(axis=0)
    found = {}
    for column in np.flatnonzero(suspects)[:_MANY].tolist():
        values = np.unique(X[~np.isnan(X[:, column]), column])
        if markers := (*_apart(values, codes, 0.5), *_apart(values[::-1], codes, 0.5)[::-1]):
            found[column] = tuple(f"{marker:.10g}" for marker in markers)
    return found


def sure_markers(numbers: np.ndarray) -> tuple[str, ...]:
    """The codes that lie too far out to be values. A positive one, which might be a price, must also recur."""
    codes = set(_CODES)
    if not codes & {float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))}:
        return ()
    values = np.unique(numbers[~np.isnan(numbers)]).astype(float)
    low = _apart(values, codes, 3)
    high = _apart(values[len(low) :][::-1], codes, 3)[::-1]
    markers = [code for code in (*low, *high) if code < 0 or np.count_nonzero(numbers == code) >= 2]
    return tuple(f"{marker:.10g}" for marker in markers) if len(values) - len(markers) >= 2 else ()


def _apart(values: np.ndarray, codes: set[float], gap: float) -> list[float]:
    """The codes at the start of these sorted values that stand apart from the rest, by `gap` times its range.

    Short codes must stand further. Long negative ones need no gap where no other value is negative.
    """
    leading = list(takewhile(codes.__contains__, values[:-1][:3].tolist()))
    for size in range(len(leading), 0, -1):
        code, nearest = leading[size - 1], values[size]
        needed = np.ptp(values[size:]) * (max(gap, 2) if 0 < code < 100 else gap)
        if abs(nearest - code) > max(needed, 2) or (code <= -99 and nearest >= 0 and len(values) > 20):
            return leading[:size]
    return []
