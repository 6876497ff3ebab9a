"""A colour for each row, or a shape, with its legend."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurelens.data.source import Source
from featurelens.presenting.annotations import annotation, annotations, in_years
from featurelens.presenting.charts.kinds import Key, Ramp
from featurelens.presenting.charts.palette import LIGHT, NO_VALUE, class_color, rgb, shade
from featurelens.presenting.charts.shapes import SHAPES
from featurelens.presenting.named_groups import UNNAMED, group_columns
from featurelens.runs.records import MapQuality

MOST_COLORS = 60
MOST_SHAPE_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class Coloring:
    colors: np.ndarray
    legend: tuple[Key, ...] = ()
    ramp: Ramp | None = None


@dataclass(frozen=True, eq=False)
class Shaping:
    """`shapes` is uint8, a position in `SHAPES` for each row."""

    shapes: np.ndarray
    legend: tuple[Key, ...]


def by_column(source: Source, column: str | None) -> Coloring:
    """By a column of the user's file; one colour for None."""
    data = source.data
    if column is None:
        return Coloring(np.tile(rgb(LIGHT["accent"]), (data.n_rows, 1)))
    if column == data.target and data.y is not None and data.classes:
        return _by_category(np.nan_to_num(data.y, nan=-1).astype(np.intp), data.classes)
    if data.origin and column in data.features:
        feature = data.features.index(column)
        if feature not in data.levels and data.varies[feature]:  # as it was mapped, since raw counts follow depth
            return _by_amount(data.X[:, feature], f"{column} (prepared)")
    values = source.values(column)
    if pd.api.types.is_datetime64_any_dtype(values):
        return _by_amount(in_years(values), f"{column} (year)")
    if pd.api.types.is_numeric_dtype(values):
        return _by_amount(values.to_numpy(float, na_value=np.nan), column)
    categories = values.astype("category").cat
    codes, names = categories.codes.to_numpy(np.intp), tuple(map(str, categories.categories))
    if column in group_columns(source.contents) and names[-1] == UNNAMED:
        return _by_category(codes, names[:-1], rest=UNNAMED)
    return _by_category(codes, names)


def shape_columns(source: Source) -> list[str]:
    """Those with few enough values for each to have a shape."""
    data = source.data
    sizes = {each.name: len(each.levels) for each in annotations(source)}
    sizes |= {data.features[feature]: len(levels) for feature, levels in list(data.levels.items())[:MOST_SHAPE_COLUMNS]}
    gaps = {column.name for column in source.columns if column.missing}
    return [name for name, size in sizes.items() if size and 2 <= size + (name in gaps) <= len(SHAPES)]


def shapes_by(source: Source, column: str) -> Shaping:
    """For one of `shape_columns`."""
    found = annotation(source, column)
    names = (*found.levels, "missing") if np.isnan(found.values).any() else found.levels
    legend = tuple(Key(f"{column}: {name}", "soft", shape) for name, shape in zip(names, SHAPES, strict=False))
    codes = np.nan_to_num(found.values, nan=len(found.levels))
    return Shaping(np.minimum(codes, len(SHAPES) - 1).astype(np.uint8), legend)


def by_distortion(quality: MapQuality, n_rows: int) -> Coloring:
    lost = np.full(n_rows, np.nan)
    lost[quality.rows] = 100 * (1 - quality.kept)
    legend = (Key("Not judged", NO_VALUE),) if len(quality.rows) < n_rows else ()
    return Coloring(shade(lost, (0, 100)), legend, Ramp("Neighbours lost (%)", (0, 100)))


def class_legend(names: tuple[str, ...]) -> tuple[Key, ...]:
    return tuple(Key(name, class_color(position)) for position, name in enumerate(names[:MOST_COLORS]))


def _by_category(codes: np.ndarray, names: tuple[str, ...], rest: str = "Missing") -> Coloring:
    legend = class_legend(names)
    table = np.array([rgb(color) for color in (*(key.color for key in legend), NO_VALUE)])
    codes = np.where(codes < len(legend), codes, -1)
    if (codes < 0).any():
        legend += (Key("Other" if len(names) > MOST_COLORS else rest, NO_VALUE),)
    return Coloring(table[codes], legend)


def _by_amount(values: np.ndarray, label: str) -> Coloring:
    known = values[~np.isnan(values)]
    # A few extreme values would otherwise leave every other point the same colour.
    low, high = np.percentile(known, [1, 99]).tolist() if len(known) else (0.0, 1.0)
    limits = (low, high) if high > low else (low, max(float(known.max()), low + 1))
    legend = (Key("Missing", NO_VALUE),) if len(known) < len(values) else ()
    return Coloring(shade(values, limits), legend, Ramp(label, limits))
