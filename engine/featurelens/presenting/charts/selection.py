"""Charts of a ranking or a subset path."""

from dataclasses import replace

import numpy as np

from featurelens.base.words import count, listing, without_unit
from featurelens.presenting.cells import aligned_texts, cell_text
from featurelens.presenting.charts.axes import (
    bar_chart,
    curve_line,
    factor,
    score_label,
    scores_at,
    size_axis,
)
from featurelens.presenting.charts.kinds import Axis, Bar, Bars, Guide, Key, Layer, Plot, Spot
from featurelens.presenting.tables import heading
from featurelens.presenting.verdicts.on_selection import is_own_list
from featurelens.runs.running import Run
from featurelens.runs.stability import frequencies
from featurelens.scoring.measures import Curve, Measure
from featurelens.scoring.metrics import METRICS
from featurelens.scoring.selections import Ranking, SubsetPath

MOST_BARS = 300
DECISION_COLORS = {"confirmed": "accent", "tentative": "second", "rejected": "muted"}


def trace(run: Run, measure: Measure | None = None) -> Plot:
    """Score against size: the search's own curve, the verified one, the 1-SE line and the chosen size."""
    selection, verified = run.selection, run.scoring.measure
    measure = measure or verified
    curves: dict[str, Curve] = {}
    if isinstance(selection, SubsetPath) and measure in selection.measures:
        curves["Search's own score"] = _own_curve(selection, measure)
    scored = (run.nested.curve, run.nested.companion) if run.nested else ()
    honest = next((curve for curve in scored if curve and curve.measure == measure), None)
    if honest:
        curves["On unseen rows"] = honest

    k, scale = len(selection.selected), factor(measure)
    sizes = np.unique(np.concatenate([[k], *(curve.sizes for curve in curves.values())])).astype(int)
    x, place = size_axis("Features kept", sizes[-1])
    if len(sizes) == 1:  # its neighbours give the axis a scale
        x = replace(x, limits=(float(place(k / 4)) - 0.2, float(place(2 * k + 1)) + 0.2))
    layers: list[Layer] = []
    legend = []
    for label, curve in curves.items():
        color = "accent" if curve is honest else "second"
        layers.append(curve_line(curve, place, color))
        legend.append(Key(f"{label} ± SE{_cut_short(run) if curve is honest else ''}", color, "line"))

    line = selection.threshold if isinstance(selection, SubsetPath) and measure == selection.measures[0] else None
    if line is not None:
        layers.append(Guide(scale * line, "soft"))
        legend.append(Key("1-SE line", "soft", "dash"))
    if run.nested and measure == verified:
        layers.append(Guide(scale * run.nested.all_features.mean(), "third"))
        legend.append(Key("All features", "third", "dash"))
    if curves:
        layers.append(Guide(float(place(k)), "ink", vertical=True, handle=True))
        legend.append(Key(f"Chosen: {k:,}", "ink", "line"))

    spots = []
    for size in sizes.tolist():
        scores = scores_at(curves.items(), size)
        pick = selection.best_steps.get(size) if isinstance(selection, SubsetPath) else size
        spots.append(Spot(float(place(size)), "\n".join([count(size, "feature"), *scores]), pick))
    return Plot(
        name="trace",
        title="Score by number of features",
        x=x,
        y=Axis(score_label(measure)),
        layers=tuple(layers),
        legend=tuple(legend),
        spots=tuple(spots),
    )


def _cut_short(run: Run) -> str:
    """The curve of unseen rows has only the sizes that the method reached on every fold."""
    assert run.nested is not None
    sizes, reruns = run.selection.sizes, run.nested.selections
    lowest, highest = max(rerun.sizes[0] for rerun in reruns), min(rerun.sizes[-1] for rerun in reruns)
    if highest < sizes[-1]:
        return f" (one fold stopped at {highest:,})"
    return f" (one fold stopped at {lowest:,})" if lowest > sizes[0] else ""


def goes_by_model(path: SubsetPath) -> bool:
    return path.measures[0].name in METRICS


