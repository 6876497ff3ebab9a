"""Columns that are made of others: one variable from its one-hot columns, and the parts of a date."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.words import listing
from featurelens.data.contents import Format
from featurelens.data.reading.names import check_known, option
from featurelens.data.reading.values.cells import Typed

OTHER = "(other)"  # the level that a coding without its first column leaves unmarked
_MARKS = "_=.: -"  # between a variable's name and its level
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def with_derived(columns: dict[str, Typed], format: Format, new_rows: bool, changes: list[str]) -> dict[str, Typed]:
    """`new_rows` for a model may lack what the model does not use, and get every part of a date, varied or not."""
    for stem in format.tie:
        members = [name for name in columns if _level(name, stem) and _is_ticked(columns[name])]
        if new_rows and (stem in columns or not members):
            continue
        if stem in columns or len(members) < (1 if new_rows else 2):
            reason = (
                f"There is a column named {stem} already" if stem in columns else f"No columns of 0 and 1 are {stem}'s"
            )
            raise InputError(f"{reason}; in {option('tie')}, write zone for zone_N and zone_S.")
        columns = _replacing(columns, members, {stem: _tied(stem, {name: columns[name] for name in members})})
        changes.append(f"Tied {listing(members)} into one feature, {stem}.")
    if not new_rows:
        check_known(format.date_parts, set(columns))
    for name in dict.fromkeys(name for name in format.date_parts if name in columns):
        parts = _date_parts(name, columns[name], new_rows)
        parts = {part: typed for part, typed in parts.items() if part not in columns}
        # Before the date, so that a last column stays the last.
        columns = _replacing(columns, [name], parts | {name: columns[name]})
    return columns


def part_names(date: str) -> tuple[str, ...]:
    return f"{date} weekday", f"{date} month", f"{date} hour"


def derived_names(format: Format) -> set[str]:
    return {*format.tie, *(part for date in format.date_parts for part in part_names(date))}


def one_hot_stems(names: Sequence[str], X: np.ndarray, taken: Collection[str]) -> dict[str, list[str]]:
    """The variables that these columns of X spell out, each with its columns: no row has two of them ticked."""
    families = defaultdict(list)
    for position, name in enumerate(names):
        for mark in re.finditer(r"[_=.:]", name[:-1]):
            families[name[: mark.start()]].append(position)
    found: dict[str, list[str]] = {}
    tied: set[int] = set()
    for stem in sorted(families, key=len):
        members = families[stem]
        if stem and stem not in taken and len(members) > 1 and members[0] not in tied and _exclusive(X, members):
            found[stem] = [names[member] for member in members]
            tied.update(members)
    return found


def _exclusive(X: np.ndarray, members: list[int]) -> bool:
    ticks = np.zeros(len(X))
    for member in members:
        column = X[:, member]
        if not (np.isin(column[:50], (0, 1)).all() and np.isin(column, (0, 1)).all()):
            return False
        ticks += column
        if ticks.max() > 1:
            return False
    # A few rare conditions may never meet by chance, and two columns say too little unless one is always ticked.
    return bool(ticks.mean() >= (1 if len(members) == 2 else 0.5))


def _level(name: str, stem: str) -> str:
    """N for zone_N; empty where the name is not one of the stem's."""
    rest = name.removeprefix(stem)
    return rest[1:].strip() if name.startswith(stem) and rest[:1] in _MARKS else ""


def _numbers(column: Typed) -> np.ndarray:
    return pd.Series(column.values, copy=False).to_numpy(float, na_value=np.nan)


def _is_ticked(column: Typed) -> bool:
    return column.type == "numeric" and bool(np.isin(np.nan_to_num(_numbers(column)), (0, 1)).all())


def _tied(stem: str, members: dict[str, Typed]) -> Typed:
    ticks = np.array([_numbers(column) for column in members.values()])
    ticked = np.count_nonzero(ticks == 1, axis=0)
    if (ticked > 1).any():
        row = int(np.argmax(ticked > 1))
        both = [name for name, tick in zip(members, ticks[:, row], strict=True) if tick == 1]
        raise InputError(
            f"Row {row + 1:,} has a 1 in {listing(both)}, so these are not one variable; do not tie {stem}."
        )
    levels = np.array([_level(name, stem) for name in members], object)
    values = np.where(ticked == 1, levels[np.argmax(ticks == 1, axis=0)], OTHER)
    values[(ticked == 0) & np.isnan(ticks).any(axis=0)] = None
    return Typed("categorical", pd.Categorical(values))


def _date_parts(name: str, column: Typed, all_parts: bool) -> dict[str, Typed]:
    dates = pd.Series(column.values).dt
    hours = (f"{hour:02}h" for hour in range(24))
    values = _named(dates.day_of_week, _WEEKDAYS), _named(dates.month - 1, _MONTHS), _named(dates.hour, hours)
    parts = zip(part_names(name), values, strict=True)
    if varied := {part: typed for part, typed in parts if all_parts or len(typed.values.categories) > 1}:
        return varied
    raise InputError(f"{name} holds no dates, such as 2024-01-31, that differ in weekday, month or hour.")


def _named(positions: pd.Series, names: Iterable[str]) -> Typed:
    """Categories, since what follows December or midnight is not far from it."""
    values = pd.Categorical.from_codes(positions.fillna(-1).to_numpy(int), pd.Index(list(names)))
    return Typed("categorical", values.remove_unused_categories())


def _replacing(columns: dict[str, Typed], old: list[str], new: dict[str, Typed]) -> dict[str, Typed]:
    """With the new columns where the first of the old ones stood."""
    gone = set(old)
    result: dict[str, Typed] = {}
    for name, column in columns.items():
        if name == old[0]:
            result |= new
        elif name not in gone:
            result[name] = column
    return result
