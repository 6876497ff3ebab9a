"""Layers on two axes. Spots can be hovered, clicked and dragged over; a map can be zoomed, panned and lassoed."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QCursor, QFocusEvent, QKeyEvent, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from featurelens.presenting.charts.axes import fitted_limits
from featurelens.presenting.charts.kinds import Guide, Plot, Points, Spot
from featurelens_gui import theme
from featurelens_gui.plots.canvas import Canvas
from featurelens_gui.plots.layers import items_for, line_pen
from featurelens_gui.plots.scales import Scale
from featurelens_gui.widgets import column

HOVER_PIXELS = 9
RING_SHARE = 0.12  # of the view's shorter side


class _Move(NamedTuple):
    across: int = 0
    up: int = 0
    scale: float = 1.0


KEY_MOVES = {
    Qt.Key.Key_Right: _Move(across=1),
    Qt.Key.Key_Left: _Move(across=-1),
    Qt.Key.Key_Up: _Move(up=1),
    Qt.Key.Key_Down: _Move(up=-1),
    Qt.Key.Key_Plus: _Move(scale=0.8),
    Qt.Key.Key_Equal: _Move(scale=0.8),
    Qt.Key.Key_Minus: _Move(scale=1.25),
}


class _View(pg.ViewBox):
    """Passes the mouse to its canvas, and pans only where the canvas has no other use for a drag."""

    clicked = Signal(QPointF)
    dragged = Signal(QPointF, bool)
    doubled = Signal()

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.lassoing = False
        self.home: tuple[Any, Any] = ((0, 1), (0, 1))
        self._panning = False

    def zoom(self) -> float:
        spans = zip(self.home, self.viewRange(), strict=True)
        return float(max((home[1] - home[0]) / (now[1] - now[0]) for home, now in spans))

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        if self.mouseEnabled()[0]:
            super().wheelEvent(event, axis)
        else:
            event.ignore()  # so that the page scrolls

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        if event.double():
            self.doubled.emit()
        elif event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.mapToView(event.pos()))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.isStart():
            lasso = self.lassoing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._panning = self.mouseEnabled()[0] and not lasso
        if self._panning:
            super().mouseDragEvent(event, axis)
        else:
            event.accept()
            self.dragged.emit(self.mapToView(event.pos()), event.isFinish())


def _graphics(view: _View, left: Scale, bottom: Scale) -> pg.GraphicsView:
    """A view between two axes. pyqtgraph's own plot is slow to make, with its hidden menus and axes."""
    grid = pg.GraphicsLayout()
    grid.setContentsMargins(0, 6, 10, 4)  # the x axis hangs its name below itself, where underscores would be cut off
    grid.setSpacing(0)
    for item, place in ((left, (0, 0)), (view, (0, 1)), (bottom, (1, 1))):
        grid.addItem(item, *place)
    widget = pg.GraphicsView(background=None)
    widget.setCentralItem(grid)
    widget.setAntialiasing(True)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


