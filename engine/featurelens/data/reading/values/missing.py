"""What stands for a missing value."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.errors import InputError
from featurelens.data.reading.names import check_known, option, quoted

_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
MISSING = frozenset(("", "?", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "\\N", *_ERRORS))
# Among words these may be real: NA is North America and None is a kind of veneer.
MISSING_NUMBER = MISSING | {
    *("NA", "na", "Na", "n.a.", "N.A.", "None", "none", "Null", "missing", "Missing", "unknown", "Unknown"),
    *("-", "--", "–", "—", ".", "..", "inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity", "∞"),
}


class Markers:
    """The usual markers and the user's own."""

    def __init__(self, own: Iterable[str]) -> None:
        own = {
            case(marker.strip()) for marker in own for case in (str, str.lower, str.upper, str.capitalize, str.title)
        }
        self._words, self._numbers = (pa.array(sorted(usual | own)) for usual in (MISSING, MISSING_NUMBER))
        self._sentinels = [float(m.replace(",", ".")) for m in own if re.fullmatch(r"[-+]?\d+([.,]\d*)?", m)]

    def among_words(self, cells: pa.Array) -> pa.Array:
        """The cells, null where missing."""
        return _without(cells, self._words)

    def among_numbers(self, cells: pa.Array) -> pa.Array:
        return _without(cells, self._numbers)

    def blank(self, values: np.ndarray) -> np.ndarray:
        """Infinities and markers such as -200 become NaN, in place."""
        if (infinite := np.isinf(values)).any():
            values[infinite] = np.nan
        for sentinel in self._sentinels:
            values[values == sentinel] = np.nan
        return values


def markers_by_column(missing: Iterable[str], names: Collection[str]) -> tuple[Markers, dict[str, Markers]]:
    """The markers of most columns, and those of each column that has its own, written as NAME=MARKER."""
    common: list[str] = []
    own: dict[str, list[str]] = {}
    for entry in missing:
        name, _, marker = map(str.strip, entry.rpartition("="))
        if name in names or any(map(str.isalnum, name)):
            check_known([name], names)
            own.setdefault(name, []).append(marker)
        elif own:
            raise InputError(
                f"In {option('missing')}, {quoted(entry)} follows a marker for one column; write "
                f"{list(own)[-1]}={entry} for that column, or put it first for all. Write fractions with a point."
            )
        else:
            common.append(entry)
    return Markers(common), {name: Markers([*common, *markers]) for name, markers in own.items()}


def _without(cells: pa.Array, markers: pa.Array) -> pa.Array:
    marked = pc.is_in(cells, markers)
    return pc.if_else(marked, None, cells) if marked.true_count else cells
