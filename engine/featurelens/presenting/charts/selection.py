"""Charts of a ranking or a subset path."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featurelens.base.words import count, listing, shorten, without_unit
from featurelens.data.dataset import Dataset
from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts.axes import (
    bar_chart,
    bars_window,
    curve_line,
    factor,
    score_label,
    scores_at,
    size_axis,
    without_origin,
)
from featurelens.presenting.charts.kinds import Axis, Bar, Bars, Guide, Key, Layer, Plot, Spot
from featurelens.presenting.verdicts.on_selection import is_own_list
from featurelens.runs.running import Run
from featurelens.runs.stability import frequencies
from featurelens.scoring.measures import Curve, Measure, standard_error
from featurelens.scoring.metrics import METRICS
from featurelens.scoring.selections import Ranking, Step, SubsetPath

MOST_BARS = 300
DECISION_COLORS = {"confirmed": "accent", "tentative": "second", "rejected": "muted"}


def trace(run: Run, measure: Measure | None = None) -> Plot:
    """Score against size: the search's own curve, the verified one, the 1-SE line and the chosen size."""
    selection, verified = run.selection, run.scoring.measure
    measure = measure or verified
    curves: dict[str, Curve] = {}
    if isinstance(selection, SubsetPath) and measure in selection.measures:
        curves["Search's own score"] = _own_curve(selection, measure)
    honest = run.nested.curve if run.nested and measure == verified else None
    if honest:
        curves["On unseen rows"] = honest

    k, scale = len(selection.selected), factor(measure)
    sizes = np.unique(np.concatenate([[k], *(curve.sizes for curve in curves.values())])).astype(int)
    x, place = size_axis("Features kept", sizes[-1])
    layers: list[Layer] = []
    legend = []
    for label, curve in curves.items():
        color = "accent" if curve is honest else "second"
        layers.append(curve_line(curve, place, color))
        legend.append(Key(f"{label} ± SE", color, "line"))

    line = selection.threshold if isinstance(selection, SubsetPath) and measure == selection.measures[0] else None
    if line is not None:
        layers.append(Guide(scale * line, "soft"))
        legend.append(Key("1-SE line", "soft", "dash"))
    if honest and run.nested:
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
    plot = Plot(
        name="trace",
        title="Score by number of features",
        x=x,
        y=Axis(score_label(measure)),
        layers=tuple(layers),
        legend=tuple(legend),
        spots=tuple(spots),
    )
    return without_origin(plot, float(place(0))) if k and len(sizes) > 4 else plot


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


class _Course(NamedTuple):
    """Which way a path goes, by its actions after the start."""

    moves: list[str]
    upward: bool

    @property
    def mixed(self) -> bool:
        return len(set(self.moves)) > 1

    @property
    def title(self) -> str:
        if "best" in self.moves:
            return "Best subset of each size"
        return "Added at each step" if self.upward else "Removed at each step"

    @property
    def when(self) -> str:
        """The end of the axis's label."""
        if self.mixed or "best" in self.moves:
            return ""
        return " after adding" if self.upward else " after removal"


def step_bars(run: Run) -> Bars:
    """One bar per step, named for its feature: additions climb from the bottom and removals descend from the top."""
    path = run.selection
    assert isinstance(path, SubsetPath)
    measure = next((m for m in path.measures if m.name == "accuracy"), path.measures[0])
    moves = [step.action for step in path.steps if step.action != "start"]
    course = _Course(list(moves), moves[0] != "remove" if moves else path.steps[0].k < run.data.n_features)
    bars = _bars_of_steps(run.data, path, measure, course)
    chosen = sum(bar.pick is not None and bar.pick <= path.chosen for bar in bars)

    legend = [Key("Kept", "accent", "box")]
    if course.mixed:
        legend.append(Key("Removed again" if course.upward else "Taken back", "second", "box"))
    label = score_label(measure)
    base: float | None = 0.0
    if measure.name in METRICS:
        base = _score_without_features(path, measure)  # a bar's length is then the gain over that
        label = f"Search's own {measure.noun}{label.removeprefix(without_unit(measure.label))}{course.when}"
    if bars and measure.name in METRICS:
        best = int(np.argmin(measure.loss(np.array([bar.value for bar in bars]))))
        bars[best] = replace(bars[best], star=True)
        legend.append(Key(f"{'Highest' if measure.higher_is_better else 'Lowest'} {measure.noun}", "second", "star"))
    chart = bar_chart(
        bars,
        label,
        base=base,
        around=chosen,
        name="steps",
        title=course.title,
        upward=course.upward,
        cut=chosen,
        legend=tuple(legend),
    )
    left = run.data.names(path.subset(len(path.steps) - 1)[:MOST_BARS]) if path.removes and run.complete else []
    shown = (*bars, *(Bar(name, chart.base, "accent", "never removed") for name in reversed(left)))
    return replace(chart, bars=shown, window=bars_window(len(shown), chosen))


