"""Dates that a spreadsheet wrote as its own serial numbers: days since the end of 1899."""

import numpy as np

from featurelens.data.reading.names import option, words
from featurelens.data.reading.values.cells import Typed

_EPOCH = np.datetime64("1899-12-30", "us")
_SECONDS_A_DAY = 86_400
FIRST, LAST = 25_000, 60_000  # 1968 and 2064
_RECENT = (32_874, 51_136)  # 1990 to 2040
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha"}
_TIME_WORDS = {"day", "time", "month", "week", "period", "start", "end", "since", "at", "on", "when", "dt", "visit"}
_FEWEST = 5  # different values; fewer fall among recent dates by chance
_MOST_COLUMNS = 5  # more are a family of measurements


def serial_dates(days: np.ndarray) -> np.ndarray:
    """To the second, since fractions of a day are rounded."""
    return _EPOCH + np.round(days * _SECONDS_A_DAY).astype("timedelta64[s]")


def heed_serials(columns: dict[str, Typed]) -> None:
    """Numbers that could be such dates become dates where their name says so, and otherwise get a remark."""
    spans = {name: span for name, column in columns.items() if (span := _span(column))}
    for name, (first, last) in spans.items():
        column, parts = columns[name], words(name)
        if not _DATE_WORDS.isdisjoint(parts):
            column.type, column.values, column.place = "date", serial_dates(column.values), None
            column.notes.append("The numbers in {} were read as a spreadsheet's dates.")
            continue
        timely = not _TIME_WORDS.isdisjoint(parts) or any(part.endswith("ed") for part in parts[-1:])
        recent = _RECENT[0] <= first and last <= _RECENT[1] and len(np.unique(column.values[:1000])) >= _FEWEST
        if len(spans) <= _MOST_COLUMNS and (timely or recent):
            dates = " to ".join(np.datetime_as_string(serial_dates(np.array([first, last])), "D"))
            sentences = column.questions if timely and recent else column.notes
            sentences.append(
                f"The numbers in {{}} may be a spreadsheet's dates, from {dates}; "
                f"if so, list the column in {option('dates')}."
            )


def _span(column: Typed) -> tuple[float, float] | None:
    """The least and the greatest number, if all could be dates."""
    values = column.values
    if column.type != "numeric" or not isinstance(values, np.ndarray) or not len(values):
        return None
    if values[0] <= FIRST or values[0] >= LAST:  # this spares most columns the rest
        return None
    first, last = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return (first, last) if FIRST < first <= last < LAST else None
