"""The images of a source as thumbnails. Only those on screen are ever made."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QSize, Qt, Signal
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QStyleOptionViewItem, QTableView

from featurelens.data.source import Source
from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts.palette import picture
from featurelens_gui.plots.pictures import enlarged
from featurelens_gui.tables import ROOT, Index, Role
from featurelens_gui.widgets import tip


class _Images(QAbstractTableModel):
    def __init__(self, side: int, captioned: bool) -> None:
        super().__init__()
        self.source: Source | None = None
        self.rows = np.zeros(0, np.intp)
        self.across = 1
        self.ratio = 1.0
        self._side, self._captioned = side, captioned

    def row_at(self, index: Index) -> int | None:
        position = index.row() * self.across + index.column()
        return int(self.rows[position]) if 0 <= position < len(self.rows) else None

    def rowCount(self, parent: Index = ROOT) -> int:
        return -(-len(self.rows) // self.across)

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.across

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        source, row = self.source, self.row_at(index)
        if source is None or row is None or source.data.image_shape is None:
            return None
        if role == Role.DecorationRole:
            image = enlarged(picture(source.data.X[row], source.data.image_shape), round(self._side * self.ratio))
            image.setDevicePixelRatio(self.ratio)
            return QPixmap.fromImage(image)
        if role == Role.DisplayRole and self._captioned:
            return cell_text(source.targets.iloc[row]) or str(source.ids.iloc[row])
        if role in (Role.ToolTipRole, Role.AccessibleTextRole):
            text = f"{source.ids.iloc[row]}\n{cell_text(source.targets.iloc[row])}".strip()
            return tip(text) if role == Role.ToolTipRole else text
        return None


class Thumbnails(QTableView):
    """A grid that wraps, or a `strip` of one line. A table, because a list view lays out every item beforehand."""

    chosen = Signal()

    def __init__(self, name: str, strip: bool = False) -> None:
        super().__init__()
        self._strip, self._cell = strip, QSize(58, 58) if strip else QSize(84, 98)
        self._images = _Images(48 if strip else 72, captioned=not strip)
        self._images.setParent(self)
        self.setModel(self._images)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        modes = QAbstractItemView.SelectionMode
        self.setSelectionMode(modes.MultiSelection if strip else modes.ExtendedSelection)
        for header, size in (
            (self.horizontalHeader(), self._cell.width()),
            (self.verticalHeader(), self._cell.height()),
        ):
            header.hide()
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setDefaultSectionSize(size)
        if strip:
            self.setFixedHeight(self._cell.height() + 14)
        self.selectionModel().selectionChanged.connect(self.chosen)

    def show_source(self, source: Source, rows: np.ndarray | None = None) -> None:
        self._images.beginResetModel()
        self._images.source, self._images.ratio = source, self.devicePixelRatioF()
        self._images.rows = np.arange(source.data.n_rows) if rows is None else rows
        self._images.across = self._across()
        self._images.endResetModel()

    def chosen_rows(self) -> list[int]:
        """In the order in which they were clicked."""
        return [row for index in self.selectedIndexes() if (row := self._images.row_at(index)) is not None]

    def initViewItemOption(self, option: QStyleOptionViewItem) -> None:
        super().initViewItemOption(option)
        option.decorationPosition = QStyleOptionViewItem.Position.Top
        option.decorationAlignment = option.displayAlignment = Qt.AlignmentFlag.AlignCenter

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._images.source and self._across() != self._images.across:
            self.show_source(self._images.source, self._images.rows)

    def _across(self) -> int:
        return max(1, len(self._images.rows) if self._strip else (self.width() - 14) // self._cell.width())
