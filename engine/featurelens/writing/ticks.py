"""Ticks for matplotlib's axes as the window has them: round, at least two, and written out in full."""

from collections.abc import Sequence
from typing import Any

from matplotlib.ticker import Formatter, Locator

from featurelens.presenting.charts.axes import multiples, readable_step, round_ticks, tick_text

MOST_TICKS = 9
LETTER, LINE, GAP = 5.5, 22, 14  # points


class RoundTicks(Locator):
    """As many as have room for their labels."""

    def __init__(self, whole: bool) -> None:
        self._whole = whole

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        across, up = axis.axes.bbox.size * 72 / axis.axes.figure.dpi
        room = up / LINE
        if axis.axis_name == "x":
            letters = max((len(text) for _, text in round_ticks(low, high, MOST_TICKS)), default=1)
            room = across / (LETTER * letters + GAP)
        step = readable_step(low, high, min(room, MOST_TICKS), self._whole, margin=0)
        return multiples(step, low, high)


class TickTexts(Formatter):
    def format_ticks(self, values: list[float]) -> list[str]:
        step = values[1] - values[0] if len(values) > 1 else 1
        # The difference of two ticks can fall a hair short of the round step.
        return [self.fix_minus(tick_text(value, float(f"{step:.1g}"))) for value in values]
