"""The bar chart of a search: a bar for each step, from the score of no features to the score after that step."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np

from featurelens.base.words import count, listing, shorten
from featurelens.data.dataset import Dataset
from featurelens.presenting.cells import aligned_texts
from featurelens.presenting.charts.axes import bar_chart, bar_limits, bars_window, factor, round_ticks, score_label
from featurelens.presenting.charts.kinds import Axis, Bar, Bars, Key, Piece
from featurelens.presenting.charts.selection import MOST_BARS
from featurelens.runs.running import Run
from featurelens.scoring.decisions import class_offsets
from featurelens.scoring.measures import Measure, standard_error
from featurelens.scoring.metrics import METRICS, score
from featurelens.scoring.selections import Step, SubsetPath

STEPS_IN_FIGURE = 60
BY_LENGTH = "Score of each list length"


def scores_lengths(run: Run) -> bool:
    """Whether each fold scored a list of its own, so that a step's score is its length's and not its features'."""
    return run.method.id() == "auto"


class _Course(NamedTuple):
    """Which way a path goes, by its actions after the start."""

    moves: Sequence[str]
    upward: bool
    by_length: bool

    @property
    def mixed(self) -> bool:
        return len(set(self.moves)) > 1

    @property
    def title(self) -> str:
        if self.by_length:
            return BY_LENGTH
        if "best" in self.moves:
            return "Best subset of each size"
        return "Added at each step" if self.upward else "Removed at each step"


def step_bars(run: Run, measure: Measure | None = None) -> Bars:
    """Additions climb from the bottom and removals descend from the top, by default in the search's own measure."""
    path = run.selection
    assert isinstance(path, SubsetPath)
    measure = measure or path.measures[0]
    moves = [step.action for step in path.steps if step.action != "start"]
    upward = moves[0] != "remove" if moves else path.steps[0].k < run.data.n_features
    course = _Course(moves, upward, scores_lengths(run))
    bars = _bars_of_steps(run.data, path, measure, course)
    chosen = sum(bar.pick is not None and bar.pick <= path.chosen for bar in bars)
    legend = [Key("Kept", "accent", "box")]
    if course.mixed:
        legend.append(Key("Removed again" if course.upward else "Taken back", "second", "box"))
    chart = bar_chart(
        bars,
        score_label(measure),
        name="steps",
        title=course.title,
        upward=course.upward,
        cut=chosen,
        legend=tuple(legend),
    )
    if bars and measure.name in METRICS:
        chart = _as_gains(chart, measure, _without_features(run, path, measure), path.steps[0], course.by_length)
    elif bars:
        texts = aligned_texts([bar.value for bar in bars])
        chart = replace(chart, bars=tuple(replace(bar, text=text) for bar, text in zip(bars, texts, strict=True)))
    left = run.data.names(path.subset(len(path.steps) - 1)[:MOST_BARS]) if path.removes and run.complete else []
    shown = (*chart.bars, *(Bar(name, chart.base, "accent", "never removed") for name in reversed(left)))
    landmarks = _landmarks(chart, picked=run.picked is not None)
    return replace(chart, bars=shown, landmarks=landmarks, window=bars_window(len(shown), landmarks, STEPS_IN_FIGURE))


def _landmarks(chart: Bars, picked: bool) -> tuple[int, ...]:
    """The strongest step comes before the cut, unless the user placed that. Removals reach the strongest last."""
    cut, last = chart.cut or 0, len(chart.bars) - 1
    gains = [bar.pieces[-1].end - bar.pieces[-1].start for bar in chart.bars if bar.pieces]
    strongest = int(np.argmax(gains or [0])) if chart.upward else last
    stars = [at for at, bar in enumerate(chart.bars) if bar.star]
    leading = (cut - 1, cut, strongest) if picked else (strongest, cut - 1, cut)
    return (*leading, 0, *stars)


