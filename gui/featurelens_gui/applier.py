"""The menu "Apply to…": a run's model or map on new rows, while the open data and its runs stay."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from featurelens.base.progress import Progress
from featurelens.base.words import count, shorten
from featurelens.data.contents import Format
from featurelens.data.reading.formats.folders import SUFFIXES
from featurelens.runs.applying import can_apply
from featurelens.runs.outcomes import apply_to_file, apply_to_unlabelled
from featurelens.runs.reapplying import reapply
from featurelens.runs.running import Run
from featurelens.scoring.selections import Selection
from featurelens.writing.project import stamp
from featurelens_gui.applied import Applied, Request
from featurelens_gui.dialogs import Dialog, ask_file, ask_folder
from featurelens_gui.documents import TABLES
from featurelens_gui.faults import Fault
from featurelens_gui.form import Form
from featurelens_gui.job import Job
from featurelens_gui.panels.status import Notice
from featurelens_gui.widgets import column, label, mnemonic_free
from featurelens_gui.workspace import Entry, Workspace

IMAGES = f"Images ({' '.join(f'*{suffix}' for suffix in (*SUFFIXES, '.npz'))});;All files (*)"
TABLE_SETTINGS = ("labels", "separator", "decimal", "date_order", "header", "encoding", "sheet", "missing", "transpose")


class Applier(QObject):
    finished = Signal()  # to the run in view, at the user's request

    def __init__(
        self, window: QWidget, workspace: Workspace, notice: Notice, save_model: Callable[[Run], None]
    ) -> None:
        super().__init__(window)
        self._window, self._workspace, self._notice, self._save_model = window, workspace, notice, save_model
        workspace.updated.connect(self._follow)

    def fill(self, menu: QMenu) -> None:
        entry = self._workspace.current
        if entry is None or (run := entry.run) is None or entry.computing or not can_apply(run):
            menu.addAction("This needs one method's finished run").setEnabled(False)
            return
        data, to_file = run.source.data, lambda path: self.apply(entry, Request(path))
        if data.image_shape:
            menu.addAction("An image…", partial(ask_file, self._window, "Apply to an image", IMAGES, to_file))
            menu.addAction("An image folder…", partial(ask_folder, self._window, "Apply to a folder", to_file))
        else:
            menu.addAction("Another table…", partial(ask_file, self._window, "Apply to a table", TABLES, to_file))
        if isinstance(run.result, Selection) and (unlabelled := data.n_rows - data.n_labelled):
            title = f"The {count(unlabelled, 'row')} without {mnemonic_free(shorten(str(data.target), 30))}"
            menu.addAction(title, partial(self.apply, entry, Request()))
        menu.addSeparator()
        menu.addAction("Save model…", partial(self._save_model, run))

    def apply(self, entry: Entry, request: Request, asked: bool = True) -> None:
        """Unless the user `asked` just now, the page in view stays."""
        run = entry.run
        assert run is not None

        def done(applied: Applied) -> None:
            entry.applied = applied
            entry.unsaved += job.seconds
            self._workspace.updated.emit(entry)
            if asked and entry is self._workspace.current:
                self.finished.emit()

        def failed(fault: Fault) -> None:
            if fault.details or request.path is None:
                self._notice.show_fault(fault)
            else:
                self._notice.offer(fault.text, "Import options…", partial(self.ask_options, entry, request))

        def ended(job: Job) -> None:
            entry.applying = None
            finished = job.outcome and isinstance(job.outcome[0], Applied)
            if not finished and entry.applied and not entry.applied.is_of(run):
                entry.applied = None  # or another model's predictions would stay in view
                self._workspace.updated.emit(entry)

        if asked:
            self._notice.hide()
        self._workspace.jobs.stop(entry.applying)
        work = partial(_work, run, request, None if asked else entry.applied)
        job = Job(f"Applying {run.method.title}", work, done, failed=failed, ended=ended)
        entry.applying = self._workspace.jobs.start(job)

    def ask_labels(self, entry: Entry, request: Request) -> None:
        ask_file(self._window, "Labels of the new rows", TABLES, lambda path: self.apply(entry, request.labelled(path)))

    def ask_options(self, entry: Entry, request: Request) -> None:
        assert request.path is not None
        dialog = Dialog(self._window, f"Import {request.path.name}", "Apply")
        form = Form(request.format, ("labels",) if entry.source.data.image_shape else TABLE_SETTINGS)
        form.changed.connect(lambda: dialog.confirm.setEnabled(form.values() is not None))
        dialog.fill(column(label("What you leave open follows the file and the model.", "soft"), form))
        dialog.accepted.connect(lambda: self.apply(entry, Request(request.path, form.values() or Format())))
        dialog.open()

    def _follow(self, entry: Entry) -> None:
        """New rows follow their run, as when another number of features is picked."""
        applied = entry.applied
        if applied and entry.run and not (entry.computing or entry.applying or applied.is_of(entry.run)):
            self.apply(entry, applied.request, asked=False)


def _work(run: Run, request: Request, followed: Applied | None, progress: Progress) -> Applied:
    if followed and not followed.can_be_read_again():
        return Applied.of(request, run, reapply(followed.shown.outcome, run, progress))
    if request.path is None:
        return Applied.of(request, run, apply_to_unlabelled(run, progress))
    read = stamp(request.path)
    return Applied.of(request, run, apply_to_file(run, request.path, progress, request.format), read)
