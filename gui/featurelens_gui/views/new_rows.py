"""The page of the rows that a run was applied to."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from PySide6.QtCore import Signal

from featurelens.base.progress import Progress
from featurelens.base.spelling import without_flags
from featurelens.presenting.charts.performance import Threshold
from featurelens.presenting.new_rows import MappedPresentation, PredictedPresentation
from featurelens_gui import theme
from featurelens_gui.applied import Applied, Request
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.gallery import GalleryCanvas
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.tables import FrameTable, PredictionModel
from featurelens_gui.views.page import Page
from featurelens_gui.views.performance import PerformanceView
from featurelens_gui.widgets import STRETCH, Views, box, button, column, label, row, scrolling
from featurelens_gui.workspace import Entry, Workspace

WARNING_HEIGHT = 56  # three lines, beyond which it scrolls


class NewRowsPage(Page):
    """Rows with a target are in `scored`, one view of their performance; others are in `table`, beside any map."""

    title = "New rows"
    labels_asked = Signal(object, object)  # with the entry and its request; likewise the next
    options_asked = Signal(object, object)
    save_asked = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.applied: Applied | None = None
        self._cutoff: Threshold | None = None  # that the table shows
        self._progress = Progress()
        self.surprise = label(style="warning", wrap=True)
        self.labels = button("Labels…", lambda: self._ask(self.labels_asked.emit))
        self.labels.setToolTip("Score these rows against labels in another file")
        self.options = button("Import options…", lambda: self._ask(self.options_asked.emit))
        self.save = button("Save CSV…", lambda: self.save_asked.emit(self.entry), "download")
        self.table = FrameTable("New rows", PredictionModel())
        self.scored = FrameTable("New rows and their targets", PredictionModel())
        self.performance = PerformanceView(self, {"Predictions": self.scored})
        self.map, self.faces = Card(PlotCanvas()), Card(GalleryCanvas())
        self.pictures = Views({"On the map": self.map, "Nearest images": self.faces})
        self._beside = box(column(row(self.pictures.buttons, STRETCH), (self.pictures, 1), gap=4))
        self.table.selectionModel().selectionChanged.connect(self._draw_faces)
        body = row((self.table, 2), (self.performance, 3), (self._beside, 3))
        foot = row(
            (scrolling(self.surprise, lambda: theme.scaled(WARNING_HEIGHT)), 1),
            self.labels,
            self.options,
            self.save,
            gap=6,
        )
        self.setLayout(column((body, 1), foot, gap=4))

    def release(self) -> None:
        super().release()
        self._progress.stop()
        self.performance.show_sets(())
        self.applied = None

    def refresh(self, fresh: bool) -> None:
        if self.entry is None or (applied := self.entry.applied) is None:
            return
        if applied is not self.applied:
            self._show(applied)
        self.performance.follow_cutoff()
        if self.entry.cutoff != self._cutoff:
            self._cutoff, table = self.entry.cutoff, self.scored if self.table.isHidden() else self.table
            self.later("calls", applied.at(self._cutoff).full_table, table.show_frame)

    def _show(self, applied: Applied) -> None:
        self.empty()
        self.performance.show_sets(())
        if self.applied is None or self.applied.request != applied.request:
            for table in (self.table, self.scored):  # or they keep the widths that fitted another file
                table.show_frame(pd.DataFrame())
        self.applied, self._cutoff, shown = applied, None, applied.shown
        self.surprise.setText(without_flags(" ".join(shown.outcome.new.surprises)))
        self.options.setVisible(applied.request.path is not None)
        self.labels.setVisible(applied.request.path is not None and shown.wants_labels)
        is_scored = isinstance(shown, PredictedPresentation) and not shown.wants_labels
        self.table.setVisible(not is_scored)
        self.performance.setVisible(is_scored)
        self._beside.setVisible(isinstance(shown, MappedPresentation))
        (self.scored if is_scored else self.table).show_frame(applied.table)
        if isinstance(shown, MappedPresentation):
            self._show_map(shown)
        elif isinstance(shown, PredictedPresentation):
            self._progress = Progress()
            self.later(self.scored, partial(shown.performance, self._progress), self.performance.show_sets)

    def _show_map(self, shown: MappedPresentation) -> None:
        self.pictures.buttons.setVisible(shown.has_faces)
        self.table.setHidden(shown.has_faces and len(shown.outcome.coordinates) == 1)  # the pictures say it all
        self.pictures.turn_to(self.faces if shown.has_faces else self.map)
        self.draw_later(self.map, shown.map)
        self._draw_faces()

    def _draw_faces(self) -> None:
        """Those that are chosen in the table, or else the first."""
        if self.applied and isinstance(self.applied.shown, MappedPresentation):
            chosen = self.table.chosen_rows()
            self.draw_later(self.faces, self.applied.shown.faces, chosen if len(chosen) else None)

    def _ask(self, emit: Callable[[Entry | None, Request], object]) -> None:
        if self.applied:
            emit(self.entry, self.applied.request)
