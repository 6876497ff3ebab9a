"""Splits of the rows that fit the data: stratified, grouped or ordered in time."""

import numpy as np

from featurelens.base.errors import InputError
from featurelens.data.dataset import Dataset
from featurelens.models.fold import Split


def split(data: Dataset, folds: int, seed: int) -> list[Split]:
    """Up to `folds` splits of a labelled dataset; fewer where it has too few rows, groups or times.

    Without groups, times or copied rows they are scikit-learn's shuffled StratifiedKFold or KFold with this seed.
    """
    if data.times is not None:
        period = _periods(data, data.times, folds + 1)
        splits = [Split(np.flatnonzero(period < p), np.flatnonzero(period == p)) for p in np.unique(period)[1:]]
    else:
        fold = _row_folds(data, folds, seed)[data.copies] if data.groups is None else _group_folds(data, folds, seed)
        splits = [Split(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]
    if len(splits) < 2 and data.times is not None and data.groups is not None:
        raise InputError("The groups all begin at about the same time, so none is later; drop the group or the time.")
    if len(splits) < 2:
        what = "different times" if data.times is not None else "rows" if data.groups is None else "groups"
        raise InputError(f"There are too few {what} to cross-validate; add more, or choose another target or split.")
    return splits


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
    members = [rows for rows in np.split(np.argsort(data.labels, kind="stable"), ends) if len(rows)]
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
    filled = np.zeros((min(folds, len(counts)), counts.shape[1]))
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
