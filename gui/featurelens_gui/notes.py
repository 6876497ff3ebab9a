"""Text that opens on request, under the button that asks for it."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton, QWidgetAction

from featurelens.base.spelling import without_flags
from featurelens_gui import theme
from featurelens_gui.widgets import box, column, label, scrolling, with_menu

WIDTH, MOST_HEIGHT = 420, 520


def with_notes(button: QPushButton, paragraphs: Callable[[], Sequence[str]]) -> QPushButton:
    return with_menu(button, lambda menu: add_text(menu, "\n\n".join(map(without_flags, filter(None, paragraphs())))))


def add_text(menu: QMenu, text: str, most_height: int = MOST_HEIGHT) -> None:
    """Wrapped, and scrolling if it is long."""
    words = label(text, wrap=True)
    words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    content, width = box(column(words, margin=theme.GAP)), theme.scaled(WIDTH)
    area, action = scrolling(content), QWidgetAction(menu)
    action.setDefaultWidget(area)
    menu.addAction(action)
    menu.setAccessibleDescription(text)
    words.ensurePolished()
    area.setFixedSize(width, min(content.heightForWidth(width) + 2, most_height))
