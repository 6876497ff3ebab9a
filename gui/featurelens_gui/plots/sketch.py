"""Sketches and overlays on the screen."""

from typing import Any, TypeVar

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen

from featurelens.presenting.charts.kinds import Overlay
from featurelens.presenting.charts.raster import rasterize_dots
from featurelens.presenting.charts.sketch import Cells, Dots, Frame, Hit, Mark, Patch, Sketch, Strokes, Words
from featurelens_gui import theme
from featurelens_gui.plots.canvas import Canvas
from featurelens_gui.plots.pictures import to_image

Kind = TypeVar("Kind", bound=Sketch)

_SHARE_BEFORE = {"left": 0.0, "center": 0.5, "right": 1.0}


class SketchCanvas(Canvas[Kind]):
    def paintEvent(self, event: QPaintEvent) -> None:
        if chart := self.shown():
            with QPainter(self) as painter:
                paint_marks(painter, chart.marks(self.width(), self.height()), self.width(), self.height())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.describe(event.globalPosition().toPoint(), self._hit(event).text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (pick := self._hit(event).pick) is not None:
            self.picked.emit(pick)

    def _hit(self, event: QMouseEvent) -> Hit:
        chart, place = self.shown(), event.position()
        return chart.hit(place.x(), place.y(), self.width(), self.height()) if chart else Hit()


class ViewItem(pg.GraphicsObject):
    """It covers whatever part of the plot is in view, and draws itself in the screen's pixels."""

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()


class OverlayItem(ViewItem):
    def __init__(self, overlay: Overlay) -> None:
        super().__init__()
        self.overlay = overlay

    def paint(self, painter: QPainter, *_: Any) -> None:
        view = self.getViewBox()
        area = painter.transform().mapRect(view.viewRect())
        x, y = view.viewRange()
        painter.resetTransform()
        painter.translate(area.topLeft())
        painter.setFont(theme.small_font())
        marks = self.overlay.marks(Frame(x, y, area.width(), area.height()))
        paint_marks(painter, marks, area.width(), area.height())


def paint_marks(painter: QPainter, marks: list[Mark], width: float, height: float) -> None:
    ratio = painter.device().devicePixelRatioF()
    for mark in marks:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, isinstance(mark, Strokes))
        match mark:
            case Cells():
                painter.drawImage(QRectF(*mark.box), to_image(mark.colors))
            case Patch():
                painter.fillRect(QRectF(*mark.box), theme.color(mark.color, mark.opacity))
            case Strokes():
                _paint_strokes(painter, mark)
            case Words():
                _paint_words(painter, mark)
            case Dots():
                image = to_image(rasterize_dots(mark, width, height, ratio))
                image.setDevicePixelRatio(ratio)
                painter.drawImage(0, 0, image)


def _paint_strokes(painter: QPainter, strokes: Strokes) -> None:
    pen = QPen(theme.color(strokes.color, strokes.opacity), strokes.width, c=Qt.PenCapStyle.RoundCap)
    pen.setCosmetic(strokes.width < 1)  # Qt's quick way, for the thousands of lines of a graph
    x, y = strokes.ends.reshape(-1, 2).astype(float).T
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawPath(pg.arrayToQPath(x, y, connect="pairs"))


def _paint_words(painter: QPainter, words: Words) -> None:
    metrics = painter.fontMetrics()
    start = -_SHARE_BEFORE[words.side] * metrics.horizontalAdvance(words.text)
    painter.save()
    painter.translate(words.x, words.y)
    painter.rotate(-90 if words.upright else 0)
    painter.setPen(theme.color(words.color))
    painter.drawText(QPointF(start, metrics.capHeight() / 2), words.text)
    painter.restore()
