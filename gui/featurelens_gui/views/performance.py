"""The page that shows how well the chosen features predict rows that the model has not seen."""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from featurelens.base.progress import Progress
from featurelens.base.words import without_unit
from featurelens.presenting.cells import short_names
from featurelens.presenting.charts import performance
from featurelens.presenting.charts.kinds import Confusion, Plot
from featurelens.presenting.rounding import interval_text, rounded, with_interval
from featurelens.runs.held_out import has_held_out, held_out, prediction_table
from featurelens.runs.predictions import OF_CALLS, Predictions
from featurelens.runs.running import Run
from featurelens.scoring.metrics import METRICS
from featurelens_gui import theme
from featurelens_gui.plots.boxes import ConfusionCanvas
from featurelens_gui.plots.card import Card, size_for_grid
from featurelens_gui.plots.legend import Legend
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.tables import FrameTable, PredictionModel
from featurelens_gui.tiles import Tile, Tiles
from featurelens_gui.views.data import RowsPage
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import STRETCH, Elided, Views, box, button, column, combo, grid, label, row, scrolling
from featurelens_gui.workspace import Workspace

PLOTS, THRESHOLD = range(2)
WORST_ROWS = 100


class _Drawn(NamedTuple):
    """What does not change as the threshold moves."""

    sets: Sequence[Predictions]
    label: int
    plots: list[Plot]
    separation: Plot | None = None
    usual: float = 0.5


class _Called(NamedTuple):
    plots: list[Plot]
    matrices: list[Confusion]
    rates: list[dict[str, float]]
    threshold: float | None
    scores: list[dict[str, float]]


