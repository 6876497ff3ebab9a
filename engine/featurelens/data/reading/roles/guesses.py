"""The part that each column plays: what the user chose, and guesses for the rest."""

import math
import re

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.words import listing
from featurelens.data.contents import Contents
from featurelens.data.dataset import Task
from featurelens.data.reading.names import check_known, says_key, words
from featurelens.data.reading.roles.variables import Variable
from featurelens.data.source import Role, Roles

MOST_FEATURE_LEVELS = 200
FEWEST_SUBJECTS = 5
_LONG = 300  # rows

# Likelier names first: a passenger's class is not the target where there is a column named survived.
_TARGET_WORDS = (
    {"target", "label", "labels"},
    {"outcome", "survived", "diagnosis", "churn", "attrition", "exited", "response", "fraud"},
    {"class", "y", "species", "variety", "cultivar", "phenotype", "disease"},
)
_WEAK_TARGET_WORDS = {"price", "saleprice", "quality", "status", "group", "condition", "type", "subtype", "category"}
_COVARIATE_WORDS = {"batch", "sex", "gender", "age", "replicate", "rep", "plate", "lane", "run", "site", "split"}
_CHOOSE = "choose another target (--target) if that is wrong"


def find_roles(contents: Contents, variables: dict[str, Variable], roles: Roles, notes: list[str]) -> dict[str, Role]:
    check_known((roles.target, roles.group, roles.time, roles.id, *roles.ignore, *roles.keep), variables)
    found: dict[str, Role] = {}
    chosen: dict[Role, str | None] = {"target": roles.target, "group": roles.group, "time": roles.time, "id": roles.id}
    for role, name in chosen.items():
        if name and found.setdefault(name, role) != role and role != "id":
            raise InputError(f"{name} cannot be both the {found[name]} and the {role}; choose another column for one.")
    for name in roles.ignore:
        found.setdefault(name, "ignored")
    kept = set(roles.keep)
    aside: dict[str, list[str]] = {}
    for position, variable in enumerate(variables.values()):
        if variable.name not in found and variable.name not in kept and (why := _unfit(variable, position)):
            found[variable.name] = "id" if why == "ids" else "ignored"
            aside.setdefault(why, []).append(variable.name)

    if roles.target is None:
        free = [variable for name, variable in variables.items() if name not in found]
        free = [variable for variable in free if variable.name not in kept or variable.type != "text"]
        if target := _guess_target(contents, free, bool(roles.ignore), notes):
            found[target] = "target"
    images = contents.pixels is not None
    if images or contents.labels:
        extra = [name for name in (variables if images else contents.labels) if name not in found]
        extra = [name for name in extra if images or name not in kept]
        found |= dict.fromkeys(extra, "ignored")
        aside["further labels"] = extra
    if images and found.get("file") == "ignored" and "file" not in roles.ignore:
        found["file"] = "id"
    for why, names in aside.items():
        if names := [name for name in names if not (images and name == "file")]:
            usable = not images and why in ("ids", "dates", "further labels")
            advice = "; to use a column, give it the role of a feature (--keep)" if usable else ""
            notes.append(f"Set aside as {why}: {listing(names, 8)}{advice}.")
    return {name: found.get(name, "feature") for name in variables}


def _unfit(variable: Variable, position: int) -> str | None:
    """Why the column should not be a feature, if it should not."""
    if variable.type == "date" or _counts_days(variable):
        return "dates"
    if variable.type == "numeric" and not variable.is_whole:
        return None
    if variable.type == "numeric" and math.isnan(variable.numbers[0]) and np.isnan(variable.numbers).all():
        return "empty"
    if _is_id(variable, position) and not _target_rank(variable.name):
        return "ids"
    if variable.type == "text":
        return "free text"
    if variable.type == "categorical" and variable.distinct > MOST_FEATURE_LEVELS and not _target_rank(variable.name):
        return f"having over {MOST_FEATURE_LEVELS} categories"
    return None


def _counts_days(variable: Variable) -> bool:
    """Whether it holds dates from 1968 to 2064 that a spreadsheet wrote as its own serial numbers."""
    if variable.type != "numeric" or "date" not in words(variable.name):
        return False
    return bool(25_000 < np.fmin.reduce(variable.numbers) <= np.fmax.reduce(variable.numbers) < 60_000)


