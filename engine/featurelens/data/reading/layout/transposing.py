"""Tables with a feature in each row and a sample in each column, as gene tables come."""

import re
from itertools import takewhile

import numpy as np
import pyarrow as pa

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.layout.families import Profile, find_samples, profile
from featurelens.data.reading.names import ROW_NAME, check_known, option, quoted
from featurelens.data.reading.table import Table, is_numeric, split_columns, texts
from featurelens.data.reading.values.numbers import looks_like_number

_COUNTER = re.compile(r"__[a-z]\w+|N_[a-z]\w+")  # reads that an aligner gave to no gene: __no_feature, N_unmapped


def transpose(table: Table, format: Format, progress: Progress) -> None:
    """A leading column names the features, and the header names the samples."""
    check_known(format.skip, table.names)
    limits.check_table(len(table.names), table.n_rows)
    has_header = bool(table.found.get("header", 1))
    profiles = []
    for position, name in enumerate(table.names):
        progress.check()
        profiles.append(profile(position, name, table.columns[position]))
    naming = _naming_column(table, profiles, has_header)
    others = [column for column in profiles if column.position != naming and column.name not in format.skip]
    samples = find_samples(others, format.samples, table)
    if not samples:
        raise InputError(
            f"There are no samples beside the names of the features; turn off {option('transpose')}, "
            f"or set {option('separator')}."
        )
    names = [""] * table.n_rows if naming is None else texts(table.columns[naming])
    kept = [sample.position for sample in samples]
    columns = _turned([table.columns[position] for position in kept], progress)
    features = _without_counters(names, table) if all(sample.is_whole for sample in samples) else slice(None)
    sample_names = [sample.name for sample in samples]
    table.names, table.columns = names[features], columns[features]
    if has_header:
        table.names.insert(0, "sample_id")
        table.columns.insert(0, pa.chunked_array([sample_names]))
    described = {name: [cells[position] for position in kept] for name, cells in table.descriptions.items()}
    table.descriptions = {name: cells for name, cells in described.items() if _tells_apart(cells)}


def _naming_column(table: Table, profiles: list[Profile], has_header: bool) -> int | None:
    """The first, unless it is one more sample, or a description beside a column of ids."""
    first = profiles[0]
    if not first.has_numbers:
        names = texts(table.columns[0])
        if sum(" " in name for name in names) <= len(names) / 2:
            return 0
        leading = takewhile(lambda column: column.is_wordy, profiles[:3])
        return next((column.position for column in leading if _are_ids(table.columns[column.position])), 0)
    if first.name == ROW_NAME:
        return 0
    if not has_header or first.stem == profiles[min(1, len(profiles) - 1)].stem:
        return None
    steps = np.diff(first.numbers)
    if not (first.is_whole or (steps >= 0).all() or (steps <= 0).all()):
        table.questions.append(
            f"The numbers in {quoted(first.name)} were taken as the names of the features; "
            "if it is a sample, add a column of names before it."
        )
    return 0


def _are_ids(column: pa.ChunkedArray) -> bool:
    names = texts(column)
    return len(set(names)) == len(names) and sum(" " in name for name in names) <= len(names) / 2


def _turned(columns: list[pa.ChunkedArray], progress: Progress) -> list[pa.ChunkedArray]:
    common = pa.float64() if all(map(is_numeric, columns)) else pa.large_string()
    chunks = []
    for column in columns:
        progress.check()
        chunks += column.cast(common, safe=False).chunks
    return split_columns(pa.concat_arrays(chunks), len(columns[0]))


def _without_counters(names: list[str], table: Table) -> slice:
    """Counters stand before or after the genes of a table of counts."""
    first = list(takewhile(_COUNTER.fullmatch, names))
    last = list(takewhile(_COUNTER.fullmatch, reversed(names)))[::-1]
    if not 0 < len(first + last) < len(names) / 2:
        return slice(None)
    table.changes.append(f"Left out {listing(first + last)}: they count reads that belong to no feature.")
    return slice(len(first), len(names) - len(last))


def _tells_apart(cells: list[str]) -> bool:
    """Whether a description could be a target: it varies, and is not one more name for each sample."""
    different = set(cells) - {""}
    return len(different) > 1 and (len(different) < len(cells) or all(map(looks_like_number, different)))
