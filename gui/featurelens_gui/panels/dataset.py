"""The data in use: its size, its target, and what was flagged in it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np
from PySide6.QtCore import QRectF, QSize, QStringListModel, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QToolTip, QWidget

from featurelens.base.words import count, shorten
from featurelens.data.dataset import Dataset, Task
from featurelens.data.reading.samples import PREFIX
from featurelens.data.source import Flag, Roles, Source
from featurelens.presenting.charts.palette import class_color
from featurelens_gui import theme
from featurelens_gui.combos import MOST_UNSEARCHED
from featurelens_gui.lines import Heading
from featurelens_gui.panels.columns import with_role
from featurelens_gui.panels.prepare import PrepareControl
from featurelens_gui.widgets import (
    Elided,
    box,
    button,
    column,
    combo,
    empty,
    label,
    row,
    say,
    scrolling,
    tip,
    tool,
)
from featurelens_gui.workspace import Workspace

MOST_BARS = 60
WARNINGS_SHARE = 0.33  # of the window's height, beyond which they scroll so that the methods stay in view


class TargetBars(QWidget):
    """The size of each class in its colour, or a numeric target's histogram."""

    def __init__(self) -> None:
        super().__init__()
        self._bars: list[tuple[float, str, str]] = []
        self.setFixedHeight(22)
        self.setMouseTracking(True)
        self.setAccessibleName("The target's distribution")

    def show_data(self, data: Dataset) -> None:
        self._bars = []
        if data.classes:
            counts = data.class_counts[:MOST_BARS].tolist()
            self._bars = [(n, class_color(c), f"{data.classes[c]}: {count(n, 'row')}") for c, n in enumerate(counts)]
        elif data.y is not None and len(known := data.y[:: 1 + len(data.y) // 50_000]) and np.isfinite(known).any():
            sizes, edges = np.histogram(known[np.isfinite(known)], 20)
            self._bars = [(n, "accent", f"{edges[at]:.4g} to {edges[at + 1]:.4g}") for at, n in enumerate(sizes)]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for at, (size, color, _) in enumerate(self._bars):
                height = max(self.height() * size / max(bar[0] for bar in self._bars), size > 0)
                area = QRectF(at * self._step(), self.height() - height, max(self._step() - 1, 1), height)
                painter.fillRect(area, theme.color(color))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        under = self._bars[int(event.position().x() / self._step()) :][:1]
        QToolTip.showText(event.globalPosition().toPoint(), tip(under[0][2]) if under else "", self)

    def _step(self) -> float:
        return min(self.width() / max(len(self._bars), 1), 26)


class DatasetPanel(QWidget):
    table_asked = Signal()
    columns_asked = Signal()
    preview_asked = Signal()
    reread_asked = Signal(object)

    def __init__(self, workspace: Workspace, opener: QPushButton) -> None:
        super().__init__()
        self._workspace = workspace
        self._targets: list[str] = []
        self.name, self.size_label, self.bars = Heading(style="title"), Elided(style="soft"), TargetBars()
        self.target, self.task = (
            combo("Target", self._set_target),
            combo("Task", self._set_task, ("Classes", "Amounts")),
        )
        self.task.setMinimumContentsLength(8)
        self.splits = label(style="soft", wrap=True)
        self.columns = button("Columns", self.columns_asked.emit)
        self.table = button("Table", self.table_asked.emit)
        self.preview = button("Import…", self.preview_asked.emit)
        self.prepare = PrepareControl(workspace, self.reread_asked.emit)
        self._flags = column(gap=4)
        self.warnings = scrolling(box(self._flags), lambda: int(WARNINGS_SHARE * self.window().height()))
        self.setLayout(
            column(
                column(row((self.name, 1), opener, gap=4), self.size_label, gap=1),
                row(label("Target", "soft"), (self.target, 1)),
                row((self.bars, 1), self.task),
                self.splits,
                row(self.table, self.columns, self.preview, gap=4),
                self.prepare,
                self.warnings,
                gap=6,
            )
        )
        workspace.source_changed.connect(self._refresh)
        workspace.failed.connect(self._refresh)  # a refused choice goes back to the one in force

    def _refresh(self) -> None:
        if (source := self._workspace.source) is None:
            return
        data, shape = source.data, source.data.image_shape
        self.name.setText(source.name)
        features = f"{shape[1]} × {shape[0]} pixels" if shape else count(data.n_features, "feature")
        self.size_label.setText(f"{count(data.n_rows, 'image' if shape else 'row')} · {features}")
        say(self.splits, _how_rows_are_split(source))
        self.preview.setVisible(not source.contents.location.startswith(PREFIX))
        self.prepare.show_source(source)
        self._show_target(source)
        self._show_flags(source.flags)

    def _show_target(self, source: Source) -> None:
        data = source.data
        usable = [each for each in source.columns if each.type in ("numeric", "categorical")]
        if len(usable) > MOST_UNSEARCHED:  # a sample sheet's columns would lie behind 40,000 genes
            usable.sort(key=lambda each: each.role == "feature")
        self._targets = ["", *(each.name for each in usable)]
        self._targets += [data.target] if data.target and data.target not in self._targets else []
        self.target.setModel(QStringListModel(["(none)", *self._targets[1:]], self.target))
        self.target.setCurrentIndex(self._targets.index(data.target or ""))
        self.task.setItemText(0, count(len(data.classes), "class", "classes") if data.classes else "Classes")
        self.task.setCurrentIndex(data.task == "regression")
        self.task.setVisible(data.task is not None)
        self.bars.setVisible(data.task is not None)
        self.bars.show_data(data)

    def _show_flags(self, flags: Sequence[Flag]) -> None:
        empty(self._flags)
        if len(flags) > 1:
            self._flags.addWidget(label(f"{len(flags)} things to check", "warning"))
        for flag in flags:
            self._flags.addWidget(self._notice(flag))
        self.warnings.setVisible(bool(flags))

    def _notice(self, flag: Flag) -> QWidget:
        text = label(flag.text.partition(". ")[0].removesuffix(".") + ".", "small", wrap=True)
        text.setToolTip(tip(flag.text))
        remedy = button(shorten(flag.remedy, 26), partial(self._fix, flag), style="link")
        remedy.setToolTip(tip(flag.remedy))
        remedy.setMinimumWidth(1)  # or a long one would push Dismiss out of sight
        dismiss = tool("Dismiss", "x", partial(self._workspace.dismiss, flag))
        dismiss.setIconSize(QSize(12, 12))
        return box(column(text, row((remedy, 1), dismiss, gap=0), margin=6, gap=0), "notice")

    def _fix(self, flag: Flag) -> None:
        source = self._workspace.source
        if source and flag.fixed == source.dismissing(flag):
            self._workspace.dismiss(flag)
        elif isinstance(flag.fixed, Roles):
            self._workspace.set_roles(flag.fixed)
        else:
            self.reread_asked.emit(flag.fixed)

    def _set_target(self) -> None:
        source, name = self._workspace.source, self._targets[self.target.currentIndex()]
        if source and name != (source.data.target or ""):
            roles = (
                with_role(source, [name], "target")
                if name
                else replace(source.roles, target="", task=None, log_target=False)
            )
            self._workspace.set_roles(roles)

    def _set_task(self) -> None:
        source, task = self._workspace.source, get_args(Task)[self.task.currentIndex()]
        if source and task != source.data.task:
            self._workspace.set_roles(replace(source.roles, target=source.data.target, task=task, log_target=False))


def _how_rows_are_split(source: Source) -> str:
    """A flag says it already where the folds were chosen unasked."""
    group, time, flagged = source.settled.group, source.settled.time, {flag.key for flag in source.flags}
    sentences = []
    if group and "group" not in flagged:
        sentences.append(f"Folds keep each {shorten(group, 24)} together.")
    if time and "time" not in flagged:
        sentences.append(f"Folds follow {shorten(time, 24)}.")
    return " ".join(sentences)
