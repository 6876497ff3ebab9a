"""A linear model's weights in the units of the user's columns, with 95% intervals."""

import numpy as np
import pandas as pd
from scipy.special import softmax, stdtrit

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Preparation
from featurelens.models.predictor import LinearPredictor
from featurelens.models.ridge import penalty_for
from featurelens.numerics.rates import Z
from featurelens.runs.effects import ChosenModel

SETTLING = 1e-8  # a row; a penalty too small to matter, which lets a feature's levels add up to one
MOST_WEIGHTS, MOST_PRODUCTS = 2000, 1e11  # beyond either, there are no intervals


def coefficients(model: ChosenModel, progress: Progress) -> pd.DataFrame:
    """A row for each number, and for each level against its feature's commonest.

    For classes, they are the log-odds of each `class` against the commonest one. `spread` is a number's deviation.
    """
    predictor, data = model.predictor, model.data
    assert isinstance(predictor, LinearPredictor)
    terms, contrasts = _terms(predictor.preparation, data)
    weights, outputs = predictor.weights, np.ones((1, 1))
    names: list[dict[str, str]] = [{}]
    if data.classes:
        seen, usual = model.fold.classes, _usual_class(model)
        outputs = np.delete(np.eye(len(seen)) - np.eye(len(seen))[usual], usual, axis=0)
        names = [{"class": data.classes[c], "against": data.classes[seen[usual]]} for c in np.delete(seen, usual)]
    covariance, width = _covariance(model, predictor, progress)
    tables = []
    for output, name in zip(outputs, names, strict=True):
        estimates = contrasts[:, 1:] @ weights @ output
        half = np.full(len(estimates), np.nan)
        if covariance is not None:
            whole = np.kron(output if len(output) > 2 else 1, contrasts)
            half = width * np.sqrt(np.maximum(((whole @ covariance) * whole).sum(axis=1), 0))
        tables.append(terms.assign(**name, coefficient=estimates, low=estimates - half, high=estimates + half))
    return pd.concat(tables, ignore_index=True)


def _usual_class(model: ChosenModel) -> int:
    """Among those that have rows."""
    if len(model.data.classes) == 2:
        return 1 - model.data.rarer_class
    return int(np.bincount(model.fold.y_train).argmax())


def _terms(preparation: Preparation, data: Dataset) -> tuple[pd.DataFrame, np.ndarray]:
    """Their names, and terms × (the intercept, then the prepared columns): the sum of weights that each one is."""
    names, rows, parts = preparation.column_names(data), [], []
    for place, feature in enumerate(preparation.features.tolist()):
        first, end = preparation.starts[place : place + 2]
        if preparation.is_text[place]:
            usual = first + int(preparation.centre[first:end].argmax())
            reference = names[usual].removeprefix(f"{data.features[feature]} = ")
            others = [column for column in range(first, end) if column != usual]
            rows += [(names[column], reference, np.nan) for column in others]
            parts += [{column: 1.0, usual: -1.0} for column in others]
            continue
        rows.append((names[first], "", preparation.scale[first]))
        parts.append({first: 1 / preparation.scale[first]})
        if preparation.marks_missing[place]:
            rows.append((names[first + 1], "the mean", np.nan))
            parts.append({first + 1: 1.0})
    contrasts = np.zeros((len(parts), 1 + len(names)))
    for contrast, part in zip(contrasts, parts, strict=True):
        contrast[1:][list(part)] = list(part.values())
    return pd.DataFrame(rows, columns=["term", "reference", "spread"]), contrasts


def _covariance(model: ChosenModel, predictor: LinearPredictor, progress: Progress) -> tuple[np.ndarray | None, float]:
    """Of the weights, one output after another, and how many standard errors make 95%.

    It is the inverse of the penalised loss's curvature; where rows come in subjects, the sandwich around that.
    """
    data, classes, rows = model.data, model.fold.n_classes, np.arange(model.data.n_rows)
    columns, outputs = 1 + len(predictor.weights), classes if classes > 2 else 1
    # A text feature's columns add up to a constant, so one of them is no parameter.
    freedom = data.n_rows - columns + int(predictor.preparation.is_text.sum())
    size = columns * outputs
    if size > MOST_WEIGHTS or data.n_rows * size**2 > MOST_PRODUCTS or (freedom < 1 and not classes):
        return None, Z
    design = predictor.preparation.design(data.X, rows, np.arange(data.n_features))
    answers = predictor.apply(data.X, rows, progress)
    if classes:
        chances = softmax(answers, axis=0)[-outputs:]
        residuals = (model.fold.y_train == np.arange(classes)[-outputs:, None]) - chances
        curvature = _curvature(design, chances, progress)
    else:
        residuals, curvature = data.labels - answers, design @ design.T
    penalty = {"logistic": 1.0, "ridge": penalty_for(data.n_features)}.get(model.scoring.model, 0.0)
    penalties = SETTLING * data.n_rows + np.tile(np.append(0, np.full(columns - 1, penalty)), outputs)
    inverse = np.linalg.inv(curvature + np.diag(penalties))
    if data.groups is not None:
        units = data.units()
        subjects = max(int(units.max()) + 1, 2)
        sums = inverse @ [np.bincount(units, residual * column) for residual in residuals for column in design]
        return sums @ sums.T * subjects / (subjects - 1), float(stdtrit(subjects - 1, 0.975))
    if classes:
        return inverse, Z
    return inverse * (residuals**2).sum() / freedom, float(stdtrit(freedom, 0.975))


def _curvature(design: np.ndarray, chances: np.ndarray, progress: Progress) -> np.ndarray:
    """The log-loss's second derivatives."""
    parts = []
    for label, chance in enumerate(chances):
        progress.check()
        weights = chance * ((np.arange(len(chances)) == label)[:, None] - chances)
        parts.append([(design * weight) @ design.T for weight in weights])
    return np.block(parts)
