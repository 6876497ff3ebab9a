"""The answer for a reader who knows the data and has not seen the manual."""

from collections.abc import Iterable, Sequence

import numpy as np

from featurelens.base.words import listing
from featurelens.presenting.blocks import Block, Bullets, Paragraph
from featurelens.presenting.cells import amount_text
from featurelens.presenting.charts.performance import Threshold, rates
from featurelens.runs.predictions import Predictions
from featurelens.scoring.measures import Measure

MOST_NAMED, MOST_BULLETS, LONGEST_IN_SENTENCE = 200, 20, 30
_MEANINGS = {
    "accuracy": "Accuracy is the share of rows whose class is predicted rightly.",
    "balanced_accuracy": "Balanced accuracy is the share of a class's rows predicted rightly, averaged over classes.",
    "log_loss": "Log-loss says how far the predicted probabilities are from what happened; lower is better.",
    "roc_auc": "ROC AUC is the chance that a row of a class is rated above one of another; 0.5 is guessing.",
    "f1": "F1 weighs the rows of a class that are found against the false alarms; 1 is perfect.",
    "r2": "R² is the share of the target's variance that is predicted; 0 is no better than its mean.",
    "rmse": "RMSE is the typical error of a prediction, with large errors counting more; lower is better.",
    "mae": "MAE is the mean size of a prediction's error; lower is better.",
}
_COLUMNS = {
    "SE": "SE is the standard error.",
    "SE (%)": "SE is the standard error.",
    "Judged by": "Where it says gaps, the figures are of whether the value is missing.",
    "q": "q is the p-value corrected for testing many features.",
    "Stability (%)": "Stability is the share of reruns that chose the feature.",
}


def column_meanings(headings: Iterable[str]) -> list[str]:
    return [_COLUMNS[heading] for heading in headings if heading in _COLUMNS]


def meanings(names: Sequence[str]) -> str:
    """Of these metrics."""
    return " ".join(_MEANINGS[name] for name in names)


def how_to_read(*measures: Measure) -> Paragraph:
    unseen = "Each row was predicted by a model that had not seen it, and the range in brackets is a 95% interval."
    return Paragraph(f"{meanings([measure.name for measure in measures])} {unseen}", "soft")


def naming(names: Sequence[str], whose: str = "The") -> list[Block]:
    """In a sentence, unless the names would run into each other there."""
    if not names:
        return [Paragraph("No feature was chosen.")]
    opening = f"{whose} {'feature is' if len(names) == 1 else 'features are'}"
    run_together = any(len(name) > LONGEST_IN_SENTENCE or ", " in name or " and " in name for name in names)
    if run_together and 1 < len(names) <= MOST_BULLETS:
        return [Paragraph(f"{opening}:"), Bullets(tuple(names))]
    return [Paragraph(f"{opening} {listing(names, MOST_NAMED)}.")]


def in_practice(predictions: Predictions, metric: str, threshold: Threshold | None = None) -> str:
    """What a score in this metric comes to, for someone who acts on the predictions."""
    if not predictions.classes:
        usual, most = np.percentile(np.abs(predictions.predicted - predictions.actual), [50, 90]).tolist()
        return (
            f"Half of the predictions are within {amount_text(usual)} of the actual {predictions.target}, "
            f"and nine in ten within {amount_text(most)}."
        )
    if threshold:
        sentences = [f"The threshold is set to {threshold[1]:.0%}.", _finds(predictions, *threshold)]
        if scores := predictions.scores_at(*threshold):
            sentences.append(_right(predictions, scores["accuracy"]))
        return " ".join(sentences)
    sentences = []
    if metric != "accuracy":  # which the headline has then told
        sentences.append(_right(predictions, float(np.mean(predictions.predicted == predictions.actual))))
    if len(predictions.classes) == 2:
        finds = _finds(predictions, predictions.positive, None)
        sentences.append(f"At the usual threshold, {finds[0].lower()}{finds[1:]}")
    return " ".join(sentences)


def _right(predictions: Predictions, accuracy: float) -> str:
    commonest = np.bincount(predictions.actual).max() / len(predictions.actual)
    return f"The model is right for {accuracy:.1%} of the rows; always naming the commonest class gets {commonest:.1%}."


def at_threshold(predictions: Predictions, threshold: Threshold) -> str:
    label, chance = threshold
    specificity = rates(predictions, label, chance)["Specificity"]
    passed = "" if np.isnan(specificity) else f" It rightly leaves out {specificity:.0%} of the other rows."
    return f"{predictions.label}, with the threshold set to {chance:.0%}. {_finds(predictions, label, chance)}{passed}"


def _finds(predictions: Predictions, label: int, threshold: float | None) -> str:
    found, rows = rates(predictions, label, threshold), f"{predictions.target} = {predictions.classes[label]}"
    if np.isnan(found["Sensitivity"]):
        return f"No row has {rows}."
    if np.isnan(found["Precision"]):
        return f"The model never predicts {rows}."
    return (
        f"The model finds {found['Sensitivity']:.0%} of the rows with {rows}, "
        f"and is right in {found['Precision']:.0%} of those that it picks."
    )
