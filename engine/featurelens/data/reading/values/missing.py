"""What stands for a missing value."""

import re
from collections.abc import Collection, Iterable
from string import ascii_lowercase

import numpy as np
import pyarrow as pa

from featurelens.base.errors import InputError
from featurelens.data.reading.names import check_known, option, quoted

_SENTINEL = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
MISSING = frozenset(("", "?", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "\\N", *_ERRORS))
# Among words these may be real: NA is North America and None is a kind of veneer.
MISSING_NUMBER = MISSING | {
    *("NA", "na", "Na", "n.a.", "N.A.", "None", "none", "Null", "missing", "Missing", "unknown", "Unknown"),
    *("-", "--", "–", "—", ".", "..", "...", "…", "inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity", "∞"),
    *(":", *(f": {flag}" for flag in ascii_lowercase)),  # statistical offices give the reason as a letter
}
NONE = frozenset(("None", "none"))  # missing among measurements, but zero among counts


class Markers:
    """The usual markers and the user's own.

    words    those that hold in any column.
    numbers  those that hold among numbers and dates.
    """

    def __init__(self, own: Iterable[str]) -> None:
        cases = (str, str.lower, str.upper, str.capitalize, str.title)
        self.own = {case(marker.strip()) for marker in own for case in cases}
        self.words = pa.array(sorted(MISSING | self.own))
        self.numbers = pa.array(sorted(MISSING_NUMBER | self.own))
        self._sentinels = [float(marker.replace(",", ".")) for marker in self.own if _SENTINEL.fullmatch(marker)]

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
