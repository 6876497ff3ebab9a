"""What every widget that draws a chart has in common."""

from typing import Generic, TypeVar

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QToolTip, QWidget

from featurelens.presenting.charts.kinds import Chart
from featurelens_gui import theme
from featurelens_gui.widgets import tip

Kind = TypeVar("Kind", bound=Chart)


class Canvas(QWidget, Generic[Kind]):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.chart: Kind | None = None
        self.setMouseTracking(True)
        self.setFont(theme.small_font())
        self.setMinimumSize(120, 80)

    def set_chart(self, chart: Kind) -> None:
        self.chart = chart
        self.update()

    def reset(self) -> None:
        """Forget the zoom or scroll: another run is about to be shown."""
        self.chart = None

    def shown(self) -> Kind | None:
        """The chart as far as it is in view."""
        return self.chart

    def describe(self, place: QPoint, text: str) -> None:
        """Name the thing under the pointer; with no text, stop doing so."""
        QToolTip.showText(place, tip(text), self)


def write(painter: QPainter, area: QRectF, text: str, align: Qt.AlignmentFlag, color: str = "ink") -> None:
    """One line, shortened in the middle to fit."""
    painter.setPen(theme.color(color))
    fitted = painter.fontMetrics().elidedText(
        " ".join(text.splitlines()), Qt.TextElideMode.ElideMiddle, int(area.width())
    )
    painter.drawText(area, align | Qt.TextFlag.TextDontClip, fitted)
