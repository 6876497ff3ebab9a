"""A table of a data frame, which stays quick however many rows or columns it has."""

import heapq
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from featurelens.base.words import fitting
from featurelens.presenting.cells import cell_text
from featurelens.presenting.tables import column_form, heading
from featurelens_gui import theme
from featurelens_gui.widgets import LEFT, RIGHT, search_box, tip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
ROW_HEIGHT = 24
FITTED_COLUMNS, FITTED_ROWS = 16, 100
SHORTENED_HEADINGS, LONG_HEADING = 1000, 28
WHOLE_DIGITS, MOST_OWN_DECIMALS = 12, 6
# Qt asks about every role of every cell that it paints, and plain integers are the quickest to compare.
_TEXT, _TIP, _ALIGNMENT, _FILL = map(
    int, (Role.DisplayRole, Role.ToolTipRole, Role.TextAlignmentRole, Role.BackgroundRole)
)


class _Column(NamedTuple):
    series: pd.Series
    cells: Any
    alignment: Qt.AlignmentFlag
    text: Callable[[Any], str]


class FrameModel(QAbstractTableModel):
    """`rows` are the frame's rows in view, in order; `marked` ones are tinted. Only cells on screen are ever read."""

    def __init__(self) -> None:
        super().__init__()
        self.frame = pd.DataFrame()
        self.rows = np.zeros(0, np.intp)
        self.marked: np.ndarray | None = None
        self.short: dict[int, list[str]] = {}  # by column, texts to show in place of its own
        self._among = self.rows
        self._columns: dict[int, _Column] = {}
        self._names: list[str] = []
        self._order: tuple[int, Qt.SortOrder] = (-1, Qt.SortOrder.AscendingOrder)

    def set_frame(self, frame: pd.DataFrame, rows: np.ndarray | None = None, marked: np.ndarray | None = None) -> None:
        self.beginResetModel()
        self.frame, self.marked, self._columns = frame, marked, {}
        self._names = self._headings(frame.columns.astype("str").tolist())
        self.rows = self._among = np.arange(len(frame)) if rows is None else rows
        column, order = self._order
        if 0 <= column < frame.shape[1]:
            values = self.column(column).series.iloc[self.rows].reset_index(drop=True)
            ascending = order == Qt.SortOrder.AscendingOrder
            self.rows = self.rows[values.sort_values(ascending=ascending, kind="stable").index]
        self.endResetModel()

    def column(self, position: int) -> _Column:
        if position not in self._columns:
            series = self.frame.iloc[:, position]
            alignment = RIGHT if series.dtype.kind in "iuf" else LEFT
            self._columns[position] = _Column(series, series.array, alignment, self._form(series))
        return self._columns[position]

    def _form(self, column: pd.Series) -> Callable[[Any], str]:
        return cell_text

    def _headings(self, names: list[str]) -> list[str]:
        return names

    def _whole_heading(self, position: int) -> str:
        return self._names[position]

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self._names)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == _TEXT:
            column, row = self.column(index.column()), self.rows[index.row()]
            return self.short[index.column()][row] if index.column() in self.short else column.text(column.cells[row])
        if role == _TIP:
            column = self.column(index.column())
            cell = column.cells[self.rows[index.row()]]
            whole = cell_text(cell, WHOLE_DIGITS)
            return tip(whole) if len(whole) > 12 or len(whole) > len(column.text(cell)) else None
        if role == _ALIGNMENT:
            return self.column(index.column()).alignment
        if role == _FILL and self.marked is not None and self.marked[self.rows[index.row()]]:
            return theme.color("accent", 0.1)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role not in (_TEXT, _TIP, _ALIGNMENT):
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(self.rows[section] + 1) if role == _TEXT and section < len(self.rows) else None
        if section >= len(self._names):
            return None
        if role == _ALIGNMENT:
            return self.column(section).alignment
        return self._names[section] if role == _TEXT else tip(self._whole_heading(section))

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order)
        self.set_frame(self.frame, self._among, self.marked)


class DataModel(FrameModel):
    """For the user's own values, which line up on the point. Only those with many decimals are rounded for the eye."""

    def _headings(self, names: list[str]) -> list[str]:
        first = fitting(names[:SHORTENED_HEADINGS], lambda name: len(name) <= LONG_HEADING)
        return first + names[SHORTENED_HEADINGS:]

    def _whole_heading(self, position: int) -> str:
        return str(self.frame.columns[position])

    def _form(self, column: pd.Series) -> Callable[[Any], str]:
        if column.dtype.kind != "f":
            return cell_text
        first = column.iloc[:FITTED_ROWS].to_numpy(float, na_value=np.nan)
        first = first[np.abs(first) < 1e15]
        decimals = next((n for n in range(MOST_OWN_DECIMALS + 1) if (first == first.round(n)).all()), None)
        if decimals is None:
            return column_form(pd.Series(first))

        def text(value: Any) -> str:
            fits = pd.notna(value) and abs(value) < 1e15 and round(value, decimals) == value
            return f"{value:.{decimals}f}" if fits else cell_text(value, WHOLE_DIGITS)

        return text


