"""What a run made of new rows, as the window keeps it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from featurelens.data.contents import Format
from featurelens.presenting.charts.performance import Threshold
from featurelens.presenting.new_rows import OutcomePresentation, PredictedPresentation
from featurelens.presenting.verdicts.headline import Headline
from featurelens.runs.running import Run


@dataclass(frozen=True)
class Request:
    """A file and how to read it. Without a path, the open data's rows that lack a target."""

    path: Path | None = None
    format: Format = field(default_factory=Format)

    def labelled(self, labels: Path) -> "Request":
        return replace(self, format=replace(self.format, labels=str(labels)))


@dataclass(frozen=True, eq=False)
class Applied:
    """The headline and the table were made in the worker, since there may be a million rows."""

    request: Request
    run: Run
    shown: OutcomePresentation
    headline: Headline
    table: pd.DataFrame

    def at(self, threshold: Threshold | None) -> OutcomePresentation:
        """With the calls at the user's threshold beside the model's own."""
        return replace(self.shown, threshold=threshold) if isinstance(self.shown, PredictedPresentation) else self.shown

    def is_of(self, run: Run) -> bool:
        return _state(run) == _state(self.run)


def _state(run: Run) -> tuple[Any, ...]:
    """What the model, and the cross-validated score beside it, depend on."""
    return run.result, run.picked, run.nested is not None and (run.nested.k, run.nested.complete)
