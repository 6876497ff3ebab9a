"""The list of methods. One that cannot run on this data is greyed, and says why."""

from functools import partial

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QButtonGroup, QListWidget, QListWidgetItem, QPushButton, QWidget

from featurelens.data.dataset import Dataset
from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens_gui import theme
from featurelens_gui.widgets import button, column, label, named, row, search_box, tip, toggle
from featurelens_gui.workspace import Workspace

PROMINENT = "automatic"  # the family for those who do not know which method to choose: a button above the list
REDUCTIONS = "reductions"


def first_method(data: Dataset) -> type[Method]:
    """A map comes first for images, for data that can be drawn whole, and where there is nothing to predict."""
    automatic = catalog.find("auto")
    maps_first = data.image_shape or 1 < data.n_features <= 3 or automatic().check(data)
    return catalog.find("pca") if maps_first else automatic


class MethodsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.search, self.list = search_box("Search the methods", self._narrow), named(QListWidget(), "Methods")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.items: dict[type[Method], QListWidgetItem] = {}
        self._headings: dict[str, QListWidgetItem] = {}
        self._defaults = {method: method() for method in catalog.methods().values()}
        self.buttons: dict[type[Method], QPushButton] = {}
        for method in catalog.methods().values():
            if method.family() == PROMINENT:
                self.buttons[method] = button(method.title, partial(workspace.choose, method), style="featured")
                self.buttons[method].setToolTip(tip(method.help()[0]))
            else:
                self._list(method)
        self.search.removeAction(self.search.actions()[0])  # there is no room for its icon
        self.list.itemSelectionChanged.connect(self._choose)
        self.list.itemClicked.connect(lambda: self._choose() if workspace.beside else None)
        self.search.returnPressed.connect(self._choose_first)
        QShortcut(Qt.Key.Key_Down, self.search, self.list.setFocus).setContext(Qt.ShortcutContext.WidgetShortcut)
        self._none = label("No method matches.", "soft")
        self.select, self.reduce = toggle("Select", checked=True), toggle("Reduce")
        self.select.setToolTip("Keep some of the features")
        self.reduce.setToolTip("Combine the features into a few new ones, and draw maps")
        kinds = QButtonGroup(self)
        for kind in (self.select, self.reduce):
            kinds.addButton(kind)
            kind.clicked.connect(self.search.clear)
        self.reduce.toggled.connect(lambda: self._narrow(self.search.text()))
        head = row(self.select, self.reduce, (self.search, 1), gap=2)
        self.setLayout(column(*self.buttons.values(), column(head, self._none, self.list, gap=4)))
        self.fit_text()
        self._narrow("")
        workspace.source_changed.connect(self._grey)
        workspace.source_changed.connect(self.search.clear)
        workspace.source_changed.connect(self._suit_data)
        workspace.chosen.connect(self._follow)

    def _list(self, method: type[Method]) -> None:
        if method.family() not in self._headings:
            heading = self._headings[method.family()] = QListWidgetItem(catalog.FAMILIES[method.family()], self.list)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
        self.items[method] = QListWidgetItem(method.title, self.list)

    def fit_text(self) -> None:
        font = theme.small_font()
        font.setBold(True)
        for heading in self._headings.values():
            heading.setFont(font)
        for item in (*self._headings.values(), *self.items.values()):
            item.setSizeHint(QSize(0, theme.scaled(22)))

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
            reason = source and self._defaults[method].check(source.data)
            item.setForeground(theme.color("muted" if reason else "ink"))
            item.setToolTip(tip(reason or method.help()[0]))

    def _suit_data(self) -> None:
        source = self._workspace.source
        if source and self._workspace.method is None:
            maps_first = first_method(source.data).family() == REDUCTIONS
            (self.reduce if maps_first else self.select).setChecked(True)

    def _choose(self) -> None:
        for method, item in self.items.items():
            if item.isSelected() and self._workspace.source:
                self._workspace.choose(method)
                return

    def _choose_first(self) -> None:
        for method in [method for method, item in self.items.items() if not item.isHidden()][:1]:
            self.search.clear()
            self._workspace.choose(method)

    def _follow(self) -> None:
        with QSignalBlocker(self.list):
            self.list.clearSelection()
            method = None if self._workspace.browsing else self._workspace.method
            if method and (item := self.items.get(type(method))):
                (self.reduce if method.family() == REDUCTIONS else self.select).setChecked(True)
                self.list.setCurrentItem(item)

    def _narrow(self, text: str) -> None:
        """A search looks among both kinds of method."""
        for method, item in self.items.items():
            words = f"{method.title} {method.id()} {method.family()} {method.help()[0]}".lower()
            of_this_kind = (method.family() == REDUCTIONS) == self.reduce.isChecked()
            item.setHidden(text.lower() not in words if text else not of_this_kind)
        for family, heading in self._headings.items():
            empty = all(item.isHidden() for method, item in self.items.items() if method.family() == family)
            heading.setHidden(empty or (family == REDUCTIONS and not text))
        self._none.setVisible(all(item.isHidden() for item in self.items.values()))
