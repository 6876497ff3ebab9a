"""What every kind of run gives to the window, the command line and the exports."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from featurelens.base.progress import Progress
from featurelens.presenting.blocks import Block, Paragraph
from featurelens.presenting.charts.kinds import Chart, Panels
from featurelens.presenting.charts.performance import Threshold
from featurelens.presenting.exportable import Exportable, View
from featurelens.presenting.verdicts.headline import Headline
from featurelens.runs.running import Run

Cite = Callable[[str], str]  # from a paper to its mark in the text


class Additions(NamedTuple):
    """What the user made of a run, for its report: the section on another file's rows, and a threshold."""

    new_rows: Sequence[Block] = ()
    threshold: Threshold | None = None


@dataclass(frozen=True, eq=False)
class Presentation(ABC):
    """One run as people see it. Each kind of result has a subclass, which `lookup.present` finds.

    Some charts need the model to be fitted again, which stops with `progress`.
    """

    run: Run
    progress: Progress = field(default_factory=Progress)

    @abstractmethod
    def headline(self) -> Headline: ...

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The few figures that sum it up, as plain values."""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The main table, which the command line prints."""

    @abstractmethod
    def charts(self) -> list[Chart]:
        """Its charts as they first appear, for the report and for exports without a window."""

    @abstractmethod
    def exportables(self, view: View) -> list[Exportable]:
        """What it can be saved as, besides its charts and what every run offers."""

    @abstractmethod
    def procedure(self, cite: Cite) -> list[str]:
        """What was done, in sentences for the methods section of a paper."""

    def selected(self) -> list[str] | None:
        """The names of the chosen features; None for a kind that chooses none."""
        return None

    def stability(self) -> str:
        """How steady the choice is, in a sentence or two."""
        return ""

    def printout(self) -> str:
        """What the command line tells after the headline."""
        return ""

    def answer(self) -> list[Block]:
        """What the report opens with."""
        headline = self.headline()
        return [Paragraph(f"{headline.text.removesuffix('.')}.", "warning" if headline.warning else "answer")]

    def caveats(self) -> list[str]:
        """What the reader of the answer must know besides the run's own notes."""
        return []

    @abstractmethod
    def findings(self, additions: Additions) -> list[Block]:
        """The sections of the report that bear the answer out."""

    def captioned(self, chart: Chart) -> Chart:
        """With the method and the data in its title, for a figure that leaves the window."""
        parts = [chart.title]
        if not isinstance(chart, Panels) and not chart.title.startswith(self.run.method.title):
            parts.append(self.run.method.title)
        return replace(chart, title=" · ".join([*parts, self.run.source.name]))
