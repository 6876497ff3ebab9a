"""How many features to keep, for a method that only puts them in order."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.methods.selector import Selector
from featurelens.models.fold import Split
from featurelens.runs.folding import each
from featurelens.scoring.measures import Curve
from featurelens.scoring.rank_curves import size_grid
from featurelens.scoring.selections import Selection
from featurelens.scoring.stopping import within_one_se
from featurelens.scoring.validation import CrossValidation, Scoring

MAX_INNER_FOLDS = 5
ALL_SIZES_UP_TO = 64


def with_size_chosen(
    method: Selector, selection: Selection, data: Dataset, scoring: Scoring, progress: Progress
) -> Selection:
    """The method's provisional selection on these rows, cut where reruns on inner folds of them say."""

    def judge(rows: Split, part: Progress) -> dict[int, float]:
        fitted = data.fitted_on(rows.train)
        inner = fitted.with_rows(rows.train)
        if method.check(inner):
            return {}
        ranked = method.run(inner, part)
        del inner  # the model makes a copy of its own
        sizes = scored_sizes(ranked.sizes).tolist()
        scores = CrossValidation(fitted, scoring, part, splits=[rows]).subsets(ranked.subsets(sizes))
        return dict(zip(sizes, scores[:, 0, 0], strict=True))

    folds = [scores for scores in each(judge, data, inner_splits(data, scoring), progress, fewest=2) if scores]
    if not folds:
        return selection
    sizes = sorted(set.intersection(*map(set, folds)))
    sizes = [size for size in sizes if size <= (selection.eligible or size)] or sizes
    curve = Curve(scoring.measure, np.array(sizes), np.array([[scores[size] for scores in folds] for size in sizes]))
    return selection.with_k(default_cut(curve))


def typical_size(choices: Sequence[int], most: int | None = None) -> int:
    """The median of the folds' own choices, which owes nothing to the scores of their held-out rows."""
    size = median_low(choices)
    return min(size, most or size)


def default_cut(curve: Curve) -> int:
    """The fewest features, but at least one, within one standard error of the best."""
    some = curve.sizes > 0
    position, _ = within_one_se(Curve(curve.measure, curve.sizes[some], curve.scores[some]))
    return int(curve.sizes[some][position])


def inner_splits(train: Dataset, scoring: Scoring) -> list[Split]:
    return replace(scoring, folds=min(scoring.folds, MAX_INNER_FOLDS)).splits(train)


def scored_sizes(sizes: np.ndarray) -> np.ndarray:
    if len(sizes) <= ALL_SIZES_UP_TO:
        return sizes
    return np.unique(sizes[np.searchsorted(sizes, [0, *size_grid(sizes[-1])])])
