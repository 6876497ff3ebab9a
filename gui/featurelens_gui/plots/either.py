"""A place for a chart whose kind is not known beforehand."""

from typing import Any

from PySide6.QtWidgets import QStackedWidget

from featurelens.presenting.charts.kinds import Chart
from featurelens_gui.plots.canvas import Canvas
from featurelens_gui.plots.card import Card


class EitherCard(QStackedWidget):
    """It has a card for each kind, and shows the one that suits."""

    def __init__(self, canvases: dict[type[Chart], Canvas[Any]], keyed: bool = True) -> None:
        super().__init__()
        self.cards = {kind: Card(canvas, keyed=keyed) for kind, canvas in canvases.items()}
        for card in self.cards.values():
            self.addWidget(card)

    @property
    def canvas(self) -> Canvas[Any]:
        """The one in sight."""
        return list(self.cards.values())[self.currentIndex()].canvas

    def set_chart(self, chart: Chart | None, otherwise: str = "") -> None:
        for kind, card in self.cards.items():
            card.set_chart(chart if type(chart) is kind else None, otherwise)
        if chart:
            self.setCurrentWidget(self.cards[type(chart)])
