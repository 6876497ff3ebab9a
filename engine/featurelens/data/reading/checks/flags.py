"""Ways in which the data can mislead, each found on opening and each with its remedy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from featurelens.base.words import count, listing
from featurelens.data.contents import Format
from featurelens.data.reading.checks.duplicates import duplicate_rows
from featurelens.data.reading.checks.extremes import wild_values
from featurelens.data.reading.checks.leaks import find_leaks
from featurelens.data.reading.checks.sentinels import suspect_markers
from featurelens.data.reading.roles.variables import Variable
from featurelens.data.reading.values.derived import one_hot_stems
from featurelens.data.source import Flag, Source

_MOST_FLAGS = 3  # of a kind


def find_flags(source: Source, ids: list[Variable], raised: list[Flag]) -> Iterator[Flag]:
    """`ids` are the columns that say which record a row is. A column that is flagged as a subject is no leak."""
    keys = {flag.key for flag in raised}
    for name in find_leaks(source.data):
        if f"subject:{name}" not in keys:
            yield _leak(source, name)
    if source.data.n_features and not source.settled.drop_duplicates:
        yield from _duplicates(source, ids)
    data = source.data
    if data.y is not None and not data.classes:
        yield from _odd_values(source, data.y[:, None], [str(data.target)])
    if not data.image_shape and source.settled.normalize != "total":  # among counts, a far value is usual
        yield from _odd_values(source, data.X, data.features)
    if not data.image_shape and not source.contents.location.startswith("sample:"):
        yield from _one_hot(source)


def _one_hot(source: Source) -> Iterator[Flag]:
    format = source.contents.format
    if stems := one_hot_stems(source.data.features, source.data.X, {column.name for column in source.columns}):
        yield Flag(
            f"A column for each value spells out {listing(list(stems), 3)}. Each of those columns counts as a feature.",
            "Tie the columns",
            replace(format, tie=(*format.tie, *stems)),
            "one-hot",
        )


def _leak(source: Source, name: str) -> Flag:
    return Flag(
        f"{name} nearly determines {source.data.target} by itself. If it is derived from the target, or known only "
        "afterwards, scores will not hold on new data.",
        f"Ignore {name}",
        replace(source.roles, ignore=(*source.roles.ignore, name)),
        f"leak:{name}",
    )


def _duplicates(source: Source, ids: list[Variable]) -> Iterator[Flag]:
    if copies := int(np.count_nonzero(duplicate_rows(source.data, ids))):
        set_aside = source.named("id") or source.named("ignored")
        among = ", apart from the columns set aside" if set_aside and not source.data.image_shape else ""
        yield Flag(
            f"{count(copies, 'row is an exact copy', 'rows are exact copies')} of an earlier one{among}. Copies stay "
            "in one fold, but count more than once.",
            "Drop duplicates",
            replace(source.roles, drop_duplicates=True),
            "duplicates",
        )


def _odd_values(source: Source, X: np.ndarray, names: Sequence[str]) -> Iterator[Flag]:
    numeric = {column.name for column in source.columns if column.type == "numeric"}
    marked = {column: codes for column, codes in suspect_markers(X).items() if names[column] in numeric}
    columns: dict[tuple[str, ...], list[str]] = {}
    for column, codes in marked.items():
        columns.setdefault(codes, []).append(names[column])
    for codes, these in list(columns.items())[:_MOST_FLAGS]:
        yield Flag(
            f"{listing(codes)} {'lies' if len(codes) == 1 else 'lie'} far from the other values of {listing(these)}, "
            "and may stand for no value. It is being used as a real value.",
            f"Read {listing(codes)} as missing there",
            _with_missing(source, [f"{name}={code}" for name in these for code in codes]),
            f"marker:{these[0]}",
        )
    wild = [value for value in wild_values(X) if names[value.column] in numeric and value.column not in marked]
    if wild:
        cells = [(names[value.column], repr(float(X[value.row, value.column])).removesuffix(".0")) for value in wild]
        places = [
            f"{number} in {name} ({_row(source, value.row)})" for (name, number), value in zip(cells, wild, strict=True)
        ]
        yield Flag(
            f"Far beyond all other values, and perhaps mistyped: {listing(places, _MOST_FLAGS)}.",
            "Read as missing",
            _with_missing(source, [f"{name}={number}" for name, number in cells[:_MOST_FLAGS]]),
            f"wild:{cells[0][0]}",
        )


def _row(source: Source, row: int) -> str:
    number, name = str(source.rows[row] + 1), source.row_name(row)
    return f"row {number}, {name}" if source.settled.id and name not in (number, "nan") else f"row {number}"


def _with_missing(source: Source, entries: list[str]) -> Format:
    format = source.contents.format
    return replace(format, missing=(*format.missing, *entries))