class PlotCanvas(Canvas[Plot]):
    point_clicked = Signal(int)  # -1 for empty space
    point_hovered = Signal(int)
    lassoed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.view = _View()
        self._bottom, self._left = Scale("bottom", self.view), Scale("left", self.view)
        self.widget = _graphics(self.view, self._left, self._bottom)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setLayout(column(self.widget))
        self._items: list[Any] = []
        self._styled: Any = None
        self._zoomed = self._ringed = False
        self._outline: list[QPointF] = []
        self._lasso = QGraphicsPolygonItem()
        self._lasso.setZValue(1000)
        self.view.addItem(self._lasso, ignoreBounds=True)
        self.view.disableAutoRange()
        self.view.sigRangeChangedManually.connect(lambda: setattr(self, "_zoomed", True))
        self.view.sigResized.connect(self._fit)
        self.view.clicked.connect(self._click)
        self.view.dragged.connect(self._drag)
        self.view.doubled.connect(self.reset_zoom)
        self.widget.scene().sigMouseMoved.connect(self._hover)
        self.widget.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The scene would answer Qt's own request for a tooltip by hiding the one that hovering has shown."""
        return event.type() == QEvent.Type.ToolTip

    def set_chart(self, chart: Plot) -> None:
        self.chart = chart
        for item in self._items:
            self.view.removeItem(item)
        self._items = [item for layer in chart.layers for item in items_for(layer)]
        for depth, item in enumerate(self._items):
            item.setZValue(depth)
            self.view.addItem(item, ignoreBounds=True)
        style = (replace(chart.x, limits=None), replace(chart.y, limits=None), chart.equal, theme.color("ink").name())
        if style != self._styled:
            self._styled = style
            self.widget.setBackground(theme.color("paper"))
            self.view.setAspectLocked(chart.equal)
            self.view.setMouseEnabled(chart.equal, chart.equal)
            self._bottom.restyle(chart.x, grid=not chart.equal)
            self._left.restyle(chart.y, grid=not chart.equal)
        self._fit()

    def reset(self) -> None:
        super().reset()
        self._zoomed = False
        if self._ringed:
            self._drop_ring()

    def reset_zoom(self) -> None:
        self._zoomed = False
        self._fit()

    def shown(self) -> Plot | None:
        if self.chart is None or not self._zoomed:
            return self.chart
        x, y = map(tuple, self.view.viewRange())
        return replace(self.chart, x=replace(self.chart.x, limits=x), y=replace(self.chart.y, limits=y))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.chart:
            self.set_chart(self.chart)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.chart and self.chart.equal and key in (*KEY_MOVES, Qt.Key.Key_Home, Qt.Key.Key_Space):
            self._steer_map(key)
        elif self.chart and key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._step_handle(self.chart, KEY_MOVES[key].across)
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._drop_ring()
        super().focusOutEvent(event)

    def _steer_map(self, key: Qt.Key) -> None:
        """Space puts up a ring, the keyboard's lasso, which selects what is moved under it until Space comes again."""
        if key == Qt.Key.Key_Space:
            self._ringed = not self._ringed
        elif key == Qt.Key.Key_Home:
            self.reset_zoom()
        else:
            move, self._zoomed = KEY_MOVES[key], True
            step = self._ring_radius() / 2 if self._ringed else self.view.viewRect().height() / 10
            self.view.scaleBy((move.scale, move.scale))
            self.view.translateBy((move.across * step, move.up * step))
        if self._ringed and (points := self._points()):
            angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
            circle = np.column_stack([np.cos(angles), np.sin(angles)])
            ring = self.view.viewRect().center().toTuple() + self._ring_radius() * circle
            self._show_outline([QPointF(*corner) for corner in ring.tolist()])
            self.lassoed.emit(enclosed(points.xy, ring))
        else:
            self._drop_ring()

    def _ring_radius(self) -> float:
        return float(RING_SHARE * min(self.view.viewRect().width(), self.view.viewRect().height()))

    def _drop_ring(self) -> None:
        self._ringed = False
        self._show_outline([])

    def _step_handle(self, chart: Plot, across: int) -> None:
        for layer in chart.layers:
            if isinstance(layer, Guide) and layer.handle:
                beyond = [spot for spot in chart.spots if (spot.x - layer.value) * across > 1e-9]
                self._pick(min(beyond, key=lambda spot: across * spot.x, default=None))
                return

    def _fit(self) -> None:
        if self.chart:
            self._name_axes(self.chart)
            self.view.home = x, y = fitted_limits(self.chart)
            if not self._zoomed:
                self.view.setRange(xRange=x, yRange=y, padding=0)

    def _name_axes(self, chart: Plot) -> None:
        """A name that only repeats the title is left out."""
        self._bottom.show_name("" if chart.x.label == chart.title else chart.x.label, self.width() - 60)
        self._left.show_name(chart.y.label, self.height() - self._bottom.fixedHeight + 6)

    def _points(self) -> Points | None:
        return next((layer for layer in self.chart.layers if isinstance(layer, Points)), None) if self.chart else None

    def _nearest_point(self, place: QPointF, points: Points) -> int:
        distances = (((points.xy - place.toTuple()) / self.view.viewPixelSize()) ** 2).sum(axis=1)
        return int(distances.argmin()) if len(distances) and distances.min() <= HOVER_PIXELS**2 else -1

    def _nearest_spot(self, place: QPointF) -> Spot | None:
        return min(self.chart.spots, key=lambda spot: abs(spot.x - place.x()), default=None) if self.chart else None

    def _pick(self, spot: Spot | None) -> None:
        if spot and spot.pick is not None:
            self.picked.emit(spot.pick)

    def _hover(self, place: QPointF) -> None:
        inside, place = self.view.sceneBoundingRect().contains(place), self.view.mapSceneToView(place)
        if points := self._points():
            self.point_hovered.emit(self._nearest_point(place, points) if inside and not self._outline else -1)
        else:
            spot = self._nearest_spot(place) if inside else None
            self.describe(QCursor.pos(), spot.text if spot else "")

    def _click(self, place: QPointF) -> None:
        self.setFocus()
        if points := self._points():
            self.point_clicked.emit(self._nearest_point(place, points))
        else:
            self._pick(self._nearest_spot(place))

    def _drag(self, place: QPointF, finished: bool) -> None:
        if not (points := self._points()):
            self._pick(self._nearest_spot(place))
            return
        self._outline.append(place)
        if finished:
            outline, self._outline = np.array([point.toTuple() for point in self._outline]), []
            self.lassoed.emit(enclosed(points.xy, outline))
        self._show_outline(self._outline)

    def _show_outline(self, corners: list[QPointF]) -> None:
        self._lasso.setPen(line_pen("accent", 1.5))
        self._lasso.setBrush(theme.color("accent", 0.12))
        self._lasso.setPolygon(QPolygonF(corners))


def enclosed(xy: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Which points a closed outline holds: those from which a ray to the right crosses it an odd number of times."""
    order = np.argsort(xy[:, 1])
    x, y = xy[order].T
    inside = np.zeros(len(xy), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        level = slice(*np.searchsorted(y, sorted((y0, y1))))
        if y0 != y1:
            inside[order[level]] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return inside
