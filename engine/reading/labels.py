"""Labels from a second file, joined to the samples by id or by position."""

import re
from collections import Counter
from pathlib import PurePosixPath

import pyarrow as pa

from engine.errors import InputError
from engine.reading.names import plain, quoted, says_id
from engine.reading.numbers import looks_like_number
from engine.reading.table import Table, is_text
from engine.words import count, listing


def join_labels(table: Table, labels: Table, rows: int, are_files: bool = False) -> list[int]:
    """Add the labels' columns to the table, and return their positions.

    `labels` was read without a header. Its first row is one if the join leaves it over.
    """
    cells = [_texts(column) for column in labels.columns[:200]]
    keys = [keys for position in _key_columns(table) for keys in _spellings(_texts(table.columns[position]), are_files)]
    best, ids, key = 0, [], None
    for column, values in enumerate(cells if len(cells) > 1 else []):
        for found in _spellings(values, are_files):
            known = set(found) - {""}
            for candidate in keys:
                if (matched := len(known.intersection(candidate))) > best and (
                    column == 0 or 2 * len(known) > len(found)
                ):
                    best, ids, key = matched, candidate, (column, found)
    if key and (best > 1 or rows == 1):
        key_column, found = key
        has_header = found[0] not in ids and _starts_with_names(cells, key_column)
        picks = _by_id(ids, found, cells, has_header, table)
    else:
        key_column, has_header = None, labels.n_rows == rows + 1
        picks = _by_position(cells, rows, has_header, bool(keys), table)
    table.questions += [f"In the labels file: {question}" for question in labels.questions]
    added = []
    for column, values in enumerate(labels.columns):
        if column != key_column:
            added.append(len(table.names))
            unnamed = "label" if len(labels.columns) - (key_column is not None) == 1 else f"label_{len(added)}"
            table.names.append((has_header and str(values[0].as_py() or "")) or unnamed)
            table.columns.append(values.take(pa.array(picks, pa.int64())))
    return added


def _texts(column: pa.ChunkedArray) -> list[str]:
    return [plain(cell or "") for cell in column.cast(pa.large_string()).to_pylist()]


def _key_columns(table: Table) -> list[int]:
    return [
        position
        for position, (name, column) in enumerate(zip(table.names, table.columns, strict=True))
        if says_id(name) or (position < 3 and is_text(column))
    ]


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
    if len(cells) > 1 and len(set(first)) == len(first) > 2 and named:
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
