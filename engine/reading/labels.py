"""Labels from a second file, joined to the samples by id or by position."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

import pyarrow as pa

from engine.errors import InputError
from engine.reading.names import plain, quoted, says_id
from engine.reading.numbers import looks_like_number
from engine.reading.table import Table, is_text
from engine.words import count, listing


def join_labels(table: Table, labels: Table, rows: int, are_files: bool = False) -> list[int]:
    """Add the labels' columns to the table, and return their positions.

    `labels` was read without a header. Its first row turns out to be one if no sample needs it.
    """
    cells = [_texts(column) for column in labels.columns[:200]]
    ours = [ids for column in _id_columns(table) for ids in _spellings(column, are_files)]
    theirs = [
        (position, found)
        for position, column in enumerate(cells if len(cells) > 1 else [])
        if position == 0 or 2 * len(set(column)) > len(column)
        for found in _spellings(column, are_files)
    ]
    pairs = [(len(set(found).intersection(ids) - {""}), ids, key, found) for key, found in theirs for ids in ours]
    matched, ids, key, found = max(pairs, key=lambda pair: pair[0], default=(0, [], -1, []))
    if matched >= min(2, rows):
        has_header = found[0] not in ids and _starts_with_names(cells, key)
        picks = _by_id(ids, found, cells, has_header, table)
    else:
        key, has_header = -1, labels.n_rows == rows + 1
        picks = _by_position(cells, rows, has_header, bool(ours), table)
    table.questions += [f"In the labels file: {question}" for question in labels.questions]
    added = [column for position, column in enumerate(labels.columns) if position != key]
    for number, column in enumerate(added, 1):
        table.names.append(
            (has_header and str(column[0].as_py() or "")) or ("label" if len(added) == 1 else f"label_{number}")
        )
        table.columns.append(column.take(pa.array(picks, pa.int64())))
    return list(range(len(table.names) - len(added), len(table.names)))


def _texts(column: pa.ChunkedArray) -> list[str]:
    return [plain(cell or "") for cell in column.cast(pa.large_string()).to_pylist()]


def _id_columns(table: Table) -> Iterator[list[str]]:
    """Those named as ids, and a first column in which no value recurs."""
    for position, (name, column) in enumerate(zip(table.names, table.columns, strict=True)):
        if says_id(name) or (position == 0 and is_text(column) and len(column.unique()) == len(column)):
            yield _texts(column)


def _spellings(ids: list[str], are_files: bool) -> list[list[str]]:
    """The ids as written, then looser forms in so far as they tell as many apart."""
    if are_files:
        paths = [PurePosixPath(name.replace("\\", "/")) for name in ids]
        forms = [[str(path) for path in paths], [path.name for path in paths], [path.stem for path in paths]]
    else:  # R turns TCGA-01 into TCGA.01 in a header
        forms = [[re.sub(r"[-. ]", "_", name.casefold()) for name in ids]]
    return [ids, *(form for form in forms if len(set(form)) == len(set(ids)))]


def _starts_with_names(cells: list[list[str]], key_column: int) -> bool:
    others = [values for column, values in enumerate(cells) if column != key_column]
    return not any(values[0] in values[1:] or looks_like_number(values[0]) for values in others)


def _by_id(
    ids: list[str], found: list[str], cells: list[list[str]], has_header: bool, table: Table
) -> list[int | None]:
    places: dict[str, int] = {}
    for place, name in enumerate(found):
        first = places.setdefault(name, place)
        if name and any(values[first] != values[place] for values in cells):
            raise InputError(f"The labels file has different rows for {quoted(name)}; keep one.")
    places.pop("", None)
    if unlabelled := [name for name in ids if name not in places]:
        table.notes.append(
            f"The labels file has no row for {count(len(unlabelled), 'sample')}: {listing(unlabelled, 3)}."
        )
    if unused := len(places.keys() - set(ids)) - has_header:
        table.notes.append(f"{count(unused, 'row')} of the labels file matched no sample.")
    return [places.get(name) for name in ids]


def _by_position(cells: list[list[str]], rows: int, has_header: bool, named: bool, table: Table) -> list[int | None]:
    first = cells[0][has_header:]
    numbered = first == [str(row + 1) for row in range(rows)]  # as R writes a plain vector
    if len(cells) > 1 and len(set(first)) == len(first) > 2 and named and not numbered:
        raise InputError(
            f"No id in the labels file, such as {quoted(first[0])}, names a sample; "
            "make the ids agree, or remove them to join by position."
        )
    # A first label that recurs is no header, and one that does not, among few classes, is no label.
    times = Counter(cells[-1])
    if len(first) != rows or (has_header and times[cells[-1][0]] > 1):
        raise InputError(
            f"The labels file has {count(len(cells[0]), 'line')} for {count(rows, 'sample')} and no ids that match; "
            "add a column of ids, or check whether features are in rows."
        )
    sentence = "Labels were joined by position, as the labels file has no ids"
    if not has_header and times[cells[-1][0]] == 1 and len(times) < rows / 2:
        table.questions.append(f"{sentence}; if {quoted(cells[-1][0])} is its header, a label is lacking.")
    else:
        table.notes.append(f"{sentence}.")
    return list(range(has_header, has_header + rows))
