"""What type each column has: numbers, categories, dates or free text. It is decided here, from all of its cells."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.base.words import listing
from featurelens.data.contents import ColumnType, Format
from featurelens.data.reading.limits import TALL
from featurelens.data.reading.names import option, says_id, says_subject
from featurelens.data.reading.table import Table, is_numeric, is_text
from featurelens.data.reading.values import measurements
from featurelens.data.reading.values.categories import read_categories, read_text
from featurelens.data.reading.values.cells import Cells, Typed
from featurelens.data.reading.values.dates import read_dates
from featurelens.data.reading.values.floats import narrowed, read_plain_columns
from featurelens.data.reading.values.marks import settle_marks, shows_point
from featurelens.data.reading.values.missing import NONE, Markers, markers_by_column
from featurelens.data.reading.values.numbers import Mark, Numbers, looks_like_number
from featurelens.data.reading.values.serials import heed_serials

MOST_LEVELS = 1000
_MOST_SENTENCES = 10  # of each rank


def type_columns(table: Table, format: Format, types: Mapping[str, ColumnType], progress: Progress) -> list[Typed]:
    """`types` are given, not guessed. Also adds to the table's sentences, and to what was found."""
    reader = _Reader(table, format, types, progress)
    found = reader.read_plain()
    found |= reader.read_each([position for position in range(len(table.names)) if position not in found])
    # Only where the comma may be the decimal mark does it matter how the plain numbers were written.
    if table.found.get("separator") == ";" or any("comma" in each.marks or each.doubt for each in found.values()):
        found |= reader.read_each(reader.unclear_points(found))
    typed = [found[position] for position in range(len(table.names))]
    settle_marks(typed, table, format, reader.read)
    if table.found.get("decimal", format.decimal) == "comma" and re.search(r"\d,\d+(,|$)", ",".join(format.missing)):
        table.questions.append(f"A comma in {option('missing')} parts two markers; write a fraction with a point.")
    if len(orders := {column.date_order for column in typed} - {None}) == 1:
        table.found["date_order"] = orders.pop()
    named = dict(zip(table.names, typed, strict=True))
    heed_serials({name: column for name, column in named.items() if name not in reader.given})
    if zeroed := tuple(name for name, column in named.items() if column.none_is_zero):
        table.found["none_is_zero"] = zeroed
    table.changes += _named(table.names, [column.changes for column in typed])
    table.notes += _named(table.names, [column.notes for column in typed])
    table.questions += _named(table.names, [column.questions for column in typed])
    return typed


def _named(names: list[str], sentences: list[list[str]]) -> list[str]:
    """Each sentence once, with the names of the columns that it is about."""
    subjects = defaultdict(list)
    for name, own in zip(names, sentences, strict=True):
        for sentence in own:
            subjects[sentence].append(name)
    found = [sentence.replace("{}", listing(named), 1) for sentence, named in subjects.items()]
    if others := [name for named in list(subjects.values())[_MOST_SENTENCES:] for name in named]:
        found[_MOST_SENTENCES:] = [f"The like holds for {listing(others)}."]
    return found


