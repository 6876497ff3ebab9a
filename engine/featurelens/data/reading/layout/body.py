"""The rows under the header: gathered into columns, and cleared of those that are not data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.errors import InputError
from featurelens.base.words import count, listing
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.layout.closing import drop_closing_rows
from featurelens.data.reading.layout.header import Layout
from featurelens.data.reading.layout.rows import Row, Shape, is_word
from featurelens.data.reading.names import option, quoted
from featurelens.data.reading.table import Table, is_text, split_columns, texts
from featurelens.data.reading.values.missing import MISSING_NUMBER, NONE
from featurelens.data.reading.values.numbers import looks_like_number, value_of

_NOTHING = pa.array(sorted(MISSING_NUMBER - NONE - {"unknown", "Unknown", "-"}))
_BLANK = pa.array([""])
_JUDGED = 50  # rows of a block


def read_body(rows: Iterable[Row], layout: Layout, format: Format) -> Table:
    """From all rows of the file, blank ones too."""
    body = (row for row in rows if row.line >= layout.body[0].line)
    return gather(_without_other_tables(body, layout, bool(format.header)), layout.table, layout.shape)


def _without_other_tables(rows: Iterable[Row], layout: Layout, chosen: bool) -> Iterator[Row]:
    """Further tables stand below the first, after a blank line. One that the user has `chosen` may be the smaller."""
    others = []
    kept = skipped = 0  # cells
    for filled, block in groupby(rows, lambda row: row.filled > 0):
        head = list(islice(block, _JUDGED))
        if filled and kept and _is_other_table(head, layout):
            others.append(head[0])
            skipped += sum(row.filled for row in chain(head, block))
            continue
        for row in chain(head, block):
            kept += row.filled
            if filled or len(row.cells) > 1:
                yield row
    advice = f"set {option('header')} to the line of its names, or save it as a file of its own"
    if skipped > kept and not chosen:
        raise InputError(f"The file holds several tables, with another from {others[0]}; to read one, {advice}.")
    if others:
        found = f"{count(len(others), 'further table')}, from {others[0]}"
        layout.table.questions.append(f"Skipped {found}; to read one, {advice}.")


def _is_other_table(rows: list[Row], layout: Layout) -> bool:
    """It has names of its own, or another width."""
    names, shape = layout.table.names, layout.shape
    if len(rows) == 1 or all(_is_remark(row, shape) for row in rows):
        return False
    first = next((row for row in rows[:-1] if not shape.is_title(row)), rows[0])
    if not shape.tally(first)[0] and _are_new_names([first.cell(j) for j in shape.numeric[:2]], names):
        return True
    wider = sum(row.length > len(names) for row in rows) > len(rows) / 2
    return wider or not any(len(names) in (len(row.cells), row.length) for row in rows)


def may_hold_other_tables(layout: Layout) -> bool:
    """Whether a row has new names in the first two columns of numbers. It takes the blank lines to be sure."""
    table = layout.table
    columns = [table.columns[j] for j in layout.shape.numeric[:2] if j < len(table.columns)]
    if len(columns) < 2:
        return False
    wordy = pc.and_not(pc.greater_equal(columns[0], "A"), pc.is_in(columns[0], _NOTHING))  # digits sort before letters
    pairs = zip(*(texts(column.filter(wordy)) for column in columns), strict=True)
    return any(_are_new_names(pair, table.names) for pair in set(pairs))


def _are_new_names(cells: Sequence[str], names: list[str]) -> bool:
    own = {cell for cell in cells if cell >= "A" and is_word(cell)}
    return len(own) == 2 and not own.issubset(names)


def gather(rows: Iterable[Row], table: Table, shape: Shape | None = None) -> Table:
    """Fill the table with the rows, as columns of strings. No row of another length passes unmentioned."""
    width = len(table.names)
    batches, cells = [], []
    short, remarks, last_line = [], [], 0
    for row in rows:
        if len(row.cells) != width:
            if not row.filled:
                continue
            if _is_remark(row, shape):
                remarks.append(row)
                continue
            if any(map(str.strip, row.cells[width:])):
                raise InputError(
                    f"The table has {count(width, 'column')} but {row} has {len(row.cells):,} cells; "
                    "save each table as a file of its own, put quotes around cells that hold the separator, "
                    f"or set {option('separator')}."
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
