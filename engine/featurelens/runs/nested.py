"""Nested cross-validation: the whole method is rerun on each outer training fold and scored on the rows held out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import CORES, concurrent_batches, parallel_map
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import model_columns
from featurelens.methods.method import Method
from featurelens.methods.reductions.shared.reduction import Projector
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.models.fold import Split
from featurelens.runs.records import Verification
from featurelens.scoring.measures import Curve
from featurelens.scoring.rank_curves import rank_curve, size_grid
from featurelens.scoring.selections import Selection
from featurelens.scoring.splits import split
from featurelens.scoring.stopping import within_one_se
from featurelens.scoring.validation import CrossValidation, Scoring

Value = TypeVar("Value")

MAX_INNER_FOLDS = 5
ALL_SIZES_UP_TO = 64
MAX_RANK = 100


@dataclass(frozen=True)
class SizeScores:
    """A fold's selection, with the held-out score of its subset of each size."""

    selection: Selection
    sizes: np.ndarray
    scores: np.ndarray


def verify(
    method: Selector,
    data: Dataset,
    scoring: Scoring,
    progress: Progress,
    previous: Verification | None = None,
) -> Verification:
    """Verify a resolved method on labelled data, going on from `previous` if that was stopped."""
    splits = split(data, scoring.folds, scoring.seed)
    empty = np.zeros(0)
    state = previous or Verification(
        folds=len(splits),
        curve=Curve(scoring.measure, np.zeros(0, np.intp), np.zeros((0, 0))),
        honest=empty,
        all_features=empty,
        no_features=empty,
        selections=(),
    )

    def judge(rows: Split, part: Progress) -> tuple[SizeScores, np.ndarray]:
        selection = fit(method, data.with_rows(rows.train), scoring, part.part(0, 0.9))
        judging = replace(scoring, model=selection.model or scoring.model)
        validation = CrossValidation(data, judging, part, splits=[rows])
        scored = _score_sizes(selection, validation)
        return scored, validation.subsets([method.allowed(data), (), selection.selected])[:, 0, 0]

    done = len(state.honest)
    for scored, (everything, nothing, honest) in _each(judge, data, splits, progress, "Fold", done):
        state = replace(
            state,
            selections=(*state.selections, scored.selection),
            curve=_with_fold(state.curve, scored),
            honest=np.append(state.honest, honest),
            all_features=np.append(state.all_features, everything),
            no_features=np.append(state.no_features, nothing),
        )
        progress.report(len(state.honest) / len(splits), progress.status.text, state)
    return state


def resample(
    method: Selector, data: Dataset, scoring: Scoring, state: Verification, rounds: int, progress: Progress
) -> Verification:
    """A complete verification with the choices made on further training folds, for a steadier measure of stability."""
    # Nothing is scored here, so order in time does not matter; ordered folds would only repeat themselves.
    unordered, first = replace(data, times=None), scoring.seed + len(state.selections)
    splits = [rows for seed in range(first, first + rounds) for rows in split(unordered, scoring.folds, seed)]

    def choose(rows: Split, part: Progress) -> Selection:
        return fit(method, data.with_rows(rows.train), scoring, part)

    for done, selection in enumerate(_each(choose, data, splits, progress, "Resample"), 1):
        state = replace(state, selections=(*state.selections, selection))
        progress.report(done / len(splits), progress.status.text, state)
    return state


def fit(method: Selector, train: Dataset, scoring: Scoring, progress: Progress) -> Selection:
    """The whole method on these rows alone, the choice of how many features included."""
    if reason := method.check(train):
        raise InputError(f"On the rows of one training fold: {reason[0].lower()}{reason[1:]}")
    selection = method.run(train, progress.part(0, 0.2 if _needs_inner_folds(method) else 1))
    if not selection.provisional:
        return selection

    def judge(rows: Split, part: Progress) -> SizeScores | None:
        inner = train.with_rows(rows.train)
        if method.check(inner):
            return None
        ranked = method.run(inner, part)
        del inner  # the model makes a copy of its own
        return _score_sizes(ranked, CrossValidation(train, scoring, part, splits=[rows]))

    curve = Curve(scoring.measure, np.zeros(0, np.intp), np.zeros((0, 0)))
    folds = _each(judge, train, _inner_splits(train, scoring), progress.part(0.2, 1), "", fewest=2)
    for scored in filter(None, folds):
        curve = _with_fold(curve, scored)
    return selection.with_k(default_cut(curve)[0]) if curve.scores.size else selection


