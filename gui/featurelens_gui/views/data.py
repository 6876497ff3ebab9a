"""The pages that show the data itself, with or without a run."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from featurelens.base.words import count
from featurelens.data.source import Source
from featurelens_gui.panels.columns import ColumnsTable, overview
from featurelens_gui.tables import DataModel, FrameTable
from featurelens_gui.thumbnails import Thumbnails
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import STRETCH, button, column, label, row
from featurelens_gui.workspace import Entry, Workspace


class _SourcePage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._shown: tuple[Source | None, np.ndarray | None] = (None, None)

    def present(self, entry: Entry | None) -> None:
        source, lasso = self.workspace.source, self.workspace.lasso
        if source and (source is not self._shown[0] or lasso is not self._shown[1]):
            self._shown = (source, lasso)
            self.fill(source, lasso)

    def fill(self, source: Source, lasso: np.ndarray | None) -> None:
        raise NotImplementedError


class RowsPage(_SourcePage):
    """The table or the thumbnails. It shares its selection with the maps."""

    title = "Table"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.table, self.thumbnails = FrameTable("Rows", DataModel(), numbered=True), Thumbnails("Images")
        self.status = label(style="soft")
        self.mark = button("Select on the maps", self._mark)
        self.clear = button("Show all rows", lambda: workspace.select_rows(None))
        self.table.selectionModel().selectionChanged.connect(self._offer)
        self.thumbnails.chosen.connect(self._offer)
        self.setLayout(column(self.table, self.thumbnails, row(self.status, STRETCH, self.mark, self.clear), gap=6))

    def fill(self, source: Source, lasso: np.ndarray | None) -> None:
        rows = np.arange(source.data.n_rows) if lasso is None else np.flatnonzero(lasso)
        images = source.data.image_shape is not None
        self.table.setVisible(not images)
        self.thumbnails.setVisible(images)
        self.thumbnails.show_source(source, rows if images else rows[:0])
        self.table.show_frame(source.contents.frame, rows[:0] if images else source.rows[rows])
        self.status.setText(count(len(rows), "image" if images else "row") + ("" if lasso is None else " selected"))
        self.clear.setVisible(lasso is not None)
        self._offer()

    def _offer(self) -> None:
        self.mark.setEnabled(any(view.selectionModel().hasSelection() for view in (self.table, self.thumbnails)))

    def _mark(self) -> None:
        if source := self.workspace.source:
            mask = np.isin(source.rows, self.table.chosen_rows())
            mask[self.thumbnails.chosen_rows()] = True
            self.workspace.select_rows(mask)


class ColumnsPage(_SourcePage):
    title = "Columns"
    reread_asked = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.columns = ColumnsTable()
        self.columns.roles_changed.connect(workspace.set_roles)
        self.columns.format_changed.connect(self.reread_asked)
        self.setLayout(column(self.columns))

    def fill(self, source: Source, lasso: np.ndarray | None) -> None:
        self.later(self.columns, partial(overview, source), partial(self.columns.show_source, source))
