"""The report on A4 pages, set with matplotlib, which draws the figures too. Lengths are in points."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path
from PIL import Image

from featurelens.base.progress import Progress
from featurelens.base.words import shorten
from featurelens.presenting.blocks import Bullets, Heading, Paragraph, Prose, Table
from featurelens.presenting.charts.palette import LIGHT
from featurelens.writing.drawing import add_fonts_for, styled
from featurelens.writing.figure_size import CM
from featurelens.writing.report import Drawn, Picture, Report

PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 595, 842, 56
WIDTH, HEIGHT = PAGE_WIDTH - 2 * MARGIN, PAGE_HEIGHT - 2 * MARGIN
SPACE, FIXED_SPACE = 0.33, 0.65  # between words, in the font's size
COLUMN_GAP, LONGEST_UNBROKEN, PADDING = 12, 150, 10
LEAST_APART = 50  # of a paragraph or table, on either side of a page's end
FIGURE_SCALE = 0.88
SHADE = "#f1f4f9"
TALLEST_FIGURE = HEIGHT - 140  # so that a heading, a paragraph and a caption can share its page
SQUEEZE = 0.8  # a figure shrinks this far, rather than leave the rest of a page empty


class _Style(NamedTuple):
    size: float
    color: str = LIGHT["ink"]
    weight: str = "normal"
    fixed_width: bool = False

    @property
    def family(self) -> list[str]:
        """While `styled`."""
        usual = list(rcParams["font.family"])
        return ["DejaVu Sans Mono", *usual] if self.fixed_width else usual


_HEADINGS = {1: _Style(18, weight="bold"), 2: _Style(13, weight="bold"), 3: _Style(10, weight="bold")}
_PARAGRAPHS = {
    "plain": _Style(9.5),
    "answer": _Style(11, weight="bold"),
    "warning": _Style(11, "#b3410e", "bold"),
    "soft": _Style(8, LIGHT["soft"]),
    "code": _Style(8, fixed_width=True),
}
_SHADED = ("answer", "warning", "code")


class _Words(NamedTuple):
    text: str
    x: float
    style: _Style
    align: str = "left"


class _Row(NamedTuple):
    """A strip across the page, which is never split. One that `leads` stays on the page of the next.

    A picture that `shrinks` may do so to fit. `rule` is the length of a line under it, and `header` holds the rows
    to repeat if it opens a page.
    """

    height: float
    words: Sequence[_Words] = ()
    picture: Picture | None = None
    rule: float = 0
    shaded: bool = False
    shrinks: bool = False
    leads: bool = False
    header: Sequence["_Row"] = ()


def as_pdf(report: Report, progress: Progress) -> bytes:
    file = io.BytesIO()
    with styled(), PdfPages(file, metadata={"Title": report.title, "Creator": "FeatureLens"}) as pdf:
        add_fonts_for("".join(repr(block) for block in report.blocks if not isinstance(block, Drawn)))
        pages = _paginated(_Setter().all_rows(report.blocks))
        for done, rows in enumerate(pages):
            progress.report(done / len(pages), "Writing the report's pages")
            pdf.savefig(_page(rows, shorten(report.title, 80), f"{done + 1} of {len(pages)}"))
    return file.getvalue()


class _Setter:
    """Breaks blocks into rows."""

    def __init__(self) -> None:
        self._widths: dict[tuple[str, str, bool], float] = {}

    def all_rows(self, blocks: Sequence[Prose | Drawn]) -> list[_Row]:
        """A section's opening paragraph stays with the figure that it introduces."""
        rows = []
        for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
            introduces = isinstance(before, Heading) and isinstance(block, Paragraph) and isinstance(after, Drawn)
            rows += _leading(self._rows(block)) if introduces else self._rows(block)
        return rows

    def _rows(self, block: Prose | Drawn) -> list[_Row]:
        match block:
            case Heading(text, level):
                above = _Row({1: 0, 2: 16}.get(level, 6))
                below = [_Row(5, rule=WIDTH), _Row(7)] if level == 2 else [_Row(4)]
                return _leading([above, *self._lines(text, _HEADINGS[min(level, 3)]), *below])
            case Paragraph(text, style) if style in _SHADED:
                lines = self._lines(text, _PARAGRAPHS[style], PADDING, PADDING)
                return [*_together([row._replace(shaded=True) for row in (_Row(6), *lines, _Row(8))]), _Row(8)]
            case Paragraph(text, style):
                return [*_together(self._lines(text, _PARAGRAPHS[style])), _Row(6)]
            case Bullets(items):
                return [*(row for item in items for row in self._bullet(item)), _Row(6)]
            case Table():
                return self._table(block)
        whole = len(block.pictures) == 1  # the strips of one figure must keep one width
        *strips, last = (_Row(_height_of(picture), picture=picture, shrinks=whole) for picture in block.pictures)
        caption = self._lines(f"Figure {block.number}. {block.caption}", _PARAGRAPHS["soft"])
        return [_Row(4, leads=True), *strips, *_leading([last, _Row(4)]), *_together(caption), _Row(12)]

    def _lines(self, text: str, style: _Style, indent: float = 0, right: float = 0) -> list[_Row]:
        lines = self._wrap(text, WIDTH - indent - right, style)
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

        header = _leading(rows_of(table.headings, style._replace(weight="bold"))) if table.headings else []
        caption = _leading([*self._lines(table.caption, _PARAGRAPHS["soft"]), _Row(6)]) if table.caption else []
        body = [row._replace(header=header) for cells in table.rows for row in rows_of(cells, style)]
        return [*caption, *header, *_together(body), _Row(10)]

    def _columns(self, table: Table) -> tuple[np.ndarray, _Style]:
        """Each column has room for its longest word, in smaller type if need be. Headings wrap before cells do."""
        style, bold = _Style(8.5), _Style(8.5, weight="bold")
        rows = [(cells, style) for cells in table.rows]
        if table.headings:
            rows.append((table.headings, bold))
        widths = 1 + np.array([[self._width(cell, style) for cell in cells] for cells, style in rows])
        words = 1 + np.array([[self._longest_word(cell, style) for cell in cells] for cells, style in rows])
        least = np.minimum(words.max(axis=0), LONGEST_UNBROKEN)
        room = max(WIDTH - COLUMN_GAP * (len(least) - 1), WIDTH / 2)
        if least.sum() > room:
            return least * room / least.sum(), _Style(style.size * room / least.sum())
        for_cells = _widened(least, widths[: len(table.rows)].max(axis=0), room)
        return _widened(for_cells, widths.max(axis=0), room), style

    def _longest_word(self, text: str, style: _Style) -> float:
        return max((self._width(word, style) for word in text.split()), default=0)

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
        space = FIXED_SPACE if style.fixed_width else SPACE
        return style.size * sum(self._word_width(word, style) + space for word in text.split())

    def _word_width(self, word: str, style: _Style) -> float:
        """In the font's size."""
        key = word, style.weight, style.fixed_width
        if key not in self._widths:
            font = FontProperties(family=style.family, size=1, weight=style.weight)
            self._widths[key] = text_to_path.get_text_width_height_descent(word, font, False)[0]
        return self._widths[key]


