"""Charts of the features themselves: their distributions, their correlations, and their places on an image."""

import numpy as np
import pandas as pd

from featurelens.base.words import count
from featurelens.data.association import correlations
from featurelens.data.dataset import Dataset
from featurelens.presenting.cells import amount_text, cell_text, short_names
from featurelens.presenting.charts.axes import bar_chart, forest_plot, padded, remark, tick_step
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
MOSTLY_KNOWN = 0.9  # of the rows; a relation that rests on fewer is remarked on
MOST_SIDE_BY_SIDE = 8
FEWEST_BINNED = 30  # rows of a class
FEWEST_BINS, MOST_BINS = 15, 60


def distribution(data: Dataset, feature: int) -> Plot | Bars:
    """How a feature differs between the classes, or how the numeric target varies with it."""
    return _by_level(data, feature) if feature in data.levels else along_values(data, feature)


def along_values(data: Dataset, feature: int) -> Plot:
    """The distribution of a numeric feature."""
    assert data.y is not None
    name, values, y = feature_label(data, feature), data.X[:, feature], in_target_units(data, data.y)
    missing = y[np.isnan(values) & ~np.isnan(y)]
    known = ~np.isnan(y) & ~np.isnan(values)
    values, y = values[known].astype(float), y[known]
    remarks = [remark(f"Not shown: {len(missing):,} missing")] if len(missing) else []
    x = Axis(name)
    if len(np.unique(values[:2000])) <= MOST_SIDE_BY_SIDE >= len(np.unique(values)):
        distinct, values = np.unique(values, return_inverse=True)
        ticks = tuple(enumerate(_told_apart(distinct.tolist()))) or ((0, ""),)
        x = Axis(name, ticks, limits=(-0.6, len(ticks) - 0.4))

    if not data.classes:
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(y)) if x.ticks else 0
        cloud = Points(np.column_stack([values + jitter, y]), np.tile(rgb(LIGHT["accent"]), (len(y), 1)))
        x = x if x.limits else Axis(name, limits=padded(values))
        y_axis = Axis(str(data.target), limits=padded(y))
        title = f"{data.target} against {name}"
        return Plot(name="distribution", title=title, x=x, y=y_axis, layers=(cloud,), legend=tuple(remarks))

    shown = y < MOST_COLORS
    values, labels = values[shown], y[shown].astype(np.intp)
    if x.ticks:
        layers, y_axis = _stacks(values, labels), Axis("Rows", whole=True)
    elif np.unique(labels, return_counts=True)[1].min(initial=FEWEST_BINNED) < FEWEST_BINNED:
        (layers, y_axis), x = _strips(values, labels, data), Axis(name, limits=padded(values))
    else:
        near = _without_far_values(values, labels)
        layers, y_axis = _histograms(values[near], labels[near], data.class_counts), Axis("Share of the class (%)")
        if not near.all():
            remarks.append(remark(f"Off the axis: {count(int((~near).sum()), 'row')}"))
    return Plot(
        name="distribution",
        title=f"{data.features[feature]} by class",
        x=x,
        y=y_axis,
        layers=layers,
        legend=(*_class_keys(data, missing), *remarks),
    )


def heat_map(data: Dataset, features: tuple[int, ...]) -> HeatMap:
    """The redundancy that a ranking ignores."""
    top = np.array(features[:MOST_IN_HEAT_MAP], np.intp)
    values = correlations(data, top, top) if len(top) else np.zeros((0, 0))
    ramp = Ramp("Correlation", (-1, 1), "diverging")
    if data.is_text[top].any():  # a relation with categories has no sign, so none is shown with one
        values, ramp = np.abs(values), Ramp("Strength of relation", (0, 1), "strength")
    numeric = top[~data.is_text[top]]
    known = np.count_nonzero(~np.isnan(data.X[:, numeric]), axis=0).tolist()
    remarks = [
        remark(f"{name}: only {count(rows, 'row')}")
        for name, rows in zip(data.names(numeric), known, strict=True)
        if rows < MOSTLY_KNOWN * data.n_rows
    ]
    return HeatMap(
        name="correlations",
        title=f"{ramp.label} among the top features",
        names=tuple(data.names(top)),
        values=values,
        colors=shade(values, ramp.limits, ramp.name),
        ramp=ramp,
        legend=tuple(remarks),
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


def _told_apart(values: list[float]) -> list[str]:
    """With four digits, or as many more as make them differ."""
    for digits in range(4, 17):
        texts = [cell_text(value, digits) for value in values]
        if len(set(texts)) == len(texts):
            break
    return texts


def _class_keys(data: Dataset, missing: np.ndarray) -> tuple[Key, ...]:
    """With how much of each class is missing, which may be all that the feature tells. `missing` holds labels."""
    keys = class_legend(data.classes)
    if not len(missing) or len(keys) > MOST_SIDE_BY_SIDE:
        return keys
    absent = np.bincount(missing.astype(np.intp), minlength=len(keys))
    return tuple(
        Key(f"{key.label} ({rows - gone:,} of {rows:,})", key.color)
        for key, gone, rows in zip(keys, absent, data.class_counts, strict=True)
    )


def _without_far_values(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A mask that drops the few values which would squeeze all others into a corner, but never a rare class."""
    ends = np.array([np.percentile(values[labels == label], [0.5, 99.5]) for label in np.unique(labels)])
    low, high = ends.min(), ends.max()
    reach = (high - low) / 2 or np.inf
    return (values >= low - reach) & (values <= high + reach)


def _histograms(values: np.ndarray, labels: np.ndarray, class_counts: np.ndarray) -> tuple[Layer, ...]:
    """The outline of a histogram for each class, on shared bins. Each begins and ends where its own values do."""
    present, sizes = np.unique(labels, return_counts=True)
    whole = bool((values == values.round()).all())
    width = tick_step(np.ptp(values), np.clip(2 * np.sqrt(sizes.min()), FEWEST_BINS, MOST_BINS), whole)
    margin = 0.5 if whole and width == 1 else 0  # a bin of one number is centred on it
    lines = []
    for label in present.tolist():
        members = values[labels == label]
        bins = np.floor(members / width + 1e-4)  # 0.3 is stored as a little less, and belongs to the bin from 0.3
        shares = 100 * np.bincount((bins - bins.min()).astype(np.intp)) / class_counts[label]
        edges = (bins.min() + np.arange(len(shares) + 1)) * width - margin
        edges = edges.clip(members.min() - margin, members.max() + margin)
        lines.append(Line(edges.repeat(2), np.pad(shares.repeat(2), 1), class_color(label)))
    return tuple(lines)
