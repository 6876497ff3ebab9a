"""Whether a column's cells are numbers, and what stood beside them: units, flags, limits and stray words."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.data.reading.names import option, quoted
from featurelens.data.reading.values.cells import Cells, Typed
from featurelens.data.reading.values.numbers import Mark, Numbers, read_numbers

_LIMIT = r"^[<>≤≥]=? ?(-?[0-9][0-9.,]*)$"  # beyond what an instrument can measure
_MAGNITUDES = {"k", "K", "M", "B", "bn", "mn", "Mn", "Bn", "mio", "Mio", "thousand", "million", "billion"}
# Statistical offices mark a figure as estimated or provisional with letters, and papers with stars.
_FLAG = re.compile(r"(?!bn|sec|ppb|psi)[b-fipnrsuz]{1,3}|[*†‡]+")


def read_truths(cells: Cells) -> Typed | None:
    words = [cell.lower() for cell in cells.examples]
    if len(words) < len(cells) or not words or not {"true", "false"}.issuperset(words):
        return None
    return Typed("numeric", pd.array(cells.spread(np.array(words) == "true"), dtype="boolean"))


def read_with_limits(cells: Cells, mark: Mark, progress: Progress) -> tuple[Numbers, list[str]]:
    """The numbers, with <0.5 read as 0.5; and the sentence that says so, if any was."""
    numbers = read_numbers(cells.spellings, mark, progress)
    limited = next(filter(re.compile(_LIMIT).match, numbers.strays), "")
    if not limited or len(pd.unique(numbers.values)) <= 10:  # among so few, <18 is the name of a band
        return numbers, []
    numbers = read_numbers(pc.replace_substring_regex(cells.spellings, _LIMIT, r"\1"), mark, progress)
    return numbers, [f"In {{}}, values such as {quoted(limited)} were read as their limit."]


def are_codes(cells: Cells, numbers: Numbers) -> bool:
    """Whether the digits are names, whose spelling matters: 02134, or a key too long for a float."""
    if numbers.marks:
        return False
    if cells.matching(r"^[0-9]{16,}$").any():
        return True
    padded = cells.counts[cells.matching(r"^0+[1-9][0-9]*$")].sum()
    # Zeros fill a fixed width. A few among numbers of any length are slips.
    one_width = len(pc.utf8_length(cells.spellings).unique()) == 1
    return bool(padded >= cells.counts.sum() / 10 or (padded > 1 and one_width))


def are_mostly_numbers(cells: Cells, numbers: Numbers) -> bool:
    """A few stray cells do not make measurements text; but 0, 1, 2, 3+ and 1 to 22, X, Y are categories."""
    if not numbers.strays:
        return True
    is_number = np.isfinite(numbers.values)
    known, filled = cells.counts[is_number].sum(), cells.counts.sum()
    distinct = np.unique(numbers.values[is_number])
    if len(distinct) <= min(25, known / 2) and (distinct % 1 == 0).all() and known < 0.99 * filled:
        return False
    return known >= 0.9 * filled or (len(numbers.strays) <= 3 and len(distinct) >= 2 * len(numbers.strays))


def different_units(numbers: Numbers) -> list[str]:
    """The units, if there are several: without them 10 mg and 10 ug would be one value."""
    if _are_flagged(numbers):
        return []
    # A bare number has the unit of the others, unless theirs is a magnitude: 850 beside 4.9 K.
    units = numbers.units if numbers.units & _MAGNITUDES else numbers.units - {""}
    kinds = {unit.removesuffix("s") if len(unit) > 2 else unit for unit in units}  # 1 day, 2 days
    return [unit or "none" for unit in sorted(units)] if len(kinds) > 1 else []


def explain(typed: Typed, numbers: Numbers, forced: bool) -> None:
    """Say what was left off or lost. Where the user asked for numbers, there is nothing to ask."""
    doubts = typed.changes if forced else typed.questions
    beside = listing([quoted(unit) for unit in sorted(numbers.units - {""})])
    if different_units(numbers) or numbers.units == {"", "%"}:
        doubts.append("The numbers in {} do not all have the same unit; the units were left off and nothing converted.")
    elif beside:
        typed.changes.append(f"In {{}}, what stood beside the numbers ({beside}) was left off.")
    if numbers.strays:
        examples = listing([quoted(stray, 20) for stray in numbers.strays[:100]], 3)
        lost = f"In {{}}, cells that are not numbers ({examples}) were read as missing"
        advice = f"correct them, list them in {option('missing')}, or list the column in {option('categorical')}"
        doubts.append(f"{lost}." if forced else f"{lost}; {advice}.")
    if len(numbers.marks) > 1:
        doubts.append("Both decimal points and decimal commas occur in {}; each was read as a decimal mark.")


def lack_zero(values: np.ndarray) -> bool:
    """Whether these are counts that come close to 0 and never reach it, so that None beside them is their zero."""
    known = values[np.isfinite(values)]
    return len(known) > 0 and bool((known % 1 == 0).all()) and 0 < known.min() <= min(10, known.max() / 3)


def _are_flagged(numbers: Numbers) -> bool:
    return "" in numbers.units and all(map(_FLAG.fullmatch, numbers.units - {""}))
