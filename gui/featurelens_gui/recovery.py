"""A copy of each finished run on the disk, offered back if the program did not end properly."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer

from featurelens.base.errors import Damaged, InputError
from featurelens.base.progress import Progress
from featurelens.base.words import count
from featurelens.data.contents import Contents
from featurelens.data.source import Roles, Source
from featurelens.writing import project
from featurelens.writing.project import Preface, Project
from featurelens_gui.documents import REAL_SECONDS, Documents
from featurelens_gui.faults import Fault, data_folder
from featurelens_gui.job import Job
from featurelens_gui.kept import Kept, Work
from featurelens_gui.panels.status import Notice
from featurelens_gui.workspace import Entry, Workspace

DATA = f"data{project.SUFFIX}"
RUNS = f"run-*{project.SUFFIX}"
QUIET_MS = 1500


class Backup(NamedTuple):
    path: Path
    kept: Kept
    preface: Preface


class Recovery(QObject):
    """The data is written once, and each run to a small file of its own, in a folder that this process holds locked."""

    def __init__(self, parent: QObject, workspace: Workspace, documents: Documents) -> None:
        super().__init__(parent)
        self._workspace, self._documents = workspace, documents
        self.notice = Notice()  # its own, since opening a file clears the window's
        self._failed: set[Path] = set()
        self._folder: Path | None = None
        self._lock: QLockFile | None = None
        self._contents: Contents | None = None
        self._kept: dict[Entry, Backup] = {}
        self._warned = False
        self._job: Job | None = None
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._keep)
        for signal in (workspace.updated, workspace.listed):
            signal.connect(lambda: self._timer.isActive() or self._timer.start())

    def offer(self) -> None:
        """Offer back the runs of each process that crashed, newest first. They stay until restored or declined."""
        folder = next((folder for folder in abandoned() if folder not in self._failed), None)
        if folder is None:
            self.notice.hide()
            return
        runs = count(len(list(folder.glob(RUNS))), "finished run")
        text = f"FeatureLens did not close properly last time, and kept {runs}."
        self.notice.offer(text, "Restore", partial(self._restore, folder), declined=partial(self._decline, folder))

    def _decline(self, folder: Path) -> None:
        if lock := _lock(folder):  # otherwise another window has restored it since
            lock.unlock()
            shutil.rmtree(folder, ignore_errors=True)
        self.offer()

    def _restore(self, folder: Path) -> None:
        def loaded(backups: list[Backup]) -> None:
            self._documents.after_asking(partial(self._take_over, folder, backups))

        def failed(fault: Fault) -> None:
            self._failed.add(folder)
            self._workspace.failed.emit(fault._replace(text=f"Those runs could not be restored. {fault.text}"))
            self.offer()

        self._documents.load("Restoring runs", partial(restore, folder), loaded, failed)

    def _take_over(self, folder: Path, backups: list[Backup]) -> None:
        """The folder goes on as this window's backup, so there is no moment without one."""
        self._clear_away()
        source = backups[-1].kept.run.source
        self._documents.adopt(Work(source, [backup.kept for backup in backups], backups[-1].preface))
        for entry in self._workspace.entries:
            entry.unsaved = 2 * REAL_SECONDS
        if lock := _lock(folder):
            self._folder, self._lock, self._contents = folder, lock, source.contents
            self._kept = dict(zip(self._workspace.entries, backups, strict=True))
        if lost := len(list(folder.glob(RUNS))) - len(backups):
            self._workspace.failed.emit(Fault(f"{count(lost, 'run')} could not be restored from a damaged backup."))
        self.offer()

    def discard(self) -> None:
        if folder := self._let_go():
            _remove(folder, Progress())

    def _clear_away(self) -> None:
        if folder := self._let_go():
            # Without its data nobody takes it for a crashed window's, while a worker removes the rest.
            with suppress(OSError):
                (folder / DATA).rename(folder / "discarded")
            self._workspace.jobs.start(Job("", partial(_remove, folder), writes=True))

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
        if self._contents is not workspace.source.contents:
            self._clear_away()
        for entry in [entry for entry in self._kept if entry not in workspace.entries]:
            workspace.jobs.start(Job("", partial(_remove, self._kept.pop(entry).path)))
        for entry in workspace.entries:
            backup = self._kept.get(entry)
            is_kept = backup and backup.kept == entry.kept and backup.preface == workspace.preface
            if entry.kept and not is_kept and not entry.computing:
                try:
                    self._write(entry, entry.kept, backup.path if backup else None)
                except OSError:
                    self._warn()
                return

    def _write(self, entry: Entry, kept: Kept, path: Path | None) -> None:
        if self._folder is None:
            _root().mkdir(parents=True, exist_ok=True)
            self._folder, self._contents = Path(tempfile.mkdtemp(dir=_root())), kept.run.source.contents
            self._lock = _lock(self._folder)
        backup = self._kept[entry] = Backup(path or self._next_file(self._folder), kept, self._workspace.preface)
        job = Job("", partial(_save, backup), lambda _: self._keep(), failed=lambda _: self._warn())
        self._job = self._workspace.jobs.start(job)

    def _next_file(self, folder: Path) -> Path:
        """Runs are restored in the order of their files' names."""
        taken = [*folder.glob(RUNS), *(backup.path for backup in self._kept.values())]
        last = max((int(path.stem.removeprefix("run-")) for path in taken), default=0)
        return folder / RUNS.replace("*", f"{last + 1:06}")

    def _warn(self) -> None:
        if not self._warned:
            self._warned = True
            self._workspace.failed.emit(Fault(f"Runs cannot be backed up in {_root()}; save a project to keep them."))


def abandoned() -> list[Path]:
    """The folders of runs whose process has gone, newest first. Those with nothing to restore are cleared away."""
    found = {}
    for folder in _root().glob("*/"):
        with suppress(OSError):  # another window may be clearing it away
            if lock := _lock(folder):
                lock.unlock()
                if (folder / DATA).exists() and (runs := list(folder.glob(RUNS))):
                    found[folder] = max(run.stat().st_mtime for run in runs)
                else:
                    shutil.rmtree(folder, ignore_errors=True)
    return sorted(found, key=found.__getitem__, reverse=True)


def restore(folder: Path, progress: Progress) -> list[Backup]:
    """Each run whose file is sound."""
    contents = project.load(folder / DATA, progress).source.contents
    backups = []
    sources: dict[Roles, Source] = {}  # runs with the same roles share one again
    for path in sorted(folder.glob(RUNS)):
        with suppress(Damaged):
            saved = project.load(path, progress, contents)
            run = saved.runs[0]
            source = sources.setdefault(run.source.roles, run.source)
            work = Work.of(replace(saved, runs=[replace(run, source=source)]))
            backups.append(Backup(path, work.kept[0], work.preface))
    if not backups:
        raise InputError("Their backups are damaged.")
    return backups


def _save(backup: Backup, progress: Progress) -> None:
    path, source = backup.path, backup.kept.run.source
    if not path.with_name(DATA).exists():
        project.save(Project(source), path.with_name(DATA), progress)
    project.save(Work(source, [backup.kept], backup.preface).as_project(progress), path, progress, with_contents=False)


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
