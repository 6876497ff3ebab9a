"""Small dialogs. None blocks the event loop, so runs go on behind them."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSettings, Qt
from PySide6.QtWidgets import QAbstractItemView, QDialog, QFileDialog, QLayout, QMessageBox, QPushButton, QWidget

from featurelens_gui import theme
from featurelens_gui.tables import FrameTable, matching
from featurelens_gui.widgets import STRETCH, button, column, label, row, search_box


class Dialog(QDialog):
    """A dialog with Cancel and one main button."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.confirm = button(verb, self.accept, style="primary")
        self.confirm.setDefault(True)

    def fill(self, content: QLayout, *others: QPushButton) -> None:
        buttons = row(*others, STRETCH, button("Cancel", self.reject), self.confirm)
        self.setLayout(column((content, 1), buttons, margin=16, gap=theme.MARGIN))


class NamesDialog(Dialog):
    """Chooses some of many names. Those that a search hides stay chosen."""

    def __init__(self, parent: QWidget, title: str, names: Sequence[str], chosen: Sequence[str]) -> None:
        super().__init__(parent, title, "Choose")
        self._frame, self._picked = pd.DataFrame({"Name": names}), np.isin(names, chosen)
        self._table, self._tally = FrameTable(title), label(style="soft")
        self._table.setSelectionMode(QAbstractItemView.SelectionMode.MultiSelection)
        self._table.horizontalHeader().setStretchLastSection(True)
        self._table.setSortingEnabled(False)
        self._table.selectionModel().selectionChanged.connect(self._remember)
        search = search_box("Search", self._narrow)
        search.returnPressed.connect(lambda: self._table.selectAll() if len(self._table.frames.rows) == 1 else None)
        everything, nothing = button("All", self._table.selectAll), button("None", self._table.clearSelection)
        self.fill(column(self._tally, search, self._table), everything, nothing)
        self._narrow("")
        self._remember()
        self.resize(theme.scaled(380), 480)

    def chosen(self) -> tuple[str, ...]:
        return tuple(self._frame["Name"][self._picked])

    def _narrow(self, text: str) -> None:
        rows, model, selection = matching(self._frame["Name"], text), self._table.frames, QItemSelection()
        self._table.show_frame(self._frame, rows)  # which clears the selection without a signal
        for position in np.flatnonzero(self._picked[rows]).tolist():
            selection.select(model.index(position, 0), model.index(position, 0))
        self._table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)

    def _remember(self) -> None:
        rows = self._table.frames.rows
        self._picked[rows] = np.isin(rows, self._table.chosen_rows())
        self._tally.setText(f"{self._picked.sum():,} chosen. Click a name to choose it, or to drop it.")


def ask_file(parent: QWidget, title: str, kinds: str, then: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilter(kinds)
    dialog.open()


def ask_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def ask_save(parent: QWidget, title: str, name: str, then: Callable[[Path], object]) -> None:
    """For a new file, or for a new folder where the name has no suffix."""
    suffix = Path(name).suffix

    def chosen(path: Path) -> None:
        # A system's dialog asks before replacing the name as typed, but knows nothing of a suffix that is added later.
        whole = path if path.suffix else path.with_name(path.name + suffix)
        if whole != path and os.path.lexists(whole):
            ask_to_replace(parent, f"{whole.name} already exists.", partial(then, whole))
        else:
            then(whole)

    dialog = _file_dialog(parent, title, chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if suffix:
        dialog.setNameFilter(f"{suffix[1:].upper()} (*{suffix})")
    dialog.selectFile(name)
    dialog.open()


def ask_to_replace(
    parent: QWidget, text: str, replace: Callable[[], object], save_as: Callable[[], object] | None = None
) -> None:
    """Enter chooses the way that loses nothing."""
    roles = QMessageBox.ButtonRole
    question = QMessageBox(QMessageBox.Icon.NoIcon, "Replace?", text, QMessageBox.StandardButton.Cancel, parent)
    question.setTextFormat(Qt.TextFormat.PlainText)
    question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    question.addButton("&Replace", roles.DestructiveRole).clicked.connect(lambda: replace())
    question.setDefaultButton(QMessageBox.StandardButton.Cancel)
    if save_as:
        elsewhere = question.addButton("&Save as…", roles.AcceptRole)
        elsewhere.clicked.connect(lambda: save_as())
        question.setDefaultButton(elsewhere)
    question.open()


def ask_names(
    parent: QWidget, title: str, names: Sequence[str], chosen: Sequence[str], then: Callable[[tuple[str, ...]], object]
) -> None:
    dialog = NamesDialog(parent, title, names, chosen)
    dialog.accepted.connect(lambda: then(dialog.chosen()))
    dialog.open()


def _file_dialog(parent: QWidget, title: str, then: Callable[[Path], object]) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(QSettings().value("folder", "")))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def chosen() -> None:
        path = Path(dialog.selectedFiles()[0])
        QSettings().setValue("folder", str(path.parent))
        then(path)

    dialog.accepted.connect(chosen)
    return dialog
