"""A file as it was read: the user's own values, and the part that each column plays."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any, Literal

import numpy as np
import pandas as pd

from engine.dataset import Dataset, Task
from engine.settings import Settings, setting

ColumnType = Literal["numeric", "categorical", "date", "text"]
Role = Literal["feature", "target", "group", "time", "id", "ignored"]


@dataclass(frozen=True, kw_only=True)
class Format(Settings):
    """How bytes become a table or pixels. Changing any of it means reading the file again."""

    separator: str | None = setting(None, "Separator", "The character between cells, or tab or space.")
    decimal: Literal["point", "comma"] | None = setting(None, "Decimal mark", "Whether a half is 0.5 or 0,5.")
    encoding: str | None = setting(None, "Encoding", "The text encoding, such as utf-8 or cp1252.")
    header: int | None = setting(None, "Header row", "The line that names the columns, from 1; 0 for none.", low=0)
    missing: tuple[str, ...] = setting(
        (),
        "Missing values",
        "Further markers of a missing value, such as -200; or for one column only, such as age=999.",
    )
    sheet: str | None = setting(None, "Sheet", "The workbook's sheet.")
    transpose: bool = setting(False, "Features in rows", "Each row is a feature and each column a sample.")
    skip: tuple[str, ...] = setting((), "Not samples", "With features in rows, columns of the file to leave out.")
    labels: str | None = setting(None, "Labels file", "A second file with the label of each sample or image.")
    numeric: tuple[str, ...] = setting((), "Numbers", "Columns to read as numbers.")
    categorical: tuple[str, ...] = setting((), "Categories", "Columns to read as categories.")
    size: int | None = setting(None, "Image size", "The longer side of the images, in pixels.", low=2, high=4096)
    color: Literal["grey", "rgb"] | None = setting(None, "Colour", "Whether images are read in grey or in colour.")


@dataclass(frozen=True, kw_only=True)
class Roles(Settings):
    """What the user chose about the columns. The rest is guessed."""

    target: str | None = setting(None, "Target", "The column to predict; an empty name for none.")
    task: Task | None = setting(None, "Task", "Whether the target holds classes or amounts.")
    group: str | None = setting(None, "Group", "A column, such as a subject, whose rows are never split across folds.")
    time: str | None = setting(None, "Time", "A column that orders the rows; folds then test on later rows only.")
    id: str | None = setting(None, "Id", "The column that names the rows.")
    ignore: tuple[str, ...] = setting((), "Ignore", "Columns to leave out.")
    keep: tuple[str, ...] = setting((), "Keep", "Columns to use as features although they would be set aside.")
    drop_duplicates: bool = setting(False, "Drop duplicates", "Use only the first of each set of identical rows.")


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    role: Role
    missing: int


@dataclass(frozen=True)
class Flag:
    """A risk in the data. `remedy` names the fix, and `fixed` is the source's roles or format with the fix made."""

    text: str
    remedy: str
    fixed: Roles | Format


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents:
    """What a file holds, before columns have roles.

    location   the absolute path, or sample:NAME.
    frame      one column per entry of `types`: numeric as numbers, categorical as pandas categories, date as datetimes,
               text as strings. For images it holds only what is known about them, such as file and class.
    pixels     images × pixels, as `Dataset.X` holds them.
    one_unit   whether the columns are known to share a unit.
    target     the column that the file itself offers as the target, if it does; an empty name for none.
    labels     the columns that came from a labels file.
    format     what the user asked for, with an absolute path; `detected` has what was found filled in.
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
    format: Format = field(default_factory=Format)
    detected: Format = field(default_factory=Format)
    notes: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    """Contents with roles.

    roles  what the user asked for; `columns` says what each column became.
    rows   the rows of the contents that `data` holds: all, unless duplicates were dropped.
    notes  the contents' notes, then those on the roles.
    """

    contents: Contents
    roles: Roles
    columns: tuple[Column, ...]
    rows: np.ndarray
    data: Dataset
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()

    @property
    def name(self) -> str:
        return self.contents.name

    @property
    def stem(self) -> str:
        """The start of a suggested file name."""
        return PurePath(self.name).name.partition(".")[0]

    def named(self, role: Role) -> list[str]:
        return [column.name for column in self.columns if column.role == role]

    def values(self, column: str) -> pd.Series:
        """The user's own values of a column, one per row of `data`. The target is missing wherever `data.y` is."""
        values = self.contents.frame[column].iloc[self.rows].reset_index(drop=True)
        if column != self.data.target or self.data.y is None or values.dtype.kind != "O":
            return values
        values = values.mask(np.isnan(self.data.y))
        return values.cat.remove_unused_categories() if values.dtype == "category" else values

    @cached_property
    def ids(self) -> "pd.Series[Any]":
        """A name for each row of `data`: the id column's value, or the row's number from 1."""
        names = self.named("id")
        return self.values(self.roles.id or names[0]) if names else pd.Series(self.rows + 1)

    def row_name(self, row: int) -> str:
        return str(self.ids.iloc[row]) if self.named("id") else f"Row {self.ids.iloc[row]}"

    @cached_property
    def targets(self) -> "pd.Series[Any]":
        """The target of each row of `data` as the user wrote it; all missing without a target."""
        target = self.data.target
        return pd.Series([None] * len(self.rows)) if target is None else self.values(target)
