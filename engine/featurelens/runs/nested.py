"""Nested cross-validation: the whole method is rerun on each outer training fold and scored on the rows held out."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import CORES
from featurelens.data.dataset import Dataset, Subset
from featurelens.data.preparation import model_columns
from featurelens.methods.method import Method
from featurelens.methods.reductions.shared.reduction import Projector
from featurelens.methods.selector import Selector
from featurelens.models import LINEAR_MODELS, MODELS
from featurelens.models.fold import Split
from featurelens.runs import folding, stability
from featurelens.runs.pooling import Pooled, Pooling
from featurelens.runs.records import Verification
from featurelens.runs.sizing import (
    MAX_INNER_FOLDS,
    default_cut,
    inner_splits,
    scored_sizes,
    typical_size,
    with_size_chosen,
)
from featurelens.scoring.measures import Curve
from featurelens.scoring.rank_curves import first_components, rank_curve, size_grid, with_components
from featurelens.scoring.screening import shortlist
from featurelens.scoring.selections import Selection
from featurelens.scoring.validation import CrossValidation, Scoring

MAX_RANK = 100
FOLDS_SHARE = 0.8  # of the progress bar; the halves have the rest
# The non-linear reference is a hint, which must cost little beside the verification itself.
NONLINEAR_MODEL, NONLINEAR_ROWS, NONLINEAR_FEATURES, NONLINEAR_CELLS = "boosting", 10_000, 500, 2_000_000

ALL, NONE, NONLINEAR = -1, -2, -3  # keys of the references' tallies, beside the sizes


def verify(
    method: Selector,
    shown: Selection,
    data: Dataset,
    scoring: Scoring,
    progress: Progress,
    previous: Verification | None = None,
    with_nonlinear: bool = True,
) -> Verification:
    """Verify a resolved method, which gave `shown` on this labelled data. It goes on from `previous` if it can."""
    if previous and previous.complete:
        return previous
    rounds = folding.outer_rounds(data, scoring, method.load(data))
    pooling, choosers = Pooling(data, scoring.metric, rounds), len(rounds[0])
    with_nonlinear &= method.chooses_size and shown.model is None and scoring.model in LINEAR_MODELS

    def judge(fold: int, part: Progress) -> tuple[Selection, dict[int, np.ndarray]]:
        rows = pooling.splits[fold]
        fitted = data.fitted_on(rows.train)
        selection = _rerun(method, shown, fitted.with_rows(rows.train), scoring, part.part(0, 0.9), fold < choosers)
        sizes = _sizes_to_score(selection, shown)
        subsets = [*selection.subsets(sizes), method.allowed(fitted), ()]
        judging = replace(scoring, model=selection.model or scoring.model)
        validation = CrossValidation(fitted, judging, part, splits=[rows])
        # Apart, since subsets that hold one another are fitted more quickly.
        reduced = pooling.reduce(fold, sizes, validation.held_out(subsets[:-2]))
        reduced |= pooling.reduce(fold, [ALL, NONE], validation.held_out(subsets[-2:]))
        if with_nonlinear:
            reduced |= pooling.reduce(fold, [NONLINEAR], _nonlinear(fitted, subsets[-2], scoring, rows, part))
        return selection, reduced

    state = previous if previous and previous.tallies is not None else None
    pooled, selections = _resumed(state, scoring.metric), list(state.selections if state else ())
    folds, scoring_part = range(len(pooling.splits)), progress.part(0, FOLDS_SHARE)
    for selection, reduced in folding.each(judge, data, folds, scoring_part, "Fold", len(selections)):
        selections.append(selection)
        if (tallies := pooling.settle(len(selections) - 1, reduced)) is not None:
            pooled = pooled.plus(tallies)
            k = _shown_size(shown, selections[:choosers])
            state = _record(pooled, scoring, len(folds), tuple(selections), k)
            progress.report(FOLDS_SHARE * len(selections) / len(folds), progress.status.text, state)
    assert state is not None and state.k is not None
    halves = stability.on_halves(method, state.k, data, scoring.seed, progress.part(FOLDS_SHARE, 1))
    return replace(state, halves=halves, tallies=None)


def resample(
    method: Selector, data: Dataset, state: Verification, k: int, pairs: int, progress: Progress
) -> Verification:
    """A complete verification with the choices made on more pairs of halves, for a steadier measure of stability."""
    seed = method.seed + len(state.halves)
    return replace(state, halves=state.halves + stability.on_halves(method, k, data, seed, progress, pairs))


def verify_projection(method: Projector, data: Dataset, scoring: Scoring, progress: Progress) -> tuple[Curve, int]:
    """The held-out score at each rank, and the rank that the folds' own training rows typically chose."""
    rounds = folding.outer_rounds(data, scoring)
    ranks = size_grid(min(data.n_features, data.n_rows // 2, MAX_RANK))

    def projecting(rows: Dataset, part: Progress) -> Callable[[np.ndarray], np.ndarray]:
        return lambda train: method.project(rows, train, int(ranks[-1]), part.silent())

    def predict(rows: Split, part: Progress) -> Iterator[np.ndarray]:
        projected = with_components(data, projecting(data, part)(rows.train))
        return CrossValidation(projected, scoring, part, splits=[rows]).held_out(first_components(projected, ranks))

    def choose(rows: Split, part: Progress) -> int:
        train = data.with_rows(rows.train)
        return default_cut(
            rank_curve(train, projecting(train, part), scoring, inner_splits(train, scoring), ranks, part)
        )

    scores = pooled_scores(predict, len(ranks), data, scoring, progress.part(0, 0.3))
    choices = list(folding.each(choose, data, rounds[0], progress.part(0.3, 1)))
    return Curve(scoring.measure, ranks, scores), typical_size(choices)


def subset_scores(subsets: list[Subset], data: Dataset, scoring: Scoring, progress: Progress) -> np.ndarray:
    """Subsets × blocks, on verification's folds, for subsets that no rows chose."""
    return scores_by_fold(lambda _: subsets, data, scoring, progress)


def scores_by_fold(
    subsets: Callable[[Dataset], list[Subset]], data: Dataset, scoring: Scoring, progress: Progress
) -> np.ndarray:
    """The same for subsets that depend on how a fold is prepared, as its most variable features do."""

    def predict(rows: Split, part: Progress) -> Iterator[np.ndarray]:
        fitted = data.fitted_on(rows.train)
        return CrossValidation(fitted, scoring, part, splits=[rows]).held_out(subsets(fitted))

    return pooled_scores(predict, len(subsets(data)), data, scoring, progress)


def pooled_scores(
    predict: Callable[[Split, Progress], Iterator[np.ndarray]],
    number: int,
    data: Dataset,
    scoring: Scoring,
    progress: Progress,
) -> np.ndarray:
    """Predictions × blocks, where `predict` gives this number of predictions for each of verification's folds."""
    pooling, pooled = Pooling(data, scoring.metric, folding.outer_rounds(data, scoring)), Pooled(scoring.metric, {})

    def judge(fold: int, part: Progress) -> dict[int, np.ndarray]:
        return pooling.reduce(fold, range(number), predict(pooling.splits[fold], part))

    for fold, reduced in enumerate(folding.each(judge, data, range(len(pooling.splits)), progress)):
        if (tallies := pooling.settle(fold, reduced)) is not None:
            pooled = pooled.plus(tallies)
    return np.array([pooled.scores(key) for key in range(number)])


def estimate(method: Method, data: Dataset, scoring: Scoring) -> float:
    """About how many seconds the verification of a resolved method takes."""
    selects = isinstance(method, Selector)
    chooses = isinstance(method, Selector) and method.chooses_size
    load = method.load(data) if isinstance(method, Selector) else 0
    fits = scoring.folds * folding.rounds(data, scoring.folds, load)
    if not chooses and getattr(method, "k", None) is None:
        fits += scoring.folds * min(scoring.folds, MAX_INNER_FOLDS)
    largest = data.n_features if selects and not chooses else min(data.n_features, MAX_RANK)
    width = model_columns(data) / data.n_features if selects else 1
    model, sizes = MODELS[scoring.model], scored_sizes(np.arange(largest + 1))[1:]
    curve = sum(model.predict_seconds(data.n_rows, size * width, len(data.classes)) for size in sizes)
    reruns = 0.7 * fits + (stability.runs_worth(data, load) if selects else 0)
    return reruns * method.estimate(data) + fits * (5e-9 * data.X.size + curve) / min(CORES, scoring.folds)


def _rerun(
    method: Selector, shown: Selection, train: Dataset, scoring: Scoring, progress: Progress, choosing: bool
) -> Selection:
    """The method on these rows alone. With `choosing`, that includes the choice of how many features."""
    if reason := method.check(train):
        raise InputError(f"On the rows of one training fold: {reason[0].lower()}{reason[1:]}")
    if not shown.provisional:
        return stability.run_reaching(method, len(shown.selected), train, progress)
    selection = method.run(train, progress.part(0, 0.2 if choosing else 1))
    return with_size_chosen(method, selection, train, scoring, progress.part(0.2, 1)) if choosing else selection


def _sizes_to_score(selection: Selection, shown: Selection) -> list[int]:
    needed = np.intersect1d(selection.sizes, [len(shown.selected), shown.eligible or 0])
    return np.union1d(scored_sizes(selection.sizes), needed).tolist()


def _shown_size(shown: Selection, choosers: list[Selection]) -> int:
    if not shown.provisional:
        return len(shown.selected)
    return len(shown.with_k(typical_size([len(fold.selected) for fold in choosers], shown.eligible)).selected)


def _nonlinear(
    data: Dataset, allowed: Subset, scoring: Scoring, rows: Split, progress: Progress
) -> Iterator[np.ndarray]:
    most_rows = min(
        NONLINEAR_ROWS, NONLINEAR_CELLS // (min(len(allowed), NONLINEAR_FEATURES) * max(len(data.classes), 2))
    )
    train, features = rows.train, np.array(allowed)
    if len(train) > most_rows:
        train = np.sort(np.random.default_rng(scoring.seed).choice(train, max(most_rows, 100), replace=False))
    if len(features) > NONLINEAR_FEATURES:
        features = shortlist(data.with_rows(train), features, NONLINEAR_FEATURES, progress.silent())
    judging = replace(scoring, model=NONLINEAR_MODEL)
    validation = CrossValidation(data.with_features(features), judging, progress, splits=[Split(train, rows.test)])
    return validation.held_out([tuple(range(len(features)))])


def _record(pooled: Pooled, scoring: Scoring, folds: int, selections: tuple[Selection, ...], k: int) -> Verification:
    sizes = sorted(key for key in pooled.tallies if key >= 0)
    references = [key for key in (ALL, NONE, NONLINEAR) if key in pooled.tallies]
    curve = Curve(scoring.measure, np.array(sizes, np.intp), np.array([pooled.scores(size) for size in sizes]))
    return Verification(
        folds=folds,
        curve=curve,
        companion=pooled.companion(sizes),
        k=k,
        honest=curve.at(k),
        all_features=pooled.scores(ALL),
        no_features=pooled.scores(NONE),
        nonlinear=pooled.scores(NONLINEAR) if NONLINEAR in references else None,
        selections=selections,
        tallies=np.array([pooled.tallies[key] for key in (*sizes, *references)]),
    )


def _resumed(state: Verification | None, metric: str) -> Pooled:
    if state is None or state.tallies is None:
        return Pooled(metric, {})
    keys = [*state.curve.sizes.tolist(), ALL, NONE, NONLINEAR]
    return Pooled(metric, dict(zip(keys, state.tallies, strict=False)))
