"""The rows under the header: gathered into columns, and cleared of those that are not data."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.errors import InputError
from featurelens.base.words import count, listing
from featurelens.data.reading import limits
from featurelens.data.reading.layout.closing import drop_closing_rows
from featurelens.data.reading.layout.header import Layout
from featurelens.data.reading.layout.rows import Row, Shape
from featurelens.data.reading.names import option, quoted
from featurelens.data.reading.table import Table, is_text, split_columns, texts
from featurelens.data.reading.values.missing import MISSING_NUMBER, NONE
from featurelens.data.reading.values.numbers import looks_like_number, value_of

_NOTHING = pa.array(sorted(MISSING_NUMBER - NONE - {"unknown", "Unknown", "-"}))
_BLANK = pa.array([""])
_JUDGED = 50  # rows of a block


def without_other_tables(rows: Iterable[Row], layout: Layout) -> Iterator[Row]:
    """Instruments write further tables below the first: blocks after a blank line, with no row of its width."""
    table, others = layout.table, []
    kept = skipped = 0  # cells
    blocks = (block for filled, block in groupby(rows, lambda row: row.filled > 0 or len(row.cells) > 1) if filled)
    for position, block in enumerate(blocks):
        head = list(islice(block, _JUDGED))
        if position > 0 and _is_other_table(head, layout):
            others.append(head[0])
            skipped += sum(row.filled for row in chain(head, block))
            continue
        for row in chain(head, block):
            kept += row.filled
            yield row
    advice = f"set {option('header')} to the line of its names, or save it as a file of its own"
    if skipped > kept:
        raise InputError(f"The file holds several tables, with another from {others[0]}; to read one, {advice}.")
    if others:
        found = f"{count(len(others), 'further table')} of another width, from {others[0]}"
        table.questions.append(f"Skipped {found}; to read one, {advice}.")


def _is_other_table(rows: list[Row], layout: Layout) -> bool:
    if len(rows) == 1 or any(len(layout.table.names) in (len(row.cells), row.length) for row in rows):
        return False
    return not all(_is_remark(row, layout.shape) for row in rows)


def gather(rows: Iterable[Row], layout: Layout) -> Table:
    """Fill the layout's table with the rows, as columns of strings. No row of another length passes unmentioned."""
    table = layout.table
    width = len(table.names)
    batches, cells = [], []
    short, remarks, last_line = [], [], 0
    for row in rows:
        if len(row.cells) != width:
            if not row.filled:
                continue
            if _is_remark(row, layout.shape):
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
    table.columns = split_columns(pa.concat_arrays([*batches, pa.array(cells, pa.large_string())]), width)
    _report_remarks(remarks, last_line, table)
    if short:
        table.questions.append(
            f"Too few cells on line {listing(short)}: the last columns were read as missing there; "
            "check that no cell was left out further left."
        )
    return table


def _is_remark(row: Row, shape: Shape | None) -> bool:
    if row.is_comment or (len(row.cells) == 1 and not looks_like_number(row.cell(0))):
        return True
    return shape is not None and shape.is_remark(row)


def _report_remarks(remarks: list[Row], last_line: int, table: Table) -> None:
    """Text between the rows may be a broken row, or the title of a second table."""
    skipped = f"Skipped {count(len(remarks), 'line')} of plain text, such as"
    if inside := [row for row in remarks if row.line < last_line and not row.is_comment]:
        table.questions.append(f"{skipped} {inside[0]}.")
    elif remarks:
        table.changes.append(f"{skipped} {remarks[0]}.")


def drop_other_rows(table: Table, keep_missing: bool = False) -> None:
    """Remove the rows that are not data: empty ones, comments, repeats of the header, totals and footnotes.

    With `keep_missing`, the only empty rows to go are the blank ones that a spreadsheet leaves below its table.
    """
    if not table.n_rows:
        return
    if not keep_missing:
        _drop(table, _rows_where(table, lambda column, _: _is_nothing(column)), "empty row")
    elif "header" in table.found:
        blank = _rows_where(table, lambda column, _: _is_nothing(column, _BLANK))
        _drop(table, np.logical_and.accumulate(blank[::-1])[::-1], "empty row")
    if "header" not in table.found or not table.n_rows:  # in Parquet and ARFF every row is data
        return
    _drop(table, _comments(table.columns[0]), "comment")
    if table.found["header"] and len(table.columns) > 1:
        _drop(
            table,
            _rows_where(table, lambda column, name: pc.equal(pc.utf8_trim_whitespace(column), name)),
            "repeated header",
        )
    drop_closing_rows(table)


def skip_rows(table: Table, names: tuple[str, ...]) -> None:
    """Remove the rows that the user named by their first cell."""
    firsts = [_same_for_numbers(cell) for cell in texts(table.columns[0])]
    present = set(firsts)
    if unknown := [name for name in names if _same_for_numbers(name) not in present]:
        raise InputError(
            f"No row starts with {quoted(unknown[0])}; to leave out a column, ignore it (--ignore), "
            f"or check {option('transpose')}."
        )
    chosen = set(map(_same_for_numbers, names))
    _drop(table, np.array([first in chosen for first in firsts]), "chosen row")
    if not table.n_rows:
        raise InputError(f"No row is left; list fewer in {option('skip')}.")


def _same_for_numbers(cell: str) -> str:
    """1.50 in the file is 1.5 on the screen."""
    return str(value_of(cell)).removesuffix(".0") if "." in cell and looks_like_number(cell) else cell


def _drop(table: Table, rows: np.ndarray, noun: str) -> None:
    if rows.any():
        table.changes.append(f"Skipped {count(int(rows.sum()), noun)}.")
        table.keep_rows(~rows)


def _comments(first: pa.ChunkedArray) -> np.ndarray:
    """Those that happen to be as wide as the table. Without the space, or on most rows, # starts a name."""
    marked = pc.starts_with(first, "# ").fill_null(False).to_numpy()
    return marked if marked.mean() < 0.5 else np.zeros_like(marked)


def _is_nothing(column: pa.ChunkedArray, spellings: pa.Array = _NOTHING) -> pa.ChunkedArray:
    if is_text(column):
        return pc.or_(column.is_null(), pc.is_in(pc.utf8_trim_whitespace(column), spellings))
    return column.is_null(nan_is_null=True)


def _rows_where(table: Table, test: Callable[[pa.ChunkedArray, str], pa.ChunkedArray]) -> np.ndarray:
    """The rows in which every cell passes `test(column, name)`."""
    rows = np.ones(table.n_rows, bool)
    for column, name in zip(table.columns, table.names, strict=True):
        rows &= test(column, name).fill_null(False).to_numpy()
        if not rows.any():
            break
    return rows
