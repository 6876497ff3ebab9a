"""A caller's data frame as a source. Every column is a feature, of the type that it has: nothing is guessed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from featurelens.base.errors import InputError
from featurelens.base.words import listing
from featurelens.data.contents import ColumnType, Contents
from featurelens.data.dataset import Dataset, Task
from featurelens.data.reading.roles.encoding import encode_features, encode_target
from featurelens.data.reading.roles.targets import guess_task
from featurelens.data.reading.roles.variables import Variable, variables_of
from featurelens.data.source import Column, Roles, Source

FEW_CLASSES = 20
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")  # as pandas names them
_DATES = ("datetime", "datetime64", "date")


def source_of(
    frame: pd.DataFrame,
    y: pd.Series | None = None,
    task: Task | None = None,
    groups: pd.Series | None = None,
    times: pd.Series | None = None,
) -> Source:
    """The series go with the frame's rows by position, whatever their index."""
    if len(repeated := frame.columns[frame.columns.duplicated()].unique()):
        raise InputError(f"X has more than one column named {listing(list(repeated))}; rename them.")
    frame, rows = with_plain_types(frame), len(frame)
    contents = Contents(name="X", location="", frame=frame, types=tuple(map(_type, frame.dtypes)))
    features = list(variables_of(contents).values())
    columns = [Column(feature.name, feature.type, "feature", feature.missing) for feature in features]
    parts = encode_features(features, contents)
    if y is not None:
        target = replace(_variable("y", y, rows), name=_target_name(y, frame))
        parts |= encode_target(target, _task(target, task or ("classification" if y.dtype == "category" else None)))
        columns.append(Column(target.name, target.type, "target", target.missing))
    if groups is not None:
        parts["groups"] = _complete("groups", groups, rows).coded[0]
    if times is not None:
        parts["times"] = _times(_complete("times", times, rows))
    data = Dataset(**parts)
    _refuse_infinity(data.X, data.features)
    return Source(
        contents=contents, roles=Roles(), settled=Roles(), columns=tuple(columns), rows=np.arange(rows), data=data
    )


def check_like_training(frame: pd.DataFrame, types: Sequence[ColumnType]) -> None:
    """Of new rows with plain types, whose columns had these `types` in training."""
    were_numbers = frame.dtypes[[type == "numeric" for type in types]].items()
    if changed := [str(name) for name, dtype in were_numbers if _type(dtype) != "numeric" and frame[name].count()]:
        raise InputError(f"X held numbers in {listing(changed)} when it was fitted; convert with pandas.to_numeric.")
    floats = frame.loc[:, [dtype.kind == "f" for dtype in frame.dtypes]]
    _refuse_infinity(floats.to_numpy(float, na_value=np.nan), list(floats))


def numbered(columns: int) -> list[str]:
    """Names for columns that have none, as scikit-learn gives them."""
    return [f"x{position}" for position in range(columns)]


def with_plain_types(frame: pd.DataFrame) -> pd.DataFrame:
    """With only numbers, dates without a zone, and text."""
    frame = frame.reset_index(drop=True)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            frame.isetitem(position, _plain(frame.iloc[:, position]))
    return frame


def _refuse_infinity(X: np.ndarray, names: Sequence[str]) -> None:
    if infinite := [names[position] for position in np.flatnonzero(np.isinf(X).any(axis=0)).tolist()]:
        raise InputError(f"X holds infinity, in {listing(infinite)}; make it NaN if it stands for no value.")


def _variable(name: str, column: pd.Series, rows: int) -> Variable:
    if len(column) != rows:
        raise InputError(f"{name} must hold one value for each of X's {rows:,} rows, not {len(column):,}.")
    if column.dtype == "category":  # whose own order need not be the sorted one
        column = column.astype(object).infer_objects()
    column = column if column.dtype.kind in "biuf" else _plain(column)
    return Variable(name, _type(column.dtype), column.array)


def _complete(name: str, column: pd.Series, rows: int) -> Variable:
    variable = _variable(name, column, rows)
    if variable.missing:
        raise InputError(f"{name} has missing values; give every row one.")
    return variable


def _target_name(y: pd.Series, frame: pd.DataFrame) -> str:
    name = y.name if isinstance(y.name, str) and y.name else "y"
    while name in frame.columns:
        name += "_"
    return name


def _task(target: Variable, asked: Task | None) -> Task:
    if target.type == "numeric" and np.isinf(target.numbers).any():
        raise InputError("y holds infinity; make it NaN if it stands for no value.")
    if target.distinct == 1:
        raise InputError("y has only one class or value, so there is nothing to predict.")
    recurring = target.distinct <= len(target.series) / 2
    if asked == "classification" and target.type == "numeric" and not (target.is_whole or recurring):
        raise InputError("y is continuous, so it cannot hold classes; leave the task out, or make y text.")
    # A rare class looks like the thin tail of a count, and scikit-learn's users mean classes by small integers.
    few = target.is_whole and recurring and target.distinct <= FEW_CLASSES
    return asked or ("classification" if few else guess_task(target))


def _times(times: Variable) -> np.ndarray:
    if times.type == "categorical":
        raise InputError("times must be numbers or dates; convert text with pandas.to_datetime.")
    return np.array(times.numbers, float)


def _plain(column: pd.Series) -> pd.Series:
    if column.dtype == "category":
        return column
    held = infer_dtype(column)
    if held == "complex":
        raise InputError("Complex data not supported; give the real and imaginary parts as columns of their own.")
    if held in _NUMBERS:
        return column.where(column.notna(), np.nan).astype(float)
    if held in _DATES:
        return pd.to_datetime(column, utc=True).dt.tz_convert(None)
    if held.startswith("timedelta"):
        return pd.to_timedelta(column).dt.total_seconds()
    return column.astype("str")


def _type(dtype: Any) -> ColumnType:
    if dtype.kind in "biuf":
        return "numeric"
    return "date" if dtype.kind == "M" else "categorical"