def _bars_of_steps(data: Dataset, path: SubsetPath, measure: Measure, course: _Course) -> list[Bar]:
    moved: list[int] = []
    bars: list[Bar] = []
    for position, step in enumerate(path.steps):
        if step.action == "start":
            continue
        moved += step.features
        if measure.name not in step.scores:  # it is counted with the next step that was scored
            continue
        names, moved = data.names(moved), []
        name = tip = names[0] if len(names) == 1 else count(len(names), "feature")
        if step.action == "best":
            before = data.names(path.steps[position - 1].features) if bars else []
            name, tip = _change(before, names), listing(names, 12)
        if course.mixed:
            name = f"{'−' if step.action == 'remove' else '+'} {name}"
        color = "accent" if (position <= path.chosen) == course.upward else "muted"
        if step.action != course.moves[0]:
            color = "second"
        mean, tip = step.scores[measure.name].mean(), f"{tip}\n{_scores(path, step)}"
        bars.append(Bar(name, factor(measure) * mean, color, measure.text(mean), tip=tip, pick=position))
    return bars


def _score_without_features(path: SubsetPath, measure: Measure) -> float | None:
    empty = (step.scores[measure.name] for step in path.steps if not step.k and measure.name in step.scores)
    return next((factor(measure) * scores.mean() for scores in empty), None)


def _change(before: list[str], after: list[str]) -> str:
    """A subset by how it differs from the one of the size before, since its own names would not fit."""
    changes = [f"+ {name}" for name in after if name not in before] + [f"− {n}" for n in before if n not in after]
    return "  ".join(changes) if before else listing(after, 3)


def chosen_step(run: Run) -> str:
    """The chosen step and the moves that lost to it, in a sentence or two."""
    path = run.selection
    assert isinstance(path, SubsetPath)
    step, measure = path.steps[path.chosen], path.measures[0]
    if step.action == "start":
        return f"The start, with {count(step.k, 'feature')}."
    own = f"the search's own {measure.noun}: " if measure.name in METRICS else ""
    verb = {"add": "added", "remove": "removed", "best": "holds"}[step.action]
    score = f" ({own}{measure.text(step.scores[measure.name].mean())})" if step.scores else ""
    losers = [
        f"{shorten(' + '.join(run.data.names(up.features)), 36)} ({measure.text(up.score)})"
        for up in step.runners_up[: 2 if step.action == "best" else 3]
    ]
    return f"Step {path.chosen} {verb} {shorten(listing(run.data.names(step.features)), 60)}{score}." + (
        f" Runners-up: {', '.join(losers)}." if losers else ""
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
    for rank, feature in enumerate(ranking.order[:MOST_BARS].tolist(), 1):
        score, error = ranking.scores[feature], 0.0 if ranking.errors is None else ranking.errors[feature]
        details = [
            f"{name.replace('_', ' ')}: {cell_text(values[feature])}" for name, values in ranking.details.items()
        ]
        tip = "\n".join([f"{rank}. {run.data.features[feature]}", measure.text(score, error or None), *details])
        color = "accent" if rank <= ranking.k else "muted"
        color = color if decisions is None else DECISION_COLORS[decisions[feature]]
        name = run.data.features[feature]
        bars.append(Bar(name, scale * score, color, measure.text(score), scale * error, tip=tip, pick=rank))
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
        title="How often each feature is chosen",
        legend=(Key("In the result", "accent", "box"), Key("Only in reruns", "muted", "box")),
    )
    return replace(chart, axis=replace(chart.axis, limits=(0, 100)))


def _own_curve(path: SubsetPath, measure: Measure) -> Curve:
    scored = [path.steps[at] for at in path.best_steps.values() if measure.name in path.steps[at].scores]
    scores = np.array([step.scores[measure.name] for step in scored]) if scored else np.zeros((0, 1))
    return Curve(measure, np.array([step.k for step in scored], int), scores)


def _scores(path: SubsetPath, step: Step) -> str:
    lines = [f"{count(step.k, 'feature')} after this step"]
    for measure in path.measures:
        scores = step.scores[measure.name]
        lines.append(f"{measure.noun}: {measure.text(scores.mean(), float(standard_error(scores)) or None)}")
    return "\n".join(lines)
