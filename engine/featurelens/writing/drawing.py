"""Charts as figures fit to publish: on white, with real text."""

import io
import logging
import math
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.text import Text

from featurelens.base.words import shorten
from featurelens.presenting.cells import short_names
from featurelens.presenting.charts.kinds import (
    Bars,
    Branches,
    Chart,
    Confusion,
    Gallery,
    Grid,
    HeatMap,
    Key,
    Panels,
    Plot,
)
from featurelens.presenting.charts.palette import LIGHT, on_paper, ramp_colors
from featurelens.presenting.charts.shapes import OUTLINES
from featurelens.writing.diagrams import draw_branches, draw_confusion
from featurelens.writing.figure_size import CM, LONGEST_NAME, FigureSize, legend_layout, row_heights
from featurelens.writing.plots import draw_bars, draw_clouds, draw_plot, draw_points
from featurelens.writing.sketches import SKETCHES, draw_sketch

FONT = "DejaVu Sans"
STYLE: dict[Any, Any] = {
    "font.family": [FONT],
    "font.size": 8.5,
    "text.parse_math": False,  # a name such as $a_b$ is plain text
    "text.color": LIGHT["ink"],
    "axes.labelcolor": LIGHT["ink"],
    "axes.edgecolor": LIGHT["soft"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": LIGHT["soft"],
    "ytick.color": LIGHT["soft"],
    "xtick.labelcolor": LIGHT["ink"],
    "ytick.labelcolor": LIGHT["ink"],
    "grid.color": LIGHT["grid"],
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "featurelens",
    "pdf.fonttype": 42,
}
_MARKS: dict[str, dict[str, Any]] = {
    **{shape: {"marker": corners, "linestyle": "", "markersize": 7} for shape, corners in OUTLINES.items()},
    "dot": {"marker": "o", "linestyle": ""},
    "box": {"marker": "s", "linestyle": "", "markersize": 8},
    "outline": {"marker": "s", "linestyle": "", "markersize": 7, "markerfacecolor": "none"},
    "ring": {"marker": "o", "linestyle": "", "markerfacecolor": "none"},
    "star": {"marker": "*", "linestyle": "", "markersize": 10},
    "line": {},
    "none": {"linestyle": ""},
    "dash": {"linestyle": "--", "linewidth": 1},
}

logging.getLogger("matplotlib").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Glyph .* missing from")  # the first layout is what finds the fonts needed
_lock = threading.Lock()  # matplotlib's settings and fonts are global


def render(chart: Chart, form: str, size: FigureSize | None = None) -> bytes:
    """The chart as a png, svg or pdf file."""
    return render_each(chart, [form], size)[form]


def render_each(chart: Chart, forms: Sequence[str], size: FigureSize | None = None) -> dict[str, bytes]:
    """In several formats, from one layout, which takes longer than the drawing."""
    files = {}
    with figure_of(chart, size or FigureSize.fitting(chart)) as figure:
        for form in forms:
            file = io.BytesIO()
            figure.savefig(file, format=form, facecolor="white")
            figure.set_layout_engine(None)
            files[form] = file.getvalue()
    return files


@contextmanager
def figure_of(chart: Chart, size: FigureSize) -> Iterator[Figure]:
    """The finished figure, laid out, while this style is in force."""
    with styled():
        figure = _build(chart, size)
        if add_fonts_for("".join(item.get_text() for item in figure.findobj(Text))):
            figure = _build(chart, size)
        if isinstance(chart, Plot | Panels):
            draw_points(figure, chart.plots if isinstance(chart, Panels) else [chart])
        yield figure


@contextmanager
def styled() -> Iterator[None]:
    with _lock, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        yield


def add_fonts_for(text: str) -> bool:
    """While `styled`, let other fonts stand in where the usual one lacks a character. Returns whether any had to."""
    extra = _fonts_for(frozenset(text))
    matplotlib.rcParams["font.family"] = [FONT, *extra]
    return bool(extra)


def _build(chart: Chart, size: FigureSize) -> Figure:
    figure = Figure((size.width * CM, size.height * CM), size.dpi, layout="constrained")
    line_length = int(size.width * 4.6)
    if chart.title:
        figure.suptitle(textwrap.fill(shorten(chart.title, 200), line_length), x=0.02, ha="left", fontsize=10.5)
    DRAWERS[type(chart)](figure, chart)
    if ramp := chart.ramp:
        colors = ScalarMappable(Normalize(*ramp.limits), ListedColormap(ramp_colors(ramp.name) / 255))
        bar: Any = figure.colorbar(colors, ax=figure.axes, label=textwrap.fill(ramp.label, 45), shrink=0.7, aspect=28)
        bar.outline.set_visible(False)
    if chart.legend:
        labels, _, columns = legend_layout(chart, size.width)
        handles = [_handle(key) for key in chart.legend]
        figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=columns,
            columnspacing=1,
            handlelength=1.4,
        )
    return figure


