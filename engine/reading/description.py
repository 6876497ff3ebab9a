"""How a source was read, as plain data."""

from typing import Any

import numpy as np
import pandas as pd

from engine.source import Column, Source


def describe(source: Source) -> dict[str, Any]:
    """What `featurelens inspect --json` prints."""
    data, contents = source.data, source.contents
    description = {
        "rows": len(contents.frame),
        "target": data.target,
        "task": data.task,
        "classes": dict(zip(data.classes, data.class_counts.tolist(), strict=True)),
        "notes": [*contents.questions, *source.notes, *(flag.text for flag in source.flags)],
    }
    if data.image_shape:
        return description | {"image_shape": list(data.image_shape)}
    columns = zip(source.columns, contents.frame.items(), strict=True)
    return description | {"columns": [_column(column, series) for column, (_, series) in columns]}


def _column(column: Column, series: pd.Series) -> dict[str, Any]:
    if column.type != "numeric":
        return vars(column) | {"levels": series.nunique()}
    known = series.dropna().to_numpy(float)
    return vars(column) | {"mean": float(np.sum(known / len(known))) if len(known) else None}
