"""Curves from inner folds, each of which reruns the method without the rows that it is scored on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset, Subset
from featurelens.models.fold import Split
from featurelens.runs.folding import each, rounds
from featurelens.scoring.measures import Curve
from featurelens.scoring.validation import CrossValidation, Scoring

MAX_INNER_FOLDS = 5


class Lists(NamedTuple):
    """What a method makes of some training rows: all the rows as those prepare them, and a subset of each size."""

    data: Dataset
    subsets: dict[int, Subset]


# From the data and its training rows. It gives None if the method cannot run on those.
Rerun = Callable[[Dataset, np.ndarray, Progress], Lists | None]
Scores = dict[int, float]  # by size


def inner_splits(train: Dataset, scoring: Scoring) -> list[Split]:
    return replace(scoring, folds=min(scoring.folds, MAX_INNER_FOLDS)).splits(train)


def curve_by_reruns(rerun: Rerun, data: Dataset, scoring: Scoring, progress: Progress) -> Curve | None:
    """Each inner fold judges lists of its own. None if the method can run on none."""

    def judge(rows: Split, part: Progress) -> Scores:
        return _scores(rerun, data, rows.train, [rows.test], scoring, part)[0]

    return _curve(list(each(judge, data, inner_splits(data, scoring), progress, "Choosing the size: fold")), scoring)


def curves_within(
    rerun: Rerun, data: Dataset, splits: Sequence[Split], scoring: Scoring, progress: Progress
) -> list[Curve | None]:
    """For each of these outer splits, a curve that is made of its training rows alone."""
    varied = all(np.ptp(data.labels[rows.test]) for rows in splits)  # some metrics need two classes in each fold
    if varied and shares_reruns(data, len(splits)):
        return _by_pairs(rerun, data, splits, scoring, progress)

    def within(rows: Split, part: Progress) -> Curve | None:
        return curve_by_reruns(rerun, data.with_rows(rows.train), scoring, part)

    return list(each(within, data, splits, progress, "Choosing the size: fold"))


def shares_reruns(data: Dataset, folds: int) -> bool:
    """Whether the other outer folds serve as a fold's inner ones. On few rows, new deals steady the choice."""
    return folds == MAX_INNER_FOLDS and data.times is None and rounds(data, folds) == 1


def _by_pairs(
    rerun: Rerun, data: Dataset, splits: Sequence[Split], scoring: Scoring, progress: Progress
) -> list[Curve | None]:
    """A rerun without two folds serves both: its score on the one counts within the training rows of the other."""

    def judge(pair: tuple[int, int], part: Progress) -> list[Scores]:
        first, second = (splits[fold] for fold in pair)
        train = np.intersect1d(first.train, second.train, assume_unique=True)
        return _scores(rerun, data, train, [second.test, first.test], scoring, part)

    pairs = list(combinations(range(len(splits)), 2))
    inner: list[list[Scores]] = [[] for _ in splits]
    for pair, found in zip(pairs, each(judge, data, pairs, progress, "Choosing the size: round"), strict=True):
        for fold, scores in zip(pair, found, strict=True):
            inner[fold].append(scores)
    return [_curve(folds, scoring) for folds in inner]


def _scores(
    rerun: Rerun, data: Dataset, train: np.ndarray, tests: list[np.ndarray], scoring: Scoring, progress: Progress
) -> list[Scores]:
    """On each set of test rows."""
    lists = rerun(data, train, progress)
    if lists is None:
        return [{} for _ in tests]
    validation = CrossValidation(lists.data, scoring, progress, splits=[Split(train, np.concatenate(tests))])
    scores = validation.on_parts(list(lists.subsets.values()), [len(test) for test in tests])
    return [dict(zip(lists.subsets, column, strict=True)) for column in scores.T.tolist()]


def _curve(folds: list[Scores], scoring: Scoring) -> Curve | None:
    folds = [scores for scores in folds if scores]
    if not folds:
        return None
    sizes = sorted(set.intersection(*map(set, folds)))
    return Curve(scoring.measure, np.array(sizes), np.array([[scores[size] for scores in folds] for size in sizes]))
