"""The part that each column plays: what the user chose, and guesses for the rest."""

import math

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.words import listing
from featurelens.data.contents import Contents
from featurelens.data.reading.names import ROW_NAME, check_known, says_key, words
from featurelens.data.reading.roles.subjects import names_subjects
from featurelens.data.reading.roles.targets import name_rank
from featurelens.data.reading.roles.variables import Variable
from featurelens.data.reading.values.serials import FIRST, LAST
from featurelens.data.source import Role, Roles

MOST_FEATURE_LEVELS = 5000
_FEW_LEVELS = 200  # up to here a column of categories is a feature however thinly they are filled
_ENOUGH_ROWS = 5  # for something to be learnt about a category
_LONG = 300  # rows


def chosen_roles(variables: dict[str, Variable], roles: Roles) -> dict[str, Role]:
    """The columns to which `roles` gives a part other than that of a feature."""
    check_known((roles.target, roles.group, roles.time, roles.id, *roles.ignore, *roles.keep, *roles.adjust), variables)
    found: dict[str, Role] = {}
    group = None if roles.trim else roles.group  # ids that are trimmed stay ids
    single: dict[Role, str | None] = {"target": roles.target, "group": group, "time": roles.time}
    for role, name in single.items():
        if name and found.setdefault(name, role) != role:
            raise InputError(f"{name} cannot be both the {found[name]} and the {role}; choose another column for one.")
    for name in filter(None, (roles.id, roles.group)):
        found.setdefault(name, "id")
    if roles.target in roles.adjust:
        raise InputError(f"{roles.target} is the target, so adjusting for it would leave nothing to find.")
    for name in (*roles.ignore, *roles.adjust):
        found.setdefault(name, "ignored")
    return found


def unfit_columns(contents: Contents, variables: dict[str, Variable], taken: set[str]) -> dict[str, str]:
    """The columns, other than those taken, that should not be features, each with the reason."""
    declared = {*contents.ids, ROW_NAME}
    if contents.pixels is not None:
        declared.add("file")
    reasons = {name: "annotations" for name in contents.added if name not in taken}
    taken = taken | reasons.keys()
    for position, (name, variable) in enumerate(variables.items()):
        if name not in taken and (reason := _declared(variable) if name in declared else _unfit(variable, position)):
            reasons[name] = reason
    return reasons


def further_labels(contents: Contents, free: list[str], keep: tuple[str, ...]) -> dict[str, str]:
    """What a labels file says besides the target describes the samples, and is no measurement of them."""
    if contents.pixels is None:
        free = [name for name in free if name in contents.labels and name not in keep]
    return dict.fromkeys(free, "annotations")


def notes_on_unfit(reasons: dict[str, str], images: bool) -> list[str]:
    columns: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        if not (images and name == "file"):
            columns.setdefault(reason, []).append(name)
    notes = []
    for reason, names in columns.items():
        usable = not images and reason not in ("empty", "free text")
        advice = "; to use a column, give it the role of a feature (--keep)" if usable else ""
        if reason == "dates" and usable:
            advice += ", or use its weekday, month and hour (--date-parts)"
        notes.append(f"Set aside as {reason}: {listing(names, 8)}{advice}.")
    return notes


def holds_dates(variable: Variable) -> bool:
    """Also true of dates from 1968 to 2064 that a spreadsheet wrote as its own serial numbers."""
    if variable.type != "numeric" or "date" not in words(variable.name):
        return variable.type == "date"
    return bool(FIRST < np.fmin.reduce(variable.numbers) <= np.fmax.reduce(variable.numbers) < LAST)


def _declared(variable: Variable) -> str:
    """What the file sets apart from its features names the rows, unless it has too few values for that."""
    return "annotations" if variable.type == "categorical" and 2 * variable.distinct <= len(variable.values) else "ids"


def _unfit(variable: Variable, position: int) -> str | None:
    if holds_dates(variable):
        return "dates"
    if variable.type == "numeric" and not variable.is_whole:
        return None
    if variable.type == "numeric" and math.isnan(variable.numbers[0]) and np.isnan(variable.numbers).all():
        return "empty"
    if _is_id(variable, position) and not name_rank(variable.name):
        return "ids"
    if variable.type == "text" and not _has_filled_levels(variable):
        return "free text"
    if variable.type == "categorical" and variable.distinct > _FEW_LEVELS and not _has_filled_levels(variable):
        return None if name_rank(variable.name) else "having too few rows for each category"
    return None


def _has_filled_levels(variable: Variable) -> bool:
    """Whether most rows hold a value that enough others hold too."""
    if variable.distinct > min(MOST_FEATURE_LEVELS, len(variable.values) / 2):
        return False
    counts = variable.counts
    return bool(counts[counts >= _ENOUGH_ROWS].sum() > counts.sum() / 2)


def _is_id(variable: Variable, position: int) -> bool:
    if names_subjects(variable):
        return True
    if says_key(variable.name) or (position == 0 and variable.type == "text"):
        return variable.distinct >= 0.9 * len(variable.values)  # a few samples may have been taken twice
    return variable.type == "numeric" and _numbers_rows(variable, position)


def _numbers_rows(variable: Variable, position: int) -> bool:
    values, rows = variable.numbers, len(variable.values)
    # The last test spares most columns the slower ones below.
    if rows < 10 or values.dtype.kind != "i" or len(set(values[:10].tolist())) < 10:
        return False
    if position == 0 and rows >= _LONG:
        # Numbering with some rows taken out goes mostly by one step; a sorted measurement goes by steps of any size.
        steps = np.diff(values)
        if steps.min() > 0 and np.mean(steps == steps.min()) >= 0.25:
            return True
    if np.ptp(values) != rows - 1 or variable.distinct < rows:
        return False
    # They start at the likes of 0, 1 or 1001, where a series of years or temperatures starts anywhere.
    return rows >= _LONG or (values.min() % 100 <= 1 and not 1800 <= values.min() < 2100)
