"""Where a table starts among titles, comments and rows of units, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from featurelens.base.errors import InputError
from featurelens.base.words import count
from featurelens.data.contents import Format
from featurelens.data.reading.layout.naming import find_header
from featurelens.data.reading.layout.rows import Row, Shape, is_word
from featurelens.data.reading.names import ROW_NAME, option, quoted
from featurelens.data.reading.table import Table

NO_ROWS = f"The file has no rows of data; export it again or, if its only row is data, set {option('header')} to 0."
_HEAD_ROWS, _HEAD_CELLS = 500, 150_000
# In Orange's files a row of types and a row of roles follow the names.
_DISCRETE = {"d", "discrete"}
_TYPES = _DISCRETE | {"c", "continuous", "s", "string", "t", "time"}
_ASIDE = {"m", "meta", "i", "ignore", "w", "weight"}
_ROLES = _ASIDE | {"", "c", "class"}


@dataclass
class Layout:
    """A table that has its names but no columns yet, its first rows of data, and what such rows look like."""

    table: Table
    body: list[Row]
    shape: Shape


def take_head(rows: Iterator[Row], format: Format) -> list[Row]:
    """Enough of the first rows, without the blank ones, to find the layout."""
    header = format.header or 0
    head, later, cells = [], 0, 0
    for row in rows:
        if row.filled:
            head.append(row)
            if row.line > header and not row.is_comment:
                later += 1
                cells += len(row.cells)
        if later > _HEAD_ROWS or (later > 5 and cells > _HEAD_CELLS) or len(head) > header + 10 * _HEAD_ROWS:
            break
    return head


def find_layout(head: list[Row], format: Format) -> Layout:
    if not head:
        raise InputError("The file is empty; export it again.")
    shape = Shape([row for row in head if row.line > (format.header or 0)] or head)
    table = Table(names=[""] * shape.width, columns=[])
    header = _chosen_header(head, format.header)
    if format.header is None:
        header = find_header(head, shape, format.transpose, table.questions)
    start = head.index(header) if header else next((i for i, row in enumerate(head) if not shape.is_title(row)), 0)
    above, layout = head[:start], Layout(table, head[start + bool(header) :], shape)
    if not layout.body:
        raise InputError(NO_ROWS)
    table.found["header"] = header.line if header else 0
    if above:
        table.notes.append(f"Skipped {count(len(above), 'line')} above the table, from {above[0]}.")
    if header:
        _read_header(layout, header, above, format)
    else:
        table.notes.append("There is no header, so columns are named by their position.")
    _question_layout(layout, lacks_header=bool(above) and not header)
    return layout


def _chosen_header(head: list[Row], line: int | None) -> Row | None:
    header = next((row for row in head if row.line == line), None)
    if line and not header:
        raise InputError(f"Line {line:,} is blank or past the end; set {option('header')} to the line of the names.")
    return header


def _read_header(layout: Layout, header: Row, above: list[Row], format: Format) -> None:
    """Name the columns, and take the further rows of the header off the body."""
    table, body, shape = layout.table, layout.body, layout.shape
    below = [] if format.transpose else _take_subheadings(body, header, shape)
    groups = above[-1] if above and above[-1].line == header.line - 1 else None
    stacked = below or (groups and groups.filled > 1 and len(groups.cells) == shape.width)
    index: list[str] = []
    if stacked and _starts_with_index_names(body, shape):
        index = [cell.strip() for cell in body.pop(0).cells if cell.strip()]
    table.names = _names(header, layout)
    if groups:
        _prefix_groups(table.names, groups)
    if below and _declares_types(below[0], shape):
        _declare(table, below)
        below = []
    elif below:
        _append_subheading(table.names, below[0])
    table.names[: len(index)] = index
    if format.transpose:
        table.descriptions = _descriptions(above, len(table.names))
    expected = format.header or len(set(header.cells)) < shape.width
    for row in below:
        if expected or row.is_units:
            table.changes.append(f"Took {row} as part of the header, not as data.")
        else:
            table.questions.append(
                f"Skipped {row}, which holds words above numbers; if it names the columns, set {option('header')}."
            )


def _take_subheadings(body: list[Row], header: Row, shape: Shape) -> list[Row]:
    below: list[Row] = []
    if len(body) > 2 and _declares_types(body[0], shape):
        below.append(body.pop(0))
        if body[0].line == below[0].line + 1 and _ROLES.issuperset(map(str.strip, body[0].cells)):
            below.append(body.pop(0))
        return below
    while len(below) < 2 and len(body) > 1 and shape.is_subheading(body[0], header):
        if below and _starts_with_index_names(body, shape):
            break
        below.append(body.pop(0))
    return below


def _starts_with_index_names(body: list[Row], shape: Shape) -> bool:
    """Under a header of several rows, pandas names the columns of its index on a line of their own."""
    row = body[0]
    alone = len(body) > 1 and len(row.cells) == shape.width and row.length == row.filled < shape.filled
    return alone and all(is_word(row.cell(column)) for column in range(row.filled)) and not shape.echoes(row)


def _declares_types(row: Row, shape: Shape) -> bool:
    """A type may also be a list of values."""
    cells = [cell for cell in map(str.strip, row.cells) if cell and " " not in cell]
    is_new = not shape.tally(row)[0] and shape.echoes(row) <= shape.width / 4
    return len(cells) > max(1, shape.width / 4) and _TYPES.issuperset(cells) and is_new


def _declare(table: Table, rows: list[Row]) -> None:
    table.notes.append(f"Took the columns' types and roles from {count(len(rows), 'line')} under the header.")
    for column, name in enumerate(table.names):
        role = rows[1].cell(column) if len(rows) > 1 else ""
        if rows[0].cell(column) in _DISCRETE:
            table.categorical.add(name)
        if role in ("c", "class"):
            table.target = name
        elif role in _ASIDE:
            table.ids.append(name)


def _names(header: Row, layout: Layout) -> list[str]:
    names, width = [cell.strip() for cell in header.cells], layout.shape.width
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
    rows = [row for row in layout.body if len(row.cells) == width]
    firsts = [row.cell(0) for row in rows]
    distinct = len(set(firsts)) == len(firsts) and all(firsts)
    if len(names) == width - 1:
        if not (names[0] and any(row.cell(width - 1) for row in rows)):
            names.append("")  # the rows' names have their blank corner already, or a separator ends each row
        elif (distinct or all(map(is_word, firsts))) and _all_are_longer(layout.body, len(names)):
            names.insert(0, "")
            sentences = layout.table.notes if distinct else layout.table.questions
            sentences.append(
                "The header is one name short, so the first column was taken to be the one without a name."
            )
    if not names[0] and distinct:
        names[0] = ROW_NAME
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _all_are_longer(body: list[Row], length: int) -> bool:
    rows = [row for row in body if row.filled > 1 and not row.is_comment]
    return len(rows) > 1 and all(len(row.cells) != length for row in rows)


def _prefix_groups(names: list[str], row: Row) -> None:
    """Join the row above the header to the names that are blank or repeated without it."""
    if len(row.cells) != len(names) or row.is_comment:
        return
    times, group = Counter(names), ""
    for column, name in enumerate(names):
        group = row.cell(column) or group  # a merged cell holds its text in its first column only
        if not name or times[name] > 1:
            names[column] = f"{group} {name}".strip()
        elif name == ROW_NAME and row.cell(0) and row.filled > 1:
            names[column] = row.cell(0)


def _append_subheading(names: list[str], row: Row) -> None:
    """Likewise for the row below the header."""
    if len(row.cells) != len(names) or row.is_comment:
        return
    for column in range(1, len(names)):
        if not names[column] and row.cell(column) and row.cell(column - 1):
            names[column] = names[column - 1]
    times = Counter(names)
    for column, name in enumerate(names):
        if not name or times[name] > 1:
            names[column] = f"{name} {row.cell(column)}".strip()


def _descriptions(above: list[Row], width: int) -> dict[str, list[str]]:
    """What rows above the header say about the columns, under the row's name or, as in 'tissue: liver', their own."""
    found: dict[str, list[str]] = {}
    for row in (row for row in above if len(row.cells) == width and row.filled > width / 2):
        for column in filter(row.cell, range(1, width)):
            name, _, value = row.cell(column).partition(": ")
            if not value:
                name, value = row.cell(0).lstrip("!# ") or "label", name
            found.setdefault(name, [""] * width)[column] = value
    return found


def _question_layout(layout: Layout, lacks_header: bool) -> None:
    names, questions = layout.table.names, layout.table.questions
    if names[1:13] == [str(n + 1) for n in range(12)] and [row.cell(0) for row in layout.body[:8]] == list("ABCDEFGH"):
        questions.append("This looks like the grid of a plate; if each well is a sample, export a row for each well.")
    if lacks_header and len(names) == 2 and all(row.cell(1).isdigit() for row in layout.body):
        questions.append(
            f"Read two unnamed columns; if it is one with decimal commas, set {option('separator')} to semicolon."
        )
    if len(names) == 1 and re.search("[,;:|\t]| .* ", names[0]):
        questions.append(f"Found only one column, {quoted(names[0])}; if there are more, set {option('separator')}.")
