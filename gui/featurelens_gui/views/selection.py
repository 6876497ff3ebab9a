"""The pages of a ranking or a subset path."""

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QHeaderView

from featurelens.base.words import without_unit
from featurelens.presenting.charts import selection, steps
from featurelens.presenting.path import PathPresentation
from featurelens.presenting.selection import SelectionPresentation
from featurelens.runs.further import resampling_seconds
from featurelens.runs.running import Run
from featurelens.scoring.measures import Measure
from featurelens.scoring.metrics import METRICS
from featurelens_gui.plots.bars import BarsCanvas
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.tables import FrameTable
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import button, column, empty, label, row, tip, toggle
from featurelens_gui.workspace import Workspace, about

RESAMPLE_ROUNDS = 4
MANY_BARS = 100


class _ChoicePage(Page):
    """A trace and bars, either of which sets the chosen subset."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.trace, self.bars = Card(PlotCanvas()), Card(BarsCanvas())
        for card in (self.trace, self.bars):
            card.canvas.picked.connect(workspace.pick)

    def show_trace(self, measure: Measure | None = None) -> None:
        trace = selection.trace(self.run, measure)
        waiting = "The score on unseen rows appears here as verification goes."
        self.trace.set_chart(trace if trace.layers else None, waiting)


class PathPage(_ChoicePage):
    title = "Path"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.runners_up = label(style="soft", wrap=True)
        self.runners_up.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.runners_up.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.measures, self._choices = QButtonGroup(self), row(gap=2)
        self.measures.idClicked.connect(lambda: self.refresh(False))
        foot = row((self.runners_up, 1), self._choices)
        self.setLayout(column((row((self.trace, 1), (self.bars, 1)), 1), foot, gap=4))

    def _offer(self, scores: list[Measure]) -> None:
        """A button for each score that the trace and the bars can show, where there is a choice."""
        for old in self.measures.buttons():
            self.measures.removeButton(old)
        empty(self._choices)
        for position, measure in enumerate(scores if len(scores) > 1 else ()):
            choice = toggle(without_unit(measure.label), checked=not position)
            self.measures.addButton(choice, position)
            self._choices.addWidget(choice)

    def refresh(self, fresh: bool) -> None:
        scores = [measure for measure in self.shown(PathPresentation).path.measures if measure.name in METRICS]
        if fresh:
            self._offer(scores)
        measure = scores[max(self.measures.checkedId(), 0)] if scores else None
        bars = steps.step_bars(self.run, measure)
        if bars.bars or self.run.complete:
            self.show_trace(measure)
            self.bars.set_chart(bars)
        else:
            self.trace.clear()
            self.bars.set_chart(None, "No step has been taken yet.")
        self.runners_up.setText(steps.chosen_step(self.run))
        self.runners_up.setToolTip(tip(self.runners_up.text()))


class CriterionPage(Page):
    title = "Criterion"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.plot = Card(PlotCanvas())
        self.plot.canvas.picked.connect(workspace.pick)
        self.setLayout(row(self.plot))

    @classmethod
    def applies(cls, run: Run) -> bool:
        return not selection.goes_by_model(PathPresentation(run).path)

    def refresh(self, fresh: bool) -> None:
        self.plot.set_chart(selection.criteria(self.run))


class RankingPage(_ChoicePage):
    title = "Ranking"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.setLayout(row((self.bars, 9), (self.trace, 11)))

    def refresh(self, fresh: bool) -> None:
        if self.run.data.n_features > MANY_BARS:
            self.draw_later(self.bars, selection.ranking_bars, self.run)
        else:  # at once, so that they keep up with the keys
            self.bars.set_chart(selection.ranking_bars(self.run))
        self.show_trace()


class StabilityPage(Page):
    title = "Stability"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.verdict, self.bars = label(wrap=True), Card(BarsCanvas())
        self.more = button("More resamples", lambda: workspace.verify(workspace.current, RESAMPLE_ROUNDS))
        self.table = FrameTable("Substitutes")
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.setWordWrap(True)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        hint = label("A substitute keeps the score. Only a few related features are tried.", "soft", wrap=True)
        self.setLayout(
            column(row((self.verdict, 1), self.more), (row((self.bars, 1), (column(self.table, hint), 1)), 1))
        )

    def release(self) -> None:
        super().release()
        self.table.show_frame(pd.DataFrame())

    def refresh(self, fresh: bool) -> None:
        run, shown = self.run, self.shown(SelectionPresentation)
        self.more.setEnabled(run.verified and self.entry is not None and not self.entry.verifying)
        self.more.setText(f"More resamples ({about(resampling_seconds(run, RESAMPLE_ROUNDS))})")
        self.verdict.setText(shown.stability())
        self.bars.set_chart(
            selection.stability_bars(run) if run.reruns else None, "Stability appears here once verification ends."
        )
        self.later(self.table, shown.readable_substitutes, self._fill)

    def _fill(self, frame: pd.DataFrame) -> None:
        self.table.show_frame(frame)
        self.table.setColumnWidth(1, 100)  # it then stretches to fill
