"""A chart's legend and colour bar, wrapped to the width that there is."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from featurelens.base.words import fitting
from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts.kinds import Key, Ramp
from featurelens.presenting.charts.palette import ramp_colors
from featurelens.presenting.charts.shapes import OUTLINES
from featurelens_gui import theme
from featurelens_gui.plots.canvas import write
from featurelens_gui.plots.pictures import to_image
from featurelens_gui.widgets import CENTRE, LEFT, RIGHT, tip

LINE = 17
MARK = 18
MOST_LINES = 7


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.keys: tuple[Key, ...] = ()
        self.ramp: Ramp | None = None
        self._places: list[QRectF] = []
        self._labels: list[str] = []
        self._line = theme.scaled(LINE)
        self.setFont(theme.small_font())
        self.setMouseTracking(True)
        self.setFixedHeight(0)

    def set_keys(self, keys: tuple[Key, ...], ramp: Ramp | None) -> None:
        if (keys, ramp) != (self.keys, self.ramp):
            self.keys, self.ramp = keys, ramp
            self.setAccessibleName("Legend: " + ", ".join(key.label for key in keys))
            self.arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        under = [at for at, place in enumerate(self._places) if place.contains(event.position())]
        names = [key.label for at in under for key in (self.keys[at:] if self._is_rest(at) else [self.keys[at]])]
        QToolTip.showText(event.globalPosition().toPoint(), tip("\n".join(names)), self)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.ramp:
                self._paint_ramp(painter, self.ramp)
            for at, (key, place) in enumerate(zip(self.keys, self._places, strict=False)):
                if self._is_rest(at):
                    write(painter, place, f"+{len(self.keys) - at}", LEFT, "soft")
                    break
                _paint_mark(painter, key, QPointF(place.left() + 7, place.center().y()))
                write(painter, place.adjusted(MARK, 0, 0, 0), self._labels[at], LEFT, "soft")

    def _is_rest(self, position: int) -> bool:
        return position == len(self._places) - 1 < len(self.keys) - 1

    def arrange(self) -> None:
        """With many entries, long names give way first; hovering shows them whole."""
        top = self._line if self.ramp else 0
        measure = self.fontMetrics().horizontalAdvance
        room = max(70, self.width() * 2 // max(len(self.keys), 1))
        self._labels = fitting([key.label for key in self.keys], lambda name: measure(name) <= room)
        widths = [measure(name) + MARK + 2 for name in self._labels]
        most = min(MOST_LINES, max(2, (self.parentWidget() or self).height() // (3 * self._line) - 1))
        for widest in (self.width(), 220, 150, 100, 70):
            self._places, x, line = [], 0, 0
            for width in (min(width, widest) for width in widths):
                if x and x + width > self.width():
                    x, line = 0, line + 1
                self._places.append(QRectF(x, top + line * self._line, width, self._line))
                x += width + 8
            if line < most:
                break
        else:  # the last place that fits stands for all the rest
            self._places = [place for place in self._places if place.top() < top + most * self._line]
        self.setFixedHeight(int(self._places[-1].bottom()) if self._places else top)
        self.update()

    def _paint_ramp(self, painter: QPainter, ramp: Ramp) -> None:
        measure = self.fontMetrics().horizontalAdvance
        low, high = (
            f"{limit:,.0f}" if 1e4 <= abs(limit) < 1e12 else cell_text(float(limit), 3) for limit in ramp.limits
        )
        ends = measure(low) + measure(high) + 24
        x = min(measure(ramp.label) + 2, self.width() - ends - 60)
        write(painter, QRectF(0, 0, x, self._line), ramp.label, LEFT, "soft")
        bar = QRectF(x + measure(low) + 16, 4, min(140, self.width() - x - ends), self._line - 8)
        write(painter, QRectF(x, 0, bar.left() - x - 4, self._line), low, RIGHT, "soft")
        painter.drawImage(bar, to_image(ramp_colors(ramp.name)[None]))
        write(painter, QRectF(bar.right() + 4, 0, measure(high) + 4, self._line), high, LEFT, "soft")


def _paint_mark(painter: QPainter, key: Key, centre: QPointF) -> None:
    color = theme.color(key.color)
    painter.setPen(QPen(color, 1.5))
    painter.setBrush(Qt.BrushStyle.NoBrush if key.mark in ("ring", "outline") else color)
    if key.mark in ("dot", "ring"):
        painter.drawEllipse(centre, 3.5, 3.5)
    elif key.mark in OUTLINES:
        painter.drawPolygon(QPolygonF([centre + QPointF(x, -y) * 3 for x, y in OUTLINES[key.mark].tolist()]))
    elif key.mark in ("box", "outline"):
        painter.drawRoundedRect(QRectF(centre.x() - 4, centre.y() - 4, 8, 8), 1, 1)
    elif key.mark == "star":
        write(painter, QRectF(centre.x() - 9, centre.y() - 8, 18, 16), "★", CENTRE, key.color)
    elif key.mark != "none":
        painter.setPen(QPen(color, 2) if key.mark == "line" else QPen(color, 1.2, Qt.PenStyle.DashLine))
        painter.drawLine(centre - QPointF(6, 0), centre + QPointF(6, 0))
