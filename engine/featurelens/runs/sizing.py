"""How many features to keep, for a method that only puts them in order."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset, Subset
from featurelens.data.preparation import model_columns
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.models.fold import Split
from featurelens.runs.folding import each
from featurelens.runs.pooling import Pooling
from featurelens.scoring.measures import Curve, Measure
from featurelens.scoring.rank_curves import size_grid
from featurelens.scoring.selections import Selection
from featurelens.scoring.stopping import within_one_se
from featurelens.scoring.validation import CrossValidation, Scoring

MAX_INNER_FOLDS = 5
ALL_SIZES_UP_TO = 64
SKIPPED_SIZES = (13, 15, 16, 18, 19, 21, 22, 23, 25, 26, 27, 28, 29)  # where fits are costly
COSTLY_LOAD = 0.025  # of one fit at every size, as a share of the model's quick search
TALL_ROWS, TALL_ROWS_PER_FEATURE = 2000, 25
TESTED_ROWS = 30_000  # inner folds are left out once this many rows are tested
TRAINING_ROWS = 200_000
MODEL_BYTES = 24  # that a fit takes for each prepared number
ROWS_PER_RARE_ROW = 20  # a table counts as no longer than this many times its rows outside the largest class


def with_size_chosen(
    method: Selector,
    selection: Selection,
    data: Dataset,
    scoring: Scoring,
    progress: Progress,
    coarse: bool | None = None,
) -> Selection:
    """The method's provisional selection on these rows, cut where inner folds of them say.

    `coarse` is `fits_are_costly` for the whole table, if these rows are only a part of it.
    """
    coarse = fits_are_costly(data, scoring) if coarse is None else coarse
    if is_tall(data):
        sizes = scored_sizes(selection.sizes, coarse)
        sizes = sizes[(sizes > 0) & (sizes <= (selection.eligible or np.inf))]
        return selection.with_k(
            default_cut(curve_as_ranked(selection.subsets, sizes.tolist(), data, scoring, progress))
        )
    if (curve := _by_reruns(method, data, scoring, coarse, progress)) is None:
        return selection
    eligible = curve.sizes <= (selection.eligible or np.inf)
    return selection.with_k(default_cut(Curve(curve.measure, curve.sizes[eligible], curve.scores[eligible])))


def is_tall(data: Dataset, share: float = 1, fewest: int | None = None) -> bool:
    """Whether this share of the rows is so many that a ranking owes next to nothing to any fifth of them.

    Inner folds then judge the ranking as it stands. Groups and periods can be few however many their rows.
    """
    independent = data.groups is None and data.times is None
    needed = max(fewest or TALL_ROWS, TALL_ROWS_PER_FEATURE * data.n_features)
    return independent and share * _telling_rows(data) >= needed


def inner_folds(data: Dataset, scoring: Scoring, share: float = 1) -> int:
    """How many inner folds choose a size on this share of the rows."""
    folds = min(scoring.folds, MAX_INNER_FOLDS)
    if not is_tall(data, share):
        return folds
    return min(folds, math.ceil(folds * TESTED_ROWS / (share * _telling_rows(data))))


def bisection_steps(sizes: int) -> int:
    return 1 + sizes.bit_length()


def fits_are_costly(data: Dataset, scoring: Scoring) -> bool:
    model, sizes = MODELS[scoring.model], np.arange(1, min(data.n_features, ALL_SIZES_UP_TO) + 1)
    cells = model.cells(data.n_rows, sizes * model_columns(data) / data.n_features, len(data.classes))
    return bool(cells.sum() > COSTLY_LOAD * model.quick_cells)


def scored_sizes(sizes: np.ndarray, coarse: bool = False) -> np.ndarray:
    if len(sizes) <= ALL_SIZES_UP_TO and not coarse:
        return sizes
    grid = np.setdiff1d(size_grid(sizes[-1]), SKIPPED_SIZES if coarse else ())
    return np.unique(sizes[np.searchsorted(sizes, [0, *grid, sizes[-1]])])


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


def _telling_rows(data: Dataset) -> int:
    if not data.classes:
        return data.n_labelled
    return int(min(data.n_labelled, ROWS_PER_RARE_ROW * (data.n_labelled - data.class_counts.max())))


def _by_reruns(method: Selector, data: Dataset, scoring: Scoring, coarse: bool, progress: Progress) -> Curve | None:
    """Each inner fold judges a ranking of its own. None if the method can run on none."""

    def judge(rows: Split, part: Progress) -> dict[int, float]:
        fitted = data.fitted_on(rows.train)
        inner = fitted.with_rows(rows.train)
        if method.check(inner):
            return {}
        ranked = method.run(inner, part)
        del inner  # the model makes a copy of its own
        sizes = scored_sizes(ranked.sizes, coarse).tolist()
        scores = CrossValidation(fitted, scoring, part, splits=[rows]).subsets(ranked.subsets(sizes))
        return dict(zip(sizes, scores[:, 0, 0], strict=True))

    folds = [scores for scores in each(judge, data, inner_splits(data, scoring), progress) if scores]
    if not folds:
        return None
    sizes = sorted(set.intersection(*map(set, folds)))
    return Curve(scoring.measure, np.array(sizes), np.array([[scores[size] for scores in folds] for size in sizes]))


def curve_as_ranked(
    subsets: Callable[[list[int]], list[Subset]], sizes: list[int], data: Dataset, scoring: Scoring, progress: Progress
) -> Curve:
    """On tall data, a few inner folds judge the subsets that all its rows give."""
    splits = inner_splits(data, scoring)
    pooling = Pooling(data, scoring.metric, [splits[: inner_folds(data, scoring)]])
    most_rows = TRAINING_ROWS * data.n_rows // _telling_rows(data)
    copied = scoring.folds * MODEL_BYTES * data.n_rows * model_columns(data)  # the outer folds are at work too

    def score(sizes: list[int], progress: Progress) -> np.ndarray:
        def judge(fold: int, part: Progress) -> dict[int, np.ndarray]:
            train, test = pooling.splits[fold]
            train = train[np.random.default_rng(scoring.seed).random(len(train)) < most_rows / len(train)]
            validation = CrossValidation(data.fitted_on(train), scoring, part, splits=[Split(train, test)])
            return pooling.reduce(fold, sizes, validation.held_out(subsets(sizes)))

        pooled = pooling.pooled(each(judge, data, range(len(pooling.splits)), progress, nbytes=copied))
        scores = np.array([pooled.scores(size) for size in sizes])
        means = scores.mean(axis=1, keepdims=True)
        # Drawn together, so that the standard error is what all the folds would give.
        return means + (scores - means) * np.sqrt(len(pooling.splits) / len(splits))

    if not MODELS[scoring.model].ignores_noise:
        return Curve(scoring.measure, np.array(sizes), score(sizes, progress))
    return _bisected(sizes, score, scoring.measure, progress)


def _bisected(
    sizes: list[int], score: Callable[[list[int], Progress], np.ndarray], measure: Measure, progress: Progress
) -> Curve:
    """The few points that settle the cut, of a curve that rises and then stays level."""
    scores: dict[int, np.ndarray] = {}
    untried, steps = sizes[-1:], bisection_steps(len(sizes))
    while untried:
        size, part = untried[len(untried) // 2], progress.part(*np.minimum(np.add([0, 1], len(scores)) / steps, 1))
        (scores[size],) = score([size], part)
        curve = Curve(measure, np.array(list(scores)), np.array(list(scores.values())))
        cut = default_cut(curve)
        too_few = max((size for size in scores if size < cut), default=0)
        untried = [size for size in sizes if too_few < size < cut]
    return curve
