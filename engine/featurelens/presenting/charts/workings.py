"""How a method came to its ranking, where that can be drawn."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.words import count, listing, shorten
from featurelens.data.dataset import Dataset
from featurelens.methods.embedded.lasso import coefficient_paths
from featurelens.methods.embedded.tree import DecisionTree, Node
from featurelens.presenting.cells import amount_text, cell_text
from featurelens.presenting.charts.features import along_values, distribution
from featurelens.presenting.charts.kinds import Axis, Bars, Branch, Branches, Chart, Guide, Key, Layer, Line, Plot, Spot
from featurelens.presenting.charts.palette import class_color
from featurelens.presenting.units import has_logged_target, in_target_units
from featurelens.runs.running import Run
from featurelens.scoring.selections import Ranking

MOST_PATHS, PATHS_BEYOND = 30, 4  # in all, and past the chosen ones
MOST_NAMED = 10
TREE_DEPTH = 3


def lasso_paths(run: Run, progress: Progress) -> Plot | None:
    ranking, data = run.selection, run.data.labelled()
    assert isinstance(ranking, Ranking)
    penalties, weights = coefficient_paths(data, ranking, min(ranking.k + PATHS_BEYOND, MOST_PATHS), progress)
    if not len(weights):
        return None
    x, names = -np.log10(penalties), data.names(ranking.order[: len(weights)])
    colors = [class_color(rank) if rank < min(ranking.k, MOST_NAMED) else "muted" for rank in range(len(weights))]
    layers: list[Layer] = [Line(x, path, color) for path, color in zip(weights[::-1], colors[::-1], strict=True)]
    legend = [Key(name, color, "line") for name, color in zip(names, colors, strict=True) if color != "muted"]
    if len(legend) < len(names):
        legend.append(Key("Others", "muted", "line"))
    # A feature's spot is where the next one enters: the end of the stretch in which it is the last.
    ends = -np.log10(np.maximum(np.append(ranking.scores[ranking.order], 0)[1 : len(weights) + 1], penalties[-1]))
    if 0 < ranking.k <= len(weights):
        layers.append(Guide(float(ends[ranking.k - 1]), "ink", vertical=True, handle=True))
        legend.append(Key(f"Chosen: {ranking.k}", "ink", "line"))
    ticks = tuple((place, cell_text(10**-place, 2)) for place in np.linspace(x[0], x[-1], 6).tolist())
    unsigned = len(data.classes) > 2 or data.is_text[ranking.order[: len(weights)]].any()
    return Plot(
        name="lasso-paths",
        title="Coefficients as the penalty is relaxed",
        x=Axis("Penalty (λ, log scale)", ticks),
        y=Axis(f"Standardised coefficient{' (size, if several)' if unsigned else ''}"),
        layers=tuple(layers),
        legend=tuple(legend),
        spots=tuple(Spot(float(end), f"{rank + 1}. {names[rank]}", rank + 1) for rank, end in enumerate(ends)),
    )


def top_splits(run: Run, progress: Progress) -> Branches:
    assert isinstance(run.resolved, DecisionTree)
    data, boxes = run.data.labelled(), list[Branch]()

    def place(node: Node, condition: tuple[str, ...], depth: int, left: float, room: float, parent: int | None) -> None:
        outcome, color = _outcome(data, node.rows)
        question = () if node.feature is None else (f"{data.features[node.feature]}?",)
        lines = (*condition, outcome, count(len(node.rows), "row"), *question)
        boxes.append(Branch(lines, color, depth, left + room / 2, room, parent))
        if node.feature is not None:
            position, (first, second) = len(boxes) - 1, node.children
            answers = _answers(data, node.feature, first.rows, second.rows)
            part = room * first.leaves / node.leaves
            place(first, answers[:1], depth + 1, left, part, position)
            place(second, answers[1:], depth + 1, left + part, room - part, position)

    place(run.resolved.top(data, TREE_DEPTH, progress), (), 0, 0.0, 1.0, None)
    colors = {box.color for box in boxes}
    keys = [Key(f"Mostly {name}", class_color(at), "box") for at, name in enumerate(data.classes)]
    return Branches(
        name="splits",
        title=f"The tree's top splits for {data.target}",
        boxes=tuple(boxes),
        legend=tuple(key for key in keys if key.color in colors),
        size=(22.0, 12.0),
    )


def with_threshold(run: Run, feature: int) -> Plot | Bars:
    """A feature's distribution, with the stump's rule on it if the run has one."""
    details = run.result.details if isinstance(run.result, Ranking) else {}
    if "threshold" not in details or np.isnan(threshold := float(details["threshold"][feature])):
        return distribution(run.data, feature)
    plot = along_values(run.data, feature)
    rule = f"{details['side'][feature].capitalize()} {cell_text(threshold, 6)} predicts {details['predicts'][feature]}"
    if plot.x.ticks:  # its few values stand side by side, in order
        threshold = np.count_nonzero(np.unique(run.data.labelled().X[:, feature]) <= threshold) - 0.5
    layers = (*plot.layers, Guide(threshold, "ink", vertical=True))
    return replace(plot, layers=layers, legend=(*plot.legend, Key(rule, "ink", "dash")))


def stump_rule(run: Run, progress: Progress) -> Plot | Bars:
    """That of the best feature which has a threshold: text has none."""
    ranking = run.selection
    assert isinstance(ranking, Ranking)
    best = ranking.order[np.isnan(ranking.details["threshold"][ranking.order]).argmin()]
    return replace(with_threshold(run, int(best)), name="rule")


# By method: the name of its view in the window, and its chart.
WORKINGS: dict[str, tuple[str, Callable[[Run, Progress], Chart | None]]] = {
    "lasso": ("Lasso path", lasso_paths),
    "tree": ("Top splits", top_splits),
    "stump": ("Threshold", stump_rule),
}


def _outcome(data: Dataset, rows: np.ndarray) -> tuple[str, str]:
    """In words, and its colour. Of two classes every box tells the same one's share."""
    y = data.labels[rows]
    if not data.classes:
        usual = amount_text(float(in_target_units(data, y.mean())))
        return f"{'typically' if has_logged_target(data) else 'mean'} {usual}", "accent"
    shares = np.bincount(y, minlength=len(data.classes)) / len(y)
    told = data.rarer_class if len(data.classes) == 2 else int(shares.argmax())
    return f"{shares[told]:.0%} are {data.classes[told]}", class_color(int(shares.argmax()))


def _answers(data: Dataset, feature: int, *sides: np.ndarray) -> tuple[str, ...]:
    """What the rows on each side of a split have for its feature."""
    left, right = values = [np.unique(data.X[rows, feature]) for rows in sides]
    if levels := data.levels.get(feature):
        named = [["missing" if np.isnan(code) else shorten(levels[int(code)], 20) for code in side] for side in values]
        return tuple(listing(names, 2).replace(" and ", " or ") for names in named)
    if np.isnan(left[0]) or np.isnan(right[0]):  # they are sorted last, so that side has no other
        return tuple("missing" if np.isnan(side[0]) else "known" for side in values)
    cut = cell_text(float(np.nanmax(left)), 6)
    return tuple(
        f"{sign} {cut}{' or missing' if np.isnan(side[-1]) else ''}" for sign, side in zip("≤>", values, strict=True)
    )
