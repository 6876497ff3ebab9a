"""The one view of any map, and the controls that several such views can share."""

import html
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QStringListModel, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QToolTip, QWidget

from featurelens.base.words import shorten
from featurelens.data.source import Source
from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts import maps
from featurelens.presenting.charts.coloring import Coloring, by_column, by_distortion
from featurelens.presenting.charts.palette import picture
from featurelens.runs.map_quality import true_neighbors
from featurelens.runs.running import Run, space
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.pictures import enlarged, inline
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import combo, label, row, tool
from featurelens_gui.workspace import Workspace

FIELDS_ON_HOVER = 8
PLAIN, DISTORTION = "Nothing", "Distortion (neighbours lost)"


class MapControls(QWidget):
    """How the maps in view are coloured and handled."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._source: Source | None = None
        self.color = combo("Colour by", self.changed.emit)
        self.color.setMinimumWidth(130)
        self.lasso = tool("Lasso points (or hold Shift and drag)", "lasso", self.changed.emit, toggles=True)
        self.thumbnails = tool("Draw the images", "image", self.changed.emit, toggles=True)
        self.whole = tool("Show the whole map", "maximize")
        self.setLayout(row(label("Colour", "soft"), self.color, self.lasso, self.thumbnails, self.whole, gap=4))

    def use(self, source: Source) -> None:
        if source is not self._source:
            self._source = source
            names = [column.name for column in source.columns if column.type != "text" and column.role != "id"]
            self.color.setModel(QStringListModel([PLAIN, DISTORTION, *names], self.color))
            self.color.setCurrentIndex(names.index(source.data.target) + 2 if source.data.target in names else 0)
            self.thumbnails.setVisible(source.data.image_shape is not None)
            self.thumbnails.setChecked(False)

    def coloring(self, run: Run) -> Coloring:
        if self.color.currentIndex() == 1 and run.quality:
            return by_distortion(run.quality, run.data.n_rows)
        return by_column(run.source, self.color.currentText() if self.color.currentIndex() > 1 else None)


class MapPane(Page):
    """One map. Hovering names a row, a click marks its true neighbours, and the lasso selects rows everywhere."""

    focused = Signal()

    def __init__(self, workspace: Workspace, controls: MapControls, captioned: bool = False) -> None:
        super().__init__(workspace)
        self.card, self._controls, self._captioned = Card(PlotCanvas()), controls, captioned
        self.look = maps.Look()
        self.coloring: Coloring | None = None
        self._colored_for: tuple[Any, ...] = ()
        self.card.canvas.lassoed.connect(workspace.select_rows)
        self.card.canvas.point_hovered.connect(self._describe)
        self.card.canvas.point_clicked.connect(self._focus)
        controls.whole.clicked.connect(self.card.canvas.reset_zoom)
        self.setLayout(row(self.card))

    def release(self) -> None:
        super().release()
        self.look, self._colored_for = maps.Look(), ()

    def refresh(self, fresh: bool) -> None:
        self.draw()

    def draw(self, **changes: Any) -> None:
        run, controls = self.run, self._controls
        if (wanted := (controls.color.currentIndex(), run.quality)) != self._colored_for or not self.coloring:
            self._colored_for, self.coloring = wanted, controls.coloring(run)
        lasso = self.workspace.lasso if run.source is self.workspace.source else None
        self.look = replace(self.look, selected=lasso, thumbnails=controls.thumbnails.isChecked(), **changes)
        self.card.canvas.view.lassoing = controls.lasso.isChecked()
        plot = maps.map_plot(run, self.coloring, self.look)
        if self._captioned and run.quality:
            plot = replace(plot, title=f"{plot.title}: {run.quality.neighbors_kept:.0%} of neighbours kept")
        self.card.set_chart(plot)

    def _focus(self, point: int) -> None:
        run = self.run

        def mark(rows: np.ndarray | None) -> None:
            self.draw(neighbors=rows)
            self.focused.emit()

        self.later(self, lambda: None if point < 0 else np.append(point, true_neighbors(space(run), point)), mark)

    def _describe(self, point: int) -> None:
        QToolTip.showText(QCursor.pos(), _row_markup(self.run.source, point) if point >= 0 else "", self.card.canvas)


def _row_markup(source: Source, row: int) -> str:
    """A row's id, its target and its first values, or its image."""
    data, frame = source.data, source.contents.frame
    names = [*source.named("target"), *([] if data.image_shape else data.features[:FIELDS_ON_HOVER])]
    cells = [(name, cell_text(frame[name].iloc[source.rows[row]], 6)) for name in names]
    lines = "".join(
        f"<tr><td>{html.escape(shorten(name, 40))}&nbsp;&nbsp;</td><td>{html.escape(shorten(text, 40))}</td></tr>"
        for name, text in cells
    )
    image = inline(enlarged(picture(data.X[row], data.image_shape), 112)) if data.image_shape else ""
    return f"<b>{html.escape(source.row_name(row))}</b><table style='white-space:pre'>{lines}</table>{image}"
