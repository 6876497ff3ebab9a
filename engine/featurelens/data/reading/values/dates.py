"""Dates and times in their usual spellings."""

import re
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks

DATE = re.compile(r"(\d{1,4}[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{1,4}|[A-Za-z]{3,9} \d\d?, \d{4})([T ]\d\d?:.*)?")
_DAYS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y"),
    *("%d.%m.%y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_YEAR = r"(?:19|20)\d\d"
_MONTH = re.compile(rf"[A-Za-z]{{3,9}}[- ]{_YEAR}|[A-Za-z]{{3}}-\d\d|\d\d?/{_YEAR}|{_YEAR}[-/]\d\d")
_MONTHS = ("%b-%y", "%b-%Y", "%b %Y", "%B %Y", "%B-%Y", "%m/%Y", "%Y/%m", "%Y-%m")
_QUARTER = re.compile(rf"{_YEAR}[- ]?Q[1-4]|Q[1-4][- ]{_YEAR}")
_FORMATS = [day + time for day in _DAYS for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")]


def looks_like_date(cell: str) -> bool:
    """A month or a quarter counts too, and stands for its first day."""
    return any(form.fullmatch(cell) for form in (DATE, _MONTH, _QUARTER))


def read_dates(cells: pa.Array, progress: Progress) -> tuple[np.ndarray, bool] | None:
    """The dates, and whether day and month could be the other way round. None unless every cell is a date."""
    first = cells.drop_null()[0].as_py()
    if not looks_like_date(first):
        return None
    encoded = cells.dictionary_encode(null_encoding="encode")
    texts = pd.Series(encoded.dictionary, dtype="str")
    if _QUARTER.fullmatch(first):
        texts = texts.map(_first_month, na_action="ignore")
        first = _first_month(first)
    fitting = [form for form in (*_FORMATS, *_MONTHS) if _fits(first, form)]
    forms = ["ISO8601"] if re.match(r"\d{4}-\w+-", first) else fitting
    readings = [dates for form in forms if (dates := _parse(texts, form, progress)) is not None]
    if not readings:
        return None
    return readings[0].to_numpy()[encoded.indices.to_numpy()], not readings[0].equals(readings[-1])


def _first_month(quarter: str) -> str:
    if not _QUARTER.fullmatch(quarter):
        return quarter
    return f"{re.findall(_YEAR, quarter)[0]}-{3 * int(quarter.partition('Q')[2][0]) - 2:02}"


def _fits(cell: str, form: str) -> bool:
    try:
        return bool(datetime.strptime(cell, form))
    except ValueError:
        return False


def _parse(texts: pd.Series, form: str, progress: Progress) -> pd.Series | None:
    parts = []
    for part in blocks(len(texts), 5000):  # pandas holds the GIL while it parses
        progress.check()
        try:
            parts.append(pd.to_datetime(texts.iloc[part], format=form, utc=True).dt.tz_localize(None).dt.as_unit("us"))
        except ValueError:
            return None
    return pd.concat(parts)
