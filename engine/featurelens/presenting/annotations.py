"""What is known about the rows besides their features: the target, a sample sheet's columns, named groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurelens.data.source import Source
from featurelens.presenting.cells import cell_text

MOST_EXAMINED = 60
DEPTH = "Library size"
FEW_VALUES = 6  # a number with no more values than this, such as a day or a batch, is taken as categories


@dataclass(frozen=True, eq=False)
class Annotation:
    """`values` has a number for each row, NaN where missing: an amount, or a position in `levels`."""

    name: str
    values: np.ndarray
    levels: tuple[str, ...] = ()

    def text(self, row: int) -> str:
        value = float(self.values[row])
        if np.isnan(value):
            return "missing"
        return self.levels[int(value)] if self.levels else cell_text(value, 4)


def annotation(source: Source, column: str) -> Annotation:
    data = source.data
    if column == data.target and data.y is not None and data.classes:
        return Annotation(column, data.y, data.classes)
    values = source.values(column)
    if pd.api.types.is_datetime64_any_dtype(values):
        if values.nunique() > FEW_VALUES:
            return Annotation(column, in_years(values))
    elif pd.api.types.is_numeric_dtype(values) and values.nunique() > FEW_VALUES:
        return Annotation(column, values.to_numpy(float, na_value=np.nan))
    codes, levels = pd.factorize(values, sort=True)
    return Annotation(column, np.where(codes < 0, np.nan, codes), tuple(cell_text(level, 6) for level in levels))


def in_years(dates: pd.Series) -> np.ndarray:
    """2024.5 for the middle of 2024."""
    return (dates.dt.year + (dates.dt.dayofyear - 1) / 366).to_numpy(float)


def annotations(source: Source) -> list[Annotation]:
    """The target first. Those that are constant, or that mostly name single rows, tell nothing and are left out."""
    described = [column for column in source.columns if column.role not in ("feature", "id") and column.type != "text"]
    described.sort(key=lambda column: column.role != "target")
    found = [annotation(source, column.name) for column in described[:MOST_EXAMINED]]
    return [each for each in found if _varies(each.values) and 2 * len(each.levels) <= len(each.values)]


def _varies(values: np.ndarray) -> bool:
    return bool(np.fmax.reduce(values) > np.fmin.reduce(values))


def depth(source: Source) -> Annotation | None:
    """Each row's total count, where that was divided out: what should no longer show in a map."""
    sizes = source.data.library_sizes()
    return Annotation(DEPTH, sizes) if sizes is not None and _varies(sizes) else None
