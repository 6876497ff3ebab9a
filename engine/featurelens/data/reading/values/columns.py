"""What type each column has: numbers, categories, dates or free text."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.base.words import listing
from featurelens.data.contents import ColumnType, Format
from featurelens.data.reading.names import option, quoted, says_id
from featurelens.data.reading.table import Table, is_text
from featurelens.data.reading.values.categories import read_categories
from featurelens.data.reading.values.dates import looks_like_date, read_dates
from featurelens.data.reading.values.floats import convert_wide_text, fits_floats, narrowed, typed_numbers
from featurelens.data.reading.values.missing import Markers, markers_by_column
from featurelens.data.reading.values.numbers import CODE, Mark, Numbers, looks_like_number, read_numbers

MOST_LEVELS = 1000
_SPACE = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
_LIMIT = r"^[<>≤≥]=? ?(-?[0-9][0-9.,]*)$"  # beyond what an instrument can measure
_MAGNITUDES = {"k", "m", "b", "bn", "mn", "mio", "thousand", "million", "billion"}
_POINT: frozenset[Mark] = frozenset(["point"])
_TRUTH = pa.array(["false", "true"])


@dataclass(frozen=True)
class Typed:
    """`note` and `question` have {} for the columns' names, so that one sentence serves all that it applies to."""

    type: ColumnType
    values: Any
    marks: frozenset[Mark] = frozenset()
    doubt: str = ""
    note: str = ""
    question: str = ""


def type_columns(table: Table, format: Format, progress: Progress) -> list[Typed]:
    """Also adds to the table's notes and questions, and to what was found."""
    reader = _Reader(table, format, progress)
    free = [position for position, name in enumerate(table.names) if not reader.is_special(name)]
    if format.decimal != "comma" and table.found.get("separator") != ";":  # or a point may be a mark of thousands
        convert_wide_text(table, free, reader.markers, progress)
    numbers = [position for position in free if fits_floats(table.columns[position])]
    others = sorted(set(range(len(table.names))).difference(numbers))
    found: dict[int, Typed] = {}

    def read_numbers_at_once() -> None:
        for position, values, fractions in typed_numbers(table, numbers, reader.markers, progress):
            found[position] = Typed("numeric", values, _POINT if fractions else frozenset())

    def read_others() -> None:
        for part in blocks(len(others), 4 if table.n_rows > 50_000 else 64):
            progress.report(part.start / len(others), "Finding the types of the columns")
            found.update(zip(others[part], spread(reader.read, others[part]), strict=True))

    spread: Any = parallel_map if table.n_rows > 5000 else map  # on short columns threads only fight for the GIL
    list(spread(lambda task: task(), (read_others, read_numbers_at_once)))
    typed = [found[position] for position in range(len(table.names))]
    _settle_decimal_mark(typed, reader)
    if table.found["decimal"] == "comma" and re.search(r"(^|,)-?\d+,\d+(,|$)", ",".join(format.missing)):
        table.questions.append(f"A comma in {option('missing')} parts two markers; write a fraction with a point.")
    for sentences, kind in ((table.notes, "note"), (table.questions, "question")):
        named = defaultdict(list)
        for name, column in zip(table.names, typed, strict=True):
            named[getattr(column, kind)].append(name)
        sentences += [sentence.replace("{}", listing(names), 1) for sentence, names in named.items() if sentence][:10]
    return typed


def _settle_decimal_mark(typed: list[Typed], reader: "_Reader") -> None:
    """Columns that hold only the likes of 1,234 follow the other columns, or else the separator."""
    table = reader.table
    marks = {mark for column in typed for mark in column.marks}
    separator = table.found.get("separator")
    usual: Mark = "comma" if separator == ";" else "point"
    mark = table.found["decimal"] = reader.format.decimal or (min(marks) if len(marks) == 1 else usual)
    for position, column in enumerate(typed):
        if not column.doubt or reader.format.decimal:
            continue
        pointed = "." in column.doubt
        if pointed and (separator in (None, ",") or "comma" not in marks):
            if (separator == ";" and not marks) or (separator == "," and "comma" in marks):
                table.found["decimal"] = "point"
                question = (
                    "A point in {} was read as the decimal mark; "
                    f"if 1.234 is over a thousand, set {option('decimal')} to comma."
                )
                typed[position] = replace(column, question=question)
            continue
        if mark == "comma":
            column = reader.read(position, mark)
        reading = "the decimal mark" if pointed == (mark == "point") else "a mark of thousands"
        sentence = f"The {'point' if pointed else 'comma'} in {{}} was read as {reading}"
        if len(marks) == 1:
            typed[position] = replace(column, note=f"{sentence}, going by the other columns.")
        else:
            other = "comma" if mark == "point" else "point"
            typed[position] = replace(column, question=f"{sentence}; if it is not, set {option('decimal')} to {other}.")


