"""A row of figures, each under its name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QToolTip

from featurelens.presenting.charts.performance import COLORS
from featurelens_gui import theme
from featurelens_gui.plots.canvas import write
from featurelens_gui.widgets import CENTRE, tip

SMALL, LARGE, MARGIN = 14, 19, 4
PADDING = 12


class Tile(NamedTuple):
    """Two values are of two sets of predictions. `tip` appears on hovering.

    A tile without a name holds the names of those sets.
    """

    name: str
    values: Sequence[str]
    note: str = ""
    tip: str = ""


class Tiles(QFrame):
    """Each is as wide as its text needs. Where the notes do not fit, they are left to the tips."""

    def __init__(self, name: str, colored: bool = True) -> None:
        super().__init__()
        self.colors = COLORS if colored else ("ink", "ink")
        self._small, self._large = theme.scaled(SMALL), theme.scaled(LARGE)
        self.tiles: Sequence[Tile] = ()
        self.setObjectName("card")
        self.setAccessibleName(name)
        self.setMouseTracking(True)

    def show_tiles(self, tiles: Sequence[Tile]) -> None:
        self.tiles = tiles
        self.setAccessibleDescription("; ".join(f"{tile.name} {' and '.join(tile.values)}" for tile in tiles))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        under = [tile for tile, area in zip(self.tiles, self.areas(), strict=True) if area.contains(event.position())]
        QToolTip.showText(event.globalPosition().toPoint(), tip(under[0].tip) if under else "")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        noted = self._shows_notes()
        with QPainter(self) as painter:
            for tile, area in zip(self.tiles, self.areas(), strict=True):
                line = QRectF(area.left(), MARGIN, area.width(), self._small)
                painter.setFont(theme.small_font())
                write(painter, line, tile.name, CENTRE, "soft")
                if noted:
                    write(painter, line.translated(0, self._small + self._large), tile.note, CENTRE, "soft")
                painter.setFont(_value_font(tile))
                line = QRectF(area.left(), line.bottom(), area.width(), self._large)
                for value, color in zip(tile.values, self.colors if len(tile.values) > 1 else ["ink"], strict=False):
                    write(painter, line, value, CENTRE, color)
                    line.translate(0, self._large)

    def areas(self) -> list[QRectF]:
        """Spare room is shared equally, and a lack of it is taken from the widest."""
        widths = self._widths(self._shows_notes())
        if not len(widths):
            return []
        spare = self.width() - widths.sum()
        if spare >= 0:
            widths += spare / len(widths)
        else:
            widths[widths.argmax()] = max(widths.max() + spare, np.median(widths))
            widths *= self.width() / widths.sum()
        lefts = np.cumsum(widths) - widths
        return [QRectF(left, 0, width, self.height()) for left, width in zip(lefts, widths, strict=True)]

    def _widths(self, noted: bool) -> np.ndarray:
        small, widths = QFontMetrics(theme.small_font()).horizontalAdvance, []
        for tile in self.tiles:
            values = map(QFontMetrics(_value_font(tile)).horizontalAdvance, tile.values)
            widths.append(max(small(tile.name), small(tile.note) if noted else 0, *values) + PADDING)
        return np.array(widths, float)

    def _shows_notes(self) -> bool:
        return any(tile.note for tile in self.tiles) and bool(self._widths(True).sum() <= self.width())

    def _fit(self) -> None:
        lines = max((len(tile.values) for tile in self.tiles), default=1)
        self.setFixedHeight(2 * MARGIN + self._small * (2 if self._shows_notes() else 1) + self._large * lines)
        self.update()


def _value_font(tile: Tile) -> QFont:
    font = theme.small_font(15 if tile.name else 12)
    font.setBold(bool(tile.name))
    return font
