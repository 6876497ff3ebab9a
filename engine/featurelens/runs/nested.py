"""Nested cross-validation: the whole method is rerun on each outer training fold and scored on the rows held out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.reductions.shared.reduction import Projector
from featurelens.methods.selector import Selector
from featurelens.models import LINEAR_MODELS
from featurelens.models.fold import Split
from featurelens.runs import folding, sizing, stability
from featurelens.runs.inner_folds import curves_within
from featurelens.runs.pooling import Pooled, Pooling
from featurelens.runs.records import Verification
from featurelens.runs.rerunning import lightened, run_reaching
from featurelens.scoring.measures import Curve
from featurelens.scoring.rank_curves import size_grid
from featurelens.scoring.screening import shortlist
from featurelens.scoring.search import PATIENCE
from featurelens.scoring.selections import Selection, SubsetPath
from featurelens.scoring.validation import CrossValidation, Scoring

MAX_RANK = 100
SIZING_SHARE, FOLDS_SHARE, HALVES_SHARE = 0.45, 0.75, 0.9  # where these end on the progress bar
# The non-linear reference is a hint, which must cost little beside the verification itself.
NONLINEAR_MODEL, NONLINEAR_ROWS, NONLINEAR_FEATURES, NONLINEAR_CELLS = "boosting", 10_000, 500, 2_000_000
REFERENCE_TEXT = "Trying boosted trees"

ALL, NONE = -1, -2  # keys of the references' tallies, beside the sizes


def verify(
    method: Selector,
    shown: Selection,
    data: Dataset,
    scoring: Scoring,
    progress: Progress,
    previous: Verification | None = None,
    contending: bool = False,
) -> Verification:
    """Verify a resolved method, which gave `shown` on this labelled data. It goes on from `previous` if it can.

    One that is `contending` in a comparison needs no non-linear reference, and its stability at one size only.
    """
    if previous and previous.complete:
        return previous
    rounds = folding.outer_rounds(data, scoring, method.load(data))
    pooling, choosers = Pooling(data, scoring.metric, rounds), len(rounds[0])
    searches_sizes = method.chooses_size and isinstance(shown, SubsetPath)  # its own path has every size
    coarse = not searches_sizes and sizing.fits_are_costly(data, scoring)
    again = lightened(method, data, len(shown.selected), len(pooling.splits[0].train))
    state = previous if previous and previous.tallies is not None else None
    pooled, selections = _resumed(state, scoring.metric), list(state.selections if state else ())
    curves: list[Curve | None] = []
    if shown.provisional and len(selections) < choosers and not sizing.folds_are_tall(data, scoring):
        rerun = partial(sizing.selector_lists, again, coarse)
        curves = curves_within(rerun, data, rounds[0], scoring, progress.part(0, SIZING_SHARE))

    def judge(fold: int, part: Progress) -> tuple[Selection, dict[int, np.ndarray]]:
        rows = pooling.splits[fold]
        fitted = data.fitted_on(rows.train)
        train = fitted.with_rows(rows.train)
        selection = _rerun(again, shown, train, part.part(0, 0.5))
        if fold < len(curves):
            selection = sizing.cut(selection, curves[fold])
        elif shown.provisional and fold < choosers:
            selection = sizing.cut_as_ranked(selection, train, scoring, coarse, part.part(0.5, 0.9))
        del train  # the model makes a copy of its own
        sizes, allowed = _sizes_to_score(selection, shown, coarse), method.allowed(fitted)
        subsets = selection.subsets(sizes)
        judging = replace(scoring, model=selection.model or scoring.model)
        validation = CrossValidation(fitted, judging, part, splits=[rows])
        # The references go apart, since subsets that hold one another are fitted more quickly.
        reduced = pooling.reduce(fold, sizes, validation.held_out(subsets))
        reduced |= pooling.reduce(fold, [NONE], validation.held_out([()]))
        if set(subsets[-1]) == set(allowed):
            reduced[ALL] = reduced[sizes[-1]]
        else:
            reduced |= pooling.reduce(fold, [ALL], validation.held_out([allowed]))
        return selection, reduced

    folds, start = range(len(pooling.splits)), SIZING_SHARE if curves else 0
    scoring_part = progress.part(start, FOLDS_SHARE)
    for selection, reduced in folding.each(judge, data, folds, scoring_part, "Fold", len(selections)):
        selections.append(selection)
        before, pooled = pooled, pooling.add(pooled, len(selections) - 1, reduced)
        if pooled is not before:
            k = _shown_size(shown, selections[:choosers])
            state = _record(pooled, scoring, len(folds), tuple(selections), k)
            progress.report(start + (FOLDS_SHARE - start) * len(selections) / len(folds), progress.status.text, state)
    assert state is not None and state.k is not None
    beyond = 0 if contending else PATIENCE
    is_linear = shown.model is None and scoring.model in LINEAR_MODELS
    with_reference = method.chooses_size and is_linear and not contending
    halving = progress.part(FOLDS_SHARE, HALVES_SHARE if with_reference else 1)
    halves = stability.on_halves(method, state.k, data, scoring.seed, halving, beyond=beyond)
    complete = replace(state, halves=halves, tallies=None)
    if not with_reference:
        return complete
    progress.report(HALVES_SHARE, REFERENCE_TEXT, complete)  # the verdict does not wait for a hint
    referring = progress.part(HALVES_SHARE, 1, REFERENCE_TEXT)
    return replace(complete, nonlinear=_nonlinear_scores(method, data, scoring, rounds, referring))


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
    if sizing.fits_are_costly(data, scoring):
        ranks = sizing.scored_sizes(np.arange(ranks[-1] + 1), coarse=True)[1:]
    rerun = partial(sizing.projector_lists, method, ranks.tolist())

    def predict(rows: Split, part: Progress) -> Iterator[np.ndarray]:
        projected, subsets = rerun(data, rows.train, part)
        return CrossValidation(projected, scoring, part, splits=[rows]).held_out(list(subsets.values()))

    def as_ranked(rows: Split, part: Progress) -> Curve:
        projected, subsets = rerun(data.with_rows(rows.train), np.arange(len(rows.train)), part)
        return sizing.curve_as_ranked(lambda some: [subsets[k] for k in some], list(subsets), projected, scoring, part)

    scores = pooled_scores(predict, len(ranks), data, scoring, progress.part(0, 0.3))
    curves: Iterable[Curve | None]
    if sizing.folds_are_tall(data, scoring):
        curves = folding.each(as_ranked, data, rounds[0], progress.part(0.3, 1))
    else:
        curves = curves_within(rerun, data, rounds[0], scoring, progress.part(0.3, 1))
    choices = [sizing.default_cut(curve) for curve in curves if curve is not None]
    return Curve(scoring.measure, ranks, scores), sizing.typical_size(choices)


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
    rounds: list[list[Split]] | None = None,
) -> np.ndarray:
    """Predictions × blocks, where `predict` gives this number of predictions for each of verification's folds."""
    pooling = Pooling(data, scoring.metric, rounds or folding.outer_rounds(data, scoring))

    def judge(fold: int, part: Progress) -> dict[int, np.ndarray]:
        return pooling.reduce(fold, range(number), predict(pooling.splits[fold], part))

    pooled = pooling.pooled(folding.each(judge, data, range(len(pooling.splits)), progress))
    return np.array([pooled.scores(key) for key in range(number)])


