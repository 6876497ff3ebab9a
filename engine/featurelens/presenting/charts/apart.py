"""What sets some rows apart from the rest. They were picked by eye from these very features, so it is no test."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.words import count
from featurelens.data.association import with_target
from featurelens.data.dataset import Dataset
from featurelens.presenting.charts.axes import bar_chart
from featurelens.presenting.charts.kinds import Bar, Bars, Gallery, Key, Ramp
from featurelens.presenting.charts.palette import picture, shade

MOST_BARS = 15
COLORS = {"higher": "accent", "lower": "second", "other values": "third", "other gaps": "muted"}


def apart_table(data: Dataset, inside: np.ndarray) -> pd.DataFrame:
    """Every feature that varies, the most telling first, under its position."""
    found = with_target(replace(data, y=inside.astype(float), classes=("rest", "these")), Progress())
    directions = np.where(data.is_text, "other values", np.where(found.r > 0, "higher", "lower"))
    directions = np.where(found.by_gaps, "other gaps", directions)
    columns = {"feature": data.features, "correlation": found.strength(data.n_rows), "in_selection": directions}
    return pd.DataFrame(columns)[data.varies].sort_values("correlation", ascending=False, kind="stable")


def contrast(data: Dataset, inside: np.ndarray) -> Bars | Gallery:
    """A bar picks its feature."""
    title = f"Exploratory: what sets {count(int(inside.sum()), 'row')} apart"
    if shape := data.image_shape:
        within, outside = (data.X.T @ (part / max(part.sum(), 1)).astype(data.X.dtype) for part in (inside, ~inside))
        difference = (within - outside).reshape(*shape[:2], -1).mean(axis=2)
        ramp = Ramp("Brighter by", (-float(abs(difference).max()), float(abs(difference).max())), "diverging")
        images = (picture(within, shape), picture(outside, shape), shade(difference, ramp.limits, ramp.name))
        captions = ("These", "The rest", "Difference")
        return Gallery(name="contrast", title=title, images=images, captions=captions, ramp=ramp)
    bars = [
        Bar(name, strength, COLORS[direction], f"{strength:.2f}", tip=f"{name}\nClick to colour the map", pick=feature)
        for feature, name, strength, direction in apart_table(data, inside).head(MOST_BARS).itertuples(name=None)
    ]
    used = {bar.color for bar in bars}
    legend = tuple(Key(direction.capitalize(), color, "box") for direction, color in COLORS.items() if color in used)
    return bar_chart(bars, "Correlation with being selected", name="contrast", title=title, legend=legend)
