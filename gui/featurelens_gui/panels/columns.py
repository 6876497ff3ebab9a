"""Each column's type, role, missing share, range or levels, and histogram. Types and roles can be changed."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from featurelens.data.contents import Format
from featurelens.data.source import Role, Roles, Source
from featurelens_gui import theme
from featurelens_gui.tables import FrameTable, Index, Listing, SearchedTable
from featurelens_gui.widgets import STRETCH, button, column, row, with_menu

BINS = 24
SAMPLE = 5000
BLOCK_CELLS = 4_000_000  # so that no copy of a large table is made
TYPE, FIGURES, SHAPE = 1, (4, 5, 6), 8
WIDTHS = (88, 86, 74, 64, 64, 64, 56, 70)  # of the columns after the names
LISTS = ("ignore", "keep", "adjust")
TYPE_LISTS = {"Numeric": "numeric", "Categorical": "categorical", "Date": "dates"}  # the settings of Format
SINGLE_ROLES = ("target", "group", "time", "id")


class _Histograms(QStyledItemDelegate):
    """Worked out only for the columns on screen, from evenly spaced rows."""

    def __init__(self, table: FrameTable) -> None:
        super().__init__(table)
        self._table = table
        self.frame = pd.DataFrame()
        self.known: dict[int, np.ndarray] = {}

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        position = self._table.frames.rows[index.row()]
        if position not in self.known:
            self.known[position] = _counts(self.frame.iloc[:, position].array[:: 1 + len(self.frame) // SAMPLE])
        counts, area = self.known[position], QRectF(option.rect).adjusted(8, 4, -8, -4)
        left, bottom, width = area.left(), area.bottom(), min(area.width(), 150) / max(len(counts), 6)
        heights = np.maximum(counts / counts.max(initial=1) * area.height(), counts > 0).tolist()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("accent"))
        painter.drawRects(
            [QRectF(left + at * width, bottom - tall, width - 1, tall) for at, tall in enumerate(heights)]
        )


class ColumnsTable(QWidget):
    roles_changed = Signal(object)
    format_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._source: Source | None = None
        self.table = SearchedTable("Columns", widest=200)
        self._histograms = _Histograms(self.table)
        self.table.setItemDelegateForColumn(SHAPE, self._histograms)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.role = with_menu(button("Set role"), self._offer_roles)
        self.type = with_menu(button("Set type"), self._offer_types)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.table.frames.modelReset.connect(self._enable)
        self._enable()
        self.table.doubleClicked.connect(lambda index: (self.type if index.column() == TYPE else self.role).showMenu())
        self.setLayout(column(row((self.table.search, 1), STRETCH, self.role, self.type), self.table, gap=6))

    def show_source(self, source: Source, listing: Listing) -> None:
        """`listing` is the source's `overview`, which takes a while on wide data."""
        self._source = source
        self._histograms.frame, self._histograms.known = source.contents.frame, {}
        self.table.show_listing(listing)
        for position, width in enumerate(WIDTHS, 1):
            self.table.setColumnWidth(position, theme.scaled(width))
        for position in (0, *FIGURES):
            self.table.fit_column(position)
        others = self.table.horizontalHeader().length() - self.table.columnWidth(0) - self.table.columnWidth(SHAPE)
        room = self.table.viewport().width() - others - theme.scaled(WIDTHS[-1])
        self.table.setColumnWidth(0, min(self.table.columnWidth(0), max(room, theme.scaled(130))))

    def _enable(self) -> None:
        for control in (self.role, self.type):
            control.setEnabled(self.table.selectionModel().hasSelection())

    def _chosen(self) -> list[str]:
        return self.table.frames.frame["Column"].iloc[self.table.chosen_rows()].tolist()

    def _offer_roles(self, menu: QMenu) -> None:
        source, names = self._source, self._chosen()
        assert source is not None
        for role in get_args(Role):
            action = menu.addAction(role.capitalize(), partial(self.roles_changed.emit, with_role(source, names, role)))
            action.setEnabled(len(names) == 1 or role not in SINGLE_ROLES)

    def _offer_types(self, menu: QMenu) -> None:
        source, names = self._source, self._chosen()
        assert source is not None
        for title, kind in TYPE_LISTS.items():
            menu.addAction(title, partial(self.format_changed.emit, with_type(source, names, kind)))


