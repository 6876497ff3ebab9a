"""The result area: the answer first, then the pages of the run in view."""

import textwrap
import time
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QPushButton, QStackedWidget, QTabBar, QWidget

from featurelens.base.words import count, listing, shorten
from featurelens.methods import catalog
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.presenting.lookup import present
from featurelens.presenting.remarks import remarks
from featurelens.presenting.verdicts.headline import Headline
from featurelens.runs.running import Run
from featurelens_gui.applied import Applied
from featurelens_gui.own_list import OwnListDialog
from featurelens_gui.views import PAGES, pages_for
from featurelens_gui.views.data import ColumnsPage, RowsPage
from featurelens_gui.views.maps import SideBySidePage
from featurelens_gui.views.new_rows import NewRowsPage
from featurelens_gui.views.page import BlankPage, Page
from featurelens_gui.widgets import (
    Elided,
    box,
    button,
    chain_focus,
    column,
    label,
    named,
    restyle,
    row,
    say,
    tip,
    with_menu,
    without_flags,
)
from featurelens_gui.workspace import Entry, Workspace

SomePage = TypeVar("SomePage", bound=Page)

NOTE_LETTERS = 230


class ResultPanel(QWidget):
    page_made = Signal(object)
    copied = Signal(str)

    def __init__(self, workspace: Workspace, *actions: QPushButton) -> None:
        super().__init__()
        self._workspace = workspace
        self._pages: dict[type[Page], Page] = {}
        self._kinds: list[type[Page]] = []
        self.context, self.headline = Elided(style="soft"), label(style="headline", wrap=True)
        self.detail, self.notes = label(wrap=True), label(style="soft", wrap=True)
        self.headline.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.better = button("Find the best few with it", self._run_better, style="link")
        self.verify = button("Verify now", lambda: workspace.verify(workspace.current), style="link")
        self.stale = box(
            row((label("The settings have changed since this run."), 1), button("Run", workspace.run), margin=6),
            "notice",
        )
        self.tabs = named(QTabBar(drawBase=False, expanding=False), "Pages")
        self.tabs.currentChanged.connect(self.refresh)
        self._stack = QStackedWidget()
        self.selected = Elided()
        self.automatic = button("Automatic k", lambda: workspace.pick(None), "rotate-ccw")
        self.edit = button("Edit list…", self._edit, "list-checks")
        self.copy = button("Copy", self._copy, "copy")
        self.map_these = with_menu(button("Map these", icon="map"), self._offer_maps)
        self._footer = box(row((self.selected, 1), self.automatic, self.edit, self.copy, self.map_these, gap=6))
        answer = column(row((self.context, 1), *actions), self.headline, self.detail, self.notes, gap=2)
        self.setLayout(
            column(
                answer, self.stale, row((self.tabs, 1), self.better, self.verify), (self._stack, 1), self._footer, gap=6
            )
        )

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
            chain_focus(self.better, self.verify, *self._pages[kind].findChildren(QWidget))
            self._pages[kind].turn_asked.connect(self.turn_to)
            self.page_made.emit(self._pages[kind])
        page = self._pages[kind]
        assert isinstance(page, kind)
        return page

    def prepare_pages(self) -> None:
        """Make the pages ahead, one at a time, since making one while a run starts would be felt as a stall."""
        if waiting := [page for pages in PAGES.values() for page in pages if page not in self._pages]:
            self.page_of(waiting[0]).ensurePolished()
            QTimer.singleShot(20, self, self.prepare_pages)

    def turn_to(self, kind: type[Page]) -> None:
        self._list_pages()
        self.tabs.setCurrentIndex(self._kinds.index(kind))

    def refresh(self) -> None:
        start, self.pending = time.monotonic(), False
        self._list_pages()
        self._answer()
        self._present()
        self._rest.start(int(2000 * (time.monotonic() - start)))

    @property
    def _run(self) -> Run | None:
        return self._workspace.current.run if self._workspace.current else None

    @property
    def _applied(self) -> Applied | None:
        """While its page is in view, the answer is about the new rows."""
        entry = self._workspace.current
        return entry.applied if entry and isinstance(self.page, NewRowsPage) else None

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

    def _list_pages(self) -> None:
        run = self._run
        own: list[type[Page]] = [SideBySidePage] if self._workspace.beside else pages_for(run) if run else []
        if self._workspace.current and not own:
            own = [BlankPage]
        if run and self._workspace.current and self._workspace.current.applied and not self._workspace.beside:
            own.append(NewRowsPage)
        kinds: list[type[Page]] = [*own, RowsPage, ColumnsPage]
        if kinds == self._kinds:
            return
        # Stay on the page where it is still there, unless a result has just appeared or gone.
        before = self._kinds[self.tabs.currentIndex()] if self._kinds and self._kinds[0] is kinds[0] else None
        self._kinds = kinds
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for kind in kinds:
                self.tabs.addTab(kind.title)
            self.tabs.setCurrentIndex(kinds.index(before) if before in kinds else 0)

    def _present(self) -> None:
        if self._workspace.source is None:
            return
        self._list_pages()
        page = self.page_of(self._kinds[self.tabs.currentIndex()])
        page.present(self._workspace.current)
        self._stack.setCurrentWidget(page)

    def _answer(self) -> None:
        workspace, entry, run = self._workspace, self._workspace.current, self._run
        if workspace.source is None:
            return
        self.context.setText(" · ".join(filter(None, [self._subject(), workspace.source.name, self._state()])))
        answer = self._headline()
        restyle(self.headline, "alarm" if answer.warning else "headline")
        self.headline.setText(answer.text)
        self.detail.setText(answer.detail)
        self.better.setVisible(answer.better is not None)
        notes = without_flags(" ".join(self._notes()))
        say(self.notes, textwrap.shorten(notes, NOTE_LETTERS, placeholder=" … (hover for more)"))
        self.notes.setToolTip(tip(notes))
        self.stale.setVisible(entry is not None and entry.method != workspace.method)
        self.verify.setVisible(bool(entry and entry.held and run and run.awaits_verification))
        selected = present(run).selected() if run and not self._applied else None
        self._footer.setVisible(selected is not None)
        if run and selected is not None:
            names = [shorten(name, 40) for name in selected[:60]]
            self.selected.setText(f"Selected: {', '.join(names) or 'none'}")
            self.automatic.setVisible(run.picked is not None)
            self.map_these.setEnabled(bool(names))

    def _subject(self) -> str:
        if self._workspace.beside:
            return "Maps"
        return self._workspace.method.title if self._workspace.method else ""

    def _state(self) -> str:
        if self._workspace.current and self._workspace.current.computing:
            return "running"
        return "stopped early" if self._run and not self._run.complete else ""

    def _notes(self) -> tuple[str, ...]:
        """Before any method is chosen, what reading changed in the data. The Columns page has the lesser notes."""
        workspace = self._workspace
        if workspace.method is None and workspace.source:
            told = remarks(workspace.source)
            return (*told.questions, *told.changes)
        return self._run.notes if self._run and not (workspace.beside or self._applied) else ()

    def _run_better(self) -> None:
        if method := self._headline().better:
            self._workspace.propose(method)
            if self._workspace.current is None:  # it was too long to start by itself
                self._workspace.run()

    def _headline(self) -> Headline:
        workspace, run = self._workspace, self._run
        assert workspace.source is not None
        if workspace.beside:
            titles = listing([entry.method.title for entry in workspace.beside])
            return Headline(titles, "Lasso points on one map to find them on the others.")
        if self._applied:
            return self._applied.headline
        if run:
            return present(run).headline()
        if workspace.current:
            return Headline("Working…", "The first result will appear here.")
        if workspace.method is None:
            data = workspace.source.data
            size = (
                f"{count(data.n_rows, 'image' if data.image_shape else 'row')} and {count(data.n_features, 'feature')}"
            )
            return Headline(size, "Choose a method on the left to see what it finds.")
        plan = workspace.plan()
        if plan.obstacle:
            return Headline(f"{workspace.method.title} cannot run here", plan.obstacle, warning=True)
        return Headline(f"Ready to run: {plan.text}", "Check the settings on the right, then press Run.")

    def _edit(self) -> None:
        if run := self._run:
            OwnListDialog(self, self._workspace, run, run.selected_names, run.selection.ranked).open()

    def _copy(self) -> None:
        if self._run:
            QGuiApplication.clipboard().setText("\n".join(self._run.selected_names))
            self.copied.emit(f"Copied {count(len(self._run.selected_names), 'name')}")

    def _offer_maps(self, menu: QMenu) -> None:
        names = tuple(self._run.selected_names) if self._run else ()
        for kind in catalog.methods().values():
            if issubclass(kind, Reduction):
                menu.addAction(kind.title, partial(self._workspace.propose, kind(features=names)))
