"""Between the window's runs and a project's. Either way may take long, so both are for a worker."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.source import Source
from featurelens.presenting.charts.performance import Threshold
from featurelens.runs.reapplying import reapply
from featurelens.runs.running import Run
from featurelens.writing.project import Preface, Project, Use
from featurelens_gui.applied import Applied, Request


class Kept(NamedTuple):
    """What is saved of a line in the list of runs."""

    run: Run
    name: str = ""
    cutoff: Threshold | None = None
    applied: Applied | None = None


class Work(NamedTuple):
    """A project, as the window holds it."""

    source: Source
    kept: Sequence[Kept] = ()
    preface: Preface = Preface()

    @classmethod
    def of(cls, project: Project) -> "Work":
        saved = zip_longest(project.runs, project.names, project.uses)
        return cls(project.source, [_kept(run, name or "", use or Use()) for run, name, use in saved], project.preface)

    def as_project(self, progress: Progress) -> Project:
        runs, names = [each.run for each in self.kept], [each.name for each in self.kept]
        return Project(self.source, runs, names, [_use(each, progress) for each in self.kept], self.preface)


def _kept(run: Run, name: str, use: Use) -> Kept:
    request = Request(Path(use.path) if use.path else None, use.format)
    return Kept(run, name, use.threshold, Applied.of(request, run, use.outcome) if use.outcome else None)


def _use(kept: Kept, progress: Progress) -> Use:
    """New rows that have yet to follow their run do so here, or another model's predictions would be saved with it."""
    if applied := kept.applied:
        with suppress(InputError):  # they lack a feature that the run now has, so the window drops them too
            outcome, path = applied.shown.outcome, applied.request.path
            if not applied.is_of(kept.run):
                outcome = reapply(outcome, kept.run, progress.silent())
            return Use(kept.cutoff, outcome, str(path) if path else None, applied.request.format)
    return Use(kept.cutoff)
