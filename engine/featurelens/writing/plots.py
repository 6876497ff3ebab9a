"""Plots and bars on matplotlib's axes."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as FigureAxis
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from featurelens.base.words import shorten
from featurelens.presenting.charts.axes import equalized, fitted_limits
from featurelens.presenting.charts.kinds import (
    OPACITIES,
    Arrows,
    Axis,
    Bar,
    Bars,
    Columns,
    Guide,
    Layer,
    Line,
    Overlay,
    Plot,
    Points,
    Rings,
    Span,
    Whiskers,
)
from featurelens.presenting.charts.palette import LIGHT, on_paper
from featurelens.presenting.charts.raster import dot_opacities, dot_radius, drawing_order, rasterize
from featurelens.writing.figure_size import LONGEST_NAME
from featurelens.writing.sketches import SHAPE_PATHS, draw_overlay
from featurelens.writing.ticks import RoundTicks, TickTexts

MOST_VECTOR_POINTS = 3000
SCREEN_DPI = 110
BAR = 0.72  # of its row's height


def draw_plot(axes: Axes, plot: Plot) -> None:
    """All but its points, which `draw_points` adds once the size of the axes is known."""
    for layer in plot.layers:
        _draw_layer(axes, layer)
    _label(axes.xaxis, plot.x)
    _label(axes.yaxis, plot.y)
    x, y = fitted_limits(plot)
    axes.set(xlim=x, ylim=y)
    axes.grid(not plot.equal)


def draw_points(figure: Figure, plots: Sequence[Plot]) -> None:
    """The plots are those of the figure's first axes."""
    drawn = list(zip(figure.axes, plots, strict=False))
    if plots[0].equal:
        for _ in range(2):  # new limits bring new tick labels, which move the axes a little
            figure.draw_without_rendering()
            for axes, plot in drawn:
                x, y = equalized(*fitted_limits(plot), axes.bbox.width / axes.bbox.height)
                axes.set(xlim=x, ylim=y)
        figure.set_layout_engine("none")
    for axes, plot in drawn:
        draw_clouds(axes, plot, figure.dpi)


def draw_clouds(axes: Axes, plot: Plot, dpi: float) -> None:
    x, y = axes.get_xlim(), axes.get_ylim()
    for points in (layer for layer in plot.layers if isinstance(layer, Points)):
        if len(points.xy) <= MOST_VECTOR_POINTS and points.images is None:
            order = drawing_order(len(points.xy))
            colors = np.column_stack([points.colors / 255, dot_opacities(points)])[order]
            area = (2 * dot_radius(len(order)) * 72 / SCREEN_DPI) ** 2
            dots = axes.scatter(points.xy[order, 0], points.xy[order, 1], area, colors, linewidths=0)
            if points.shapes is not None:
                dots.set_paths([SHAPE_PATHS[shape] for shape in points.shapes[order]])
        else:
            pixels = rasterize(points, x, y, int(axes.bbox.width), int(axes.bbox.height), dpi / SCREEN_DPI)
            axes.imshow(on_white(pixels), extent=(*x, *y), aspect="auto", interpolation="none")
        axes.set(xlim=x, ylim=y)


def on_white(pixels: np.ndarray) -> np.ndarray:
    """Pixels with premultiplied alpha as plain RGB."""
    return pixels[..., :3] + (255 - pixels[..., 3:])


def draw_bars(axes: Axes, chart: Bars) -> None:
    first, end = chart.window
    bars, places = chart.bars[first:end], range(first, end)
    (_draw_dots if chart.dots else _draw_lengths)(axes, bars, places, chart.base)
    for place, bar in zip(places, bars, strict=True):
        anchor: Any = ("axes fraction", "data") if chart.texts_in_column else "data"
        tip = (1.02 if chart.texts_in_column else max(bar.reach[1], chart.base), place)
        text = axes.annotate(bar.text, tip, (3, 0), anchor, "offset points", va="center", fontsize=7.5)
        if bar.star:
            axes.annotate(" ★", (1, 0.5), xycoords=text, va="center", color=LIGHT["second"], fontsize=10)
    if chart.cut and first < chart.cut < end:
        axes.axhline(chart.cut - 0.5, color=LIGHT["ink"], linewidth=0.9)
    axes.set_yticks(places, [shorten(bar.name, LONGEST_NAME) for bar in bars])
    axes.tick_params(axis="y", length=0)
    if len(bars) < len(chart.bars):
        which = f"Bars {first + 1:,} to {end:,} of {len(chart.bars):,}" if first else f"The first {end:,} are shown"
        which += "".join(f"; ★ is bar {at + 1:,}" for at, bar in enumerate(chart.bars) if bar.star and at not in places)
        axes.set_title(which, loc="right", fontsize=7.5, color=LIGHT["soft"])
    _label(axes.xaxis, chart.axis)
    low, high = chart.axis.limits or (0, 1)
    span = (first - 0.6, max(end, first + 1) - 0.4)
    room_for_texts = 0 if chart.texts_in_column else 0.15 * (high - low)
    axes.set(xlim=(low, high + room_for_texts), ylim=span if chart.upward else span[::-1])
    axes.grid(axis="x")


