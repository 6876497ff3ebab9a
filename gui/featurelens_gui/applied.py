"""What a run made of new rows, as the window keeps it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from featurelens.data.contents import Format
from featurelens.presenting.charts.performance import Threshold
from featurelens.presenting.new_rows import OutcomePresentation, PredictedPresentation, present_outcome
from featurelens.presenting.verdicts.headline import Headline
from featurelens.runs.outcomes import Outcome
from featurelens.runs.running import Run
from featurelens.writing.project import Stamp, stamp


@dataclass(frozen=True)
class Request:
    """A file and how to read it. Without a path, the open data's rows that lack a target."""

    path: Path | None = None
    format: Format = field(default_factory=Format)

    def labelled(self, labels: Path) -> "Request":
        return replace(self, format=replace(self.format, labels=str(labels)))


@dataclass(frozen=True, eq=False)
class Applied:
    """The headline and the table were made in the worker, since there may be a million rows.

    `read` is the stamp that the file had when this window read it, if it did.
    """

    request: Request
    run: Run
    shown: OutcomePresentation
    headline: Headline
    table: pd.DataFrame
    read: Stamp | None = None

    @classmethod
    def of(cls, request: Request, run: Run, outcome: Outcome, read: Stamp | None = None) -> "Applied":
        shown = present_outcome(outcome)
        return cls(request, run, shown, shown.headline(), shown.full_table(), read)

    def can_be_read_again(self) -> bool:
        """Whether its request would give the same rows."""
        path = self.request.path
        return path is None or (self.read is not None and stamp(path) == self.read)

    def at(self, threshold: Threshold | None) -> OutcomePresentation:
        """With the calls at the user's threshold beside the model's own."""
        return replace(self.shown, threshold=threshold) if isinstance(self.shown, PredictedPresentation) else self.shown

    def headline_at(self, threshold: Threshold | None) -> Headline:
        return self.at(threshold).headline() if threshold else self.headline

    def is_of(self, run: Run) -> bool:
        return _state(run) == _state(self.run)


def _state(run: Run) -> tuple[Any, ...]:
    """What the model, and the cross-validated score beside it, depend on."""
    return run.result, run.picked, run.nested is not None and (run.nested.k, run.nested.complete)
