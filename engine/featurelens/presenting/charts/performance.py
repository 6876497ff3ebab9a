"""How well a model predicts. Each chart takes one set of predictions, or two to draw together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from featurelens.base.words import shorten, without_unit
from featurelens.numerics.rates import caught, quantile_bins, share_interval
from featurelens.presenting.cells import class_text, short_names
from featurelens.presenting.charts.axes import grid, padded
from featurelens.presenting.charts.kinds import (
    Axis,
    Chart,
    Columns,
    Confusion,
    Guide,
    Key,
    Layer,
    Line,
    Plot,
    Points,
    Rings,
    Spot,
    Whiskers,
)
from featurelens.presenting.charts.palette import LIGHT, class_color, rgb
from featurelens.presenting.rounding import rounded, with_interval
from featurelens.runs.predictions import OF_CALLS, Predictions
from featurelens.scoring.metrics import METRICS

Sets = Sequence[Predictions]
Threshold = tuple[int, float]  # a class, and the chance from which it is called

COLORS = ("accent", "second")
PERCENT = (-8.0, 108.0)  # with room for the labels of the first and last ticks
MOST_POINTS = 400  # of a curve
ON_CURVE = 0.015  # a dot this near to a curve is seen to lie on it
CALIBRATION_BINS, ROWS_PER_BIN = 10, 20
HISTOGRAM_BINS = 25


def charts(sets: Sets, threshold: Threshold | None = None) -> list[Chart]:
    """All that a file shows: the curves or the errors, and then any confusion matrices."""
    first = sets[0]
    label, chance = threshold or (first.positive, None)
    about, tables = first.target, []
    if first.classes:
        about, tables = class_text(first.target, first.classes, label), matrices(sets, label, chance)
    plots = curves(sets, label) if first.classes else amounts(sets)
    if threshold:
        plots = at_threshold(plots, sets, label, chance)
    together = grid(plots, 2, name="performance", title=f"How well {about} is predicted", legend=legend(sets))
    return [together, *(replace(table, title=f"Actual and predicted · {table.title}") for table in tables)]


def matrices(sets: Sets, label: int, threshold: float | None = None) -> list[Confusion]:
    first, *second = (confusion(each, label, threshold) for each in sets)
    return [first, *(replace(matrix, name="confusion-applied") for matrix in second)]


def legend(sets: Sets) -> tuple[Key, ...]:
    reference = "Chance, or perfect calibration" if sets[0].classes else "A perfect prediction"
    named = (Key(each.label, color) for each, color in zip(sets, COLORS, strict=False))
    overall = [Key("Mean of all classes", COLORS[0], "dash")] if len(sets[0].classes) > 2 else []
    return (*named, *overall, Key(reference, "soft", "dash"))


def metric_table(sets: Sets, threshold: Threshold | None = None) -> pd.DataFrame:
    """A row for each metric, and a column for each set. The scores at a `threshold` come first."""
    columns = {each.label: _score_texts(each, threshold) for each in sets}
    table = pd.DataFrame(columns, index=list(columns[sets[0].label])).fillna("")
    return table.reset_index(names="Metric")


def _score_texts(predictions: Predictions, threshold: Threshold | None) -> dict[str, str]:
    texts = {}
    if threshold:
        for name, value in predictions.scores_at(*threshold).items():
            title = f"{without_unit(METRICS[name].label)} at {threshold[1]:.0%}"
            texts[title] = rounded(METRICS[name], value, predictions.scores[name])
    for name, score in predictions.scores.items():
        title = without_unit(METRICS[name].label) + at_usual(name, threshold)
        texts[title] = with_interval(METRICS[name], score)
    return texts


def at_usual(metric: str, threshold: Threshold | None) -> str:
    """What follows a score of the model's own calls, once the user has made others."""
    return " at the usual threshold" if threshold and metric in OF_CALLS else ""


def class_table(predictions: Predictions) -> pd.DataFrame:
    """A row for each class, the worst found first."""
    counts = predictions.confusion()
    found = pd.DataFrame([rates(predictions, label, None) for label in range(len(counts))])
    columns = {
        "Class": predictions.classes,
        "Rows": counts.sum(axis=1).round(),
        "Found (%)": 100 * found["Sensitivity"],
        "Right when predicted (%)": 100 * found["Precision"],
    }
    return pd.DataFrame(columns).sort_values("Found (%)", kind="stable")