class ResultModel(FrameModel):
    """For figures that were worked out, whose decimals are evened."""

    def _form(self, column: pd.Series) -> Callable[[Any], str]:
        return column_form(column)


class PredictionModel(ResultModel):
    """For a table that is also saved, and so has a file's names for its columns."""

    def _headings(self, names: list[str]) -> list[str]:
        return list(map(heading, names))


class FrameTable(QTableView):
    def __init__(self, name: str, model: FrameModel | None = None, numbered: bool = False, widest: int = 220) -> None:
        super().__init__()
        self._widest = widest
        self.frames = model or FrameModel()
        self.frames.setParent(self)
        self.setModel(self.frames)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setVisible(numbered)
        self.verticalHeader().setDefaultSectionSize(theme.scaled(ROW_HEIGHT))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setHighlightSections(False)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.horizontalHeader().setSortIndicatorClearable(True)
        self.setSortingEnabled(True)

    def show_frame(self, frame: pd.DataFrame, rows: np.ndarray | None = None, marked: np.ndarray | None = None) -> None:
        """The scroll, sorting and widths stay while the columns are the same."""
        same, scroll = frame.columns.equals(self.frames.frame.columns), self.verticalScrollBar().value()
        if not same:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.frames.set_frame(frame, rows, marked)
        self.verticalScrollBar().setValue(scroll if same else 0)
        if not same:
            for column in range(min(frame.shape[1], FITTED_COLUMNS)):
                self.fit_column(column)

    def fit_column(self, position: int) -> None:
        self.setColumnWidth(position, min(self._needed_width(position), theme.scaled(self._widest)))

    def _needed_width(self, position: int) -> int:
        """For its heading, with the arrow of sorting, and for the longest of its first cells."""
        measure, column, rows = self.fontMetrics().horizontalAdvance, self.frames.column(position), self.frames.rows
        if short := self.frames.short.get(position):
            cells = [max(short, key=len), *short[:FITTED_ROWS]]
        else:
            cells = list(map(column.text, column.cells.take(rows[:FITTED_ROWS]).tolist()))
        longest = heapq.nlargest(8, cells, key=len)
        title = self.frames.headerData(position, Qt.Orientation.Horizontal)
        return max([measure(title) + 26, *(measure(text) + 20 for text in longest)])

    def chosen_rows(self) -> np.ndarray:
        """The frame's rows that the user selected."""
        selection = self.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        spans = [self.frames.rows[part.top() : part.bottom() + 1] for part in parts]
        return np.unique(np.concatenate([self.frames.rows[:0], *spans]))


class Listing(NamedTuple):
    """A frame that is searched `by` one column of names. Shortening 40,000 of them is work for a worker."""

    frame: pd.DataFrame
    by: str
    short: list[str]
    marked: np.ndarray | None

    @classmethod
    def of(cls, frame: pd.DataFrame, by: str, letters: int, marked: np.ndarray | None = None) -> "Listing":
        names = [name if isinstance(name, str) else cell_text(name) for name in frame[by].tolist()]
        return cls(frame, by, fitting(names, lambda name: len(name) <= letters), marked)


class SearchedTable(FrameTable):
    """A table with a `search` box, which the owner places, that narrows it by one column."""

    def __init__(self, name: str, model: FrameModel | None = None, widest: int = 220) -> None:
        super().__init__(name, model, widest=widest)
        self.search = search_box(f"Search the {name.lower()}", lambda _: self._narrow())
        self.empty()

    def show_listing(self, listing: Listing) -> None:
        self._listing = listing
        self.frames.short = {listing.frame.columns.tolist().index(listing.by): listing.short}
        self._narrow()

    def mark(self, marked: np.ndarray) -> None:
        """Tint other rows, and keep the selection."""
        self._listing, self.frames.marked = self._listing._replace(marked=marked), marked
        self.viewport().update()

    def empty(self) -> None:
        self.show_listing(Listing(pd.DataFrame({"": []}), "", [], None))

    def _narrow(self) -> None:
        frame, by, _, marked = self._listing
        self.show_frame(frame, matching(frame[by], self.search.text()) if self.search.text() else None, marked)


class NarrowTable(SearchedTable):
    """A table beside a plot. Its columns widen until the edge falls between two, so that none is cut in half."""

    def show_frame(self, frame: pd.DataFrame, rows: np.ndarray | None = None, marked: np.ndarray | None = None) -> None:
        same = frame.columns.equals(self.frames.frame.columns)
        super().show_frame(frame, rows, marked)
        if not same:
            self._end_between_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._end_between_columns()

    def _end_between_columns(self) -> None:
        columns, room = range(min(self.frames.columnCount(), FITTED_COLUMNS)), self.viewport().width()
        for column in columns:
            self.fit_column(column)
        ends = np.cumsum([self.columnWidth(column) for column in columns])
        whole = int(np.count_nonzero(ends <= room))
        if 0 < whole < len(columns):
            spare = room - int(ends[whole - 1])
            for column in range(whole):
                self.setColumnWidth(column, self.columnWidth(column) + (spare + column) // whole)


def matching(names: pd.Series, text: str) -> np.ndarray:
    """The rows whose name holds the text, in any case."""
    return np.flatnonzero(names.astype("str").str.contains(text, case=False, regex=False, na=not text))