def nonlinear_rows(data: Dataset, features: int) -> int:
    """The most rows that the non-linear reference learns from."""
    return min(NONLINEAR_ROWS, NONLINEAR_CELLS // (min(features, NONLINEAR_FEATURES) * max(len(data.classes), 2)))


def _rerun(method: Selector, shown: Selection, train: Dataset, progress: Progress) -> Selection:
    """The method on these rows alone."""
    if reason := method.check(train):
        raise InputError(f"On the rows of one training fold: {reason[0].lower()}{reason[1:]}")
    if shown.provisional:
        return method.run(train, progress)
    return run_reaching(method, len(shown.selected), train, progress)


def _sizes_to_score(selection: Selection, shown: Selection, coarse: bool) -> list[int]:
    needed = np.intersect1d(selection.sizes, [len(shown.selected), shown.eligible or 0])
    return np.union1d(sizing.scored_sizes(selection.sizes, coarse), needed).tolist()


def _shown_size(shown: Selection, choosers: list[Selection]) -> int:
    if not shown.provisional:
        return len(shown.selected)
    size = sizing.typical_size([len(fold.selected) for fold in choosers], shown.eligible)
    return len(shown.with_k(size).selected)


def _nonlinear_scores(
    method: Selector, data: Dataset, scoring: Scoring, rounds: list[list[Split]], progress: Progress
) -> np.ndarray:
    def predict(rows: Split, part: Progress) -> Iterator[np.ndarray]:
        fitted = data.fitted_on(rows.train)
        return _nonlinear(fitted, method.allowed(fitted), scoring, rows, part)

    return pooled_scores(predict, 1, data, scoring, progress, rounds)[0]


def _nonlinear(
    data: Dataset, allowed: Subset, scoring: Scoring, rows: Split, progress: Progress
) -> Iterator[np.ndarray]:
    most_rows = nonlinear_rows(data, len(allowed))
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
    curve = Curve(scoring.measure, np.array(sizes, np.intp), np.array([pooled.scores(size) for size in sizes]))
    return Verification(
        folds=folds,
        curve=curve,
        companion=pooled.companion(sizes),
        k=k,
        honest=curve.at(k),
        all_features=pooled.scores(ALL),
        no_features=pooled.scores(NONE),
        selections=selections,
        tallies=np.array([pooled.tallies[key] for key in (*sizes, ALL, NONE)]),
    )


def _resumed(state: Verification | None, metric: str) -> Pooled:
    if state is None or state.tallies is None:
        return Pooled(metric, {})
    keys = [*state.curve.sizes.tolist(), ALL, NONE]
    return Pooled(metric, dict(zip(keys, state.tallies, strict=False)))
