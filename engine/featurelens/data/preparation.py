"""Features as a model sees them: imputed, centred, scaled and one-hot encoded, all fitted on training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featurelens.base.threads import blocks, lean_kernel, parallel_map
from featurelens.data.dataset import Dataset
from featurelens.numerics.summaries import TASK_CELLS, summarize

MIN_LEVEL_ROWS = 5
MIN_MISSING_ROWS = 3  # with fewer, being missing gets no column of its own
MAX_LEVELS = 30  # for maps, and for methods that count values
MAX_MODEL_LEVELS = 1000
LEVEL_CELLS = 50_000_000  # rows × levels that one feature of a model may fill, if it has over MAX_LEVELS
FURTHEST = 1e15  # in deviations; a value in a test row must not overflow a model's float32 arithmetic

Features = Sequence[int] | np.ndarray


def pool_levels(codes: np.ndarray, n_levels: int, most: int = MAX_LEVELS) -> np.ndarray:
    """A position from 0 for each level of a text feature and, last, for missing. Rare levels share the last position.

    A level that `codes` lacks joins the rare ones, or gets -1 where there are none. This is scikit-learn's
    OneHotEncoder(min_frequency=MIN_LEVEL_ROWS, max_categories=most, handle_unknown="infrequent_if_exist").
    """
    counts = np.bincount(np.fmin(codes, n_levels).astype(np.intp), minlength=n_levels + 1)
    common = counts >= MIN_LEVEL_ROWS
    common[np.argsort(counts, kind="stable")[: -(most - 1)]] = False
    rare = common.sum() if counts[~common].any() else -1
    return np.where(common, np.cumsum(common) - 1, rare)


def model_levels(rows: int) -> int:
    """The most columns that a text feature becomes in a model of this many rows."""
    return min(max(LEVEL_CELLS // rows, MAX_LEVELS), MAX_MODEL_LEVELS)


def model_columns(data: Dataset, most_levels: int | None = None) -> int:
    """About how many columns all features become, without encoding anything."""
    most = most_levels or min(model_levels(data.n_rows), max(data.n_rows // MIN_LEVEL_ROWS, 1))
    return data.n_features + sum(min(len(levels), most) - 1 for levels in data.levels.values())


def columns_per_feature(data: Dataset) -> float:
    return model_columns(data) / data.n_features


@dataclass(frozen=True, eq=False, kw_only=True)
class Preparation:
    """How some features become columns of plain numbers, as learned from training rows. It holds none of those rows.

    A number is one column: centred, scaled, and 0 (the mean) where missing. For a model it may have a second, centred
    0/1 column that says where it is missing. A text feature is one centred 0/1 column per pooled level.

    features       which columns of a dataset's X it reads. A feature's `place` is its position in this array.
    widths         how many columns each feature becomes.
    centre, scale  per column; a column's input is `centre + scale * column`.
    bounds         features × 3: low, high and reach. A number further than `reach` outside low to high is wild, and
                   counts as the nearer of the two.
    limit          no column goes further from 0.
    pools          each text feature's `pool_levels`, end to end, and `pool_sizes` their lengths: 0 for a number.
    """

    features: np.ndarray
    widths: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    bounds: np.ndarray
    limit: float
    pools: np.ndarray
    pool_sizes: np.ndarray

    @classmethod
    def fit(cls, data: Dataset, rows: np.ndarray | None = None, standardize: bool = True) -> "Preparation":
        """For a map, which shows the values as they are. Without `standardize`, numbers are only centred."""
        return cls._fit(data, rows, standardize, for_model=False)

    @classmethod
    def for_model(cls, data: Dataset, rows: np.ndarray | None = None) -> "Preparation":
        """Being missing is information, wild values are tamed, and every level with enough rows is kept."""
        return cls._fit(data, rows, standardize=not data.components, for_model=True)

    @classmethod
    def _fit(cls, data: Dataset, rows: np.ndarray | None, standardize: bool, for_model: bool) -> "Preparation":
        """For all the features, from these rows: by default all."""
        rows = np.arange(data.n_rows) if rows is None else rows
        most = model_levels(len(rows)) if for_model else MAX_LEVELS
        pools = {f: pool_levels(data.X[rows, f], len(data.levels[f]), most) for f in sorted(data.levels)}
        numbers = summarize(data.X.T, rows, find_wild=for_model and not data.components)
        missing = len(rows) - numbers.known
        marked = for_model & ~data.is_text & (missing >= MIN_MISSING_ROWS) & (numbers.known > 0)
        widths, pool_sizes = np.where(marked, 2, 1), np.zeros(data.n_features, np.intp)
        for feature, pool in pools.items():
            widths[feature], pool_sizes[feature] = pool.max() + 1, len(pool)

        starts = _starts(widths)
        centre, scale = np.repeat(numbers.mean, widths), np.ones(starts[-1])
        scaled = standardize & (numbers.deviation > 0) & ~data.is_text
        scale[starts[:-1][scaled]] = numbers.deviation[scaled]
        centre[starts[:-1][marked] + 1] = missing[marked] / len(rows)
        for feature, pool in pools.items():
            codes = _pooled(pool, data.X[rows, feature])
            centre[starts[feature] : starts[feature + 1]] = np.bincount(codes) / len(rows)
        return cls(
            features=np.arange(data.n_features),
            widths=widths,
            centre=centre,
            scale=scale,
            bounds=np.column_stack([numbers.low, numbers.high, numbers.reach]),
            limit=FURTHEST if standardize or for_model else np.inf,
            pools=np.concatenate([np.zeros(0, np.intp), *pools.values()]),
            pool_sizes=pool_sizes,
        )

    def apply(
        self, X: np.ndarray, rows: np.ndarray | None = None, dtype: type = np.float64, places: Features | None = None
    ) -> np.ndarray:
        """Rows × columns, column-major, for `rows` of an X that is coded as the dataset's was: by default all.

        With `places`, only those features' columns, in that order.
        """
        rows = np.arange(len(X)) if rows is None else rows
        places = np.arange(len(self.features)) if places is None else np.ascontiguousarray(places, np.intp)
        out: np.ndarray = np.empty((self.widths[places].sum(), len(rows)), dtype)
        self._fill(out, X, rows, places)
        return out.T

    def design(self, X: np.ndarray, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Columns × rows, as a linear model needs them: all ones for the intercept, then the features' columns."""
        table = np.empty((1 + self.widths[places].sum(), len(rows)))
        table[0] = 1
        self._fill(table[1:], X, rows, places)
        return table

    def only(self, places: Features) -> "Preparation":
        """The same preparation of some of its features, in this order."""
        places = np.asarray(places, np.intp)
        columns = self.columns_of(places)
        return replace(
            self,
            features=self.features[places],
            widths=self.widths[places],
            centre=self.centre[columns],
            scale=self.scale[columns],
            bounds=self.bounds[places],
            pools=self.pools[spans(self._pool_starts[places], self.pool_sizes[places])],
            pool_sizes=self.pool_sizes[places],
        )

    @cached_property
    def starts(self) -> np.ndarray:
        """The feature at a place owns the columns `starts[place]` to `starts[place + 1]`."""
        return _starts(self.widths)

    @property
    def is_text(self) -> np.ndarray:
        return self.pool_sizes > 0

    @property
    def marks_missing(self) -> np.ndarray:
        """For each feature, whether it is a number with a column for being missing."""
        return ~self.is_text & (self.widths == 2)

    def columns_of(self, places: Features) -> np.ndarray:
        places = np.asarray(places, np.intp)
        if len(self.centre) == len(self.features):
            return places
        return spans(self.starts[places], self.widths[places])

    def codes(self, X: np.ndarray, rows: np.ndarray, place: int) -> np.ndarray:
        """Which of a text feature's columns is on in each row; -1 where none is."""
        return _pooled(self._pool(place), X[rows, self.features[place]])

    def column_names(self, data: Dataset) -> tuple[str, ...]:
        names = np.array(data.features, object)[self.features].repeat(self.widths)
        names[self.starts[:-1][self.marks_missing] + 1] += " = (missing)"
        for place in np.flatnonzero(self.is_text).tolist():
            levels = (*data.levels[int(self.features[place])], "(missing)")
            for position in range(self.widths[place]):
                members = np.flatnonzero(self._pool(place) == position)
                names[self.starts[place] + position] += f" = {levels[members[0]] if len(members) == 1 else '(other)'}"
        return tuple(names)

    @cached_property
    def _pool_starts(self) -> np.ndarray:
        return _starts(self.pool_sizes)

    def _pool(self, place: int) -> np.ndarray:
        return self.pools[self._pool_starts[place] : self._pool_starts[place + 1]]

    def _fill(self, out: np.ndarray, X: np.ndarray, rows: np.ndarray, places: np.ndarray) -> None:
        scaling, pools = (self.centre, self.scale, self.bounds, self.limit), (self._pool_starts, self.pools)

        def encode(part: np.ndarray, columns: np.ndarray) -> None:
            _encode(X.T, self.features, part, rows, self.starts, *scaling, *pools, columns)

        if out.size <= TASK_CELLS:
            encode(places, out)
            return
        starts = _starts(self.widths[places])
        parts = blocks(len(places), TASK_CELLS // len(rows))
        parallel_map(lambda part: encode(places[part], out[starts[part.start] : starts[part.stop]]), parts)


def spans(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The positions of several runs, end to end: [4, 5, 0] for the firsts [4, 0] and the lengths [2, 1]."""
    offsets = np.cumsum(lengths) - lengths
    return np.arange(lengths.sum()) + np.repeat(firsts - offsets, lengths)


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)])


def _pooled(pool: np.ndarray, values: np.ndarray) -> np.ndarray:
    return pool[np.fmin(values, len(pool) - 1).astype(np.intp)]


@lean_kernel
def _encode(
    columns: np.ndarray,
    features: np.ndarray,
    places: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    bounds: np.ndarray,
    limit: float,
    pool_starts: np.ndarray,
    pools: np.ndarray,
    out: np.ndarray,
) -> None:
    filled = 0
    for place in places:
        column, first, width = columns[features[place]], starts[place], starts[place + 1] - starts[place]
        pool = pools[pool_starts[place] : pool_starts[place + 1]]
        if len(pool):
            for level in range(width):
                for i in range(out.shape[1]):
                    out[filled + level, i] = -centre[first + level]
            for i in range(len(rows)):
                value = column[rows[i]]
                level = pool[int(value) if value == value else -1]
                if level >= 0:
                    out[filled + level, i] = 1 - centre[first + level]
        else:
            target, mean, factor = out[filled], centre[first], 1 / scale[first]
            low, high, reach = bounds[place, 0], bounds[place, 1], bounds[place, 2]
            for i in range(len(rows)):
                value = np.float64(column[np.uintp(rows[i])])
                value = low if value < low - reach else value
                value = high if value > high + reach else value
                target[i] = min(max((value - mean) * factor, -limit), limit) if value == value else 0.0
            if width == 2:
                for i in range(len(rows)):
                    out[filled + 1, i] = np.isnan(column[np.uintp(rows[i])]) - centre[first + 1]
        filled += width
