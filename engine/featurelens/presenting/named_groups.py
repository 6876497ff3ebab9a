"""Names given to lassoed rows. They are one more column of the contents, so all that a column can do, they can."""

from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from featurelens.data.contents import Contents
from featurelens.data.source import Column, Role, Source

COLUMN = "Named group"
UNNAMED = "Unnamed"
ROLE: Role = "ignored"


def group_columns(contents: Contents) -> list[str]:
    """The newest is last."""
    return [name for name in contents.added if name.startswith(COLUMN)]


def column_to_name_in(sources: list[Source]) -> str:
    """The newest column of names, unless there is none or data was made from it, which new names must not change."""
    contents = sources[0].contents
    for newest in group_columns(contents)[-1:]:
        if all(newest in source.named(ROLE) for source in sources):
            return newest
    names = (COLUMN if number == 1 else f"{COLUMN} {number}" for number in count(1))
    return next(name for name in names if name not in contents.frame.columns)


def with_names(source: Source, column: str, inside: np.ndarray, name: str) -> Contents:
    """The source's contents with these of its rows so named. Other rows keep the names that they had."""
    contents, earlier = source.contents, group_columns(source.contents)
    names = pd.Categorical([UNNAMED] * len(contents.frame)) if not earlier else contents.frame[earlier[-1]].array
    assert isinstance(names, pd.Categorical)
    # In the order of naming, so that each group keeps its colour.
    order = [level for level in dict.fromkeys([*names.categories, name]) if level != UNNAMED]
    names = names.set_categories([*order, UNNAMED]).copy()
    names[source.rows[inside]] = name
    frame = contents.frame.assign(**{column: names.remove_unused_categories()})
    if column in earlier:
        return replace(contents, frame=frame)
    return replace(contents, frame=frame, types=(*contents.types, "categorical"), added=(*contents.added, column))


def over(contents: Contents, column: str, source: Source) -> Source:
    """The same source, with the same data, on contents from `with_names`."""
    if column in source.named(ROLE):
        return replace(source, contents=contents)
    return replace(
        source,
        contents=contents,
        columns=(*source.columns, Column(column, "categorical", ROLE, 0)),
        settled=replace(source.settled, ignore=(*source.settled.ignore, column)),
    )


def groups_table(source: Source) -> pd.DataFrame:
    return pd.DataFrame({"id": source.ids, **{name: source.values(name) for name in group_columns(source.contents)}})
