"""The chart that compares methods."""

from dataclasses import replace

import numpy as np

from featurelens.presenting.charts.axes import curve_line, factor, score_label, scores_at, size_axis
from featurelens.presenting.charts.kinds import Axis, Guide, Key, Layer, Plot, Rings, Spot
from featurelens.presenting.charts.palette import class_color
from featurelens.runs.records import Comparison


def comparison_plot(comparison: Comparison) -> Plot:
    measure, contenders = comparison.measure, comparison.contenders
    sizes = np.unique(np.concatenate([[1], *(contender.curve.sizes for contender in contenders)]))
    x, place = size_axis("Features or components", sizes[-1])
    layers: list[Layer] = [Guide(factor(measure) * comparison.all_features.mean(), "soft")]
    legend = []
    for position, contender in enumerate(contenders):
        line = replace(curve_line(contender.curve, place, class_color(position)), shade=0.45 / (len(contenders) + 1))
        chosen = [place(contender.k), np.interp(place(contender.k), line.x, line.y)]
        layers += [line, Rings(np.array([chosen]), line.color, filled=True)]
        legend.append(Key(contender.title, line.color, "line"))
    spots = []
    for size in sizes.tolist():
        scores = scores_at(((contender.title, contender.curve) for contender in contenders), size)
        spots.append(Spot(float(place(size)), "\n".join([f"Size: {size:,}", *scores])))
    return Plot(
        name="comparison",
        title="Score on unseen rows ± SE, on identical folds",
        x=x,
        y=Axis(score_label(measure)),
        layers=tuple(layers),
        legend=(*legend, Key("All features", "soft", "dash"), Key("Chosen size", "soft")),
        spots=tuple(spots),
    )
