"""Labels that stay on one line, whatever they have to say."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent

from featurelens_gui.widgets import Elided

BETWEEN = "\u2002·\u2002"  # between en spaces
SMALLEST = 0.8  # of a heading's own size


class Heading(Elided):
    """It becomes a little smaller before it shortens itself."""

    def paintEvent(self, event: QPaintEvent) -> None:
        font = self.font()
        room = 0.97 * self.width() / max(self.fontMetrics().horizontalAdvance(self.text()), 1)
        font.setPixelSize(int(self.fontInfo().pixelSize() * min(max(room, SMALLEST), 1)))
        text = QFontMetrics(font).elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width())
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(self.rect(), self.alignment(), text)


class Parts(Elided):
    """As many whole parts as fit. If they are `counted`, it ends with how many more there are."""

    def __init__(self, where: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        """A first part that is too long is cut `where`."""
        super().__init__()
        self._where = where
        self._parts: Sequence[str] = ()
        self._counted = False

    def show_parts(self, parts: Sequence[str], counted: bool = False) -> None:
        self._parts, self._counted = parts, counted
        self.setText(BETWEEN.join(parts[:40]))
        self.update()

    def visible_text(self) -> str:
        metrics, text, rest = self.fontMetrics(), "", ""
        for shown in range(1, len(self._parts) + 1):
            longer, more = " ".join(BETWEEN.join(self._parts[:shown]).splitlines()), len(self._parts) - shown
            ending = f"{BETWEEN}+{more:,}" if more and self._counted else ""
            if text and metrics.horizontalAdvance(longer + ending) > self.width():
                break
            text, rest = longer, ending
        return metrics.elidedText(text, self._where, self.width() - metrics.horizontalAdvance(rest) + 1) + rest

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), self.visible_text())
