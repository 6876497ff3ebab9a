"""Tables with a feature in each row and a sample in each column, as gene tables come."""

import numpy as np
import pyarrow as pa

from engine.errors import InputError
from engine.progress import Progress
from engine.reading import limits
from engine.reading.names import ROW_NAME
from engine.reading.numbers import looks_like_number
from engine.reading.table import Table, split_columns
from engine.words import listing


def transpose(table: Table, progress: Progress) -> None:
    """The first column names the features, and the header names the samples."""
    named = bool(table.found.get("header", 1))
    # Annotations such as a gene's description stand between its name and the samples.
    start = next((position for position, column in enumerate(table.columns[:20]) if _has_numbers(column)), 1)
    if start == 0 and named and _starts_with_numbered_names(table):
        start = 1
    if not (samples := table.columns[start:]):
        raise InputError("There are no samples beside the names of the features; turn off transpose or set separator.")
    limits.check_table(len(samples), table.n_rows)
    if start > 1:
        table.notes.append(f"Left out {listing(table.names[1:start])}: descriptions of the features, not samples.")
    names = _texts(table.columns[0]) if start else [""] * table.n_rows
    numeric = all(pa.types.is_floating(column.type) or pa.types.is_integer(column.type) for column in samples)
    chunks = []
    for column in samples:
        progress.check()
        chunks += column.cast(pa.float64() if numeric else pa.large_string(), safe=False).chunks
    table.columns = split_columns(pa.concat_arrays(chunks), table.n_rows)
    if named:
        table.columns.insert(0, pa.chunked_array([table.names[start:]]))
        names.insert(0, "sample_id")
    table.names = names


def _texts(column: pa.ChunkedArray) -> list[str]:
    return [(cell or "").strip() for cell in column.cast(pa.large_string()).to_pylist()]


def _has_numbers(column: pa.ChunkedArray) -> bool:
    """Spreadsheets turn a few gene names into numbers, so it takes more than one."""
    cells = _texts(column.take(np.arange(0, len(column), len(column) // 100 + 1)))
    return sum(map(looks_like_number, cells)) > len(cells) / 10


def _starts_with_numbered_names(table: Table) -> bool:
    """Whether the first column holds names that are numbers, such as Entrez ids, and is not a sample like the next."""
    cells = _texts(table.columns[0][:200])
    distinct = len(set(cells)) == len(cells) and all(cell.isdigit() for cell in cells)
    first, second = (name.rstrip("0123456789") for name in (table.names * 2)[:2])
    return table.names[0] == ROW_NAME or (distinct and first != second)
