"""A plot's layers as pyqtgraph items."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from featurelens.presenting.charts.kinds import (
    Arrows,
    Columns,
    Guide,
    Layer,
    Line,
    Overlay,
    Points,
    Rings,
    Span,
    Whiskers,
)
from featurelens.presenting.charts.raster import rasterize
from featurelens_gui import theme
from featurelens_gui.plots.pictures import to_image
from featurelens_gui.plots.sketch import OverlayItem, ViewItem


class CloudItem(ViewItem):
    """Points drawn as one image, at the screen's own pixels, anew whenever the view changes."""

    def __init__(self, points: Points) -> None:
        super().__init__()
        self.points = points
        self._drawn: tuple[Any, Any] = (None, None)

    def dataBounds(self, axis: int, frac: float = 1.0, orthoRange: Any = None) -> tuple[None, None]:
        return None, None  # the chart's axes set the range

    def paint(self, painter: QPainter, *_: Any) -> None:
        view, ratio = self.getViewBox(), painter.device().devicePixelRatioF()
        area = painter.transform().mapRect(view.viewRect())
        x, y = view.viewRange()
        key = (tuple(x), tuple(y), round(area.width() * ratio), round(area.height() * ratio))
        if min(key[2:]) < 1:
            return
        if key != self._drawn[0]:
            self._drawn = (key, to_image(rasterize(self.points, *key, ratio, view.zoom())))
        painter.resetTransform()
        painter.drawImage(QRectF(area.topLeft().toPoint(), area.size().toSize()), self._drawn[1])


def line_pen(color: str, width: float, dashed: bool = False) -> QPen:
    """pyqtgraph's widths are in the screen's own pixels, which are finer on a dense screen."""
    pen = QPen(theme.color(color), width * QGuiApplication.primaryScreen().devicePixelRatio())
    pen.setStyle(Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    pen.setCosmetic(True)
    return pen


def items_for(layer: Layer) -> list[Any]:
    match layer:
        case Points():
            return [CloudItem(layer)]
        case Overlay():
            return [OverlayItem(layer)]
        case Line():
            return _line(layer)
        case Whiskers():
            return _whiskers(layer)
        case Guide():
            pen = line_pen(layer.color, 1.2, dashed=not layer.handle)
            line = pg.InfiniteLine(layer.value, 90 if layer.vertical else 0, pen)
            if layer.handle:
                line.addMarker("o", 0.98, 9)
            return [line]
        case Span():
            fill = theme.color("grid", 0.8)
            return [pg.LinearRegionItem((layer.start, layer.end), brush=fill, pen=pg.mkPen(None), movable=False)]
        case Columns():
            bases = 0 if layer.bases is None else layer.bases
            brush = theme.color(layer.color)
            return [
                pg.BarGraphItem(
                    x=layer.x, y0=bases, height=layer.heights, width=layer.width, brush=brush, pen=pg.mkPen(None)
                )
            ]
        case Rings():
            color = theme.color(layer.color)
            face = color if layer.filled else None
            rings = pg.ScatterPlotItem(pos=layer.xy, size=10, pen=pg.mkPen(color, width=1.1), brush=face)
            rings.setEnabled(False)  # or it would take the clicks on the points that it marks
            return [rings]
        case Arrows():
            return _arrows(layer)


def _line(line: Line) -> list[Any]:
    color, items = theme.color(line.color), []
    if line.band is not None and len(line.x) > 1:
        x, y = np.append(line.x, line.x[::-1]), np.append(line.y + line.band, (line.y - line.band)[::-1])
        band = QGraphicsPolygonItem(QPolygonF([QPointF(*point) for point in zip(x.tolist(), y.tolist(), strict=True)]))
        band.setBrush(theme.color(line.color, line.shade))
        band.setPen(pg.mkPen(None))
        items.append(band)
    pen = line_pen(line.color, 1.2 if line.dashed else 2, line.dashed)
    items.append(pg.PlotCurveItem(np.asarray(line.x, float), line.y, pen=pen, antialias=True))
    if line.dots:
        items.append(pg.ScatterPlotItem(line.x, line.y, size=5.5, pen=None, brush=color))
    return items


def _whiskers(layer: Whiskers) -> list[Any]:
    color, ends = theme.color(layer.color), np.column_stack([layer.low, layer.high]).ravel()
    return [
        pg.PlotCurveItem(layer.x.repeat(2), ends, connect="pairs", pen=line_pen(layer.color, 1.3), antialias=True),
        pg.ScatterPlotItem(layer.x, layer.y, size=7, pen=None, brush=color),
    ]


def _arrows(arrows: Arrows) -> list[Any]:
    ink, items = theme.color("ink"), []
    for tip, name, place in zip(arrows.tips, arrows.names, arrows.name_places(), strict=True):
        ends = np.array([arrows.origin, tip])
        items.append(pg.PlotCurveItem(ends[:, 0], ends[:, 1], pen=line_pen("ink", 1.5), antialias=True))
        items.append(pg.ScatterPlotItem(pos=ends[1:], size=6, pen=None, brush=ink))
        anchor = (-0.05 if tip[0] >= arrows.origin[0] else 1.05, 0.5)
        text = pg.TextItem(name, ink, anchor=anchor, fill=theme.color("paper", 0.7))
        text.setFont(theme.small_font())
        text.textItem.document().setDocumentMargin(1)
        text.setPos(*place)
        items.append(text)
    return items
