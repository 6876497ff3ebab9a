"""A file's contents with the part that each column plays."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any, Literal

import numpy as np
import pandas as pd

from featurelens.base.settings import Settings, setting
from featurelens.data.contents import ColumnType, Contents, Format
from featurelens.data.dataset import Dataset, Task

Role = Literal["feature", "target", "group", "time", "id", "ignored"]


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
