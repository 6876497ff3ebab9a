"""Charts of the features themselves: their distributions, their correlations, and their places on an image."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from featurelens.base.words import shorten
from featurelens.data.association import correlations
from featurelens.data.dataset import Dataset
from featurelens.presenting.charts.axes import padded
from featurelens.presenting.charts.coloring import MOST_COLORS, class_legend
from featurelens.presenting.charts.kinds import (
    Axis,
    Columns,
    Gallery,
    HeatMap,
    Key,
    Layer,
    Line,
    Plot,
    Points,
    Ramp,
)
from featurelens.presenting.charts.palette import LIGHT, class_color, picture, rgb, shade
from featurelens.runs.running import Run
from featurelens.scoring.selections import Ranking

MOST_IN_HEAT_MAP = 15
MOST_LEVELS = 8
BINS = 80


def distribution(data: Dataset, feature: int) -> Plot:
    """How a feature differs between the classes, or how the numeric target varies with it."""
    assert data.y is not None
    name, values, y = data.features[feature], data.X[:, feature], data.y
    known = ~np.isnan(y) & (~np.isnan(values) | (feature in data.levels))
    values, y = values[known].astype(float), y[known]
    x = Axis(name)
    if feature in data.levels or len(np.unique(values[:2000])) <= MOST_LEVELS >= len(np.unique(values)):
        values, names = _levels(values, data.levels.get(feature))
        x = Axis(
            name, tuple(enumerate(shorten(name, 48 // len(names)) for name in names)), limits=(-0.6, len(names) - 0.4)
        )

    if not data.classes:
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(y)) if x.ticks else 0
        cloud = Points(np.column_stack([values + jitter, y]), np.tile(rgb(LIGHT["accent"]), (len(y), 1)))
        x = x if x.limits else Axis(name, limits=padded(values))
        y_axis = Axis(str(data.target), limits=padded(y))
        return Plot(name="distribution", title=f"{data.target} against {name}", x=x, y=y_axis, layers=(cloud,))

    shown = y < MOST_COLORS
    values, labels = values[shown], y[shown].astype(np.intp)
    layers = _stacks(values.astype(np.intp), labels) if x.ticks else _densities(values, labels)
    y_axis = Axis("Rows" if x.ticks else "Share of the class (%)", whole=bool(x.ticks))
    return Plot(
        name="distribution", title=f"{name} by class", x=x, y=y_axis, layers=layers, legend=class_legend(data.classes)
    )


def heat_map(data: Dataset, features: tuple[int, ...]) -> HeatMap:
    """The redundancy that a ranking ignores."""
    top = np.array(features[:MOST_IN_HEAT_MAP], np.intp)
    values = correlations(data, top, top) if len(top) else np.zeros((0, 0))
    ramp = Ramp("Correlation", (-1, 1), "diverging")
    if data.is_text[top].any():  # a relation with categories has no sign, so none is shown with one
        values, ramp = np.abs(values), Ramp("Strength of relation", (0, 1), "sequential")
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


def _levels(values: np.ndarray, levels: tuple[str, ...] | None) -> tuple[np.ndarray, list[str]]:
    """Positions from 0 for the commonest values, in their own order, with the rest pooled last; and their names."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[: MOST_LEVELS - (len(distinct) > MOST_LEVELS)])
    names = ["missing" if np.isnan(v) else levels[int(v)] if levels else f"{v:.4g}" for v in distinct[common]]
    position = np.full(len(distinct), len(common))
    position[common] = np.arange(len(common))
    if len(common) < len(distinct):
        names.append("other")
    return position[codes].astype(float), names or [""]


def _stacks(levels: np.ndarray, labels: np.ndarray) -> tuple[Layer, ...]:
    counts = np.zeros((labels.max(initial=0) + 1, levels.max(initial=0) + 1))
    np.add.at(counts, (labels, levels), 1)
    bases = counts.cumsum(axis=0) - counts
    places = np.arange(counts.shape[1])
    return tuple(Columns(places, counts[c], class_color(c), bases[c], 0.7) for c in range(len(counts)))


def _densities(values: np.ndarray, labels: np.ndarray) -> tuple[Layer, ...]:
    """A histogram per class, smoothed by Silverman's rule."""
    edges = np.linspace(*padded(np.percentile(values, [0.2, 99.8]) if len(values) else values), BINS + 1)
    lines = []
    for label in np.unique(labels).tolist():
        members = values[labels == label]
        width = np.clip(0.9 * members.std() * len(members) ** -0.2 / (edges[1] - edges[0]), 1, BINS / 10)
        shares = gaussian_filter1d(100 * np.histogram(members, edges)[0] / len(members), width, mode="constant")
        lines.append(Line((edges[1:] + edges[:-1]) / 2, shares, class_color(label)))
    return tuple(lines)
