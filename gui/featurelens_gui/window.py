"""The layout of the panels, and the wiring between them."""

import sys
from functools import partial
from types import TracebackType

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from featurelens_gui import theme
from featurelens_gui.applier import Applier
from featurelens_gui.documents import Documents
from featurelens_gui.exporting import Exporter
from featurelens_gui.faults import explain
from featurelens_gui.frame import Frame
from featurelens_gui.menus import build_menus, fill_open_menu
from featurelens_gui.panels.dataset import DatasetPanel
from featurelens_gui.panels.methods import MethodsPanel
from featurelens_gui.panels.parameters import ParametersPanel
from featurelens_gui.panels.result import ResultPanel
from featurelens_gui.panels.runs import RunsPanel
from featurelens_gui.panels.start import StartScreen
from featurelens_gui.panels.status import Notice, StatusBar
from featurelens_gui.recovery import Recovery
from featurelens_gui.saved_models import SavedModels
from featurelens_gui.stage import Stage
from featurelens_gui.views.data import ColumnsPage, RowsPage
from featurelens_gui.views.new_rows import NewRowsPage
from featurelens_gui.views.page import Page
from featurelens_gui.warmer import Warmer
from featurelens_gui.widgets import box, button, column, tool, with_menu
from featurelens_gui.workspace import Workspace

SIDE_WIDTHS = (250, 280)
LEAST_RESULT = 620  # pixels of width


