"""The size of an exported figure. It stands apart so that a form can ask for it without importing matplotlib."""

import math
from dataclasses import dataclass
from typing import Self

from featurelens.base.settings import Settings, setting
from featurelens.presenting.charts.kinds import Bars, Chart, Gallery, HeatMap, Panels, Plot

CM = 1 / 2.54
FIGURE_FORMATS = ("png", "svg", "pdf")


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
        width, height = 16.0, 13.0 if isinstance(chart, Plot) and chart.equal else 10.0
        if chart.size:
            width, height = chart.size
        elif isinstance(chart, Bars):
            width += max(0, min(max((len(bar.name) for bar in chart.bars), default=0), 70) - 30) / 6
            height = 3 + 0.45 * max(chart.window[1] - chart.window[0], 4)
        elif isinstance(chart, HeatMap):
            names = min(max(map(len, chart.names), default=0), 70) / 6
            width, height = 14 + names, 12 + 0.7 * names
        elif isinstance(chart, Gallery):
            columns = chart.columns or chart.fitting_columns(4, 3)
            tall, wide = chart.images[0].shape[:2]
            width = min(width, 3.5 + 4 * columns)
            height = 1.5 + math.ceil(len(chart.images) / columns) * (min(14.5 / columns, 6) * tall / wide + 0.5)
        elif isinstance(chart, Panels):
            width, height = 22.0, 1 + 9 * math.ceil(len(chart.plots) / 2)
        longest = max((min(len(key.label), 70) + 6 for key in chart.legend), default=0)
        height += 0.5 * math.ceil(len(chart.legend) / max(1, int(width * 5.6 / max(longest, 1))))
        return cls(width=round(width, 1), height=round(min(max(height, 4), 60), 1), dpi=dpi)
