"""Result tables as people read them: plain headings, and numbers whose decimals line up."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from featurelens.base.words import without_unit
from featurelens.presenting.cells import cell_text
from featurelens.scoring.measures import Measure
from featurelens.scoring.metrics import METRICS

PERCENT = " (%)"
AT_THRESHOLD = "prediction_at_"
LONGEST_HEADING = 20
MOST_DECIMALS = 4
_HEADINGS = {
    "k": "Size",
    "se": "SE",
    "r": "r",
    "p_value": "p",
    "q_value": "q",
    "action": "Move",
    "low": "95% from",
    "high": "to",
    "reference": "Against",
    "against": "Against class",
    "consensus": "Mean rank",
}
_SHARES = ("stability", "error_rate", "precision", "recall", "in_bag", "unpruned")


def heading(name: str) -> str:
    """For a column of a file: 'Rounds won' for `rounds_won`, and 'P(yes)' for `p_yes`."""
    if name in _HEADINGS:
        return _HEADINGS[name]
    if name.startswith(AT_THRESHOLD):
        return f"At {name.removeprefix(AT_THRESHOLD)}"
    if of_class := re.fullmatch(r"(p|score)_(.*)", name, re.DOTALL):
        return f"{of_class[1].capitalize()}({of_class[2]})"
    return re.sub(r"^Dim(?=\d)", "Axis ", name.replace("_", " ").capitalize())


def readable(frame: pd.DataFrame, measures: Mapping[str, Measure] | None = None) -> pd.DataFrame:
    """With plain headings, and shares as percentages. `measures` names the columns that hold one."""
    measures, columns = measures or {}, {}
    for name in frame.columns:
        title, is_share = heading(name), name in _SHARES
        if measure := measures.get(name):
            label, is_share = without_unit(measure.label), measure.percent
            if name != "se" and (len(label) <= LONGEST_HEADING or measure.name in METRICS):
                title = label
        columns[title + PERCENT if is_share else title] = 100 * frame[name] if is_share else frame[name]
    return pd.DataFrame(columns)


def column_form(column: pd.Series) -> Callable[[Any], str]:
    """What writes a column's cells, all with the same decimals. A value too small for those gets an exponent."""
    if column.dtype.kind != "f":
        return cell_text
    if re.fullmatch(r"P\(.*\)", str(column.name), re.DOTALL):  # how near to 0 a probability is does not matter
        return lambda value: "" if pd.isna(value) else f"{value:.{MOST_DECIMALS}f}"
    sizes = np.abs(column.to_numpy(float, na_value=np.nan))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    typical = float(np.percentile(sizes, 90)) if len(sizes) else 1.0
    decimals = min(max(3 - math.floor(math.log10(typical)), 0), MOST_DECIMALS)
    is_percent = str(column.name).endswith(PERCENT)
    if is_percent:
        decimals = 1 if typical >= 1 else 2
    else:  # no more than the values have
        decimals = next((fewer for fewer in range(decimals) if (sizes == sizes.round(fewer)).all()), decimals)
    smallest = 0 if is_percent else max(10.0**-decimals, 1e-3 if typical < 1e-3 else 0)
    if typical >= 1000:  # whole numbers would leave a small one a single digit
        smallest = 10

    def text(value: Any) -> str:
        if pd.isna(value):
            return ""
        if 0 < abs(value) < smallest:
            return f"{value:.1e}" if abs(value) < 1e-3 else f"{value:.2g}"
        return f"{value:z,.{decimals}f}" if abs(value) < 1e12 else f"{value:.2e}"

    return text
