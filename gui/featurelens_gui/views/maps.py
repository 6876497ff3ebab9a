"""The pages of a map, alone or beside others."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from featurelens.data.source import Source
from featurelens.methods.reductions.shared.manifolds import GraphReduction
from featurelens.methods.reductions.shared.maps import Embedding, Map, Projection
from featurelens.methods.reductions.shared.reduction import Resumable
from featurelens.presenting.charts import maps, space
from featurelens.presenting.charts.apart import contrast
from featurelens.presenting.charts.following import Following
from featurelens.presenting.charts.kinds import Bars, Gallery
from featurelens.presenting.embedding import EmbeddingPresentation
from featurelens.presenting.projection import ProjectionPresentation
from featurelens.runs.further import resuming_seconds
from featurelens.runs.running import Run
from featurelens_gui.plots.bars import BarsCanvas
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.gallery import GalleryCanvas
from featurelens_gui.plots.legend import Legend
from featurelens_gui.plots.player import Player
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.plots.sketch import SketchCanvas
from featurelens_gui.views.map_pane import MapControls, MapPane
from featurelens_gui.views.page import Page
from featurelens_gui.views.selection_bar import SelectionBar
from featurelens_gui.views.space_pane import SpacePane
from featurelens_gui.widgets import STRETCH, box, button, column, grid, label, named, row, toggle, tool
from featurelens_gui.workspace import Entry, Workspace, about

MOST_MAPS = 4


class MapPage(Page):
    title = "Map"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.controls, self.player = MapControls(), Player()
        self.pane = MapPane(workspace, self.controls)
        self.space = SpacePane(workspace, self.controls, self.pane)
        self.following, self.loss, self.affinities = (
            Card(SketchCanvas[Following]()),
            Card(PlotCanvas()),
            Card(PlotCanvas()),
        )
        self.apart, self.apart_images = Card(BarsCanvas()), Card(GalleryCanvas())
        self.axes = [named(QSpinBox(minimum=1, prefix=f"{side}: "), f"Component on {side}") for side in "xy"]
        self.biplot = tool("Biplot: draw the features as arrows", "move-up-right", self._draw, toggles=True)
        self.graph = tool("Show the neighbour graph", "links", self._toggle_graph, toggles=True)
        self.solid = toggle("3-D", self._draw)
        self.solid.setToolTip("Any three components or columns beside the map; drag to turn them")
        self._hint = label("Click two points for the geodesic between them.", "soft")
        self.further = button("More iterations", workspace.resume)
        self.further.setToolTip("Continue optimising the map from where the run ended")
        self.lassoed = SelectionBar(workspace, self._explain)
        self._explained: np.ndarray | None = None
        self._followed_in: Source | None = None
        self._side = box(column(*((card, 1) for card in self._side_cards())))
        self._playback = box(row((self.player, 1), self.further))
        self._connect()
        top = row(self.controls, self.biplot, self.graph, self.solid, STRETCH, *self.axes, gap=4)
        middle = row((self.space, 13), (self.pane, 13), (self._side, 8))
        self.setLayout(column(top, (middle, 1), self._hint, self.lassoed, self._playback, gap=6))

    def _connect(self) -> None:
        for axis in self.axes:
            axis.valueChanged.connect(self._draw)
        self.controls.changed.connect(self._draw)
        self.player.moved.connect(self._draw)
        self.pane.focused.connect(self._draw)
        self.lassoed.named.connect(self.controls.color_by)
        self.loss.canvas.picked.connect(self.player.seek)
        self.apart.canvas.picked.connect(self._color_by_feature)
        self.following.canvas.picked.connect(self._color_by_annotation)

    def release(self) -> None:
        super().release()
        self.pane.release()
        self.space.release()
        self.player.load(None, False, True)
        self._followed_in = None

    def refresh(self, fresh: bool) -> None:
        run, result = self.run, self.run.result
        assert isinstance(result, Map) and self.entry is not None
        history, live = result.history if isinstance(result, Embedding) else None, self.entry.computing is not None
        if fresh:
            self._offer_tools(run, result)
            self.further.setText("More iterations")
        self.controls.use(run.source)
        self._playback.setVisible(history is not None)
        self.further.setVisible(isinstance(run.method, Resumable))
        if live and self.further.hasFocus():
            self.player.play_button.setFocus()
        self.further.setEnabled(not live)
        if not live:
            self.further.setText(f"More iterations ({about(resuming_seconds(run))})")
        self.player.load(history, live, fresh)
        self.pane.entry = self.entry
        if isinstance(result, Projection) and run.source is not self._followed_in:
            self._followed_in = run.source
            self.later(self.following, self.shown(ProjectionPresentation).following, self._show_following)
        if fresh or not self.player.playing:  # otherwise the player's next tick draws it
            self._draw()

    def _offer_tools(self, run: Run, result: Map) -> None:
        for position, axis in enumerate(self.axes):
            with QSignalBlocker(axis):
                axis.setMaximum(max(result.coordinates.shape[1], 2))
                axis.setValue(position + 1)
            axis.setVisible(result.coordinates.shape[1] > 2)
        self.biplot.setVisible(isinstance(result, Projection) and not run.data.image_shape)
        self.graph.setVisible(isinstance(run.method, GraphReduction))
        self.graph.setChecked(False)
        self.solid.setVisible(space.first_dimensions(run) is not None)
        self.solid.setChecked(space.shown_unasked(run))

    def _side_cards(self) -> tuple[Card[Any], ...]:
        return self.following, self.loss, self.affinities, self.apart, self.apart_images

    def _draw(self) -> None:
        if not self.entry:
            return
        result, frame = self.run.result, self.player.frame
        axes = (self.axes[0].value() - 1, self.axes[1].value() - 1) if frame is None else (0, 1)
        if self.workspace.lasso is not self._explained:
            self.apart.clear()
            self.apart_images.clear()
        biplot = self.biplot.isChecked() and not self.run.data.image_shape
        self.pane.draw(axes=axes, frame=frame, biplot=biplot, fading=not self._compares_with_the_rest())
        self.space.setVisible(self.solid.isChecked())
        self.space.present(self.entry if self.solid.isChecked() else None)
        if isinstance(result, Embedding):
            self._draw_course(result)
        self._hint.setVisible(self.pane.finds_geodesics)
        self.lassoed.refresh()
        self._arrange()

    def _compares_with_the_rest(self) -> bool:
        """Whether the colour is a feature that sets the selection apart, which shows only if the rest does not fade."""
        chart = self.apart.canvas.chart
        return chart is not None and any(bar.name == self.controls.color.currentText() for bar in chart.bars)

    def _draw_course(self, result: Embedding) -> None:
        look, affinities = self.pane.look, None
        self.loss.set_chart(maps.loss_plot(result.history, look.frame) if result.history else None)
        if result.affinities and look.neighbors is not None:
            xy = maps.positions(result, look)
            affinities = maps.affinity_plot(self.run, result.affinities, int(look.neighbors[0]), xy)
        self.affinities.set_chart(affinities)

    def _arrange(self) -> None:
        """Beside the 3-D view there is room only for what the user asked to see."""
        unasked = (self.following, self.loss) if self.solid.isChecked() else ()
        shown = [card for card in self._side_cards() if card.canvas.chart is not None and card not in unasked][-2:]
        for card in self._side_cards():
            card.setVisible(card in shown)
        self._side.setVisible(bool(shown))

    def _toggle_graph(self) -> None:
        self.pane.show_graph(self.graph.isChecked())

    def _show_following(self, chart: Following | None) -> None:
        self.following.set_chart(chart)
        self._arrange()

    def _color_by_annotation(self, position: int) -> None:
        if chart := self.following.canvas.chart:
            self.controls.color_by(chart.names[position])

    def _color_by_feature(self, feature: int) -> None:
        if chart := self.apart.canvas.chart:
            # The line under the bar shows the choice, and the arrow keys go on from it.
            self.apart.set_chart(replace(chart, cut=[bar.pick for bar in chart.bars].index(feature) + 1))
            self.controls.color_by(self.run.data.features[feature])

    def _explain(self) -> None:
        data, lasso = self.run.data, self.workspace.lasso

        def show(chart: Bars | Gallery) -> None:
            self._explained = lasso
            (self.apart if isinstance(chart, Bars) else self.apart_images).set_chart(chart)
            self._draw()

        if lasso is not None:
            self.later(self.apart, lambda: contrast(data, lasso), show)


class RebuiltPage(Page):
    title = "Reconstructions"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.gallery = Card(GalleryCanvas())
        self.setLayout(row(self.gallery))

    @classmethod
    def applies(cls, run: Run) -> bool:
        return EmbeddingPresentation(run).embedding.reconstructions is not None

    def refresh(self, fresh: bool) -> None:
        if reconstructions := self.shown(EmbeddingPresentation).embedding.reconstructions:
            self.gallery.set_chart(maps.rebuilt_gallery(self.run, reconstructions))


class SideBySidePage(Page):
    title = "Side by side"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.controls = MapControls()
        self.panes = [MapPane(workspace, self.controls, captioned=True) for _ in range(MOST_MAPS)]
        self._grid = grid()
        for position, pane in enumerate(self.panes):
            self._grid.addWidget(pane, *divmod(position, 2))
            self._grid.setColumnStretch(position % 2, 1)
        self.controls.changed.connect(lambda: self.refresh(False))
        self.clear = button("Clear the selection", lambda: workspace.select_rows(None), style="link")
        self.legend = Legend()
        self.setLayout(column(row(self.controls, self.clear, STRETCH), (self._grid, 1), self.legend, gap=6))

    def release(self) -> None:
        super().release()
        for pane in self.panes:
            pane.release()

    def refresh(self, fresh: bool) -> None:
        entries: list[Entry | None] = [*self.workspace.beside, *[None] * MOST_MAPS]
        self.controls.use(self.run.source)
        for line in (0, 1):
            self._grid.setRowStretch(line, int(entries[2 * line] is not None))
        for pane, entry in zip(self.panes, entries, strict=False):
            pane.setVisible(entry is not None)
            pane.present(entry)
        if chart := self.panes[0].card.canvas.chart:
            self.legend.set_keys(chart.legend, chart.ramp)
        self.clear.setVisible(self.workspace.lasso is not None)