def _draw_lengths(axes: Axes, bars: Sequence[Bar], places: range, base: float) -> None:
    pieces = [(place, piece) for place, bar in zip(places, bars, strict=True) for piece in bar.drawn_from(base)]
    boxes = [
        [(piece.start, top), (piece.end, top), (piece.end, top + BAR), (piece.start, top + BAR)]
        for top, piece in ((place - BAR / 2, piece) for place, piece in pieces)
    ]
    faces = [to_rgba(on_paper(piece.color), OPACITIES[piece.fill]) for _, piece in pieces]
    edges = [to_rgba(on_paper(piece.color), float(piece.fill == "outline")) for _, piece in pieces]
    axes.add_collection(PolyCollection(boxes, facecolors=faces, edgecolors=edges, linewidths=0.8))
    if any(errors := [bar.error for bar in bars]):
        axes.errorbar([bar.value for bar in bars], places, xerr=errors, fmt="none", color=LIGHT["ink"], linewidth=0.8)


def _draw_dots(axes: Axes, bars: Sequence[Bar], places: range, base: float) -> None:
    colors = [on_paper(bar.color) for bar in bars]
    axes.axvline(base, color=LIGHT["soft"], linewidth=1, linestyle="--")
    axes.hlines(places, [bar.ends[0] for bar in bars], [bar.ends[1] for bar in bars], colors, linewidth=1.2)
    axes.scatter([bar.value for bar in bars], places, 20, colors, zorder=3)
    marks = [np.nan if bar.mark is None else bar.mark for bar in bars]
    axes.scatter(marks, places, 45, facecolors="none", edgecolors=LIGHT["second"], linewidths=1.3, zorder=4)


def _label(target: FigureAxis, axis: Axis) -> None:
    target.set_label_text(textwrap.fill(shorten(axis.label, 140), 55))
    if axis.ticks is not None:
        target.set_ticks([value for value, _ in axis.ticks], [text for _, text in axis.ticks])
    else:
        target.set_major_locator(RoundTicks(axis.whole))
        target.set_major_formatter(TickTexts())


def _draw_layer(axes: Axes, layer: Layer) -> None:
    ink = LIGHT["ink"]
    match layer:
        case Line():
            if layer.band is not None:
                low, high = layer.y - layer.band, layer.y + layer.band
                axes.fill_between(layer.x, low, high, color=on_paper(layer.color), alpha=layer.shade, linewidth=0)
            marker = "o" if layer.dots else ""
            stroke: dict[str, Any] = {"linewidth": 1, "linestyle": "--"} if layer.dashed else {"linewidth": 1.5}
            axes.plot(layer.x, layer.y, color=on_paper(layer.color), marker=marker, markersize=3, **stroke)
        case Whiskers():
            axes.vlines(layer.x, layer.low, layer.high, color=on_paper(layer.color), linewidth=1)
            axes.plot(layer.x, layer.y, "o", color=on_paper(layer.color), markersize=4)
        case Overlay():
            draw_overlay(axes, layer)
        case Guide():
            draw = axes.axvline if layer.vertical else axes.axhline
            draw(layer.value, color=on_paper(layer.color), linewidth=1, linestyle="-" if layer.handle else "--")
        case Span():
            axes.axvspan(layer.start, layer.end, color=LIGHT["grid"], linewidth=0)
        case Columns():
            axes.bar(layer.x, layer.heights, layer.width, layer.bases, color=on_paper(layer.color))
        case Rings():
            face = on_paper(layer.color) if layer.filled else "none"
            axes.scatter(
                layer.xy[:, 0], layer.xy[:, 1], 60, facecolors=face, edgecolors=on_paper(layer.color), zorder=3
            )
        case Arrows():
            halo = [withStroke(linewidth=2.5, foreground="white")]
            for tip, name, spot in zip(layer.tips, layer.names, layer.name_places(), strict=True):
                style = {"arrowstyle": "-|>", "color": ink, "linewidth": 1.5, "shrinkA": 0, "shrinkB": 0}
                axes.annotate("", tuple(tip), tuple(layer.origin), arrowprops=style)
                side = "left" if tip[0] >= layer.origin[0] else "right"
                axes.text(spot[0], spot[1], f" {name} ", ha=side, va="center", path_effects=halo, clip_on=True)
