"""The 3-D view beside a map. It takes its colours, shapes and selection from the map's pane."""

from dataclasses import replace

from PySide6.QtCore import QStringListModel

from featurelens.presenting.charts import space
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.space import SpaceCanvas
from featurelens_gui.views.map_pane import MapControls, MapPane
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import column, combo, row
from featurelens_gui.workspace import Workspace


class SpacePane(Page):
    def __init__(self, workspace: Workspace, controls: MapControls, pane: MapPane) -> None:
        super().__init__(workspace)
        self._controls, self._pane = controls, pane
        self.card = Card(SpaceCanvas())
        self.dimensions = [combo(f"The {side} axis in 3-D", self.draw) for side in "xyz"]
        self._names = QStringListModel(self)
        self._built_for: tuple[object, ...] = ()
        for choice in self.dimensions:
            choice.setModel(self._names)
            choice.setToolTip(choice.accessibleName())
            choice.view().setMinimumWidth(180)
        self.card.canvas.lassoed.connect(workspace.select_rows)
        self.card.canvas.point_clicked.connect(pane.focus)
        self.card.canvas.point_hovered.connect(pane.describe)
        controls.whole.clicked.connect(self.card.canvas.reset_zoom)
        self.setLayout(column((self.card, 1), row(*self.dimensions, gap=4), gap=4))

    def release(self) -> None:
        super().release()
        self._built_for = ()

    def refresh(self, fresh: bool) -> None:
        if fresh:
            self._names.setStringList(space.dimension_names(self.run))
            for choice, first in zip(self.dimensions, space.first_dimensions(self.run) or (), strict=False):
                choice.setCurrentIndex(first)
        self.draw()

    def draw(self) -> None:
        canvas, coloring, look = self.card.canvas, self._pane.coloring, self._pane.look
        assert coloring is not None
        canvas.lassoing = self._controls.lasso.isChecked()
        dimensions = [choice.currentIndex() for choice in self.dimensions]
        chart, wanted = canvas.chart, (self.run.result, *dimensions)
        if chart is None or wanted != self._built_for:
            chart, self._built_for = space.space(self.run, dimensions, coloring, look), wanted
        # The map beside it has the legend.
        self.card.set_chart(replace(chart, coloring=coloring, look=look, legend=(), ramp=None))
