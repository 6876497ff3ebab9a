"""Verification's predictions, made again: each fold's stored choice is refitted at the size shown, with no search."""

from dataclasses import replace
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.models.fold import Fold, Split
from featurelens.models.predictor import Predictor
from featurelens.runs import folding
from featurelens.runs.pooling import Pooling
from featurelens.runs.predictions import Predictions, Score, judged_by, suitable_metrics
from featurelens.runs.running import Run
from featurelens.scoring.decisions import BALANCED_METRICS, class_offsets
from featurelens.scoring.validation import Scoring

FoldPredictions = tuple[np.ndarray, np.ndarray]  # outputs × rows, and each row's class or amount

_made: WeakKeyDictionary[Run, Predictions] = WeakKeyDictionary()  # a run's figures, tables and report all ask


def has_held_out(run: Run) -> bool:
    """A project of version 1 was verified on other folds, whose choices have seen the rows that these hold out."""
    return run.nested is not None and run.size_is_verified and not run.nested.by_folds


def held_out(run: Run, progress: Progress) -> Predictions | None:
    if not has_held_out(run):
        return None
    if run not in _made:
        _made[run] = _predict(run, progress)
    return _made[run]


def fitted(fold: Fold, subset: Subset, scoring: Scoring, progress: Progress) -> Predictor:
    if not subset or fold.n_classes == 1:
        return fold.baseline()
    return MODELS[scoring.model](fold, scoring.seed, progress).fit(subset)


def prediction_table(run: Run, predictions: Predictions, which: np.ndarray | None = None) -> pd.DataFrame:
    """These predictions beside the user's ids: by default all, in the order of the file."""
    which = np.argsort(predictions.rows, kind="stable") if which is None else which
    rows, actual, predicted = predictions.rows[which], predictions.actual[which], predictions.predicted[which]
    table = pd.DataFrame({"id": run.source.ids.iloc[rows].reset_index(drop=True)})
    if predictions.repeats > 1:
        table["repeat"] = which // (len(predictions.rows) // predictions.repeats) + 1
    if not predictions.classes:
        return table.assign(actual=actual, prediction=predicted, residual=actual - predicted)
    names = np.array(predictions.classes, object)
    table = table.assign(actual=names[actual], prediction=names[predicted])
    prefix = "p" if predictions.probabilities else "score"
    return table.join(pd.DataFrame(predictions.chances[:, which].T, columns=[f"{prefix}_{name}" for name in names]))


def _predict(run: Run, progress: Progress) -> Predictions:
    assert isinstance(run.resolved, Selector) and run.nested is not None and run.data.y is not None
    data, selections, k = run.data.labelled(), run.nested.selections, len(run.selection.selected)
    scoring = run.resolved.scoring(data)
    rounds = folding.outer_rounds(data, scoring, run.resolved.load(data))
    splits = [rows for splits in rounds for rows in splits]

    def refit(fold: int, part: Progress) -> FoldPredictions:
        choice, rows = selections[fold], splits[fold]
        prepared = Fold(data.fitted_on(rows.train), rows, scoring.metric in BALANCED_METRICS)
        return _refit(prepared, choice.with_k(k).selected, replace(scoring, model=choice.model or scoring.model), part)

    folds = list(folding.each(refit, data, range(len(splits)), progress))
    tested, probabilities = np.concatenate([rows.test for rows in splits]), MODELS[scoring.model].gives_probabilities
    metrics = dict.fromkeys([*suitable_metrics(data, probabilities), scoring.metric])
    return Predictions(
        label="Unseen rows",
        target=str(data.target),
        classes=data.classes,
        actual=data.labels[tested],
        predicted=np.concatenate([predicted for _, predicted in folds]),
        outputs=np.hstack([outputs for outputs, _ in folds]),
        rows=np.flatnonzero(~np.isnan(run.data.y))[tested],
        scores={metric: _pooled(metric, data, rounds, folds) for metric in metrics},
        positive=data.rarer_class if len(data.classes) <= 2 else int(data.class_counts.argmax()),
        probabilities=probabilities,
        repeats=len(rounds),
        compared=_compared(data, rounds, [outputs for outputs, _ in folds]) if data.classes else (),
    ).in_units(data.transform)


def _refit(fold: Fold, subset: Subset, scoring: Scoring, progress: Progress) -> FoldPredictions:
    data, predictor = fold.data, fitted(fold, subset, scoring, progress)
    outputs = fold.with_all_classes(predictor.apply(data.X, fold.split.test, progress)[None])
    if not data.classes:
        return outputs[0], outputs[0, 0]
    offsets = class_offsets(scoring.metric, outputs, fold.class_counts, data.rarer_class)
    shifted = outputs + offsets if MODELS[scoring.model].gives_probabilities else outputs
    return outputs[0], shifted[0].argmax(axis=0)


def _compared(data: Dataset, rounds: list[list[Split]], outputs: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """What `Pooling` compares for AUC: each fold's outputs or, where it compares across folds, each round's."""
    pooling = Pooling(data, "roc_auc", rounds)
    if not pooling.across_folds:
        return tuple(outputs)
    comparable = (pooling.comparable(fold, found) for fold, found in enumerate(outputs))
    return tuple(np.hstack(list(islice(comparable, len(splits)))) for splits in rounds)


def _pooled(metric: str, data: Dataset, rounds: list[list[Split]], folds: list[FoldPredictions]) -> Score:
    """Just as verification pools it."""
    pooling = Pooling(data, metric, rounds)
    pooled = pooling.pooled(pooling.reduce(fold, [0], [judged_by(metric, *found)]) for fold, found in enumerate(folds))
    return Score.of(metric, pooled.scores(0), data)
