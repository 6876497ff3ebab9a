"""The list of runs. Ticked ones are compared, set side by side, or reported."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from featurelens.base.words import shorten
from featurelens.methods.method import Method
from featurelens.presenting.lookup import present
from featurelens.presenting.maps import MapPresentation
from featurelens.presenting.verdicts.headline import Headline
from featurelens.runs.comparison import Compare, comparable
from featurelens_gui import theme
from featurelens_gui.form import spelled
from featurelens_gui.views.maps import MOST_MAPS
from featurelens_gui.widgets import RIGHT, STRETCH, button, column, label, named, row, tip
from featurelens_gui.workspace import Entry, Workspace


class RunsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.items: dict[Entry, QTreeWidgetItem] = {}
        self.list = named(QTreeWidget(columnCount=2), "Runs")
        self.list.setToolTip("Tick runs to compare them, to set maps side by side, or to report them")
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemSelectionChanged.connect(self._show)
        self.list.itemChanged.connect(self._tick)
        remove = QAction("Remove this run", self.list, shortcut=QKeySequence(QKeySequence.StandardKey.Delete))
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        remove.triggered.connect(lambda: workspace.remove(workspace.current))
        self.list.addAction(remove)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.compare = button("Compare methods", self._compare, "git-compare-arrows")
        self.beside = button("Side by side", self._set_beside, "map")
        self.setLayout(column(row(label("RUNS", "section"), STRETCH, self.compare), self.beside, self.list, gap=4))
        workspace.listed.connect(self._rebuild)
        workspace.source_changed.connect(self._rebuild)
        workspace.chosen.connect(self._follow)
        workspace.updated.connect(self._describe)
        self._offer()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._rebuild()

    def _rebuild(self) -> None:
        """Items are kept where they can be: this may run inside one of their own signals."""
        with QSignalBlocker(self.list):
            for entry in [entry for entry in self.items if entry not in self._workspace.entries]:
                self.list.takeTopLevelItem(self.list.indexOfTopLevelItem(self.items.pop(entry)))
            for entry in self._workspace.entries:
                if entry not in self.items:
                    self.items[entry] = QTreeWidgetItem(self.list)
                    self.items[entry].setCheckState(0, Qt.CheckState.Unchecked)
        for entry in self.items:
            self._describe(entry)
        self._offer()

    def _describe(self, entry: Entry) -> None:
        if (item := self.items.get(entry)) is None:
            return
        answer = present(entry.run).headline() if entry.run else Headline("")
        names = [entry.method.title, *_changes(entry.method)]
        tips = [entry.method.title, *_settings(entry.method), f"Target: {entry.source.data.target or 'none'}"]
        tips += filter(None, [answer.text, answer.detail])
        colors = ("ink", "warning" if answer.warning else "soft")
        if entry.source is not self._workspace.source:
            names.append("earlier roles")
            tips.append("Made with other column roles. Click to go back to them.")
            colors = ("muted", "muted")
        with QSignalBlocker(self.list):
            item.setText(0, " · ".join(names))
            item.setText(1, _state(entry) or answer.brief)
            item.setTextAlignment(1, RIGHT)
            for position, color in enumerate(colors):
                item.setForeground(position, theme.color(color))
                item.setToolTip(position, tip("\n".join(tips)))

    def _follow(self) -> None:
        with QSignalBlocker(self.list):
            self.list.clearSelection()
            if self._workspace.current in self.items and not self._workspace.beside:
                self.list.setCurrentItem(self.items[self._workspace.current])

    def _show(self) -> None:
        for entry in [entry for entry, item in self.items.items() if item.isSelected()]:
            self._workspace.show(entry)

    def _tick(self) -> None:
        for entry, item in self.items.items():
            entry.ticked = item.checkState(0) == Qt.CheckState.Checked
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
        self.beside.setVisible(len(self._maps()) > 1)

    def _set_beside(self) -> None:
        self._workspace.show(self._maps()[0], self._maps())

    def _compare(self) -> None:
        methods = [entry.run.as_picked if entry.run else entry.method for entry in self._contenders()]
        self._workspace.propose(Compare.of(methods) if len(methods) > 1 else Compare())


def _state(entry: Entry) -> str:
    if entry.computing or entry.run is None:
        return "running…"
    return "" if entry.run.complete else "stopped"


def _settings(method: Method) -> Iterator[str]:
    for name, value in method.changed().items():
        declared = method.settings()[name]
        yield f"{declared.label}: {shorten(declared.format(value) if declared.kind is tuple else spelled(value), 30)}"


def _changes(method: Method) -> Iterator[str]:
    """The settings that tell a run from one with the defaults, in few words."""
    for name, value in method.changed().items():
        if isinstance(value, tuple):
            yield f"{len(value):,} {name}" if name in ("features", "methods") else f"{name} {len(value):,}"
        else:
            yield spelled(value) if isinstance(value, str) else f"{name}={method.settings()[name].format(value)}"