def curves(sets: Sets, label: int) -> list[Plot]:
    """For one class against the rest: ROC, precision and recall, lift and, given probabilities, calibration.

    All but the first take the predictions together, as a threshold does.
    """
    precision: list[Layer] = []
    lift: list[Layer] = [Guide(1, "soft")]
    for each, color in zip(sets, COLORS, strict=False):
        members = each.actual == label
        if members.all() or not members.any():
            continue
        hits, called = caught(each.beliefs[label], members)
        shown = np.unique(np.linspace(0, len(hits) - 1, MOST_POINTS).round().astype(np.intp))
        hits, called = hits[shown], called[shown]
        recall = 100 * hits / members.sum()
        by_chance = Guide(100 * members.mean(), color if len(sets) > 1 else "soft")  # each set has its own
        precision += [by_chance, Line(recall, 100 * hits / called, color)]
        # The first few rows say little, and would set the scale.
        steady = called >= 0.02 * len(members)
        lift.append(Line(100 * called[steady] / len(members), (hits / called)[steady] / members.mean(), color))
    plots = [
        roc_plot(sets, label),
        _in_percent("precision-recall", "Precision and recall", "Sensitivity (%)", "Precision (%)", precision),
        Plot(
            name="lift",
            title="Lift",
            x=Axis("Rows taken, likeliest first (%)", limits=PERCENT),
            y=Axis("Lift (times)"),
            layers=tuple(lift),
        ),
    ]
    return [*plots, calibration(sets, label)] if sets[0].probabilities else plots


def roc_plot(sets: Sets, label: int) -> Plot:
    """The area under a curve is its set's AUC. Of more than two classes, that is the dashed mean of them all."""
    layers: list[Layer] = [_diagonal(0, 100)]
    for each, color in zip(sets, COLORS, strict=False):
        if len(each.classes) > 2 and (overall := each.overall_roc):
            layers.append(Line(100 * overall.alarms, 100 * overall.recall, color, dashed=True))
        if curve := each.rocs[label]:
            layers.append(Line(100 * curve.alarms, 100 * curve.recall, color))
    title = "ROC curve, mean of folds" if any(len(each.compared) > each.repeats for each in sets) else "ROC curve"
    return _in_percent("roc", title, "False alarms (%)", "Sensitivity (%)", layers)


def at_threshold(plots: Sequence[Plot], sets: Sets, label: int, threshold: float | None) -> list[Plot]:
    """The `curves`, with a dot on the first two where the threshold stands.

    A mean of periods can pass above all that any one threshold reaches. The dot is then no point of it.
    """
    roc, precision, *others = plots
    for each, color in zip(sets, COLORS, strict=False):
        found = rates(each, label, threshold)
        alarms, recall = 1 - found["Specificity"], found["Sensitivity"]
        if (curve := each.rocs[label]) and curve.passes(alarms, recall, ON_CURVE):
            roc = _with_dot(roc, 100 * alarms, 100 * recall, color)
        precision = _with_dot(precision, 100 * recall, 100 * found["Precision"], color)
    return [roc, precision, *others]


def rates(predictions: Predictions, label: int, threshold: float | None) -> dict[str, float]:
    """NaN for one that no rows are behind."""
    (passed, alarms), (missed, hits) = predictions.one_against_rest(label, threshold).tolist()
    parts = {"Sensitivity": (hits, missed), "Specificity": (passed, alarms), "Precision": (hits, alarms)}
    return {name: right / (right + wrong) if right + wrong else np.nan for name, (right, wrong) in parts.items()}


