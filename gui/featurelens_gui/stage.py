"""Showing results to an audience: one plot that fills the window."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from featurelens_gui.plots.card import Card
from featurelens_gui.views.page import Page


class Stage(QObject):
    """The plot stays a child of its page, which goes on updating it. A stand-in keeps its place in the layout."""

    changed = Signal()

    def __init__(self, window: QWidget, surroundings: Sequence[QWidget]) -> None:
        """The `surroundings` are hidden while a plot is on the stage."""
        super().__init__(window)
        self._surroundings = surroundings
        self._hidden: list[QWidget] = []
        self._shown: tuple[Card, QWidget] | None = None  # with its stand-in
        self._escape = QShortcut(Qt.Key.Key_Escape, window, self.leave)
        self._escape.setEnabled(False)

    @property
    def card(self) -> Card | None:
        return self._shown[0] if self._shown else None

    def watch(self, page: Page) -> None:
        for card in page.findChildren(Card):
            card.enlarge.clicked.connect(lambda _, card=card: self.toggle(page, card))

    def toggle(self, page: Page | None, card: Card | None = None) -> None:
        """Without a `card`, the one that has the keyboard or else the page's largest."""
        if self._shown:
            self.leave()
        elif page and (card := card or _foremost(page)):
            self._enter(page, card)

    def leave(self) -> None:
        if self._shown is None:
            return
        (card, stand_in), self._shown = self._shown, None
        page, wanted = card.parentWidget(), not card.isHidden()
        assert page is not None
        page.removeEventFilter(self)
        _exchange(stand_in, card)
        card.setVisible(wanted)
        stand_in.hide()
        stand_in.deleteLater()
        for widget in self._hidden:
            widget.show()
        self._announce(card)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self.card and event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.card.setGeometry(watched.rect())
        return False

    def _enter(self, page: Page, card: Card) -> None:
        self._shown = (card, stand_in := QWidget())
        _exchange(card, stand_in)
        card.setParent(page)
        card.setGeometry(page.rect())
        card.show()
        card.raise_()
        card.canvas.setFocus()
        page.installEventFilter(self)
        self._hidden = [widget for widget in self._surroundings if not widget.isHidden()]
        for widget in self._hidden:
            widget.hide()
        self._announce(card)

    def _announce(self, card: Card) -> None:
        card.enlarge.setChecked(self._shown is not None)
        self._escape.setEnabled(self._shown is not None)
        self.changed.emit()


def _foremost(page: Page) -> Card | None:
    cards, focus = [card for card in page.findChildren(Card) if card.canvas.isVisible()], QApplication.focusWidget()
    return max(cards, key=lambda card: (bool(focus and card.isAncestorOf(focus)), card.width()), default=None)


def _exchange(old: QWidget, new: QWidget) -> None:
    parent = old.parentWidget()
    layout = parent.layout() if parent else None
    assert layout is not None
    layout.replaceWidget(old, new)
