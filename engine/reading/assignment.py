"""From contents and roles to the numbers that methods work on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from engine.dataset import Dataset
from engine.errors import InputError
from engine.numerics.threads import blocks, parallel_map
from engine.progress import Progress
from engine.reading.columns import MOST_LEVELS
from engine.reading.flags import find_flags
from engine.reading.pixels import pixel_names
from engine.reading.remarks import remarks
from engine.reading.roles import Variable, find_roles, guess_task
from engine.source import Column, Contents, Roles, Source
from engine.words import count

GUESSED = Roles()


def assign(contents: Contents, roles: Roles = GUESSED, progress: Progress | None = None) -> Source:
    """Give each column its role, guessing what `roles` leaves open. The file is not read again."""
    progress = progress or Progress()
    columns = zip(contents.frame.items(), contents.types, strict=True)
    variables = {name: Variable(name, type, series) for (name, series), type in columns}
    progress.check()
    notes = list(contents.notes)
    found = find_roles(contents, variables, roles, notes)
    single = {role: variables[name] for name, role in found.items()}
    features = [variables[name] for name, role in found.items() if role == "feature"]

    progress.check()
    parts = _features(features, contents)
    progress.check()
    if "target" in single:
        parts |= _target(single["target"], contents, roles, notes)
    if "group" in single:
        parts["groups"] = _groups(single["group"])
    if "time" in single:
        parts["times"] = _times(single["time"])
    data = Dataset(**parts)
    rows = np.arange(data.n_rows)
    if roles.drop_duplicates:
        rows = np.flatnonzero(data.copies == rows)
        notes.append(f"Dropped {count(data.n_rows - len(rows), 'duplicate row')}.")
        data = data.with_rows(rows)
    # Cached now, on the worker's thread, so that the window never waits for them.
    parallel_map(lambda name: getattr(data, name), ("copies", "varies", "class_counts"))
    progress.check()
    described = tuple(Column(name, v.type, found[name], _missing(v)) for name, v in variables.items())
    source = Source(contents=contents, roles=roles, columns=described, rows=rows, data=data)
    return replace(source, notes=(*notes, *remarks(source)), flags=tuple(find_flags(source, variables)))


def _features(features: list[Variable], contents: Contents) -> dict[str, Any]:
    if contents.pixels is not None and contents.image_shape:
        return {
            "X": contents.pixels,
            "features": pixel_names(contents.image_shape),
            "image_shape": contents.image_shape,
        }
    X = np.empty((len(contents.frame), len(features)), order="F")
    levels = {j: _levels(feature) for j, feature in enumerate(features) if feature.type in ("categorical", "text")}

    def fill(part: slice) -> None:
        for j in range(part.start, part.stop):
            X[:, j] = _positions(features[j]) if j in levels else features[j].numbers

    parallel_map(fill, blocks(len(features), 4_000_000 // len(X)))
    return {"X": X, "features": tuple(feature.name for feature in features), "levels": levels}


def _levels(variable: Variable, most: float = MOST_LEVELS) -> tuple[str, ...]:
    if variable.distinct > most:
        raise InputError(
            f"{variable.name} has {variable.distinct:,} different values, too many for categories; leave it set aside."
        )
    return tuple(str(value).removesuffix(".0" * (variable.type == "numeric")) for value in variable.coded[1])


def _positions(variable: Variable) -> np.ndarray:
    codes = variable.coded[0]
    return np.where(codes < 0, np.nan, codes)


def _target(target: Variable, contents: Contents, roles: Roles, notes: list[str]) -> dict[str, Any]:
    if target.series.isna().all():
        raise InputError(f"{target.name} has no values, so it cannot be the target; choose another column.")
    if (roles.task or guess_task(target)) == "regression":
        if target.type not in ("numeric", "date"):
            raise InputError(f"{target.name} does not hold numbers, so its task can only be classification.")
        return {"target": target.name, "y": np.array(target.numbers, float)}
    if target.distinct > max(MOST_LEVELS, len(target.series) / 2):
        raise InputError(
            f"{target.name} has {target.distinct:,} different values, too many for classes; choose another."
        )
    classes = _levels(target, np.inf)
    # R writes NA for a missing label. Beside codes such as EU it is one of them.
    codes = any(len(name) == 2 and name.isalpha() and name.isupper() and name != "NA" for name in classes)
    if "NA" in classes and not codes and contents.pixels is None and target.name not in contents.format.categorical:
        notes.append(
            f"NA in {target.name} was taken as a missing label; list the column under categorical if it is a class."
        )
        return _target(replace(target, series=target.series.mask(target.series == "NA")), contents, roles, notes)
    return {"target": target.name, "y": _positions(target), "classes": classes}


def _groups(group: Variable) -> np.ndarray:
    """A row without a group is a group of its own."""
    codes = np.array(group.coded[0], np.intp)
    lacking = codes < 0
    codes[lacking] = len(group.counts) + np.arange(lacking.sum())
    return codes


def _times(time: Variable) -> np.ndarray:
    if time.type not in ("numeric", "date"):
        raise InputError(
            f"{time.name} holds neither numbers nor dates such as 2024-01-31, so it cannot order the rows."
        )
    if missing := _missing(time):
        raise InputError(f"{time.name} is missing in {count(missing, 'row')}, so it cannot order the rows; fill it in.")
    return np.array(time.numbers, float)


def _missing(variable: Variable) -> int:
    return int(
        np.count_nonzero(np.isnan(variable.numbers) if variable.type == "numeric" else pd.isna(variable.series.array))
    )
