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
    rf"(?P<unit> ?(?:{_MONEY}|{UNITS})| [^\W\d][\w/]{{0,11}}|)(?(open)\))"
)
_DIGITS = {
    "point": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(,[0-9]{2,3})*,[0-9]{3})(\.[0-9]*)?"),
    "comma": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(\.[0-9]{3})+)(,[0-9]+)?"),
}
_TO_PYTHON = {"point": str.maketrans("", "", ","), "comma": str.maketrans(",", ".", ".")}
_SIGNS: dict[Mark, str] = {"point": ".", "comma": ","}
EITHER_MARK = r"^[-+]?([1-9][0-9]{0,2}[.,][0-9]{3}|[^.,]*)$"  # says nothing about the decimal mark
PLAIN = r"^[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$"
_PLAIN = re.compile(PLAIN)
CODE = r"^(0[0-9]+|[0-9]{16,})$"  # digits that a float would not give back


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers.

    values   NaN where a cell is missing or is no number.
    marks    the decimal marks that some cell can only be read with.
    doubt    a cell such as 1,234 whose value hangs on the mark that was assumed.
    units    what stood beside the numbers; an empty string for nothing.
    strays   the different cells that are not numbers.
    """

    values: np.ndarray
    marks: frozenset[Mark] = frozenset()
    doubt: str = ""
    units: frozenset[str] = frozenset()
    strays: tuple[str, ...] = ()


def looks_like_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell)) or _readings(cell) is not None


def read_numbers(cells: pa.Array, assumed: Mark, progress: Progress) -> Numbers:
    """`cells` are trimmed, and null where missing. `assumed` settles what the column itself leaves open."""
    return _read_plain(cells, assumed) or _read_written(cells, assumed, progress)


def _read_plain(cells: pa.Array, assumed: Mark) -> Numbers | None:
    """The usual case, without a Python step per cell: nothing but digits and one kind of mark."""
    for mark, sign in _SIGNS.items():
        try:
            for part in (cells[:20], cells):  # a cast that fails is slow, so try a little first
                if mark == "comma":
                    part = pc.replace_substring(pc.replace_substring(part, ".", "x"), ",", ".")
                values = part.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            continue
        if any(pc.all(pc.match_substring_regex(part, EITHER_MARK)).as_py() is False for part in (cells[:20], cells)):
            return Numbers(values, frozenset([mark]))
        marked = cells.filter(pc.match_substring(cells, sign))
        if not len(marked):
            return Numbers(values)
        if mark == assumed:
            return Numbers(values, doubt=marked[0].as_py())
        return Numbers(np.array(pc.replace_substring(cells, sign, "").cast(pa.float64())), doubt=marked[0].as_py())
    return None


def _read_written(cells: pa.Array, assumed: Mark, progress: Progress) -> Numbers:
    encoded = cells.dictionary_encode()
    values = np.full((len(encoded.dictionary) + 1, 2), np.nan)  # under each mark; the last row is for missing cells
    units, strays = set(), []
    for position, scalar in enumerate(encoded.dictionary):
        progress.check()
        if found := _readings(cell := scalar.as_py()):
            values[position] = found[:2]
            units.add(found[2])
        else:
            strays.append(cell)
    point, comma = values.T
    marks = frozenset(mark for mark, own, other in zip(_SIGNS, values.T, (comma, point), strict=True)
                      if (np.isnan(other) & ~np.isnan(own)).any())  # fmt: skip
    first, second = (point, comma) if (min(marks) if len(marks) == 1 else assumed) == "point" else (comma, point)
    open_cells = np.flatnonzero((point < comma) | (point > comma))
    doubt = encoded.dictionary[open_cells[0]].as_py() if len(open_cells) and len(marks) != 1 else ""
    by_cell = np.where(np.isnan(first), second, first)[encoded.indices.fill_null(-1).to_numpy()]
    return Numbers(by_cell, marks, doubt, frozenset(units), tuple(strays))


def _readings(cell: str) -> tuple[float, float, str] | None:
    """The value with a decimal point and with a decimal comma (NaN if it cannot be read so), and the unit."""
    found = _WRITTEN.fullmatch(cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-"))
    if not found:
        return None
    digits = re.sub("[ '’]", "", found["digits"])
    sign = -1 if found["open"] or "-" in (found["sign"], found["inner"], found["after"]) else 1
    point, comma = (
        sign * float(digits.translate(_TO_PYTHON[mark]) + (found["power"] or ""))
        if form.fullmatch(digits)
        else math.nan
        for mark, form in _DIGITS.items()
    )
    return None if math.isnan(point) and math.isnan(comma) else (point, comma, found["money"] + found["unit"].strip())
