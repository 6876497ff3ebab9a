"""Where a table starts among titles, comments and rows of units, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from featurelens.base.errors import InputError
from featurelens.base.words import count
from featurelens.data.contents import Format
from featurelens.data.reading.layout.rows import Row, Shape, is_units
from featurelens.data.reading.names import ROW_NAME, option, quoted

_HEAD_ROWS, _HEAD_CELLS = 500, 150_000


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
    shape = Shape([row for row in head if row.line > (format.header or 0)] or head)
    questions: list[str] = []
    if format.header is None:
        header = shape.find_header(head, format.transpose, questions)
    else:
        header = next((row for row in head if row.line == format.header), None)
        if format.header and not header:
            raise InputError(
                f"Line {format.header:,} is blank or past the end; set {option('header')} to the line of the names."
            )
    start = head.index(header) + 1 if header else next((i for i, row in enumerate(head) if not shape.is_title(row)), 0)
    above = [row for row in head[:start] if row is not header]
    below: list[Row] = []
    while (
        header
        and not format.transpose
        and len(below) < 2
        and start + 1 < len(head)
        and shape.is_subheading(head[start], header)
    ):
        below.append(head[start])
        start += 1
    # Under a header of several rows, pandas names the first column on a line of its own.
    index = head[start].cell(0) if below and start + 1 < len(head) and shape.names_index(head[start]) else ""
    start += bool(index)
    if start == len(head):
        raise InputError(f"The file has a header and no rows of data; export it again, or set {option('header')} to 0.")

    layout = Layout([""] * shape.width, header.line if header else 0, head[start:], questions=questions)
    if header:
        layout.names = _names(header, layout, shape.width)
        _complete(layout.names, [row for row in above[-1:] if row.line == header.line - 1], below, shape.width)
        layout.names[0] = index or layout.names[0]
    else:
        layout.notes.append("There is no header, so columns are named by their position.")
    if not header and above and shape.width == 2 and all(row.cell(1).isdigit() for row in layout.body):
        questions.append(
            f"Read two unnamed columns; if it is one with decimal commas, set {option('separator')} to semicolon."
        )
    if shape.width == 1 and re.search("[,;:|\t]", layout.names[0]):
        questions.append(
            f"Found only one column, {quoted(layout.names[0])}; if there are more, set {option('separator')}."
        )
    if above:
        layout.notes.append(f"Skipped {count(len(above), 'line')} above the table, from {above[0]}.")
    for row in below:
        if is_units(row) or format.header or len(set(header.cells if header else ())) < shape.width:
            layout.notes.append(f"Took {row} as part of the header, not as data.")
        else:
            questions.append(
                f"Skipped {row}, which holds words above numbers; if it names the columns, set {option('header')}."
            )
    return layout


def _names(header: Row, layout: Layout, width: int) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
    firsts = [row.cell(0) for row in layout.body]
    distinct = len(set(firsts)) == len(firsts) and all(firsts)
    one_short = len(names) == width - 1 and all(len(row.cells) != len(names) for row in layout.body)
    if one_short and distinct and len(firsts) > 1 and any(row.cell(width - 1) for row in layout.body):
        names.insert(0, "")
        layout.notes.append("The header is one name short, so the first column was taken as the rows' names.")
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
        for column in range(1, width) if row in below else ():
            if not names[column] and row.cell(column) and row.cell(column - 1):
                names[column] = names[column - 1]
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
