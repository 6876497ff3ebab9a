"""The pages that show the features behind a ranking or a subset path."""

from PySide6.QtWidgets import QAbstractItemView

from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts import features
from featurelens.presenting.charts.kinds import Bars, Plot
from featurelens.presenting.charts.workings import with_threshold
from featurelens.presenting.selection import SelectionPresentation
from featurelens.runs.running import Run
from featurelens_gui.plots.bars import BarsCanvas
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.either import EitherCard
from featurelens_gui.plots.gallery import GalleryCanvas
from featurelens_gui.plots.heat_map import HeatMapCanvas
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.tables import Listing, NarrowTable, ResultModel
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import STRETCH, Views, box, column, row
from featurelens_gui.workspace import Workspace


class FeaturesPage(Page):
    title = "Features"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.table = NarrowTable("Features", ResultModel(), widest=170)
        self.distribution = EitherCard({Plot: PlotCanvas(), Bars: BarsCanvas()})
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.selectionModel().currentRowChanged.connect(lambda index: self._focus(index.row()))
        self._feature: int | None = None
        self.heat_map = Card(HeatMapCanvas())
        listed = box(row((column(self.table.search, self.table), 4), (self.distribution, 3)))
        self.views = Views({"One by one": listed, "Correlations": self.heat_map}, lambda: self.refresh(False))
        self.setLayout(column(row(self.views.buttons, STRETCH), (self.views, 1), gap=4))

    def release(self) -> None:
        super().release()
        self._feature = None
        self.table.empty()

    def refresh(self, fresh: bool) -> None:
        run, ranked = self.run, self.run.selection.ranked
        if self.views.currentWidget() is self.heat_map:
            if ranked:
                self.draw_later(self.heat_map, features.heat_map, run.data, ranked)
            return
        shown = self.shown(SelectionPresentation)

        def prepare() -> Listing:
            frame = shown.readable_table()
            names = "Features" if "Features" in frame else "Feature"
            chosen = frame[names].map(cell_text).isin(run.selected_names).to_numpy()
            return Listing.of(frame, names, letters=24, marked=chosen)

        self.later(self.table, prepare, self.table.show_listing)
        if ranked:
            feature = ranked[0] if self._feature is None else self._feature
            self.draw_later(self.distribution, with_threshold, run, feature)

    def _focus(self, position: int) -> None:
        frames = self.table.frames
        named = position >= 0 and "Feature" in frames.frame
        name = frames.frame["Feature"].iloc[frames.rows[position]] if named else None
        if isinstance(name, str) and name in self.run.data.features:
            self._feature = self.run.data.features.index(name)
            self.draw_later(self.distribution, with_threshold, self.run, self._feature)


class PixelsPage(Page):
    title = "Pixels"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.pixels = Card(GalleryCanvas())
        self.setLayout(row(self.pixels))

    @classmethod
    def applies(cls, run: Run) -> bool:
        return run.data.image_shape is not None

    def refresh(self, fresh: bool) -> None:
        self.draw_later(self.pixels, features.pixel_maps, self.run)
