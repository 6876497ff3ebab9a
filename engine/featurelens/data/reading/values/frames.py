"""Typed columns as a data frame."""

from itertools import groupby

import pandas as pd

from featurelens.data.reading.limits import TALL
from featurelens.data.reading.values.cells import Typed

_MOST_RUNS = 200  # of more, joining costs more than copying


def frame_of(columns: dict[str, Typed], rows: int) -> pd.DataFrame:
    """Each run of floats is one block that views their matrix, so that the features need no copy of them."""

    def offset(numbered: tuple[int, str]) -> int | None:
        """The same for columns that follow one another both in the table and in the matrix."""
        position, name = numbered
        place = columns[name].place
        return place[1] - position if place else None

    def of_arrays(names: list[str]) -> pd.DataFrame:
        # A copy joins the columns into a few blocks, which makes all later work on a wide table quicker.
        return pd.DataFrame({name: columns[name].values for name in names}, pd.RangeIndex(rows), copy=rows <= TALL)

    def of_run(names: list[str]) -> pd.DataFrame:
        if not (place := columns[names[0]].place):
            return of_arrays(names)
        matrix, first = place
        return pd.DataFrame(matrix[first : first + len(names)].T, columns=names, copy=False)

    runs = [[name for _, name in run] for _, run in groupby(enumerate(columns), offset)]
    return pd.concat(map(of_run, runs), axis=1) if 0 < len(runs) <= _MOST_RUNS else of_arrays(list(columns))