class _Reader:
    def __init__(self, table: Table, format: Format, types: Mapping[str, ColumnType], progress: Progress) -> None:
        self.table, self.format, self.progress = table, format, progress
        self.markers, self.own_markers = markers_by_column(format.missing, set(table.names))
        self.given: dict[str, ColumnType] = dict.fromkeys(table.categorical, "categorical")
        self.given |= types
        self.given |= dict.fromkeys(format.numeric, "numeric")
        self.given |= dict.fromkeys(format.categorical, "categorical")
        self.given |= dict.fromkeys(format.dates + format.date_parts, "date")
        self.for_model = set(types)
        self.zeroed = {name.casefold() for name in format.none_is_zero}
        self.plain: list[int] = []

    def read_plain(self) -> dict[int, Typed]:
        """The columns of plain numbers, all at once."""
        positions = [position for position in range(len(self.table.names)) if self._may_be_plain(position)]
        found = read_plain_columns([self.table.columns[j] for j in positions], self.markers, self.progress)
        typed = {position: column for position, column in zip(positions, found, strict=True) if column}
        self.plain = list(typed)
        return typed

    def _may_be_plain(self, position: int) -> bool:
        name, column = self.table.names[position], self.table.columns[position]
        if self.given.get(name, "numeric") != "numeric" or name in self.own_markers:
            return False
        if is_text(column):
            return self.format.decimal != "comma" and not says_id(name)
        return is_numeric(column)

    def unclear_points(self, found: dict[int, Typed]) -> list[int]:
        """Mark the plain columns whose values show a decimal point. Returns those whose spelling must tell."""
        pointed = [position for position in self.plain if _has_point(self.table.columns[position])]
        for position in pointed:
            if shows_point(found[position].values):
                found[position].marks = frozenset(["point"])
        return [position for position in pointed if not found[position].marks]

    def read_each(self, positions: list[int]) -> dict[int, Typed]:
        found: list[Typed] = []
        for part in blocks(len(positions), 8):
            self.progress.report(part.start / len(positions), "Finding the types of the columns")
            if self.table.n_rows > TALL:
                found += parallel_map(self.read, positions[part])
            else:  # on short columns threads only fight for the GIL
                found += map(self.read, positions[part])
        return dict(zip(positions, found, strict=True))

    def read(self, position: int, assumed: Mark = "point") -> Typed:
        self.progress.check()
        name, column = self.table.names[position], self.table.columns[position]
        given = self.given.get(name)
        if given in (None, "date") and (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
            return Typed("date", column.cast(pa.timestamp("us"), safe=False).to_numpy())
        markers = self.own_markers.get(name, self.markers)
        words = Cells.of(column).without(markers.words)
        if given == "text":
            return read_text(words)
        if given == "categorical":
            if len(words) > 50 * MOST_LEVELS:
                raise InputError(f"{name} has {len(words):,} different values, too many for categories.")
            return read_categories(words, loosely=False)
        figures = words.without(markers.numbers)
        mark = (self.format.decimal or assumed) if is_text(column) else "point"
        if given != "date" and (typed := self._numbers(name, words, figures, markers, mark)):
            return typed
        return read_dates(figures, self.format.date_order, given == "date", self.progress) or _words(name, words)

    def _numbers(self, name: str, words: Cells, figures: Cells, markers: Markers, mark: Mark) -> Typed | None:
        """`figures` lacks the markers that hold only among numbers. None leaves the column to dates and words."""
        forced = name in self.given
        if truths := measurements.read_truths(figures):
            return truths
        is_empty = words.examples in ([], ["NA"], [":"])
        if not (forced or is_empty or any(map(looks_like_number, figures.examples))):
            return None
        numbers, changes = measurements.read_with_limits(figures, mark, self.progress)
        if not (forced or is_empty):
            if not measurements.are_mostly_numbers(figures, numbers):
                return None
            if instead := _not_amounts(name, words, figures, numbers):
                return instead
        values = figures.spread(markers.blank(numbers.values))
        typed = Typed("numeric", values, numbers.marks, numbers.doubt, changes=changes)
        measurements.explain(typed, numbers, forced)
        nones = words.spread(np.array(pc.is_in(words.spellings, pa.array(sorted(NONE)))), False)
        if nones.any() and self._none_is_zero(name, numbers, typed):
            values[nones], typed.none_is_zero = 0, True
        typed.values = narrowed(values)
        return typed

    def _none_is_zero(self, name: str, numbers: Numbers, typed: Typed) -> bool:
        """A model's new rows mean what its training rows meant, whatever else they hold."""
        if name.casefold() in self.zeroed:
            return True
        if name in self.for_model or not measurements.lack_zero(numbers.values):
            return False
        typed.questions.append(f"'None' in {{}} was read as 0; if it means no value, list it in {option('missing')}.")
        return True


def _has_point(column: pa.ChunkedArray) -> bool:
    return is_text(column) and any(pc.match_substring(chunk, ".").true_count for chunk in column.chunks)


def _not_amounts(name: str, words: Cells, figures: Cells, numbers: Numbers) -> Typed | None:
    """The column as words, if its numbers are codes or have different units."""
    if says_id(name) and not figures.matching(r"^-?(0|[1-9][0-9]{0,14})(\.0)?$").all():  # 1.10 is not 1.1
        return _words(name, words)
    if says_subject(name) and figures.matching("^[0-9]+[A-Za-z]$").any():  # 207b is neither 207 nor missing
        return _words(name, words)
    advice = f"list the column in {option('numeric')}"
    if measurements.are_codes(figures, numbers):
        typed = _words(name, words)
        typed.notes = [f"The digits in {{}} were kept as codes; for numbers, {advice}."]
        return typed
    if not (units := measurements.different_units(numbers)):
        return None
    typed = _words(name, words)
    if len(units) <= 5 and len(figures) > 20:  # fewer values are doses, and more units are streets or the like
        typed.notes = []
        typed.questions.append(
            f"The units in {{}} differ ({listing(units)}), so the values were not read as numbers; convert them "
            f"to one unit, or {advice} to leave the units off."
        )
    return typed


def _words(name: str, cells: Cells) -> Typed:
    filled, distinct = cells.counts.sum(), len(cells)
    unique = distinct == filled and (filled >= 8 or says_id(name))
    if unique or distinct > MOST_LEVELS or distinct > max(20, filled / 2):
        return read_text(cells)
    typed = read_categories(cells, loosely=not says_id(name))
    levels = typed.values.categories
    amounts = sum(looks_like_number(level.rstrip("KkMB") if len(levels) > 20 else level) for level in levels)
    if not says_id(name) and 2 * amounts > len(levels):
        reason = "Read {} as categories, since not all values are plain numbers"
        typed.notes.append(f"{reason}; for numbers, list the column in {option('numeric')}.")
    return typed
