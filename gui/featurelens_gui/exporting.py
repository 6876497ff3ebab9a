"""The Export menu."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMenu, QWidget

from featurelens.base.spelling import without_flags
from featurelens.base.words import count, shorten
from featurelens.presenting.charts.kinds import Chart, Panels, Plot
from featurelens.presenting.charts.maps import Look, side_by_side
from featurelens.presenting.exportable import View
from featurelens.presenting.lookup import present
from featurelens.runs.applying import can_apply
from featurelens.runs.running import Run
from featurelens.writing import exports
from featurelens.writing.applied import save_outcome_table
from featurelens.writing.cover import REPORT_FORMATS, Cover, usual_title
from featurelens.writing.figure_size import FIGURE_FORMATS, FigureSize
from featurelens.writing.folders import RECORD, Write, fill_folder
from featurelens.writing.model_file import SUFFIX, save_run_model
from featurelens.writing.project import Preface
from featurelens.writing.python_lines import can_repeat, python_lines
from featurelens.writing.repeating import arguments
from featurelens.writing.shells import lines_by_shell
from featurelens_gui.dialogs import ask_folder, ask_save, ask_to_replace
from featurelens_gui.export_dialogs import FigureDialog, ReportDialog
from featurelens_gui.faults import Fault
from featurelens_gui.job import Job
from featurelens_gui.plots.card import Card
from featurelens_gui.run_names import name_of
from featurelens_gui.views.map_pane import MapPane
from featurelens_gui.views.page import Page
from featurelens_gui.widgets import mnemonic_free, submenu
from featurelens_gui.workspace import Entry, Workspace

SECTIONS = {"list": "Feature list", "data": "Data", "animation": "Animation", "repeat": "Repeat it"}


class Exporter(QObject):
    done = Signal(str)

    def __init__(self, window: QWidget, workspace: Workspace, page: Callable[[], Page | None]) -> None:
        super().__init__(window)
        self._window, self._workspace, self._page = window, workspace, page

    def watch(self, page: Page) -> None:
        for card in page.findChildren(Card):
            card.save_asked.connect(self.save_figure)
            card.copy_asked.connect(self.copy_figure)

    def fill(self, menu: QMenu) -> None:
        page, entry = self._page(), self._workspace.current
        if page is None or entry is None or (run := entry.run) is None:
            menu.addAction("Run a method to have something to export").setEnabled(False)
            return
        ticked = self._ticked()
        menu.addAction(f"Report of {count(len(ticked), 'ticked run')}…" if ticked else "Report…", self.save_report)
        charts = {card: chart for card in page.findChildren(Card) if (chart := card.canvas.shown())}
        self._offer_figures(menu, [chart for card, chart in charts.items() if card.isVisible()])
        panes = [pane for pane in page.findChildren(MapPane) if pane.entry]
        if self._workspace.beside:
            for pane in panes:
                self._offer(submenu(menu, pane.run.method.title), pane.run, View(pane.coloring, pane.look), [])
            return
        if entry.applied:
            menu.addAction("New rows (CSV)…", partial(self.save_new_rows, entry))
        if can_apply(run):
            menu.addAction("Save model…", partial(self.save_model, run))
        menu.addSeparator()
        view = View(panes[0].coloring, panes[0].look) if panes else View(look=Look(selected=self._workspace.lasso))
        self._offer(menu, run, view, list(charts.values()))

    def _offer_figures(self, menu: QMenu, figures: list[Chart]) -> None:
        if self._workspace.beside:
            figures = [side_by_side([chart for chart in figures if isinstance(chart, Plot)]), *figures]
        offered = submenu(menu, "Figure")
        offered.setEnabled(bool(figures))
        for chart in figures:
            offered.addAction(f"{mnemonic_free(shorten(chart.title, 44))}…", partial(self.save_figure, chart))

    def _offer(self, menu: QMenu, run: Run, view: View, shown: list[Chart]) -> None:
        found = exports.exports(run, view)
        present_sections = {export.section for export in found}
        sections = {section: submenu(menu, title) for section, title in SECTIONS.items() if section in present_sections}
        for export in found:
            if export.section in sections:
                sections[export.section].addAction(f"{export.title}…", partial(self._save_export, run, export))
        if "list" in sections:
            sections["list"].addAction(
                "Copy as a Python list", partial(self._copy, repr(run.selected_names), "the list")
            )
        self._offer_copies(sections["repeat"], run)
        menu.addSeparator()
        everything = partial(exports.write_all, run, view, shown, self._cover())
        menu.addAction("Everything, to a folder…", partial(self._save_everything, run, everything))

    def _offer_copies(self, menu: QMenu, run: Run) -> None:
        menu.addSeparator()
        for shell, line in lines_by_shell(["featurelens", *arguments(run)]).items():
            title = f"Copy as command for {shell}" if shell else "Copy as command"
            menu.addAction(title, partial(self._copy, line, "the command"))
        if can_repeat(run):
            menu.addAction("Copy as Python", partial(self._copy, python_lines(run), "the lines"))

    def save_report(self) -> None:
        entry = self._workspace.current
        if not (runs := self._ticked() or ([entry.run] if entry and entry.run else [])):
            return
        dialog = ReportDialog(self._window, self._cover(), usual_title(runs[0]))

        def save() -> None:
            typed = dialog.cover()
            self._workspace.set_preface(Preface(typed.title, typed.notes))
            name = f"{runs[0].source.stem}-report.{REPORT_FORMATS[dialog.format.currentIndex()]}"
            self._save("Report", name, exports.Reporter(runs, self._cover()).save)

        dialog.accepted.connect(save)
        dialog.open()

    def _cover(self) -> Cover:
        """What was last typed for this data, with what the window knows of each run."""
        entries = {entry.run: entry for entry in self._workspace.entries if entry.run}
        return Cover(
            title=self._workspace.preface.title,
            notes=self._workspace.preface.notes,
            names={each: name_of(entry, self._workspace.entries) for each, entry in entries.items()},
            new_rows={each: entry.applied.at(entry.cutoff) for each, entry in entries.items() if entry.applied},
            thresholds={each: entry.cutoff for each, entry in entries.items() if entry.cutoff},
        )

    def save_new_rows(self, entry: Entry) -> None:
        if entry.applied:
            shown = entry.applied.at(entry.cutoff)
            name = f"{Path(shown.outcome.new.contents.name).name.partition('.')[0]}-{shown.file_name}"
            self._save("Save the new rows", name, partial(save_outcome_table, shown))

    def save_model(self, run: Run) -> None:
        def start(path: Path) -> None:
            work = partial(save_run_model, run, path)
            self._workspace.jobs.start(Job(f"Writing {path.name}", work, self.done.emit, writes=True))

        ask_save(self._window, "Save model", f"{run.source.stem}-{run.method.id()}{SUFFIX}", start)

    def save_figure(self, chart: Chart) -> None:
        run = self._run_of(chart)
        dialog = FigureDialog(self._window, present(run).captioned(chart))

        def save() -> None:
            form = FIGURE_FORMATS[dialog.format.currentIndex()]
            titled = replace(chart, title=dialog.title.text().strip())
            write = partial(exports.save_figure, titled, form, dialog.form.values(), run.source.contents)
            self._save(
                "Save figure",
                f"{run.source.stem}-maps.{form}" if isinstance(chart, Panels) else _named(run, f"{chart.name}.{form}"),
                write,
            )

        dialog.accepted.connect(save)
        dialog.open()

    def copy_figure(self, chart: Chart) -> None:
        def copy(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self.done.emit("Copied the figure")

        chart, size = present(self._run_of(chart)).captioned(chart), FigureSize.fitting(chart, dpi=200)
        self._workspace.jobs.start(Job("Drawing the figure", lambda _: exports.figure_bytes(chart, "png", size), copy))

    def _run_of(self, chart: Chart) -> Run:
        """The run in view or, among maps side by side, the one whose layers these are."""
        page = self._page()
        assert page is not None
        for pane in page.findChildren(MapPane):
            if isinstance(chart, Plot) and pane.card.canvas.chart and pane.card.canvas.chart.layers is chart.layers:
                return pane.run
        return page.run

    def _ticked(self) -> list[Run]:
        return [entry.run for entry in self._workspace.entries if entry.ticked and entry.run]

    def _save(self, title: str, name: str, write: Write) -> None:
        ask_save(self._window, title, name, partial(self._start, write))

    def _save_export(self, run: Run, export: exports.Export) -> None:
        name = _named(run, export.name)
        if Path(export.name).suffix:
            self._save(export.title, name, export.write)
        else:
            ask_save(self._window, "Name a folder", name, partial(self._fill_folder, run, export.write))

    def _save_everything(self, run: Run, write: Write) -> None:
        ask_folder(self._window, "Choose a folder, or make one", partial(self._fill_folder, run, write))

    def _fill_folder(self, run: Run, write: Write, folder: Path) -> None:
        fill = partial(fill_folder, write, run.source.contents)

        def failed(fault: Fault) -> None:
            if fault.clash:
                anyway = partial(self._start, partial(fill, overwrite=True), folder)
                ask_to_replace(self._window, without_flags(fault.text), anyway)
            else:
                self._workspace.failed.emit(fault)

        start = partial(self._start, fill, folder, failed)
        if os.path.exists(folder / RECORD):
            ask_to_replace(self._window, f"{folder.name} holds an earlier export, which this one would replace.", start)
        else:
            start()

    def _start(self, write: Write, path: Path, failed: Callable[[Fault], object] | None = None) -> None:
        def done(_: None) -> None:
            self.done.emit(f"Saved {path}")

        self._workspace.jobs.start(Job(f"Writing {path.name}", partial(write, path), done, failed=failed, writes=True))

    def _copy(self, text: str, what: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.done.emit(f"Copied {what}")


def _named(run: Run, name: str) -> str:
    return f"{run.source.stem}-{run.method.id()}-{name}"
