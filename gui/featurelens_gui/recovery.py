"""A copy of each finished run on the disk, offered back if the program did not end properly."""

import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from featurelens.base.progress import Progress
from featurelens.base.words import count
from featurelens.data.contents import Contents
from featurelens.runs.running import Run
from featurelens.writing import project
from featurelens.writing.project import Project
from featurelens_gui.documents import REAL_SECONDS, Documents
from featurelens_gui.faults import Fault, data_folder
from featurelens_gui.job import Job
from featurelens_gui.panels.status import Notice
from featurelens_gui.workspace import Entry, Workspace

DATA = f"data{project.SUFFIX}"
RUNS = f"run-*{project.SUFFIX}"
QUIET_MS = 1500


class Recovery(QObject):
    """The data is written once, and each run to a small file of its own, in a folder that this process holds locked."""

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._folder: Path | None = None
        self._lock: QLockFile | None = None
        self._contents: Contents | None = None
        self._kept: dict[Entry, tuple[Path, Run]] = {}
        self._number = 0
        self._warned = False
        self._job: Job | None = None
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._keep)
        for signal in (workspace.updated, workspace.listed):
            signal.connect(lambda: self._timer.isActive() or self._timer.start())

    def offer(self, notice: Notice, documents: Documents) -> None:
        """Offer back the runs of a process that crashed. They stay on the disk until they are restored or declined."""
        if (folder := abandoned()) is None:
            return

        def use(restored: Project) -> None:
            documents.adopt(restored)
            for entry in self._workspace.entries:
                entry.unsaved = 2 * REAL_SECONDS
            shutil.rmtree(folder, ignore_errors=True)

        runs = count(len(list(folder.glob(RUNS))), "finished run")
        notice.offer(
            f"FeatureLens did not close properly last time, and kept {runs}.",
            "Restore",
            lambda: documents.load(
                "Restoring runs",
                partial(restore, folder),
                lambda restored: documents.after_asking(partial(use, restored)),
            ),
            declined=lambda: shutil.rmtree(folder, ignore_errors=True),
        )

    def discard(self) -> None:
        if folder := self._let_go():
            _remove(folder, Progress())

    def _let_go(self) -> Path | None:
        self._workspace.jobs.stop(self._job)
        self._timer.stop()
        if self._folder and self._lock:
            self._lock.unlock()
        folder, self._kept = self._folder, {}
        self._folder = self._lock = self._contents = None
        return folder

    def _keep(self) -> None:
        workspace = self._workspace
        if self._job in workspace.jobs.running or workspace.source is None:
            return
        if self._contents is not workspace.source.contents and (folder := self._let_go()):
            workspace.jobs.start(Job("", partial(_remove, folder), writes=True))
        for entry in [entry for entry in self._kept if entry not in workspace.entries]:
            workspace.jobs.start(Job("", partial(_remove, self._kept.pop(entry)[0])))
        for entry in workspace.entries:
            path, kept = self._kept.get(entry, (None, None))
            if entry.run and entry.run is not kept and not entry.computing:
                try:
                    self._write(entry, entry.run, path)
                except OSError:
                    self._warn()
                return

    def _write(self, entry: Entry, run: Run, path: Path | None) -> None:
        if self._folder is None:
            _root().mkdir(parents=True, exist_ok=True)
            self._folder, self._contents = Path(tempfile.mkdtemp(dir=_root())), run.source.contents
            self._lock = _lock(self._folder)
        self._number += 1
        path = path or self._folder / RUNS.replace("*", f"{self._number:06}")
        self._kept[entry] = (path, run)
        job = Job("", partial(_save, run, path), lambda _: self._keep(), failed=lambda _: self._warn())
        self._job = self._workspace.jobs.start(job)

    def _warn(self) -> None:
        if not self._warned:
            self._warned = True
            self._workspace.failed.emit(Fault(f"Runs cannot be backed up in {_root()}; save a project to keep them."))


def abandoned() -> Path | None:
    """The newest folder of runs whose process has gone. Folders without runs are cleared away."""
    for folder in sorted(_root().glob("*/"), key=lambda folder: -folder.stat().st_mtime):
        if lock := _lock(folder):
            lock.unlock()
            if any(folder.glob(RUNS)):
                return folder
            shutil.rmtree(folder, ignore_errors=True)
    return None


def restore(folder: Path, progress: Progress) -> Project:
    contents = project.load(folder / DATA, progress).source.contents
    runs = [run for path in sorted(folder.glob(RUNS)) for run in project.load(path, progress, contents).runs]
    sources = {run.source.roles: run.source for run in runs}  # runs with the same roles share one source again
    runs = [replace(run, source=sources[run.source.roles]) for run in runs]
    return Project(runs[-1].source, runs)


def _save(run: Run, path: Path, progress: Progress) -> None:
    if not path.with_name(DATA).exists():
        project.save(Project(run.source), path.with_name(DATA), progress)
    project.save(Project(run.source, [run]), path, progress, with_contents=False)


def _remove(path: Path, progress: Progress) -> None:
    """For a worker, since freeing a large file can take a tenth of a second."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _root() -> Path:
    return data_folder() / "recovery"


def _lock(folder: Path) -> QLockFile | None:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # only the death of its process frees a lock, never its age
    return lock if lock.tryLock(0) else None
