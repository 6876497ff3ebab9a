"""The columns of a file's contents, with the facts about each that guesses need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featurelens.data.contents import ColumnType, Contents
from featurelens.data.reading.limits import TALL

WIDE = 200  # columns; of more, pandas takes longer to hand out each than all at once


@dataclass(frozen=True, eq=False)
class Variable:
    """`values` is an array of numpy's or of pandas's."""

    name: str
    type: ColumnType
    values: Any

    @cached_property
    def series(self) -> pd.Series:
        return pd.Series(self.values, copy=False)

    @property
    def missing(self) -> int:
        return 0 if self.values.dtype == np.int64 else int(np.count_nonzero(pd.isna(self.values)))

    @cached_property
    def coded(self) -> tuple[np.ndarray, pd.Index]:
        """The position of each row's value among the different values, or -1; and those values, in order."""
        return pd.factorize(self.series, sort=True)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.coded[0] + 1, minlength=1)[1:]

    @cached_property
    def distinct(self) -> int:
        return self.series.nunique() if self.type == "text" else len(self.counts)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Of a column of numbers or dates, without a copy where possible. Dates count days."""
        if self.type == "date":
            return ((self.series - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)).to_numpy(float)
        plain = isinstance(self.values, np.ndarray)  # not true and false with gaps
        return self.values if plain else self.series.to_numpy(float, na_value=np.nan)

    @cached_property
    def is_whole(self) -> bool:
        if self.type != "numeric":
            return False
        return self.numbers.dtype.kind in "iub" or not (self.numbers[0] % 1 > 0 or (self.numbers % 1 > 0).any())

    @property
    def is_discrete(self) -> bool:
        return self.type in ("text", "categorical") or self.is_whole

    @property
    def varies(self) -> bool:
        """Whether it holds two different values, apart from missing ones."""
        if self.type != "numeric":
            return self.distinct > 1
        return bool(np.fmin.reduce(self.numbers) < np.fmax.reduce(self.numbers))


def variables_of(contents: Contents) -> dict[str, Variable]:
    frame = contents.frame
    values: dict[int, np.ndarray] = {}
    for kind in (np.float64, np.int64) if frame.shape[1] > WIDE and len(frame) <= TALL else ():
        positions = np.flatnonzero([dtype == kind for dtype in frame.dtypes.tolist()])
        values.update(zip(positions.tolist(), frame.iloc[:, positions].to_numpy().T, strict=True))
    return {
        name: Variable(name, type, values[position] if position in values else frame.iloc[:, position].values)
        for position, (name, type) in enumerate(zip(frame.columns.tolist(), contents.types, strict=True))
    }
