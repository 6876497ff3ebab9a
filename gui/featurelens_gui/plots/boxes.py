"""Charts that are boxes with text in them: a confusion matrix and a tree."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen

from featurelens.base.words import fitting
from featurelens.presenting.charts.kinds import Branch, Branches, Confusion
from featurelens_gui import theme
from featurelens_gui.plots.canvas import Canvas, write
from featurelens_gui.widgets import CENTRE, RIGHT

LINE = 15
WIDEST_BOX = 170
NAME_SHARE = 0.3


class ConfusionCanvas(Canvas[Confusion]):
    def set_chart(self, chart: Confusion) -> None:
        super().set_chart(chart)
        self.setAccessibleDescription(
            f"{chart.count_text(np.trace(chart.counts))} of {chart.counts.sum():,.0f} rows are right"
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if (chart := self.chart) is None:
            return
        first, shares, classes = self._first_cell(), chart.shares, len(chart.names)
        measure = self.fontMetrics().horizontalAdvance
        names, headings = self._row_names(), fitting(chart.names, lambda name: measure(name) <= first.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            write(painter, QRectF(first.left(), 0, classes * first.width(), _line()), "Predicted", CENTRE, "soft")
            write(painter, QRectF(0, _line(), first.left() - 6, _line()), "Actual", RIGHT, "soft")
            for at in range(0, classes, 1 + int(theme.scaled(11) / first.height())):
                write(
                    painter,
                    QRectF(0, first.top() + at * first.height(), first.left() - 6, first.height()),
                    names[at],
                    RIGHT,
                )
            for at in range(classes if first.width() >= 24 else 0):
                heading = self.fontMetrics().elidedText(
                    headings[at], Qt.TextElideMode.ElideRight, int(first.width()) - 3
                )
                write(
                    painter,
                    QRectF(first.left() + at * first.width(), _line(), first.width() - 2, _line()),
                    heading,
                    CENTRE,
                )
            for (actual, called), rows in np.ndenumerate(chart.counts):
                cell = first.translated(called * first.width(), actual * first.height()).adjusted(0, 0, -1, -1)
                share = float(shares[actual, called])
                painter.fillRect(cell, theme.color("accent" if actual == called else "second", 0.04 + 0.6 * share**0.5))
                self._write_cell(painter, cell, chart.count_text(rows), share)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        text, first = "", self._first_cell()
        place = event.position() - first.topLeft()
        actual, called = int(place.y() // first.height()), int(place.x() // first.width())
        if (chart := self.chart) and 0 <= actual < len(chart.names) and 0 <= called < len(chart.names):
            number = chart.count_text(chart.counts[actual, called])
            rows = f"Rows: {number}, {chart.shares[actual, called]:.1%} of the class"
            text = f"Actual: {chart.names[actual]}\nPredicted: {chart.names[called]}\n{rows}"
        self.describe(event.globalPosition().toPoint(), text)

    def _write_cell(self, painter: QPainter, cell: QRectF, text: str, share: float) -> None:
        if cell.width() >= theme.scaled(70) and cell.height() >= theme.scaled(44):
            painter.setFont(theme.small_font(17))
            write(painter, cell.translated(0, -theme.scaled(8)), text, CENTRE)
            painter.setFont(self.font())
            write(painter, cell.translated(0, theme.scaled(11)), f"{share:.0%}", CENTRE)
        elif (
            share > 0
            and cell.height() >= theme.scaled(12)
            and self.fontMetrics().horizontalAdvance(text) < cell.width()
        ):
            write(painter, cell, text, CENTRE)

    def _row_names(self) -> list[str]:
        measure, room = self.fontMetrics().horizontalAdvance, NAME_SHARE * self.width() - 10
        return fitting(self.chart.names, lambda name: measure(name) <= room) if self.chart else [""]

    def _first_cell(self) -> QRectF:
        names = self._row_names()
        left = min(max(map(self.fontMetrics().horizontalAdvance, (*names, "Actual"))) + 10, NAME_SHARE * self.width())
        return QRectF(
            left, 2 * _line() + 2, (self.width() - left) / len(names), (self.height() - 2 * _line() - 2) / len(names)
        )


class BranchesCanvas(Canvas[Branches]):
    def set_chart(self, chart: Branches) -> None:
        super().set_chart(chart)
        self.setAccessibleDescription("; ".join(", ".join(box.lines) for box in chart.boxes))

    def paintEvent(self, event: QPaintEvent) -> None:
        if (chart := self.chart) is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for box in chart.boxes:
                area = self._area(box)
                if box.parent is not None:
                    _connect(painter, self._area(chart.boxes[box.parent]), area)
                painter.setPen(QPen(theme.color(box.color), 1.3))
                painter.setBrush(theme.color(box.color, 0.12))
                painter.drawRoundedRect(area, 5, 5)
                for at, line in enumerate(box.lines):
                    write(
                        painter,
                        QRectF(area.left() + 3, area.top() + 3 + at * _line(), area.width() - 6, _line()),
                        line,
                        CENTRE,
                    )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        under = [box for box in self.chart.boxes if self._area(box).contains(event.position())] if self.chart else []
        self.describe(event.globalPosition().toPoint(), "\n".join(under[0].lines) if under else "")

    def _area(self, box: Branch) -> QRectF:
        assert self.chart is not None
        width = min(box.room * self.width() - 5, WIDEST_BOX)
        level = min((self.height() - 3 * _line() - 10) / max(self.chart.levels - 1, 1), 130)
        return QRectF(box.x * self.width() - width / 2, 2 + box.depth * level, width, len(box.lines) * _line() + 6)


def _connect(painter: QPainter, parent: QRectF, child: QRectF) -> None:
    start, end, between = parent.center().x(), child.center().x(), (parent.bottom() + child.top()) / 2
    corners = [(start, parent.bottom()), (start, between), (end, between), (end, child.top())]
    painter.setPen(QPen(theme.color("muted"), 1.2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawPolyline([QPointF(*corner) for corner in corners])


def _line() -> int:
    return theme.scaled(LINE)
