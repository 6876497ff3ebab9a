"""Every numeric feature's change between two classes, against the evidence for it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from featurelens.base.threads import blocks
from featurelens.data.dataset import Dataset, Subset
from featurelens.data.dependence import design_effects
from featurelens.numerics.discoveries import q_values
from featurelens.presenting.cells import class_text, short_names
from featurelens.presenting.charts.axes import padded
from featurelens.presenting.charts.kinds import Axis, Guide, Key, Layer, Plot, Points, Rings
from featurelens.presenting.charts.overlays import Names
from featurelens.presenting.charts.palette import NO_VALUE, class_color, rgb

SIGNIFICANT = 0.05
FOLD, DIFFERENCE, STANDARDISED = "log₂ fold change", "Difference of means", "Difference of means in SD"
MANY_FEATURES = 100
LARGEST_LOG = 30
MOSTLY_POSITIVE = 1 / 3  # the largest share of negative values that can be noise around zero
MOST_NAMED = 12
BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Differences:
    """For each of `features`: the second class against the first, by `measure`. Lower means count as `floor`."""

    features: np.ndarray
    measure: str
    floor: float
    means: np.ndarray
    change: np.ndarray
    p: np.ndarray
    q: np.ndarray

    def table(self, data: Dataset) -> pd.DataFrame:
        change = {FOLD: "log2_fold_change", DIFFERENCE: "difference", STANDARDISED: "standardised_difference"}
        columns = {f"mean_{name}": means for name, means in zip(data.classes, self.means, strict=True)}
        columns |= {change[self.measure]: self.change, "p_value": self.p, "q_value": self.q}
        frame = pd.DataFrame({"feature": data.names(self.features), **columns})
        return frame.sort_values("p_value", kind="stable", ignore_index=True)


def differences(data: Dataset, logged: bool) -> Differences:
    """For two classes. The p-values are Student's, on the very values whose means are compared."""
    data = data.labelled() if data.groups is None else _by_group(data.labelled())
    means, rows, spread, negative = _summaries(data)
    features = np.flatnonzero(~data.is_text & (spread > 0) & ~np.isnan(means).any(axis=0))
    means, spread, negative = means[:, features], spread[features], negative[features]
    measure, floor = (FOLD, 0.0) if logged else _measure(data, features, means, negative)
    if logged or measure == DIFFERENCE:
        change = means[1] - means[0]
    elif measure == FOLD:
        change = np.log2(np.maximum(means[1], floor)) - np.log2(np.maximum(means[0], floor))
    else:
        change = (means[1] - means[0]) / spread
    p = _student((means[1] - means[0]) / spread, rows[:, features], design_effects(data)[features])
    return Differences(features, measure, floor, means, change, p, q_values(p))


def _student(apart: np.ndarray, rows: np.ndarray, dependence: np.ndarray) -> np.ndarray:
    """Two-sided, for means so many overall SDs `apart`. `dependence` rows are worth one independent row."""
    total = rows.sum(axis=0)
    explained = apart**2 * rows.prod(axis=0) / (total * (total - 1))
    freedom = np.maximum(total / dependence - 2, 0)
    return fdtrc(1, np.maximum(freedom, 1), freedom * explained / np.maximum(1 - explained, np.finfo(float).eps))


