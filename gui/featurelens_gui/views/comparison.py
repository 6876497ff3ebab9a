"""The pages of a comparison."""

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QAbstractItemView, QHeaderView

from featurelens.presenting.charts.comparison import comparison_plot
from featurelens.presenting.comparison import ComparisonPresentation
from featurelens.presenting.own_list import usual_size
from featurelens.runs.comparison import Compare, consensus, standing
from featurelens_gui.own_list import OwnListDialog
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.plot import PlotCanvas
from featurelens_gui.tables import FrameTable, Listing, ResultModel, SearchedTable
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import Elided, button, column, label, row
from featurelens_gui.workspace import Workspace

MOST_ROWS = 7  # in view at once, which is as many as are compared by default


class CurvesPage(Page):
    title = "Scores"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.curves, self.table = Card(PlotCanvas()), FrameTable("Methods")
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setSortingEnabled(False)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.activated.connect(self._open)
        self._order: list[int] = []
        hint = Elided("The winner is first. Double-click a method for its features.", "soft")
        self.consensus = button("Take the consensus…", self._take_consensus)
        self.setLayout(column((self.curves, 1), self.table, row((hint, 1), self.consensus), gap=6))

    def _take_consensus(self) -> None:
        run, comparison = self.run, self.shown(ComparisonPresentation).comparison
        ranked = consensus(comparison)[0].tolist()
        OwnListDialog(self, self.workspace, run, run.data.names(ranked[: usual_size(comparison)]), ranked).open()

    def _open(self, index: QModelIndex) -> None:
        assert isinstance(self.run.resolved, Compare)
        self.workspace.propose(self.run.resolved.entrants(self.run.data)[self._order[index.row()]])

    def refresh(self, fresh: bool) -> None:
        comparison = self.shown(ComparisonPresentation).comparison
        self.consensus.setEnabled(any(contender.ranked for contender in comparison.contenders))
        self.curves.set_chart(comparison_plot(comparison))
        leaders, others = standing(comparison, self.run.data)
        self._order = [comparison.contenders.index(contender) for contender in leaders + others]
        self.table.show_frame(self.shown(ComparisonPresentation).leaderboard())
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        rows = self.table.verticalHeader().defaultSectionSize() * min(len(self._order), MOST_ROWS)
        self.table.setFixedHeight(rows + self.table.horizontalHeader().height() + 2)


class RanksPage(Page):
    title = "Ranks"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.table = SearchedTable("Ranks by method", ResultModel())
        hint = "An empty cell: the method never took that feature."
        self.setLayout(column(row((self.table.search, 1), (label(hint, "soft", wrap=True), 3)), self.table))

    def release(self) -> None:
        super().release()
        self.table.empty()

    def refresh(self, fresh: bool) -> None:
        ranks = self.shown(ComparisonPresentation).readable_ranks
        self.later(self.table, lambda: Listing.of(ranks(), "Feature", letters=30), self.table.show_listing)
