"""The list of methods. One that cannot run on this data is greyed, and says why."""

from functools import partial

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QWidget

from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens_gui import theme
from featurelens_gui.widgets import button, column, label, named, row, search_box, tip
from featurelens_gui.workspace import Workspace

PROMINENT = "automatic"  # the family for those who do not know which method to choose: a button above the list


class MethodsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.search, self.list = search_box("Search the methods", self._narrow), named(QListWidget(), "Methods")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.items: dict[type[Method], QListWidgetItem] = {}
        self._headings: dict[str, QListWidgetItem] = {}
        self.buttons: dict[type[Method], QPushButton] = {}
        for method in catalog.methods().values():
            if method.family() == PROMINENT:
                self.buttons[method] = button(method.title, partial(workspace.choose, method), style="primary")
                self.buttons[method].setToolTip(tip(method.help()[0]))
            else:
                self._list(method)
        self.list.itemSelectionChanged.connect(self._choose)
        self.list.itemClicked.connect(lambda: self._choose() if workspace.beside else None)
        self.search.returnPressed.connect(self._choose_first)
        QShortcut(Qt.Key.Key_Down, self.search, self.list.setFocus).setContext(Qt.ShortcutContext.WidgetShortcut)
        self._none = label("No method matches.", "soft")
        head = row(label("METHODS", "section"), (self.search, 1), gap=theme.MARGIN)
        self.setLayout(column(*self.buttons.values(), column(head, self._none, self.list, gap=4)))
        self._none.hide()
        workspace.source_changed.connect(self._grey)
        workspace.source_changed.connect(self.search.clear)
        workspace.chosen.connect(self._follow)

    def _list(self, method: type[Method]) -> None:
        if method.family() not in self._headings:
            heading = self._headings[method.family()] = QListWidgetItem(catalog.FAMILIES[method.family()], self.list)
            font = theme.small_font()
            font.setBold(True)
            heading.setFont(font)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setSizeHint(QSize(0, 24))
            heading.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
        self.items[method] = QListWidgetItem(method.title, self.list)
        self.items[method].setSizeHint(QSize(0, 22))

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._grey()

    def _grey(self) -> None:
        for heading in self._headings.values():
            heading.setForeground(theme.color("accent"))
        source = self._workspace.source
        for method, item in self.items.items():
            reason = source and method().check(source.data)
            item.setForeground(theme.color("muted" if reason else "ink"))
            item.setToolTip(tip(reason or method.help()[0]))

    def _choose(self) -> None:
        for method, item in self.items.items():
            if item.isSelected() and self._workspace.source:
                self._workspace.choose(method)
                return

    def _choose_first(self) -> None:
        for item in [item for item in self.items.values() if not item.isHidden()][:1]:
            self.search.clear()
            self.list.setCurrentItem(item)

    def _follow(self) -> None:
        with QSignalBlocker(self.list):
            self.list.clearSelection()
            if (method := self._workspace.method) and (item := self.items.get(type(method))):
                self.list.setCurrentItem(item)

    def _narrow(self, text: str) -> None:
        for method, item in self.items.items():
            item.setHidden(
                text.lower() not in f"{method.title} {method.id()} {method.family()} {method.help()[0]}".lower()
            )
        for family, heading in self._headings.items():
            heading.setHidden(all(item.isHidden() for method, item in self.items.items() if method.family() == family))
        self._none.setVisible(all(item.isHidden() for item in self.items.values()))
