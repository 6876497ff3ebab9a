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
from featurelens.data.reading.values.numbers import looks_like_number, value_of

_MOST_COUNTERS = 8  # at each end
_PHRASE = re.compile(r"\D*_\D*")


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
    unwanted = {ROW_NAME, *format.skip}
    others = [column for column in profiles if column.position != naming and column.name not in unwanted]
    samples = find_samples(others, format.samples, table)
    if not samples:
        raise InputError(
            f"There are no samples beside the names of the features; turn off {option('transpose')}, "
            f"or set {option('separator')}."
        )
    names = [""] * table.n_rows if naming is None else texts(table.columns[naming])
    kept = [sample.position for sample in samples]
    columns = _turned([table.columns[position] for position in kept], progress)
    features = _without_counters(names, columns, table) if all(sample.is_whole for sample in samples) else slice(None)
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
    if first.name == ROW_NAME:  # where these only count the rows, ids may follow
        counting = first.numbers[0] in (0, 1) and len(profiles) > 1
        return int(counting and profiles[1].is_wordy and _are_ids(table.columns[1]))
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


def _without_counters(names: list[str], features: list[pa.ChunkedArray], table: Table) -> slice:
    """Aligners count the reads of no gene before or after the genes: under phrases, and in far greater numbers."""
    start, end = _count_phrases(names), len(names) - _count_phrases(names[::-1])
    suspects, genes = [*range(start), *range(end, len(names))], range(start, end)
    if not 0 < len(suspects) < len(genes) or sum(bool(_PHRASE.fullmatch(names[j])) for j in genes) > len(genes) / 10:
        return slice(None)

    def total(position: int) -> float:
        return float(np.nansum([value_of(cell) for cell in texts(features[position])]))

    listed = listing([names[position] for position in suspects])
    usual = [total(position) for position in genes[:: len(genes) // 200 + 1]]
    if max(map(total, suspects)) > np.quantile(usual, 0.95):
        table.changes.append(f"Left out {listed}: they count reads that belong to no feature.")
        return slice(start, end)
    table.questions.append(f"Kept {listed}, named unlike the other features; if they are none, ignore them (--ignore).")
    return slice(None)


def _count_phrases(names: list[str]) -> int:
    """How many of the first names are such as no_feature, with any plain words between them."""
    plain = takewhile(lambda name: not re.search(r"\d", name), names[:_MOST_COUNTERS])
    return max((position + 1 for position, name in enumerate(plain) if "_" in name), default=0)


def _tells_apart(cells: list[str]) -> bool:
    """Whether a description could be a target: it varies, and is not one more name for each sample."""
    different = set(cells) - {""}
    return len(different) > 1 and (len(different) < len(cells) or all(map(looks_like_number, different)))
