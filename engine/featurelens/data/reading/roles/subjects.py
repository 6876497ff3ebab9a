"""Signs that several rows are repeats of one subject."""

import numpy as np
import pandas as pd

from featurelens.data.reading.names import says_key, says_subject, words
from featurelens.data.reading.roles.effects import effect_of
from featurelens.data.reading.roles.variables import Variable

FEWEST_SUBJECTS = 4
_FEWEST_UNNAMED = 8  # subjects, where only the values say that they are subjects
_MOST_KINDS = 12
_MOST_DOSES = 20
_SAMPLE = 5000  # rows
_INDIVIDUAL_WORDS = {
    *("person", "individual", "volunteer", "respondent", "student", "writer", "specimen"),
    *("rat", "chick", "cow", "ptid", "subjid", "usubjid", "mrn"),
}
# These also name a taxon, a size or a party, so their values must be many, and numbered.
_CLUSTER_WORDS = {"family", "litter", "household", "pedigree", "brood", "nest", "cage", "pid"}
# An id of one of these is the code of a category, as admission_type_id is.
_KIND_WORDS = {
    *("type", "category", "status", "source", "disposition", "class", "level", "code", "method", "reason", "channel"),
    *("region", "city", "country", "state", "zone", "location", "department", "dept", "brand", "position"),
}
_EXTENSION = r"\.[A-Za-z][A-Za-z0-9]{2,3}$"
_LAST_PART = r"[-_. ]+[A-Za-z]*[0-9]*$|([0-9])[A-Za-z]$"  # _1, -rep2, .left, or the b of 309b


def names_individual(name: str) -> bool:
    """Whether the name is that of a patient, an animal or the like, or is just id: more than any name ending in id."""
    parts = [word for word in words(name) if word not in ("id", "no", "number")]
    if len(parts) == 1 and parts[0] in _INDIVIDUAL_WORDS:
        return True
    return says_subject(name) and (not parts or says_subject(parts[-1]))


def names_subjects(variable: Variable) -> bool:
    """Whether the column is named as an id and its values are not those of a category's code."""
    if variable.name.lower() in _CLUSTER_WORDS:
        return variable.is_discrete and variable.distinct > _MOST_DOSES and _is_numbered(variable)
    individual = names_individual(variable.name)
    if not (individual or says_subject(variable.name)) or not variable.is_discrete or counts_visits(variable):
        return False
    if variable.distinct < min(FEWEST_SUBJECTS, len(variable.values)):
        return False
    if individual or len(variable.values) < 5 * variable.distinct:
        return True
    return variable.distinct > _MOST_KINDS and _KIND_WORDS.isdisjoint(words(variable.name))


def may_name_subjects(variable: Variable) -> bool:
    """Whether it is named like Sample or Name, which may as well hold categories, and has values enough."""
    if not says_key(variable.name) or not variable.is_discrete or variable.distinct < FEWEST_SUBJECTS:
        return False
    if "sample" in words(variable.name):
        return True
    if variable.type == "numeric" or variable.distinct > 0.9 * len(variable.values):  # a few are namesakes
        return False
    return "name" in words(variable.name) or _is_numbered(variable)


def _is_numbered(variable: Variable) -> bool:
    """Whether its values are such as 17 or A17, and not words."""
    return bool(variable.series.iloc[:_SAMPLE].dropna().astype("str").str.contains("[0-9]").mean() > 0.9)


def counts_visits(variable: Variable) -> bool:
    """Whether it counts 1, 2, 3 and starts again, to uneven lengths, as it does over the visits of each subject."""
    if variable.type != "numeric" or variable.numbers.dtype.kind != "i":
        return False
    values = variable.numbers[:_SAMPLE]
    restarts = values[1:] == values[0]
    if restarts.sum() < _FEWEST_UNNAMED or not (restarts | (np.diff(values) == 1)).all():
        return False
    return bool(np.ptp(values) > 1 and np.count_nonzero(values == values.max()) < restarts.sum() / 2)


def is_counted_by(variable: Variable, visits: Variable) -> bool:
    """Whether it takes a new value just where the count of visits starts again."""
    restarts = visits.numbers[1:] == visits.numbers[0]
    if not variable.is_discrete or variable.distinct != restarts.sum() + 1:
        return False
    return bool(np.array_equal(np.diff(variable.coded[0]) != 0, restarts))


def is_followed(variable: Variable, time: Variable) -> bool:
    """Whether each of its many values has a row at most of the times, and never two.

    Numbers must also keep their rows together, and be more than the doses of an experiment are.
    """
    rows = len(variable.values)
    if not 2 <= time.distinct <= rows / _FEWEST_UNNAMED or not variable.is_discrete or variable.missing:
        return False
    if (
        not _FEWEST_UNNAMED <= variable.distinct <= rows / 2
        or not rows <= variable.distinct * time.distinct <= 2 * rows
    ):
        return False
    codes = variable.coded[0]
    if variable.type == "numeric" and not _MOST_DOSES < variable.distinct == np.count_nonzero(np.diff(codes)) + 1:
        return False
    return len(pd.unique(codes * (time.distinct + 1) + time.coded[0])) == rows


