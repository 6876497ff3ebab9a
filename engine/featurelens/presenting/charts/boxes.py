"""Box plots of features by class, with their points."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featurelens.base.words import fitting
from featurelens.data.dataset import Dataset
from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts.axes import padded, remark, round_ticks
from featurelens.presenting.charts.coloring import MOST_COLORS, class_legend
from featurelens.presenting.charts.kinds import Limits, Points
from featurelens.presenting.charts.palette import class_color, rgb
from featurelens.presenting.charts.sketch import (
    LINE,
    Box,
    Dots,
    Hit,
    Mark,
    Patch,
    Sketch,
    Strokes,
    Words,
    fitted,
    widest,
    width_of,
)

MOST_POINTS = 200  # in one box
MOST_BOXES = 24
WHISKER = 1.5  # interquartile ranges


class Spread(NamedTuple):
    """One class's values. The whiskers `low` and `high` are Tukey's; `points` may be fewer than `rows`."""

    label: int
    rows: int
    low: float
    first: float
    median: float
    third: float
    high: float
    points: np.ndarray


class Panel(NamedTuple):
    feature: str
    limits: Limits
    spreads: tuple[Spread, ...]
    rejected: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Boxes(Sketch):
    classes: tuple[str, ...]
    panels: tuple[Panel, ...]

    def marks(self, width: float, height: float) -> list[Mark]:
        marks: list[Mark] = []
        places, colors = [np.zeros((0, 2))], [np.zeros((0, 3), np.uint8)]
        for panel, box in zip(self.panels, self._boxes(width, height), strict=True):
            marks += self._axes(panel, box)
            step = box.width / len(self.classes)
            half = min(0.34 * step, 30)
            for spread in panel.spreads:
                x = box.left + (spread.label + 0.5) * step
                marks += _box(spread, x, half, panel.limits, box)
                jitter = np.random.default_rng(spread.label).uniform(-0.75, 0.75, len(spread.points))
                places.append(np.column_stack([x + half * jitter, _down(spread.points, panel.limits, box)]))
                colors.append(np.tile(rgb(class_color(spread.label)), (len(jitter), 1)))
        radius = 2.6 if max(map(len, places)) <= 40 and len(self.classes) <= 12 else 1.5
        # The medians and whiskers stay readable above a crowd of points.
        lines = [mark for mark in marks if isinstance(mark, Strokes) and mark.color != "grid"]
        dots = Dots(Points(np.vstack(places), np.vstack(colors)), radius)
        return [*(mark for mark in marks if mark not in lines), dots, *lines]

    def hit(self, x: float, y: float, width: float, height: float) -> Hit:
        for panel, box in zip(self.panels, self._boxes(width, height), strict=True):
            cell = box.cell(x, y, 1, len(self.classes))
            for spread in (spread for spread in panel.spreads if cell and spread.label == cell[1]):
                first, median, third = (cell_text(value, 4) for value in (spread.first, spread.median, spread.third))
                rows = f"{self.classes[spread.label]}, {spread.rows:,} rows"
                return Hit(f"{panel.feature}\n{rows}\nMedian {median}, quartiles {first} and {third}")
        return Hit()

    def _boxes(self, width: float, height: float) -> list[Box]:
        """The plotting area of each panel, in the grid that gives them the best shape."""
        number, wanted = len(self.panels), 0.5 + 0.17 * len(self.classes)
        fits = {n: min(width / n / wanted, height / math.ceil(number / n)) for n in range(1, number + 1)}
        columns = max(fits, key=lambda n: fits[n])
        across, down = width / columns, height / math.ceil(number / columns)
        left = max(widest([text for _, text in _ticks(panel.limits, down)], 70) for panel in self.panels) + 10
        size = max(across - left - 4, 1), max(down - 2 * LINE - 18, 1)
        return [Box(at % columns * across + left, at // columns * down + LINE + 8, *size) for at in range(number)]

    def _axes(self, panel: Panel, box: Box) -> list[Mark]:
        note = " (not chosen)" if panel.rejected else ""
        title = fitted(panel.feature, box.width + 8 - width_of(note)) + note
        marks: list[Mark] = [Words(box.left + box.width / 2, box.top - LINE / 2 - 3, title, "center")]
        for value, text in _ticks(panel.limits, box.height + 2 * LINE + 18):
            y = float(_down(np.array(value), panel.limits, box))
            marks.append(Strokes(np.array([[(box.left, y), (box.right, y)]]), "grid"))
            marks.append(Words(box.left - 4, y, text, "right", "soft"))
        step = box.width / len(self.classes)
        names = fitting(self.classes, lambda name: width_of(name) <= step)
        if max(map(width_of, names)) <= step:  # otherwise the legend names them
            for at, name in enumerate(names):
                marks.append(Words(box.left + (at + 0.5) * step, box.bottom + 8, name, "center", "soft"))
        return marks


def most_panels(data: Dataset) -> int:
    return min(max(MOST_BOXES // len(data.classes), 1), 6)


def boxes(data: Dataset, features: Sequence[int], unit: str = "", rejected: Collection[int] = ()) -> Boxes:
    """For numeric features of a dataset with classes."""
    assert data.y is not None
    classes, panels = data.classes[:MOST_COLORS], []
    members = [np.flatnonzero(data.y == label) for label in range(len(classes))]
    for feature in features:
        groups = [values[~np.isnan(values)] for values in (data.X[rows, feature].astype(float) for rows in members)]
        spreads = tuple(spread_of(label, values) for label, values in enumerate(groups) if len(values))
        limits = padded(np.concatenate([np.zeros(0), *(spread.points for spread in spreads)]))
        panels.append(Panel(data.features[feature], limits, spreads, feature in rejected))
    title = f"{unit or 'Values'} by {data.target}"
    if any(spread.rows > MOST_POINTS for panel in panels for spread in panel.spreads):
        title += f" (up to {MOST_POINTS} points a box)"
    legend = class_legend(classes)
    for panel in panels:
        if missing := sum(map(len, members)) - sum(spread.rows for spread in panel.spreads):
            legend += (remark(f"{panel.feature}: {missing:,} missing"),)
    size = (18, 12 if len(panels) > 3 else 8)
    return Boxes(name="boxes", title=title, classes=classes, panels=tuple(panels), legend=legend, size=size)


def spread_of(label: int, values: np.ndarray) -> Spread:
    values = np.sort(values)
    first, median, third = np.percentile(values, [25, 50, 75]).tolist()
    reach = WHISKER * (third - first)
    within = values[(values >= first - reach) & (values <= third + reach)]
    # Evenly spaced ranks keep the shape of a large class, and both its extremes.
    points = values[np.linspace(0, len(values) - 1, min(len(values), MOST_POINTS)).round().astype(int)]
    return Spread(label, len(values), min(within[0], first), first, median, third, max(within[-1], third), points)


def _down(values: np.ndarray, limits: Limits, box: Box) -> np.ndarray:
    return box.bottom - (values - limits[0]) / (limits[1] - limits[0]) * box.height


def _ticks(limits: Limits, height: float) -> tuple[tuple[float, str], ...]:
    return round_ticks(*limits, max(height / 28, 5))


def _box(spread: Spread, x: float, half: float, limits: Limits, box: Box) -> list[Mark]:
    levels = np.array([spread.low, spread.first, spread.median, spread.third, spread.high])
    low, first, median, third, high = _down(levels, limits, box).tolist()
    left, right = x - half, x + half
    outline = [[(left, y), (right, y)] for y in (first, third)] + [
        [(side, first), (side, third)] for side in (left, right)
    ]
    whiskers = [[(x, first), (x, low)], [(x, third), (x, high)]]
    return [
        Patch(Box(left, third, 2 * half, first - third), class_color(spread.label), 0.18),
        Strokes(np.array(outline + whiskers), "soft"),
        Strokes(np.array([[(left, median), (right, median)]]), "ink", 1.8),
    ]
