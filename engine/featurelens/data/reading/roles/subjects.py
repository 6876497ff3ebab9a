"""Signs that several rows are repeats of one subject."""

import numpy as np
import pandas as pd

from featurelens.data.reading.names import says_id, says_subject, words
from featurelens.data.reading.roles.effects import effect_of
from featurelens.data.reading.roles.variables import Variable

FEWEST_SUBJECTS = 4
_FEWEST_UNNAMED = 8  # subjects, where only the values say that they are subjects
_MOST_KINDS = 12
_SAMPLE = 5000  # rows
# An id of one of these is the code of a category, as admission_type_id is.
_KIND_WORDS = {
    *("type", "category", "status", "source", "disposition", "class", "level", "code", "method", "reason", "channel"),
    *("region", "city", "country", "state", "zone", "location", "department", "dept", "brand", "position"),
}
_EXTENSION = r"\.[A-Za-z][A-Za-z0-9]{2,3}$"
_REPEAT = r"[-_. ]+[A-Za-z]*[0-9]*$|(?<=[0-9])[A-Za-z]$"  # _1, -rep2, .left, or the b of 309b


def names_person(name: str) -> bool:
    """Whether the name is that of a patient, an animal or the like, or is just id: more than any name ending in id."""
    parts = [word for word in words(name) if not says_id(word) or len(words(name)) == 1]
    return bool(parts) and says_subject(parts[-1]) and says_subject(name)


def names_subjects(variable: Variable) -> bool:
    """Whether the column is named as an id and its values are not those of a category's code."""
    if not says_subject(variable.name) or not variable.is_discrete:
        return False
    if variable.distinct < min(FEWEST_SUBJECTS, len(variable.values)):
        return False
    if names_person(variable.name) or len(variable.values) < 5 * variable.distinct:
        return True
    return variable.distinct > _MOST_KINDS and _KIND_WORDS.isdisjoint(words(variable.name))


def group_codes(variable: Variable, by_stem: bool = False) -> np.ndarray:
    """An integer from 0 for each row. A row without a value is a group of its own."""
    codes = np.array(_stems(variable.series) if by_stem else variable.coded[0], np.intp)
    unknown = codes < 0
    codes[unknown] = codes.max() + 1 + np.arange(np.count_nonzero(unknown))
    return codes


def _stems(ids: pd.Series) -> np.ndarray:
    names = ids.astype("str")
    if names.iloc[:100].str.contains(_EXTENSION).all() and names.iloc[:100].str[-3:].nunique() <= 3:
        stems = names.str.replace(_EXTENSION, "", regex=True)
        # The ending may have been the repeat itself, as in 309.left.
        names = stems if stems.is_unique else names
    return pd.factorize(names.str.replace(_REPEAT, "", regex=True), sort=True)[0]


def shares_stems(variable: Variable) -> bool:
    """Whether ids that all differ recur once their last part is taken off. Looks at the start of a long column."""
    if variable.type != "text" or not (head := variable.series.iloc[:_SAMPLE].dropna()).is_unique or head.empty:
        return False
    if head.str.count(" ").mean() > 2:  # prose
        return False
    return bool(_stems(head).max() + 1 <= 0.9 * len(head))


def has_one_label_each(variable: Variable, y: np.ndarray, classes: bool) -> bool:
    """Whether a column has many values, each with several rows that all share their target, as subjects do."""
    if not variable.is_discrete or not _is_constant_within(pd.factorize(variable.values[:200])[0], y[:200]):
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
