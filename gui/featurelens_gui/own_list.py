"""The dialog in which the user adds, removes and pastes features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from featurelens.base.words import count, listing
from featurelens.presenting.own_list import own_list, pasted_names
from featurelens.runs.running import Run
from featurelens_gui.dialogs import Dialog
from featurelens_gui.tables import Listing, SearchedTable
from featurelens_gui.widgets import Elided, button, column, label, named, restyle, row
from featurelens_gui.workspace import Workspace


class OwnListDialog(Dialog):
    """It starts from some `names`, and runs the list as the `run` was scored."""

    def __init__(
        self, parent: QWidget, workspace: Workspace, run: Run, names: Sequence[str], ranked: Sequence[int]
    ) -> None:
        super().__init__(parent, "My own list", "Run")
        self._features = run.data.features
        self.names: list[str] = []
        order = [*ranked, *np.setdiff1d(np.arange(len(self._features)), ranked).tolist()]
        self._frame = pd.DataFrame({"Feature": run.data.names(order)})
        self.table = SearchedTable("Features", widest=260)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.show_listing(Listing.of(self._frame, "Feature", letters=36))
        self.table.doubleClicked.connect(self._toggle)
        self.text = named(QPlainTextEdit(tabChangesFocus=True), "The list")
        self.text.setPlaceholderText("Type or paste names")
        self.text.textChanged.connect(self._read)
        self.tally = Elided()
        toggle = button("Add or remove", self._toggle)
        everything = column(self.table.search, self.table, toggle)
        self.fill(
            column(row((everything, 1), (column(label("The list: type or paste names"), self.text), 1)), self.tally)
        )
        self.text.setPlainText("\n".join(names))
        self.accepted.connect(lambda: workspace.propose(own_list(run, self.names)))
        self.resize(620, 480)

    def _read(self) -> None:
        self.names, unknown = pasted_names(self.text.toPlainText(), self._features)
        restyle(self.tally, "warning" if unknown else "soft")
        left_out = f" Not found, so left out: {listing(unknown)}." if unknown else ""
        self.tally.setText(f"{count(len(self.names), 'feature')}.{left_out}")
        self.confirm.setEnabled(bool(self.names))
        self.table.mark(self._frame["Feature"].isin(self.names).to_numpy())

    def _toggle(self) -> None:
        chosen = self._frame["Feature"].iloc[self.table.chosen_rows()].tolist()
        held, toggled = set(self.names), set(chosen)
        names = [name for name in self.names if name not in toggled] + [name for name in chosen if name not in held]
        self.text.setPlainText("\n".join(names))
