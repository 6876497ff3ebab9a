"""About how many seconds verification takes. It follows `nested`, and informs the user but decides nothing."""

import numpy as np

from featurelens.base.threads import CORES
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import columns_per_feature
from featurelens.methods.method import Method
from featurelens.methods.selector import PROVISIONAL_K, Selector
from featurelens.models import LINEAR_MODELS, MODELS
from featurelens.runs import folding, nested, sizing, stability
from featurelens.runs.inner_folds import MAX_INNER_FOLDS, shares_reruns
from featurelens.runs.rerunning import lightened
from featurelens.scoring.validation import Scoring

PREPARING = 1e-8  # seconds for each cell of a fold
USUAL_PATH = 30  # sizes


def verifying(method: Method, data: Dataset, scoring: Scoring) -> float:
    """For a resolved selector or projector."""
    share = 1 - 1 / scoring.folds
    if not isinstance(method, Selector):
        ranks = np.arange(min(data.n_features, nested.MAX_RANK) + 1)
        sizes = sizing.scored_sizes(ranks, sizing.fits_are_costly(data, scoring))
        rerun, curve = share * method.estimate(data), share * _curve(data, scoring, sizes)
        scoring_once = folding.rounds(data, scoring.folds) * (rerun + curve)
        return scoring.folds * (scoring_once + _choosing(data, scoring, rerun, curve, len(sizes)))
    load, k = method.load(data), method.k or PROVISIONAL_K
    folds = scoring.folds * folding.rounds(data, scoring.folds, load)
    rerun = share * lightened(method, data, k, max(int(share * data.n_rows), 1)).estimate(data)
    halves = on_halves(method, data, k, stability.usual_pairs(data, load))
    if method.chooses_size:
        curve = _curve(data, scoring, np.append(np.arange(min(data.n_features, USUAL_PATH)), data.n_features))
        return halves + folds * (rerun + share * curve + _nonlinear(data, scoring))
    sizes = sizing.scored_sizes(np.arange(data.n_features + 1), sizing.fits_are_costly(data, scoring))
    curve = share * _curve(data, scoring, sizes)
    choosing = 0 if method.k else scoring.folds * _choosing(data, scoring, rerun, curve, len(sizes))
    return halves + folds * (rerun + curve) + choosing


def on_halves(method: Selector, data: Dataset, k: int, pairs: int) -> float:
    half = max(stability.half_rows(data), 1)
    return 2 * pairs * half / data.n_rows * lightened(method, data, k, half).estimate(data)


def _curve(data: Dataset, scoring: Scoring, sizes: np.ndarray) -> float:
    """One fit at each size, on all rows, while other folds use the other cores."""
    model, width = MODELS[scoring.model], columns_per_feature(data)
    fits = sum(model.predict_seconds(data.n_rows, size * width, len(data.classes)) for size in sizes[1:].tolist())
    return (PREPARING * data.X.size + fits) / min(CORES, scoring.folds)


def _choosing(data: Dataset, scoring: Scoring, rerun: float, curve: float, sizes: int) -> float:
    """One outer fold's choice of size, given the times of its own rerun and curve."""
    share = 1 - 1 / scoring.folds
    if not sizing.folds_are_tall(data, scoring):
        folds = (MAX_INNER_FOLDS - 1) / 2 if shares_reruns(data, scoring.folds) else min(scoring.folds, MAX_INNER_FOLDS)
        return folds * share * (rerun + curve)
    folds = sizing.tall_folds(data, scoring, share)
    tried = sizing.bisection_steps(sizes) / sizes if MODELS[scoring.model].ignores_noise else 1
    return folds * curve * tried * min(share, sizing.TRAINING_ROWS / (share * data.n_rows))


def _nonlinear(data: Dataset, scoring: Scoring) -> float:
    if scoring.model not in LINEAR_MODELS:
        return 0
    rows = min(data.n_rows, nested.nonlinear_rows(data, data.n_features))
    columns = min(data.n_features, nested.NONLINEAR_FEATURES)
    return MODELS[nested.NONLINEAR_MODEL].predict_seconds(rows, columns, len(data.classes)) / min(CORES, scoring.folds)
