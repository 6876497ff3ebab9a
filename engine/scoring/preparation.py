"""Features as a model sees them: imputed, centred, scaled and one-hot encoded, all fitted on training rows only."""

from collections.abc import Sequence

import numpy as np

from engine.dataset import Dataset
from engine.numerics.threads import kernel

MIN_LEVEL_ROWS = 5
MAX_LEVELS = 30
FURTHEST = 1e15  # in deviations; a wild value in a test row must not overflow a model's float32 arithmetic

Features = Sequence[int] | np.ndarray


def pool_levels(codes: np.ndarray, n_levels: int) -> np.ndarray:
    """A position from 0 for each level of a text feature and, last, for missing. Rare levels share the last position.

    A level that `codes` lacks joins the rare ones, or gets -1 where there are none. This is scikit-learn's
    OneHotEncoder(min_frequency=MIN_LEVEL_ROWS, max_categories=MAX_LEVELS, handle_unknown="infrequent_if_exist").
    """
    counts = np.bincount(np.fmin(codes, n_levels).astype(np.intp), minlength=n_levels + 1)
    common = counts >= MIN_LEVEL_ROWS
    common[np.argsort(counts, kind="stable")[: -(MAX_LEVELS - 1)]] = False
    rare = common.sum() if counts[~common].any() else -1
    return np.where(common, np.cumsum(common) - 1, rare)


def model_columns(data: Dataset) -> int:
    """About how many columns all features become, without encoding anything."""
    return data.n_features + sum(min(len(levels), MAX_LEVELS) - 1 for levels in data.levels.values())


class Encoder:
    """Turns features into model columns, by what it learned from `rows` of the data (by default all).

    A number is one column: centred, scaled if `standardize`, and 0 (the mean) where missing. A text feature is one
    centred 0/1 column per pooled level. Feature f owns the columns `starts[f]` to `starts[f + 1]`; a column's input is
    `centre + scale * column`.
    """

    def __init__(self, data: Dataset, rows: np.ndarray | None = None, standardize: bool = True) -> None:
        self.data = data
        self.rows = np.arange(data.n_rows) if rows is None else rows
        self._limit = FURTHEST if standardize else np.inf
        self._pools = {f: pool_levels(data.X[self.rows, f], len(levels)) for f, levels in data.levels.items()}
        self.widths = np.ones(data.n_features, np.intp)
        for feature, pool in self._pools.items():
            self.widths[feature] = pool.max() + 1
        self.starts = np.concatenate([[0], np.cumsum(self.widths)])
        # The pools end to end, as a kernel needs them.
        self._positions = np.concatenate([np.zeros(0, np.intp), *self._pools.values()])
        self._pool_starts = np.zeros(data.n_features + 1, np.intp)
        self._pool_starts[1:][list(self._pools)] = [len(pool) for pool in self._pools.values()]
        self._pool_starts = self._pool_starts.cumsum()

        mean, deviation = _moments(data.X.T, self.rows)
        self.centre = np.repeat(mean, self.widths)
        self.scale = np.repeat(np.where(standardize & (deviation > 0) & ~data.is_text, deviation, 1.0), self.widths)
        for feature in self._pools:
            shares = np.bincount(self.codes(feature, self.rows)) / len(self.rows)
            self.centre[self.starts[feature] : self.starts[feature + 1]] = shares

    def columns(
        self, features: Features | None = None, rows: np.ndarray | None = None, dtype: type = np.float64
    ) -> np.ndarray:
        """The features' columns in the order given: rows × columns, column-major. By default all, of `self.rows`."""
        chosen = np.arange(self.data.n_features) if features is None else np.ascontiguousarray(features, np.intp)
        rows = self.rows if rows is None else rows
        out: np.ndarray = np.empty((self.widths[chosen].sum(), len(rows)), dtype)
        self._fill(out, chosen, rows)
        return out.T

    def design(self, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Columns × rows, as a linear model needs them: all ones for the intercept, then the features' columns."""
        table = np.empty((1 + self.widths[features].sum(), len(rows)))
        table[0] = 1
        self._fill(table[1:], features, rows)
        return table

    def _fill(self, out: np.ndarray, features: np.ndarray, rows: np.ndarray) -> None:
        scaling, pools = (self.centre, self.scale, self._limit), (self._pool_starts, self._positions)
        _encode(self.data.X.T, features, rows, self.starts, *scaling, *pools, out)

    def codes(self, feature: int, rows: np.ndarray) -> np.ndarray:
        """Which of a text feature's columns is on in each row; -1 where none is."""
        pool = self._pools[feature]
        return pool[np.fmin(self.data.X[rows, feature], len(pool) - 1).astype(np.intp)]

    def column_names(self) -> tuple[str, ...]:
        names = []
        for feature, name in enumerate(self.data.features):
            if feature not in self._pools:
                names.append(name)
                continue
            levels = (*self.data.levels[feature], "(missing)")
            for position in range(self.widths[feature]):
                members = np.flatnonzero(self._pools[feature] == position)
                names.append(f"{name} = {levels[members[0]] if len(members) == 1 else '(other)'}")
        return tuple(names)


@kernel(fastmath={"reassoc", "contract"})
def _moments(columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and its deviation once the mean stands in for missing values."""
    mean, deviation = np.zeros(len(columns)), np.zeros(len(columns))
    for j in range(len(columns)):
        column = columns[j]
        # Sums of differences from one value stay exact for a constant, and precise for values near 1e9.
        origin = np.nan
        for row in rows:
            origin = np.float64(column[row])
            if origin == origin:
                break
        for unit in (1.0, 2.0**-520):  # the second is for values whose squares overflow
            known, total, squares = 0, 0.0, 0.0
            for i in range(len(rows)):
                difference = (column[np.uintp(rows[i])] - origin) * unit
                known += difference == difference
                difference = difference if difference == difference else 0.0
                total += difference
                squares += difference * difference
            if squares < np.inf:
                break
        if known:
            shift = total / known
            mean[j] = origin + shift / unit
            deviation[j] = np.sqrt(max(squares - total * shift, 0.0) / len(rows)) / unit
    return mean, deviation


@kernel
def _encode(
    columns: np.ndarray,
    features: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    limit: float,
    pool_starts: np.ndarray,
    positions: np.ndarray,
    out: np.ndarray,
) -> None:
    place = 0
    for feature in features:
        column, first, width = columns[feature], starts[feature], starts[feature + 1] - starts[feature]
        pool = positions[pool_starts[feature] : pool_starts[feature + 1]]
        if len(pool):
            for level in range(width):
                out[place + level].fill(-centre[first + level])
            for i in range(len(rows)):
                value = column[rows[i]]
                level = pool[int(value) if value == value else -1]
                if level >= 0:
                    out[place + level, i] = 1 - centre[first + level]
        else:
            target, mean, factor = out[place], centre[first], 1 / scale[first]
            for i in range(len(rows)):
                value = column[np.uintp(rows[i])]
                target[i] = min(max((value - mean) * factor, -limit), limit) if value == value else 0.0
        place += width
