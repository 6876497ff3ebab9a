"""A table of cells, as every kind of file gives it, before the columns have types."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa


@dataclass(kw_only=True)
class Table:
    """Columns hold strings, or what type the file gave them.

    found         the fields of `Format` that were detected.
    categorical   the columns that the file declares to be categories; likewise `ids` and `target`.
    descriptions  what lines above the header say about each column, such as a sample's tissue.
    changes       as in `Contents`; likewise `notes` and `questions`.
    """

    names: list[str]
    columns: list[pa.ChunkedArray]
    found: dict[str, Any] = field(default_factory=dict)
    categorical: set[str] = field(default_factory=set)
    ids: list[str] = field(default_factory=list)
    target: str | None = None
    descriptions: dict[str, list[str]] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)

    @property
    def n_rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def keep_rows(self, kept: np.ndarray) -> None:
        if not kept.all():
            mask = pa.array(kept)
            self.columns = [column.filter(mask) for column in self.columns]


def is_text(column: pa.Array | pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def is_numeric(column: pa.ChunkedArray) -> bool:
    return pa.types.is_floating(column.type) or pa.types.is_integer(column.type) or pa.types.is_decimal(column.type)


def texts(column: pa.ChunkedArray) -> list[str]:
    return [(cell or "").strip() for cell in column.cast(pa.large_string()).to_pylist()]


def split_columns(cells: pa.Array, width: int) -> list[pa.ChunkedArray]:
    """The columns of cells that are laid out row after row."""
    return [pa.chunked_array([cells.take(np.arange(column, len(cells), width))]) for column in range(width)]
