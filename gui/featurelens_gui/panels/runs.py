"""The list of runs. Ticked ones are compared, set side by side, or reported."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from featurelens.presenting.lookup import present
from featurelens.presenting.maps import MapPresentation
from featurelens.presenting.verdicts.headline import Headline
from featurelens.runs.comparison import Compare, comparable
from featurelens_gui import theme
from featurelens_gui.run_names import default_name, name_of
from featurelens_gui.tables import Index
from featurelens_gui.views.maps import MOST_MAPS
from featurelens_gui.widgets import button, column, label, named, row, tip
from featurelens_gui.workspace import Entry, Workspace

SCORE, COLORS = Qt.ItemDataRole.AccessibleDescriptionRole, Qt.ItemDataRole.UserRole
TICK_WIDTH, PADDING = 28, 3


class _NameAndScore(QStyledItemDelegate):
    """The whole name, on as many lines as it takes, and below it the score."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self._name_area(index).height() + option.fontMetrics.height() + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        self.initStyleOption(option, index)
        option.text = ""
        self._view.style().drawControl(QStyle.ControlElement.CE_ItemViewItem, option, painter, self._view)
        name, (name_color, score_color) = self._name_area(index).translated(option.rect.topLeft()), index.data(COLORS)
        painter.setPen(theme.color(name_color))
        painter.setFont(option.font)
        painter.drawText(name, Qt.TextFlag.TextWordWrap, index.data())
        painter.setPen(theme.color(score_color))
        painter.setFont(theme.small_font())
        score = painter.fontMetrics().elidedText(index.data(SCORE), Qt.TextElideMode.ElideMiddle, name.width())
        painter.drawText(name.translated(0, name.height() + 1), Qt.TextFlag.TextSingleLine, score)

    def _name_area(self, index: Index) -> QRect:
        area = QRect(TICK_WIDTH, PADDING, self._view.viewport().width() - TICK_WIDTH - PADDING, 0)
        area.setHeight(self._view.fontMetrics().boundingRect(area, Qt.TextFlag.TextWordWrap, index.data()).height())
        return area


class RunsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.items: dict[Entry, QListWidgetItem] = {}
        self.list = named(QListWidget(), "Runs")
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setItemDelegate(_NameAndScore(self.list))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setEditTriggers(QListWidget.EditTrigger.DoubleClicked)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.list.itemSelectionChanged.connect(self._show)
        self.list.itemChanged.connect(self._take_change)
        self._add_action("Rename", "F2", lambda: self.list.edit(self.list.currentIndex()))
        self._add_action("Remove", "Del", lambda: workspace.remove(workspace.current))
        self.compare, self.beside = button("Compare methods", self._compare), button("Side by side", self._set_beside)
        self.compare.setToolTip("Score the ticked runs, or else the usual methods, on the same folds")
        self.beside.setToolTip("Tick two to four maps first")
        self.setLayout(column(label("RUNS", "section"), self.list, row((self.compare, 1), self.beside, gap=4), gap=4))
        workspace.listed.connect(self._rebuild)
        workspace.source_changed.connect(self._rebuild)
        workspace.chosen.connect(self._follow)
        workspace.updated.connect(self._describe)
        self._offer()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self.list.doItemsLayout()

    def _add_action(self, title: str, keys: str, act: Callable[[], object]) -> None:
        action = QAction(title, self.list, shortcut=QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: act())
        self.list.addAction(action)

    def _rebuild(self) -> None:
        """Items are kept where they can be: this may run inside one of their own signals."""
        with QSignalBlocker(self.list):
            for entry in [entry for entry in self.items if entry not in self._workspace.entries]:
                self.list.takeItem(self.list.row(self.items.pop(entry)))
            for entry in self._workspace.entries:
                if entry not in self.items:
                    item = self.items[entry] = QListWidgetItem("", self.list)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setCheckState(Qt.CheckState.Unchecked)
        for entry in self.items:
            self._describe(entry)
        self._offer()

    def _describe(self, entry: Entry) -> None:
        if (item := self.items.get(entry)) is None:
            return
        answer, entries = present(entry.run).headline() if entry.run else Headline(""), self._workspace.entries
        verifying = entry.verifying and entry.run and not entry.run.verified and present(entry.run).selected()
        tips = [default_name(entry, entries), answer.text]
        colors = ["ink", "warning" if answer.warning else "soft"]
        if entry.source is not self._workspace.source:
            tips.append("Made with other roles or preparation. Click to go back to them.")
            colors = ["muted", "muted"]
        with QSignalBlocker(self.list):
            item.setText(name_of(entry, entries))
            if not self.list.isPersistentEditorOpen(item):  # any change to an item resets what is being typed
                item.setData(SCORE, entry.state or ("verifying…" if verifying else answer.brief))
                item.setData(COLORS, colors)
                item.setToolTip(tip("\n".join(filter(None, tips))))

    def _follow(self) -> None:
        workspace = self._workspace
        with QSignalBlocker(self.list):
            self.list.clearSelection()
            if workspace.current in self.items and not (workspace.beside or workspace.browsing):
                self.list.setCurrentItem(self.items[workspace.current])

    def _show(self) -> None:
        for entry in [entry for entry, item in self.items.items() if item.isSelected()]:
            self._workspace.show(entry)

    def _take_change(self, changed: QListWidgetItem) -> None:
        entry = next(entry for entry, item in self.items.items() if item is changed)
        entry.ticked = changed.checkState() == Qt.CheckState.Checked
        if changed.text() != name_of(entry, self._workspace.entries):
            self._workspace.rename(entry, changed.text().strip())
        self._offer()

    def _ticked(self) -> list[Entry]:
        return [entry for entry in self.items if entry.ticked]

    def _maps(self) -> list[Entry]:
        here = [entry for entry in self._ticked() if entry.source is self._workspace.source]
        return [entry for entry in here if entry.run and isinstance(present(entry.run), MapPresentation)][:MOST_MAPS]

    def _contenders(self) -> list[Entry]:
        return [entry for entry in self._ticked() if comparable(entry.method)]

    def _offer(self) -> None:
        ticked = len(self._contenders())
        self.compare.setText(f"Compare {ticked} ticked" if ticked > 1 else "Compare methods")
        self.beside.setEnabled(len(self._maps()) > 1)

    def _set_beside(self) -> None:
        self._workspace.show(self._maps()[0], self._maps())

    def _compare(self) -> None:
        methods = [entry.run.as_picked if entry.run else entry.method for entry in self._contenders()]
        self._workspace.propose(Compare.of(methods) if len(methods) > 1 else Compare())
