"""The one view of any map, and the controls that several such views can share."""

import html
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QStringListModel, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QToolTip, QWidget

from featurelens.base.progress import Progress
from featurelens.base.words import shorten
from featurelens.data.source import Source
from featurelens.methods.reductions.shared.manifolds import GraphReduction
from featurelens.methods.reductions.shared.neighbor_graphs import Geodesic, NeighborGraph
from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts import maps
from featurelens.presenting.charts.coloring import Coloring, Shaping, by_column, by_distortion, shape_columns, shapes_by
from featurelens.presenting.charts.palette import picture
from featurelens.runs.map_quality import true_neighbors
from featurelens.runs.running import Run, space
from featurelens_gui import theme
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.pictures import enlarged, inline
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import box, combo, label, row, tool
from featurelens_gui.workspace import Workspace

FIELDS_ON_HOVER = 8
PLAIN, DISTORTION = "Nothing", "Distortion (neighbours lost)"


class MapControls(QWidget):
    """How the maps in view are coloured and handled."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._source: Source | None = None
        self._colors: list[str] = []
        self.color = combo("Colour by", self.changed.emit)
        self.color.setMinimumWidth(theme.scaled(130))
        self.shape = combo("Shape by", self.changed.emit)
        self._shape_choice = box(row(label("Shape", "soft"), self.shape, gap=4))
        self.lasso = tool("Lasso (or Shift and drag, or Space on the map)", "lasso", self.changed.emit, toggles=True)
        self.names = tool("Name the points", "names", self.changed.emit, toggles=True)
        self.thumbnails = tool("Draw the images", "image", self.changed.emit, toggles=True)
        self.whole = tool("Show the whole map", "maximize")
        tools = self.lasso, self.names, self.thumbnails, self.whole
        self.setLayout(row(label("Colour", "soft"), self.color, self._shape_choice, *tools, gap=4))

    def use(self, source: Source) -> None:
        if source is self._source:
            return
        same_data = self._source is not None and self._source.data is source.data
        color, shape = (self.color.currentText(), self.shape.currentText()) if same_data else (source.data.target, "")
        self._source = source
        columns = [column for column in source.columns if column.type != "text" and column.role != "id"]
        columns.sort(key=lambda column: column.role == "feature")
        self._colors = [PLAIN, DISTORTION, *(column.name for column in columns)]
        self.color.setModel(QStringListModel(self._colors, self.color))
        self.color.setCurrentIndex(self._colors.index(color) if color in self._colors else 0)
        shapes = [PLAIN, *shape_columns(source)]
        self.shape.setModel(QStringListModel(shapes, self.shape))
        self.shape.setCurrentIndex(shapes.index(shape) if shape in shapes else 0)
        self._shape_choice.setVisible(len(shapes) > 1)
        self.thumbnails.setVisible(source.data.image_shape is not None)
        self.thumbnails.setChecked(same_data and self.thumbnails.isChecked())

    def color_by(self, column: str) -> None:
        if column in self._colors[2:]:
            self.color.setCurrentIndex(self._colors.index(column, 2))
            self.changed.emit()

    def coloring(self, run: Run) -> Coloring:
        if self.color.currentIndex() == 1 and run.quality:
            return by_distortion(run.quality, run.data.n_rows)
        return by_column(run.source, self.color.currentText() if self.color.currentIndex() > 1 else None)

    def shaping(self, run: Run) -> Shaping | None:
        return shapes_by(run.source, self.shape.currentText()) if self.shape.currentIndex() > 0 else None


class MapPane(Page):
    """One map. Hovering names a row, a click marks its true neighbours, and the lasso selects rows everywhere.

    While Isomap's graph is shown, two clicks mark the ends of a geodesic.
    """

    focused = Signal()

    def __init__(self, workspace: Workspace, controls: MapControls, captioned: bool = False) -> None:
        """One that is `captioned` stands among others, and shares their legend."""
        super().__init__(workspace)
        self.card, self._controls, self._captioned = Card(PlotCanvas(), keyed=not captioned), controls, captioned
        self.look = maps.Look()
        self.coloring: Coloring | None = None
        self._colored_for: tuple[Any, ...] = ()
        self._graph: NeighborGraph | None = None
        self.card.canvas.lassoed.connect(workspace.select_rows)
        self.card.canvas.point_hovered.connect(self.describe)
        self.card.canvas.point_clicked.connect(self.focus)
        controls.whole.clicked.connect(self.card.canvas.reset_zoom)
        self.setLayout(row(self.card))

    def release(self) -> None:
        super().release()
        self.look, self._colored_for, self._graph = maps.Look(), (), None

    def refresh(self, fresh: bool) -> None:
        self.draw()

    def draw(self, **changes: Any) -> None:
        run, controls = self.run, self._controls
        wanted = (controls.color.currentIndex(), controls.shape.currentIndex(), run.source, run.quality)
        if wanted != self._colored_for or not self.coloring:
            self._colored_for, self.coloring = wanted, controls.coloring(run)
            changes["shaping"] = controls.shaping(run)
        lasso = self.workspace.lasso if run.source is self.workspace.source else None
        changes |= {"thumbnails": controls.thumbnails.isChecked(), "names": controls.names.isChecked()}
        self.look = replace(self.look, selected=lasso, **changes)
        self.card.canvas.view.lassoing = controls.lasso.isChecked()
        plot = maps.map_plot(run, self.coloring, self.look)
        if self._captioned and run.quality:
            plot = replace(plot, title=f"{plot.title}: {run.quality.neighbors_kept:.0%} of neighbours kept")
        self.card.set_chart(plot)

    @property
    def finds_geodesics(self) -> bool:
        method = self.run.resolved
        return self._graph is not None and isinstance(method, GraphReduction) and method.keeps_geodesics

    def show_graph(self, wanted: bool) -> None:
        method, data = self.run.resolved, self.run.data

        def link() -> tuple[NeighborGraph | None, np.ndarray | None]:
            if not wanted or not isinstance(method, GraphReduction):
                return None, None
            graph = method.graph(data, Progress())
            return graph, graph.edges()

        def show(linked: tuple[NeighborGraph | None, np.ndarray | None]) -> None:
            self._graph = linked[0]
            self._mark(edges=linked[1], route=None, neighbors=None)

        self.later("graph", link, show)

    def focus(self, point: int) -> None:
        run, graph, marked = self.run, self._graph, self.look.neighbors
        if point < 0:
            self.later(self, lambda: None, lambda _: self._mark(neighbors=None, route=None))
        elif graph is None or not self.finds_geodesics:
            around = partial(_with_neighbors, run, point)
            self.later(self, around, lambda rows: self._mark(neighbors=rows))
        elif marked is None:
            self._mark(neighbors=np.array([point]), route=None)
        else:
            path = partial(graph.geodesic, run.data.X, int(marked[0]), point, Progress())
            self.later(self, path, self._show_route)

    def describe(self, point: int) -> None:
        QToolTip.showText(QCursor.pos(), _row_markup(self.run.source, point) if point >= 0 else "", self.card.canvas)

    def _show_route(self, route: Geodesic | None) -> None:
        self._mark(neighbors=None, route=route)
        if route is None:
            self.card.canvas.describe(QCursor.pos(), "No path along the graph joins these two.")

    def _mark(self, **changes: Any) -> None:
        self.draw(**changes)
        self.focused.emit()


def _with_neighbors(run: Run, row: int) -> np.ndarray:
    return np.append(row, true_neighbors(space(run), row))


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