class PerformanceView(QWidget):
    """One set of predictions, or two together. `extra` views of the page's own come after those of the charts."""

    def __init__(self, page: Page, extra: dict[str, QWidget] | None = None) -> None:
        super().__init__()
        self._page = page
        self.sets: Sequence[Predictions] = ()
        self.threshold: float | None = None
        self._plots: list[Plot] = []
        self._drawn: _Drawn | None = None
        self.metrics, self._legend = Tiles("Every metric"), Legend()
        self.rates = Tiles("At this threshold", colored=False)  # the colours just above it are the classes'
        self.plots = [Card(PlotCanvas()) for _ in range(4)]
        curves = grid()
        for at, card in enumerate(self.plots):
            size_for_grid(card)
            curves.addWidget(card, at // 2, at % 2)
            curves.setColumnStretch(at % 2, 1)
        self.usual = button("Reset", partial(self._move, None), style="link")
        self.separation = Card(PlotCanvas(), self.usual)
        self.separation.canvas.picked.connect(lambda percent: self._move(percent / 100))
        self.matrices = [Card(ConfusionCanvas()) for _ in performance.COLORS]
        calls = row((column((self.separation, 1), self.rates), 1), (column(*self.matrices), 1))
        views = {
            "Curves": box(column((scrolling(box(curves)), 1), self._legend, gap=2)),
            "Threshold": box(calls),
            **(extra or {}),
        }
        self.views = Views(views, self._show_view)
        self.classes = combo("Class shown", self._choose_class)
        self.classes.setMinimumWidth(theme.scaled(160))
        self._about = box(row(label("Class", "soft"), self.classes))
        self.setLayout(column(self.metrics, row(self.views.buttons, STRETCH, self._about), (self.views, 1), gap=4))

    def show_sets(self, sets: Sequence[Predictions]) -> None:
        """With none, it lets go of those that it had."""
        self.sets, self._drawn = sets, None
        if not sets:
            return
        first = sets[0]
        self._show_metrics()
        self._legend.set_keys(performance.legend(sets), None)
        self.views.offer(PLOTS, "Curves" if first.classes else "Errors")
        self.views.offer(THRESHOLD, "Confusion and threshold" if first.classes else None)
        self.classes.clear()
        self.classes.addItems(short_names(first.classes))
        self.classes.setCurrentIndex(self._cutoff[0] if self._cutoff else first.positive)
        self._draw_class()
        self._show_view()

    def _show_metrics(self, called: _Called | None = None) -> None:
        """Scores of the model's own calls give way to those at the user's threshold, which need two classes."""
        tiles = []
        for name in self.sets[0].scores:
            if called and name in called.scores[0]:
                tiles.append(_threshold_tile(name, self.sets, called))
            elif not (self._cutoff and name in OF_CALLS):
                tiles.append(_metric_tile(name, self.sets))
        self.metrics.show_tiles(self._labelled(tiles))

    def _labelled(self, tiles: list[Tile]) -> list[Tile]:
        labels = [each.label for each in self.sets]
        return [Tile("", labels, tip="\n".join(labels)), *tiles] if len(labels) > 1 else tiles

    def follow_cutoff(self) -> None:
        """It may have been moved on another page."""
        if self._drawn and self._cutoff != (None if self.threshold is None else (self._drawn.label, self.threshold)):
            self.show_sets(self.sets)

    @property
    def _cutoff(self) -> performance.Threshold | None:
        return self._page.entry.cutoff if self._page.entry else None

    def _set_cutoff(self, cutoff: performance.Threshold | None) -> None:
        if self._page.entry:
            self._page.workspace.set_cutoff(self._page.entry, cutoff)

    def _choose_class(self) -> None:
        self._drawn = None
        self._set_cutoff(None)
        self._draw_class()

    def _draw_class(self) -> None:
        self._plots = []
        self._page.later(self, partial(_draw, self.sets, self.classes.currentIndex()), self._show_drawn)

    def _show_drawn(self, drawn: _Drawn) -> None:
        if drawn.sets is not self.sets or drawn.label != self.classes.currentIndex():
            return  # a newer one is on its way
        self._drawn = drawn
        if drawn.separation:
            self._move(self._cutoff[1] if self._cutoff else None)
        else:
            self._plots = drawn.plots
            self._show_view()

    def _move(self, threshold: float | None) -> None:
        if (drawn := self._drawn) is None or drawn.separation is None:
            return
        self.threshold = threshold
        self.usual.setVisible(threshold is not None)
        self.separation.set_chart(performance.with_handle(drawn.separation, threshold, drawn.usual))
        self._page.later(self.rates, partial(_call, drawn, threshold), self._show_called)
        self._set_cutoff(None if threshold is None else (drawn.label, threshold))

    def _show_called(self, called: _Called) -> None:
        if self._drawn is None:  # the sets or the class have changed since
            return
        self._plots = called.plots
        self._show_metrics(called)
        self._show_view()
        for at, card in enumerate(self.matrices):
            card.setVisible(at < len(called.matrices))
            card.set_chart(called.matrices[at] if at < len(called.matrices) else None)
        texts = {
            name: ["none" if np.isnan(each[name]) else f"{each[name]:.1%}" for each in called.rates]
            for name in called.rates[0]
        }
        self.rates.show_tiles(self._labelled([Tile(name, values) for name, values in texts.items()]))

    def _show_view(self) -> None:
        """The curves are drawn only while they are in sight, so that a drag of the threshold need not wait for them."""
        view = self.views.currentIndex()
        self._about.setVisible(bool(self.sets and self.sets[0].classes) and view in (PLOTS, THRESHOLD))
        if view != PLOTS or not self._plots:
            return
        for at, card in enumerate(self.plots):
            card.setVisible(at < len(self._plots))
        pairs = zip_longest(self.plots, self._plots)
        steps = [partial(card.set_chart, plot) for card, plot in pairs if plot is not card.canvas.chart]
        self._page.in_turns(self._legend, steps)


class PerformancePage(Page):
    title = "Performance"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._progress = Progress()
        self._run: Run | None = None
        self._rows = np.zeros(0, np.intp)
        self.worst = FrameTable("The worst-predicted rows", PredictionModel(), widest=160)
        self.worst.activated.connect(self._open)
        self.open = button("Open in the table", self._open)
        hint = Elided("The worst first. Select some, or open them all.", "soft")
        self.view = PerformanceView(self, {"Worst rows": box(column(self.worst, row((hint, 1), self.open), gap=4))})
        self.waiting = label(style="soft", wrap=True)
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(self.view, self.waiting))

    def release(self) -> None:
        super().release()
        self._progress.stop()
        self._run = None
        self._wait("")

    def refresh(self, fresh: bool) -> None:
        if (run := self.run) is self._run:
            self.view.follow_cutoff()
            return
        self._run = run
        self._progress.stop()
        self._progress = Progress()
        if has_held_out(run):
            self._wait("Predicting…")
            self.later(self.worst, partial(_predict, run, self._progress), self._show)
        elif run.verified and not run.size_is_verified:
            self._wait("Not every fold reached this size, so it has no predictions for unseen rows.")
        elif run.verified:
            self._wait("An earlier version verified this run. Remove it and run it again to see its predictions.")
        else:
            self._wait(run.unverifiable or "The predictions for unseen rows appear here once verification ends.")

    def _wait(self, text: str) -> None:
        self.empty()
        self.view.show_sets(())
        self.view.hide()
        self.waiting.setText(text)
        self.waiting.show()

    def _show(self, found: tuple[Predictions, np.ndarray, pd.DataFrame]) -> None:
        predictions, self._rows, worst = found
        self.view.show_sets([predictions])
        self.worst.show_frame(worst)
        self.waiting.hide()
        self.view.show()

    def _open(self) -> None:
        chosen = self.worst.chosen_rows()
        mask = np.zeros(self.run.data.n_rows, bool)
        mask[self._rows[chosen] if len(chosen) else self._rows] = True
        self.workspace.select_rows(mask)
        self.turn_asked.emit(RowsPage)


