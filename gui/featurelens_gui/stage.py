"""Showing results to an audience: one plot that fills the window."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from featurelens_gui.plots.card import Card
from featurelens_gui.views.page import Page


class Stage(QObject):
    """The plot stays where it is on its page, which goes on updating it. The layouts around it are suspended."""

    changed = Signal()

    def __init__(self, window: QWidget, surroundings: Sequence[QWidget]) -> None:
        """The `surroundings` are hidden while a plot is on the stage."""
        super().__init__(window)
        self._surroundings = surroundings
        self._hidden: list[QWidget] = []
        self.card: Card | None = None
        self._nest: list[QWidget] = []  # from the page inwards to the plot
        self._escape = QShortcut(Qt.Key.Key_Escape, window, self.leave)
        self._escape.setEnabled(False)

    def watch(self, page: Page) -> None:
        for card in page.findChildren(Card):
            card.enlarge.clicked.connect(lambda _, card=card: self.toggle(page, card))

    def toggle(self, page: Page | None, card: Card | None = None) -> None:
        """Without a `card`, the one that has the keyboard or else the page's largest."""
        if self.card:
            self.leave()
        elif page and (card := card or _foremost(page)):
            self._enter(page, card)

    def leave(self) -> None:
        if card := self.card:
            self._nest[0].removeEventFilter(self)
            self._show(card, False)
            self._nest = []

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fill()
        return False

    def _enter(self, page: Page, card: Card) -> None:
        self._nest = [card]
        while self._nest[0] is not page and (parent := self._nest[0].parentWidget()):
            self._nest.insert(0, parent)
        self._hidden = [widget for widget in self._surroundings if not widget.isHidden()]
        page.installEventFilter(self)
        self._show(card, True)
        self._fill()
        card.canvas.setFocus()

    def _show(self, card: Card, alone: bool) -> None:
        self.card = card if alone else None
        for layout in filter(None, (widget.layout() for widget in self._nest[:-1])):
            layout.setEnabled(not alone)
            layout.invalidate()
        for widget in self._hidden:
            widget.setHidden(alone)
        card.enlarge.setChecked(alone)
        self._escape.setEnabled(alone)
        self.changed.emit()

    def _fill(self) -> None:
        for outer, inner in pairwise(self._nest):
            inner.setGeometry(outer.rect())
            inner.raise_()


def _foremost(page: Page) -> Card | None:
    cards, focus = [card for card in page.findChildren(Card) if card.canvas.isVisible()], QApplication.focusWidget()
    return max(cards, key=lambda card: (bool(focus and card.isAncestorOf(focus)), card.width()), default=None)
