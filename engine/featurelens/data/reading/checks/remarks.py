"""Notes on what is missing, and on values that may stand for missing ones."""

from collections.abc import Iterator

import numpy as np

from featurelens.base.words import count, listing
from featurelens.data.reading.names import option
from featurelens.data.source import Source

_UNKNOWN = {"unknown", "missing", "na", "n.a.", ".", "not available", "not known"}


def notes_on_values(source: Source) -> Iterator[str]:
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
    if constant := data.names(np.flatnonzero(~data.varies)):
        yield f"Nothing varies in {listing(constant)}."
