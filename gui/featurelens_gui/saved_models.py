"""A saved model that is opened in the window: it is applied to a file, and the open data stays as it is."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from featurelens.base.progress import Progress
from featurelens.presenting.new_rows import OutcomePresentation, present_outcome
from featurelens.runs.applying import Trained
from featurelens.runs.outcomes import apply_to_file
from featurelens.writing.applied import save_outcome_table
from featurelens.writing.model_file import load_model
from featurelens_gui.dialogs import ask_file, ask_folder, ask_save
from featurelens_gui.documents import TABLES, Documents
from featurelens_gui.job import Job, Jobs
from featurelens_gui.panels.status import Notice


class SavedModels(QObject):
    """Each step ends in a notice whose button leads to the next."""

    def __init__(self, window: QWidget, documents: Documents, notice: Notice, jobs: Jobs) -> None:
        super().__init__(window)
        self._window, self._documents, self._notice, self._jobs = window, documents, notice, jobs
        documents.model_opened.connect(self._open)

    def _open(self, path: Path) -> None:
        self._documents.load(f"Opening {path.name}", partial(load_model, path), partial(self._offer, path.name))

    def _offer(self, name: str, trained: Trained) -> None:
        apply = partial(self._apply, trained)
        if trained.schema.image_shape:
            verb, ask = "Apply to an image folder…", partial(ask_folder, self._window, "Apply to a folder", apply)
        else:
            verb, ask = "Apply to a table…", partial(ask_file, self._window, "Apply to a table", TABLES, apply)
        self._notice.offer(f"{name} is a saved model, ready for new rows.", verb, ask)

    def _apply(self, trained: Trained, path: Path) -> None:
        def work(progress: Progress) -> tuple[OutcomePresentation, str]:
            shown = present_outcome(apply_to_file(trained, path, progress))
            return shown, " ".join([f"{shown.headline().text}.", *shown.notes()])

        def tell(found: tuple[OutcomePresentation, str]) -> None:
            shown, text = found
            name = f"{path.name.partition('.')[0]}-{shown.file_name}"
            ask = partial(ask_save, self._window, "Save the new rows", name, partial(self._save, shown))
            self._notice.offer(text, "Save as CSV…", ask)

        self._documents.load(f"Applying the model to {path.name}", work, tell)

    def _save(self, shown: OutcomePresentation, path: Path) -> None:
        work = partial(save_outcome_table, shown, path)
        self._jobs.start(Job(f"Writing {path.name}", work, lambda _: self._notice.offer(f"Saved {path}"), writes=True))
