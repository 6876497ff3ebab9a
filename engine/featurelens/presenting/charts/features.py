"""Charts of the features themselves: their distributions, their correlations, and their places on an image."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from featurelens.base.words import count
from featurelens.data.association import correlations
from featurelens.data.dataset import Dataset
from featurelens.presenting.cells import amount_text, short_names
from featurelens.presenting.charts.axes import bar_chart, forest_plot, padded
from featurelens.presenting.charts.coloring import MOST_COLORS, class_legend
from featurelens.presenting.charts.kinds import (
    Axis,
    Bar,
    Bars,
    Columns,
    Gallery,
    HeatMap,
    Key,
    Layer,
    Line,
    Piece,
    Plot,
    Points,
    Ramp,
)
from featurelens.presenting.charts.palette import LIGHT, class_color, picture, rgb, shade
from featurelens.presenting.units import feature_label, in_target_units
from featurelens.runs.running import Run
from featurelens.scoring.selections import Ranking

MOST_IN_HEAT_MAP = 15
MOST_SIDE_BY_SIDE = 8
FEWEST_SMOOTHED = 30  # rows of a class
BINS = 80


def distribution(data: Dataset, feature: int) -> Plot | Bars:
    """How a feature differs between the classes, or how the numeric target varies with it."""
    return _by_level(data, feature) if feature in data.levels else along_values(data, feature)


def along_values(data: Dataset, feature: int) -> Plot:
    """The distribution of a numeric feature."""
    assert data.y is not None
    name, values, y = feature_label(data, feature), data.X[:, feature], in_target_units(data, data.y)
    known = ~np.isnan(y) & ~np.isnan(values)
    values, y = values[known].astype(float), y[known]
    x = Axis(name)
    if len(np.unique(values[:2000])) <= MOST_SIDE_BY_SIDE >= len(np.unique(values)):
        distinct, values = np.unique(values, return_inverse=True)
        ticks = tuple(enumerate(f"{value:.4g}" for value in distinct)) or ((0, ""),)
        x = Axis(name, ticks, limits=(-0.6, len(ticks) - 0.4))

    if not data.classes:
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(y)) if x.ticks else 0
        cloud = Points(np.column_stack([values + jitter, y]), np.tile(rgb(LIGHT["accent"]), (len(y), 1)))
        x = x if x.limits else Axis(name, limits=padded(values))
        y_axis = Axis(str(data.target), limits=padded(y))
        return Plot(name="distribution", title=f"{data.target} against {name}", x=x, y=y_axis, layers=(cloud,))

    shown = y < MOST_COLORS
    values, labels = values[shown], y[shown].astype(np.intp)
    if x.ticks:
        layers, y_axis = _stacks(values, labels), Axis("Rows", whole=True)
    elif np.unique(labels, return_counts=True)[1].min(initial=FEWEST_SMOOTHED) < FEWEST_SMOOTHED:
        (layers, y_axis), x = _strips(values, labels, data), Axis(name, limits=padded(values))
    else:
        layers, y_axis = _densities(values, labels), Axis("Share of the class (%)")
    return Plot(
        name="distribution",
        title=f"{data.features[feature]} by class",
        x=x,
        y=y_axis,
        layers=layers,
        legend=class_legend(data.classes),
    )


def heat_map(data: Dataset, features: tuple[int, ...]) -> HeatMap:
    """The redundancy that a ranking ignores."""
    top = np.array(features[:MOST_IN_HEAT_MAP], np.intp)
    values = correlations(data, top, top) if len(top) else np.zeros((0, 0))
    ramp = Ramp("Correlation", (-1, 1), "diverging")
    if data.is_text[top].any():  # a relation with categories has no sign, so none is shown with one
        values, ramp = np.abs(values), Ramp("Strength of relation", (0, 1), "strength")
    return HeatMap(
        name="correlations",
        title=f"{ramp.label} among the top features",
        names=tuple(data.names(top)),
        values=values,
        colors=shade(values, ramp.limits, ramp.name),
        ramp=ramp,
    )


def pixel_maps(run: Run) -> Gallery:
    """A ranking's scores, and any selection's chosen pixels, drawn on the image."""
    selection, shape = run.selection, run.data.image_shape
    assert shape is not None
    marked = picture(run.data.X.mean(axis=0), shape)
    chosen = np.zeros(run.data.n_features, bool)
    chosen[list(selection.selected)] = True
    tinted = chosen.reshape(*shape[:2], -1).any(axis=2)
    marked[tinted] = 0.35 * marked[tinted] + 0.65 * rgb(LIGHT["second"])
    images, captions, ramp = [marked], ["Chosen pixels on the mean image"], None
    if isinstance(selection, Ranking):
        scores = selection.scores.reshape(*shape[:2], -1).mean(axis=2)
        ramp = Ramp(selection.measure.label, padded(scores, 0))
        images, captions = [shade(scores, ramp.limits), *images], ["Score of each pixel", *captions]
    legend = (Key("Chosen", LIGHT["second"], "box"),)
    return Gallery(
        name="pixels", title="Pixels", images=tuple(images), captions=tuple(captions), ramp=ramp, legend=legend
    )


def _by_level(data: Dataset, feature: int) -> Bars:
    """A row for each category: its rows by class, the commonest first; or the target's quartiles, the highest first."""
    assert data.y is not None
    name, known = data.features[feature], ~np.isnan(data.y)
    levels, y = (*data.levels[feature], "missing"), in_target_units(data, data.y[known])
    codes = np.nan_to_num(data.X[known, feature], nan=len(levels) - 1).astype(np.intp)
    groups = {levels[code]: rows.to_numpy() for code, rows in pd.Series(y).groupby(codes)}
    if data.classes:
        bars = [_stacked(level, labels.astype(np.intp), data.classes) for level, labels in groups.items()]
    else:
        bars = [_quartiles(level, amounts) for level, amounts in groups.items()]
    bars.sort(key=lambda bar: -bar.value)
    if data.classes:
        return bar_chart(bars, "Rows", name="distribution", title=f"{name} by class", legend=class_legend(data.classes))
    legend = (Key("Median and quartiles", "accent"), Key("Overall", "soft", "dash"))
    title = f"{data.target} by {name}"
    return forest_plot(bars, str(data.target), float(np.median(y)), name="distribution", title=title, legend=legend)


