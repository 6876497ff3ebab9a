"""The pages that only a linear map has."""

import pandas as pd
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from featurelens.methods.reductions.shared.maps import Projection
from featurelens.presenting.charts import projection
from featurelens.presenting.charts.coloring import by_column
from featurelens.presenting.projection import ProjectionPresentation
from featurelens.runs.running import Run
from featurelens_gui.plots.bars import BarsCanvas
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.gallery import GalleryCanvas
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.tables import FrameTable, ResultModel
from featurelens_gui.thumbnails import Thumbnails
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import Slider, column, label, named, row
from featurelens_gui.workspace import Workspace

MOST_EIGENFACES = 400
MOST_REBUILT = 8
ROWS_APPROXIMATED = 200


class _ProjectionPage(Page):
    @property
    def projection(self) -> Projection:
        return self.shown(ProjectionPresentation).projection


class _RankPage(_ProjectionPage):
    """A page with a slider and a box for the number of components."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.slider = Slider("Components shown")
        self._box = named(QSpinBox(), "Components shown")
        self.slider.valueChanged.connect(self._box.setValue)
        self._box.valueChanged.connect(self.slider.setValue)
        self.slider.valueChanged.connect(self.redraw)
        self.rank_row = row(label("Components shown", "soft"), (self.slider, 1), self._box)

    def refresh(self, fresh: bool) -> None:
        if fresh:
            for control in (self.slider, self._box):
                with QSignalBlocker(control):
                    control.setRange(1, self.most(self.projection))
                    control.setValue(projection.default_rank(self.run))
        self.draw(self.slider.value())

    def redraw(self) -> None:
        if self.entry:
            self.draw(self.slider.value())

    def most(self, result: Projection) -> int:
        return len(result.loadings)

    def draw(self, k: int) -> None:
        raise NotImplementedError


class EigenfacesPage(_RankPage):
    title = "Eigenfaces"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.gallery = Card(GalleryCanvas())
        self.setLayout(column((self.gallery, 1), self.rank_row))

    @classmethod
    def applies(cls, run: Run) -> bool:
        return projection.has_images(run)

    def most(self, result: Projection) -> int:
        return min(len(result.loadings), MOST_EIGENFACES)

    def draw(self, k: int) -> None:
        self.draw_later(self.gallery, projection.eigenimages, self.run, k)


class ReconstructionPage(_RankPage):
    title = "Reconstruction"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.gallery, self.images = Card(GalleryCanvas()), Thumbnails("Images to rebuild", strip=True)
        self.strip = Card(GalleryCanvas())
        self._in_strip: int | None = None
        self.images.chosen.connect(self.redraw)
        hint = label(f"Click up to {MOST_REBUILT} images to rebuild them.", "soft")
        self.setLayout(column((self.gallery, 5), self.rank_row, (self.strip, 3), hint, self.images, gap=4))

    @classmethod
    def applies(cls, run: Run) -> bool:
        return EigenfacesPage.applies(run)

    def refresh(self, fresh: bool) -> None:
        if fresh:
            self._in_strip = None
            self.images.show_source(self.run.source)
        super().refresh(fresh)

    def draw(self, k: int) -> None:
        rows = self.images.chosen_rows()[-MOST_REBUILT:] or projection.default_rows(self.run.data.n_rows)
        self.draw_later(self.gallery, projection.reconstructions, self.run, rows, k)
        if (one := (self.images.chosen_rows() or rows[:1])[-1]) != self._in_strip:
            self._in_strip = one
            self.draw_later(self.strip, projection.rising_ranks, self.run, one)


class ApproximationPage(_RankPage):
    title = "Rank k"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.verdict, self.table = label(wrap=True), FrameTable("The approximation", ResultModel(), numbered=True)
        self.setLayout(column(self.verdict, self.table, self.rank_row))

    @classmethod
    def applies(cls, run: Run) -> bool:
        return not projection.has_images(run)

    def release(self) -> None:
        super().release()
        self.table.show_frame(pd.DataFrame())

    def draw(self, k: int) -> None:
        shown, held = self.shown(ProjectionPresentation), min(self.projection.explained_variance_ratio[:k].sum(), 1)
        self.verdict.setText(
            f"The first rows rebuilt at rank {k:,}, in their own units. Over all rows this keeps {held:.1%} of the "
            f"variance, so a value is typically off by {(1 - held) ** 0.5:.0%} of a standard deviation."
        )
        self.later(self.table, lambda: shown.approximation(k, ROWS_APPROXIMATED), self.table.show_frame)


class SpectrumPage(_RankPage):
    title = "Spectrum"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.component = named(QSpinBox(minimum=1), "The component whose loadings are shown")
        self.component.valueChanged.connect(self.redraw)
        self.spectrum, self.scores = Card(PlotCanvas()), Card(PlotCanvas())
        self.loadings = Card(BarsCanvas(), self.component)
        self.spectrum.canvas.picked.connect(self.slider.setValue)
        plots = row((column((self.spectrum, 1), (self.scores, 1)), 11), (self.loadings, 9))
        self.setLayout(column((plots, 1), self.rank_row))

    def refresh(self, fresh: bool) -> None:
        if fresh:
            with QSignalBlocker(self.component):
                self.component.setMaximum(len(self.projection.loadings))
                self.component.setValue(1)
        super().refresh(fresh)

    def draw(self, k: int) -> None:
        result = self.projection
        self.spectrum.set_chart(projection.spectrum_plot(result, k))
        self.scores.setVisible(result.rank_scores is not None)
        self.scores.set_chart(projection.rank_plot(result.rank_scores) if result.rank_scores else None)
        self.loadings.setVisible(not projection.has_images(self.run))
        self.loadings.set_chart(projection.loading_bars(result, self.component.value() - 1))


class AxesPage(_ProjectionPage):
    title = "Axes"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.plot = Card(PlotCanvas())
        self.plot.canvas.lassoed.connect(workspace.select_rows)
        self.setLayout(row(self.plot))

    @classmethod
    def applies(cls, run: Run) -> bool:
        return ProjectionPresentation(run).projection.loadings.shape == (2, 2)

    def refresh(self, fresh: bool) -> None:
        coloring = by_column(self.run.source, self.run.data.target)
        self.plot.set_chart(projection.axes_plot(self.projection, coloring, self.workspace.lasso))
