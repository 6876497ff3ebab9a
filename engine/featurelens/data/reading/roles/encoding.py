"""Columns with roles as the arrays of a `Dataset`."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.threads import blocks, parallel_map
from featurelens.base.words import listing
from featurelens.data.contents import Contents
from featurelens.data.dataset import Task
from featurelens.data.reading.formats.pixels import pixel_names
from featurelens.data.reading.limits import TALL
from featurelens.data.reading.names import option
from featurelens.data.reading.roles.guesses import MOST_FEATURE_LEVELS
from featurelens.data.reading.roles.variables import Variable

_MOST_CLASSES = 1000  # more must have two rows each, on average
_LARGEST_AMOUNT = 1e100
_NO_LABEL = ("NA", "N.A.", "n.a.", ".")  # as R, SAS and Stata write it
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}  # beside these, NA is North America


def encode_features(features: list[Variable], contents: Contents) -> dict[str, Any]:
    if contents.pixels is not None and contents.image_shape:
        shape = contents.image_shape
        return {"X": contents.pixels, "features": pixel_names(shape), "image_shape": shape}
    names = tuple(feature.name for feature in features)
    if len(contents.frame) > TALL and (matrix := _run_of_floats(contents.frame, names)) is not None:
        return {"X": matrix, "features": names}
    X = np.empty((len(contents.frame), len(features)), order="F")
    levels = {j: _levels(feature) for j, feature in enumerate(features) if feature.type in ("categorical", "text")}

    def fill(part: slice) -> None:
        for j in range(part.start, part.stop):
            X[:, j] = _positions(features[j]) if j in levels else features[j].numbers

    parallel_map(fill, blocks(len(features), 4_000_000 // len(X)))
    return {"X": X, "features": names, "levels": levels}


def _run_of_floats(frame: pd.DataFrame, names: tuple[str, ...]) -> np.ndarray | None:
    """The features, if they are floats that stand side by side. Where the frame holds them as one block, no copy."""
    if not names:
        return None
    run = frame.loc[:, names[0] : names[-1]]
    if tuple(run.columns) != names or (run.dtypes != np.float64).any():
        return None
    X = run.to_numpy()
    with suppress(ValueError):  # memory that is truly read-only, which `Dataset` then copies
        X.setflags(write=True)  # pandas marks a view read-only, and kernels are compiled for writable arrays
    return X


def _levels(variable: Variable, most: float = MOST_FEATURE_LEVELS) -> tuple[str, ...]:
    if variable.distinct > most:
        raise InputError(
            f"{variable.name} has {variable.distinct:,} different values, too many for categories; leave it set aside."
        )
    if variable.type == "numeric":
        return tuple(str(value).removesuffix(".0") for value in variable.coded[1])
    return tuple(map(str, variable.coded[1]))


def _positions(variable: Variable) -> np.ndarray:
    codes = variable.coded[0]
    return np.where(codes < 0, np.nan, codes)


def without_codes(target: Variable, codes: tuple[str, ...]) -> Variable:
    """With these numbers missing."""
    if not codes:
        return target
    try:
        marked = np.isin(target.numbers, [float(code) for code in codes])
    except (ValueError, TypeError):
        raise InputError(
            f"Only numbers in a numeric target can be no label; list others in {option('missing')}."
        ) from None
    return replace(target, values=np.where(marked, np.nan, target.numbers))


def without_markers(target: Variable, contents: Contents, changes: list[str], notes: list[str]) -> Variable:
    """A word that may be a category of a feature is seldom a class."""
    name = target.name
    from_folders = contents.pixels is not None and name not in contents.labels
    if target.type in ("numeric", "date") or from_folders or name in contents.format.categorical:
        return target
    markers = [marker for marker in _NO_LABEL if marker in target.coded[1]]
    if "NA" in markers and _REGIONS.intersection(target.coded[1]):
        notes.append(f"'NA' in {name} was kept as a region; if it means no label, list it in {option('missing')}.")
        markers.remove("NA")
    if not markers:
        return target
    changes.append(
        f"{listing([repr(marker) for marker in markers])} in {name} was taken as a missing label; "
        f"if it is a class, list the column in {option('categorical')}."
    )
    return replace(target, values=target.series.mask(target.series.isin(markers)).array)


def encode_target(target: Variable, task: Task | None) -> dict[str, Any]:
    if target.series.isna().all():
        raise InputError(f"{target.name} has no values, so it cannot be the target; choose another column.")
    if task == "regression":
        if target.type not in ("numeric", "date"):
            raise InputError(f"{target.name} does not hold numbers, so its task can only be classification.")
        if np.nanmax(np.abs(target.numbers)) > _LARGEST_AMOUNT:
            raise InputError(f"{target.name} holds numbers too large to square; divide it by a power of ten.")
        return {"target": target.name, "y": np.array(target.numbers, float)}
    if target.distinct > max(_MOST_CLASSES, len(target.series) / 2):
        raise InputError(
            f"{target.name} has {target.distinct:,} different values, too many for classes; choose another."
        )
    return {"target": target.name, "y": _positions(target), "classes": _levels(target, np.inf)}
