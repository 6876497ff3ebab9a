"""Small widgets and layouts in the house style. Text is always plain, since any of it may be the user's."""

import html
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QMenuBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QStackedWidget,
    QStyle,
    QVBoxLayout,
    QWidget,
)

from featurelens_gui import theme
from featurelens_gui.combos import Combo

Widget = TypeVar("Widget", bound=QWidget)

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
STRETCH = 1
HANDLE = 14  # a slider's, as the style sheet has it
Item = QWidget | QLayout | int | tuple[QWidget | QLayout, int]


def tip(text: str) -> str:
    """Text for a tooltip, which Qt would otherwise read as markup."""
    return (
        text
        and f"<p style='white-space:{'pre' if len(text) < 90 or chr(10) in text else 'normal'}'>{html.escape(text)}</p>"
    )


def named(widget: Widget, name: str) -> Widget:
    """The widget, with the name that a screen reader gives it."""
    widget.setAccessibleName(name)
    return widget


def mnemonic_free(text: str) -> str:
    return text.replace("&", "&&")


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """`style` is a name in the style sheet."""
    widget = QLabel(text)
    widget.setObjectName(style)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    if wrap:
        widget.setWordWrap(True)
        widget.setMinimumWidth(1)  # a long word must not widen the panel
    return widget


def say(widget: QLabel, text: str) -> None:
    """Set a label's text, and hide it while there is none."""
    widget.setText(text)
    widget.setVisible(bool(text))


def restyle(widget: QWidget, style: str) -> None:
    if widget.objectName() != style:
        widget.setObjectName(style)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Elided(QLabel):
    """One line that shortens itself to fit, and shows all of itself on hovering."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__()
        self.setObjectName(style)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Slider(QSlider):
    """It jumps to where it is clicked, where Qt's own moves a page."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place, span = round(event.position().x()) - HANDLE // 2, self.width() - HANDLE
        self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), place, span))
        super().mousePressEvent(event)


class _SnugArea(QScrollArea):
    def __init__(self, most_height: Callable[[], int]) -> None:
        super().__init__()
        self._most_height = most_height
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        content = self.widget()
        assert content is not None
        return min(max(content.heightForWidth(width), content.minimumSizeHint().height()), self._most_height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest) and (content := self.widget()):
            # Once shown, a scroll bar would wrap text that fits to more lines, and so be needed.
            fits = max(content.heightForWidth(self.width()), content.minimumSizeHint().height()) <= self.height()
            policy = Qt.ScrollBarPolicy.ScrollBarAlwaysOff if fits else Qt.ScrollBarPolicy.ScrollBarAsNeeded
            self.setVerticalScrollBarPolicy(policy)
        return super().event(event)


