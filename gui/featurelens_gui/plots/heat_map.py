"""A square matrix of colours, with its names."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent

from featurelens.base.words import fitting
from featurelens.presenting.charts.kinds import HeatMap
from featurelens.presenting.charts.palette import LIGHT
from featurelens_gui.plots.canvas import Canvas, write
from featurelens_gui.widgets import CENTRE, RIGHT


class HeatMapCanvas(Canvas[HeatMap]):
    """Rows are numbered and named; columns have only the numbers, so long names need no turning."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.chart or not self.chart.names:
            return
        with QPainter(self) as painter:
            room = self._cell(0, 0).left() - 24
            names = fitting(self.chart.names, lambda name: self.fontMetrics().horizontalAdvance(name) <= room)
            for row, name in enumerate(names):
                first = self._cell(row, 0)
                if row % (1 + int(10 / first.height())) == 0:
                    write(painter, QRectF(0, first.top(), first.left() - 24, first.height()), name, RIGHT)
                    write(
                        painter, QRectF(first.left() - 22, first.top(), 18, first.height()), str(row + 1), RIGHT, "soft"
                    )
                below = self._cell(len(self.chart.names), row)
                if row % (1 + int(14 / below.width())) == 0:
                    write(painter, QRectF(below.center().x() - 12, below.top(), 24, 16), str(row + 1), CENTRE, "soft")
                for column, color in enumerate(self.chart.colors[row].tolist()):
                    cell, value = first.translated(column * first.width(), 0), self.chart.values[row, column]
                    painter.fillRect(cell.adjusted(0, 0, -1, -1), QColor(*color))
                    if cell.width() >= 34 and cell.height() >= 14 and column != row:
                        write(painter, cell, f"{value:z.2f}", CENTRE, LIGHT["paper" if abs(value) > 0.8 else "ink"])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        text = ""
        if chart := self.chart:
            first = self._cell(0, 0)
            row = int(event.position().y() // first.height())
            column = int((event.position().x() - first.left()) // first.width())
            if 0 <= row < len(chart.names) and 0 <= column < len(chart.names):
                text = f"{chart.names[row]}\n{chart.names[column]}\n{chart.values[row, column]:.2f}"
        self.describe(event.globalPosition().toPoint(), text)

    def _cell(self, row: int, column: int) -> QRectF:
        names = self.chart.names if self.chart else ()
        left = min(max(map(self.fontMetrics().horizontalAdvance, names), default=0) + 28, 0.45 * self.width())
        width, height = (self.width() - left) / max(len(names), 1), min((self.height() - 16) / max(len(names), 1), 60)
        return QRectF(left + column * width, row * height, width, height)
