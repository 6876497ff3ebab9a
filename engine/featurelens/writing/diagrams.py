"""Charts that are boxes with text in them: a confusion matrix and a tree."""

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from featurelens.base.words import shorten
from featurelens.presenting.cells import short_names
from featurelens.presenting.charts.kinds import Branches, Confusion
from featurelens.presenting.charts.palette import LIGHT, on_paper

MOST_WITH_COUNTS = 16
LETTERS_PER_INCH = 16


def draw_confusion(figure: Figure, chart: Confusion) -> None:
    axes, classes = figure.add_subplot(), len(chart.names)
    right = np.eye(classes, dtype=bool)[:, :, None]
    colors = np.where(right, to_rgba(LIGHT["accent"]), to_rgba(LIGHT["second"]))
    colors[:, :, 3] = 0.04 + 0.6 * np.sqrt(chart.shares)
    axes.imshow(colors, interpolation="none", aspect="auto")
    if classes <= MOST_WITH_COUNTS:
        for (row, column), rows in np.ndenumerate(chart.counts):
            share = f"\n{chart.shares[row, column]:.0%}" if classes <= 5 else ""
            axes.text(column, row, chart.count_text(rows) + share, ha="center", va="center")
    names = short_names(chart.names, 24)
    slanted = sum(map(len, names)) > 40
    axes.set_xticks(
        range(classes),
        names,
        rotation=45 if slanted else 0,
        ha="right" if slanted else "center",
        rotation_mode="anchor" if slanted else None,
    )
    axes.set_yticks(range(classes), names)
    if classes > 20:
        axes.tick_params(labelsize=7.5)
    axes.set(xlabel="Predicted", ylabel="Actual")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def draw_branches(figure: Figure, chart: Branches) -> None:
    axes = figure.add_subplot()
    for box in chart.boxes:
        if box.parent is not None:
            above = chart.boxes[box.parent]
            between = box.depth - 0.5
            axes.plot([above.x, above.x, box.x, box.x], [above.depth, between, between, box.depth], LIGHT["muted"])
        letters = max(int(box.room * figure.get_figwidth() * LETTERS_PER_INCH) - 3, 6)
        frame = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": on_paper(box.color), "linewidth": 1.5}
        text = "\n".join(shorten(line, letters) for line in box.lines)
        axes.text(box.x, box.depth, text, ha="center", va="center", fontsize=7.5, bbox=frame)
    axes.set(xlim=(0, 1), ylim=(chart.levels - 0.5, -0.5))
    axes.set_axis_off()
