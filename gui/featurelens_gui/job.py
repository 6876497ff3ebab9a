"""Work on other threads. A worker never touches Qt: the window polls its newest status on a timer."""

import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens_gui.faults import Fault, explain

POLL_MS = 25
THREAD_NAME = "job"


def _ignore(_: Any) -> None:
    pass


@dataclass(eq=False)
class Job:
    """`work` runs on a thread of its own, and must hold no Qt object. The callbacks run on the window's thread.

    A job without a `title` is not shown and cannot be stopped by the user. `ended` is called however it ends, first.
    Quitting waits for a job that `writes` a file for the user.
    """

    title: str
    work: Callable[[Progress], Any]
    done: Callable[[Any], object] = _ignore
    partial: Callable[[Any], object] = _ignore
    failed: Callable[[Fault], object] | None = None
    ended: Callable[["Job"], object] = _ignore
    estimate: float | None = None
    writes: bool = False
    progress: Progress = field(default_factory=Progress)
    started: float = field(default_factory=time.monotonic)
    outcome: list[Any] = field(default_factory=list)
    delivered: Any = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    @property
    def seconds_left(self) -> float | None:
        fraction = self.progress.status.fraction
        if fraction > 0.03 and self.seconds > 1:
            return self.seconds * (1 - fraction) / fraction
        return self.estimate - self.seconds if self.estimate and self.estimate > self.seconds else None


class Jobs(QObject):
    ticked = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    def start(self, job: Job) -> Job:
        arguments = job.work, job.progress, job.outcome
        threading.Thread(target=_work, args=arguments, name=THREAD_NAME, daemon=True).start()
        self.running.append(job)
        if not self._timer.isActive():
            self._timer.start()
        self.ticked.emit()
        return job

    def stop(self, job: Job | None) -> None:
        """End a job now, keeping its newest partial result. Its thread winds down unobserved."""
        if job is not None and job in self.running:
            job.progress.stop()
            self._deliver(job)
            self._end(job)

    def stop_all(self) -> None:
        for job in self.running:
            job.progress.stop()
        self.running.clear()

    def _poll(self) -> None:
        for job in list(self.running):
            if job not in self.running:  # an earlier job's callback stopped it
                continue
            if not job.outcome:
                self._deliver(job)
                continue
            self._end(job)
            (outcome,) = job.outcome
            if not isinstance(outcome, BaseException):
                job.done(outcome)
            elif not isinstance(outcome, Stopped):
                (job.failed or self.failed.emit)(explain(outcome))
        if not self.running:
            self._timer.stop()
        self.ticked.emit()

    def _deliver(self, job: Job) -> None:
        if (partial := job.progress.status.partial) is not job.delivered:
            job.delivered = partial
            job.partial(partial)

    def _end(self, job: Job) -> None:
        self.running.remove(job)
        job.ended(job)
        self.ticked.emit()


class Latest:
    """Short work for one place on the screen. While one request runs, only the newest of the later ones waits."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._job: Job | None = None
        self._waiting: Job | None = None

    def request(self, work: Callable[[], Any], show: Callable[[Any], object]) -> None:
        self._waiting = Job("", lambda _: work(), show, ended=self._next)
        if self._job is None:
            self._next(None)

    def cancel(self) -> None:
        self._waiting = None
        self._jobs.stop(self._job)

    def _next(self, _: Job | None) -> None:
        self._job, self._waiting = self._waiting, None
        if self._job:
            self._jobs.start(self._job)


def any_at_work() -> bool:
    return any(thread.name == THREAD_NAME for thread in threading.enumerate())


def _work(work: Callable[[Progress], Any], progress: Progress, outcome: list[Any]) -> None:
    if sys.platform == "linux":  # where priority is per thread, and the pool's threads inherit it
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), min(os.nice(0) + 10, 19))
    try:
        outcome.append(work(progress))
    except BaseException as error:
        outcome.append(error)
