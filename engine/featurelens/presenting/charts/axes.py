"""Axes and bars for scores and sizes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featurelens.presenting.charts.kinds import Axis, Bar, Bars, Columns, Grid, Guide, Key, Limits, Line, Plot, Whiskers
from featurelens.scoring.measures import Curve, Measure

LOG_FROM = 80
BARS_SHOWN = 40


def factor(measure: Measure) -> int:
    """What a score is multiplied by on its axis."""
    return 100 if measure.percent else 1


def score_label(measure: Measure) -> str:
    return f"{measure.label} (%)" if measure.percent else measure.label


def size_axis(label: str, largest: int) -> tuple[Axis, Callable[[Any], Any]]:
    """An axis for counts, and the function that places a count on it. A long one is logarithmic, with room for 0."""
    if largest < LOG_FROM:
        return Axis(label, whole=True), lambda sizes: np.asarray(sizes, float)

    def place(sizes: Any) -> Any:
        return np.log10(np.maximum(sizes, 0.5))

    steps = (1, 3) if largest < 2000 else (1,)
    sizes = [step * 10**power for power in range(7) for step in steps if step * 10**power <= largest]
    return Axis(f"{label} (log scale)", tuple((float(place(size)), f"{size:,}") for size in sizes)), place


def curve_line(curve: Curve, place: Callable[[Any], Any], color: str) -> Line:
    scale = factor(curve.measure)
    return Line(place(curve.sizes), scale * curve.mean, color, scale * curve.se, dots=len(curve.sizes) <= 64)


def scores_at(curves: Iterable[tuple[str, Curve]], size: int) -> list[str]:
    """A line of hover text for each named curve that has this size."""
    return [
        f"{name}: {curve.measure.text(curve.mean[at], curve.se[at])}"
        for name, curve in curves
        for at in np.flatnonzero(curve.sizes == size)
    ]


def padded(values: np.ndarray, share: float = 0.05) -> Limits:
    """A range a little wider than the values, and never empty."""
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    margin = share * (high - low) if high > low else 0.05 * abs(high) or 0.5
    return low - margin, high + margin


def bar_chart(bars: Sequence[Bar], label: str, *, base: float = 0.0, **parts: Any) -> Bars:
    """Bars on an axis that fits them."""
    axis = Axis(label, limits=bar_limits(bars, base))
    return Bars(axis=axis, bars=tuple(bars), base=base, window=bars_window(len(bars)), **parts)


def bar_limits(bars: Sequence[Bar], base: float) -> Limits:
    marks = [bar.mark for bar in bars if bar.mark is not None]
    places = np.array([base, *(end for bar in bars for end in bar.reach), *marks])
    low, high = float(places.min()), float(places.max())
    return low, high if high > low else base + 1


def forest_plot(bars: Sequence[Bar], label: str, base: float, **parts: Any) -> Bars:
    """Dots on their intervals, beside a line at `base`."""
    chart = bar_chart(bars, label, base=base, dots=True, **parts)
    return replace(chart, axis=Axis(label, limits=padded(np.array(chart.axis.limits))))


def grid(charts: Sequence[Plot | Bars], columns: int, **parts: Any) -> Grid:
    columns = min(columns, len(charts))
    return Grid(charts=tuple(charts), columns=columns, **parts)


def first_bars(chart: Bars, most: int) -> Bars:
    return replace(chart, window=(0, min(len(chart.bars), most)))


def bars_window(bars: int, landmarks: Sequence[int] = (), most: int = BARS_SHOWN) -> tuple[int, int]:
    """A stretch of `most` bars around the first landmark, and around each of the others that still fits."""
    held: list[int] = []
    for landmark in landmarks:
        wider = [*held, landmark]
        if 0 <= landmark < bars and max(wider) - min(wider) < most:
            held = wider
    centred = (min(held, default=0) + max(held, default=0) + 2 - most) // 2
    first = max(0, min(centred, bars - most))
    return first, min(bars, first + most)


def out_of_sight(chart: Bars, first: int, end: int) -> str:
    """What a reader misses of a stretch of bars that is not shown."""
    parts = [f"{end - first:,} more"]
    parts += [f"★ {bar.text}" for bar in chart.bars[first:end] if bar.star]
    if chart.cut and first < chart.cut < end:
        parts.append("the chosen list's line")
    return " · ".join(parts)


def remark(text: str) -> Key:
    return Key(text, "soft", "none")


def equalized(x: Limits, y: Limits, aspect: float) -> tuple[Limits, Limits]:
    """The smallest ranges around these that have one scale in a box of this width over height."""
    half = max(x[1] - x[0], (y[1] - y[0]) * aspect) / 2
    across, up = sum(x) / 2, sum(y) / 2
    return (across - half, across + half), (up - half / aspect, up + half / aspect)


def fitted_limits(plot: Plot) -> tuple[Limits, Limits]:
    """The ranges of both axes: those that the plot sets, or else those that hold its lines, columns and guides."""
    x: list[Any] = [np.zeros(0)]
    y: list[Any] = [np.zeros(0)]
    for layer in plot.layers:
        if isinstance(layer, Line):
            band = 0 if layer.band is None else layer.band
            x.append(layer.x)
            y += [layer.y - band, layer.y + band]
        elif isinstance(layer, Whiskers):
            x.append(layer.x)
            y += [layer.low, layer.high]
        elif isinstance(layer, Columns):
            x += [layer.x - layer.width / 2, layer.x + layer.width / 2]
            y += [[0], layer.heights + (0 if layer.bases is None else layer.bases)]
        elif isinstance(layer, Guide):
            (x if layer.vertical else y).append([layer.value])
    return plot.x.limits or padded(np.concatenate(x), 0.03), plot.y.limits or padded(np.concatenate(y))


def tick_step(span: float, most: float, whole: bool = False) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that gives at most this many ticks."""
    rough = max(span / max(most, 2), 1 if whole else 1e-300)
    power = 10.0 ** math.floor(math.log10(rough))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)


def readable_step(low: float, high: float, most: float, whole: bool = False, margin: float = 0.07) -> float:
    """`tick_step`, or the next smaller one where it would leave a single tick, which gives no scale.

    A tick within the `margin`, a share of the range at either end, has no room for its label and does not count.
    """
    step, edge = tick_step(high - low, most, whole), margin * (high - low)
    if math.floor((high - edge) / step) > math.ceil((low + edge) / step):
        return step
    return tick_step(step, 2.6, whole)


def round_ticks(low: float, high: float, most: float, sign: int = 1) -> tuple[tuple[float, str], ...]:
    """Two or more round values and their labels. With a `sign` of -1, the axis holds the values' negatives."""
    step = readable_step(low, high, most)
    return tuple((value, tick_text(sign * value, step)) for value in multiples(step, low, high))


def multiples(step: float, low: float, high: float) -> list[float]:
    return [times * step for times in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def tick_text(value: float, step: float) -> str:
    value = round(value / step) * step + 0.0
    if not 1e-5 <= step < 1e7:
        return f"{value:.{len(str(round(abs(value) / step))) + 1}g}"
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    could_be_year = step < 100 and abs(value) < 3000
    return f"{value:.{decimals}f}" if could_be_year else f"{value:,.{decimals}f}"