class Views(QStackedWidget):
    """Widgets of which one shows at a time. The owner places the `buttons` that choose among them."""

    def __init__(self, views: dict[str, QWidget], chosen: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self._group = QButtonGroup(self)
        for position, (name, view) in enumerate(views.items()):
            self._group.addButton(toggle(name, checked=not position), position)
            self.addWidget(view)
        self.buttons = box(row(*self._group.buttons(), gap=2))
        self._group.idClicked.connect(self.setCurrentIndex)
        self._group.idClicked.connect(lambda: chosen())

    def turn_to(self, view: QWidget) -> None:
        self._group.button(self.indexOf(view)).setChecked(True)
        self.setCurrentWidget(view)

    def offer(self, position: int, name: str | None) -> None:
        """Name a view or, with None, withdraw it."""
        choice = self._group.button(position)
        choice.setVisible(name is not None)
        if name:
            choice.setText(name)
            choice.setAccessibleName(name)
        elif position == self.currentIndex():
            self._group.button(0).setChecked(True)
            self.setCurrentIndex(0)


def button(text: str, clicked: Callable[[], object] | None = None, icon: str = "", style: str = "") -> QPushButton:
    widget = QPushButton(mnemonic_free(text))
    widget.setObjectName(style)
    widget.setAccessibleName(text)
    widget.setAutoDefault(True)  # so that Enter presses it
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves no ring, on it or on the next when it hides
    if icon:
        widget.setIcon(theme.icon_before_text(icon))
        widget.setIconSize(theme.ICON_WITH_MARGIN)
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def toggle(text: str, clicked: Callable[[], object] | None = None, checked: bool = False) -> QPushButton:
    """A flat button that stays down."""
    widget = button(text, clicked, style="flat")
    widget.setCheckable(True)
    widget.setChecked(checked)
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # or the ring would stay on one that is no longer down
    return widget


def tool(name: str, icon: str, clicked: Callable[[], object] | None = None, toggles: bool = False) -> QPushButton:
    """A button with an icon alone. Its name is its tooltip."""
    widget = button("", clicked, style="flat")
    widget.setIcon(theme.icon(icon))
    widget.setCheckable(toggles)
    widget.setAccessibleName(name)
    widget.setToolTip(name)
    return widget


def with_menu(widget: QPushButton, fill: Callable[[QMenu], object]) -> QPushButton:
    """The button, with a menu that is filled anew each time it opens."""
    menu = QMenu(widget)
    refill_on_show(menu, fill)
    widget.setMenu(menu)
    widget.setProperty("menu", bool(widget.text()))
    return widget


def submenu(parent: QMenu | QMenuBar, title: str) -> QMenu:
    """Its parent owns it. PySide6 6.8 gives one made by `addMenu(title)` to an action's wrapper, which may be freed."""
    menu = QMenu(title, parent)
    parent.addMenu(menu)
    return menu


def refill_on_show(menu: QMenu, fill: Callable[[QMenu], object]) -> None:
    def refill() -> None:
        menu.clear()
        for old in menu.findChildren(QMenu):  # clearing leaves submenus, and all that their entries hold
            old.deleteLater()
        fill(menu)

    menu.aboutToShow.connect(refill)


def combo(name: str, chosen: Callable[[], object], items: Iterable[str] = ()) -> QComboBox:
    """A drop-down whose width does not follow its longest item. `chosen` is called for the user's choices only."""
    widget = Combo()
    widget.setAccessibleName(name)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(6)
    widget.setMaxVisibleItems(16)
    widget.view().setProperty("uniformItemSizes", True)
    widget.addItems(list(items))
    widget.activated.connect(lambda: chosen())
    return widget


def search_box(name: str, changed: Callable[[str], object]) -> QLineEdit:
    widget = QLineEdit()
    widget.setPlaceholderText("Search")
    widget.setAccessibleName(name)
    widget.setClearButtonEnabled(True)
    widget.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
    widget.textChanged.connect(changed)
    return widget


def row(*items: Item, margin: int = 0, gap: int = theme.GAP) -> QBoxLayout:
    """Items from left to right. A pair gives its item a stretch factor; a number alone is stretching space."""
    return _fill(QHBoxLayout(), items, margin, gap)


def column(*items: Item, margin: int = 0, gap: int = theme.GAP) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, margin, gap)


def grid() -> QGridLayout:
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(theme.GAP)
    return layout


def box(layout: QLayout, style: str = "plain") -> QFrame:
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def scrolling(content: QWidget, most_height: Callable[[], int] | None = None) -> QScrollArea:
    """With `most_height` it is only as tall as its content needs."""
    area = _SnugArea(most_height) if most_height else QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def chain_focus(*widgets: QWidget) -> None:
    """Let Tab go from the first to each of the others in turn. New widgets would come last in the window."""
    stops = [widgets[0], *(widget for widget in widgets[1:] if widget.focusPolicy() & Qt.FocusPolicy.TabFocus)]
    for before, after in pairwise(
        stop for stop in stops if not stop.focusProxy() and stop.window() is stops[0].window()
    ):
        QWidget.setTabOrder(before, after)


def empty(layout: QLayout) -> None:
    """Remove and delete a layout's widgets."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def _fill(layout: QBoxLayout, items: Iterable[Item], margin: int, gap: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if isinstance(part, int):
            layout.addStretch(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)
    return layout
