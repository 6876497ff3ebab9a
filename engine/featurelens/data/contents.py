"""A file as it was read: the user's own values, before its columns have roles."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from featurelens.base.settings import Settings, setting

ColumnType = Literal["numeric", "categorical", "date", "text"]
DateOrder = Literal["day", "month"]


@dataclass(frozen=True, kw_only=True)
class Format(Settings):
    """How bytes become a table or pixels. Changing any of it means reading the file again."""

    separator: str | None = setting(None, "Separator", "The character between cells, or tab or space.")
    decimal: Literal["point", "comma"] | None = setting(None, "Decimal mark", "Whether a half is 0.5 or 0,5.")
    date_order: DateOrder | None = setting(None, "Dates start with", "Whether 01/02 gives the day or the month first.")
    encoding: str | None = setting(None, "Encoding", "The text encoding, such as utf-8 or cp1252.")
    header: int | None = setting(None, "Header row", "The line that names the columns, from 1; 0 for none.", low=0)
    missing: tuple[str, ...] = setting(
        (),
        "Missing values",
        "Further markers of a missing value, such as -200; or for one column only, such as age=999.",
    )
    sheet: str | None = setting(None, "Sheet", "The workbook's sheet.")
    transpose: bool = setting(False, "Features in rows", "Each row is a feature and each column a sample.")
    samples: tuple[str, ...] = setting(
        (), "Samples", "With features in rows, how the names of the samples' columns start or end, such as LFQ."
    )
    skip: tuple[str, ...] = setting(
        (), "Not samples", "Rows to leave out, by their first cell; with features in rows, columns, by their names."
    )
    labels: str | None = setting(None, "Labels file", "A second file with the label of each sample or image.")
    numeric: tuple[str, ...] = setting((), "Numbers", "Columns to read as numbers.")
    categorical: tuple[str, ...] = setting((), "Categories", "Columns to read as categories.")
    dates: tuple[str, ...] = setting(
        (), "Dates", "Columns to read as dates, which may be a spreadsheet's serial numbers."
    )
    none_is_zero: tuple[str, ...] = setting((), "None is 0", "Columns of numbers in which the word None means 0.")
    tie: tuple[str, ...] = setting(
        (), "Tie", "One-hot columns to read as one feature, by how their names start: zone for zone_N and zone_S."
    )
    date_parts: tuple[str, ...] = setting((), "Date parts", "Dates whose weekday, month and hour become features.")
    size: int | None = setting(None, "Image size", "The longer side of the images, in pixels.", low=2, high=4096)
    color: Literal["grey", "rgb"] | None = setting(None, "Colour", "Whether images are read in grey or in colour.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents:
    """What a file holds, before columns have roles.

    location   the absolute path, or sample:NAME.
    frame      one column per entry of `types`: numeric as numbers, categorical as pandas categories, date as datetimes,
               text as strings. For images it holds only what is known about them, such as file and class.
    pixels     images × pixels, as `Dataset.X` holds them.
    one_unit   whether the columns are known to share a unit.
    target     the column that the file itself offers as the target, if it does; an empty name for none.
    labels     the columns that came from a labels file, or that describe the samples as GEO's remarks do.
    added      the columns that the user added, such as names for lassoed points.
    ids        the columns that the file itself declares to name the rows, such as a pandas index.
    format     what the user asked for, with an absolute path; `detected` has what was found filled in.
    changes    what was left out or altered, each a sentence. They are shown before the notes.
    notes      lesser remarks on how the file was read. None of them repeats a change.
    questions  what was ambiguous, each a sentence. The window opens the import preview for them.
    """

    name: str
    location: str
    frame: pd.DataFrame
    types: tuple[ColumnType, ...]
    pixels: np.ndarray | None = None
    image_shape: tuple[int, ...] | None = None
    one_unit: bool = False
    target: str | None = None
    labels: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    format: Format = field(default_factory=Format)
    detected: Format = field(default_factory=Format)
    changes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
