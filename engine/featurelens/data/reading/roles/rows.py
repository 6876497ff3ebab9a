"""The rows that the user leaves out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.data.dataset import Dataset
from featurelens.data.reading.names import quoted
from featurelens.data.transform import level_names


def row_names(frame: pd.DataFrame, id: str | None) -> pd.Series:
    """Each row's id or, where rows have none, its number from 1."""
    return level_names(frame[id] if id else pd.Series(np.arange(1, len(frame) + 1)))


def left_out(frame: pd.DataFrame, entries: tuple[str, ...], id: str | None) -> np.ndarray:
    """Whether each row is named by an entry, which is a row's name or COLUMN=VALUE."""
    names = row_names(frame, id)
    known = set(names.dropna())
    out = names.isin(entries).to_numpy(bool, copy=True)
    for entry in entries:
        if entry in known:
            continue
        column, _, value = entry.partition("=")
        matches = level_names(frame[column]).isin([value]).to_numpy(bool) if column in frame else False
        if not np.any(matches):
            how = f"its {id}" if id else f"its number from 1 to {len(frame):,}"
            raise InputError(f"There is no row {quoted(entry)} to leave out; name a row by {how}, or as COLUMN=VALUE.")
        out |= matches
    if out.all():
        raise InputError("Every row is left out; leave out fewer.")
    return out


def without_empty_classes(data: Dataset) -> Dataset:
    filled = data.class_counts > 0
    if data.y is None or filled.all():
        return data
    if not filled.any():
        raise InputError(f"Every row that has a value of {data.target} is left out; leave out fewer.")
    positions = np.append(np.cumsum(filled) - 1, np.nan)
    y = positions[np.fmin(data.y, len(filled)).astype(np.intp)]
    return replace(data, y=y, classes=tuple(name for name, kept in zip(data.classes, filled, strict=True) if kept))