def _predict(run: Run, progress: Progress) -> tuple[Predictions, np.ndarray, pd.DataFrame]:
    """With the worst-predicted rows, and their table."""
    predictions = held_out(run, progress)
    assert predictions is not None
    worst = predictions.worst(min(WORST_ROWS, max(run.data.n_labelled // 5, 5)))
    table = prediction_table(run, predictions, worst).drop(columns="repeat", errors="ignore")
    return predictions, predictions.rows[worst], table


def _draw(sets: Sequence[Predictions], label: int) -> _Drawn:
    if not sets[0].classes:
        return _Drawn(sets, label, performance.amounts(sets))
    usual = performance.usual_threshold(sets[0], label)
    histogram = performance.separation(sets[0], label, named=len(sets) > 1)
    return _Drawn(sets, label, performance.curves(sets, label), histogram, usual)


def _call(drawn: _Drawn, threshold: float | None) -> _Called:
    sets = drawn.sets
    return _Called(
        performance.at_threshold(drawn.plots, sets, drawn.label, threshold),
        performance.matrices(sets, drawn.label, threshold),
        [performance.rates(each, drawn.label, threshold) for each in sets],
        threshold,
        [{} if threshold is None else each.scores_at(drawn.label, threshold) for each in sets],
    )


def _threshold_tile(name: str, sets: Sequence[Predictions], called: _Called) -> Tile:
    measure = METRICS[name]
    values = [rounded(measure, scores[name], sets[0].scores[name]) for scores in called.scores]
    return Tile(f"{without_unit(measure.label)} at {called.threshold:.0%}", values)


def _metric_tile(name: str, sets: Sequence[Predictions]) -> Tile:
    measure, scores = METRICS[name], [(each.label, each.scores[name]) for each in sets if name in each.scores]
    return Tile(
        without_unit(measure.label),
        [rounded(measure, score.value, scores[0][1]) for _, score in scores],
        interval_text(measure, scores[0][1]) if len(sets) == 1 else "",
        "\n".join(f"{of}: {with_interval(measure, score)}" for of, score in scores),
    )