class Window(QWidget):
    def __init__(self, frame: Frame) -> None:
        super().__init__()
        self.frame, self.notice = frame, Notice()
        self.workspace = workspace = Workspace(self)
        self.documents = Documents(self, workspace, self.notice)
        self.exporter = Exporter(self, workspace, lambda: self.result.page)
        self.recovery, self.status = Recovery(self, workspace, self.documents), StatusBar(workspace)
        self.export = with_menu(button("Export", icon="download"), self.exporter.fill)
        self.applier = Applier(self, workspace, self.notice, self.exporter.save_model)
        self.apply_to = with_menu(button("Apply to…"), self.applier.fill)
        self.saved_models = SavedModels(self, self.documents, self.notice, workspace.jobs)
        self.start_screen = StartScreen(self.documents)
        opener = with_menu(tool("Open other data", "folder-open"), partial(fill_open_menu, self.documents))
        self.dataset = DatasetPanel(workspace, opener)
        self.methods, self.result = MethodsPanel(workspace), ResultPanel(workspace, self.apply_to, self.export)
        self.parameters, self.runs = ParametersPanel(workspace, self.export), RunsPanel(workspace)
        self._leaving = False
        self._lay_out()
        self.stage = Stage(self, [*self.sides, self.result.answer, self.result.tabs])
        self._wire()
        build_menus(self)

    def start(self, location: str | None) -> None:
        sys.excepthook = self._report
        if location:
            self.documents.open(location)
        self.recovery.offer()
        self.result.prepare_pages()
        Warmer(self, self.workspace).start()

    def toggle_side(self, which: int) -> None:
        hidden = self.sides[which].isHidden()
        self.stage.leave()
        self.sides[which].setVisible(hidden)
        if hidden and self._cramped():
            self.sides[1 - which].hide()

    def find_method(self) -> None:
        if self.sides[0].isHidden():
            self.toggle_side(0)
        self.methods.start_search()

    def set_text_size(self, percent: int) -> None:
        self.stage.leave()
        self.result.drop_pages()
        theme.choose_text_size(percent)
        self.sides[1].setVisible(not self._cramped())
        self._fit_sides()
        for part in (self.methods, self.parameters, self.result, self.status):
            part.fit_text()

    def _cramped(self) -> bool:
        """Whether enlarged text leaves room for one side panel only."""
        return theme.text_size() > 100 and self.frame.width() < theme.scaled(sum(SIDE_WIDTHS) + LEAST_RESULT)

    def _fit_sides(self) -> None:
        for side, width in zip(self.sides, SIDE_WIDTHS, strict=True):
            side.setMinimumWidth(theme.scaled(width))
        left, right = map(theme.scaled, SIDE_WIDTHS)
        self._splitters["across"].setSizes([left, max(self.width() - left - right, 1), right])

    def _lay_out(self) -> None:
        def side(*panels: QWidget | tuple[QWidget, int]) -> QWidget:
            return box(column(*panels, margin=theme.MARGIN, gap=theme.MARGIN), "side")

        right = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        right.addWidget(side(self.parameters))
        right.addWidget(side(self.runs))
        right.setSizes([400, 270])
        across = QSplitter(handleWidth=1, childrenCollapsible=False)
        self.sides = side(self.dataset, (self.methods, 1)), right
        for panel in (self.sides[0], box(column(self.result, margin=theme.MARGIN)), right):
            across.addWidget(panel)
        across.setStretchFactor(1, 1)
        right.setHidden(self._cramped())
        self._splitters = {"across": across, "right": right}
        self._fit_sides()
        for name, splitter in self._splitters.items():
            if isinstance(state := QSettings().value(f"layout/{name}"), QByteArray):
                splitter.restoreState(state)
        self._screens = QStackedWidget()
        self._screens.addWidget(self.start_screen)
        self._screens.addWidget(across)
        self.setLayout(column(self.recovery.notice, self.notice, (self._screens, 1), gap=0))
        self.frame.setCentralWidget(self)
        self.frame.setStatusBar(self.status)

    def _wire(self) -> None:
        self.workspace.source_changed.connect(self._show_workbench)
        self.workspace.failed.connect(self.notice.show_fault)
        self.dataset.table_asked.connect(lambda: self.result.turn_to(RowsPage))
        self.dataset.columns_asked.connect(lambda: self.result.turn_to(ColumnsPage))
        self.dataset.preview_asked.connect(self.documents.preview)
        self.dataset.reread_asked.connect(self.documents.reread)
        self.result.answer.copied.connect(self.status.tell)
        self.result.page_made.connect(self._wire_page)
        self.result.turned.connect(self.stage.leave)
        self.workspace.chosen.connect(self.stage.leave)
        self.stage.changed.connect(lambda: self.status.tell("Esc goes back" if self.stage.card else ""))
        for which, toggle in enumerate(self.status.sides):
            toggle.clicked.connect(lambda _, which=which: self.toggle_side(which))
            toggle.hide()
        self.applier.finished.connect(lambda: self.result.turn_to(NewRowsPage))
        self.exporter.done.connect(self.status.tell)
        self.documents.saved.connect(self.status.tell)
        for change in (
            self.workspace.source_changed,
            self.workspace.listed,
            self.workspace.updated,
            self.documents.saved,
        ):
            change.connect(lambda: self._name_window())
        self.frame.dropped.connect(self.documents.open)
        self.frame.may_close = self._may_close
        self.frame.closed.connect(self._close)

    def _wire_page(self, page: Page) -> None:
        self.exporter.watch(page)
        self.stage.watch(page)
        if isinstance(page, ColumnsPage):
            page.reread_asked.connect(self.documents.reread)
        if isinstance(page, NewRowsPage):
            page.labels_asked.connect(self.applier.ask_labels)
            page.options_asked.connect(self.applier.ask_options)
            page.save_asked.connect(self.exporter.save_new_rows)

    def _show_workbench(self) -> None:
        if self._screens.currentIndex() == 0:
            self._screens.setCurrentIndex(1)
            self.result.tabs.setFocus()
            for toggle in self.status.sides:
                toggle.show()

    def _name_window(self) -> None:
        if source := self.workspace.source:
            path = self.documents.path
            name = path.name if path else source.name
            if path and self.documents.at_stake():
                name += "*"
            self.frame.setWindowTitle(f"{name} – FeatureLens")

    def _may_close(self) -> bool:
        if any(job.writes for job in self.workspace.jobs.running):
            self.status.tell("Quitting once the file is written")
            QTimer.singleShot(100, self, self.frame.close)
            return False
        if self._leaving or not self.documents.at_stake():
            return True
        self.documents.after_asking(self._leave)
        return False

    def _leave(self) -> None:
        self._leaving = True
        QTimer.singleShot(0, self, self.frame.close)

    def _close(self) -> None:
        self.recovery.discard()
        self.workspace.close()
        if self.workspace.source:
            for name, splitter in self._splitters.items():
                QSettings().setValue(f"layout/{name}", splitter.saveState())

    def _report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        self.notice.show_fault(explain(error))