def group_codes(variable: Variable, trim: int = 0) -> np.ndarray:
    """An integer from 0 for each row, after `trim` parts are taken off its id. A row without one is its own group."""
    codes = np.array(_stems(variable.series, trim) if trim else variable.coded[0], np.intp)
    unknown = codes < 0
    codes[unknown] = codes.max() + 1 + np.arange(np.count_nonzero(unknown))
    return codes


def _stems(ids: pd.Series, trim: int) -> np.ndarray:
    names = ids.astype("str").str.replace(_EXTENSION, "", regex=True)
    if names.nunique() < ids.nunique():  # the ending was no extension but the repeat, as in 309.left
        names = ids.astype("str")
    for _ in range(trim):
        names = names.str.replace(_LAST_PART, r"\1", regex=True)
    return pd.factorize(names, sort=True)[0]


def trims(variable: Variable) -> list[int]:
    """The numbers of parts that, taken off ids that all differ, make more of them agree. The largest comes first."""
    head = variable.series.iloc[:_SAMPLE].dropna()
    if head.empty or not head.is_unique or head.str.count(" ").mean() > 2:  # the last is prose
        return []
    if not _end_in_marks(head):
        return []
    stems = [len(head), *(_stems(head, trim).max() + 1 for trim in (1, 2, 3))]
    found = [trim for trim in (1, 2, 3) if stems[trim] <= 0.9 * stems[trim - 1]]
    # A few short stems are sites or treatments, within which the longer ones are the subjects.
    return [trim for trim in reversed(found) if trim == found[0] or stems[trim] >= _FEWEST_UNNAMED]


def _end_in_marks(ids: pd.Series) -> bool:
    """Whether the endings recur, but for their numbers, as those of repeats do. In a name they are words of its own."""
    endings = ids.str.replace("[0-9]+", "", regex=True).str.extract(r"[-_. ]([A-Za-z]+)$")[0]
    return bool((endings.value_counts() == 1).sum() <= len(ids) / 10)


def has_one_label_each(variable: Variable, y: np.ndarray, classes: bool) -> bool:
    """Whether a column has many values, each with several rows that all share their target, as subjects do."""
    some = slice(None, None, len(y) // 500 + 1)  # enough to rule most columns out
    if not variable.is_discrete or not _is_constant_within(pd.factorize(variable.values[some])[0], y[some]):
        return False
    codes = variable.coded[0]
    known = (codes >= 0) & ~np.isnan(y)
    if not _FEWEST_UNNAMED <= variable.distinct <= known.sum() / 2 or not _is_constant_within(codes, y):
        return False
    shares = np.unique(y[known], return_counts=True)[1] / known.sum()
    agreement = float(shares @ shares)  # of two rows by chance
    if agreement ** (known.sum() - variable.distinct) > 1e-6 or (classes and variable.distinct < 2 * len(shares)):
        return False
    if variable.type != "numeric":
        return True
    # Where the target follows the order of the numbers, they are a measurement.
    steps = np.diff(pd.Series(y[known]).groupby(codes[known]).first())
    one_way = (steps >= 0).all() or (steps <= 0).all()
    return bool(not one_way and np.count_nonzero(steps) >= len(steps) * (1 - agreement) / 2)


def _is_constant_within(codes: np.ndarray, y: np.ndarray) -> bool:
    known = (codes >= 0) & ~np.isnan(y)
    label = np.empty(codes.max() + 1)
    label[codes[known]] = y[known]
    return bool((label[codes[known]] == y[known]).all())


def determines(variable: Variable, y: np.ndarray) -> bool:
    """Whether the column has several values and each goes with one value of the target."""
    return variable.varies and _is_constant_within(variable.coded[0], y)


def can_learn_across(groups: np.ndarray, y: np.ndarray, classes: bool) -> bool:
    """Whether there are enough groups, and a class is still seen in training when one of its groups is held out."""
    known = ~np.isnan(y)
    groups, y = groups[known], y[known]
    if np.count_nonzero(np.bincount(groups)) < FEWEST_SUBJECTS:
        return False
    if not classes:
        return True
    by_class = pd.Series(groups).groupby(y)
    spread = by_class.min() < by_class.max()
    return bool(spread.sum() >= 2 and by_class.size()[spread].sum() >= 0.8 * len(y))


def are_alike(groups: np.ndarray, features: list[np.ndarray], strata: np.ndarray) -> bool:
    """Whether the rows of a group resemble each other more than the rows of a stratum, such as a class, do."""
    if not features:
        return False
    rows = np.argsort(groups, kind="stable")[: max(_SAMPLE, 20 * np.bincount(groups).max())]  # whole groups
    ranks = pd.DataFrame(np.array([feature[rows] for feature in features], float).T).rank(na_option="bottom")
    residuals = ranks - ranks.groupby(strata[rows], dropna=False).transform("mean")
    effects = [effect_of(groups[rows], column) for column in residuals.to_numpy().T]
    p = np.array([effect.p if effect.size >= 0.1 else 1 for effect in effects])
    # Beyond doubt in one feature, or fairly clear in many.
    return bool(p.min() < 0.001 / len(p) or (len(p) >= 10 and np.median(p) < 0.05))
