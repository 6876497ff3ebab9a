"""The 3-D view: dragging or the arrow keys turn it, and its points answer the mouse as a map's do."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent

from featurelens.presenting.charts.space import Camera, Space, with_legend
from featurelens_gui import theme
from featurelens_gui.plots.plot import HOVER_PIXELS, enclosed
from featurelens_gui.plots.sketch import SketchCanvas

DEGREES_PER_PIXEL = 0.5
CLICK_PIXELS = 4
KEY_MOVES: dict[int, dict[str, float]] = {
    Qt.Key.Key_Left: {"turn": 6},
    Qt.Key.Key_Right: {"turn": -6},
    Qt.Key.Key_Up: {"tilt": -6},
    Qt.Key.Key_Down: {"tilt": 6},
    Qt.Key.Key_Plus: {"zoom": 1.25},
    Qt.Key.Key_Equal: {"zoom": 1.25},
    Qt.Key.Key_Minus: {"zoom": 0.8},
}


class SpaceCanvas(SketchCanvas[Space]):
    point_clicked = Signal(int)  # -1 for empty space
    point_hovered = Signal(int)
    lassoed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera()
        self.lassoing = False
        self._trail: list[QPointF] = []  # of the mouse since it was pressed
        self._outlining = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setAccessibleDescription("The arrow keys turn it, plus and minus zoom, and Home puts it back")

    def shown(self) -> Space | None:
        return self.chart and with_legend(replace(self.chart, camera=self.camera))

    def reset(self) -> None:
        super().reset()
        self.camera = Camera()

    def reset_zoom(self) -> None:
        self._look_from(Camera())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._outlining:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(theme.color("accent"), 1.5))
                painter.setBrush(theme.color("accent", 0.12))
                painter.drawPolygon(QPolygonF(self._trail))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := KEY_MOVES.get(event.key()):
            self._look_from(self.camera.moved(**move))
        elif event.key() == Qt.Key.Key_Home:
            self.reset_zoom()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._look_from(self.camera.moved(zoom=1.0015 ** event.angleDelta().y()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setFocus()
            self._trail = [event.position()]
            self._outlining = self.lassoing or bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._trail:
            self.point_hovered.emit(self._point_at(event.position()))
            return
        step = (event.position() - self._trail[-1]) * DEGREES_PER_PIXEL
        self._trail.append(event.position())
        self._look_from(self.camera if self._outlining else self.camera.moved(-step.x(), step.y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        trail, outlined = np.array([place.toTuple() for place in self._trail]), self._outlining
        self._trail, self._outlining = [], False
        if len(trail) and np.ptp(trail, axis=0).max() < CLICK_PIXELS:
            self.point_clicked.emit(self._point_at(event.position()))
        elif len(trail) and outlined:
            self.lassoed.emit(enclosed(self.seen()[:, :2], trail))
        self.update()

    def seen(self) -> np.ndarray:
        """Each row's pixels across and down, and its nearness."""
        chart = self.shown()
        return chart.seen(chart.xyz, self.width(), self.height()) if chart else np.zeros((0, 3))

    def _look_from(self, camera: Camera) -> None:
        self.camera = camera
        self.update()

    def _point_at(self, place: QPointF) -> int:
        """The front one of those under the pointer, or else the closest within reach."""
        across, down, nearness = self.seen().T
        gaps = np.maximum(np.hypot(across - place.x(), down - place.y()), 2)
        near = np.flatnonzero(gaps <= HOVER_PIXELS)
        return int(near[np.lexsort((-nearness[near], gaps[near]))[0]]) if len(near) else -1
