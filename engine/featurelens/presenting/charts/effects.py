"""Charts of what the chosen features do."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from featurelens.base.words import count, shorten
from featurelens.data.dataset import Dataset
from featurelens.presenting.cells import aligned_texts, amount_text, cell_text, class_text, short_names
from featurelens.presenting.charts.axes import bar_chart, factor, forest_plot, padded, round_ticks, tick_step
from featurelens.presenting.charts.kinds import Axis, Bar, Bars, Guide, Key, Layer, Line, Plot, Rings, Spot, Whiskers
from featurelens.presenting.units import feature_label, has_logged_target, in_target_units
from featurelens.runs.effects import Effect
from featurelens.scoring.measures import Measure, standard_error

LEGEND = (
    Key("Observed, with 95% interval", "accent"),
    Key("By the model, all else unchanged", "second", "line"),
    Key("Overall", "soft", "dash"),
)
MOST_TERMS = 300
FEWEST_ROWS = 20
WIDEST_GAP = 0.8
FURTHEST_RATIO = 1e4  # the axis ends here, where classes are all but separated


def effect_chart(data: Dataset, feature: int, effect: Effect, label: int | None = None) -> Plot | Bars:
    """For a class: by default the rarer of two or, of more, the one that the feature moves most."""
    label, scale, unit, outcome = _outcome(data, effect, label)
    # Groups × observed, low, high and modelled.
    figures = scale * in_target_units(data, effect.figures[:, label].T)
    overall = scale * float(in_target_units(data, _overall(effect))[label])
    tips = [_tip(*group, unit) for group in zip(effect.groups.names, effect.rows, figures, strict=True)]
    name, title = f"effect-{feature + 1}", feature_label(data, feature)
    if effect.groups.binned and not _is_crowded(effect.groups.values):
        return _along_range(effect.groups.values, figures, overall, tips, name, title, outcome)
    bars = [
        Bar(level, seen, "accent", _text(seen, unit), tip=tip, interval=(low, high), mark=None if np.isnan(by) else by)
        for level, (seen, low, high, by), tip in zip(effect.groups.names, figures.tolist(), tips, strict=True)
    ]
    if feature in data.levels:  # they have no order of their own
        named = len(bars) - int(effect.groups.other)
        bars[:named] = sorted(bars[:named], key=lambda bar: -bar.value)
    return forest_plot(bars, outcome, overall, name=name, title=title, legend=LEGEND)


class Extremes(NamedTuple):
    """What a feature's chart shows, and the values of the feature at which that is lowest and highest."""

    feature: str
    outcome: str
    lowest: str
    lowest_at: str
    highest: str
    highest_at: str


def extremes(data: Dataset, feature: int, effect: Effect) -> Extremes:
    """As in the chart. A group of a few rows says how few."""
    label, scale, unit, outcome = _outcome(data, effect, None)
    seen = scale * in_target_units(data, effect.observed[label])
    counted = np.flatnonzero(effect.rows)
    low, high = counted[np.argsort(seen[counted], kind="stable")[[0, -1]]]
    names = [
        f"{name} ({count(int(rows), 'row')})" if rows < FEWEST_ROWS else name
        for name, rows in zip(effect.groups.names, effect.rows, strict=True)
    ]
    outcome = data.classes[label] if data.classes else outcome
    return Extremes(
        feature_label(data, feature), outcome, _text(seen[low], unit), names[low], _text(seen[high], unit), names[high]
    )


def _outcome(data: Dataset, effect: Effect, label: int | None) -> tuple[int, int, str, str]:
    """The output to show, what its values are multiplied by, their unit, and its name."""
    if label is None:
        moved = (effect.rows * (effect.observed - _overall(effect)[:, None]) ** 2).sum(axis=1)
        label = data.rarer_class if len(data.classes) == 2 else int(moved.argmax())
    if data.classes:
        return label, 100, "%", f"{class_text(str(data.target), data.classes, label)} (%)"
    return label, 1, "", f"{'Typical' if has_logged_target(data) else 'Mean'} {data.target}"


def coefficient_chart(table: pd.DataFrame, data: Dataset, as_ratios: bool) -> Bars:
    """A number's weight is for a round step of its own unit, near its spread, so that all can share an axis."""
    classes = dict(zip(data.classes, short_names(data.classes), strict=True))
    bars = [_coefficient_bar(row, as_ratios) for row in table.head(MOST_TERMS).to_dict("records")]
    if len(data.classes) > 2:
        bars = [replace(bar, name=f"{classes[of]}: {bar.name}") for bar, of in zip(bars, table["class"], strict=False)]
    if data.classes and len(table):
        about = f" of {class_text(str(data.target), data.classes, data.rarer_class)}," if len(data.classes) == 2 else ""
        label = f"Odds ratio{about} against {classes[table['against'].iloc[0]]}"
    else:
        label = f"{'Factor on' if as_ratios else 'Change in'} {data.target}"
    chart = forest_plot(
        bars,
        label,
        0.0,
        name="coefficients",
        title=f"{'Odds ratios' if data.classes else 'Coefficients'}, flattered by selection",
        legend=_in_use(
            bars, Key("95% interval, clear of no effect", "accent"), Key("95% interval, may be no effect", "muted")
        ),
    )
    return replace(chart, axis=_ratio_axis(chart.axis)) if as_ratios else chart


