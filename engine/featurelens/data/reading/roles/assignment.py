"""From contents and roles to the numbers that methods work on."""

from dataclasses import replace
from typing import Any

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.base.words import count, listing
from featurelens.data.contents import Contents
from featurelens.data.dataset import Dataset
from featurelens.data.reading.checks.flags import find_flags
from featurelens.data.reading.checks.remarks import notes_on_values
from featurelens.data.reading.formats.pixels import pixel_names
from featurelens.data.reading.limits import TALL
from featurelens.data.reading.names import option
from featurelens.data.reading.roles.guesses import find_roles, guess_task
from featurelens.data.reading.roles.variables import Variable, variables_of
from featurelens.data.reading.values.columns import MOST_LEVELS
from featurelens.data.source import Column, Roles, Source

GUESSED = Roles()
_NO_LABEL = ("NA", "N.A.", "n.a.", ".")  # as R, SAS and Stata write it
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}  # beside these, NA is North America


def assign(contents: Contents, roles: Roles = GUESSED, progress: Progress | None = None) -> Source:
    """Give each column its role, guessing what `roles` leaves open. The file is not read again."""
    progress = progress or Progress()
    variables = variables_of(contents)
    progress.check()
    notes = list(contents.notes)
    found = find_roles(contents, variables, roles, notes)
    single = {role: variables[name] for name, role in found.items()}
    features = [variables[name] for name, role in found.items() if role == "feature"]

    progress.check()
    parts = _features(features, contents)
    progress.check()
    if "target" in single:
        target = variables[single["target"].name] = _without_markers(single["target"], contents, notes)
        parts |= _target(target, roles)
    if "group" in single:
        parts["groups"] = _groups(single["group"])
    if "time" in single:
        parts["times"] = _times(single["time"])
    data = Dataset(**parts, one_unit=contents.one_unit)
    rows = np.arange(data.n_rows)
    if roles.drop_duplicates:
        rows = np.flatnonzero(data.copies == rows)
        notes.append(f"Dropped {count(data.n_rows - len(rows), 'duplicate row')}.")
        data = data.with_rows(rows)
    # Cached now, on the worker's thread, so that the window never waits for them.
    parallel_map(lambda name: getattr(data, name), ("copies", "varies", "class_counts", "target_varies"))
    progress.check()
    described = tuple(Column(name, v.type, found[name], v.missing) for name, v in variables.items())
    source = Source(contents=contents, roles=roles, columns=described, rows=rows, data=data)
    return replace(source, notes=(*notes, *notes_on_values(source)), flags=tuple(find_flags(source, variables)))


def _features(features: list[Variable], contents: Contents) -> dict[str, Any]:
    if contents.pixels is not None and contents.image_shape:
        return {
            "X": contents.pixels,
            "features": pixel_names(contents.image_shape),
            "image_shape": contents.image_shape,
        }
    names = tuple(feature.name for feature in features)
    if len(contents.frame) > TALL and (shared := _shared(features)) is not None:
        return {"X": shared, "features": names}
    X = np.empty((len(contents.frame), len(features)), order="F")
    levels = {j: _levels(feature) for j, feature in enumerate(features) if feature.type in ("categorical", "text")}

    def fill(part: slice) -> None:
        for j in range(part.start, part.stop):
            X[:, j] = _positions(features[j]) if j in levels else features[j].numbers

    parallel_map(fill, blocks(len(features), 4_000_000 // len(X)))
    return {"X": X, "features": names, "levels": levels}


def _shared(features: list[Variable]) -> np.ndarray | None:
    """Without a copy, the features that were read as floats into consecutive rows of one matrix, as is usual."""
    if not features or any(feature.type != "numeric" for feature in features):
        return None
    matrix = features[0].numbers.base
    if not isinstance(matrix, np.ndarray) or matrix.ndim != 2 or matrix.dtype != float:
        return None
    rows = [row.__array_interface__ | {"data": row.ctypes.data} for row in matrix]
    wanted = [feature.numbers.__array_interface__ | {"data": feature.numbers.ctypes.data} for feature in features]
    first = rows.index(wanted[0]) if wanted[0] in rows else 0
    return matrix[first : first + len(wanted)].T if rows[first : first + len(wanted)] == wanted else None


def _levels(variable: Variable, most: float = MOST_LEVELS) -> tuple[str, ...]:
    if variable.distinct > most:
        raise InputError(
            f"{variable.name} has {variable.distinct:,} different values, too many for categories; leave it set aside."
        )
    return tuple(str(value).removesuffix(".0" * (variable.type == "numeric")) for value in variable.coded[1])


def _positions(variable: Variable) -> np.ndarray:
    codes = variable.coded[0]
    return np.where(codes < 0, np.nan, codes)


def _without_markers(target: Variable, contents: Contents, notes: list[str]) -> Variable:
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
    notes.append(
        f"{listing([repr(marker) for marker in markers])} in {name} was taken as a missing label; "
        f"if it is a class, list the column in {option('categorical')}."
    )
    return replace(target, values=target.series.mask(target.series.isin(markers)).array)


def _target(target: Variable, roles: Roles) -> dict[str, Any]:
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
    return {"target": target.name, "y": _positions(target), "classes": _levels(target, np.inf)}


def _groups(group: Variable) -> np.ndarray:
    if missing := group.missing:
        raise InputError(
            f"{group.name} is missing in {count(missing, 'row')}, so it cannot keep a group's rows together; "
            "fill it in on every row."
        )
    return np.array(group.coded[0], np.intp)


def _times(time: Variable) -> np.ndarray:
    if time.type not in ("numeric", "date"):
        raise InputError(
            f"{time.name} holds neither numbers nor dates such as 2024-01-31, so it cannot order the rows."
        )
    if missing := time.missing:
        raise InputError(f"{time.name} is missing in {count(missing, 'row')}, so it cannot order the rows; fill it in.")
    return np.array(time.numbers, float)
