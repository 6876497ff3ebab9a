"""How a file is read, with the result of each choice in view before it is taken."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTabWidget, QWidget

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.spelling import without_flags
from featurelens.base.words import count, shorten
from featurelens.data.contents import Format
from featurelens.data.reading import assign, first_lines, open_source, sheets
from featurelens.data.reading.names import option
from featurelens.data.source import Roles, Source
from featurelens.presenting.remarks import remarks
from featurelens_gui import theme
from featurelens_gui.dialogs import Dialog, ask_file
from featurelens_gui.faults import Fault
from featurelens_gui.form import Form
from featurelens_gui.job import Job, Jobs
from featurelens_gui.panels.columns import ColumnsTable, overview
from featurelens_gui.panels.remarks import RemarksList
from featurelens_gui.tables import DataModel, FrameTable, Listing
from featurelens_gui.thumbnails import Thumbnails
from featurelens_gui.widgets import STRETCH, box, button, column, label, named, row, say, scrolling

IMAGE_SETTINGS = ("size", "color", "labels")
TEXT_SETTINGS = ("separator", "encoding")
TABLE_SETTINGS = ("header", "decimal", "date_order", "missing")
LAYOUT_SETTINGS = ("transpose", "labels")
RARE_SETTINGS = ("samples", "skip", "numeric", "categorical", "dates")
LINES = 40


class _Read(NamedTuple):
    """With the overview of its columns, which takes too long for the window's thread."""

    source: Source
    columns: Listing

    @classmethod
    def of(cls, source: Source) -> "_Read":
        return cls(source, overview(source))