def _coefficient_bar(row: dict[Any, Any], as_ratios: bool) -> Bar:
    step = 1.0 if np.isnan(row["spread"]) else 10.0 ** math.floor(math.log10(2 * row["spread"]))
    name = f"{row['term']}, per {amount_text(step)}"
    if row["reference"]:
        name = f"{row['term']} (vs {shorten(row['reference'], 14)})"
    figures = step * np.array([row["coefficient"], row["low"], row["high"]])
    furthest = math.log(FURTHEST_RATIO) if as_ratios else np.inf
    value, low, high = np.clip(np.where(np.isnan(figures), figures[0], figures), -furthest, furthest).tolist()
    known = figures[~np.isnan(figures)]
    text, *ends = map(_ratio_text, ratios(known)) if as_ratios else aligned_texts(known.tolist())
    if ends:
        text += f" ({' to '.join(ends)})"
    color = "accent" if row["low"] > 0 or row["high"] < 0 else "muted"
    return Bar(name, value, color, text, tip=f"{name}\n{text}", interval=(low, high))


def _ratio_text(ratio: float) -> str:
    if ratio < 0.01:
        return "<0.01"
    return f"{ratio:.2f}" if ratio <= 1000 else ">1,000"


def _in_use(bars: list[Bar], *keys: Key) -> tuple[Key, ...]:
    colors = {bar.color for bar in bars}
    return tuple(key for key in keys if key.color in colors)


def ratios(logs: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(logs, -700, 700))


def are_clear(losses: np.ndarray) -> np.ndarray:
    return losses.mean(axis=1) > 2 * standard_error(losses) + 1e-12


def loss_chart(names: list[str], losses: np.ndarray, measure: Measure) -> Bars:
    """`losses` is the first features × blocks of rows."""
    means, errors, scale, bars = losses.mean(axis=1), standard_error(losses), factor(measure), []
    texts = [f"{scale * mean:z.1f}" for mean in means] if measure.percent else aligned_texts(means.round(12).tolist())
    clear = are_clear(losses)
    for at in np.argsort(-means, kind="stable").tolist():
        color = "accent" if clear[at] else "muted"
        tip = f"{names[at]}\n{measure.text(means[at], errors[at])}"
        bars.append(Bar(names[at], scale * means[at], color, texts[at], scale * errors[at], tip=tip))
    return bar_chart(
        bars,
        f"{'Fall' if measure.higher_is_better else 'Rise'} in {measure.noun}{' (points)' if measure.percent else ''}",
        name="without",
        title=f"What the score loses without each{'' if len(bars) == len(names) else f' of the first {len(bars)}'}",
        legend=(
            *_in_use(bars, Key("A clear loss", "accent", "box"), Key("No clear loss", "muted", "box")),
            Key("± SE", "ink", "line"),
        ),
    )


def _is_crowded(values: np.ndarray) -> bool:
    """Whether one gap takes up most of the range, as before a code such as 999. The bins then read better as a list."""
    gaps = np.diff(values[~np.isnan(values)])
    return bool(len(gaps) < 2 or gaps.max() > WIDEST_GAP * gaps.sum())


def _overall(effect: Effect) -> np.ndarray:
    return effect.observed @ effect.rows / effect.rows.sum()


def _text(value: float, unit: str) -> str:
    if not unit:
        return amount_text(value)
    return f"{value:.1f}{unit}" if 0 < value < 9.5 else f"{value:.0f}{unit}"


def _tip(name: str, rows: int, figures: np.ndarray, unit: str) -> str:
    seen, low, high, modelled = (_text(figure, unit) for figure in figures)
    lines = [name, f"Rows: {rows:,}", f"Observed: {seen} ({low} to {high})"]
    return "\n".join(lines if np.isnan(figures[3]) else [*lines, f"By the model: {modelled}"])


def _along_range(
    values: np.ndarray, figures: np.ndarray, overall: float, tips: list[str], name: str, title: str, outcome: str
) -> Plot:
    """Rows that lack the number stand apart, on the right."""
    known = ~np.isnan(values)
    first, last = padded(values[known])
    x = np.where(known, values, last + 0.3 * (last - first))
    observed, low, high, modelled = figures.T
    layers: list[Layer] = [
        Guide(overall, "soft"),
        Line(x[known], modelled[known], "second"),
        Whiskers(x, observed, low, high, "accent"),
    ]
    axis = Axis(title, limits=(first, last))
    if not known.all():
        ticks = (*round_ticks(first, last, 4), (float(x[-1]), "missing"))
        axis = Axis(title, ticks, limits=(first, x[-1] + 0.2 * (last - first)))
        layers.append(Rings(np.array([[x[-1], modelled[-1]]]), "second"))
    return Plot(
        name=name,
        title=title,
        x=axis,
        y=Axis(outcome, limits=padded(figures)),
        layers=tuple(layers),
        legend=LEGEND,
        spots=tuple(map(Spot, x.tolist(), tips)),
    )


def _ratio_axis(axis: Axis) -> Axis:
    """Ticks that read as ratios, on an axis of their logs."""
    low, high = axis.limits or (0.0, 0.0)
    if high - low < 1.5:
        step = tick_step(math.exp(high) - math.exp(low), 5)
        marks = (step * np.arange(1, math.exp(high) / step)).tolist()
    else:
        steps = (1, 2, 5) if high - low < 6 else (1,)
        marks = [step * 10.0**power for power in range(-4, 5, 1 if high - low < 11 else 2) for step in steps]
    ticks = tuple((math.log(mark), cell_text(mark, 6)) for mark in marks if low <= math.log(mark) <= high)
    return replace(axis, ticks=ticks)
