"""Horizontal bars that scroll, and pick on a click, a drag or an arrow key."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from featurelens.base.words import fitting
from featurelens.presenting.charts.axes import bars_window, out_of_sight, round_ticks, tick_step, tick_text
from featurelens.presenting.charts.kinds import OPACITIES, Bar, Bars
from featurelens_gui import theme
from featurelens_gui.plots.canvas import Canvas, write
from featurelens_gui.widgets import CENTRE, LEFT, RIGHT

AXIS_HEIGHT, LINE, SCROLL_BAR = 36, 15, 12
NAME_SHARE = 0.48
COLUMN_GAP = 10
THINNEST, ROOMY, THICKEST = 14, 18, 40


class BarsCanvas(Canvas[Bars]):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._scroll = QScrollBar(self)
        self._scroll.valueChanged.connect(lambda: self.update())
        self._scroll.hide()
        self._picking = self._paging = False

    def set_chart(self, chart: Bars) -> None:
        before = self.chart
        super().set_chart(chart)
        self._fit_scroll()
        if before is None:
            self._picking = False
            self._scroll.setValue(chart.window[0])
        if before is None or (before.cut, before.landmarks) != (chart.cut, chart.landmarks):
            self._follow()

    def _follow(self) -> None:
        chart, (first, end) = self.chart, self._window()
        if chart is None or chart.cut is None or not chart.follows:
            return
        if self._picking and first < chart.cut <= end:  # the bars stay still under a user who is picking among them
            return
        landmarks = chart.landmarks or (chart.cut - 1, chart.cut, 0)
        self._scroll.setValue(bars_window(len(chart.bars), landmarks, self._rows())[0])

    def _pick(self, pick: int) -> None:
        self._picking = True
        self.picked.emit(pick)

    def shown(self) -> Bars | None:
        """All the bars that fit a page, so that a short window does not cut the figure short."""
        if self.chart is None or len(self.chart.bars) <= self.chart.window[1] - self.chart.window[0]:
            return self.chart
        return replace(self.chart, window=self._window())

    def bar_area(self, position: int) -> QRectF:
        """The whole row of a bar."""
        assert self.chart is not None
        height, offset = self._row_height(), position - self._scroll.value()
        along = offset * height + (self._note_height() if self._scroll.value() else 0)
        top = self._bottom() - along - height if self.chart.upward else along
        return QRectF(0, top, self.width() - (SCROLL_BAR if self._scroll.isVisibleTo(self) else 0), height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll()
        self._follow()

    def wheelEvent(self, event: QWheelEvent) -> None:
        direction = 1 if self.chart and self.chart.upward else -1
        self._scroll.setValue(self._scroll.value() + direction * round(event.angleDelta().y() / 40))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pages = [pages for area, _, pages in self._notes() if area.contains(event.position())]
        self._paging = bool(pages)  # a bar may scroll under the pressed button, and must not be picked
        if pages:
            self._scroll.setValue(self._scroll.value() + pages[0] * self._scroll.pageStep())
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        bars = self.chart.bars if self.chart else ()
        bar = next((bars[at] for at in range(*self._window()) if self.bar_area(at).contains(event.position())), None)
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if bar and bar.pick is not None else Qt.CursorShape.ArrowCursor
        )
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self.describe(event.globalPosition().toPoint(), (bar.tip or f"{bar.name}: {bar.text}") if bar else "")
        elif bar and bar.pick is not None and not self._paging:
            self._pick(bar.pick)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}.get(Qt.Key(event.key()))
        if not step or not self.chart or not self.chart.bars:
            return super().keyPressEvent(event)
        step *= -1 if self.chart.upward else 1
        pick = self.chart.bars[int(np.clip((self.chart.cut or 0) - 1 + step, 0, len(self.chart.bars) - 1))].pick
        return self._scroll.setValue(self._scroll.value() + step) if pick is None else self._pick(pick)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (chart := self.chart) is None:
            return
        first, end = self._window()
        measure, width = self.fontMetrics().horizontalAdvance, self.bar_area(0).width()
        names = fitting([bar.name for bar in chart.bars], lambda name: measure(name) + 10 <= NAME_SHARE * width)
        left = min(max(map(measure, names[first:end]), default=0) + 12, NAME_SHARE * width)
        right = left + self._axis_length(chart, width - left)
        (low, high), bottom = chart.axis.limits or (0, 1), self._bottom()
        line = theme.scaled(LINE)

        def across(value: float) -> float:
            return left + (value - low) / (high - low) * (right - left)

        widest = 20 + max(measure(tick_text(end, tick_step(high - low, 8))) for end in (low, high))
        with QPainter(self) as painter:
            ticks = chart.axis.ticks or round_ticks(low, high, min(max((right - left) / widest, 3), 8))
            self._paint_ticks(painter, [(across(tick), text) for tick, text in ticks])
            write(painter, QRectF(0, bottom + 4 + line, width, line), chart.axis.label, CENTRE, "soft")
            column = right + COLUMN_GAP if chart.texts_in_column and not chart.dots else None
            if column:
                painter.fillRect(QRectF(column, 0, width - column, bottom), theme.color("grid", 0.5))
            for area, text, _ in self._notes():
                painter.fillRect(area, theme.color("paper"))
                write(painter, area, text, CENTRE, "accent")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, bar in enumerate(chart.bars[first:end], first):
                area = self.bar_area(position)
                write(painter, QRectF(0, area.top(), left - 8, area.height()), names[position], RIGHT)
                (_paint_dot if chart.dots else _paint_bar)(painter, bar, area, across, chart.base)
                if not chart.dots:
                    _paint_text(painter, bar, area, column or across(max(chart.base, bar.reach[1])))
            if chart.cut and first < chart.cut <= end:
                edge = self.bar_area(chart.cut - 1)
                y = edge.top() if chart.upward else edge.bottom()
                painter.setPen(QPen(theme.color("accent" if self.hasFocus() else "ink"), 1.2))
                painter.drawLine(QLineF(0, y, width, y))

    def _notes(self) -> list[tuple[QRectF, str, int]]:
        """At each end where bars are out of sight: an area, its text, and the pages that a click on it scrolls."""
        if self.chart is None:
            return []
        (first, end), height, notes = self._window(), self._note_height(), []
        for start, stop, pages in ((0, first, -1), (end, len(self.chart.bars), 1)):
            if start < stop:
                above = self.chart.upward == (pages > 0)
                area = QRectF(0, 0 if above else self._bottom() - height, self.bar_area(0).width(), height)
                notes.append((area, f"{'▲' if above else '▼'} {out_of_sight(self.chart, start, stop)}", pages))
        return notes

    def _paint_ticks(self, painter: QPainter, ticks: list[tuple[float, str]]) -> None:
        """Where their labels would touch, every second or third has one, or else the two at the ends."""
        bottom, measure = self._bottom(), self.fontMetrics().horizontalAdvance
        closest = min((abs(after[0] - before[0]) for before, after in pairwise(ticks)), default=math.inf)
        stride = 1 + int((max((measure(text) for _, text in ticks), default=0) + 3) / max(closest, 1))
        painter.setPen(theme.color("grid"))
        painter.drawLines([QLineF(x, 0, x, bottom) for x, _ in ticks])
        labelled = ticks[::stride]
        if len(labelled) == 1 < len(ticks):  # one label gives no scale
            (start, first), (end, last) = ticks[0], ticks[-1]
            labelled = [ticks[0], ticks[-1]] if end - start > (measure(first) + measure(last)) / 2 + 3 else labelled
        for x, text in labelled:
            write(painter, QRectF(x - 60, bottom + 2, 120, theme.scaled(LINE)), text, CENTRE, "soft")

    def _axis_length(self, chart: Bars, room: float) -> float:
        """The longest at which every text in sight fits after its bar."""
        (low, high), lengths = chart.axis.limits or (0, 1), [room - 16]
        gap = 0 if chart.dots else COLUMN_GAP
        for bar in chart.bars[slice(*self._window())]:
            text = self.fontMetrics().horizontalAdvance(bar.text) + (theme.scaled(16) if bar.star else 0) + 8
            share = (max(bar.reach[1], chart.base) - low) / (high - low)
            lengths.append(room - text - gap if chart.texts_in_column else (room - text) / max(share, 0.01))
        return max(min(lengths), 1)

    def _bottom(self) -> int:
        """Where the bars end and the axis begins."""
        return self.height() - theme.scaled(AXIS_HEIGHT)

    def _note_height(self) -> int:
        return theme.scaled(LINE)

    def _thinnest(self) -> int:
        return max(theme.scaled(THINNEST), self.fontMetrics().height())

    def _rows(self) -> int:
        """All bars where they can be read at that height. Otherwise they scroll, and only steps stay that close."""
        bars = len(self.chart.bars) if self.chart else 0
        if self.chart is None or bars * self._thinnest() <= self._bottom():
            return max(bars, 1)
        height = self._thinnest() if self.chart.landmarks else theme.scaled(ROOMY)
        return max((self._bottom() - 2 * self._note_height()) // height, 1)

    def _row_height(self) -> float:
        room = self._bottom()
        if self._scroll.maximum():
            at_an_end = self._scroll.value() in (0, self._scroll.maximum())
            room -= self._note_height() * (1 if at_an_end else 2)
        thickest = theme.scaled(THICKEST) * (1.5 if self.chart and self.chart.dots else 1)
        return min(room / self._rows(), thickest)

    def _window(self) -> tuple[int, int]:
        first = self._scroll.value()
        return first, min(first + self._rows(), len(self.chart.bars) if self.chart else 0)

    def _fit_scroll(self) -> None:
        rows = self._rows()
        self._scroll.setRange(0, max(0, len(self.chart.bars) - rows) if self.chart else 0)
        self._scroll.setPageStep(rows)
        self._scroll.setInvertedAppearance(bool(self.chart and self.chart.upward))
        self._scroll.setGeometry(self.width() - 10, 0, 10, self._bottom())
        self._scroll.setVisible(self._scroll.maximum() > 0)


def _paint_bar(painter: QPainter, bar: Bar, area: QRectF, across: Callable[[float], float], base: float) -> None:
    middle, half = area.center().y(), 0.36 * area.height()
    for start, end, color, fill in bar.drawn_from(base):
        left, right = sorted((across(start), across(end)))
        painter.setPen(QPen(theme.color(color), 1) if fill == "outline" else Qt.PenStyle.NoPen)
        painter.setBrush(theme.color(color, OPACITIES[fill]))
        painter.drawRect(QRectF(left, middle - half, max(right - left, 1), 2 * half))
    if bar.error:
        painter.setPen(QPen(theme.color("ink"), 1))
        painter.drawLine(QLineF(across(bar.ends[0]), middle, across(bar.ends[1]), middle))


def _paint_text(painter: QPainter, bar: Bar, area: QRectF, left: float) -> None:
    text = QRectF(left + 4, area.top(), 200, area.height())
    write(painter, text, bar.text, LEFT, "ink" if bar.star else "soft")
    if bar.star:
        write(painter, text.translated(painter.fontMetrics().horizontalAdvance(bar.text) + 3, 0), "★", LEFT, "second")


def _paint_dot(painter: QPainter, bar: Bar, area: QRectF, across: Callable[[float], float], base: float) -> None:
    middle, color = area.center().y(), theme.color(bar.color)
    painter.setPen(QPen(theme.color("soft"), 1, Qt.PenStyle.DashLine))
    painter.drawLine(QLineF(across(base), area.top(), across(base), area.bottom()))
    painter.setPen(QPen(color, 1.5))
    painter.setBrush(color)
    painter.drawLine(QLineF(across(bar.ends[0]), middle, across(bar.ends[1]), middle))
    painter.drawEllipse(QPointF(across(bar.value), middle), 3, 3)
    if bar.mark is not None:
        painter.setPen(QPen(theme.color("second"), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QPointF(across(bar.mark), middle), 4.5, 4.5)
    write(painter, area, bar.text, RIGHT, "soft")