class ImportPreview(Dialog):
    opened = Signal(object)

    def __init__(
        self, parent: QWidget, jobs: Jobs, location: str, format: Format, source: Source | None = None
    ) -> None:
        super().__init__(parent, f"Import {Path(location).name}", "Open")
        self._jobs, self._location, self._format = jobs, location, format
        self._roles = source.roles if source else Roles()
        self._job: Job | None = None
        self.source: Source | None = None
        self.form: Form | None = None
        self._form_place = column()
        self.status, self.problem = label(style="strong", wrap=True), label(style="warning", wrap=True)
        self.remarks = RemarksList()
        self.rows, self.columns = FrameTable("Rows as read", DataModel(), numbered=True), ColumnsTable()
        self._thumbnails, self.lines = (
            Thumbnails("Images as read"),
            named(QPlainTextEdit(readOnly=True), "The file's text"),
        )
        self.lines.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.lines.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._tabs = QTabWidget(documentMode=True)
        self._tabs.tabBar().setDrawBase(False)
        self._tabs.addTab(box(column(self.rows, self._thumbnails)), "As read")
        self._tabs.addTab(box(column(self.columns)), "Columns")
        self._tabs.addTab(self.lines, "The file's text")
        self._pause = QTimer(self, singleShot=True, interval=300)  # so that typing does not read at every key
        self._pause.timeout.connect(self._read)
        self.columns.roles_changed.connect(self._assign)
        self.columns.format_changed.connect(self._retype)
        self.accepted.connect(lambda: self.opened.emit(self.source))
        self.finished.connect(lambda: jobs.stop(self._job))
        self.finished.connect(self._pause.stop)

        self._as_it_is = button("Open as it is", super().accept)
        side = scrolling(box(column(self._form_place, STRETCH, gap=theme.MARGIN)))
        side.setFixedWidth(theme.scaled(300))
        outcome = column(self.status, self.problem, (self._tabs, 1), self.remarks)
        self.fill(row(side, (outcome, 1), gap=16), self._as_it_is)
        self.resize(QSize(theme.scaled(1000), theme.scaled(560)).boundedTo(parent.window().size() - QSize(60, 60)))
        self._thumbnails.hide()
        self._read(source)

    def accept(self) -> None:
        if self.form and self._as_it_is.isVisible():
            self.form.editors["transpose"].widget.setFocus()  # the button is about to be disabled
            self.form.editors["transpose"].set(True)
            self._edit()
        else:
            super().accept()

    def _offer_turn(self, offered: bool) -> None:
        """Where the features seem to be in rows, Enter shows them read so, instead of opening genes as samples."""
        verb = "Read features in rows" if offered else "Open"
        self.confirm.setText(verb)
        self.confirm.setAccessibleName(verb)
        self._as_it_is.setVisible(offered)

    def _withhold(self) -> None:
        """Nothing can be opened until the file has been read as the form now says."""
        self._jobs.stop(self._job)
        self.confirm.setEnabled(False)
        self._offer_turn(False)

    def _read(self, known: Source | None = None) -> None:
        location, format, roles = self._location, self._format, self._roles

        def work(progress: Progress) -> tuple[list[str], list[str], _Read | InputError]:
            found: tuple[list[str], list[str]] = ([], [])
            try:
                found = (sheets(location), first_lines(location, format, LINES))
                return *found, _Read.of(known or open_source(location, format, roles, progress))
            except InputError as error:
                return *found, error

        self._start(Job("", work, lambda outcome: self._show_file(*outcome)))

    def _start(self, job: Job) -> None:
        self._withhold()
        self.status.setText("Reading…")
        job.failed = self._fail
        self._job = self._jobs.start(job)

    def _edit(self) -> None:
        self._withhold()
        if self.form and (format := self.form.values()):
            self._format, self._roles = format, Roles()  # the columns may now have other names
            self._pause.start()

    def _retype(self, format: Format) -> None:
        self._format = format
        self._read()

    def _assign(self, roles: Roles) -> None:
        if self.source:
            contents = self.source.contents
            self._start(Job("", lambda _: _Read.of(assign(contents, roles)), self._show))

    def _show_file(self, sheet_names: list[str], lines: list[str], outcome: _Read | InputError) -> None:
        images = Path(self._location).is_dir()
        if self.form is None:
            particular = ("sheet",) if sheet_names else TEXT_SETTINGS
            offered = IMAGE_SETTINGS if images else (*LAYOUT_SETTINGS, *particular, *TABLE_SETTINGS, *RARE_SETTINGS)
            self.form = Form(self._format, offered, {"sheet": sheet_names}, least_caption=112, folded=RARE_SETTINGS)
            self.form.changed.connect(self._edit)
            labels = self.form.editors["labels"]
            assert isinstance(labels.widget, QLineEdit)
            browse = labels.widget.addAction(theme.icon("folder-open"), QLineEdit.ActionPosition.TrailingPosition)
            browse.setText("Choose the labels file")
            browse.triggered.connect(lambda: ask_file(self, "Labels file", "", lambda path: labels.set(str(path))))
            self._form_place.addWidget(self.form)
        self.form.fill(self._format)
        self.lines.setPlainText("\n".join(f"{number:3}  {line[:400]}" for number, line in enumerate(lines, 1)))
        self._tabs.setTabVisible(2, bool(lines))
        if isinstance(outcome, _Read):
            self._show(outcome)
        else:
            self._fail(Fault(str(outcome)))

    def _show(self, read: _Read) -> None:
        source = read.source
        self.source, self._roles, data = source, source.roles, source.data
        self.confirm.setEnabled(True)
        target = f"target {shorten(data.target, 30)}" if data.target else "no target"
        self.status.setText(f"{count(data.n_rows, 'row')}, {count(data.n_features, 'feature')}, {target}")
        told = remarks(source)
        say(self.problem, without_flags("\n".join(told.questions)))
        self._offer_turn(any(f"turn on {option('transpose')}" in question for question in told.questions))
        self.remarks.show_remarks(told.changes, told.notes)
        self.rows.setVisible(not data.image_shape)
        self._thumbnails.setVisible(bool(data.image_shape))
        self.rows.show_frame(source.contents.frame)
        self._thumbnails.show_source(source)
        self.columns.show_source(source, read.columns)
        if self.form:
            self.form.show_resolved(source.contents.detected)
            self.form.editors["labels"].hint("None")

    def _fail(self, fault: Fault) -> None:
        self.status.setText("It cannot be read this way")
        say(self.problem, without_flags(fault.text))
        self.remarks.show_remarks((), ())
        self.rows.show_frame(pd.DataFrame())
        if self._tabs.isTabVisible(2) and self.source is None:
            self._tabs.setCurrentIndex(2)
