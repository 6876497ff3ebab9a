"""A grid of captioned images, as large as fits."""

import math

from PySide6.QtCore import QRectF
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent

from featurelens.presenting.charts.kinds import Gallery
from featurelens_gui import theme
from featurelens_gui.plots.canvas import Canvas, write
from featurelens_gui.plots.pictures import enlarged
from featurelens_gui.widgets import CENTRE

CAPTION = 18
GAP = 6


class GalleryCanvas(Canvas[Gallery]):
    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.chart:
            return
        with QPainter(self) as painter:
            places = self._places()
            room = abs(places[1].left() - places[0].left()) if len(places) > 1 else 0
            for place, image, caption in zip(places, self.chart.images, self.chart.captions, strict=True):
                side = round(max(place.width(), place.height()) * self.devicePixelRatioF())
                painter.drawImage(place, enlarged(image, max(side, 1)))
                width = max(room, place.width() + GAP)
                below = QRectF(place.center().x() - width / 2, place.bottom(), width, theme.scaled(CAPTION))
                write(painter, below, caption, CENTRE, "soft")

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        captions = zip(self._places(), self.chart.captions if self.chart else (), strict=True)
        text = "".join(caption for place, caption in captions if place.contains(event.position()))
        self.describe(event.globalPosition().toPoint(), text)

    def _places(self) -> list[QRectF]:
        if not self.chart:
            return []
        number, (tall, wide) = len(self.chart.images), self.chart.images[0].shape[:2]
        columns = self.chart.columns or self.chart.fitting_columns(self.width(), self.height())
        rows, caption = math.ceil(number / columns), theme.scaled(CAPTION)
        scale = max(min((self.width() / columns - GAP) / wide, (self.height() / rows - caption - 2) / tall), 1 / tall)
        width, height = round(scale * wide), round(scale * tall)
        captioned = max(map(self.fontMetrics().horizontalAdvance, self.chart.captions)) + 2 * GAP
        across, down = max(width + GAP, min(captioned, self.width() // columns)), height + caption + 2
        left, top = (self.width() - (columns - 1) * across - width) // 2, (self.height() - rows * down) // 2
        return [QRectF(left + at % columns * across, top + at // columns * down, width, height) for at in range(number)]
