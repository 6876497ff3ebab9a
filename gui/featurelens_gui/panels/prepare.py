"""The Prepare menu, with the steps that are in force beside it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from featurelens.base.words import count, listing, shorten
from featurelens.data.contents import Format
from featurelens.data.reading.roles.rows import row_names
from featurelens.data.source import Source
from featurelens_gui.dialogs import ask_names
from featurelens_gui.widgets import button, label, mnemonic_free, row, submenu, with_menu
from featurelens_gui.workspace import Workspace

NORMALISATIONS = {"none": "No", "total": "By library size", "snv": "Standard normal variate"}
USUAL_SIZES = (50, 100, 500, 1000, 2000, 5000)
MOST_LISTED = 20  # columns in a menu


class PrepareControl(QWidget):
    def __init__(self, workspace: Workspace, reread: Callable[[Format], object]) -> None:
        super().__init__()
        self._workspace, self._reread = workspace, reread
        self.button = with_menu(button("Prepare"), self._fill)
        self.steps = label(style="aside", wrap=True)
        self.setLayout(row(self.button, (self.steps, 1), gap=6))

    def show_source(self, source: Source) -> None:
        self.steps.setText(" · ".join(steps_in_force(source)) or "Values as read")

    @property
    def _source(self) -> Source:
        assert self._workspace.source is not None
        return self._workspace.source

    def _set(self, **changes: Any) -> None:
        self._workspace.set_roles(replace(self._source.roles, **changes))

    def _fill(self, menu: QMenu) -> None:
        settled, data = self._source.settled, self._source.data
        rows = submenu(menu, "Normalise rows")
        for value, title in NORMALISATIONS.items():
            _tick(rows, title, settled.normalize == value, partial(self._set, normalize=value))
        logged = settled.log == "true"
        _tick(menu, "Take logs", logged, partial(self._set, log="false" if logged else "true"))
        self._offer_covariates(submenu(menu, "Adjust for"))
        self._offer_sizes(submenu(menu, "Most variable features"))
        if data.task == "regression":
            _tick(menu, "Log of the target", settled.log_target, partial(self._set, log_target=not settled.log_target))
        menu.addSeparator()
        menu.addAction("Leave out rows…", self._ask_rows)
        self._offer_derived(menu)

    def _offer_covariates(self, menu: QMenu) -> None:
        source, adjusted = self._source, self._source.settled.adjust
        usable = [each.name for each in source.columns if each.type != "text" and each.role not in ("target", "id")]
        likely = usable if len(usable) <= MOST_LISTED else source.annotations
        for name in likely[:MOST_LISTED]:
            _tick(menu, name, name in adjusted, partial(self._set, adjust=_toggled(adjusted, name)))
        ask = partial(ask_names, self, "Adjust for", usable, adjusted, lambda names: self._set(adjust=names))
        menu.addAction("Choose columns…", ask)
        menu.setEnabled(bool(usable))

    def _offer_sizes(self, menu: QMenu) -> None:
        now, features = self._source.settled.most_variable, self._source.data.n_features
        _tick(menu, "All", now is None, partial(self._set, most_variable=None))
        for size in sorted({size for size in (*USUAL_SIZES, now) if size and size < features}):
            _tick(menu, f"{size:,}", size == now, partial(self._set, most_variable=size))
        menu.addAction("Other…", self._ask_size)

    def _ask_size(self) -> None:
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Most variable features")
        dialog.setLabelText("How many to keep")
        dialog.setIntRange(1, max(self._source.data.n_features, 1))
        dialog.setIntValue(len(self._source.data.kept))
        dialog.intValueSelected.connect(lambda size: self._set(most_variable=size))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _ask_rows(self) -> None:
        """What the command line left out by a column's value is listed too, so that it can be taken back."""
        settled = self._source.settled
        names = row_names(self._source.contents.frame, settled.id).dropna().tolist()
        listed = list(dict.fromkeys([*settled.leave_out, *names]))
        ask_names(self, "Leave out rows", listed, settled.leave_out, lambda rows: self._set(leave_out=rows))

    def _offer_derived(self, menu: QMenu) -> None:
        """These make new columns, so the file is read again."""
        source, format = self._source, self._source.contents.format
        offers = [flag.fixed for flag in source.flags if flag.key == "one-hot" and isinstance(flag.fixed, Format)]
        stems = offers[0].tie if offers else format.tie
        dates = [column.name for column in source.columns if column.type == "date"]
        for title, setting, names in (
            ("Tie one-hot columns", "tie", stems),
            ("Weekday, month, hour", "date_parts", dates),
        ):
            choices, chosen = submenu(menu, title), getattr(format, setting)
            for name in names[:MOST_LISTED]:
                changed: dict[str, Any] = {setting: _toggled(chosen, name)}
                _tick(choices, name, name in chosen, partial(self._reread, replace(format, **changed)))
            choices.setEnabled(bool(names))


def steps_in_force(source: Source) -> list[str]:
    settled, format, steps = source.settled, source.contents.format, []
    if settled.normalize != "none":
        steps.append("Normalised" if settled.normalize == "total" else "SNV")
    if settled.log == "true":
        steps.append("Logs")
    if settled.adjust:
        steps.append(f"Adjusted for {shorten(listing(settled.adjust), 24)}")
    if len(source.data.kept) < source.data.n_features:
        steps.append(f"{settled.most_variable:,} most variable")
    if settled.log_target:
        steps.append("Log of target")
    if settled.leave_out:
        steps.append(f"{count(len(source.contents.frame) - len(source.rows), 'row')} left out")
    if format.tie:
        steps.append(f"Tied {shorten(listing(format.tie), 24)}")
    if format.date_parts:
        steps.append("Date parts")
    return steps


def _tick(menu: QMenu, title: str, ticked: bool, chosen: Callable[[], object]) -> None:
    action = menu.addAction(mnemonic_free(shorten(title, 40)), lambda: chosen())
    action.setCheckable(True)
    action.setChecked(ticked)


def _toggled(names: Sequence[str], name: str) -> tuple[str, ...]:
    return tuple(each for each in names if each != name) if name in names else (*names, name)