def _widened(widths: np.ndarray, wanted: np.ndarray, room: float) -> np.ndarray:
    """Towards the wanted widths, the narrowest first, until the room is full."""
    tried = np.clip(np.arange(WIDTH + 1)[:, None], widths, np.maximum(widths, wanted))
    return tried[tried.sum(axis=1) <= room][-1]


def _leading(rows: list[_Row]) -> list[_Row]:
    return [row._replace(leads=True) for row in rows]


def _together(rows: list[_Row]) -> list[_Row]:
    """Short ones stay on one page, and long ones leave no line or two alone on either."""
    ends = np.cumsum([row.height for row in rows])
    near_an_end = (ends < LEAST_APART) | (ends[-1] - ends < LEAST_APART)
    *held, last = (row._replace(leads=True) if near else row for row, near in zip(rows, near_an_end, strict=True))
    return [*held, last._replace(leads=False)]


def _height_of(picture: Picture) -> float:
    width, height = 72 * CM * picture.size.width, 72 * CM * picture.size.height
    return height * min(FIGURE_SCALE, WIDTH / width, TALLEST_FIGURE / height)


def _paginated(rows: list[_Row]) -> list[list[_Row]]:
    pages: list[list[_Row]] = [[]]
    for group in _groups(rows):
        room = HEIGHT - _height(pages[-1])
        group = _squeezed(group, room)
        if _height(group) > room and any(row.words or row.picture for row in group):
            pages.append(list(group[0].header))
        pages[-1] += group
    return pages


def _groups(rows: list[_Row]) -> Iterator[list[_Row]]:
    """Rows that stay on one page, as far as a page holds them."""
    group: list[_Row] = []
    for row in rows:
        if group and _height([*row.header, *group, row]) > HEIGHT:
            yield group
            group = []
        group.append(row)
        if not row.leads:
            yield group
            group = []
    if group:
        yield group


def _squeezed(group: list[_Row], room: float) -> list[_Row]:
    """With its picture a little smaller, if it then fits."""
    excess = _height(group) - room + 0.01
    return [
        row._replace(height=row.height - excess) if row.shrinks and 0 < excess < (1 - SQUEEZE) * row.height else row
        for row in group
    ]


def _height(rows: list[_Row]) -> float:
    return sum(row.height for row in rows)


def _page(rows: list[_Row], title: str, number: str) -> Figure:
    figure = Figure((PAGE_WIDTH / 72, PAGE_HEIGHT / 72), dpi=72)

    def place(x: float, down: float) -> tuple[float, float]:
        return (MARGIN + x) / PAGE_WIDTH, 1 - (MARGIN + down) / PAGE_HEIGHT

    def write(words: _Words, baseline: float) -> None:
        style = words.style
        text = figure.text(*place(words.x, baseline), words.text, color=style.color, ha=words.align)
        text.set(size=style.size, weight=style.weight, family=style.family)

    down = 0.0
    for row in rows:
        down += row.height
        if row.shaded:  # a little taller than the row, or seams would show
            size = WIDTH / PAGE_WIDTH, (row.height + 0.5) / PAGE_HEIGHT
            figure.add_artist(Rectangle(place(0, down), *size, color=SHADE, linewidth=0))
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
