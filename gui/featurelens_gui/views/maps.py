"""The pages of a map, alone or beside others."""

from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QGridLayout, QSpinBox

from featurelens.base.words import count
from featurelens.methods.reductions.shared.maps import Embedding, Map, Projection
from featurelens.methods.reductions.shared.reduction import Resumable
from featurelens.presenting.charts import features, maps
from featurelens.presenting.charts.kinds import Bars, Gallery
from featurelens.presenting.embedding import EmbeddingPresentation
from featurelens.runs.running import Run
from featurelens_gui import theme
from featurelens_gui.plots.bars import BarsCanvas
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.gallery import GalleryCanvas
from featurelens_gui.plots.player import Player
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.views.map_pane import MapControls, MapPane
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import STRETCH, box, button, column, label, named, row, tool
from featurelens_gui.workspace import Entry, Workspace

MOST_MAPS = 4


class MapPage(Page):
    title = "Map"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.controls, self.player = MapControls(), Player()
        self.pane = MapPane(workspace, self.controls)
        self.loss, self.affinities = Card(PlotCanvas()), Card(PlotCanvas())
        self.apart, self.apart_images = Card(BarsCanvas()), Card(GalleryCanvas())
        self.axes = [named(QSpinBox(minimum=1, prefix=f"{side}: "), f"Component on {side}") for side in "xy"]
        self.biplot = tool("Biplot: draw the features as arrows", "move-up-right", self._draw, toggles=True)
        self.further = button("More iterations", workspace.resume)
        self.further.setToolTip("Continue optimising the map from where the run ended")
        self.selected = label(style="soft")
        self.ask = button("What sets these apart?", self._explain)
        self._lassoed = box(
            row(self.selected, self.ask, tool("Clear the selection", "x", lambda: workspace.select_rows(None)), STRETCH)
        )
        self._explained: np.ndarray | None = None
        self._side = box(column(*((card, 1) for card in self._side_cards())))
        self._playback = box(row((self.player, 1), self.further))
        for axis in self.axes:
            axis.valueChanged.connect(self._draw)
        self.controls.changed.connect(self._draw)
        self.player.moved.connect(self._draw)
        self.pane.focused.connect(self._draw)
        self.loss.canvas.picked.connect(self.player.seek)
        top = row(self.controls, self.biplot, STRETCH, *self.axes, gap=4)
        self.setLayout(column(top, (row((self.pane, 13), (self._side, 7)), 1), self._lassoed, self._playback, gap=6))

    def release(self) -> None:
        super().release()
        self.pane.release()
        self.player.load(None, False, True)

    def refresh(self, fresh: bool) -> None:
        run, result = self.run, self.run.result
        assert isinstance(result, Map) and self.entry is not None
        history, live = result.history if isinstance(result, Embedding) else None, self.entry.computing is not None
        for position, axis in enumerate(self.axes if fresh else ()):
            with QSignalBlocker(axis):
                axis.setMaximum(max(result.coordinates.shape[1], 2))
                axis.setValue(position + 1)
            axis.setVisible(result.coordinates.shape[1] > 2)
        self.controls.use(run.source)
        self.biplot.setVisible(isinstance(result, Projection) and not run.data.image_shape)
        self._playback.setVisible(history is not None)
        self.further.setVisible(isinstance(run.method, Resumable))
        if live and self.further.hasFocus():
            self.player.play_button.setFocus()
        self.further.setEnabled(not live)
        self.player.load(history, live, fresh)
        self.pane.entry = self.entry
        if fresh or not self.player.playing:  # otherwise the player's next tick draws it
            self._draw()

    def _side_cards(self) -> tuple[Card[Any], ...]:
        return self.loss, self.affinities, self.apart, self.apart_images

    def _draw(self) -> None:
        if not self.entry:
            return
        result, lasso, frame = self.run.result, self.workspace.lasso, self.player.frame
        assert isinstance(result, Map)
        axes = (self.axes[0].value() - 1, self.axes[1].value() - 1) if frame is None else (0, 1)
        self.pane.draw(axes=axes, frame=frame, biplot=self.biplot.isChecked() and not self.run.data.image_shape)
        look, embedding = self.pane.look, result if isinstance(result, Embedding) else None
        self.loss.set_chart(maps.loss_plot(embedding.history, frame) if embedding and embedding.history else None)
        affinities = None
        if embedding and embedding.affinities and look.neighbors is not None:
            xy = maps.positions(result, look)
            affinities = maps.affinity_plot(self.run, embedding.affinities, int(look.neighbors[0]), xy)
        self.affinities.set_chart(affinities)
        self._lassoed.setVisible(lasso is not None)
        if lasso is not None:
            self.selected.setText(f"{count(int(lasso.sum()), 'row')} selected")
            self.ask.setEnabled(not lasso.all())
        if lasso is not self._explained:
            self.apart.clear()
            self.apart_images.clear()
        self._arrange()

    def _arrange(self) -> None:
        shown = [card for card in self._side_cards() if card.canvas.chart is not None][-2:]
        for card in self._side_cards():
            card.setVisible(card in shown)
        self._side.setVisible(bool(shown))

    def _explain(self) -> None:
        data, lasso = self.run.data, self.workspace.lasso

        def show(chart: Bars | Gallery) -> None:
            self._explained = lasso
            (self.apart if isinstance(chart, Bars) else self.apart_images).set_chart(chart)
            self._draw()

        if lasso is not None:
            self.later(self.apart, lambda: features.contrast(data, lasso), show)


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
        self._grid = QGridLayout()
        self._grid.setSpacing(theme.GAP)
        for position, pane in enumerate(self.panes):
            self._grid.addWidget(pane, *divmod(position, 2))
            self._grid.setColumnStretch(position % 2, 1)
        self.controls.changed.connect(lambda: self.refresh(False))
        clear = tool("Clear the selection", "x", lambda: workspace.select_rows(None))
        self.setLayout(column(row(self.controls, clear, STRETCH), (self._grid, 1), gap=6))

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
