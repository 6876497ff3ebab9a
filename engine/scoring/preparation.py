"""Features as a model sees them: imputed, centred, scaled and one-hot encoded, all fitted on training rows only."""

from collections.abc import Sequence

import numpy as np

from engine.dataset import Dataset
from engine.numerics.threads import kernel

MIN_LEVEL_ROWS = 5
MAX_LEVELS = 30

Features = Sequence[int] | np.ndarray


def pool_levels(codes: np.ndarray, n_levels: int) -> np.ndarray:
    """A position from 0 for each level of a text feature and, last, for missing. Rare levels share the last position.

    A level that `codes` lacks joins the rare ones, or gets -1 where there are none. This is scikit-learn's
    OneHotEncoder(min_frequency=MIN_LEVEL_ROWS, max_categories=MAX_LEVELS, handle_unknown="infrequent_if_exist").
    """
    counts = np.bincount(np.nan_to_num(codes, nan=n_levels).astype(np.intp), minlength=n_levels + 1)
    common = counts >= MIN_LEVEL_ROWS
    common[np.argsort(counts, kind="stable")[: -(MAX_LEVELS - 1)]] = False
    rare = common.sum() if counts[~common].any() else -1
    return np.where(common, np.cumsum(common) - 1, rare)


class Encoder:
    """Turns features into model columns, by what it learned from `rows` of the data (by default all).

    A number is one column: centred, scaled if `standardize`, and 0 (the mean) where missing. A text feature is one
    centred 0/1 column per pooled level. Feature f owns the columns `starts[f]` to `starts[f + 1]`; a column's input is
    `centre + scale * column`.
    """

    def __init__(self, data: Dataset, rows: np.ndarray | None = None, standardize: bool = True) -> None:
        self.data = data
        self.rows = np.arange(data.n_rows) if rows is None else rows
        self._pools = {f: pool_levels(data.X[self.rows, f], len(levels)) for f, levels in data.levels.items()}
        self.widths = np.ones(data.n_features, np.intp)
        for feature, pool in self._pools.items():
            self.widths[feature] = pool.max() + 1
        self.starts = np.concatenate([[0], np.cumsum(self.widths)])
        self._is_text = np.isin(np.arange(data.n_features), list(self._pools))

        mean, deviation = _moments(data.X.T, self.rows)
        self.centre = np.repeat(mean, self.widths)
        self.scale = np.repeat(np.where(standardize & (deviation > 0) & ~self._is_text, deviation, 1.0), self.widths)
        for feature in self._pools:
            self.centre[self.starts[feature] : self.starts[feature + 1]] = self._indicators(feature, self.rows).mean(1)

    def columns(
        self, features: Features | None = None, rows: np.ndarray | None = None, dtype: type = np.float64
    ) -> np.ndarray:
        """The features' columns in the order given: rows × columns, column-major. By default all, of `self.rows`."""
        chosen = np.arange(self.data.n_features) if features is None else np.asarray(features, np.intp)
        rows = self.rows if rows is None else rows
        offsets = np.concatenate([[0], np.cumsum(self.widths[chosen])])
        out: np.ndarray = np.empty((offsets[-1], len(rows)), dtype)
        is_text = self._is_text[chosen]
        numbers = chosen[~is_text]
        first = self.starts[numbers]
        _standardize(self.data.X.T, numbers, rows, self.centre[first], self.scale[first], out, offsets[:-1][~is_text])
        for position in np.flatnonzero(is_text):
            feature = chosen[position]
            centre = self.centre[self.starts[feature] : self.starts[feature + 1], None]
            out[offsets[position] : offsets[position + 1]] = self._indicators(feature, rows) - centre
        return out.T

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

    def _indicators(self, feature: int, rows: np.ndarray) -> np.ndarray:
        pool = self._pools[feature]
        codes = np.nan_to_num(self.data.X[rows, feature], nan=len(pool) - 1).astype(np.intp)
        return pool[codes] == np.arange(self.widths[feature])[:, None]


@kernel(fastmath={"reassoc", "contract"})
def _moments(columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and its deviation once the mean stands in for missing values."""
    mean, deviation = np.zeros(len(columns)), np.zeros(len(columns))
    values = np.empty(len(rows))
    for j in range(len(columns)):
        known = 0
        for row in rows:
            values[known] = columns[j, row]
            known += columns[j, row] == columns[j, row]
        if known:
            # Sums of differences from one value stay exact for a constant, and precise for values near 1e9.
            origin = values[0]
            for i in range(known):
                values[i] -= origin
            shift = values[:known].sum() / known
            squares = 0.0
            for i in range(known):
                squares += (values[i] - shift) ** 2
            mean[j], deviation[j] = origin + shift, np.sqrt(squares / len(rows))
    return mean, deviation


@kernel
def _standardize(
    columns: np.ndarray,
    features: np.ndarray,
    rows: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    out: np.ndarray,
    places: np.ndarray,
) -> None:
    for j in range(len(features)):
        column, target, mean, factor = columns[features[j]], out[places[j]], centre[j], 1 / scale[j]
        for i in range(len(rows)):
            value = column[np.uintp(rows[i])]
            target[i] = (value - mean) * factor if value == value else 0.0
