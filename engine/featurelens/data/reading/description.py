"""How a source was read, as plain data."""

from typing import Any

import numpy as np

from featurelens.data.reading.roles.variables import Variable, variables_of
from featurelens.data.source import Column, Source


def describe(source: Source) -> dict[str, Any]:
    """What `featurelens inspect --json` prints."""
    data, contents = source.data, source.contents
    description = {
        "rows": len(contents.frame),
        "target": data.target,
        "task": data.task,
        "classes": dict(zip(data.classes, data.class_counts.tolist(), strict=True)),
        "group": source.settled.group or None,
        "time": source.settled.time or None,
        "notes": [*contents.questions, *source.changes, *(flag.text for flag in source.flags), *source.notes],
        "flags": [flag.key for flag in source.flags],
    }
    if data.image_shape:
        return description | {"image_shape": list(data.image_shape)}
    variables = variables_of(contents)
    return description | {"columns": [_column(column, variables[column.name]) for column in source.columns]}


def _column(column: Column, variable: Variable) -> dict[str, Any]:
    if column.type != "numeric":
        return vars(column) | {"levels": variable.distinct}
    known = variable.numbers[~np.isnan(variable.numbers)]
    return vars(column) | {"mean": float(np.sum(known / len(known))) if len(known) else None}
