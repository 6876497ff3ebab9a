"""Footnotes and summaries under a table. A summary goes only if it agrees with the rows above it."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from featurelens.base.progress import Progress
from featurelens.base.words import count, listing
from featurelens.data.reading.layout.rows import Row, Shape, is_word
from featurelens.data.reading.limits import TALL
from featurelens.data.reading.names import option, quoted
from featurelens.data.reading.table import Table, texts
from featurelens.data.reading.values.cells import Cells
from featurelens.data.reading.values.numbers import looks_like_number, read_numbers, value_of

Statistic = Callable[..., Any]  # of an array

_TOTAL = (
    r"(grand )?totals?|sum|all|overall|(gesamt)?(summe|ergebnis)|(ins)?gesamt|total g[eé]n[eé]ral|total geral|somme|"
    r"totale( complessivo)?|(eind)?totaal|suma|razem|итого|общий итог|всего|合計|総計|合计|总计"
)
# What a row so labelled may hold. A row of totals has means where sums make no sense.
_STATISTICS: dict[str, tuple[Statistic, ...]] = {
    _TOTAL: (np.sum, np.mean, len),
    r"mean|average|avg|mittelwert|durchschnitt|moyenne|gemiddelde|promedio|m[eé]dia|平均": (np.mean,),
    r"median": (np.median,),
    r"s\.?d|st(d|andard)?\.? ?(dev(iation)?)?": (np.std, lambda values: np.std(values, ddof=1)),
    r"sem?": (lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),),
    r"min(imum)?": (np.min,),
    r"max(imum)?": (np.max,),
    r"count|n": (len,),
}
_SPREAD = re.compile(r" ?(±|\+/-|\() ?\S+$")  # the end of Mean ± SD, of Mean (SD) and of 1.2 ± 0.3
_PRECISION = re.compile(r"(?:[.,](\d+)|\d)(?:[eE]([-+]?\d{1,3}))?\D*$")
_LOOKED_AT = 50  # rows and columns
_MOST_SUMMARIES = 8


def drop_closing_rows(table: Table) -> None:
    cells = zip(*(texts(column[-_LOOKED_AT:]) for column in table.columns[:_LOOKED_AT]), strict=True)
    first = max(table.n_rows - _LOOKED_AT, 0)
    rows = [Row(position, list(row)) for position, row in enumerate(cells, first)]  # numbered by place in the table
    if len(rows) < 2:
        return
    shape = Shape(rows)
    closing: list[Row] = []
    while len(rows) > 1 and shape.is_remark(rows[-1]):
        closing.insert(0, rows.pop())
    summaries = _count_summaries(table, rows, table.n_rows - len(closing))
    closing = rows[len(rows) - summaries :] + closing
    if closing:
        table.changes.append(f"Skipped {count(len(closing), 'closing row')}: {listing([row.text for row in closing])}.")
        table.columns = [column[: -len(closing)] for column in table.columns]
    # Shorter labels are as likely names: SD is South Dakota.
    if not summaries and _statistics(rows[-1], rows) and len(label := _label(rows[-1])) > 3:
        table.questions.append(
            f"The last row is labelled {quoted(label)} but does not agree with the rows above it, so it was kept; "
            f"if it is no sample, list its first cell in {option('skip')}."
        )


def _count_summaries(table: Table, rows: list[Row], end: int) -> int:
    """How many of `rows`, which stop before the table's row `end`, are summaries of all rows above them."""

    @cache
    def numbers(column: int) -> np.ndarray:
        return _numbers(table.columns[column])

    for size in range(min(_MOST_SUMMARIES, len(rows) - 2), 0, -1):
        labelled = [(row, _statistics(row, rows)) for row in rows[-size:]]
        if all(statistics for _, statistics in labelled) and all(
            _agreement(row, statistics, numbers, end - size)[0] >= 0.5 for row, statistics in labelled
        ):
            return size
    # Without a known label, it takes several sums and nothing else. In a long table the wild row is asked about.
    if 5 < end <= TALL and sum(map(is_word, rows[-1].cells)) <= 1:
        share, figures = _agreement(rows[-1], (np.sum,), numbers, end - 1)
        return int(share == 1 and figures > 1)
    return 0


def _label(row: Row) -> str:
    words = [cell for cell in row.cells if is_word(_SPREAD.sub("", cell))]
    return words[0] if len(words) == 1 else ""


def _statistics(row: Row, rows: list[Row]) -> tuple[Statistic, ...]:
    """Those that the row's label names, unless the label is an ordinary value."""
    label = _label(row)
    if not label or sum(label in other.cells for other in rows) > 1:
        return ()
    name = _SPREAD.sub("", label).rstrip(".: ")
    return next((found for names, found in _STATISTICS.items() if re.fullmatch(names, name, re.IGNORECASE)), ())


def _agreement(
    row: Row, statistics: tuple[Statistic, ...], numbers: Callable[[int], np.ndarray], end: int
) -> tuple[float, int]:
    """The share of the row's numbers that are such a statistic of the rows before `end`, and how many it has."""
    agreeing = []
    for column, cell in enumerate(_SPREAD.sub("", cell) or cell for cell in row.cells):
        if not looks_like_number(cell):
            continue
        above = numbers(column)[:end]
        above = above[np.isfinite(above)]
        value = numbers(column)[row.line]
        if np.isnan(value):
            value = value_of(cell)
        if len(above) < 2:
            continue
        with np.errstate(all="ignore"):
            agrees = any(_rounds_to(statistic(above), value, _decimals(cell)) for statistic in statistics)
        if value != 0 or not agrees:  # a column of zeros agrees with anything
            agreeing.append(agrees)
    return (sum(agreeing) / len(agreeing) if agreeing else 0), len(agreeing)


def _decimals(cell: str) -> int:
    """2 for 1.25, and 6 for 2.1e-05."""
    fraction, power = (_PRECISION.findall(cell) or [("", "")])[0]
    return len(fraction) - min(int(power or 0), 0)


def _rounds_to(exact: float, value: float, decimals: int) -> bool:
    """With a little room, as the rows above were rounded too."""
    return bool(abs(exact - value) <= 0.51 * 10.0**-decimals + 2e-3 * abs(value))


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    cells = Cells.of(column)
    return cells.spread(read_numbers(cells.spellings, "point", Progress()).values)
