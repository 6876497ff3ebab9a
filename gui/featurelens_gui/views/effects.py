"""The page that shows what each chosen feature does."""

from functools import partial

import pandas as pd
from PySide6.QtWidgets import QWidget

from featurelens.base.progress import Progress
from featurelens.presenting.cells import short_names
from featurelens.presenting.charts.effects import LEGEND
from featurelens.presenting.charts.kinds import Bars, Branches, Plot
from featurelens.presenting.charts.workings import WORKINGS
from featurelens.presenting.effects import Effects
from featurelens_gui import theme
from featurelens_gui.plots.bars import BarsCanvas
from featurelens_gui.plots.boxes import BranchesCanvas
from featurelens_gui.plots.card import Card, size_for_grid
from featurelens_gui.plots.either import EitherCard
from featurelens_gui.plots.legend import Legend
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.tables import FrameTable, ResultModel
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import STRETCH, Elided, Views, box, column, combo, grid, label, row, scrolling, tool
from featurelens_gui.workspace import Workspace

AT_ONCE = 6
EACH, COEFFICIENTS, TABLE, WITHOUT, WORKING = range(5)
MOST_MOVED = "Class most moved"


class EffectsPage(Page):
    title = "Effects"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._effects: Effects | None = None
        self._progress, self._first = Progress(), 0
        self.small = [EitherCard({Plot: PlotCanvas(), Bars: BarsCanvas()}, keyed=False) for _ in range(AT_ONCE)]
        for card in self.small:  # the window connects the buttons of those plots that it finds on a new page
            card.setParent(self)
            size_for_grid(card)
            card.hide()
        self.coefficients, self.without = Card(BarsCanvas()), Card(BarsCanvas())
        self.table = FrameTable("Coefficients", ResultModel(), widest=200)
        self.workings = EitherCard({Plot: PlotCanvas(), Bars: BarsCanvas(), Branches: BranchesCanvas()})
        self.workings.cards[Plot].canvas.picked.connect(workspace.pick)
        self._grid, self._legend = grid(), Legend()
        self._legend.set_keys(LEGEND, None)
        flattered = Elided(
            "For one unit of each column. Flattered by selection: these rows chose the features.", "soft"
        )
        views: dict[str, QWidget] = {
            "Each feature": box(column((scrolling(box(self._grid)), 1), self._legend, gap=4)),
            "Coefficients": self.coefficients,
            "As a table": box(column(self.table, flattered, gap=4)),
            "Without each": self.without,
            "Workings": self.workings,
        }
        self.views = Views(views, self._draw)
        self.classes = combo("Class shown", self._draw)
        self.classes.setMinimumWidth(theme.scaled(160))
        self.back = tool("Earlier features", "step-back", partial(self._turn, -AT_ONCE))
        self.on = tool("Later features", "step-forward", partial(self._turn, AT_ONCE))
        self._range = label(style="soft")
        self._pager = box(row(self.back, self._range, self.on, gap=2))
        self.warning, self._nothing = Elided(style="warning"), label("No feature is chosen.", "soft")
        head = row(self.views.buttons, STRETCH, self.classes, self._pager)
        self.setLayout(column(head, self.warning, self._nothing, (self.views, 1), gap=4))

    def release(self) -> None:
        super().release()
        self._forget()
        self._first = 0

    def refresh(self, fresh: bool) -> None:
        run = self.run
        if fresh:
            self.classes.clear()
            self.classes.addItems([MOST_MOVED, *short_names(run.data.classes)])
            self.views.offer(WORKING, WORKINGS[run.method.id()][0] if run.method.id() in WORKINGS else None)
        if self._effects and self._effects.is_of(run):
            return  # verification has moved on, but the features are the same
        self._forget()
        self._nothing.setVisible(not run.selected_names)
        for part in (self.views, self.views.buttons, self.classes, self._pager):
            part.setVisible(bool(run.selected_names))
        if not run.selected_names:
            self.empty()
            return
        self._effects = effects = Effects(run, self._progress)
        self._first = min(self._first, (len(effects.features) - 1) // AT_ONCE * AT_ONCE)
        name = "Odds ratios" if run.data.classes else "Coefficients"
        self.views.offer(COEFFICIENTS, name if effects.is_linear else None)
        self.views.offer(TABLE, "As a table" if effects.is_linear else None)
        self.later(self.warning, effects.warning, self._warn)
        self._draw()

    def _forget(self) -> None:
        """Stop the work on the last list."""
        self._progress.stop()
        self._progress, self._effects = Progress(), None
        self.cancel(self._legend)
        self.table.show_frame(pd.DataFrame())
        # The view in sight keeps its charts until the new ones come, so that a drag on it can go on.
        for card in self.findChildren(Card):
            if not card.isVisible():
                card.clear()
        self.warning.hide()

    def _warn(self, text: str) -> None:
        self.warning.setText(text)
        self.warning.setVisible(bool(text))

    def _turn(self, step: int) -> None:
        self._first += step
        self._draw()

    def _draw(self) -> None:
        """Only the view in sight, since each can take long."""
        if (effects := self._effects) is None:
            return
        view = self.views.currentIndex()
        self.classes.setVisible(view == EACH and len(self.run.data.classes) > 2)
        self._pager.setVisible(view == EACH and len(effects.features) > AT_ONCE)
        if view == EACH:
            self._draw_each(effects)
        elif view == COEFFICIENTS:
            self.draw_later(self.coefficients, effects.coefficient_chart)
        elif view == TABLE:
            self.later(self.table, effects.readable_coefficients, self.table.show_frame)
        elif view == WITHOUT:
            self.draw_later(self.without, effects.loss_chart)
        else:
            self.later(
                self.workings,
                partial(WORKINGS[self.run.method.id()][1], self.run, self._progress),
                self.workings.set_chart,
            )

    def _draw_each(self, effects: Effects) -> None:
        total = len(effects.features)
        places = range(self._first, min(self._first + AT_ONCE, total))
        self._range.setText(f"{places.start + 1} to {places.stop} of {total:,}")
        self.back.setEnabled(places.start > 0)
        self.on.setEnabled(places.stop < total)
        self._arrange(min(total, AT_ONCE), len(places))
        chosen = self.classes.currentIndex() - 1 if self.classes.currentIndex() > 0 else None
        self.later(self._grid, partial(effects.each, places, chosen), self._show_each)

    def _arrange(self, room: int, shown: int) -> None:
        columns = 3 if room > 4 else min(room, 2)
        for at, card in enumerate(self.small):
            self._grid.addWidget(card, at // columns, at % columns)
            card.setVisible(at < shown)
            if at >= shown or not any(each.canvas.chart for each in card.cards.values()):
                card.set_chart(None, "Drawing…")
        for at in range(3):
            self._grid.setColumnStretch(at, int(at < columns))
            self._grid.setRowStretch(at, int(at * columns < room))

    def _show_each(self, charts: list[Plot | Bars]) -> None:
        steps = [partial(card.set_chart, chart) for card, chart in zip(self.small, charts, strict=False)]
        self.in_turns(self._legend, steps)
