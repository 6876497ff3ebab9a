"""The result area: the answer first, then the pages of the run in view, or those of the data."""

import time
from itertools import chain
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy, QStackedWidget, QTabBar, QWidget

from featurelens_gui.panels.answer import AnswerBlock
from featurelens_gui.views import PAGES, pages_for
from featurelens_gui.views.data import ColumnsPage, RowsPage
from featurelens_gui.views.maps import SideBySidePage
from featurelens_gui.views.new_rows import NewRowsPage
from featurelens_gui.views.page import BlankPage, Page
from featurelens_gui.widgets import chain_focus, column, named
from featurelens_gui.workspace import Entry, Workspace

SomePage = TypeVar("SomePage", bound=Page)

OF_THE_DATA: list[type[Page]] = [RowsPage, ColumnsPage]


class ResultPanel(QWidget):
    page_made = Signal(object)
    turned = Signal()  # another page is in view

    def __init__(self, workspace: Workspace, apply_to: QPushButton, export: QPushButton) -> None:
        super().__init__()
        self._workspace = workspace
        self._pages: dict[type[Page], Page] = {}
        self._kinds: list[type[Page]] = []
        self._last_seen: dict[type[Page], type[Page]] = {}  # by the first page of a row of tabs
        self.answer = AnswerBlock(workspace, apply_to, export)
        self.tabs = named(QTabBar(drawBase=False, expanding=False), "Pages")
        self.tabs.currentChanged.connect(self.refresh)
        self._stack = QStackedWidget()
        # Or a page that is out of view could widen the window.
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(column(column(self.answer, self.tabs, gap=0), (self._stack, 1), gap=6))

        # Updates can come faster than they can be drawn, so each drawing is followed by a rest twice as long.
        self._rest = QTimer(self, singleShot=True)
        self.pending = False
        self._rest.timeout.connect(lambda: self.refresh() if self.pending else None)
        workspace.chosen.connect(self._switch)
        workspace.edited.connect(self._answer)
        workspace.lassoed.connect(self.refresh)
        workspace.updated.connect(self._update)

    @property
    def page(self) -> Page | None:
        return self._pages.get(self._kinds[self.tabs.currentIndex()]) if self._kinds else None

    def page_of(self, kind: type[SomePage]) -> SomePage:
        if kind not in self._pages:
            self._pages[kind] = kind(self._workspace)
            self._stack.addWidget(self._pages[kind])
            chain_focus(self.tabs, *self._pages[kind].findChildren(QWidget))
            self._pages[kind].turn_asked.connect(self.turn_to)
            self.page_made.emit(self._pages[kind])
        page = self._pages[kind]
        assert isinstance(page, kind)
        return page

    def prepare_pages(self) -> None:
        """Make the pages ahead, one at a time and between jobs, since making one during a run is felt as a stall."""
        kinds = chain(OF_THE_DATA, *PAGES.values(), [NewRowsPage, SideBySidePage])
        if waiting := [kind for kind in kinds if kind not in self._pages]:
            if not self._workspace.foreground():
                self.page_of(waiting[0]).ensurePolished()
            QTimer.singleShot(20, self, self.prepare_pages)

    def drop_pages(self) -> None:
        """Pages take the size of their text when they are made, and restyling them all would take seconds."""
        for page in self._pages.values():
            page.release()
            self._stack.removeWidget(page)
            page.deleteLater()
            QCoreApplication.sendPostedEvents(page, QEvent.Type.DeferredDelete)
        self._pages = {}

    def fit_text(self) -> None:
        self.answer.fit_text()
        self.refresh()
        self.prepare_pages()

    def turn_to(self, kind: type[Page]) -> None:
        if kind in OF_THE_DATA:
            self._workspace.browse()
        elif self._workspace.browsing:
            self._workspace.show(self._workspace.current)
        self._list_pages()
        self.tabs.setCurrentIndex(self._kinds.index(kind))

    def refresh(self) -> None:
        if self._workspace.source is None:
            return
        start, self.pending = time.monotonic(), False
        self._list_pages()
        self._present()
        self._answer()
        self._rest.start(int(2000 * (time.monotonic() - start)))

    def _switch(self) -> None:
        for page in self._pages.values():
            if page.entry and (page.entry is not self._workspace.current or isinstance(page, SideBySidePage)):
                page.release()
        self.refresh()

    def _update(self, entry: Entry) -> None:
        if entry is self._workspace.current or entry in self._workspace.beside:
            self.pending = True
            if not self._rest.isActive():
                self.refresh()

    def _wanted_pages(self) -> list[type[Page]]:
        workspace, entry = self._workspace, self._workspace.current
        if workspace.browsing or entry is None:
            return OF_THE_DATA
        if workspace.beside:
            return [SideBySidePage]
        if entry.run is None:
            return [BlankPage]
        return [*pages_for(entry.run), *([NewRowsPage] if entry.applied else [])]

    def _list_pages(self) -> None:
        """The page stays the same among results of one kind, and across a look at the data."""
        kinds = self._wanted_pages()
        if kinds == self._kinds:
            return
        if self._kinds:
            self._last_seen[self._kinds[0]] = self._kinds[self.tabs.currentIndex()]
        if BlankPage in kinds:  # a new result opens on its first page
            self._last_seen.clear()
        before, self._kinds = self._last_seen.get(kinds[0]), kinds
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for kind in kinds:
                self.tabs.addTab(kind.title)
            self.tabs.setCurrentIndex(kinds.index(before) if before in kinds else 0)

    def _present(self) -> None:
        page, before = self.page_of(self._kinds[self.tabs.currentIndex()]), self._stack.currentWidget()
        page.present(self._workspace.current)
        if page is not before and self._stack.isAncestorOf(self.focusWidget() or self):
            self.tabs.setFocus()  # or it would land on whichever control comes first
        self._stack.setCurrentWidget(page)
        if page is not before:
            self.turned.emit()

    def _answer(self) -> None:
        entry = self._workspace.current
        self.answer.refresh(entry.applied if entry and isinstance(self.page, NewRowsPage) else None)
