"""Ways in which the data can mislead, each found on opening and each with its remedy."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from featurelens.base.threads import blocks, parallel_map
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset
from featurelens.data.reading.checks.sentinels import suspect_markers
from featurelens.data.reading.roles.guesses import FEWEST_SUBJECTS
from featurelens.data.reading.roles.variables import Variable
from featurelens.data.source import Flag, Source

_MOST_FLAGS = 3  # of a kind
_FALSE_ALARM = 0.001  # the odds of a flag on a table of noise
_SURE, _SUSPECT = 0.02, 0.2  # disorder: 0.2 is a copy of a two-class target with one label in twenty flipped


def find_flags(source: Source, variables: dict[str, Variable]) -> Iterator[Flag]:
    data, roles = source.data, source.roles
    disorder = np.ones(data.n_features) if data.y is None or data.image_shape else _disorder(data)
    ordered = [data.features[feature] for feature in np.argsort(disorder, kind="stable")[:20] if disorder[feature] < 1]
    named = [column.name for column in source.columns if column.role in ("id", "ignored")]
    subjects = [name for name in named if variables[name].names_subjects and _repeats(variables[name])]
    subjects += [name for name in ordered if _has_one_label_each(variables[name], source)]

    for name in [name for name in _leaks(disorder, data) if name not in subjects][:_MOST_FLAGS]:
        yield Flag(
            f"{name} nearly determines {data.target} by itself. If it is derived from the target, or known only "
            "afterwards, scores will not hold on new data.",
            f"Ignore {name}",
            replace(roles, ignore=(*roles.ignore, name)),
        )
    for name in [] if roles.group else subjects[:_MOST_FLAGS]:
        yield Flag(
            f"{name} looks like a subject id, with {count(variables[name].distinct, 'value')} over "
            f"{count(data.n_rows, 'row')}. A subject on both sides of a split makes scores too good.",
            f"Group by {name}",
            replace(roles, group=name),
        )
    copies = _count_copies(source)
    if copies and data.n_features and not roles.drop_duplicates:
        among = ", apart from the columns set aside" * bool(named and not data.image_shape)
        yield Flag(
            f"{count(copies, 'row is an exact copy', 'rows are exact copies')} of an earlier one{among}. Copies stay "
            "in one fold, but count more than once.",
            "Drop duplicates",
            replace(roles, drop_duplicates=True),
        )
    format = source.contents.format
    for markers, features in list(suspect_markers(data).items())[:_MOST_FLAGS]:
        entries = (f"{name}={marker}" for name in features for marker in markers)
        yield Flag(
            f"{listing(markers)} lie{'s' * (len(markers) == 1)} far from the other values of {listing(features)}, and "
            "may stand for no value. Methods now take it for a measurement.",
            f"Read {listing(markers)} as missing there",
            replace(format, missing=(*format.missing, *entries)),
        )


def _count_copies(source: Source) -> int:
    """Two passengers with different names are not one row entered twice, however alike they are."""
    first = source.data.copies
    copies = np.flatnonzero(first != np.arange(len(first)))
    for column in source.columns:
        if len(copies) and column.type == "text" and column.name.lower() == "name":
            names = source.values(column.name).fillna("").array
            copies = copies[names[copies] == names[first[copies]]]
    return len(copies)


def _repeats(variable: Variable) -> bool:
    return FEWEST_SUBJECTS <= variable.distinct <= 0.9 * variable.series.count()


def _has_one_label_each(variable: Variable, source: Source) -> bool:
    """Whether a column of codes has many values, each with several rows that all share their target."""
    y = source.data.y
    if y is None or not (variable.type == "categorical" or variable.is_whole) or not _repeats(variable):
        return False
    codes = variable.coded[0][source.rows]
    known = (codes >= 0) & ~np.isnan(y)
    label = np.full(variable.distinct, np.nan)
    label[codes[known]] = y[known]
    if variable.distinct < max(8, 2 * len(source.data.classes)) or (label[codes[known]] != y[known]).any():
        return False
    # Where the target follows the order of the numbers, it was cut or computed from them: that is a leak.
    steps = np.diff(label[~np.isnan(label)])
    follows = np.count_nonzero(steps) < len(source.data.classes) or (steps >= 0).all() or (steps <= 0).all()
    return variable.type == "categorical" or not follows


def _leaks(disorder: np.ndarray, data: Dataset) -> list[str]:
    """The features that all but give the target away, or that come close and stand far apart from all others.

    In easy data, such as Fisher's irises, good features are too many to stand apart.
    """
    order = np.argsort(disorder, kind="stable")[: _MOST_FLAGS + 1]
    best = np.append(disorder[order], 1)
    suspect = _SUSPECT if data.classes else _SUSPECT / 4
    few = min(_MOST_FLAGS, math.ceil(data.n_features / 4))
    apart = max((n + 1 for n in range(few) if best[n] <= suspect and best[n + 1] > 0.5), default=0)
    return data.names(order[: max(apart, int((best <= _SURE).sum()))])


def _disorder(data: Dataset) -> np.ndarray:
    """For each feature, how much the target differs between rows that are neighbours in the feature's order.

    0 where the feature determines the target; 1 where it says nothing, or no more than luck would among so many
    features. This is the idea of Chatterjee's correlation, and it serves text and missing values as well as numbers.
    """
    assert data.y is not None
    rows = _sample(data)
    _, y, counts = np.unique(data.y[rows], return_inverse=True, return_counts=True)
    if len(counts) < 2 or not data.n_features:
        return np.ones(data.n_features)
    n = len(rows)
    ranks = (np.cumsum(counts) - counts / 2)[y]

    def differences(part: slice) -> np.ndarray:
        order = np.argsort(data.X.T[part].take(rows, axis=1), axis=1)  # the rows are shuffled, so ties fall at random
        return np.count_nonzero(np.diff(y[order]), axis=1) if data.classes else (np.diff(ranks[order]) ** 2).sum(axis=1)

    found = np.concatenate(parallel_map(differences, blocks(data.n_features, 200_000 // n)))
    if data.classes:
        least, by_chance = len(counts) - 1, n - (counts**2).sum() / n
        # The orders with this many changes of class, as a share of all orders.
        ways = gammaln(n) - gammaln(found + 1) - gammaln(n - found) + math.log(len(counts)) + found * math.log(least)
        log_odds = ways - gammaln(n + 1) + gammaln(counts + 1).sum()
    else:
        least, by_chance = (np.diff(np.sort(ranks)) ** 2).sum(), 2 * n * ranks.var()
        log_odds = (n - 2) / 2 * np.log(found / by_chance)
    disorder = (found - least) / max(by_chance - least, 1e-9)
    return np.where(log_odds + math.log(data.n_features) < math.log(_FALSE_ALARM), np.minimum(disorder, 1), 1)


def _sample(data: Dataset) -> np.ndarray:
    """Shuffled rows with a target; fewer where the table is wide, and with rare classes kept whole."""
    assert data.y is not None
    size = int(np.clip(4_000_000 // max(data.n_features, 1), 200, 5000))
    random = np.random.default_rng(0)
    if data.classes and len(data.classes) <= 20:
        pools = [np.flatnonzero(data.y == position) for position in range(len(data.classes))]
    else:
        pools = [np.flatnonzero(~np.isnan(data.y))]
    each = size // len(pools) if data.n_rows > size else size
    return random.permutation(
        np.concatenate([random.choice(pool, min(each, len(pool)), replace=False) for pool in pools])
    )
