"""Remarks on how the data was read: those that matter in view, and the lesser ones folded behind their count."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from featurelens.base.spelling import without_flags
from featurelens.base.words import count
from featurelens_gui import theme
from featurelens_gui.widgets import STRETCH, box, button, column, label, row, say, scrolling

MOST_HEIGHT = 150


class RemarksList(QWidget):
    """As tall as its text, up to a height at which it scrolls."""

    def __init__(self) -> None:
        super().__init__()
        self.pressing, self.lesser = label(wrap=True), label(style="soft", wrap=True)
        self.more = button("", self._fold, "chevron-right", "flat")
        self.more.setAccessibleName("Notes on reading")
        self._open = False
        content = box(column(self.pressing, row(self.more, STRETCH), self.lesser, gap=4))
        self.setLayout(column(scrolling(content, lambda: MOST_HEIGHT)))
        self.show_remarks((), ())

    def show_remarks(self, pressing: Sequence[str], lesser: Sequence[str]) -> None:
        say(self.pressing, _bullets(pressing))
        self.lesser.setText(_bullets(lesser))
        self.more.setText(count(len(lesser), "more note" if pressing else "note"))
        self.more.setVisible(bool(lesser))
        self._arrange()

    def _fold(self) -> None:
        self._open = not self._open
        self._arrange()

    def _arrange(self) -> None:
        self.more.setIcon(theme.icon_before_text("chevron-down" if self._open else "chevron-right"))
        self.lesser.setVisible(self._open and bool(self.lesser.text()))


def _bullets(remarks: Sequence[str]) -> str:
    return "\n".join(f"•  {without_flags(remark)}" for remark in remarks)
