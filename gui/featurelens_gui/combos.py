"""A drop-down that never cuts its text mid-letter, and that can be searched when it is long."""

from PySide6.QtCore import QModelIndex, QSortFilterProxyModel, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLineEdit,
    QListView,
    QStyle,
    QStyleOptionComboBox,
    QVBoxLayout,
)

from featurelens_gui import theme

MOST_UNSEARCHED = 16


class Combo(QComboBox):
    def showPopup(self) -> None:
        if self.count() > MOST_UNSEARCHED:
            SearchPopup(self).show()
        else:
            self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 16, theme.scaled(420)))
            super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control, part = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(control, option, part, self).width()
        option.currentText = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideMiddle, room)
        with QPainter(self) as painter:
            painter.setPen(self.palette().text().color())
            self.style().drawComplexControl(control, option, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)


class SearchPopup(QFrame):
    """Typing narrows the list, the arrow keys move in it, and Enter or a click chooses."""

    def __init__(self, combo: QComboBox) -> None:
        super().__init__(combo, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._combo, self._matches = combo, QSortFilterProxyModel(self)
        self._matches.setFilterCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._matches.setSourceModel(combo.model())
        self.search = QLineEdit(placeholderText="Search")
        self.search.setAccessibleName(f"Search: {combo.accessibleName()}")
        self.search.textChanged.connect(self._narrow)
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName(combo.accessibleName())
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setModel(self._matches)
        self.list.clicked.connect(self._choose)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.addWidget(self.search)
        layout.addWidget(self.list)
        self.resize(max(combo.width(), theme.scaled(280)), theme.scaled(340))
        corner, screen = combo.mapToGlobal(combo.rect().bottomLeft()), combo.screen().availableGeometry()
        self.move(min(corner.x(), screen.right() - self.width()), min(corner.y(), screen.bottom() - self.height()))
        self.list.setCurrentIndex(self._matches.index(combo.currentIndex(), 0))
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = Qt.Key
        if event.key() in (keys.Key_Return, keys.Key_Enter):
            self._choose(self.list.currentIndex())
        elif event.key() in (keys.Key_Up, keys.Key_Down, keys.Key_PageUp, keys.Key_PageDown):
            self.list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _narrow(self, text: str) -> None:
        """A name that is typed in full is the one meant, though longer ones that hold it may come first."""
        self._matches.setFilterFixedString(text)
        exact = self._combo.findText(text, Qt.MatchFlag.MatchFixedString)
        whole = self._matches.mapFromSource(self._combo.model().index(exact, 0))
        self.list.setCurrentIndex(whole if whole.isValid() else self._matches.index(0, 0))

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            position = self._matches.mapToSource(index).row()
            self.close()
            self._combo.setCurrentIndex(position)
            self._combo.activated.emit(position)
