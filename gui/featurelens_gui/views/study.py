"""The page with a selection's figures for a paper."""

from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QButtonGroup

from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts import study
from featurelens.presenting.charts.boxes import Boxes
from featurelens.presenting.charts.clustered import Clustered
from featurelens.presenting.charts.kinds import Plot
from featurelens.presenting.charts.volcano import Differences
from featurelens.runs.running import Run
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.plots.sketch import SketchCanvas
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import Elided, column, row, toggle
from featurelens_gui.workspace import Workspace


class FiguresPage(Page):
    """The heat map, or else the volcano plot beside the box plots, to which a click on it adds a feature."""

    title = "Figures"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.heat_map, self.boxes = Card(SketchCanvas[Clustered]()), Card(SketchCanvas[Boxes]())
        self.volcano = Card(PlotCanvas())
        self.to_heat_map = toggle("Heat map", self._draw, checked=True)
        self.to_classes = toggle("Volcano and box plots", self._draw)
        choices = QButtonGroup(self)
        choices.addButton(self.to_heat_map)
        choices.addButton(self.to_classes)
        self._differences: Differences | None = None
        self._clicked: int | None = None
        self._drawn_for: tuple[object, ...] = ()
        self.volcano.canvas.point_hovered.connect(self._describe)
        self.volcano.canvas.point_clicked.connect(self._put_first)
        cards = row((self.heat_map, 1), (self.volcano, 1), (self.boxes, 1))
        caveat = Elided("These rows chose the features, which flatters them.", "soft")
        views = row(self.to_heat_map, self.to_classes, gap=2)
        self.setLayout(column(row(views, (caveat, 1)), (cards, 1), gap=4))

    @classmethod
    def applies(cls, run: Run) -> bool:
        return study.applies(run)

    def release(self) -> None:
        super().release()
        self._differences, self._clicked, self._drawn_for = None, None, ()

    def refresh(self, fresh: bool) -> None:
        self._draw()

    def _draw(self) -> None:
        figures, by_class = study.Study(self.run), bool(self.run.data.classes)
        self.to_classes.setText("Volcano and box plots" if figures.has_volcano else "Box plots")
        for choice in (self.to_heat_map, self.to_classes):
            choice.setVisible(by_class)
        by_class &= self.to_classes.isChecked()
        self.heat_map.setVisible(not by_class)
        self.volcano.setVisible(by_class and figures.has_volcano)
        self.boxes.setVisible(by_class)
        # Verifying updates the run many times without changing its features.
        wanted = (by_class, self.run.source, self.run.selection.selected, self.run.selection.ranked)
        if wanted == self._drawn_for:
            return
        self._drawn_for = wanted
        if not by_class:
            lacking = "A heat map needs two numeric features."
            self.later(self.heat_map, figures.heat_map, lambda chart: self.heat_map.set_chart(chart, lacking))
            return
        self._draw_boxes()
        if figures.has_volcano:
            self.later(self.volcano, lambda: (figures.differences, figures.volcano()), self._show_volcano)

    def _draw_boxes(self) -> None:
        figures, first, lacking = study.Study(self.run), self._clicked, "No numeric feature was chosen."
        self.later(self.boxes, lambda: figures.boxes(first), lambda chart: self.boxes.set_chart(chart, lacking))

    def _show_volcano(self, made: tuple[Differences, Plot]) -> None:
        self._differences = made[0]
        self.volcano.set_chart(made[1])

    def _put_first(self, point: int) -> None:
        self._clicked = int(self._differences.features[point]) if self._differences and point >= 0 else None
        self._draw_boxes()

    def _describe(self, point: int) -> None:
        text = ""
        if (found := self._differences) and point >= 0:
            name, change = self.run.data.features[found.features[point]], cell_text(found.change[point], 3)
            text = f"{name}\n{found.measure} {change}\np = {found.p[point]:.2g}, q = {found.q[point]:.2g}"
        self.volcano.canvas.describe(QCursor.pos(), text)
