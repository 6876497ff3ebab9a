"""What the window is working on: the data, the runs on it, and the jobs that make them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from featurelens.base.errors import InputError
from featurelens.base.result import Result
from featurelens.base.words import duration
from featurelens.data.dataset import Dataset
from featurelens.data.reading import assign
from featurelens.data.source import Flag, Roles, Source
from featurelens.methods.method import Method
from featurelens.methods.reductions.shared.maps import Embedding, Map
from featurelens.methods.reductions.shared.reduction import Resumable
from featurelens.presenting.charts.performance import Threshold
from featurelens.runs import running
from featurelens.runs.comparison import Compare
from featurelens.runs.further import resuming_seconds
from featurelens.runs.running import Run
from featurelens.writing.project import Preface
from featurelens_gui.applied import Applied
from featurelens_gui.faults import Fault
from featurelens_gui.job import Job, Jobs
from featurelens_gui.kept import Kept, Work

CHEAP_SECONDS = 4.0  # to the first answer
CHEAP_WITH_VERIFYING = 10.0
EDIT_SECONDS = 1e-3  # what a change by hand counts for among unsaved work


def about(seconds: float) -> str:
    """An estimate, as it stands beside a button."""
    return "under a second" if seconds < 1 else f"about {duration(seconds)}"


@dataclass(eq=False)
class Entry:
    """A line in the list of runs. `run` is None until there is something to show.

    name     the one that the user gave it, if any.
    applied  what its model or map made of new rows.
    cutoff   the class and the threshold that the user chose for its predictions.
    casual   it began with a click on the method, so running that method with other settings may abandon it.
    held     the user stopped its verification, which then waits to be asked.
    unsaved  the seconds of work on it that no project file holds.
    """

    source: Source
    method: Method
    run: Run | None = None
    name: str = ""
    computing: Job | None = None
    verifying: Job | None = None
    applying: Job | None = None
    applied: Applied | None = None
    cutoff: Threshold | None = None
    casual: bool = False
    held: bool = False
    ticked: bool = False
    unsaved: float = 0.0

    @property
    def state(self) -> str:
        """Empty once it has run to its end."""
        if self.computing or self.run is None:
            return "running…"
        return "" if self.run.complete else "stopped early"

    @property
    def kept(self) -> Kept | None:
        return Kept(self.run, self.name, self.cutoff, self.applied) if self.run else None


@dataclass(frozen=True)
class Plan:
    """What pressing Run would do: take about `seconds`, or nothing, for this `obstacle`."""

    resolved: Method | None = None
    seconds: float = 0.0
    verifying: float = 0.0
    workload: str = ""
    obstacle: str = ""

    @classmethod
    def of(cls, method: Method, data: Dataset) -> "Plan":
        try:
            resolved = running.prepare(method, data)
        except InputError as error:
            return cls(obstacle=str(error))
        return cls(
            resolved, resolved.estimate(data), running.verifying_seconds(resolved, data), resolved.workload(data)
        )

    @property
    def is_cheap(self) -> bool:
        """Whether it starts at a click. Otherwise it shows its estimate and waits for Run."""
        quick = self.seconds <= CHEAP_SECONDS and self.seconds + self.verifying <= CHEAP_WITH_VERIFYING
        return quick and not self.obstacle

    @property
    def text(self) -> str:
        later = f"then {duration(self.verifying)} to verify" if self.verifying > CHEAP_SECONDS else ""
        return self.obstacle or ", ".join(filter(None, [self.workload, about(self.seconds), later]))


class Workspace(QObject):
    source_changed = Signal()
    chosen = Signal()  # another method, run or set of maps is in view
    edited = Signal()  # the form's settings changed
    updated = Signal(object)  # an entry's run or jobs changed
    listed = Signal()  # entries came or went
    lassoed = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.failed)
        self.source: Source | None = None
        self.entries: list[Entry] = []
        self.method: Method | None = None
        self.current: Entry | None = None
        self.beside: list[Entry] = []
        self.browsing = False  # the data is in view, in front of the current run
        self.lasso: np.ndarray | None = None
        self.assigning: Job | None = None
        self.preface = Preface()
        self._drafts: dict[type[Method], Method] = {}
        self._plans: dict[Method, Plan] = {}

    def adopt(self, work: Work) -> None:
        """Start afresh with other data. The same file, read in another way, keeps what was typed for its report."""
        source, saved, preface = work
        reread = not saved and self.source and self.source.contents.location == source.contents.location
        if any(preface) or not reread:
            self.preface = preface
        self.jobs.stop(self.assigning)
        for entry in list(self.entries):
            self.remove(entry)
        self.entries = [
            Entry(run.source, run.method, run, name, cutoff=cutoff, applied=applied)
            for run, name, cutoff, applied in saved
        ]
        self._drafts.clear()
        self.method = None
        self._use(source)
        self.listed.emit()
        self.show(next((entry for entry in reversed(self.entries) if entry.source is source), None))

    def set_roles(self, roles: Roles) -> None:
        """Earlier runs stay, each with the data that it was made on."""
        assert self.source is not None

        def use(source: Source) -> None:
            browsing = self.browsing
            self._use(source)
            if self.method:
                self.choose(type(self.method))
            else:
                self.show(None)
            if browsing:
                self.browse()

        self.jobs.stop(self.assigning)
        contents, known = self.source.contents, [entry.source for entry in self.entries if entry.source.roles == roles]
        self.assigning = self.jobs.start(
            Job(
                "Preparing the data",
                lambda _: known[0] if known else assign(contents, roles),
                use,
                ended=self._assigned,
            )
        )

    def dismiss(self, flag: Flag) -> None:
        """The data stays as it is, so its runs stay with it."""
        old = self.source
        assert old is not None
        new = replace(old, roles=old.dismissing(flag), flags=tuple(each for each in old.flags if each is not flag))
        self._exchange({old: new})

    def amend_sources(self, change: Callable[[Source], Source]) -> None:
        """Change every source in a way that leaves its data as it is. The change is unsaved work."""
        assert self.source is not None
        for entry in self.entries:
            entry.unsaved += EDIT_SECONDS
        self._exchange({old: change(old) for old in {self.source, *(entry.source for entry in self.entries)}})

    def _exchange(self, new: dict[Source, Source]) -> None:
        """Runs stay with the source that takes their own one's place."""
        assert self.source is not None
        for entry in self.entries:
            if entry.source in new:
                entry.source = new[entry.source]
                entry.run = entry.run and replace(entry.run, source=entry.source)
        self._use(new[self.source])
        self.chosen.emit()

    def choose(self, kind: type[Method]) -> None:
        """Show a method's kept result, or run it at once if that is cheap."""
        self.method = self._drafts.get(kind) or kind()
        kept = [e for e in self.entries if e.source is self.source and type(e.method) is kind]
        self.show(kept[-1] if kept else None)
        if not kept and self.plan().is_cheap:
            self.run(casual=True)

    def propose(self, method: Method) -> None:
        """Put these settings in the form, and run them at once if that is cheap."""
        self.method = self._drafts[type(method)] = method
        self.show(None)
        if self.plan().is_cheap:
            self.run()

    def show(self, entry: Entry | None, beside: Sequence[Entry] = ()) -> None:
        self.current, self.beside, self.browsing = entry, list(beside), False
        if entry:
            self.method = self._drafts[type(entry.method)] = entry.method
            if entry.source is not self.source:
                self.jobs.stop(self.assigning)
                self._use(entry.source)
        self.chosen.emit()
        self._schedule()

    def browse(self) -> None:
        self.browsing = True
        self.chosen.emit()

    def rename(self, entry: Entry, name: str) -> None:
        entry.name, entry.unsaved = name, entry.unsaved + EDIT_SECONDS
        self.updated.emit(entry)

    def set_cutoff(self, entry: Entry, cutoff: Threshold | None) -> None:
        if cutoff != entry.cutoff:
            entry.cutoff, entry.unsaved = cutoff, entry.unsaved + EDIT_SECONDS
            self.updated.emit(entry)

    def set_preface(self, preface: Preface) -> None:
        if preface != self.preface:
            self.preface = preface
            for entry in self.entries:
                entry.unsaved += EDIT_SECONDS
                self.updated.emit(entry)

    def edit(self, method: Method) -> None:
        self.method = self._drafts[type(method)] = method
        self.edited.emit()

    def plan(self, method: Method | None = None) -> Plan:
        method = method or self.method
        assert method is not None and self.source is not None
        if method not in self._plans:  # one click asks several times
            self._plans[method] = Plan.of(method, running.data_for(method, self.source))
        return self._plans[method]

    def run(self, casual: bool = False) -> None:
        if self.method is None or self.source is None or self.plan().obstacle:
            return
        # The same settings give the same result, so a run that is under way or finished is shown, not repeated.
        for entry in [e for e in self.entries if e.source is self.source and e.method == self.method]:
            if entry.computing or (entry.run and entry.run.complete):
                entry.casual &= casual
                self.show(entry)
                return
            self.remove(entry)
        if (previous := self.current) and previous.casual and previous.computing:
            self.remove(previous)
        entry = Entry(self.source, self.method, casual=casual)
        self.entries.append(entry)
        self._compute(entry)
        self.listed.emit()
        self.show(entry)

    def resume(self) -> None:
        """Take the optimiser in view further."""
        entry = self.current
        run = entry.run if entry else None
        if (
            entry
            and run
            and not entry.computing
            and isinstance(run.method, Resumable)
            and isinstance(run.result, Embedding)
        ):
            self.jobs.stop(entry.verifying)
            entry.method, entry.casual = run.method.extended(run.result), False
            self._compute(entry, run)
            self.show(entry)

    def verify(self, entry: Entry | None, rounds: int = 0) -> None:
        """Verify a run now, or with `rounds` draw more resamples of a verified one."""
        if entry is None or (run := entry.run) is None or entry.computing or entry.verifying:
            return

        def ended(job: Job) -> None:
            entry.verifying, entry.unsaved = None, entry.unsaved + job.seconds
            self._changed(entry)

        def failed(fault: Fault) -> None:
            entry.held = True
            self._changed(entry)
            self.failed.emit(fault)

        entry.held = False
        entry.verifying = self.jobs.start(
            Job(
                f"Verifying {run.method.title}",
                partial(running.verify, run, rounds=rounds),
                lambda done: self._amend(entry, verification=done.verification, unverifiable=done.unverifiable),
                lambda verification: self._amend(entry, verification=verification),
                failed,
                ended,
            )
        )
        self.updated.emit(entry)

    def stop(self) -> None:
        """Stop the job in the status bar."""
        job = self.foreground()
        if any(job is entry.verifying for entry in self.entries):
            for entry in self.entries:  # or the next verification would start at once, as if Stop had failed
                entry.held |= bool(entry.run and entry.run.awaits_verification)
        self.jobs.stop(job)

    def foreground(self) -> Job | None:
        """The newest job that is not a verification, with the run in view before other runs."""
        others = {job for e in self.entries if e is not self.current for job in (e.computing, e.verifying)}
        checks = {entry.verifying for entry in self.entries}
        shown = [job for job in reversed(self.jobs.running) if job.title]
        return min(shown, key=lambda job: (job in others, job in checks), default=None)

    def remove(self, entry: Entry | None) -> None:
        if entry and entry in self.entries:
            self.entries.remove(entry)
            self.jobs.stop(entry.computing)
            self.jobs.stop(entry.verifying)
            self.jobs.stop(entry.applying)
            self.listed.emit()
            if entry is self.current or entry in self.beside:
                self.current = None if entry is self.current else self.current
                self.show(self.current)

    def pick(self, place: int | None) -> None:
        """Choose the subset in view by hand, or with None leave it to the method again."""
        if (entry := self.current) is None or (run := entry.run) is None:
            return
        if run.verified and replace(run, picked=place).selected_names == replace(run, picked=None).selected_names:
            place = None  # the method's own choice keeps the method's own score
        if run.picked != place:
            entry.unsaved += EDIT_SECONDS
            self._amend(entry, picked=place)

    def select_rows(self, mask: np.ndarray | None) -> None:
        self.lasso = mask if mask is not None and mask.any() else None
        self.lassoed.emit()

    def unsaved_seconds(self) -> float:
        jobs = [job for entry in self.entries for job in (entry.computing, entry.verifying) if job]
        return sum(entry.unsaved for entry in self.entries) + sum(job.seconds for job in jobs)

    def close(self) -> None:
        self.entries, self.current = [], None
        self.jobs.stop_all()

    def _use(self, source: Source) -> None:
        self.source, self.lasso, self._plans = source, None, {}
        self.source_changed.emit()

    def _assigned(self, job: Job) -> None:
        self.assigning = None

    def _compute(self, entry: Entry, previous: Run | None = None) -> None:
        source, method, plan = entry.source, entry.method, self.plan(entry.method)
        before = previous.seconds if previous else 0.0
        earlier: dict[str, Any] = {"previous": previous.result} if previous else {}
        if isinstance(method, Compare):
            earlier = {"known": [other.run for other in self.entries if other.source is source and other.run]}

        def keep(result: Result, seconds: float, complete: bool) -> None:
            assert plan.resolved is not None
            parts: dict[str, Any] = {"result": result, "seconds": before + seconds, "complete": complete}
            picked = entry.run.picked if entry.run else None
            entry.run = Run(source=entry.source, method=method, resolved=plan.resolved, picked=picked, **parts)
            self._changed(entry)

        def ended(job: Job) -> None:
            entry.computing, entry.unsaved = None, entry.unsaved + job.seconds
            finished = job.outcome and not isinstance(job.outcome[0], BaseException)
            if finished:
                keep(job.outcome[0].result, job.outcome[0].seconds, True)
            elif entry.run is None:
                self.remove(entry)
            else:
                entry.method = entry.run.method
                self._changed(entry)

        estimate = resuming_seconds(previous) if previous else plan.seconds
        job = Job(method.title, partial(running.execute, method, source, **earlier), ended=ended, estimate=estimate)
        job.partial = lambda result: keep(result, job.seconds, False)
        entry.computing = self.jobs.start(job)

    def _amend(self, entry: Entry, **changes: Any) -> None:
        assert entry.run is not None
        entry.run = replace(entry.run, **changes)
        self._changed(entry)

    def _changed(self, entry: Entry) -> None:
        if entry in self.entries:
            self.updated.emit(entry)
        self._schedule()

    def _schedule(self) -> None:
        QTimer.singleShot(0, self, self._verify_next)

    def _verify_next(self) -> None:
        """One verification at a time, that of the run in view first. It gives way to runs, and later goes on."""
        waiting = [
            entry
            for entry in sorted(self.entries, key=lambda entry: entry is not self.current and entry not in self.beside)
            if entry.run
            and not entry.computing
            and (entry.verifying or (entry.run.awaits_verification and not entry.held))
        ]
        busy = self.current and self.current.computing
        for entry in waiting if busy else waiting[1:]:
            if entry.run and not entry.run.verified and not isinstance(entry.run.result, Map):
                self.jobs.stop(entry.verifying)
        if waiting and not busy:
            self.verify(waiting[0])
