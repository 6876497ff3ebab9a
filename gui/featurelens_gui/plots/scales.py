"""A plot's axes on the screen: round ticks, and a name that fits."""

import html

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QTextOption

from featurelens.base.words import without_unit
from featurelens.presenting.charts.axes import readable_step, tick_text
from featurelens.presenting.charts.kinds import Axis
from featurelens_gui import theme

MOST_TICKS = 12


class Scale(pg.AxisItem):
    def __init__(self, side: str, view: pg.ViewBox) -> None:
        super().__init__(side, linkView=view)
        self._whole = False
        self._lines: list[str] | None = None
        self.enableAutoSIPrefix(False)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setZValue(-1000)
        self.label.document().setDefaultTextOption(QTextOption(Qt.AlignmentFlag.AlignHCenter))

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        low, high = sorted((low, high))
        room = theme.scaled(30)
        if self.orientation == "bottom":
            step = readable_step(low, high, MOST_TICKS, self._whole)
            widest = max(
                QFontMetrics(theme.small_font()).horizontalAdvance(tick_text(end, step)) for end in (low, high)
            )
            room = max(theme.scaled(48), widest + theme.scaled(16))
        return [(readable_step(low, high, min(size / room, MOST_TICKS), self._whole), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [tick_text(value, spacing) for value in values]

    def restyle(self, axis: Axis, grid: bool) -> None:
        self._whole, self._lines = axis.whole, None  # so that the name is set again, in this theme's colour
        self.setTicks(None if axis.ticks is None else [list(axis.ticks)])
        self.setStyle(
            tickFont=theme.small_font(), tickLength=0, tickAlpha=255, tickTextOffset=5, hideOverlappingLabels=False
        )
        self.setPen(theme.color("border"))
        self.setTickPen(theme.color("grid"))
        self.setTextPen(theme.color("soft"))
        self.setGrid(255 if grid else False)

    def show_name(self, name: str, length: int) -> None:
        """Within so many pixels. An upright name may take two lines."""
        metrics, upright = QFontMetrics(theme.small_font()), self.orientation == "left"
        lines = _fitted_lines(name, metrics, length, may_break=upright)
        if lines == self._lines:
            return
        self._lines = lines
        look = {"color": theme.color("soft").name(), "font-size": f"{theme.scaled(11)}px"}
        self.setLabel("<br>".join(map(html.escape, lines)), **look)
        self.label.setTextWidth(-1)
        self.label.setTextWidth(self.label.document().idealWidth())  # within which its lines are centred
        if not upright:
            self.setHeight(metrics.height() * (2 if name else 1) + 8)
        self.resizeEvent()  # which centres the name


def _fitted_lines(name: str, metrics: QFontMetrics, length: int, may_break: bool) -> list[str]:
    """Whole, on one line or two. Failing that, it loses its unit and then its middle."""
    words = name.split()
    halves = [[" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words))] if may_break else []
    halves.sort(key=lambda lines: max(map(len, lines)))
    for lines in ([name], *halves[:1]):
        if max(map(metrics.horizontalAdvance, lines)) <= length:
            return lines
    return [metrics.elidedText(without_unit(name), Qt.TextElideMode.ElideMiddle, length)]
