"""Which row names the columns, if any does."""

from enum import IntEnum
from itertools import pairwise

from featurelens.data.reading.layout.rows import Row, Shape, is_figure
from featurelens.data.reading.names import option, says_id
from featurelens.data.reading.values.dates import DATE

_MOST_HEADER_ROWS = 4


class Order(IntEnum):
    """How the numbers along a row run."""

    NONE = 0
    SORTED = 1
    EVEN = 2


def find_header(head: list[Row], shape: Shape, transpose: bool, questions: list[str]) -> Row | None:
    if len(head) == 1 and not shape.tally(head[0])[0]:
        return head[0]
    if header := _words_above_numbers(head, shape, transpose):
        return header
    rows = [row for row in head if not shape.is_title(row)] or head
    first = rows[0]
    if not shape.numeric:
        echoes = shape.echoes(first)
        is_header = echoes <= len(shape.seen) / 4 or len(set(first.cells)) == shape.width > 2 * echoes
        return first if is_header else None
    # A spreadsheet pads its titles to the table's width, so a fuller row below them comes first.
    fuller = next((row for row in rows if row.filled >= shape.filled / 2 or shape.tally(row)[0]), first)
    return next((row for row in dict.fromkeys((fuller, first)) if _is_header(row, shape, transpose, questions)), None)


def _is_header(row: Row, shape: Shape, transpose: bool, questions: list[str]) -> bool:
    numbers, words = shape.tally(row)
    if shape.echoes(row) and words < 2:
        return False
    if words and not numbers:
        return True
    sure, likely = _judge_numbers(row, shape) if numbers == shape.width else _judge_mixed(row, shape, transpose)
    if likely and not sure:
        questions.append(
            f"Took {row} as the header although it holds numbers; if it is data, set {option('header')} to 0."
        )
    return sure or likely


def _words_above_numbers(head: list[Row], shape: Shape, transpose: bool) -> Row | None:
    """The likeliest of the rows before the data that have words in the columns of numbers."""
    end = next((position for position, row in enumerate(head) if shape.is_data(row)), len(head))
    wordy = [row for row in head[:end] if shape.tally(row)[1] and not shape.is_title(row)]
    # So many rows are an instrument's settings. The last then wins a tie, even if its names are units.
    has_settings = len(wordy) > _MOST_HEADER_ROWS and not transpose
    lines = {row.line for row in head}

    def rank(row: Row) -> tuple[int, ...]:
        fits = row.filled > shape.filled / 2 and abs(len(row.cells) - shape.width) <= 1
        uncommented = not row.cell(0).startswith("# ")
        different = len(set(row.cells))
        if transpose:  # a row of classes may follow the samples' names, or stand above them
            return fits, uncommented, different
        if has_settings:
            return fits, uncommented, row.filled, different, row.line
        # Units and the names of groups have gaps and repeats. A title has a blank line after it.
        within, adjoins = not row.cell(shape.width), row.line + 1 in lines
        return fits, uncommented, within, not row.is_units, row.filled, different, adjoins

    best = max(wordy, key=rank, default=None)
    return best if best and best.filled > shape.filled / 2 else None


def _judge_numbers(row: Row, shape: Shape) -> tuple[bool, bool]:
    """Whether a row of nothing but numbers is surely, and is likely, a header: 0, 1, 2... or wavelengths."""
    order = _unusual_order(row, shape)
    counting = order == Order.EVEN and row.cell(0) in ("0", "1") and row.cell(1) == str(int(row.cell(0)) + 1)
    sure = counting and shape.width > 3
    return sure, (counting and row.cell(0) == "0") or (order != Order.NONE and shape.width > 7)


def _judge_mixed(row: Row, shape: Shape, transpose: bool) -> tuple[bool, bool]:
    """The same for a row of words and numbers, such as a name before years."""
    numbers, words = shape.tally(row)
    order = _unusual_order(row, shape)
    blank_corner = not row.cell(0) and row.filled == shape.width - 1 and all(other.cell(0) for other in shape.rows)
    named = words > 0 or blank_corner or says_id(row.cell(0))
    # A value that stands alone in a column of recurring ones is more likely its name.
    alone = [seen for column, seen in shape.seen.items() if seen[row.cell(column)] == 1 and len(seen) < seen.total()]
    strangers = sum(5 * len(seen) < seen.total() for seen in alone)
    if strangers >= 3:
        return True, True
    if order == Order.NONE:
        return False, named or strangers == 2 or (transpose and not shape.is_named_like_data(row))
    even = order == Order.EVEN
    return named or numbers > 7 or (even and bool(alone)), transpose or even or numbers > 4


def _unusual_order(row: Row, shape: Shape) -> Order:
    """The row's order, unless the rows of data have it too."""
    order = _order(row, shape)
    return order if any(_order(other, shape) < order for other in shape.rows) else Order.NONE


def _order(row: Row, shape: Shape) -> Order:
    cells = [row.cell(column) for column in shape.numeric if is_figure(row.cell(column))]
    if len(cells) < 2:
        return Order.NONE
    try:
        values = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:  # dates, or numbers with a unit
        different_dates = len(set(cells)) == len(cells) and all(map(DATE.fullmatch, cells))
        return Order.SORTED if different_dates else Order.NONE
    steps = {round(b - a, 6) for a, b in pairwise(values)}
    if min(steps) <= 0 <= max(steps):
        return Order.NONE
    years_or_positions = steps == {1} and (values[0] == 0 or 1900 < values[0] < 2100)
    return Order.EVEN if len(steps) == 1 and (len(values) > 2 or years_or_positions) else Order.SORTED
