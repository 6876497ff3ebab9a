"""Opening data and projects, and saving projects, so that no real work is lost unasked."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QSettings, Qt, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from featurelens.base.progress import Progress
from featurelens.base.words import count
from featurelens.data.contents import Format
from featurelens.data.reading import open_source
from featurelens.data.reading.samples import PREFIX
from featurelens.data.source import Roles, Source
from featurelens.writing import model_file, project
from featurelens.writing.project import Stamp
from featurelens_gui.dialogs import ask_file, ask_folder, ask_save, ask_to_replace
from featurelens_gui.faults import Fault
from featurelens_gui.job import Job
from featurelens_gui.kept import Work
from featurelens_gui.panels.import_preview import ImportPreview
from featurelens_gui.panels.status import Notice
from featurelens_gui.workspace import Workspace

Loaded = TypeVar("Loaded")

REAL_SECONDS = 5.0
MOST_RECENT = 8
TABLES = (
    "Tables (*.csv *.tsv *.txt *.tab *.dat *.data *.gz *.xlsx *.xlsm *.xls *.ods *.parquet *.arff *.npz);;All files (*)"
)


def recent_files() -> list[str]:
    remembered = QSettings().value("recent", [], list)
    return [location for location in remembered if os.path.exists(location)] if isinstance(remembered, list) else []


class Documents(QObject):
    saved = Signal(str)
    model_opened = Signal(object)

    def __init__(self, window: QWidget, workspace: Workspace, notice: Notice) -> None:
        super().__init__(window)
        self._window, self._workspace, self._notice = window, workspace, notice
        self._loading: Job | None = None
        self._saving: Job | None = None
        self.path: Path | None = None
        self._stamp: Stamp | None = None  # of that file, as this window last opened or saved it

    def ask_table(self) -> None:
        ask_file(self._window, "Open table", TABLES, self.open)

    def ask_images(self) -> None:
        ask_folder(self._window, "Open image folder", self.open)

    def ask_project(self) -> None:
        kinds = f"FeatureLens projects and models (*{project.SUFFIX} *{model_file.SUFFIX})"
        ask_file(self._window, "Open project", kinds, self.open)

    def open(self, location: str | Path, format: Format | None = None, roles: Roles | None = None) -> None:
        """The present data stays until the new has been read, and stays for good if it cannot be."""
        location = str(location)
        if location.lower().endswith(model_file.SUFFIX):
            self.model_opened.emit(Path(location))
            return
        is_project, format = location.lower().endswith(project.SUFFIX), format or Format()
        stamp = project.stamp(Path(location)) if is_project else None

        def work(progress: Progress) -> Work:
            if is_project:
                return Work.of(project.load(Path(location), progress))
            return Work(open_source(location, format, roles or Roles(), progress))

        def use(opened: Work) -> None:
            if opened.source.contents.questions and not is_project:
                self._preview(location, format, opened.source)
            else:
                self.after_asking(partial(self.adopt, opened, Path(location) if is_project else None, stamp))
                self._remember(location)

        def fail(fault: Fault) -> None:
            if fault.details or is_project or not os.path.exists(location):
                self._notice.show_fault(fault)
            else:
                self._notice.offer(fault.text, "Import options…", partial(self._preview, location, format))

        self.load(f"Opening {Path(location).name.removeprefix(PREFIX)}", work, use, fail)

    def load(
        self,
        title: str,
        work: Callable[[Progress], Loaded],
        use: Callable[[Loaded], object],
        fail: Callable[[Fault], object] | None = None,
    ) -> None:
        self._notice.hide()
        self._workspace.jobs.stop(self._loading)
        job = Job(title, work, use, failed=fail)
        self._loading = self._workspace.jobs.start(job)

    def adopt(self, opened: Work, path: Path | None = None, stamp: Stamp | None = None) -> None:
        self.path, self._stamp = path, stamp
        self._notice.hide()
        self._workspace.adopt(opened)

    def reread(self, format: Format) -> None:
        if source := self._workspace.source:
            self.open(source.contents.location, format, source.roles)

    def preview(self) -> None:
        source = self._workspace.source
        if source and not source.contents.location.startswith(PREFIX):
            self._preview(source.contents.location, source.contents.format, source)

    def save(self, then: Callable[[], object] = lambda: None, anew: bool = False) -> None:
        if (source := self._workspace.source) is None:
            return
        if self._saving in self._workspace.jobs.running:  # or the later save would take the earlier for a stranger's
            QTimer.singleShot(100, self, partial(self.save, then, anew))
        elif self.path and not anew:
            self._save(then, self.path, self._stamp)
        else:
            name = source.stem + project.SUFFIX
            ask_save(self._window, "Save project", name, partial(self._save, then))

    def after_asking(self, go_on: Callable[[], object]) -> None:
        """Go on at once if little would be lost, and otherwise once the user has saved the runs or let them go."""
        if not self.at_stake():
            go_on()
            return
        choices = QMessageBox.StandardButton
        text = f"Save {count(len(self._workspace.entries), 'run')} as a project first?"
        text = f"Save the changes to {self.path.name} first?" if self.path else text
        question = QMessageBox(
            QMessageBox.Icon.NoIcon, "Unsaved runs", text, choices.Save | choices.Discard | choices.Cancel, self._window
        )
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setInformativeText("What is not saved will have to be run again.")
        question.button(choices.Save).setText("&Save")
        question.button(choices.Discard).setText("&Discard")
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        question.button(choices.Save).clicked.connect(lambda: self.save(go_on))
        question.button(choices.Discard).clicked.connect(lambda: go_on())
        question.open()

    def at_stake(self) -> bool:
        """Whether there is unsaved work that took real time, or any at all in what is already a project."""
        return self._workspace.unsaved_seconds() > (1e-9 if self.path else REAL_SECONDS)

    def _preview(self, location: str, format: Format, source: Source | None = None) -> None:
        def use(chosen: Source) -> None:
            present = self._workspace.source
            if present is None or chosen.contents is not present.contents:
                self.after_asking(partial(self.adopt, Work(chosen)))
                self._remember(location)
            elif chosen is not present:
                self._workspace.set_roles(chosen.roles)

        dialog = ImportPreview(self._window, self._workspace.jobs, location, format, source)
        dialog.opened.connect(use)
        dialog.open()

    def _save(self, then: Callable[[], object], path: Path, last_seen: Stamp | None = None) -> None:
        source = self._workspace.source
        assert source is not None
        unsaved = {entry: entry.unsaved for entry in self._workspace.entries if entry.run}
        saved = Work(source, [entry.kept for entry in unsaved if entry.kept], self._workspace.preface)

        def work(progress: Progress) -> Stamp | None:
            project.save(saved.as_project(progress), path, progress, last_seen=last_seen)
            return project.stamp(path)

        def failed(fault: Fault) -> None:
            if fault.clash:
                text = f"{fault.text} Replacing it would lose what was saved there."
                ask_to_replace(self._window, text, partial(self._save, then, path), partial(self.save, then, anew=True))
            else:
                self._notice.show_fault(fault)

        def done(stamp: Stamp | None) -> None:
            for entry, seconds in unsaved.items():
                entry.unsaved -= seconds
            if self._workspace.source and self._workspace.source.contents is source.contents:
                self.path, self._stamp = path, stamp
            self._remember(str(path))
            self.saved.emit(f"Saved {path}")
            then()

        self._saving = self._workspace.jobs.start(Job(f"Saving {path.name}", work, done, failed=failed, writes=True))

    def _remember(self, location: str) -> None:
        if not location.startswith(PREFIX):
            QSettings().setValue(
                "recent", list(dict.fromkeys([str(Path(location).absolute()), *recent_files()]))[:MOST_RECENT]
            )