def calibration(sets: Sets, label: int) -> Plot:
    layers: list[Layer] = [_diagonal(0, 100)]
    for each, color in zip(sets, COLORS, strict=False):
        chances = each.chances[label]
        bins = quantile_bins(chances, int(np.clip(len(chances) // each.repeats // ROWS_PER_BIN, 3, CALIBRATION_BINS)))
        sizes = np.bincount(bins)
        said, seen = np.bincount(bins, chances) / sizes, np.bincount(bins, each.actual == label) / sizes
        low, high = share_interval(seen, sizes / each.repeats)
        layers.append(Whiskers(100 * said, 100 * seen, 100 * low, 100 * high, color))
    return _in_percent("calibration", "Calibration", "Predicted (%)", "Observed (%)", layers)


def separation(predictions: Predictions, label: int, named: bool = False) -> Plot:
    """How the model rates a class's rows, upwards, and the other rows, downwards. Its spots pick a percentage.

    It is `named` where other predictions are in view, so that it is not taken for theirs.
    """
    names, members = short_names(predictions.classes), predictions.actual == label
    edges, layers = np.linspace(0, 100, HISTOGRAM_BINS + 1), []
    rest = class_color(1 - label) if len(predictions.classes) == 2 else "muted"
    for side, sign, color in ((members, 1, class_color(label)), (~members, -1, rest)):
        shares = 100 * np.histogram(100 * predictions.chances[label, side], edges)[0] / max(side.sum(), 1)
        layers.append(Columns((edges[1:] + edges[:-1]) / 2, sign * shares, color, width=0.88 * edges[1]))
    outcome = class_text(predictions.target, predictions.classes, label)
    step = 10 if max(np.abs(layer.heights).max() for layer in layers) < 45 else 25
    height = f"{predictions.label} (% of class)" if named else "Share of the class (%)"
    return Plot(
        name="threshold",
        title="Threshold",
        x=Axis(f"{'Probability of' if predictions.probabilities else 'Score for'} {outcome} (%)", limits=PERCENT),
        y=Axis(height, tuple((tick, str(abs(tick))) for tick in range(-100, 101, step))),
        layers=tuple(layers),
        legend=(Key(names[label], class_color(label), "box"), Key(the_rest(names, label), rest, "box")),
        spots=tuple(Spot(percent, f"{percent}%", percent) for percent in range(101)),
    )


def with_handle(plot: Plot, threshold: float | None, usual: float) -> Plot:
    """Until it is moved, the calls are the model's own, which need not go by any one threshold."""
    title = "Drag the threshold" if threshold is None else f"Threshold: {threshold:.0%} (flattered by your pick)"
    handle = Guide(round(100 * (usual if threshold is None else threshold)), "ink", vertical=True, handle=True)
    return replace(plot, title=title, layers=(*plot.layers, handle))


def usual_threshold(predictions: Predictions, label: int) -> float:
    """The one that calls the class as often as the model itself does."""
    chances, called = predictions.chances[label], predictions.predicted == label
    if not called.any() or np.array_equal(called, chances > 0.5):
        return 0.5
    return float(np.quantile(chances, 1 - called.mean()))


def confusion(predictions: Predictions, label: int, threshold: float | None = None) -> Confusion:
    """Of all classes as the model calls them; or, with a threshold, of one class against the rest."""
    names, counts = predictions.classes, predictions.confusion()
    if threshold is not None:
        names, counts = (the_rest(names, label), names[label]), predictions.one_against_rest(label, threshold)
        if len(predictions.classes) == 2 and label == 0:  # so that the classes stay in their places
            names, counts = names[::-1], counts[::-1, ::-1]
    side = min(4.5 + 0.8 * len(names), 12 + 0.2 * len(names), 25)
    repeated = f", mean of {predictions.repeats} repeats" if predictions.repeats > 1 else ""
    moved = "" if threshold is None else f" at {threshold:.0%}"
    title = f"{predictions.label}{moved}{repeated}"
    return Confusion(name="confusion", title=title, names=names, counts=counts, size=(max(side + 4, 13), side))


def amounts(sets: Sets) -> list[Plot]:
    """Predicted against actual, and the residuals."""
    actual, predicted = (np.concatenate([getattr(each, part) for each in sets]) for part in ("actual", "predicted"))
    colors = np.array([rgb(LIGHT[color]) for color in COLORS[: len(sets)]])
    colors = colors.repeat([len(each.actual) for each in sets], axis=0)
    both, target = padded(np.append(actual, predicted)), sets[0].target
    return [
        Plot(
            name="predicted",
            title="Predicted against actual",
            x=Axis(f"Actual {target}", limits=both),
            y=Axis(f"Predicted {target}", limits=both),
            layers=(Points(np.column_stack([actual, predicted]), colors), _diagonal(*both)),
        ),
        Plot(
            name="residuals",
            title="Residuals",
            x=Axis(f"Predicted {target}", limits=padded(predicted)),
            y=Axis("Actual less predicted", limits=padded(np.append(actual - predicted, 0))),
            layers=(Points(np.column_stack([predicted, actual - predicted]), colors), Guide(0, "soft")),
        ),
    ]


def the_rest(classes: Sequence[str], label: int) -> str:
    return classes[1 - label] if len(classes) == 2 else f"not {shorten(classes[label], 40)}"


def _diagonal(low: float, high: float) -> Line:
    return Line(np.array([low, high]), np.array([low, high]), "soft", dashed=True)


def _with_dot(plot: Plot, x: float, y: float, color: str) -> Plot:
    if np.isnan(x + y):
        return plot
    return replace(plot, layers=(*plot.layers, Rings(np.array([[x, y]]), color, filled=True)))


def _in_percent(name: str, title: str, x: str, y: str, layers: Sequence[Layer]) -> Plot:
    across, up = (Axis(label, ((0, "0"), (50, "50"), (100, "100")), limits=PERCENT) for label in (x, y))
    return Plot(name=name, title=title, x=across, y=up, layers=tuple(layers))