def _handle(key: Key) -> Line2D:
    return Line2D([], [], color=on_paper(key.color), **_MARKS[key.mark])


def _draw_panels(figure: Figure, chart: Panels) -> None:
    for place, plot in enumerate(chart.plots, 1):
        axes = figure.add_subplot(math.ceil(len(chart.plots) / 2), 2, place)
        axes.set_title(plot.title, loc="left", fontsize=9)
        draw_plot(axes, plot)


def _draw_grid(figure: Figure, grid: Grid) -> None:
    """Each chart has a subfigure, so that the long names of one do not squeeze the others in its column."""
    places = figure.subfigures(len(grid.rows), grid.columns, squeeze=False, height_ratios=row_heights(grid))
    for place, chart in zip(places.flat, grid.charts, strict=False):
        axes = place.add_subplot()
        place.suptitle(textwrap.fill(shorten(chart.title, 80), 44), x=0.04, ha="left", fontsize=8.5, weight="bold")
        if isinstance(chart, Bars):
            names = short_names([bar.name for bar in chart.bars])
            bars = tuple(replace(bar, name=name) for bar, name in zip(chart.bars, names, strict=True))
            draw_bars(axes, replace(chart, bars=bars))
        else:
            across = "" if chart.x.label == chart.title else shorten(chart.x.label, 38)
            up = shorten(chart.y.label, 28)
            draw_plot(axes, replace(chart, x=replace(chart.x, label=across), y=replace(chart.y, label=up)))
            draw_clouds(axes, chart, figure.dpi)


def _draw_heat_map(figure: Figure, chart: HeatMap) -> None:
    axes = figure.add_subplot()
    axes.imshow(chart.colors, interpolation="none", aspect="auto")
    names = [shorten(name, LONGEST_NAME) for name in chart.names]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    for (row, column), value in np.ndenumerate(chart.values):
        if row != column and not np.isnan(value):
            ink = LIGHT["paper" if chart.colors[row, column].mean() < 145 else "ink"]
            axes.text(column, row, f"{value:z.2f}", ha="center", va="center", fontsize=6.5, color=ink)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _draw_gallery(figure: Figure, chart: Gallery) -> None:
    """All the images on one pair of axes, since laying out a pair for each takes seconds."""
    axes = figure.add_subplot()
    height, width = chart.images[0].shape[:2]
    columns = chart.columns or chart.fitting_columns(*figure.get_size_inches())
    rows = math.ceil(len(chart.images) / columns)
    across, down = 1.08 * width, 1.08 * height + min(0.22 * width * columns / 7, 0.5 * height)
    points = 72 * min(figure.get_figwidth() / columns, figure.get_figheight() / rows * across / down)
    for position, (image, caption) in enumerate(zip(chart.images, chart.captions, strict=True)):
        left, top = position % columns * across, position // columns * down
        axes.imshow(image, extent=(left, left + width, top + height, top), interpolation="none")
        font = min(8.5, points / 7.5)
        text = shorten(caption, int(1.7 * points / font))
        axes.text(left + width / 2, top + 1.03 * height, text, ha="center", va="top", fontsize=font)
    axes.set(xlim=(0, columns * across), ylim=(rows * down, 0))
    axes.set_axis_off()


DRAWERS: dict[type[Chart], Callable[[Figure, Any], None]] = {
    Plot: lambda figure, plot: draw_plot(figure.add_subplot(), plot),
    Bars: lambda figure, bars: draw_bars(figure.add_subplot(), bars),
    Panels: _draw_panels,
    Grid: _draw_grid,
    HeatMap: _draw_heat_map,
    Gallery: _draw_gallery,
    Confusion: draw_confusion,
    Branches: draw_branches,
    **dict.fromkeys(SKETCHES, draw_sketch),
}


@cache
def _fonts_for(characters: frozenset[str]) -> list[str]:
    """Installed families that hold the characters that the usual font lacks."""

    def lacking(path: str, wanted: set[str]) -> set[str]:
        font = FT2Font(path)
        return {character for character in wanted if not font.get_char_index(ord(character))}

    missing = lacking(font_manager.findfont(FONT), {character for character in characters if character.isprintable()})
    families = []
    plain_first = sorted(
        font_manager.fontManager.ttflist, key=lambda f: ("Sans" not in f.name, f.weight != 400, f.name)
    )
    for font in plain_first:
        if missing and "Last Resort" not in font.name:
            try:
                still = lacking(font.fname, missing)
            except (OSError, RuntimeError):  # the list of fonts is cached, and may name one that has gone
                continue
            if still != missing:
                families.append(font.name)
            missing = still
    return families
