"""What can be done with the lassoed rows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from featurelens.base.words import count
from featurelens.presenting import named_groups
from featurelens_gui.widgets import STRETCH, button, label, named, row, tool
from featurelens_gui.workspace import Workspace


class SelectionBar(QWidget):
    named = Signal(str)  # with the column that holds the names

    def __init__(self, workspace: Workspace, explain: Callable[[], object]) -> None:
        super().__init__()
        self._workspace = workspace
        self.selected, self.ask = label(style="soft"), button("What sets these apart?", explain)
        self.name = named(QLineEdit(placeholderText="A name for them", maxLength=60), "A name for the selected rows")
        self.name.setMaximumWidth(170)
        self.name.returnPressed.connect(self._give_name)
        self._give = button("Name", self._give_name)
        self._give.setEnabled(False)
        self.name.textChanged.connect(lambda text: self._give.setEnabled(bool(text.strip())))
        clear = tool("Clear the selection", "x", lambda: workspace.select_rows(None))
        self.setLayout(row(self.selected, self.ask, self.name, self._give, clear, STRETCH, gap=6))

    def refresh(self) -> None:
        lasso = self._workspace.lasso
        self.setVisible(lasso is not None)
        if lasso is not None:
            self.selected.setText(f"{count(int(lasso.sum()), 'row')} selected")
            self.ask.setEnabled(not lasso.all())

    def _give_name(self) -> None:
        workspace, name = self._workspace, self.name.text().strip()
        if not name or workspace.source is None or workspace.lasso is None:
            return
        column = named_groups.column_to_name_in([workspace.source, *(entry.source for entry in workspace.entries)])
        contents = named_groups.with_names(workspace.source, column, workspace.lasso, name)
        self.name.clear()
        workspace.amend_sources(partial(named_groups.over, contents, column))
        self.named.emit(column)
