"""A heat map of samples by features, both ordered by likeness, under bars that show the samples' annotations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featurelens.base.words import count, fitting, shorten
from featurelens.data.dataset import Dataset
from featurelens.data.source import Source
from featurelens.presenting.annotations import Annotation, annotations
from featurelens.presenting.cells import amount_text, cell_text
from featurelens.presenting.charts.kinds import Key, Ramp
from featurelens.presenting.charts.palette import NO_VALUE, class_color, hex_color, rgb, shade
from featurelens.presenting.charts.sketch import Box, Cells, Hit, Mark, Sketch, Strokes, Words, fitted, widest, width_of

MOST_SAMPLES = 400
MOST_BARS = 4
MOST_KEYS = 12  # a bar of more levels is told by hovering
BAR, TREE, GAP = 12, 34, 3
SMALLEST_NAME = 10  # pixels between names
NAME_SHARE = 0.45  # of the width, at most
RAMP = Ramp("SD from the feature's mean", (-2.5, 2.5), "diverging")


class Tree(NamedTuple):
    """Leaves in `order`. `branches` is lines × 2 ends × (place along the leaves, height), both from 0 to 1."""

    order: np.ndarray
    branches: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustered(Sketch):
    """All in the order shown. `values` and `scores` are features × samples, and `bar_colors` bars × samples × 3."""

    features: tuple[str, ...]
    samples: tuple[str, ...]
    values: np.ndarray
    scores: np.ndarray
    bars: tuple[Annotation, ...]
    bar_colors: np.ndarray
    feature_branches: np.ndarray
    sample_branches: np.ndarray

    def marks(self, width: float, height: float) -> list[Mark]:
        grid, bars = self._boxes(width, height)
        above = self.sample_branches * (grid.width, 1 - TREE) + (grid.left, bars.top - GAP)
        beside = self.feature_branches[..., ::-1] * (1 - TREE, grid.height) + (grid.left - GAP, grid.top)
        marks: list[Mark] = [Cells(grid, shade(self.scores, RAMP.limits, RAMP.name))]
        marks += [Strokes(above, "soft", 0.9), Strokes(beside, "soft", 0.9)]
        room = width - grid.right - 5
        for at, bar in enumerate(self.bars):
            top = bars.top + at * BAR
            marks.append(Cells(Box(bars.left, top, bars.width, BAR - 2), self.bar_colors[at : at + 1]))
            marks.append(Words(grid.right + 5, top + BAR / 2 - 1, fitted(bar.name, room), color="soft"))
        down = grid.height / len(self.features)
        names = self._feature_names(width)
        for at in range(0, len(names), int(np.ceil(SMALLEST_NAME / down))):
            marks.append(Words(grid.right + 5, grid.top + (at + 0.5) * down, fitted(names[at], room)))
        if (below := height - grid.bottom - 4) > 1:
            across = grid.width / len(self.samples)
            for at, name in enumerate(self.samples):
                x = grid.left + (at + 0.5) * across
                marks.append(Words(x, grid.bottom + 4, fitted(name, below), "right", "soft", upright=True))
        return marks

    def hit(self, x: float, y: float, width: float, height: float) -> Hit:
        grid, bars = self._boxes(width, height)
        cell = grid.cell(x, y, *self.values.shape)
        if (under := cell or bars.cell(x, y, 1, len(self.samples))) is None:
            return Hit()
        lines = [self.samples[under[1]], *(f"{bar.name}: {bar.text(under[1])}" for bar in self.bars)]
        if cell:
            lines.append(f"{self.features[cell[0]]}: {cell_text(float(self.values[cell]), 4) or 'missing'}")
        return Hit("\n".join(lines))

    def _feature_names(self, width: float) -> list[str]:
        return fitting(self.features, lambda name: width_of(name) <= NAME_SHARE * width)

    def _boxes(self, width: float, height: float) -> tuple[Box, Box]:
        """Those of the values and of the bars. Samples are named where that costs no feature its name."""
        left, names = TREE + GAP, [*self._feature_names(width), *(bar.name for bar in self.bars)]
        wide = max(width - left - widest(names, NAME_SHARE * width) - 12, 1)
        bars = Box(left, TREE + GAP, wide, BAR * len(self.bars))
        tall = max(height - bars.bottom - GAP, 1)
        if wide >= SMALLEST_NAME * len(self.samples):
            below = widest(self.samples, 0.25 * height) + 6
            tall -= below if tall - below >= SMALLEST_NAME * len(self.features) else 0
        return Box(left, bars.bottom + GAP, wide, tall), bars


def clustered(source: Source, data: Dataset, features: Sequence[int], which: str) -> Clustered:
    """`data` has the source's rows, and `features` are numeric. `which` says what they are, for the title."""
    rows, title = np.arange(data.n_rows), f"{which} in {count(data.n_rows, 'row')}"
    if data.n_rows > MOST_SAMPLES:
        rows = np.sort(np.random.default_rng(0).choice(rows, MOST_SAMPLES, replace=False))
        title = f"{which} in {MOST_SAMPLES} of {data.n_rows:,} rows"
    values = data.X[np.ix_(rows, np.array(features))].T.astype(float)
    scores = _standardised(values)
    # Clipped as the colours are, or one wild value would make a cluster of its own.
    seen = np.clip(np.nan_to_num(scores), *RAMP.limits)
    down, across = tree(seen), tree(seen.T)
    rows, shown = rows[across.order], np.ix_(down.order, across.order)
    bars = tuple(Annotation(each.name, each.values[rows], each.levels) for each in annotations(source)[:MOST_BARS])
    bar_colors, legend = _bar_colors(bars, len(rows))
    if any(np.isnan(cells).any() for cells in (values, *(bar.values for bar in bars))):
        legend += (Key("Missing", NO_VALUE, "box"),)
    return Clustered(
        name="heat-map",
        title=title,
        features=tuple(data.names(np.array(features)[down.order])),
        samples=tuple(map(source.row_name, rows)),
        values=values[shown],
        scores=scores[shown],
        bars=bars,
        bar_colors=bar_colors,
        feature_branches=down.branches,
        sample_branches=across.branches,
        legend=legend,
        ramp=RAMP,
        size=(18 + widest(data.names(features), 380) / 45, 6 + 0.36 * max(len(features) + len(bars), 10)),
    )