def _stacked(level: str, labels: np.ndarray, classes: tuple[str, ...]) -> Bar:
    found, rows = np.unique(labels, return_counts=True)
    ends = rows.cumsum()
    pieces = tuple(Piece(end - n, end, class_color(label)) for label, n, end in zip(found, rows, ends, strict=True))
    shares = [f"{classes[found[at]]}: {rows[at] / len(labels):.0%}" for at in np.argsort(-rows)[:MOST_SIDE_BY_SIDE]]
    return Bar(level, len(labels), "accent", f"{len(labels):,}", tip="\n".join([level, *shares]), pieces=pieces)


def _quartiles(level: str, amounts: np.ndarray) -> Bar:
    low, median, high = np.percentile(amounts, [25, 50, 75]).tolist()
    tip = f"{level}\n{count(len(amounts), 'row')}"
    return Bar(level, median, "accent", amount_text(median), tip=tip, interval=(low, high))


def _strips(values: np.ndarray, labels: np.ndarray, data: Dataset) -> tuple[tuple[Layer, ...], Axis]:
    """Every row as a dot on its class's line, since a curve through a few rows would claim a shape."""
    classes = data.classes[:MOST_COLORS]
    colors = np.array([rgb(class_color(label)) for label in range(len(classes))])
    heights = labels + np.random.default_rng(0).uniform(-0.18, 0.18, len(labels))
    ticks = tuple(enumerate(short_names(classes, 14))) if len(classes) <= MOST_SIDE_BY_SIDE else ()
    axis = Axis(str(data.target), ticks, limits=(-0.6, len(classes) - 0.4))
    return (Points(np.column_stack([values, heights]), colors[labels]),), axis


def _stacks(levels: np.ndarray, labels: np.ndarray) -> tuple[Layer, ...]:
    counts = np.zeros((labels.max(initial=0) + 1, levels.max(initial=0) + 1))
    np.add.at(counts, (labels, levels), 1)
    bases = counts.cumsum(axis=0) - counts
    places = np.arange(counts.shape[1])
    return tuple(Columns(places, counts[c], class_color(c), bases[c], 0.7) for c in range(len(counts)))


def _densities(values: np.ndarray, labels: np.ndarray) -> tuple[Layer, ...]:
    """A histogram per class, smoothed by Silverman's rule."""
    edges = np.linspace(*padded(np.percentile(values, [0.2, 99.8]) if len(values) else values, 0), BINS + 1)
    lines = []
    for label in np.unique(labels).tolist():
        members = values[labels == label]
        width = np.clip(0.9 * members.std() * len(members) ** -0.2 / (edges[1] - edges[0]), 1, BINS / 10)
        shares = gaussian_filter1d(100 * np.histogram(members, edges)[0] / len(members), width, mode="reflect")
        lines.append(Line((edges[1:] + edges[:-1]) / 2, shares, class_color(label)))
    return tuple(lines)
