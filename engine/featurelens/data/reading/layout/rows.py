"""Telling rows of data from titles, headers and rows of units."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_low

from featurelens.data.reading.names import option, quoted, says_id
from featurelens.data.reading.values.dates import DATE
from featurelens.data.reading.values.missing import MISSING_NUMBER
from featurelens.data.reading.values.numbers import UNITS, looks_like_number

COMMENT = ("#", "//", "%", "!", "```")
_UNIT = re.compile(rf"[(\[].*[)\]]|(?i:units?|years|days|text)|-|[$€£]|({UNITS})(/\w+)?")
_UNORDERED, _SORTED, _EVEN = range(3)  # how the numbers along a row run
_JUDGED = 100  # columns at each end of a wide table; enough to tell names from values


@dataclass(frozen=True, eq=False)
class Row:
    """`line` is where it starts in the file, from 1."""

    line: int
    cells: list[str]

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    @property
    def is_comment(self) -> bool:
        return self.cell(0).startswith(COMMENT) and self.cell(0) not in MISSING_NUMBER

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def __str__(self) -> str:
        return f"line {self.line:,} ({quoted(', '.join(filter(None, map(str.strip, self.cells[:20]))))})"


class Shape:
    """What the rows of data look like, judged by the later rows of the head."""

    def __init__(self, head: list[Row]) -> None:
        rows = [row for row in head if not row.is_comment or row.filled > 1] or head
        rows = [row for row in rows if len(row.cells) > 1] if len(rows[len(rows) // 2].cells) > 1 else rows
        later = rows[len(rows) // 2 :]
        self.width = Counter(len(row.cells) for row in later).most_common(1)[0][0]
        self.rows = [row for row in later if len(row.cells) == self.width][-50:]
        self.filled = median_low(row.filled for row in self.rows)
        self.judged = [j for j in range(self.width) if j < _JUDGED or j >= self.width - _JUDGED]
        self.numeric = [j for j in self.judged if sum(_kind(row.cell(j)) for row in self.rows) > 0]
        others = set(self.judged).difference(self.numeric)
        self.seen = {j: Counter(row.cell(j) for row in head if row.cell(j)) for j in others}

    def tally(self, row: Row) -> tuple[int, int]:
        """How many numbers and how many words the row has in the columns of numbers."""
        kinds = [_kind(row.cell(column)) for column in self.numeric]
        return kinds.count(1), kinds.count(-1)

    def echoes(self, row: Row) -> int:
        """In how many columns of words another row has the same value."""
        return sum(seen[row.cell(column)] > 1 for column, seen in self.seen.items())

    def is_title(self, row: Row) -> bool:
        if row.cell(0).startswith("!"):  # GEO's remarks on the samples are as wide as the table
            return True
        if self.tally(row)[0] and len(row.cells) == self.width and row.filled > 1:
            return False
        alone = row.filled == 1 and bool(row.cell(0)) and _kind(row.cell(0)) < 0 and self.filled > 1
        return alone or len(row.cells) < self.width / 2 or (row.is_comment and len(row.cells) != self.width)

    def is_subheading(self, row: Row, header: Row) -> bool:
        numbers, words = self.tally(row)
        if words or numbers:
            return not numbers and (is_units(row) or (words > 1 and not self.echoes(row)))
        # Above words, it names what the header leaves blank and is itself blank where no row of data is.
        names_more = any(row.cell(j) and not header.cell(j) for j in self.judged[1:] if len(header.cells) == self.width)
        return names_more and any(not row.cell(j) and all(other.cell(j) for other in self.rows) for j in self.judged)

    def names_index(self, row: Row) -> bool:
        return row.filled == 1 < self.filled and len(row.cells) == self.width and _kind(row.cell(0)) < 0

    def is_data(self, row: Row) -> bool:
        numbers, words = self.tally(row)
        return row.filled >= self.filled and (numbers > words or not words) and not self.is_title(row)

    def find_header(self, head: list[Row], transpose: bool, questions: list[str]) -> Row | None:
        end = next((i for i, row in enumerate(head) if self.is_data(row)), len(head))
        if len(head) == 1 and not self.tally(head[0])[0]:
            return head[0]
        wordy = [row for row in head[:end] if self.tally(row)[1] and not self.is_title(row)]
        if wordy := [row for row in wordy if row.filled > self.filled / 2 or not self.tally(row)[0]]:
            # With features in rows, a row of classes may follow the samples' names.
            best = max(wordy, key=lambda row: self._promise(row)[: 2 if transpose else None])
            if best.filled > self.filled / 2:
                return best
        first = next((row for row in head if not self.is_title(row)), head[0])
        return first if self._names_columns(first, transpose, questions) else None

    def _promise(self, row: Row) -> tuple[int, ...]:
        """Higher for a likelier header. Units and group names have gaps and repeats where names have none."""
        fits = row.filled > self.filled / 2 and len(row.cells) - self.width in (-1, 0, 1)
        return fits, not row.cell(0).startswith("# "), not is_units(row), row.filled, len(set(row.cells))

    def _names_columns(self, row: Row, transpose: bool, questions: list[str]) -> bool:
        """Whether a first row that is not plainly words above numbers is a header: years, wavelengths, 0, 1, 2..."""
        numbers, words = self.tally(row)
        echoes = self.echoes(row)
        if not self.numeric:
            return echoes <= len(self.seen) / 4 or len(set(row.cells)) == self.width > 2 * echoes
        if echoes and words < 2:
            return False
        order = self._order(row) if numbers > 1 else _UNORDERED
        order = order if any(self._order(other) < order for other in self.rows) else _UNORDERED
        if numbers == self.width:
            counting = order == _EVEN and row.cell(0) in ("0", "1") and row.cell(1) == str(int(row.cell(0)) + 1)
            sure = counting and numbers > 3
            likely = (counting and row.cell(0) == "0") or (bool(order) and numbers > 7)
        else:
            corner = not row.cell(0) and row.filled == self.width - 1 and all(other.cell(0) for other in self.rows)
            named = bool(words) or corner or says_id(row.cell(0))
            # A value that stands alone in a column of recurring ones is more likely its name.
            odd = any(max(seen.values(), default=0) > 1 and row.cell(j) for j, seen in self.seen.items())
            sure = bool(order) and (named or numbers > 7 or (odd and order == _EVEN))
            likely = named or transpose or order == _EVEN or (bool(order) and numbers > 4)
        if likely and not sure:
            questions.append(
                f"Took {row} as the header although it holds numbers; if it is data, set {option('header')} to 0."
            )
        return sure or likely

    def _order(self, row: Row) -> int:
        cells = [row.cell(column) for column in self.numeric if _kind(row.cell(column)) > 0]
        try:
            values = [float(cell.replace(",", ".")) for cell in cells]
        except ValueError:  # dates, or numbers with a unit
            return int(len(set(cells)) == len(cells) and all(DATE.fullmatch(cell) for cell in cells))
        steps = {round(b - a, 6) for a, b in pairwise(values)}
        if not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
            return _UNORDERED
        years_or_positions = steps == {1} and (values[0] == 0 or 1900 < values[0] < 2100)
        return _EVEN if len(steps) == 1 and (len(values) > 2 or years_or_positions) else _SORTED


def _kind(cell: str) -> int:
    """1 for a number or a date, -1 for a word, 0 for nothing."""
    return 0 if cell in MISSING_NUMBER else 1 if looks_like_number(cell) or DATE.fullmatch(cell) else -1


def is_units(row: Row) -> bool:
    cells = [cell for cell in map(str.strip, row.cells[:_JUDGED]) if cell]
    units = [cell for cell in cells if _UNIT.fullmatch(cell)]
    return len(units) >= len(cells) / 2 and not all(len(cell) == 1 and cell.isalpha() for cell in units[:1] + cells)
