"""The decimal mark of a whole table, which settles what a column leaves open: 1,234, or "1,2" as two answers."""

import re
from collections.abc import Callable

import numpy as np

from featurelens.data.contents import Format
from featurelens.data.reading.names import option
from featurelens.data.reading.table import Table
from featurelens.data.reading.values.categories import read_categories
from featurelens.data.reading.values.cells import Cells, Typed
from featurelens.data.reading.values.numbers import Mark

_MOST_ANSWERS = 20


def shows_point(values: np.ndarray) -> bool:
    """Whether plain numbers have a point that is no mark of thousands, as in 0.5 and 1.2345."""
    sizes = np.abs(values[:100])
    return bool((((sizes > 0) & (sizes < 1)) | (np.abs(sizes * 1000 - np.rint(sizes * 1000)) > 1e-3)).any())


def settle_marks(typed: list[Typed], table: Table, format: Format, reread: Callable[[int, Mark], Typed]) -> None:
    """Columns that hold only the likes of 1,234 follow the other columns, or else the separator."""
    if format.decimal:
        return
    if any(column.marks == {"point"} for column in typed):
        _find_lists(typed, table, format)
    marks = {mark for column in typed for mark in column.marks}
    separator = table.found.get("separator")
    usual: Mark = "comma" if separator == ";" else "point"
    table.found["decimal"] = mark = min(marks) if len(marks) == 1 else usual
    for position, column in enumerate(typed):
        pointed = "." in column.doubt
        if pointed and (separator in (None, ",") or "comma" not in marks):
            _keep_point(column, table, marks)
        elif column.doubt:
            if mark == "comma":
                typed[position] = reread(position, mark)
            _explain(typed[position], "point" if pointed else "comma", mark, sure=len(marks) == 1)


def _keep_point(column: Typed, table: Table, marks: set[Mark]) -> None:
    separator = table.found.get("separator")
    if (separator == ";" and not marks) or (separator == "," and "comma" in marks):
        table.found["decimal"] = "point"
        column.questions.append(
            "A point in {} was read as the decimal mark; "
            f"if 1.234 is over a thousand, set {option('decimal')} to comma."
        )


def _explain(column: Typed, written: Mark, decimal: Mark, sure: bool) -> None:
    reading = "the decimal mark" if written == decimal else "a mark of thousands"
    sentence = f"The {written} in {{}} was read as {reading}"
    if sure:
        column.notes.append(f"{sentence}, going by the other columns.")
    else:
        other = "comma" if decimal == "point" else "point"
        column.questions.append(f"{sentence}; if it is not, set {option('decimal')} to {other}.")


def _find_lists(typed: list[Typed], table: Table, format: Format) -> None:
    """In a table with decimal points, 1,2 beside 1 and 2 is two answers to one question."""
    for position, column in enumerate(typed):
        if column.marks != {"comma"} or table.names[position] in format.numeric:
            continue
        cells = Cells.of(table.columns[position])
        cells = cells.without(cells.spellings.filter(~cells.matching("[0-9]")))
        spellings = cells.spellings.to_pylist()
        answers = {answer for cell in spellings for answer in re.split(", ?", cell)}
        numbered = all(answer.isdecimal() and len(answer) <= 2 for answer in answers)
        if numbered and len(answers) <= _MOST_ANSWERS and 2 * len(answers.intersection(spellings)) >= len(answers):
            typed[position] = read_categories(cells, loosely=False)
            typed[position].notes.append(
                f"Read {{}} as categories, each a list of answers; for numbers, list the column in {option('numeric')}."
            )