def _as_gains(chart: Bars, measure: Measure, nothing: float, start: Step, by_length: bool) -> Bars:
    """Better is longer, so the axis of a loss runs downwards. Each bar's end shows what its own step changed."""
    sign, scale = 1 if measure.higher_is_better else -1, factor(measure)
    since, gain, loss = "This step", "Step's gain", "Step's loss"
    if by_length:
        since, gain, loss = "From the length before", "Gain", "Loss"
    base = sign * scale * nothing
    before = base
    if start.action == "start" and measure.name in start.scores:
        before = sign * scale * float(start.scores[measure.name].mean())
    best, bars = int(np.argmax([sign * bar.value for bar in chart.bars])), []
    for at, bar in enumerate(chart.bars):
        after = sign * bar.value
        own = Piece(before, after, bar.color, "solid" if after >= before else "outline")
        pieces = (Piece(base, median((base, before, after)), bar.color, "pale"), own)
        change = sign * (after - before) / scale
        tip = f"{bar.tip}\n{since}: {'+' if change >= 0 else '−'}{measure.text(abs(change))}"
        bars.append(replace(bar, value=after, pieces=pieces, tip=tip, star=at == best and after > base))
        before = after
    legend = [Key(gain, "accent", "box"), Key(loss, "accent", "outline")]
    legend += [Key("Not kept", "muted", "box"), *chart.legend[1:], Key("Best", "second", "star")]
    low, high = bar_limits(bars, base)
    unit = " (%)" if measure.percent else ""
    label = f"Search's own {measure.noun}{unit}, from {measure.text(nothing)} with none"
    axis = Axis(label, round_ticks(low, high, 8, sign), limits=(low, high))
    return replace(chart, axis=axis, bars=tuple(bars), base=base, legend=tuple(legend))


def _without_features(run: Run, path: SubsetPath, measure: Measure) -> float:
    """As the search or verification found it; failing both, the score of one answer for every row."""
    for step in path.steps:
        if not step.k and measure.name in step.scores:
            return float(step.scores[measure.name].mean())
    if run.nested and run.nested.complete and run.nested.curve.measure == measure:
        return float(run.nested.no_features.mean())
    data = run.data
    assert data.y is not None
    y = data.y[~np.isnan(data.y)]
    if not data.classes:
        return float(score([measure.name], y, np.full((1, 1, len(y)), y.mean()))[0, 0])
    answer = np.log(np.maximum(data.class_counts, 0.5) / len(y))[None, :, None]
    answer += class_offsets(measure.name, answer, data.class_counts, data.rarer_class)
    return float(score([measure.name], y.astype(np.intp), answer.repeat(len(y), axis=2), data.rarer_class)[0, 0])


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
        name, tip = listing(names), listing(names, 12)
        if len(names) > 1:
            name = f"{len(names):,} {'fewer' if step.action == 'remove' else 'more'}, to {step.k:,}"
        if step.action == "best":
            before = data.names(path.steps[position - 1].features) if bars else []
            name = _change(before, names)
        if course.mixed:
            name = f"{'−' if step.action == 'remove' else '+'} {name}"
        color = "accent" if (position <= path.chosen) == course.upward else "muted"
        if step.action != course.moves[0]:
            color = "second"
        about = f"{tip}\n{count(step.k, 'feature')} after this step"
        if course.by_length:
            name = names[0] if step.own_gain and len(names) == 1 else count(step.k, "feature")
            about = f"Next in the list shown: {tip}\nThe folds' own lists of {step.k:,}:"
        mean, tip = step.scores[measure.name].mean(), f"{about}\n{_scores(path, step)}"
        bars.append(Bar(name, factor(measure) * mean, color, measure.text(mean), tip=tip, pick=position))
    return bars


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
    names = shorten(listing(run.data.names(step.features)), 60)
    if scores_lengths(run):
        mean = measure.text(step.scores[measure.name].mean())
        return f"The list ends with {names}. In the search, lists of this length reached {measure.noun} {mean}."
    own = f"the search's own {measure.noun}: " if measure.name in METRICS else ""
    verb = {"add": "added", "remove": "removed", "best": "holds"}[step.action]
    score = f" ({own}{measure.text(step.scores[measure.name].mean())})" if step.scores else ""
    losers = [
        f"{shorten(' + '.join(run.data.names(up.features)), 36)} ({measure.text(up.score)})"
        for up in step.runners_up[: 2 if step.action == "best" else 3]
    ]
    return f"Step {path.chosen} {verb} {names}{score}." + (f" Runners-up: {', '.join(losers)}." if losers else "")


def _scores(path: SubsetPath, step: Step) -> str:
    lines = []
    for measure in path.measures:
        scores = step.scores[measure.name]
        lines.append(f"{measure.noun}: {measure.text(scores.mean(), float(standard_error(scores)) or None)}")
    return "\n".join(lines)
