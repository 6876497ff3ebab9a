"""Dates and times in their usual spellings. A month or a quarter stands for its first day."""

import re
from datetime import datetime

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks
from featurelens.data.contents import DateOrder
from featurelens.data.reading.names import option, quoted
from featurelens.data.reading.values.cells import Cells, Typed
from featurelens.data.reading.values.serials import serial_dates

DATE = re.compile(
    r"(\d{1,4}[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{1,4}|[A-Za-z]{3,9}[-/ ]\d\d?,?[-/ ]\d{4}|\d\d[A-Za-z]{3}\d{4})"
    r"([T ]\d\d?:.*)?"
)
_YEAR = r"(?:19|20)\d\d"
_MONTH = re.compile(
    rf"[A-Za-z]{{3,9}}[- ]{_YEAR}|[A-Za-z]{{3}}-\d\d|\d\d?/{_YEAR}|{_YEAR}([-/M]\d\d|[- ][A-Za-z]{{3}})"
)
_QUARTER = re.compile(rf"{_YEAR}[- ]?Q[1-4]|Q[1-4][- ]?{_YEAR}")
_SERIAL = r"^[1-6][0-9]{4}([.,][0-9]+)?$"
_ISO = "ISO8601"
_DAYS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%d%b%Y", "%b %d, %Y", "%B %d, %Y"),
    *(
        mark.join(parts)
        for month in ("%b", "%B")
        for parts in (("%d", month, "%Y"), ("%d", month, "%y"), (month, "%d", "%Y"), ("%Y", month, "%d"))
        for mark in " -/"
    ),
)
_ORDERED: dict[DateOrder, tuple[str, ...]] = {
    "month": ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m.%d.%Y"),
    "day": ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d.%m.%Y", "%d.%m.%y"),
}
_OTHER_ORDER: dict[DateOrder, DateOrder] = {"day": "month", "month": "day"}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_MONTHS = ("%b-%y", "%b-%Y", "%b %Y", "%B %Y", "%B-%Y", "%m/%Y", "%Y/%m", "%Y-%m", "%YM%m", "%Y-%b", "%Y %b")
_NO_DATE = np.datetime64("NaT", "us")


def read_dates(cells: Cells, order: DateOrder | None, forced: bool, progress: Progress) -> Typed | None:
    """None unless it is `forced`, or nine cells in ten are dates."""
    examples = [_first_month(cell) for cell in cells.examples if _looks_like_date(cell)]
    if not forced and 2 * len(examples) < max(len(cells.examples), 1):
        return None
    texts = pd.Series(cells.spellings, dtype="str")
    if forced and (serial := cells.matching(_SERIAL)).any():
        days = texts[serial].str.replace(",", ".").to_numpy(float)
        texts[serial] = np.datetime_as_string(serial_dates(days), "s")
        examples.append(texts[serial].iloc[0])
    if any(map(_QUARTER.fullmatch, cells.examples)):
        texts = texts.map(_first_month)
    forms = {each: _fitting_forms(examples, each) for each in ([order] if order else _ORDERED)}
    parsed = {fitting: _parse(texts, fitting, progress) for fitting in set(forms.values())}
    readings = {each: parsed[fitting] for each, fitting in forms.items()}
    lost = {each: cells.counts[np.isnat(dates)].sum() for each, dates in readings.items()}
    fewest_lost = min(lost.values())
    if not forced and fewest_lost > cells.counts.sum() / 10:
        return None
    typed = _choose({each: dates for each, dates in readings.items() if lost[each] == fewest_lost}, examples)
    if fewest_lost:
        stray = quoted(texts[np.isnat(typed.values)].iloc[0], 20)
        sentences = typed.changes if forced else typed.questions
        sentences.append(f"In {{}}, cells that are not dates, such as {stray}, were read as missing.")
    if len(parsed) == 1:
        typed.date_order = None
    typed.values = cells.spread(typed.values, _NO_DATE)
    return typed


def _choose(readings: dict[DateOrder, np.ndarray], examples: list[str]) -> Typed:
    """Where day and month could be either way round, the reading that makes an even series; or else a question."""
    if len(readings) == 1 or np.array_equal(readings["day"], readings["month"], equal_nan=True):
        order, dates = next(iter(readings.items()))
        return Typed("date", dates, date_order=order if len(readings) == 1 else None)
    if "." in examples[0].partition(":")[0]:  # nobody writes the month first with points
        return Typed("date", readings["day"], date_order="day")
    for order, other in _OTHER_ORDER.items():
        ours, theirs = _unevenness(readings[order]), _unevenness(readings[other])
        if (theirs > 3 * ours + 2).any() and not (ours > 3 * theirs + 2).any():
            note = f"Dates in {{}} were read with the {order} first, which makes an even series."
            return Typed("date", readings[order], date_order=order, notes=[note])
    order = "month" if "/" in examples[0] else "day"
    advice = f"if that is wrong, set {option('date_order')} to {_OTHER_ORDER[order]}"
    question = f"Dates in {{}} were read with the {order} first; {advice}."
    return Typed("date", readings[order], date_order=order, questions=[question])


def _unevenness(dates: np.ndarray) -> np.ndarray:
    """The standard deviation of the steps between them, in days: in the file's order, and sorted."""
    days = pd.unique(dates[~np.isnat(dates)].astype("datetime64[D]").astype(int))
    if len(days) < 6:  # so few may be even by chance
        return np.zeros(2)
    return np.array([np.diff(days).std(), np.diff(np.sort(days)).std()])


def _looks_like_date(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in (DATE, _MONTH, _QUARTER))


def _first_month(cell: str) -> str:
    """Of a quarter. Any other cell stays as it is."""
    if not _QUARTER.fullmatch(cell):
        return cell
    quarter = int(cell.partition("Q")[2][0])
    return f"{re.findall(_YEAR, cell)[0]}-{3 * quarter - 2:02}"


def _fitting_forms(examples: list[str], order: DateOrder) -> tuple[str, ...]:
    others = [cell for cell in examples if not re.match(r"\d{4}-\d\d?-", cell)]
    times = _TIMES if any(":" in cell for cell in others) else ("",)
    forms = [day + time for day in _DAYS + _ORDERED[order] for time in times] + list(_MONTHS)
    fitting = tuple(form for form in forms if any(_fits(cell, form) for cell in others))
    return fitting if len(others) == len(examples) else (_ISO, *fitting)


def _fits(cell: str, form: str) -> bool:
    try:
        return bool(datetime.strptime(cell, form))
    except ValueError:
        return False


def _parse(texts: pd.Series, forms: tuple[str, ...], progress: Progress) -> np.ndarray:
    """Each text by the first form that fits it."""
    dates = np.full(len(texts), _NO_DATE)
    for form in forms:
        waiting = np.flatnonzero(np.isnat(dates))
        for part in blocks(len(waiting), 5000):  # pandas holds the GIL while it parses
            progress.check()
            found = pd.to_datetime(texts.iloc[waiting[part]], format=form, utc=True, errors="coerce")
            dates[waiting[part]] = found.dt.tz_localize(None).to_numpy()
    return dates
