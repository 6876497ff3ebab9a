"""One tab of the result area."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar, cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from featurelens.presenting.lookup import present
from featurelens.presenting.presentation import Presentation
from featurelens.runs.running import Run
from featurelens_gui.job import Latest
from featurelens_gui.plots.card import Card
from featurelens_gui.plots.either import EitherCard
from featurelens_gui.workspace import Entry, Workspace

Kind = TypeVar("Kind", bound=Presentation)


class Page(QWidget):
    """A page is made once and shows one run after another. It is refreshed only while it is in view."""

    title: ClassVar[str]
    turn_asked = Signal(object)  # to another kind of page

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.entry: Entry | None = None
        self._slots: dict[object, Latest] = {}

    @classmethod
    def applies(cls, run: Run) -> bool:
        return True

    @property
    def run(self) -> Run:
        assert self.entry is not None and self.entry.run is not None
        return self.entry.run

    def shown(self, kind: Callable[[Run], Kind]) -> Kind:
        """The run's presentation, which is of the kind that this page is listed for."""
        return cast(Kind, present(self.run))

    def present(self, entry: Entry | None) -> None:
        fresh = entry is not self.entry
        if fresh:
            self.release()
        self.entry = entry
        if entry:
            self.refresh(fresh)

    def refresh(self, fresh: bool) -> None:
        """Show the newest state of the run, which is another than before if `fresh`."""
        raise NotImplementedError

    def release(self) -> None:
        """Drop all that belongs to the run shown, so that none of it can appear beside another's."""
        self.entry = None
        self.empty()

    def empty(self) -> None:
        """Empty its cards, and drop what was being prepared for it."""
        for slot in self._slots.values():
            slot.cancel()
        for card in self.findChildren(Card):
            card.clear()

    def later(self, place: object, work: Callable[[], Any], show: Callable[[Any], object]) -> None:
        """Prepare something for one place on the page in a worker, since on large data it would stall the window."""
        self._slots.setdefault(place, Latest(self.workspace.jobs)).request(work, show)

    def in_turns(self, place: object, steps: Sequence[Callable[[], object]]) -> None:
        """Take one step at each turn of the event loop, where all at once would stall the window."""
        self.cancel(place)
        if steps:
            steps[0]()
            # An empty job gives the turn away, and is dropped with the page's other work.
            self.later(place, lambda: None, lambda _: self.in_turns(place, steps[1:]))

    def cancel(self, place: object) -> None:
        if place in self._slots:
            self._slots[place].cancel()

    def draw_later(self, card: Card[Any] | EitherCard, build: Callable[..., Any], *arguments: Any) -> None:
        if card.canvas.chart is None:
            card.set_chart(None, "Drawing…")
        self.later(card, lambda: build(*arguments), card.set_chart)


class BlankPage(Page):
    """Holds the place of a result that is on its way."""

    title = "Result"

    def refresh(self, fresh: bool) -> None:
        pass
