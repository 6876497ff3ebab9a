"""A row of figures, each under its name."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QToolTip

from featurelens.presenting.charts.performance import COLORS
from featurelens_gui import theme
from featurelens_gui.plots.canvas import write
from featurelens_gui.widgets import CENTRE, tip

SMALL, LARGE, MARGIN = 14, 19, 4


class Tile(NamedTuple):
    """Two values are in the colours of two sets of predictions. `tip` appears on hovering."""

    name: str
    values: Sequence[str]
    note: str = ""
    tip: str = ""


class Tiles(QFrame):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._small, self._large = theme.scaled(SMALL), theme.scaled(LARGE)
        self.tiles: Sequence[Tile] = ()
        self.setObjectName("card")
        self.setAccessibleName(name)
        self.setMouseTracking(True)

    def show_tiles(self, tiles: Sequence[Tile]) -> None:
        self.tiles = tiles
        self.setAccessibleDescription("; ".join(f"{tile.name} {' and '.join(tile.values)}" for tile in tiles))
        notes = self._small if any(tile.note for tile in tiles) else 0
        self.setFixedHeight(2 * MARGIN + self._small + self._large * max(len(tile.values) for tile in tiles) + notes)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = int(event.position().x() / self.width() * len(self.tiles))
        QToolTip.showText(
            event.globalPosition().toPoint(), tip(self.tiles[at].tip) if 0 <= at < len(self.tiles) else ""
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        width, large = self.width() / max(len(self.tiles), 1), theme.small_font(15)
        large.setBold(True)
        with QPainter(self) as painter:
            for at, tile in enumerate(self.tiles):
                painter.setFont(theme.small_font())
                write(painter, QRectF(at * width, MARGIN, width, self._small), tile.name, CENTRE, "soft")
                write(
                    painter,
                    QRectF(at * width, self.height() - MARGIN - self._small, width, self._small),
                    tile.note,
                    CENTRE,
                    "soft",
                )
                painter.setFont(large)
                for line, value in enumerate(tile.values):
                    color = COLORS[line] if len(tile.values) > 1 else "ink"
                    write(
                        painter,
                        QRectF(at * width, MARGIN + self._small + line * self._large, width, self._large),
                        value,
                        CENTRE,
                        color,
                    )
