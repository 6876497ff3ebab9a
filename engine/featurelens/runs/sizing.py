"""How many features to keep, for a method that only puts them in order."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median_low

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset, Subset
from featurelens.data.preparation import columns_per_feature, model_columns
from featurelens.methods.reductions.shared.reduction import Projector
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.models.fold import Split
from featurelens.runs.folding import each
from featurelens.runs.inner_folds import MAX_INNER_FOLDS, Lists, curve_by_reruns, inner_splits
from featurelens.runs.pooling import Pooling
from featurelens.scoring.measures import Curve, Measure
from featurelens.scoring.rank_curves import first_components, size_grid, with_components
from featurelens.scoring.selections import Selection
from featurelens.scoring.stopping import within_one_se
from featurelens.scoring.validation import CrossValidation, Scoring

ALL_SIZES_UP_TO = 64
SKIPPED_SIZES = (13, 15, 16, 18, 19, 21, 22, 23, 25, 26, 27, 28, 29)  # where fits are costly
COSTLY_LOAD = 0.025  # of one fit at every size, as a share of the model's quick search
TALL_ROWS, TALL_ROWS_PER_FEATURE = 10_000, 25
TESTED_ROWS = 30_000  # inner folds are left out once this many rows are tested
TRAINING_ROWS = 200_000
MODEL_BYTES = 24  # that a fit takes for each prepared number
ROWS_PER_RARE_ROW = 20  # a table counts as no longer than this many times its rows outside the largest class


def with_size_chosen(
    method: Selector, selection: Selection, data: Dataset, scoring: Scoring, progress: Progress
) -> Selection:
    """The method's provisional selection on these rows, cut where inner folds of them say."""
    coarse = fits_are_costly(data, scoring)
    if is_tall(data):
        return cut_as_ranked(selection, data, scoring, coarse, progress)
    return cut(selection, curve_by_reruns(partial(selector_lists, method, coarse), data, scoring, progress))


def cut(selection: Selection, curve: Curve | None) -> Selection:
    """Cut where the inner folds' curve says, if they gave one."""
    if curve is None:
        return selection
    eligible = curve.sizes <= (selection.eligible or np.inf)
    return selection.with_k(default_cut(Curve(curve.measure, curve.sizes[eligible], curve.scores[eligible])))


def cut_as_ranked(selection: Selection, data: Dataset, scoring: Scoring, coarse: bool, progress: Progress) -> Selection:
    """For tall data. `coarse` is `fits_are_costly` for the whole table, if these rows are only a part of it."""
    sizes = scored_sizes(selection.sizes, coarse)
    sizes = sizes[(sizes > 0) & (sizes <= (selection.eligible or np.inf))]
    return cut(selection, curve_as_ranked(selection.subsets, sizes.tolist(), data, scoring, progress))


def selector_lists(
    method: Selector, coarse: bool, data: Dataset, train: np.ndarray, progress: Progress
) -> Lists | None:
    fitted = data.fitted_on(train)
    inner = fitted.with_rows(train)
    if method.check(inner):
        return None
    ranked = method.run(inner, progress)
    sizes = scored_sizes(ranked.sizes, coarse).tolist()
    return Lists(fitted, dict(zip(sizes, ranked.subsets(sizes), strict=True)))


def projector_lists(method: Projector, ranks: list[int], data: Dataset, train: np.ndarray, progress: Progress) -> Lists:
    projected = with_components(data, method.project(data, train, ranks[-1], progress.silent()))
    return Lists(projected, dict(zip(ranks, first_components(projected, ranks), strict=True)))


def is_tall(data: Dataset, share: float = 1, fewest: int | None = None) -> bool:
    """Whether this share of the rows is so many that a ranking owes next to nothing to any fifth of them.

    Inner folds then judge the ranking as it stands. Groups and periods can be few however many their rows.
    """
    independent = data.groups is None and data.times is None
    needed = max(fewest or TALL_ROWS, TALL_ROWS_PER_FEATURE * data.n_features)
    return independent and share * _telling_rows(data) >= needed


def folds_are_tall(data: Dataset, scoring: Scoring) -> bool:
    return is_tall(data, 1 - 1 / scoring.folds)


def tall_folds(data: Dataset, scoring: Scoring, share: float = 1) -> int:
    """How many inner folds choose a size on this share of the rows of tall data."""
    folds = min(scoring.folds, MAX_INNER_FOLDS)
    return min(folds, math.ceil(folds * TESTED_ROWS / (share * _telling_rows(data))))


def bisection_steps(sizes: int) -> int:
    return 1 + sizes.bit_length()


def fits_are_costly(data: Dataset, scoring: Scoring) -> bool:
    model, sizes = MODELS[scoring.model], np.arange(1, min(data.n_features, ALL_SIZES_UP_TO) + 1)
    cells = model.cells(data.n_rows, sizes * columns_per_feature(data), len(data.classes))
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


def _telling_rows(data: Dataset) -> int:
    if not data.classes:
        return data.n_labelled
    return int(min(data.n_labelled, ROWS_PER_RARE_ROW * (data.n_labelled - data.class_counts.max())))


def curve_as_ranked(
    subsets: Callable[[list[int]], list[Subset]], sizes: list[int], data: Dataset, scoring: Scoring, progress: Progress
) -> Curve:
    """On tall data, a few inner folds judge the subsets that all its rows give."""
    splits = inner_splits(data, scoring)
    pooling = Pooling(data, scoring.metric, [splits[: tall_folds(data, scoring)]])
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
        enough = default_cut(curve)
        too_few = max((size for size in scores if size < enough), default=0)
        untried = [size for size in sizes if too_few < size < enough]
    return curve
