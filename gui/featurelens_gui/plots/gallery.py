"""A grid of captioned images, as large as fits."""

import math

from PySide6.QtCore import QRectF
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent

from featurelens.presenting.charts.kinds import Gallery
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
            for place, image, caption in zip(self._places(), self.chart.images, self.chart.captions, strict=True):
                side = round(max(place.width(), place.height()) * self.devicePixelRatioF())
                painter.drawImage(place, enlarged(image, max(side, 1)))
                below = QRectF(place.left() - GAP / 2, place.bottom(), place.width() + GAP, CAPTION)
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
        rows = math.ceil(number / columns)
        scale = max(min((self.width() / columns - GAP) / wide, (self.height() / rows - CAPTION - 2) / tall), 1 / tall)
        width, height = round(scale * wide), round(scale * tall)
        across, down = width + GAP, height + CAPTION + 2
        left, top = (self.width() - columns * across + GAP) // 2, (self.height() - rows * down) // 2
        return [QRectF(left + at % columns * across, top + at // columns * down, width, height) for at in range(number)]
