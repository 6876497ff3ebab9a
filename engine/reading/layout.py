"""Where a table starts among titles, comments and rows of units, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import median_low

from engine.errors import InputError
from engine.reading.dates import DATE
from engine.reading.names import ROW_NAME, quoted, says_id
from engine.reading.numbers import MISSING_NUMBER, UNITS, looks_like_number
from engine.source import Format
from engine.words import count

COMMENT = ("#", "//", "%", "!", "```")
_UNIT = re.compile(rf"[(\[].*[)\]]|(?i:units?|years|days|text)|-|[$€£]|({UNITS})(/\w+)?")
_HEAD_ROWS, _HEAD_CELLS = 500, 150_000
_JUDGED = 100  # columns at each end of a wide table; enough to tell names from values


@dataclass(frozen=True, eq=False)
class Row:
    """`line` is where it starts in the file, from 1."""

    line: int
    cells: list[str]

    @cached_property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def is_comment(self) -> bool:
        return self.cell(0).startswith(COMMENT) and self.cell(0) not in MISSING_NUMBER

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def __str__(self) -> str:
        return f"line {self.line:,} ({quoted(', '.join(filter(None, map(str.strip, self.cells[:20]))))})"


@dataclass
class Layout:
    """`header` is the line of the names, or 0. `body` is the first rows of data."""

    names: list[str]
    header: int
    body: list[Row]
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)


def take_head(rows: Iterator[Row], format: Format) -> list[Row]:
    """Enough of the first rows, without the blank ones, to find the layout."""
    head, cells = [], 0
    for row in rows:
        if row.filled:
            head.append(row)
            cells += len(row.cells) if row.line > (format.header or 0) else 0
        past_header = row.line > (format.header or 0) + 5
        if past_header and (cells > _HEAD_CELLS or len(head) > _HEAD_ROWS + (format.header or 0)):
            break
    return head


def find_layout(head: list[Row], format: Format) -> Layout:
    if not head:
        raise InputError("The file is empty; export it again.")
    shape = _Shape([row for row in head if row.line > (format.header or 0)] or head)
    questions: list[str] = []
    if format.header is None:
        header = shape.find_header(head, format.transpose, questions)
    else:
        header = next((row for row in head if row.line == format.header), None)
        if format.header and not header:
            raise InputError(f"Line {format.header:,} is blank or past the end; set header to the line of the names.")
    start = head.index(header) + 1 if header else next((i for i, row in enumerate(head) if not shape.is_title(row)), 0)
    above, below = [row for row in head[:start] if row is not header], []
    while (
        header
        and not format.transpose
        and len(below) < 2
        and start + 1 < len(head)
        and shape.is_subheading(head[start])
    ):
        below.append(head[start])
        start += 1
    if start == len(head):
        raise InputError("The file has a header and no rows of data; export it again, or set header to 0.")

    layout = Layout([""] * shape.width, header.line if header else 0, head[start:], questions=questions)
    if header:
        layout.names = _names(header, layout, shape.width)
        _complete(layout.names, [row for row in above[-1:] if row.line == header.line - 1], below, shape.width)
    else:
        layout.notes.append("There is no header, so columns are named by their position.")
    if above:
        layout.notes.append(f"Skipped {count(len(above), 'line')} above the table, from {above[0]}.")
    for row in below:
        if _is_units(row) or format.header or len(set(header.cells if header else ())) < shape.width:
            layout.notes.append(f"Took {row} as part of the header, not as data.")
        else:
            questions.append(f"Skipped {row}, which holds words above numbers; set header if it names the columns.")
    return layout


class _Shape:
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
        if any(self.tally(row)[:1]) and len(row.cells) == self.width and row.filled > 1:
            return False
        alone = row.filled == 1 and bool(row.cell(0)) and _kind(row.cell(0)) < 0 and self.filled > 1
        return alone or len(row.cells) < self.width / 2 or (row.is_comment and len(row.cells) != self.width)

    def is_subheading(self, row: Row) -> bool:
        numbers, words = self.tally(row)
        return not numbers and words > 0 and (_is_units(row) or (words > 1 and not self.echoes(row)))

    def is_data(self, row: Row) -> bool:
        numbers, words = self.tally(row)
        return row.filled >= self.filled and (numbers > words or not words) and not self.is_title(row)

    def find_header(self, head: list[Row], transpose: bool, questions: list[str]) -> Row | None:
        end = next((i for i, row in enumerate(head) if self.is_data(row)), len(head))
        if len(head) == 1 and not any(self.tally(head[0])[:1]):
            return head[0]
        wordy = [row for row in head[:end] if self.tally(row)[1] and not self.is_title(row)]
        if wordy := [row for row in wordy if row.filled > self.filled / 2 or not self.tally(row)[0]]:
            best = max(wordy, key=self._promise)
            if best.filled > self.filled / 2:
                return best
        first = next((row for row in head if not self.is_title(row)), head[0])
        return first if self._names_columns(first, transpose, questions) else None

    def _promise(self, row: Row) -> tuple[int, ...]:
        """Higher for a likelier header. Units and group names have gaps and repeats where names have none."""
        fits = row.filled > self.filled / 2 and len(row.cells) - self.width in (-1, 0, 1)
        names = row.cells[-(self.width - 1) :]  # the corner is often blank
        return fits, not _is_units(row), not row.cell(0).startswith("# "), sum(map(bool, names)), len(set(names))

    def _names_columns(self, row: Row, transpose: bool, questions: list[str]) -> bool:
        """Whether a first row that is not plainly words above numbers is a header: years, wavelengths, 0, 1, 2..."""
        numbers, words = self.tally(row)
        if not self.numeric:
            return self.echoes(row) <= len(self.seen) / 4 or len(set(row.cells)) == self.width > 2 * self.echoes(row)
        counting = any(row.cells == [str(first + j) for j in range(self.width)] for first in (0, 1))
        if self.echoes(row) and words < 2:
            return False
        ordered = numbers > 1 and self._ordered(row) and not all(map(self._ordered, self.rows))
        if not self.seen and not words and numbers == self.width:
            if counting and ordered and self.width > 3:
                return True
            if (ordered and numbers > 7) or (counting and row.cell(0) == "0" and self.width > 1):
                questions.append(f"Took {row} as the header although it holds numbers; if it is data, set header to 0.")
                return True
            return False
        corner = not row.cell(0) and row.filled == self.width - 1 and all(other.cell(0) for other in self.rows)
        labels = any(max(seen.values(), default=0) > 1 and row.cell(j) for j, seen in self.seen.items())
        if ordered and (words or corner or labels or numbers > 4 or says_id(row.cell(0))):
            return True
        header = bool(words or corner or transpose or says_id(row.cell(0)))
        if header:
            questions.append(f"Took {row} as the header although it holds numbers; if it is data, set header to 0.")
        elif ordered and numbers > 2:
            questions.append(f"Took {row} as data; if it names the columns, set header to {row.line}.")
        return header

    def _ordered(self, row: Row) -> bool:
        cells = [row.cell(column) for column in self.numeric if _kind(row.cell(column)) > 0]
        try:
            steps = list(pairwise(float(cell.replace(",", ".")) for cell in cells))
        except ValueError:  # dates, or numbers with a unit
            return len(set(cells)) == len(cells) and all(DATE.fullmatch(cell) for cell in cells)
        return all(a < b for a, b in steps) or all(a > b for a, b in steps)


def _kind(cell: str) -> int:
    """1 for a number or a date, -1 for a word, 0 for nothing."""
    return 0 if cell in MISSING_NUMBER else 1 if looks_like_number(cell) or DATE.fullmatch(cell) else -1


def _is_units(row: Row) -> bool:
    cells = [cell for cell in map(str.strip, row.cells[:_JUDGED]) if cell]
    units = [cell for cell in cells if _UNIT.fullmatch(cell)]
    return len(units) >= len(cells) / 2 and not all(len(cell) == 1 and cell.isalpha() for cell in units[:1] + cells)


def _names(header: Row, layout: Layout, width: int) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
    firsts = [row.cell(0) for row in layout.body]
    distinct = len(set(firsts)) == len(firsts) and all(firsts)
    one_short = len(names) == width - 1 and all(len(row.cells) != len(names) for row in layout.body)
    if one_short and distinct and any(row.cell(width - 1) for row in layout.body):
        names.insert(0, "")
        sentence = "The header is one name short, so the first column was taken as the rows' names"
        if width == 2:
            layout.questions.append(f"{sentence}; if these are decimal commas, set separator to a semicolon.")
        else:
            layout.notes.append(f"{sentence}.")
    if not names[0] and distinct:
        names[0] = ROW_NAME
    if len(names) == width - 1 and not any(row.cell(width - 1) for row in layout.body):
        names.append("")  # a separator ends each row
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _complete(names: list[str], above: Sequence[Row], below: Sequence[Row], width: int) -> None:
    """Join the other row of a two-row header to the names that are blank or repeated without it."""
    for row in (*above, *below[:1]):
        if len(row.cells) != width or len(names) != width or row.is_comment:
            continue
        times, group = Counter(names), ""
        for column, name in enumerate(names):
            if row in above:
                group = row.cell(column) or group  # a merged cell holds its text in its first column only
                if not name or times[name] > 1:
                    names[column] = f"{group} {name}".strip()
                elif name == ROW_NAME and row.cell(0) and row.filled > 1:
                    names[column] = row.cell(0)
            elif not name or times[name] > 1:
                names[column] = f"{name} {row.cell(column)}".strip()