def criteria(run: Run) -> Plot | None:
    """For a search that goes by a criterion and not by a model's score: that criterion and its parts at each size."""
    path = run.selection
    if not isinstance(path, SubsetPath) or goes_by_model(path):
        return None
    curves = [_own_curve(path, measure) for measure in path.measures]
    x, place = size_axis("Features kept", path.sizes[-1])
    colors = ("accent", "third", "second")
    spots = [
        Spot(
            float(place(size)),
            "\n".join(f"{c.measure.noun}: {c.measure.text(c.mean[at])}" for c in curves),
            path.best_steps[size],
        )
        for at, size in enumerate(curves[0].sizes.tolist())
    ]
    return Plot(
        name="criteria",
        title=f"{listing([measure.noun for measure in path.measures[1:]]).capitalize()} at each step",
        x=x,
        y=Axis(f"Value {''.join(path.measures[0].label.partition('(')[1:])}"),
        layers=(
            *(curve_line(curve, place, color) for curve, color in zip(curves, colors, strict=False)),
            Guide(float(place(len(path.selected))), "ink", vertical=True, handle=True),
        ),
        legend=tuple(
            Key(without_unit(c.measure.label), color, "line") for c, color in zip(curves, colors, strict=False)
        ),
        spots=tuple(spots),
    )


def ranking_bars(run: Run) -> Bars:
    ranking = run.selection
    assert isinstance(ranking, Ranking)
    measure, scale = ranking.measure, factor(ranking.measure)
    bars, decisions = [], ranking.details.get("decision")
    legend = [Key("Kept", "accent", "box")]
    if decisions is not None:
        legend = [Key(decision.capitalize(), color, "box") for decision, color in DECISION_COLORS.items()]
    if ranking.errors is not None:
        legend.append(Key("± SE", "ink", "line"))
    shown = ranking.order[:MOST_BARS]
    scores = ranking.scores[shown].tolist()
    texts = list(map(measure.text, scores)) if measure.percent else aligned_texts(scores)
    for rank, (feature, text) in enumerate(zip(shown.tolist(), texts, strict=True), 1):
        score, error = ranking.scores[feature], 0.0 if ranking.errors is None else ranking.errors[feature]
        details = [f"{heading(name)}: {cell_text(values[feature])}" for name, values in ranking.details.items()]
        tip = "\n".join([f"{rank}. {run.data.features[feature]}", measure.text(score, error or None), *details])
        color = "accent" if rank <= ranking.k else "muted"
        color = color if decisions is None else DECISION_COLORS[decisions[feature]]
        name = run.data.features[feature]
        bars.append(Bar(name, scale * score, color, text, scale * error, tip=tip, pick=rank))
    title = "Features, best first" if len(bars) == len(ranking.order) else f"The best {len(bars)} features"
    return bar_chart(
        bars,
        score_label(measure),
        name="ranking",
        title="The list, then the best of the rest" if is_own_list(run) else title,
        cut=ranking.k if ranking.k <= len(bars) else None,
        follows=run.picked is not None,
        legend=tuple(legend),
    )


def stability_bars(run: Run) -> Bars:
    """How often the reruns chose each feature."""
    subsets, selected = run.reruns, set(run.selection.selected)
    bars = []
    if subsets:
        share = frequencies(subsets, run.data.n_features)
        place = np.full(len(share), len(share))
        place[list(run.selection.ranked)] = np.arange(len(run.selection.ranked))
        for feature in np.lexsort((place, -share))[:MOST_BARS].tolist():
            if share[feature] or feature in selected:
                times = f"{round(share[feature] * len(subsets))} of {len(subsets)}"
                color = "accent" if feature in selected else "muted"
                bars.append(Bar(run.data.features[feature], 100 * share[feature], color, times))
    chart = bar_chart(
        bars,
        "Chosen on a half of the rows (%)",
        name="stability",
        title="How often chosen",
        legend=(Key("In the result", "accent", "box"), Key("Only in reruns", "muted", "box")),
    )
    return replace(chart, axis=replace(chart.axis, limits=(0, 100)))


def _own_curve(path: SubsetPath, measure: Measure) -> Curve:
    scored = [path.steps[at] for at in path.best_steps.values() if measure.name in path.steps[at].scores]
    scores = np.array([step.scores[measure.name] for step in scored]) if scored else np.zeros((0, 1))
    return Curve(measure, np.array([step.k for step in scored], int), scores)
