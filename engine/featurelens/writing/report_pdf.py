"""The report on A4 pages, set with matplotlib, which draws the figures too. Lengths are in points."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from PIL import Image

from featurelens.base.progress import Progress
from featurelens.base.words import shorten
from featurelens.presenting.blocks import Block, Bullets, Heading, Paragraph, Table
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.charts.palette import LIGHT
from featurelens.writing.drawing import add_fonts_for, styled
from featurelens.writing.figure_size import CM
from featurelens.writing.report import Picture, Report

PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 595, 842, 56
WIDTH, HEIGHT = PAGE_WIDTH - 2 * MARGIN, PAGE_HEIGHT - 2 * MARGIN
SPACE = 0.32  # between words, in the font's size
COLUMN_GAP, LONGEST_UNBROKEN = 12, 110
TALLEST_FIGURE = HEIGHT - 70  # so that a heading can share its page
SQUEEZE = 0.8  # a figure shrinks this far, rather than leave the rest of a page empty


class _Style(NamedTuple):
    size: float
    color: str = LIGHT["ink"]
    weight: str = "normal"


_HEADINGS = {1: _Style(19, weight="bold"), 2: _Style(13, weight="bold"), 3: _Style(10.5, weight="bold")}
_PARAGRAPHS = {
    "plain": _Style(9.5),
    "answer": _Style(11.5, weight="bold"),
    "warning": _Style(11.5, "#b3410e", "bold"),
    "soft": _Style(8.5, LIGHT["soft"]),
    "code": _Style(8.5),
}


class _Words(NamedTuple):
    text: str
    x: float
    style: _Style
    align: str = "left"


class _Row(NamedTuple):
    """A strip across the page, which is never split. One that `leads` stays on the page of the next.

    `rule` is the length of a line under it, and `header` holds the rows to repeat if it opens a page.
    """

    height: float
    words: Sequence[_Words] = ()
    picture: Picture | None = None
    rule: float = 0
    leads: bool = False
    header: Sequence["_Row"] = ()


def as_pdf(report: Report, progress: Progress) -> bytes:
    file = io.BytesIO()
    with styled(), PdfPages(file, metadata={"Title": report.title, "Creator": "FeatureLens"}) as pdf:
        add_fonts_for("".join(repr(block) for block in report.blocks if not isinstance(block, Chart)))
        setter = _Setter(report.pictures)
        pages = _paginated([row for block in report.blocks for row in setter.rows(block)])
        for done, rows in enumerate(pages):
            progress.report(done / len(pages), "Writing the report's pages")
            pdf.savefig(_page(rows, shorten(report.title, 80), f"{done + 1} of {len(pages)}"))
    return file.getvalue()


class _Setter:
    """Breaks blocks into rows."""

    def __init__(self, pictures: dict[Chart, Picture]) -> None:
        self._pictures = pictures
        self._widths: dict[tuple[str, str], float] = {}

    def rows(self, block: Block) -> list[_Row]:
        match block:
            case Heading(text, level):
                above = _Row({1: 0, 2: 18, 3: 8}[level], leads=True)
                return [above, *_leading([*self._lines(text, _HEADINGS[level]), _Row(4)])]
            case Paragraph(text, style):
                return [*self._lines(text, _PARAGRAPHS[style]), _Row(6)]
            case Bullets(items):
                return [*(row for item in items for row in self._bullet(item)), _Row(6)]
            case Table():
                return self._table(block)
        picture = self._pictures[block]
        return [_Row(_height_of(picture), picture=picture), _Row(14)]

    def _lines(self, text: str, style: _Style, indent: float = 0) -> list[_Row]:
        lines = self._wrap(text, WIDTH - indent, style)
        return [_Row(1.45 * style.size, [_Words(line, indent, style)]) for line in lines]

    def _bullet(self, text: str) -> list[_Row]:
        style = _PARAGRAPHS["plain"]
        first, *rest = self._lines(text, style, indent=12)
        return [first._replace(words=[_Words("•", 2, style), *first.words]), *rest]

    def _table(self, table: Table) -> list[_Row]:
        widths, style = self._columns(table)
        lefts = np.cumsum(widths + COLUMN_GAP) - widths - COLUMN_GAP
        rule = float(lefts[-1] + widths[-1]) if table.headings else 0

        def rows_of(cells: Sequence[str], style: _Style) -> list[_Row]:
            lines: dict[int, list[_Words]] = {}
            for cell, left, width, numeric in zip(cells, lefts, widths, table.numeric, strict=True):
                for at, line in enumerate(self._wrap(cell, width, style)):
                    words = _Words(line, left + width, style, "right") if numeric else _Words(line, left, style)
                    lines.setdefault(at, []).append(words)
            return [*_leading([_Row(1.45 * style.size, words) for words in lines.values()]), _Row(3, rule=rule)]

        header = _leading(rows_of(table.headings, style._replace(color=LIGHT["soft"]))) if table.headings else []
        caption = _leading([*self._lines(table.caption, _PARAGRAPHS["soft"]), _Row(4)]) if table.caption else []
        body = [row._replace(header=header) for cells in table.rows for row in rows_of(cells, style)]
        return [*caption, *header, *body, _Row(12)]

    def _columns(self, table: Table) -> tuple[np.ndarray, _Style]:
        """Each column has room for its longest word, in smaller type if need be, and a share of what is left."""
        style = _Style(8.5)
        columns = list(zip(*filter(None, (table.headings, *table.rows)), strict=True))
        whole = np.array([max(self._width(cell, style) for cell in cells) + 1 for cells in columns])
        words = [" ".join(cells).split() for cells in columns]
        least = np.array([max((self._width(word, style) for word in each), default=0) + 1 for each in words])
        least = np.where(whole <= LONGEST_UNBROKEN / 2, whole, np.minimum(least, LONGEST_UNBROKEN))
        room = max(WIDTH - COLUMN_GAP * (len(columns) - 1), WIDTH / 2)
        if least.sum() > room:
            return least * room / least.sum(), _Style(style.size * room / least.sum())
        return least + (whole - least) * min(1, (room - least.sum()) / max((whole - least).sum(), 1)), style

    def _wrap(self, text: str, width: float, style: _Style) -> list[str]:
        lines = []
        for typed in text.splitlines() or [""]:
            lines.append("")
            for word in (part for whole in typed.split() for part in self._broken(whole, width, style)):
                longer = f"{lines[-1]} {word}".lstrip()
                if lines[-1] and self._width(longer, style) > width:
                    lines.append(word)
                else:
                    lines[-1] = longer
        return lines

    def _broken(self, word: str, width: float, style: _Style) -> Iterator[str]:
        while len(word) > 1 and (needed := self._width(word, style)) > width:
            letters = max(int(0.9 * len(word) * width / needed), 1)
            yield word[:letters]
            word = word[letters:]
        yield word

    def _width(self, text: str, style: _Style) -> float:
        words = text.split()
        for word in words:
            if (word, style.weight) not in self._widths:
                font = FontProperties(size=1, weight=style.weight)
                self._widths[word, style.weight] = text_to_path.get_text_width_height_descent(word, font, False)[0]
        return style.size * sum(self._widths[word, style.weight] + SPACE for word in words)


def _leading(rows: list[_Row]) -> list[_Row]:
    return [row._replace(leads=True) for row in rows]


def _height_of(picture: Picture) -> float:
    width, height = 72 * CM * picture.size.width, 72 * CM * picture.size.height
    return height * min(0.9, WIDTH / width, TALLEST_FIGURE / height)


def _paginated(rows: list[_Row]) -> list[list[_Row]]:
    pages: list[list[_Row]] = [[]]
    for row in rows:
        page = pages[-1]
        room = HEIGHT - sum(each.height for each in page)
        if row.picture and SQUEEZE * row.height <= room < row.height:
            row = row._replace(height=room)
        if (row.words or row.picture) and row.height > room:
            # Rows that lead go along, unless they would leave no room for this one.
            stay = max((at + 1 for at, each in enumerate(page) if not each.leads), default=0)
            if sum(each.height for each in page[stay:]) + row.height > 0.97 * HEIGHT:
                stay = len(page)
            moved = page[stay:]
            has_header = bool(row.header) and row.header[0] in moved
            pages[-1:] = [page[:stay], moved if has_header else [*row.header, *moved]]
        pages[-1].append(row)
    return pages


def _page(rows: list[_Row], title: str, number: str) -> Figure:
    figure = Figure((PAGE_WIDTH / 72, PAGE_HEIGHT / 72), dpi=72)

    def place(x: float, down: float) -> tuple[float, float]:
        return (MARGIN + x) / PAGE_WIDTH, 1 - (MARGIN + down) / PAGE_HEIGHT

    def write(words: _Words, baseline: float) -> None:
        size, color, weight = words.style
        figure.text(*place(words.x, baseline), words.text, size=size, color=color, weight=weight, ha=words.align)

    down = 0.0
    for row in rows:
        down += row.height
        for words in row.words:
            write(words, down - 0.3 * words.style.size)
        if row.rule:
            across, up = zip(place(0, down - 1), place(row.rule, down - 1), strict=True)
            figure.add_artist(Line2D(across, up, color=LIGHT["grid"], linewidth=0.6))
        if row.picture:
            width, height = row.height * row.picture.size.width / row.picture.size.height, row.height
            axes = figure.add_axes((*place((WIDTH - width) / 2, down), width / PAGE_WIDTH, height / PAGE_HEIGHT))
            axes.imshow(Image.open(io.BytesIO(row.picture.png)).convert("RGB"), interpolation="none", aspect="auto")
            axes.set_axis_off()
    small = _Style(7.5, LIGHT["soft"])
    write(_Words(title, 0, small), HEIGHT + 30)
    write(_Words(number, WIDTH, small, "right"), HEIGHT + 30)
    return figure
