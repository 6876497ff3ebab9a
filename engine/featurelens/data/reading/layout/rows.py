"""Telling rows of data from titles, headers, rows of units and footnotes."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low

from featurelens.data.reading.names import quoted
from featurelens.data.reading.values.dates import DATE
from featurelens.data.reading.values.missing import MISSING_NUMBER
from featurelens.data.reading.values.numbers import UNITS, looks_like_number

COMMENT = ("#", "//", "%", "!", "```")
_UNIT = re.compile(rf"[(\[].*[)\]]|(?i:units?|years|days|text)|-|[$€£]|({UNITS})(/\w+)?")
_JUDGED = 100  # columns at each end of a wide table; enough to tell names from values


def is_figure(cell: str) -> bool:
    """Whether it is a number or a date."""
    return looks_like_number(cell) or bool(DATE.fullmatch(cell))


def is_word(cell: str) -> bool:
    return cell not in MISSING_NUMBER and not is_figure(cell)


@dataclass(frozen=True, eq=False)
class Row:
    """`line` is where it starts in the file, from 1."""

    line: int
    cells: list[str]

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    @property
    def length(self) -> int:
        """Without the blank cells at its end."""
        return max((column + 1 for column, cell in enumerate(self.cells) if cell.strip()), default=0)

    @property
    def is_comment(self) -> bool:
        return self.cell(0).startswith(COMMENT) and self.cell(0) not in MISSING_NUMBER

    @property
    def is_annotation(self) -> bool:
        """Never data, though GEO's remarks on the samples are as wide as the table."""
        return self.cell(0).startswith("!")

    @property
    def is_units(self) -> bool:
        cells = [cell for cell in map(str.strip, self.cells[:_JUDGED]) if cell]
        units = [cell for cell in cells if _UNIT.fullmatch(cell)]
        only_letters = all(len(cell) == 1 and cell.isalpha() for cell in cells)  # names such as g, h, m
        return len(units) >= len(cells) / 2 and not only_letters

    @property
    def text(self) -> str:
        return quoted(", ".join(filter(None, map(str.strip, self.cells[:20]))))

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def __str__(self) -> str:
        return f"line {self.line:,} ({self.text})"


class Shape:
    """What the rows of data look like, judged by the later of some rows.

    rows     those that it was judged by.
    filled   how many cells of such a row are usually filled.
    numeric  the columns of numbers or dates.
    seen     for each other column, how often each of its values occurs.
    """

    def __init__(self, head: list[Row]) -> None:
        later = _later_rows(head)
        self.width = Counter(len(row.cells) for row in later).most_common(1)[0][0]
        self.rows = [row for row in later if len(row.cells) == self.width][-50:]
        self.filled = median_low(row.filled for row in self.rows)
        self.judged = [j for j in range(self.width) if j < _JUDGED or j >= self.width - _JUDGED]
        self.numeric = [j for j in self.judged if self._holds_figures(j)]
        others = set(self.judged).difference(self.numeric)
        rows = [row for row in head if not row.is_annotation]
        self.seen = {j: Counter(row.cell(j) for row in rows if row.cell(j)) for j in others}

    def _holds_figures(self, column: int) -> bool:
        cells = [row.cell(column) for row in self.rows if row.cell(column) not in MISSING_NUMBER]
        return sum(map(is_figure, cells)) > len(cells) / 2

    def tally(self, row: Row) -> tuple[int, int]:
        """How many numbers and how many words the row has in the columns of numbers."""
        cells = [row.cell(column) for column in self.numeric if row.cell(column) not in MISSING_NUMBER]
        numbers = sum(map(is_figure, cells))
        return numbers, len(cells) - numbers

    def echoes(self, row: Row, besides: Row | None = None) -> int:
        """In how many columns of words another row, `besides` this one, has the same value."""
        own = {column: 1 + bool(besides and besides.cell(column) == row.cell(column)) for column in self.seen}
        return sum(seen[row.cell(column)] > own[column] for column, seen in self.seen.items())

    def is_named_like_data(self, row: Row) -> bool:
        """Whether its first cell is a code of the form that most rows start with, as FB0012 is beside FB0345."""
        form = re.sub(r"\d", "0", row.cell(0))
        alike = sum(re.sub(r"\d", "0", other.cell(0)) == form for other in self.rows)
        return "0" in form and is_word(form) and alike > len(self.rows) / 2

    def is_lone_word(self, row: Row) -> bool:
        return row.filled == 1 < self.filled and is_word(row.cell(0))

    def is_title(self, row: Row) -> bool:
        if row.is_annotation:
            return True
        full_width = len(row.cells) == self.width
        if self.tally(row)[0] and full_width and row.filled > 1:
            return False
        return self.is_lone_word(row) or len(row.cells) < self.width / 2 or (row.is_comment and not full_width)

    def is_data(self, row: Row) -> bool:
        if self.is_title(row) or row.cell(0).startswith("# "):
            return False
        numbers, words = self.tally(row)
        return row.filled >= self.filled and (numbers > words or not words)

    def is_subheading(self, row: Row, header: Row) -> bool:
        numbers, words = self.tally(row)
        if numbers:
            return False
        if words and (row.is_units or (words > 1 and not self.echoes(row, besides=header))):
            return True
        if self.numeric and {cell.strip() for cell in row.cells} <= {"", "-"}:  # numbers without a unit
            return True
        # Otherwise it names what the header leaves blank, and is itself blank where no row of data is.
        names_more = any(row.cell(j) and not header.cell(j) for j in self.judged[1:] if len(header.cells) == self.width)
        return names_more and any(not row.cell(j) and all(other.cell(j) for other in self.rows) for j in self.judged)

    def is_remark(self, row: Row) -> bool:
        """Whether it is prose, which its own commas may have split."""
        cells = [cell for cell in map(str.strip, row.cells) if cell]
        if not any(is_word(cell) and (" " in cell or cell.endswith(":")) for cell in cells):
            return False
        numbers, words = self.tally(row)
        if len(row.cells) == self.width:
            few = row.filled <= max(3, self.width / 2)  # with features in rows, a full row of words holds classes
            displaces_numbers = few and words > 0 and not numbers and len(self.numeric) > 1
            return not self.echoes(row) and (row.filled == 1 < self.filled or displaces_numbers)
        starts_among_numbers = 0 in self.numeric and is_word(row.cell(0))
        return bool(self.numeric) and (not numbers or (starts_among_numbers and numbers <= len(self.numeric) / 2))


def _later_rows(head: list[Row]) -> list[Row]:
    """The second half, which is past any titles, without comments and lines of plain text."""
    rows = [row for row in head if not row.is_comment or (row.filled > 1 and not row.is_annotation)] or head
    if len(rows[len(rows) // 2].cells) > 1:
        rows = [row for row in rows if len(row.cells) > 1]
    return rows[len(rows) // 2 :]
