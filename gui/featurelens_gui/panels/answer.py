"""The answer, in three lines of fixed height: what was found, how good it is, and with which features."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from featurelens.base.spelling import without_flags
from featurelens.base.words import count, fitting, listing, shorten
from featurelens.data.source import Source
from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.presenting.charts.performance import Threshold
from featurelens.presenting.lookup import present
from featurelens.presenting.remarks import remarks
from featurelens.presenting.selection import at_threshold
from featurelens.presenting.verdicts.headline import Glance, Headline
from featurelens.runs.comparison import Compare
from featurelens.runs.running import Run
from featurelens_gui import theme
from featurelens_gui.applied import Applied
from featurelens_gui.lines import Heading, Parts
from featurelens_gui.notes import add_text, with_notes
from featurelens_gui.own_list import OwnListDialog
from featurelens_gui.panels.methods import first_method
from featurelens_gui.widgets import box, button, column, label, named, restyle, row, say, tip, with_menu
from featurelens_gui.workspace import Workspace

MOST_NAMED = 200
LONG_NAME = 30  # letters


class AnswerBlock(QWidget):
    copied = Signal(str)

    def __init__(self, workspace: Workspace, apply_to: QPushButton, export: QPushButton) -> None:
        super().__init__()
        self._workspace, self._apply_to, self._export = workspace, apply_to, export
        self._better: Method | None = None
        self.note_texts: tuple[str, ...] = ()
        self.claim, self.figures, self.subject = Heading(style="headline"), Parts(), Parts(Qt.TextElideMode.ElideMiddle)
        self.context = label(style="soft")
        self.better = button("Try boosted trees", self._run_better, style="link")
        self.better.setToolTip("They score clearly better here. This runs Find the best few.")
        self.verify = button("Verify now", lambda: workspace.verify(workspace.current), style="link")
        self.stale = button("Run the new settings", workspace.run, style="link")
        self.automatic = button("Automatic size", lambda: workspace.pick(None), style="link")
        self.next_step = button("", self._go_on, style="primary")
        self.back = button("Back to the result", lambda: workspace.show(workspace.current, workspace.beside))
        self.chosen = named(with_menu(button("List", style="flat"), self._offer_list), "The chosen features")
        self._maps = QMenu("Map these", self)
        self.notes = with_notes(button("Notes", style="flat"), lambda: self.note_texts)
        self._lines = (
            box(row((self.claim, 1), self.context)),
            box(row((self.figures, 1), self.stale, self.verify, self.automatic, self.better)),
            box(row(self.next_step, self.back, (self.subject, 1), self.chosen, self.notes, apply_to, export, gap=6)),
        )
        self.setLayout(column(*self._lines, gap=0))
        self.fit_text()

    def fit_text(self) -> None:
        for line, height in zip(self._lines, (24, 24, 32), strict=True):
            line.setFixedHeight(theme.scaled(height))

    def refresh(self, applied: Applied | None) -> None:
        """With `applied`, the answer is about those new rows."""
        workspace = self._workspace
        run = None if workspace.browsing or workspace.beside else self._run
        cutoff = workspace.current.cutoff if workspace.current else None
        headline = applied.headline_at(cutoff) if applied else self._headline(cutoff)
        glance = headline.glance or Glance(headline.text, (without_flags(headline.detail),))
        restyle(self.claim, "alarm" if headline.warning else "headline")
        self.claim.setText(glance.claim)
        self.claim.setAccessibleName(headline.text)
        self.claim.setToolTip(tip(headline.text))
        figures = ("Still searching…",) if self._searching(run) else glance.figures
        self.figures.show_parts(figures, counted=workspace.method is None or workspace.browsing)
        self.note_texts = (*glance.notes, *(applied.shown.notes() if applied else run.notes if run else ()))
        self.notes.setText(count(len(self.note_texts), "note"))
        self.notes.setAccessibleName(self.notes.text())
        self.notes.setVisible(bool(self.note_texts))
        self._show_subject(present(run).selected() if run else None)
        if applied:
            self.context.hide()  # a sentence with a file's name needs the whole line
        self._offer_links(headline, run)
        self._offer_steps()

    @property
    def _run(self) -> Run | None:
        return self._workspace.current.run if self._workspace.current else None

    def _searching(self, run: Run | None) -> bool:
        entry = self._workspace.current
        return bool(entry and entry.computing and run and present(run).selected() is not None)

    def _headline(self, cutoff: Threshold | None) -> Headline:
        workspace = self._workspace
        assert workspace.source is not None
        if workspace.method is None or workspace.browsing:
            return _on_data(workspace.source)
        if workspace.beside:
            titles = listing([entry.method.title for entry in workspace.beside])
            return Headline(titles, "Lasso points on one map to find them on the others.")
        if self._run:
            return at_threshold(present(self._run), cutoff).headline()
        if workspace.current:
            return Headline("Working…", "The first result will appear here.")
        plan = workspace.plan()
        if plan.obstacle:
            return Headline(f"{workspace.method.title} cannot run here", plan.obstacle, warning=True)
        return Headline(f"Ready to run: {plan.text}", workspace.method.help()[0])

    def _show_subject(self, selected: list[str] | None) -> None:
        """The third line has the chosen features or, where there are none, the name of the run."""
        workspace, entry = self._workspace, self._workspace.current
        words = []
        if entry and not (workspace.browsing or workspace.beside):
            words = [entry.name or entry.method.title, *filter(None, [entry.state])]
        self.subject.show_parts(
            fitting(selected, lambda name: len(name) <= LONG_NAME) if selected else words, counted=bool(selected)
        )
        restyle(self.subject, "strong" if selected else "soft")
        say(self.context, " · ".join(shorten(word, 24) for word in words) if selected else "")
        self.chosen.setVisible(selected is not None)

    def _offer_links(self, headline: Headline, run: Run | None) -> None:
        """Only the most pressing one, so that the figures keep their room."""
        entry, self._better = self._workspace.current, headline.better
        wanted = {}
        if entry and run:
            wanted = {
                self.stale: entry.method != self._workspace.method,
                self.verify: entry.held and run.awaits_verification,
                self.automatic: run.picked is not None,
                self.better: headline.better is not None,
            }
        first = next((link for link, offered in wanted.items() if offered), None)
        for link in (self.stale, self.verify, self.automatic, self.better):
            link.setVisible(link is first)

    def _offer_steps(self) -> None:
        workspace, step = self._workspace, ""
        if workspace.method is None:
            first = self._first_method()
            step = f"Draw a map with {first.title}" if issubclass(first, Reduction) else first.title
        elif workspace.current is None and not workspace.plan().obstacle:
            step = f"Run {workspace.method.title}"
        self.next_step.setText(step)
        self.next_step.setAccessibleName(f"Next step: {step}")
        self.next_step.setVisible(bool(step))
        self.back.setVisible(workspace.browsing and workspace.current is not None)
        shows_run = self._run is not None and not workspace.browsing
        self._apply_to.setVisible(shows_run and not workspace.beside and not isinstance(workspace.method, Compare))
        self._export.setVisible(shows_run)

    def _first_method(self) -> type[Method]:
        assert self._workspace.source is not None
        return first_method(self._workspace.source.data)

    def _go_on(self) -> None:
        if self._workspace.method is None:
            self._workspace.choose(self._first_method())
        else:
            self._workspace.run()

    def _run_better(self) -> None:
        if self._better:
            self._workspace.propose(self._better)

    def _edit(self) -> None:
        if run := self._run:
            OwnListDialog(self, self._workspace, run, run.selected_names, run.selection.ranked).open()

    def _copy(self) -> None:
        if self._run:
            QGuiApplication.clipboard().setText("\n".join(self._run.selected_names))
            self.copied.emit(f"Copied {count(len(self._run.selected_names), 'name')}")

    def _offer_list(self, menu: QMenu) -> None:
        names = tuple(self._run.selected_names) if self._run else ()
        add_text(menu, listing([shorten(name, 80) for name in names], MOST_NAMED) or "None", 240)
        menu.addSeparator()
        menu.addAction("Edit list…", self._edit)
        menu.addAction("Copy the names", self._copy)
        self._maps.clear()
        self._maps.setEnabled(bool(names))
        for kind in catalog.methods().values():
            if issubclass(kind, Reduction):
                self._maps.addAction(kind.title, partial(self._workspace.propose, kind(features=names)))
        menu.addMenu(self._maps)


def _on_data(source: Source) -> Headline:
    """What reading changed in the data is in view, as far as it fits."""
    data, told = source.data, remarks(source)
    size = f"{count(data.n_rows, 'image' if data.image_shape else 'row')} and {count(data.n_features, 'feature')}"
    aim = f"To be predicted: {data.target}" if data.target else "Choose a target, or import a labels file."
    changes = tuple(map(without_flags, (*told.questions, *told.changes)))
    return Headline(size, glance=Glance(size, changes or (aim,), told.ranked))
