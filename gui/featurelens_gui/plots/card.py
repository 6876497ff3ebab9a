"""A chart with its title, its legend and its own export menu."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QWidget

from featurelens.presenting.charts.kinds import Chart
from featurelens_gui import theme
from featurelens_gui.lines import Heading
from featurelens_gui.plots.canvas import Canvas
from featurelens_gui.plots.legend import Legend
from featurelens_gui.widgets import column, label, restyle, row, say, tool, with_menu

LEAST_HEIGHT = 150

Drawing = TypeVar("Drawing", bound=Canvas[Any])


class Card(QFrame, Generic[Drawing]):
    """`controls` stand beside the title. One that is not `keyed` shares a legend with its neighbours."""

    save_asked = Signal(object)
    copy_asked = Signal(object)

    def __init__(self, canvas: Drawing, *controls: QWidget, keyed: bool = True) -> None:
        super().__init__()
        self.setObjectName("card")
        self.canvas, self._title, self._legend = canvas, Heading(style="strong"), Legend()
        self._waiting = label(style="soft", wrap=True)
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._menu = with_menu(tool("Export this plot", "download"), self._fill_menu)
        self.enlarge = tool("Fill the window", "expand", toggles=True)
        head = row((self._title, 1), *controls, self.enlarge, self._menu, gap=2)
        self.setLayout(column(head, (canvas, 1), (self._waiting, 1), self._legend, margin=theme.GAP, gap=2))
        if not keyed:
            self._legend.hide()
            self.enlarge.toggled.connect(self._legend.setVisible)  # alone in the window, it has no neighbours
        canvas.installEventFilter(self)
        self.clear()

    def set_chart(self, chart: Chart | None, otherwise: str = "") -> None:
        """Show a chart or, where there is none, a sentence in its place."""
        # Showing a widget lays the page out at once. With both in sight, every neighbour would be moved and repainted.
        (self._waiting if chart else self.canvas).hide()
        self._menu.setVisible(chart is not None)
        self.enlarge.setVisible(chart is not None)
        self._title.setText(chart.title if chart else "")
        self._legend.set_keys(chart.legend if chart else (), chart.ramp if chart else None)
        say(self._waiting, "" if chart else otherwise or " ")
        if chart:
            self.canvas.show()
            self.canvas.setAccessibleName(chart.title)
            self._menu.setAccessibleName(f"Export the plot: {chart.title}")
            self.canvas.set_chart(chart)
        else:
            self.canvas.reset()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Its border shows that the plot has the keyboard."""
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            restyle(self, "focusedCard" if event.type() == QEvent.Type.FocusIn else "card")
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._legend.arrange()  # how many lines it may take depends on the card's height

    def clear(self) -> None:
        self.set_chart(None)

    def _fill_menu(self, menu: QMenu) -> None:
        def ask(signal: Any) -> Callable[[], None]:
            return lambda: signal.emit(self.canvas.shown())

        menu.addAction("Save figure…", ask(self.save_asked))
        menu.addAction("Copy figure", ask(self.copy_asked))


def size_for_grid(card: QWidget) -> None:
    """The grid scrolls rather than squash it, and what it shows never moves its neighbours, which would all repaint."""
    card.setMinimumHeight(theme.scaled(LEAST_HEIGHT))
    card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
