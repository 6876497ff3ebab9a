"""The one view of any map, alone or beside others."""

import html
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, QStringListModel, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QGridLayout, QSpinBox, QToolTip, QWidget

from engine.charts import features, maps
from engine.charts.coloring import Coloring, by_column, by_distortion
from engine.charts.kinds import Bars, Gallery
from engine.charts.palette import picture
from engine.method import Resumable
from engine.results import Embedding, Map, Projection
from engine.runs import Run, space
from engine.source import Source
from engine.summaries.tables import cell_text
from engine.verification.map_quality import true_neighbors
from engine.words import count, shorten
from gui import theme
from gui.plots.bars import BarsCanvas
from gui.plots.card import Card
from gui.plots.gallery import GalleryCanvas
from gui.plots.pictures import enlarged, inline
from gui.plots.player import Player
from gui.plots.plot import PlotCanvas
from gui.views.page import Page
from gui.widgets import STRETCH, box, button, column, combo, label, named, row, tool
from gui.workspace import Entry, Workspace

MOST_MAPS = 4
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
        self.further = button("Continue", workspace.resume)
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
        return isinstance(run.result, Embedding) and run.result.reconstructions is not None

    def refresh(self, fresh: bool) -> None:
        assert isinstance(self.run.result, Embedding) and self.run.result.reconstructions is not None
        self.gallery.set_chart(maps.rebuilt_gallery(self.run, self.run.result.reconstructions))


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
    name = f"Row {source.ids.iloc[row]}" if not source.named("id") else str(source.ids.iloc[row])
    return f"<b>{html.escape(name)}</b><table style='white-space:pre'>{lines}</table>{image}"
