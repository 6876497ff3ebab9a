"""Labels from a second file, joined to the samples by id or by position."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product, takewhile
from pathlib import PurePosixPath

import pyarrow as pa

from featurelens.base.errors import InputError
from featurelens.base.words import count, listing
from featurelens.data.reading.names import option, plain, quoted, says_key
from featurelens.data.reading.table import Table, is_text
from featurelens.data.reading.values.numbers import looks_like_number, value_of


def join_labels(table: Table, labels: Table, rows: int, are_files: bool = False) -> None:
    """Add the labels' columns to the table.

    `labels` was read without a header. Its first row turns out to be one if no sample needs it.
    """
    if any(labels.names):  # Parquet and ARFF keep their names apart from the rows
        named = zip(labels.names, labels.columns, strict=True)
        labels.columns = [pa.chunked_array([[name, *_texts(column)]]) for name, column in named]
    picks, has_header, known = _align(table, [_texts(column) for column in labels.columns[:200]], rows, are_files)
    table.questions += [f"In the labels file: {question}" for question in labels.questions]
    added = [column for position, column in enumerate(labels.columns) if position not in known]
    for number, column in enumerate(added, 1):
        name = str(column[0].as_py() or "") if has_header else ""
        table.names.append(name or ("label" if len(added) == 1 else f"label_{number}"))
        table.columns.append(column.take(pa.array(picks, pa.int64())))


def _align(
    table: Table, cells: list[list[str]], rows: int, are_files: bool
) -> tuple[Sequence[int | None], bool, set[int]]:
    """Each sample's row of the labels; whether they have a header; and which of their columns the table has already."""
    shared = _shared_columns(table, cells)
    ours = [position for position in range(len(table.names)) if _may_be_ids(table, position)]
    differing = [key for key, position in shared.items() if _texts(table.columns[position]) != cells[key][1:]]
    known = shared.keys() - differing
    if match := _best_match(table, ours, cells, shared, are_files):
        position, ids, key, found = match
        has_header = key in shared or (found[0] not in ids and _starts_with_names(cells, key))
        table.notes.append(f"Labels were joined by {table.names[position] or 'the first column'}.")
        aligned = ids == found[has_header:] and not differing  # then a subject's label may change between visits
        picks = range(has_header, len(found)) if aligned else _by_id(ids, found, cells, has_header, table)
        return picks, has_header, known | {key}
    if differing:
        raise InputError(
            f"Both files have {cells[differing[0]][0]}, but it neither names one row of labels for each sample nor "
            "agrees row by row; give both files a column of the same ids."
        )
    has_header = len(cells[0]) == rows + 1
    return _by_position(cells, rows, has_header, ours, table), has_header, known


def _texts(column: pa.ChunkedArray) -> list[str]:
    if pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())  # or a long id would be written with an exponent
    return [plain(cell or "") for cell in column.cast(pa.large_string()).to_pylist()]


def _shared_columns(table: Table, cells: list[list[str]]) -> dict[int, int]:
    """For each column of the labels that starts with the name of one in the table, where that one is."""
    places = {plain(name).casefold(): position for position, name in enumerate(table.names) if name}
    heads = [column[0].casefold() for column in cells] if len(cells) > 1 else []
    return {key: places[head] for key, head in enumerate(heads) if head in places}


def _may_be_ids(table: Table, position: int) -> bool:
    """Those named as ids, and a first column without fractions in which no value recurs."""
    if says_key(table.names[position]):
        return True
    column = table.columns[position]
    if position > 0 or not is_text(column) or any(value_of(cell) % 1 > 0 for cell in _texts(column[:20])):
        return False
    return len(column.unique()) == len(column)


def _best_match(
    table: Table, ours: list[int], cells: list[list[str]], shared: dict[int, int], are_files: bool
) -> tuple[int, list[str], int, list[str]] | None:
    """A column of the table and one of the labels that hold the same ids: the position and spelling of each."""
    different = len(set(zip(*cells, strict=True)))
    namesakes = [(position, key) for key, position in shared.items() if len(set(cells[key])) == different]
    theirs = [key for key, column in enumerate(cells) if key == 0 or 2 * len(set(column)) > len(column)]
    for pairs in (namesakes, list(product(ours, theirs if len(cells) > 1 else []))):
        matches = [
            (len(set(found).intersection(ids) - {""}), (position, ids, key, found))
            for position, key in pairs
            for ids, found in _spelling_pairs(_texts(table.columns[position]), cells[key], are_files)
        ]
        matched, best = max(matches, key=lambda match: match[0], default=(0, None))
        if matched >= min(2, table.n_rows):
            return best
    return None


