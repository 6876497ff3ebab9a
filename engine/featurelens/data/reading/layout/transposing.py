"""Tables with a feature in each row and a sample in each column, as gene tables come."""

import numpy as np
import pyarrow as pa

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.data.reading import limits
from featurelens.data.reading.names import ROW_NAME, check_known, option, says_id, words
from featurelens.data.reading.table import Table, is_text, split_columns
from featurelens.data.reading.values.missing import MISSING_NUMBER
from featurelens.data.reading.values.numbers import looks_like_number

_ENDS = 20  # columns at each end of the table, where annotations stand
_ANNOTATION_WORDS = {
    *("gene", "transcript", "name", "symbol", "description", "feature", "entrez", "effective", "length", "width", "gc"),
    *("chr", "chrom", "chromosome", "start", "end", "stop", "strand", "pos", "position"),
}


def transpose(table: Table, skip: tuple[str, ...], progress: Progress) -> None:
    """The first column names the features, and the header names the samples."""
    check_known(skip, table.names)
    named = bool(table.found.get("header", 1))
    start = int(not _has_numbers(table.columns[0]) or (named and _starts_with_numbered_names(table)))
    annotations = _annotations(table, start)
    kept = [j for j in range(start, len(table.names)) if j not in annotations and table.names[j] not in skip]
    if not (samples := [table.columns[j] for j in kept]):
        raise InputError(
            f"There are no samples beside the names of the features; turn off {option('transpose')}, "
            f"or set {option('separator')}."
        )
    limits.check_table(len(samples), table.n_rows)
    if annotations:
        left = listing([table.names[j] or f"column {j + 1}" for j in sorted(annotations)], 8)
        table.notes.append(f"Left out {left} as descriptions of the features; list any others in {option('skip')}.")
    names = _texts(table.columns[0]) if start else [""] * table.n_rows
    numeric = all(pa.types.is_floating(column.type) or pa.types.is_integer(column.type) for column in samples)
    chunks = []
    for column in samples:
        progress.check()
        chunks += column.cast(pa.float64() if numeric else pa.large_string(), safe=False).chunks
    table.columns = split_columns(pa.concat_arrays(chunks), table.n_rows)
    if named:
        table.columns.insert(0, pa.chunked_array([[table.names[j] for j in kept]]))
        names.insert(0, "sample_id")
    table.names = names


def _texts(column: pa.ChunkedArray) -> list[str]:
    return [(cell or "").strip() for cell in column.cast(pa.large_string()).to_pylist()]


def _annotations(table: Table, start: int) -> set[int]:
    """The columns that describe the features: those named so, words among numbers, and what stands before the words."""
    width = len(table.columns)
    ends = [j for j in range(start, width) if j < _ENDS or j >= width - _ENDS]
    wordy = [j for j in ends if _has_words(table.columns[j])]
    if not any(_has_numbers(table.columns[j]) for j in ends[len(ends) // 2 :]):
        wordy = []  # the values themselves are words, as genotypes are
    last = max((j for j in wordy if j < min(_ENDS, width / 2)), default=0)
    parts = {j: set(words(table.names[j])) for j in ends}
    named = [j for j in ends if says_id(table.names[j]) or (parts[j] and parts[j] <= _ANNOTATION_WORDS)]
    return {*range(start, last), *wordy, *named}


def _some(column: pa.ChunkedArray) -> list[str]:
    return _texts(column.take(np.arange(0, len(column), len(column) // 100 + 1)))


def _has_numbers(column: pa.ChunkedArray) -> bool:
    """Spreadsheets turn a few gene names into numbers, so it takes more than one."""
    cells = _some(column)
    return sum(map(looks_like_number, cells)) > len(cells) / 10


def _has_words(column: pa.ChunkedArray) -> bool:
    """A sample without any value has none."""
    cells = _some(column) if is_text(column) and not _has_numbers(column) else []
    return sum(cell not in MISSING_NUMBER for cell in cells) > len(cells) / 10


def _starts_with_numbered_names(table: Table) -> bool:
    """Whether the first column holds names that are numbers, such as Entrez ids, and is not a sample like the next."""
    cells = _texts(table.columns[0][:200])
    distinct = len(set(cells)) == len(cells) and all(cell.isdigit() for cell in cells)
    first, second = (name.rstrip("0123456789") for name in (table.names * 2)[:2])
    return table.names[0] == ROW_NAME or (distinct and first != second)
