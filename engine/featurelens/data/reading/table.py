"""A table of cells, as every kind of file gives it, before the columns have types."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.errors import InputError
from featurelens.base.words import count, listing
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.layout.header import Layout, find_layout, take_head
from featurelens.data.reading.layout.rows import Row
from featurelens.data.reading.names import option, quoted
from featurelens.data.reading.values.missing import MISSING_NUMBER
from featurelens.data.reading.values.numbers import PLAIN, looks_like_number

_STATISTIC = (
    r"(grand |sub)?totals?|sum|mean|average|avg|median|std|stdev|sd|sem|min|max|count|n|"
    # as spreadsheets in other languages write them
    r"(gesamt)?(summe|ergebnis)|(ins)?gesamt|mittelwert|durchschnitt|total (général|general|geral)|somme|moyenne|"
    r"totale( complessivo)?|(eind)?totaal|gemiddelde|suma|promedio|razem|"
    r"итого|общий итог|всего|合計|総計|合计|总计|平均"
)
_SUMMARY = re.compile(rf"(?i)({_STATISTIC})(\W+({_STATISTIC}))?\W*")  # also Mean ± SD and Mean (SD)
_SPREAD = re.compile(r"[-0-9.,]+ ?(±|\+/-|\() ?[0-9.,]+\)?")
_NOTHING = pa.array(sorted(MISSING_NUMBER - {"None", "none", "unknown", "Unknown", "-"}))


@dataclass(kw_only=True)
class Table:
    """Columns hold strings, or what type the file gave them.

    found        the fields of `Format` that were detected.
    categorical  the columns that the file declares to be categories.
    """

    names: list[str]
    columns: list[pa.ChunkedArray]
    found: dict[str, Any] = field(default_factory=dict)
    categorical: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)

    @classmethod
    def laid_out(cls, layout: Layout, columns: list[pa.ChunkedArray]) -> "Table":
        found = {"header": layout.header}
        return cls(names=layout.names, columns=columns, found=found, notes=layout.notes, questions=layout.questions)

    @property
    def n_rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def row(self, position: int) -> list[str]:
        cells = (column[position].as_py() for column in self.columns[:50])
        return ["" if cell is None else str(cell).strip() for cell in cells]

    def keep_rows(self, kept: np.ndarray) -> None:
        if not kept.all():
            mask = pa.array(kept)
            self.columns = [column.filter(mask) for column in self.columns]


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def table_of_rows(rows: Iterator[Row], format: Format) -> Table:
    head = take_head(rows, format)
    layout = find_layout(head, format)
    return gather(chain(layout.body, rows), layout)


def gather(rows: Iterable[Row], layout: Layout) -> Table:
    """The rows as columns of strings. No row of another length passes unmentioned."""
    width = len(layout.names)
    batches, cells = [], []
    short, remarks, last_line = [], [], 0
    for row in rows:
        if len(row.cells) != width:
            if not row.filled:
                continue
            if row.is_comment or (len(row.cells) == 1 and not looks_like_number(row.cell(0))):
                remarks.append(row)
                continue
            if any(map(str.strip, row.cells[width:])):
                raise InputError(
                    f"The table has {count(width, 'column')} but {row} has {len(row.cells):,} cells; "
                    f"put quotes around cells that hold the separator, or set {option('separator')}."
                )
            if len(row.cells) < width:
                short.append(f"{row.line:,}")
        cells += row.cells[:width] + [""] * (width - len(row.cells))
        last_line = row.line
        if len(cells) > 100_000:
            batches.append(pa.array(cells, pa.large_string()))
            limits.check_memory(2 * len(batches) * batches[-1].nbytes)
            cells = []
    table = Table.laid_out(
        layout, split_columns(pa.concat_arrays([*batches, pa.array(cells, pa.large_string())]), width)
    )
    if remarks:
        inside = [row for row in remarks if row.line < last_line and not row.is_comment]
        sentence = f"Skipped {count(len(remarks), 'line')} of plain text, such as {(inside or remarks)[0]}."
        (table.questions if inside else table.notes).append(sentence)
    if short:
        table.questions.append(
            f"Too few cells on line {listing(short)}: the last columns were read as missing there; "
            "check that no cell was left out further left."
        )
    return table


def split_columns(cells: pa.Array, width: int) -> list[pa.ChunkedArray]:
    """The columns of cells that are laid out row after row."""
    return [pa.chunked_array([cells.take(np.arange(column, len(cells), width))]) for column in range(width)]


def drop_other_rows(table: Table) -> None:
    """Remove the rows that are not data: empty ones, repeats of the header, and totals and remarks at the end."""
    empty = _rows_where(table, lambda column, _: _is_nothing(column))
    if empty.any():
        table.notes.append(f"Skipped {count(int(empty.sum()), 'row')} without values.")
        table.keep_rows(~empty)
    if table.found.get("header") and len(table.columns) > 1 and all(map(is_text, table.columns)):
        repeats = _rows_where(table, lambda column, name: pc.equal(pc.utf8_trim_whitespace(column), name))
        if repeats.any():
            table.notes.append(f"Skipped {count(int(repeats.sum()), 'repeat')} of the header.")
            table.keep_rows(~repeats)
    closing = list(takewhile(bool, (_closing_label(table, row) for row in range(table.n_rows - 1, 0, -1)[:8])))
    if closing and closing not in (["Max"], ["n"], ["N"]):  # alone, these are a name and a no
        labels = listing([quoted(label) for label in reversed(closing)])
        table.notes.append(f"Skipped {count(len(closing), 'closing row')}: {labels}.")
        table.columns = [column[: -len(closing)] for column in table.columns]


def _is_nothing(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_text(column):
        return pc.or_(column.is_null(), pc.is_in(pc.utf8_trim_whitespace(column), _NOTHING))
    return column.is_null(nan_is_null=True)


def _rows_where(table: Table, test: Callable[[pa.ChunkedArray, str], pa.ChunkedArray]) -> np.ndarray:
    """The rows in which every cell passes `test(column, name)`."""
    rows = np.ones(table.n_rows, bool)
    for column, name in zip(table.columns, table.names, strict=True):
        rows &= test(column, name).fill_null(False).to_numpy()
        if not rows.any():
            break
    return rows


def _closing_label(table: Table, position: int) -> str:
    """The text that shows a last row to be a summary or a footnote, if it is one."""
    cells = table.row(position)
    words = [(column, cell) for column, cell in enumerate(cells) if cell and not looks_like_number(cell)]
    words = [(column, cell) for column, cell in words if cell not in MISSING_NUMBER and not _SPREAD.fullmatch(cell)]
    numbers = ["" if (column, cell) in words else cell for column, cell in enumerate(cells)]
    if len(words) <= 1 and _sums_the_rest(table, position, numbers):
        return words[0][1] if words else ", ".join(filter(None, cells))
    if len(words) != 1 or len(cells) == 1:
        return ""
    column, label = words[0]
    footnote = len(cells) > 2 and " " in label and sum(map(bool, cells)) == 1
    if not is_text(table.columns[column]) or not (footnote or _SUMMARY.fullmatch(label)):
        return ""
    ordinary = pc.sum(pc.equal(pc.utf8_trim_whitespace(table.columns[column]), label)).as_py() > 1
    return "" if ordinary else label


def _sums_the_rest(table: Table, position: int, cells: list[str]) -> bool:
    """Whether the row has several numbers, each the sum of those above it."""

    def is_sum(column: pa.ChunkedArray) -> bool:
        if is_text(column):
            column = pc.replace_substring(pc.utf8_trim_whitespace(column), ",", ".")
            column = pc.if_else(pc.match_substring_regex(column, PLAIN), column, None)
        elif not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
            return False
        values = column.cast(pa.float64(), safe=False)
        total, above = values[position].as_py(), values[:position]
        return bool(total) and math.isclose(pc.sum(above).as_py() or 0, total, rel_tol=1e-4)

    filled = [column for column, cell in zip(table.columns, cells, strict=False) if cell and cell not in ("0", "0.0")]
    return position > 4 and len(filled) > 1 and all(map(is_sum, sorted(filled, key=is_text)))  # text is slower