def tree(points: np.ndarray) -> Tree:
    """Ward's clustering of the rows."""
    from scipy.cluster.hierarchy import leaves_list, linkage  # slow to import

    merges = linkage(points, "ward")
    order = leaves_list(merges)
    places = ((np.argsort(order) + 0.5) / len(order)).tolist()
    heights, branches = [0.0] * len(order), []
    for first, second, distance, _ in merges.tolist():
        height = distance / (merges[-1, 2] or 1)
        (a, from_a), (b, from_b) = ((places[int(child)], heights[int(child)]) for child in (first, second))
        branches += [[(a, from_a), (a, height)], [(a, height), (b, height)], [(b, height), (b, from_b)]]
        places.append((a + b) / 2)
        heights.append(height)
    return Tree(order, np.array(branches))


def _standardised(values: np.ndarray) -> np.ndarray:
    largest = np.fmax.reduce(np.abs(values), axis=1, keepdims=True)
    known = np.ma.masked_invalid(values / np.where(largest > 0, largest, 1))  # so that squares cannot overflow
    centred = known - known.mean(axis=1, keepdims=True)
    return np.ma.filled(centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-12), np.nan)


def _bar_colors(bars: tuple[Annotation, ...], samples: int) -> tuple[np.ndarray, tuple[Key, ...]]:
    """Each bar takes the colours that follow the last one's, so the target keeps those that it has everywhere."""
    colors, keys, used = np.zeros((len(bars), samples, 3), np.uint8), [], 0
    for at, bar in enumerate(bars):
        name = shorten(bar.name, 20)
        if bar.levels:
            own = [class_color(used + level) for level in range(len(bar.levels))]
            table = np.array([rgb(color) for color in (*own, NO_VALUE)])
            colors[at], used = table[np.nan_to_num(bar.values, nan=-1).astype(int)], used + len(own)
            if len(own) <= MOST_KEYS:
                keys += [Key(f"{name}: {level}", color, "box") for level, color in zip(bar.levels, own, strict=True)]
        else:
            low, high = float(np.fmin.reduce(bar.values)), float(np.fmax.reduce(bar.values))
            colors[at] = shade(bar.values, (low, high))
            ends = zip((low, high), shade(np.array([0.0, 1.0]), (0, 1)), strict=True)
            keys += [Key(f"{name}: {amount_text(end)}", hex_color(color), "box") for end, color in ends]
    return colors, tuple(keys)