def verify_projection(
    method: Projector, data: Dataset, scoring: Scoring, progress: Progress
) -> tuple[Curve, np.ndarray]:
    """The held-out score at each rank, and per fold at the rank that its own training rows chose."""

    def curve_on(rows: Dataset, splits: list[Split], ranks: np.ndarray, part: Progress) -> Curve:
        def project(train: np.ndarray) -> np.ndarray:
            return method.project(rows, train, int(ranks[-1]), part.silent())

        return rank_curve(rows, project, scoring, splits, ranks, part)

    splits = split(data, scoring.folds, scoring.seed)
    share = 1 / (len(splits) + 1)
    curve = curve_on(data, splits, size_grid(min(data.n_features, data.n_rows // 2, MAX_RANK)), progress.part(0, share))
    honest = []
    for fold, rows in enumerate(splits):
        train, part = data.with_rows(rows.train), progress.part((fold + 1) * share, (fold + 2) * share)
        rank, _ = default_cut(curve_on(train, _inner_splits(train, scoring), curve.sizes, part))
        honest.append(curve.scores[np.searchsorted(curve.sizes, rank), fold])
    return curve, np.array(honest)


def estimate(method: Method, data: Dataset, scoring: Scoring) -> float:
    """About how many seconds the verification of a resolved method takes."""
    fits = scoring.folds * (1 + min(scoring.folds, MAX_INNER_FOLDS) * _needs_inner_folds(method))
    largest = data.n_features if isinstance(method, Selector) and not method.chooses_size else MAX_RANK
    width = model_columns(data) / data.n_features if isinstance(method, Selector) else 1
    model, sizes = MODELS[scoring.model], _scored_sizes(np.arange(min(data.n_features, largest) + 1))[1:]
    curve = sum(model.predict_seconds(data.n_rows, size * width, len(data.classes)) for size in sizes)
    return fits * (0.7 * method.estimate(data) + (5e-9 * data.X.size + curve) / min(CORES, scoring.folds))


def default_cut(curve: Curve) -> tuple[int, float]:
    """The fewest features, but at least one, within one standard error of the best; and the score at that line."""
    some = curve.sizes > 0
    position, line = within_one_se(Curve(curve.measure, curve.sizes[some], curve.scores[some]))
    return int(curve.sizes[some][position]), line


def _needs_inner_folds(method: Method) -> bool:
    """Whether k is left to verification. A wrapper chooses its own."""
    return not isinstance(method, Selector) or (method.k is None and not method.chooses_size)


def _inner_splits(train: Dataset, scoring: Scoring) -> list[Split]:
    return split(train, min(scoring.folds, MAX_INNER_FOLDS), scoring.seed)


def _scored_sizes(sizes: np.ndarray) -> np.ndarray:
    if len(sizes) <= ALL_SIZES_UP_TO:
        return sizes
    return np.unique(sizes[np.searchsorted(sizes, [0, *size_grid(sizes[-1])])])


def _score_sizes(selection: Selection, validation: CrossValidation) -> SizeScores:
    sizes = _scored_sizes(selection.sizes)
    return SizeScores(selection, sizes, validation.subsets(selection.subsets(sizes.tolist()))[:, 0, 0])


def _with_fold(curve: Curve, fold: SizeScores) -> Curve:
    """The curve with one more fold, at the sizes that every fold reached."""
    if not curve.scores.shape[1]:
        return Curve(curve.measure, fold.sizes, fold.scores[:, None])
    sizes, old, new = np.intersect1d(curve.sizes, fold.sizes, return_indices=True)
    return Curve(curve.measure, sizes, np.column_stack([curve.scores[old], fold.scores[new]]))


def _each(
    work: Callable[[Split, Progress], Value],
    data: Dataset,
    splits: Sequence[Split],
    progress: Progress,
    text: str,
    done: int = 0,
    fewest: int = 1,
) -> Iterator[Value]:
    """`work` on each split after the first `done`, in order. Several run side by side where their copies are small."""
    waiting = range(done, len(splits))
    for batch in concurrent_batches(len(waiting), data.X.nbytes, fewest):
        folds = waiting[batch]
        caption = text and f"{text} {folds.start + 1} of {len(splits)}"
        part = progress.part(folds.start / len(splits), folds.stop / len(splits), caption)
        part.report(0, caption)
        # Only the first of a batch moves the bar, which would otherwise jump back and forth.
        parts = [part, *(part.silent() for _ in folds[1:])]
        yield from parallel_map(lambda job: work(splits[job[0]], job[1]), zip(folds, parts, strict=True))