class _Reader:
    def __init__(self, table: Table, format: Format, progress: Progress) -> None:
        self.table, self.format, self.progress = table, format, progress
        self.numeric, self.categorical = set(format.numeric), set(format.categorical)
        self.markers, self.own_markers = markers_by_column(format.missing, set(table.names))

    def read(self, position: int, assumed: Mark = "point") -> Typed:
        self.progress.check()
        name, column = self.table.names[position], self.table.columns[position]
        chosen = self.is_categorical(name)
        if not chosen and (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
            return Typed("date", column.cast(pa.timestamp("us"), safe=False).to_numpy())
        if not chosen and (typed := self._few_words(column, name)):
            return typed
        trimmed = _trimmed(column).combine_chunks()
        cells = self.markers_of(name).among_words(trimmed)
        if chosen:
            if (distinct := len(cells.unique())) > 50 * MOST_LEVELS:
                raise InputError(f"{name} has {distinct:,} different values, too many for categories.")
            return _categories(cells, loosely=False)
        figures = self.markers_of(name).among_numbers(trimmed)
        if figures.null_count == len(cells) and (cells.null_count == len(cells) or _only(cells, "NA")):
            return Typed("numeric", np.full(len(cells), np.nan))
        return self._numbers(figures, cells, name, assumed) or self._words(cells, figures, name)

    def is_special(self, name: str) -> bool:
        """Whether the column cannot be converted along with many others."""
        return self.is_categorical(name) or name in self.own_markers

    def markers_of(self, name: str) -> Markers:
        return self.own_markers.get(name, self.markers)

    def is_categorical(self, name: str) -> bool:
        return name in self.categorical or (name in self.table.categorical and name not in self.numeric)

    def _few_words(self, column: pa.ChunkedArray, name: str) -> Typed | None:
        """A long column of a few recurring words, by looking at each word once and not at every cell."""
        if len(column) < 10 * MOST_LEVELS or name in self.numeric or not is_text(column):
            return None
        if len(column[:MOST_LEVELS].unique()) > MOST_LEVELS / 4:
            return None
        encoded = column.dictionary_encode().combine_chunks()
        trimmed = _trimmed(encoded.dictionary)
        figures = self.markers_of(name).among_numbers(trimmed).drop_null()
        if not 0 < len(figures) <= len(trimmed) <= MOST_LEVELS or not all(map(_is_word, figures.to_pylist())):
            return None
        words = self.markers_of(name).among_words(trimmed).dictionary_encode()
        return _categories(words.take(encoded.indices), loosely=not says_id(name))

    def _numbers(self, cells: pa.Array, words: pa.Array, name: str, assumed: Mark) -> Typed | None:
        forced = name in self.numeric
        filled = cells.drop_null()
        # Steps of the golden ratio, since even steps could meet only the blank of each run of replicates.
        sample = filled.take((np.arange(min(len(filled), 40)) * 0.618034 % 1 * len(filled)).astype(int)).to_pylist()
        if sample and all(cell.lower() in ("true", "false") for cell in sample):
            truth = pc.index_in(pc.utf8_lower(cells), _TRUTH)
            if truth.null_count == cells.null_count:
                return Typed("numeric", pd.array(truth.to_numpy(zero_copy_only=False), dtype="boolean"))
        # Enough to spare a column of words the slow reading of every cell.
        if not forced and not any(map(looks_like_number, sample)):
            return None
        numbers = read_numbers(cells, self.format.decimal or assumed, self.progress)
        limited = next(filter(re.compile(_LIMIT).match, numbers.strays), "")
        if limited := limited * (len(pd.unique(numbers.values)) > 10):  # among fewer, <18 is the name of a band
            cells = pc.replace_substring_regex(cells, _LIMIT, r"\1")
            numbers = read_numbers(cells, self.format.decimal or assumed, self.progress)
        values = narrowed(self.markers_of(name).blank(np.array(numbers.values)))
        if not forced and (_are_codes(cells, numbers, name) or not _mostly_numbers(cells, numbers)):
            return None
        # A bare number has the unit of the others, unless theirs may be a magnitude: 850 beside 4.9 K.
        scaled = any(unit.lower() in _MAGNITUDES and unit != "m" for unit in numbers.units)
        units = sorted(numbers.units if scaled else numbers.units - {""})
        kinds = {unit.removesuffix("s") if len(unit) > 2 else unit for unit in units}  # 1 day, 2 days
        if len(kinds) > 1 and not forced:
            # Without their units 10 mg and 10 ug would be one value. Very many units are streets or the like.
            typed = self._words(words, cells, name)
            if len(kinds) > 5 or len(cells.unique()) <= 20:
                return typed
            found = listing([unit or "none" for unit in units])
            question = (
                f"The units in {{}} differ ({found}), so the values were not read as numbers; convert them "
                f"to one unit, or list the column in {option('numeric')} to leave the units off."
            )
            return replace(typed, note="", question=question)
        note = f"The {quoted(units[-1])} beside the numbers in {{}} was left off." if units else ""
        note += f" Values such as {quoted(limited)} in {'it' if note else '{}'} were read as their limit." * bool(
            limited
        )
        question = ""
        if numbers.strays:
            examples = listing([quoted(stray, 20) for stray in numbers.strays[:100]], 3)
            question = f"In {{}}, cells that are not numbers ({examples}) were read as missing"
            advice = f"; correct them, list them in {option('missing')}, or list the column in {option('categorical')}"
            question += "." if forced else f"{advice}."
        elif len(numbers.marks) > 1:
            question = "Both decimal points and decimal commas occur in {}; each was read as a decimal mark."
        elif len(kinds) > 1 or numbers.units == {"", "%"}:
            question = "The numbers in {} do not all have the same unit; the units were left off and nothing converted."
        note, question = (question or note, "") if forced else (note, question)
        return Typed("numeric", values, numbers.marks, numbers.doubt, note.strip(), question)

    def _words(self, cells: pa.Array, figures: pa.Array, name: str) -> Typed:
        if figures.null_count < len(figures) and (found := read_dates(figures, self.progress)):
            note = "Day and month in {} could be either way round; 2024-01-31 is a spelling that leaves no doubt."
            return Typed("date", found[0], note=note if found[1] else "")
        filled, distinct = len(cells) - cells.null_count, len(cells.unique().drop_null())
        unique = distinct == filled and (filled >= 8 or says_id(name))
        if unique or distinct > MOST_LEVELS or distinct > max(20, filled / 2):
            return Typed("text", pd.array(cells, dtype="str"))
        typed = _categories(cells, loosely=not says_id(name))
        levels = typed.values.categories
        amounts = sum(looks_like_number(level.rstrip("KkMB") if len(levels) > 20 else level) for level in levels)
        if not typed.note and not says_id(name) and 2 * amounts > len(levels):
            note = "Read {} as categories, since not all values are plain numbers"
            return replace(typed, note=f"{note}; for numbers, list the column in {option('numeric')}.")
        return typed


def _trimmed(cells: pa.Array | pa.ChunkedArray) -> Any:
    return pc.utf8_trim(cells.cast(pa.large_string()), _SPACE)


def _is_word(cell: str) -> bool:
    return not (looks_like_number(cell) or looks_like_date(cell) or cell.lower() in ("true", "false"))


def _only(cells: pa.Array, value: str) -> bool:
    return bool(pc.all(pc.equal(cells, value)).as_py())


def _are_codes(cells: pa.Array, numbers: Numbers, name: str) -> bool:
    """Whether the digits are names, whose spelling matters: 007, a 19-digit key, an id such as 1.10."""
    if says_id(name) and not pc.all(pc.match_substring_regex(cells, r"^-?[0-9]+(\.0)?$")).as_py():
        return True
    return not numbers.marks and bool(pc.match_substring_regex(cells, CODE).true_count)


def _mostly_numbers(cells: pa.Array, numbers: Numbers) -> bool:
    """A few stray cells do not make measurements text; but 0, 1, 2, 3+ and 1 to 22, X, Y are categories."""
    if not numbers.strays:
        return True
    known, filled = numbers.values[np.isfinite(numbers.values)], len(cells) - cells.null_count
    distinct = len(pd.unique(known))
    if distinct <= min(25, len(known) / 2) and (known % 1 == 0).all() and len(known) < 0.99 * filled:
        return False
    return len(known) >= 0.9 * filled or (len(numbers.strays) <= 3 and distinct >= 2 * len(numbers.strays))


def _categories(cells: pa.Array, loosely: bool) -> Typed:
    values, merged = read_categories(cells, loosely)
    note = f"In {{}}, different spellings of one value, such as {quoted(merged)}, were merged." if merged else ""
    return Typed("categorical", values, note=note)
