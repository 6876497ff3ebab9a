"""What the user adds to a report. It stands apart so that a form can ask for it without importing matplotlib."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from featurelens.methods.reductions.shared.maps import Map
from featurelens.presenting.charts.performance import Threshold
from featurelens.presenting.new_rows import OutcomePresentation
from featurelens.runs.running import Run

REPORT_FORMATS = ("html", "pdf")


@dataclass(frozen=True)
class Cover:
    """`names` are the user's own for runs, and `new_rows` is what a run's model made of a second file.

    `thresholds` are those that the user moved.
    """

    title: str = ""
    notes: str = ""
    names: dict[Run, str] = field(default_factory=dict)
    new_rows: dict[Run, OutcomePresentation] = field(default_factory=dict)
    thresholds: Mapping[Run, Threshold] = field(default_factory=dict)


def usual_title(run: Run) -> str:
    if not isinstance(run.result, Map):
        return f"What predicts {run.data.target} in {run.source.name}"
    return f"A map of {run.source.name}"
