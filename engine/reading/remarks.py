"""Notes on what is missing, and on values that may stand for missing ones."""

from collections.abc import Iterator

import numpy as np

from engine.dataset import Dataset
from engine.reading.names import option
from engine.source import Source
from engine.words import count, listing

_UNKNOWN = {"unknown", "missing", "na", "n.a.", ".", "not available", "not known"}
_SENTINELS = (999, 9999, 99999, 999999, -9, -99, -200, -999, -9999, -99999)


def remarks(source: Source) -> Iterator[str]:
    data = source.data
    if gaps := sorted((column for column in source.columns if column.missing), key=lambda column: -column.missing):
        names = listing([f"{column.name} ({column.missing:,})" for column in gaps])
        yield f"Read {count(sum(column.missing for column in gaps), 'cell')} as missing: {names}."
    if data.image_shape:
        return
    advice = f"if it means no value, list it in {option('missing')}"
    suspects: dict[str, list[str]] = {}
    for feature, levels in data.levels.items():
        for level in levels:
            if level.lower() in _UNKNOWN:
                suspects.setdefault(level, []).append(data.features[feature])
    for level, features in suspects.items():
        yield f"{level!r} was kept as a category in {listing(features)}; {advice}."
    for value in _SENTINELS:
        if features := _holding_apart(data, value):
            names = listing(features)
            yield f"{value} lies far from the other values of {names}; {advice}."
    if constant := data.names(np.flatnonzero(~data.varies)):
        yield f"Nothing varies in {listing(constant)}."


def _holding_apart(data: Dataset, value: float) -> list[str]:
    """The features in which `value` recurs and is further from the rest than half of their range."""
    sample = data.X[:: data.n_rows // 2000 + 1]
    found = []
    for feature in np.flatnonzero((sample == value).sum(axis=0) >= 2)[:200]:
        column = data.X[:, feature]
        rest = column[(column != value) & ~np.isnan(column)]
        if len(rest) and feature not in data.levels and max(value - rest.max(), rest.min() - value) > np.ptp(rest) / 2:
            found.append(data.features[feature])
    return found