def _is_id(variable: Variable, position: int) -> bool:
    rows = len(variable.values)
    if variable.names_subjects:
        return variable.distinct >= min(FEWEST_SUBJECTS, rows)
    if says_key(variable.name) or variable.type != "numeric":
        return (says_key(variable.name) or (position == 0 and variable.type == "text")) and variable.distinct == rows
    if rows < 10 or variable.numbers.dtype.kind != "i":
        return False
    values = variable.numbers
    # A table may be sorted by a measurement, but in a long one some of its values would tie.
    if position == 0 and rows >= _LONG and (values[1:] > values[:-1]).all():
        return True
    # Row numbers, in any order. The first test spares most columns the others.
    if len(set(values[:10].tolist())) < 10 or np.ptp(values) != rows - 1 or variable.distinct < rows:
        return False
    # They start at the likes of 0, 1 or 1001, where a series of years or temperatures starts anywhere.
    return rows >= _LONG or (values.min() % 100 <= 1 and not 1800 <= values.min() < 2100)


def _target_rank(name: str) -> int:
    """From 3 for a name that is surely a target's down to 0."""
    parts = [part for part in words(name) if part not in ("is", "has")]
    if len(parts) == 2 and parts[0] in ("class", "label", "target") and parts[1] in ("id", "name", "label"):
        parts.pop()
    return next((3 - rank for rank, names in enumerate(_TARGET_WORDS) if len(parts) == 1 and parts[0] in names), 0)


def _guess_target(contents: Contents, free: list[Variable], some_ignored: bool, notes: list[str]) -> str | None:
    if contents.target is not None:
        return contents.target if any(variable.name == contents.target for variable in free) else None
    given = bool(contents.labels) or contents.pixels is not None
    if contents.labels:
        free = [variable for variable in free if variable.name in contents.labels]
    if not free:
        return None
    if len(free) == 1:
        name = free[0].name
        return name if given or (some_ignored and (_target_rank(name) or name == contents.frame.columns[-1])) else None
    ends = free if len(free) < 2000 else free[:1000] + free[-1000:]
    has_x = any(variable.name.lower() == "x" for variable in ends)  # then y may be a coordinate
    named = [v for v in reversed(ends) if _target_rank(v.name) and not (has_x and v.name.lower() == "y")]
    if candidates := named or (free if given else []):
        best = max(candidates, key=_promise)
        if others := [variable.name for variable in candidates if variable is not best]:
            notes.append(f"Took {best.name} as the target rather than {listing(others)}; {_CHOOSE}.")
        return best.name
    target = _by_position(free)
    if target:
        notes.append(f"Took {target.name} as the target by its place in the table; {_CHOOSE}.")
    else:
        notes.append("No column looks like a target; choose one (--target), or add a labels file (--labels).")
    return target.name if target else None


def _promise(variable: Variable) -> tuple[int, ...]:
    """Higher for a likelier target."""
    parts = set(words(variable.name))
    classes = guess_task(variable) == "classification"
    return _target_rank(variable.name), not parts & _COVARIATE_WORDS, bool(parts & _WEAK_TARGET_WORDS), classes


def _by_position(free: list[Variable]) -> Variable | None:
    """The last column, unless it is just one more measurement of a series."""
    last = next((variable for variable in reversed(free[-5:]) if variable.distinct > 1), free[-1])
    stems = [re.sub("[0-9]+", "", variable.name) for variable in free[-3:]]
    serial = len(free) > 3 and len(set(stems)) == 1
    wide = len(free) > max(100, len(last.series))
    if guess_task(last) == "classification" and not wide:
        return last
    if serial or wide:
        odd = [v for v in (last, *free[:5]) if v.type == "categorical" or (v.is_whole and not free[-2].is_whole)]
        if found := next((variable for variable in odd if guess_task(variable) == "classification"), None):
            return found
        if not last.name.startswith("column_") and (serial or not _WEAK_TARGET_WORDS & set(words(last.name))):
            return None
    if guess_task(last) == "regression" and not _WEAK_TARGET_WORDS & set(words(last.name)):
        return next((v for v in free if v.name.lower() in ("price", "saleprice")), last)
    return last


def guess_task(target: Variable) -> Task:
    if target.type != "numeric":
        return "regression" if target.type == "date" else "classification"
    counts = target.counts
    if len(counts) <= 2:
        return "classification"
    if not target.is_whole or counts.mean() < 2:
        return "regression"
    if len(counts) <= 10 or set(words(target.name)) & {"class", "label", "labels"}:
        return "classification"
    # Labels are numbered from 0 or 1 without gaps, and are about equally frequent where amounts have thin tails.
    values = target.coded[1]
    numbered = values[0] in (0, 1) and values[-1] - values[0] == len(counts) - 1
    even = counts.max() == counts.min() or (len(counts) <= 50 and counts.max() <= 3 * counts.min())
    return "classification" if numbered and even else "regression"
