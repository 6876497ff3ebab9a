"""A column on its way to a type: its different cells, each read once, and what came of them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.data.contents import ColumnType, DateOrder
from featurelens.data.reading.values.numbers import Mark

SPACE = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True, eq=False)
class Cells:
    """`spellings` are trimmed and all different. `codes` has the position of each row's, or -1 where it is missing."""

    spellings: pa.Array
    codes: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Cells":
        encoded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
        cells = cls(encoded.dictionary, encoded.indices.fill_null(-1).to_numpy())
        trimmed = pc.utf8_trim(cells.spellings, SPACE)
        if trimmed.equals(cells.spellings):
            return cells
        merged = trimmed.dictionary_encode()
        return cls(merged.dictionary, cells.spread(merged.indices.to_numpy(), -1))

    def __len__(self) -> int:
        return len(self.spellings)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self) + 1)[1:]

    @cached_property
    def examples(self) -> list[str]:
        """The commonest spelling, and others from all over the column."""
        if not len(self):
            return []
        spread = np.linspace(0, len(self) - 1, min(len(self), 40)).astype(int)
        return self.spellings.take(np.union1d(spread, [self.counts.argmax()])).to_pylist()

    def without(self, markers: pa.Array) -> "Cells":
        """With these spellings missing."""
        kept = ~np.array(pc.is_in(self.spellings, markers))
        if kept.all():
            return self
        return Cells(self.spellings.filter(kept), self.spread(np.where(kept, kept.cumsum() - 1, -1), -1))

    def matching(self, pattern: str) -> np.ndarray:
        return np.array(pc.match_substring_regex(self.spellings, pattern))

    def spread(self, values: np.ndarray, missing: Any = np.nan) -> np.ndarray:
        """A value for each row, from one for each spelling."""
        return np.append(values, missing)[self.codes]


@dataclass(eq=False)
class Typed:
    """A column's values, and what the user should know about them.

    marks, doubt  as in `Numbers`.
    place         the matrix and the row of it that `values` is a view of, if it is one.
    changes       sentences with {} for the column's name, so that one serves all the columns that it applies to;
                  likewise `notes` and `questions`.
    """

    type: ColumnType
    values: Any
    marks: frozenset[Mark] = frozenset()
    doubt: str = ""
    place: tuple[np.ndarray, int] | None = None
    date_order: DateOrder | None = None
    none_is_zero: bool = False
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