def volcano(data: Dataset, found: Differences, chosen: Subset) -> Plot:
    """Its points are the `found.features`, in order. The chosen are ringed, and named before the strongest others."""
    evidence = -np.log10(np.maximum(found.p, 1e-300))
    xy, significant = np.column_stack([found.change, evidence]), found.q < SIGNIFICANT
    side = np.where(significant, found.means.argmax(axis=0), 2)  # a change between two floored means is 0
    colors = (class_color(0), class_color(1), NO_VALUE)
    legend = [
        Key(f"Higher in {name} ({np.count_nonzero(side == at):,})", colors[at])
        for at, name in enumerate(short_names(data.classes, 30))
    ]
    layers: list[Layer] = [Guide(0, "muted", vertical=True)]
    if significant.any():
        cutoff = SIGNIFICANT * significant.mean()  # Benjamini and Hochberg's, on p
        layers.append(Guide(float(-np.log10(cutoff)), "soft"))
        legend.append(Key("q = 0.05", "soft", "dash"))
    shades = np.array([rgb(color) for color in colors])[side]
    # The significant ones again: a cloud of few points has larger dots, so they stand out of thousands.
    layers += [Points(xy, shades), Points(xy[significant], shades[significant])]
    is_chosen = np.isin(found.features, chosen)
    if 0 < is_chosen.sum() <= 50:
        layers.append(Rings(xy[is_chosen], "ink"))
        legend.append(Key("Chosen", "ink", "ring"))
    named = np.lexsort((found.p, ~is_chosen))[:MOST_NAMED]
    named = named[is_chosen[named] | significant[named]]
    layers.append(Names(xy[named], data.names(found.features[named]), crowd=xy))
    first, second = short_names(data.classes)[0], class_text(str(data.target), data.classes, 1)
    measure = found.measure
    if found.floor and found.floor > found.means.min():
        measure += f" (means floored at {found.floor:.3g})"
    return Plot(
        name="volcano",
        title=f"{second} against {first}" + ("" if data.groups is None else ", from each group's mean"),
        x=Axis(measure, limits=padded(np.append(found.change, -found.change), 0.08)),
        y=Axis("−log₁₀ p", limits=padded(np.append(evidence, 0))),
        layers=tuple(layers),
        legend=tuple(legend),
    )


def _by_group(data: Dataset) -> Dataset:
    """A row for each group in each class, with its means, since a subject's repeated rows are no further evidence."""
    means = pd.DataFrame(data.X, copy=False).groupby([data.labels, data.groups]).mean()
    X, y = np.where(data.is_text, 0, means.to_numpy()), means.index.get_level_values(0).to_numpy(float)
    return Dataset(X=X, features=data.features, y=y, classes=data.classes)


def _summaries(data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's mean and known rows in each class, its standard deviation, and its share of negative values."""
    means, spread, negative = np.zeros((2, data.n_features)), np.zeros(data.n_features), np.zeros(data.n_features)
    counts = np.zeros_like(means)
    members = np.array([data.labels == 0, data.labels == 1], float)
    for block in blocks(data.n_features, max(BLOCK_CELLS // data.n_rows, 1)):
        known, values = ~np.isnan(data.X[:, block]), np.nan_to_num(data.X[:, block].astype(float))
        rows = counts[:, block] = members @ known
        means[:, block] = members @ values / np.where(rows > 0, rows, np.nan)
        total = np.maximum(rows.sum(axis=0), 1)
        centred = (values - values.sum(axis=0) / total) * known
        spread[block] = np.hypot.reduce(centred, axis=0) / np.sqrt(np.maximum(total - 1, 1))
        negative[block] = (values < 0).sum(axis=0) / total
    return means, counts, np.where(data.varies, spread, 0), negative


def _measure(data: Dataset, features: np.ndarray, means: np.ndarray, negative: np.ndarray) -> tuple[str, float]:
    """How to state a change in values that were not logged here, and the floor of the means of a fold change.

    A ratio needs amounts. Many small values may be logs already, of which only the difference means anything.
    """
    many = len(features) >= MANY_FEATURES
    if many and np.abs(means).max() < LARGEST_LOG:
        return DIFFERENCE, 0.0
    if len(features) and not negative.any():
        return FOLD, float(means[means > 0].min())
    if many and negative.mean() < MOSTLY_POSITIVE:
        # Intensities less their background: the typical negative value is the size of the noise.
        sample = data.X[:1000, features]
        below = sample[sample < 0]
        return (FOLD, float(-np.median(below))) if len(below) else (STANDARDISED, 0.0)
    return STANDARDISED, 0.0
