"""Text that opens on request, under the button that asks for it."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton, QWidgetAction

from featurelens_gui import theme
from featurelens_gui.widgets import box, column, label, scrolling, with_menu, without_flags

WIDTH, MOST_HEIGHT = 420, 520


def with_notes(button: QPushButton, paragraphs: Callable[[], Sequence[str]]) -> QPushButton:
    def fill(menu: QMenu) -> None:
        text = label("\n\n".join(map(without_flags, filter(None, paragraphs()))), wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        content, width = box(column(text, margin=theme.GAP)), theme.scaled(WIDTH)
        area, action = scrolling(content), QWidgetAction(menu)
        action.setDefaultWidget(area)
        menu.addAction(action)
        menu.setAccessibleDescription(text.text())
        text.ensurePolished()
        area.setFixedSize(width, min(content.heightForWidth(width) + 2, MOST_HEIGHT))

    return with_menu(button, fill)