def overview(source: Source) -> Listing:
    rows = max(len(source.contents.frame), 1)
    shown = dict.fromkeys(set(source.annotations).intersection(source.named("ignored")), "annotation")
    cells = [
        (each.name, each.type, shown.get(each.name, each.role), 100 * each.missing / rows) for each in source.columns
    ]
    table = pd.DataFrame(cells, columns=["Column", "Type", "Role", "% empty"])
    frame, types = source.contents.frame, table["Type"].to_numpy()
    numeric, categorical = np.flatnonzero(types == "numeric"), np.flatnonzero(types == "categorical")
    figures = np.full((len(table), 4), np.nan)
    for block in np.array_split(numeric, 1 + len(numeric) * rows // BLOCK_CELLS):
        values = pd.DataFrame(frame.iloc[:, block].to_numpy(float, na_value=np.nan))
        figures[block, :3] = np.column_stack([values.min(), values.mean(), values.max()])
    figures[:, 1] = _to_scale(figures[:, 1], np.maximum(abs(figures[:, 0]), abs(figures[:, 2])))
    figures[categorical, 3] = frame.iloc[:, categorical].nunique()
    table[["Min", "Mean", "Max", "Levels"]] = figures
    table = table.astype({"Levels": "Int64"}).assign(Values="")
    return Listing.of(table, "Column", letters=26, marked=table["Role"].isin(SINGLE_ROLES).to_numpy())


def _to_scale(means: np.ndarray, largest: np.ndarray) -> np.ndarray:
    """In whole units, or to five digits of the column's largest value, so that nearly 0 stays short."""
    unit = 10.0 ** (np.floor(np.log10(largest.clip(1e-300, 1e4))) - 4)
    return np.round(means / unit) * unit + 0.0


def with_role(source: Source, names: list[str], role: Role) -> Roles:
    """The source's roles with these columns given a new one. The target stays as it is unless it is among them."""
    roles, moved = source.roles, set(names)
    changes: dict[str, Any] = {name: None for name in SINGLE_ROLES if getattr(roles, name) in moved}
    # An empty name, since a group or time that is left open would be guessed again.
    changes |= {name: "" for name in ("group", "time") if getattr(source.settled, name) in moved}
    if "group" in changes or role == "group":
        changes["trim"] = 0
    changes |= {name: tuple(each for each in getattr(roles, name) if each not in moved) for name in LISTS}
    if role == "target" or source.data.target in moved:
        changes |= {"target": "", "task": None, "no_label": None, "log_target": False}
    elif roles.target is None:
        changes["target"] = source.data.target or ""
    if role in SINGLE_ROLES:
        changes[role] = names[0]
    else:
        changes["keep" if role == "feature" else "ignore"] += tuple(names)
    return replace(roles, **changes)


def with_type(source: Source, names: list[str], kind: str) -> Format:
    format, moved = source.contents.format, set(names)
    lists: dict[str, Any] = {
        name: tuple(n for n in getattr(format, name) if n not in moved) for name in TYPE_LISTS.values()
    }
    lists[kind] += tuple(names)
    return replace(format, **lists)


def _counts(values: Any) -> np.ndarray:
    """Of a pandas array: numbers in bins or, if few differ, each apart; other values with the commonest first."""
    if values.dtype.kind not in "iuf":
        return pd.Series(values).value_counts().to_numpy()[:BINS]
    numbers = values.to_numpy(float, na_value=np.nan)
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(distinct) <= BINS // 2:
        return counts
    return np.bincount(((distinct - distinct[0]) / np.ptp(distinct) * (BINS - 1e-6)).astype(int), counts)
