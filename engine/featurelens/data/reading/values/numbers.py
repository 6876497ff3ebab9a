"""Numbers as people write them: 1,234.5, 1.234,5, 12%, $40, (3.5), 12 kg."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.progress import Progress

Mark = Literal["point", "comma"]

UNITS = (
    r"[%‰]|°[CF]?|[kmµμun]?(?:g|m|s|l|L|mol|V|A|W|J|Hz|Pa)[23²³]?|cm[23²³]?|d[lL]|"
    r"min|sec|h|lbs?|oz|ft|mph|mmHg|bpm|ppm|kcal|kWh|USD|EUR|GBP"
)
_MONEY = "[$€£¥₹₽₩]"
_WRITTEN = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?) ?(?P<money>{_MONEY}?) ?(?P<inner>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '’](?=[0-9]{3}(?![0-9])))*)(?P<power>[eE][-+]?[0-9]+)?(?P<after>-?)"
    rf"(?P<unit> ?(?:{_MONEY}|{UNITS}|[*†‡]+)| [^\W\d][\w/]{{0,11}}|)(?(open)\))"
)
_DIGITS = {
    "point": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(,[0-9]{2,3})*,[0-9]{3})(\.[0-9]*)?"),
    "comma": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(\.[0-9]{3})+)(,[0-9]+)?"),
}
_TO_PYTHON = {"point": str.maketrans("", "", ","), "comma": str.maketrans(",", ".", ".")}
_SIGNS: dict[Mark, str] = {"point": ".", "comma": ","}
_EITHER_MARK = r"^[-+]?([1-9][0-9]{0,2}[.,][0-9]{3}|[^.,]*)$"  # says nothing about the decimal mark
PLAIN = r"^[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$"
_PLAIN = re.compile(PLAIN)


@dataclass(frozen=True)
class Numbers:
    """The different cells of a column, read as numbers.

    values   NaN where a cell is no number.
    marks    the decimal marks that some cell can only be read with.
    doubt    a cell such as 1,234 whose value hangs on the mark that was assumed.
    units    what stood beside the numbers; an empty string for nothing.
    strays   the cells that are not numbers.
    """

    values: np.ndarray
    marks: frozenset[Mark] = frozenset()
    doubt: str = ""
    units: frozenset[str] = frozenset()
    strays: tuple[str, ...] = ()


def looks_like_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell)) or _readings(cell) is not None


def value_of(cell: str) -> float:
    """Of a cell by itself, with a decimal point if it can be read so. NaN if it is no number."""
    if _PLAIN.fullmatch(cell):
        return float(cell)
    point, comma, _ = _readings(cell) or (math.nan, math.nan, "")
    return comma if math.isnan(point) else point


def read_numbers(cells: pa.Array, assumed: Mark, progress: Progress) -> Numbers:
    """`cells` are trimmed, and none is missing. `assumed` settles what the column itself leaves open."""
    return _read_plain(cells, assumed) or _read_written(cells, assumed, progress)


def _read_plain(cells: pa.Array, assumed: Mark) -> Numbers | None:
    """The usual case, without a Python step per cell: nothing but digits and one kind of mark."""
    marks = [mark for mark, sign in _SIGNS.items() if pc.match_substring(cells, sign).true_count]
    if len(marks) > 1:
        return None
    try:
        values = np.array(pc.replace_substring(cells, ",", ".").cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if not marks:
        return Numbers(values)
    if _shows_mark(cells[:20]) or _shows_mark(cells):  # the first few usually settle it
        return Numbers(values, frozenset(marks))
    sign = _SIGNS[marks[0]]
    if marks != [assumed]:
        values = np.array(pc.replace_substring(cells, sign, "").cast(pa.float64()))
    return Numbers(values, doubt=cells.filter(pc.match_substring(cells, sign))[0].as_py())


def _shows_mark(cells: pa.Array) -> bool:
    return bool(pc.match_substring_regex(cells, _EITHER_MARK).false_count)


def _read_written(cells: pa.Array, assumed: Mark, progress: Progress) -> Numbers:
    point = np.full(len(cells), np.nan)  # the values under each mark
    comma = np.full(len(cells), np.nan)
    units, strays = set(), []
    for position, cell in enumerate(cells.to_pylist()):
        progress.check()
        if found := _readings(cell):
            point[position], comma[position], unit = found
            units.add(unit)
        else:
            strays.append(cell)
    marks: set[Mark] = set()
    if (np.isnan(comma) > np.isnan(point)).any():
        marks.add("point")
    if (np.isnan(point) > np.isnan(comma)).any():
        marks.add("comma")
    mark = min(marks) if len(marks) == 1 else assumed
    preferred, other = (point, comma) if mark == "point" else (comma, point)
    ambiguous = np.flatnonzero((point < comma) | (point > comma))
    doubt = cells[ambiguous[0]].as_py() if len(ambiguous) and len(marks) != 1 else ""
    values = np.where(np.isnan(preferred), other, preferred)
    return Numbers(values, frozenset(marks), doubt, frozenset(units), tuple(strays))


def _readings(cell: str) -> tuple[float, float, str] | None:
    """The value with a decimal point and with a decimal comma (NaN if it cannot be read so), and the unit."""
    found = _WRITTEN.fullmatch(cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-"))
    if not found:
        return None
    digits = re.sub("[ '’]", "", found["digits"])
    sign = -1 if found["open"] or "-" in (found["sign"], found["inner"], found["after"]) else 1
    values = {
        mark: sign * float(digits.translate(_TO_PYTHON[mark]) + (found["power"] or ""))
        for mark, form in _DIGITS.items()
        if form.fullmatch(digits)
    }
    if not values:
        return None
    return values.get("point", math.nan), values.get("comma", math.nan), found["money"] + found["unit"].strip()
