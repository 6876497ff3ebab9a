"""The size of an exported figure. It stands apart so that a form can ask for it without importing matplotlib."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from featurelens.base.settings import Settings, setting
from featurelens.base.words import fitting, shorten
from featurelens.presenting.charts.kinds import Bars, Chart, Gallery, Grid, HeatMap, Panels, Plot
from featurelens.presenting.charts.sketch import width_of

CM = 1 / 2.54
FIGURE_FORMATS = ("png", "svg", "pdf")
LONGEST_NAME, MOST_WHOLE_LABELS = 70, 8
KEY_WIDTH, CM_PER_PIXEL = 0.96, 0.0285  # of a legend: a mark with its gaps, and `width_of` in its larger type


@dataclass(frozen=True, kw_only=True)
class FigureSize(Settings):
    width: float = setting(16.0, "Width (cm)", "The figure's width.", low=6, high=60)
    height: float = setting(11.0, "Height (cm)", "The figure's height.", low=4, high=60)
    dpi: int = setting(
        300, "Resolution (dpi)", "Pixels per inch, for PNG and for pictures inside a figure.", low=50, high=600
    )

    @classmethod
    def fitting(cls, chart: Chart, dpi: int = 300) -> Self:
        """A size at which the chart's labels and legend are whole."""
        width, height = chart.size or _usual_size(chart)
        height += 0.5 * legend_layout(chart, width).rows
        return cls(width=round(width, 1), height=round(min(max(height, 4), 60), 1), dpi=dpi)


class LegendLayout(NamedTuple):
    labels: list[str]
    rows: int
    columns: int


def legend_layout(chart: Chart, width: float) -> LegendLayout:
    """Many long labels lose the words that they share, or the legend would be larger than its chart."""
    labels = [key.label for key in chart.legend]
    if len(labels) > MOST_WHOLE_LABELS:
        labels = fitting(labels, lambda label: len(label) <= 30)
    labels = [shorten(label, LONGEST_NAME) for label in labels]
    entries = np.array([KEY_WIDTH + CM_PER_PIXEL * width_of(label) for label in labels])
    for rows in range(1, len(labels)):
        columns = math.ceil(len(labels) / rows)
        if sum(column.max() for column in np.array_split(entries, columns)) < width - 0.3:
            return LegendLayout(labels, rows, columns)
    return LegendLayout(labels, len(labels), 1)


def row_heights(grid: Grid) -> list[float]:
    """In cm. A row grows until each of its bars has room for its name."""
    bars = [max(len(chart.bars) if isinstance(chart, Bars) else 0 for chart in row) for row in grid.rows]
    return [max(5.8, 1.8 + 0.36 * most) for most in bars]


def _usual_size(chart: Chart) -> tuple[float, float]:
    match chart:
        case Plot(equal=True):
            return 16, 13
        case Bars(bars=bars, window=(first, end)):
            text = max((len(bar.text) for bar in bars), default=0) if chart.dots else 0
            beyond = _longest(bar.name for bar in bars[first:end]) + text - 36
            return 16 + max(beyond, 0) / 6, 2.6 + 0.42 * max(end - first, 4)
        case HeatMap(names=names):
            side, room = 4 + 0.6 * max(len(names), 4), _longest(names) / 6
            return max(side + room + 2.5, 12), side + 0.7 * room
        case Gallery(images=images):
            columns, (tall, wide) = chart.columns or chart.fitting_columns(4, 3), images[0].shape[:2]
            row = min(14.5 / columns, 6) * tall / wide + 0.5
            return min(16, 3.5 + 4 * columns), 1.5 + math.ceil(len(images) / columns) * row
        case Grid():
            return max(8.5 * chart.columns, 12), (1 if chart.title else 0) + sum(row_heights(chart))
        case Panels(plots=plots):
            return 22, 1 + 9 * math.ceil(len(plots) / 2)
    return 16, 9


def _longest(names: Iterable[str]) -> int:
    return min(max(map(len, names), default=0), LONGEST_NAME)
