"""The chosen method's form and Run, with its help on request."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from featurelens.base.spelling import with_labels, without_flags
from featurelens.methods.method import Method, Scored
from featurelens.models import MODELS
from featurelens.runs.comparison import Compare
from featurelens.scoring.metrics import METRICS, metrics_for
from featurelens_gui import theme
from featurelens_gui.dialogs import ask_names
from featurelens_gui.form import Editor, Form
from featurelens_gui.lines import Heading
from featurelens_gui.notes import with_notes
from featurelens_gui.widgets import (
    STRETCH,
    box,
    button,
    chain_focus,
    column,
    empty,
    label,
    row,
    scrolling,
    tool,
)
from featurelens_gui.workspace import Workspace


class ParametersPanel(QWidget):
    def __init__(self, workspace: Workspace, before: QWidget) -> None:
        """Tab leads into the form from the widget `before`."""
        super().__init__()
        self._workspace, self._before = workspace, before
        self.form: Form | None = None
        self._built_for: object = None
        self.title = Heading(style="title")
        self.help = with_notes(tool("About this method", "info"), self._help)
        self.run = button("Run", workspace.run, "play-white", "primary")
        self.estimate = label(style="soft", wrap=True)
        self._place = column()
        content = column(self._place, STRETCH)
        content.setContentsMargins(0, 0, 4, 0)
        self._area = scrolling(box(content))
        self.setLayout(column(row((self.title, 1), self.help), (self._area, 1), row(self.run, (self.estimate, 1))))
        workspace.chosen.connect(self._refresh)
        workspace.edited.connect(self._plan)
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a field runs the method."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.run.click()
        else:
            super().keyPressEvent(event)

    def fit_text(self) -> None:
        self._built_for = None
        self._refresh()

    def _help(self) -> list[str]:
        method = self._workspace.method
        assert method is not None
        return [*(with_labels(paragraph, type(method)) for paragraph in method.help()), method.paper()]

    def _refresh(self) -> None:
        method, source = self._workspace.method, self._workspace.source
        self.title.setText(method.title if method else "Settings")
        self.help.setVisible(method is not None)
        self.run.setVisible(method is not None)
        wanted = (type(method), source, method and [list(values) for values in self._choices(method).values()])
        if wanted != self._built_for:
            self._built_for = wanted
            empty(self._place)
            self._area.verticalScrollBar().setValue(0)
            self.form = self._build(method) if method else None
            if method is None:
                self._place.addWidget(label("Choose a method on the left.", "soft", wrap=True))
        elif self.form and method:
            self.form.fill(method)
        self._plan()

    def _choices(self, method: Method) -> dict[str, Collection[str]]:
        """Only the models and metrics that suit the target."""
        task = self._workspace.source.data.task if self._workspace.source else None
        entrants: dict[str, Collection[str]] = {"methods": method.candidates()} if isinstance(method, Compare) else {}
        if not isinstance(method, Scored) or task is None:
            return entrants
        unfit = {name for name, model in MODELS.items() if task not in model.tasks}
        unfit |= set(METRICS) - set(metrics_for(task))
        declared = method.settings()
        return entrants | {
            name: [c for c in declared[name].choices if c not in unfit or c == getattr(method, name)]
            for name in ("model", "metric")
        }

    def _build(self, method: Method) -> Form:
        form = Form(method, choices=self._choices(method), least_caption=56)
        form.changed.connect(self._edit)
        for name, editor in form.editors.items():
            if method.settings()[name].kind is tuple and isinstance(editor.widget, QLineEdit):
                browse = editor.widget.addAction(theme.icon("list-checks"), QLineEdit.ActionPosition.TrailingPosition)
                browse.setText("Choose from a list")
                browse.setToolTip("Choose from a list")
                browse.triggered.connect(partial(self._browse, method.settings()[name].label, editor))
        self._place.addWidget(form)
        order = [editor.widget for name, editor in form.editors.items() if not method.settings()[name].advanced]
        order += [
            form.more,
            *(editor.widget for editor in form.editors.values() if editor.widget not in order),
            self.run,
        ]
        chain_focus(self._before, self.help, *order)
        return form

    def _browse(self, title: str, editor: Editor) -> None:
        assert self._workspace.source is not None
        ask_names(self, title, self._workspace.source.data.features, editor.get(), editor.set)

    def _edit(self) -> None:
        if self.form and (method := self.form.values()):
            self._workspace.edit(method)
        else:
            self.run.setEnabled(False)

    def _plan(self) -> None:
        plan = self._workspace.plan() if self.form else None
        self.run.setEnabled(bool(plan and plan.resolved))
        self.estimate.setText(without_flags(plan.text) if plan else "")
        if self.form and plan:
            self.form.show_resolved(plan.resolved)
