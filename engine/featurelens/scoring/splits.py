"""Splits of the rows that fit the data: stratified, grouped or ordered in time."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from featurelens.base.errors import InputError
from featurelens.data.dataset import Dataset
from featurelens.models.fold import Split

FEWEST_ROWS = 6  # with which a method can cross-validate
STRETCHES = 6


def split(data: Dataset, folds: int, seed: int) -> list[Split]:
    """The splits by which a method makes its choices: `strict_split`'s, or shuffled rows where those are too few.

    A training fold may hold just one period, or one group of a class. Verification's own splits never give way.
    """
    if data.times is not None or data.groups is not None:
        with suppress(InputError):
            if len(splits := strict_split(data, folds, seed)) > 1:
                return splits
    return shuffled_split(data, folds, seed)


def shuffled_split(data: Dataset, folds: int, seed: int) -> list[Split]:
    """Without copied rows, these are scikit-learn's shuffled StratifiedKFold or KFold with this seed."""
    splits = _leaving_out(_row_folds(data, folds, seed)[data.copies])
    if len(splits) < 2:
        raise InputError("There are too few rows to cross-validate; add more, or choose another target.")
    return splits


def strict_split(data: Dataset, folds: int, seed: int) -> list[Split]:
    """Up to `folds` splits of a labelled dataset that respect its times and groups; fewer where it has too few."""
    if data.times is not None:
        return _in_time(data, data.times, folds)
    if data.groups is None:
        return shuffled_split(data, folds, seed)
    splits = _leaving_out(_group_folds(data, folds, seed))
    if len(splits) < 2:
        what = "groups of each class" if data.classes else "groups"
        raise InputError(f"There are too few {what} to cross-validate; add more, or choose another target or split.")
    return splits


def halves(data: Dataset, seed: int) -> Split:
    """Two halves that share no row, group or stretch of time."""
    if data.times is not None and len(np.unique(stretches := _periods(data, data.times, STRETCHES))) > 3:
        return split(replace(data, times=None, groups=stretches), 2, seed)[0]
    return split(replace(data, times=None), 2, seed)[0]


def _leaving_out(fold: np.ndarray) -> list[Split]:
    return [Split(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.flatnonzero(np.bincount(fold))]


def _in_time(data: Dataset, times: np.ndarray, folds: int) -> list[Split]:
    """A period is tested only once those before it give something to learn."""
    period = _periods(data, times, folds + 1)
    splits = [Split(np.flatnonzero(period < p), np.flatnonzero(period == p)) for p in np.unique(period)[1:]]
    if not splits and data.groups is not None:
        raise InputError("The groups all begin at about the same time, so none is later; drop the group or the time.")
    if splits := [rows for rows in splits if _can_train(data, rows.train)]:
        return splits
    raise InputError(
        "There are too few different times to cross-validate; add more, or choose another target or split."
    )


def _can_train(data: Dataset, rows: np.ndarray) -> bool:
    y = data.labels[rows]
    return len(y) >= FEWEST_ROWS and bool((np.bincount(y) > 1).sum() > 1 if data.classes else np.ptp(y))


def _row_folds(data: Dataset, folds: int, seed: int) -> np.ndarray:
    """Rows are dealt out to the folds like cards, one class after another, and then shuffled within their class."""
    # A fold needs a row of the largest class, or two amounts for R² to have a meaning.
    folds = max(min(folds, data.class_counts.max() if data.classes else data.n_rows // 2), 1)
    random, fold = np.random.RandomState(seed), np.empty(data.n_rows, np.intp)
    cards = np.arange(data.n_rows) % folds
    if not data.classes:
        fold[random.permutation(data.n_rows)] = np.sort(cards)
        return fold
    ends = np.cumsum(data.class_counts)[:-1]
    narrow = data.labels.astype(np.min_scalar_type(len(data.classes)))  # which numpy sorts by radix
    members = [rows for rows in np.split(np.argsort(narrow, kind="stable"), ends) if len(rows)]
    for rows in sorted(members, key=lambda rows: rows[0]):
        fold[rows], cards = random.permutation(np.sort(cards[: len(rows)])), cards[len(rows) :]
    return fold


def _group_folds(data: Dataset, folds: int, seed: int) -> np.ndarray:
    """Each group, largest first, joins the fold that has least of the group's classes."""
    group = data.units()
    strata = data.labels if data.classes else np.zeros(data.n_rows, np.intp)
    counts = np.zeros((group.max() + 1, strata.max() + 1))
    np.add.at(counts, (group, strata), 1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    # No more folds than can each have groups of two classes.
    holding = np.sort(np.count_nonzero(counts, axis=0))[-2:]
    filled = np.zeros((max(min(folds, holding[0]), 1), counts.shape[1]))
    fold = np.zeros(len(counts), np.intp)
    for g in shuffled[np.argsort(-counts.sum(axis=1)[shuffled], kind="stable")]:
        fold[g] = np.argmin(filled @ (shares[g] + 1e-9))  # the small term sends ties to the emptiest fold
        filled[fold[g]] += shares[g]
    return fold[group]


def _periods(data: Dataset, times: np.ndarray, periods: int) -> np.ndarray:
    """Consecutive periods of about equal size. Equal times share one, and a group belongs to that of its first row."""
    unit = data.units()
    start = np.full(unit.max() + 1, np.inf)
    np.fmin.at(start, unit, times)
    return np.searchsorted(np.sort(start[unit]), start[unit]) * periods // data.n_rows