def _spelling_pairs(ours: list[str], theirs: list[str], are_files: bool) -> Iterator[tuple[list[str], list[str]]]:
    """The ids of both as written, then looser forms in so far as they tell as many apart."""
    our_forms, their_forms = _spellings(ours, are_files), _spellings(theirs, are_files)
    if not are_files:
        our_forms.append(_without_shared_words(our_forms[-1]))
    return product(our_forms, their_forms)


def _spellings(ids: list[str], are_files: bool) -> list[list[str]]:
    if are_files:
        paths = [PurePosixPath(name.replace("\\", "/")) for name in ids]
        forms = [[str(path) for path in paths], [path.name for path in paths], [path.stem for path in paths]]
    else:
        forms = [[_loosely(name) for name in ids]]
    return [ids, *(form for form in forms if len(set(form)) == len(set(ids)))]


def _loosely(name: str) -> str:
    """In a header, R turns TCGA-01 into TCGA.01 and 11 into X11. Spreadsheets turn 007 and 7.0 into 7."""
    name = re.sub(r"^X(?=\d)", "", name)
    name = re.sub(r"^0*(\d+)(\.0)?$", r"\1", name)
    return re.sub(r"[-. /]", "_", name).casefold()


def _without_shared_words(ids: list[str]) -> list[str]:
    """a1 for lfq_intensity_a1 or bams_a1_sorted_bam. Bare numbers would match row numbers, so these keep the words."""
    parts = [name.split("_") for name in ids]
    start = sum(1 for _ in takewhile(_all_same, zip(*parts, strict=False)))
    end = sum(1 for _ in takewhile(_all_same, zip(*map(reversed, parts), strict=False)))
    short = ["_".join(words[start : len(words) - end]) for words in parts]
    return ids if all(map(str.isdigit, short)) else short


def _all_same(words: tuple[str, ...]) -> bool:
    return len(set(words)) == 1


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
        table.changes.append(
            f"The labels file has no row for {count(len(unlabelled), 'sample')}: {listing(unlabelled, 3)}."
        )
    if unused := len(places.keys() - set(ids)) - has_header:
        table.notes.append(f"{count(unused, 'row')} of the labels file matched no sample.")
    return [places.get(name) for name in ids]


def _unmatched_id(cells: list[list[str]], rows: int, has_header: bool) -> str:
    """One of the labels' ids, if they seem to have any."""
    numbers = ["", *map(str, range(1, rows + 1))]  # as R writes a plain vector
    keyed = [column for key, column in enumerate(cells) if key == 0 or (has_header and says_key(column[0]))]
    unique = [column for column in keyed if len(cells) > 1 and len(set(column)) == len(column) > 2]
    return next((column[-1] for column in unique if column != numbers), "")


def _by_position(cells: list[list[str]], rows: int, has_header: bool, ours: list[int], table: Table) -> range:
    stray = _unmatched_id(cells, rows, has_header)
    if stray and ours:
        raise InputError(
            f"No id in the labels file, such as {quoted(stray)}, names a sample, such as "
            f"{quoted(_texts(table.columns[ours[0]])[0])}; make the ids agree, or check "
            f"{option('transpose')} and the header row."
        )
    # A first label that recurs is no header, and one that does not, among few classes, is no label.
    times = Counter(cells[-1])
    if len(cells[0]) - has_header != rows or (has_header and times[cells[-1][0]] > 1):
        raise InputError(
            f"The labels file has {count(len(cells[0]), 'line')} for {count(rows, 'sample')} and no ids that match; "
            "add a column of ids, or check whether features are in rows."
        )
    sentence = "Labels were joined by position, as the files share no ids"
    if stray:
        table.questions.append(f"{sentence}; if {quoted(stray)} is an id, give its column the same name in both.")
    elif not has_header and times[cells[-1][0]] == 1 and len(times) < rows / 2:
        table.questions.append(f"{sentence}; if {quoted(cells[-1][0])} is its header, a label is lacking.")
    else:
        table.notes.append(f"{sentence}.")
    return range(has_header, has_header + rows)
