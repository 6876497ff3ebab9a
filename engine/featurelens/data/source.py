"""A file's contents with the part that each column plays."""

from dataclasses import dataclass, replace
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
    no_label: tuple[str, ...] | None = setting(
        None, "No label", "Numbers in the target that stand for no value, such as -999; an empty list for none."
    )
    group: str | None = setting(
        None, "Group", "A column, such as a subject, whose rows are never split across folds; an empty name for none."
    )
    trim: int = setting(
        0, "Trim ids", "Parts to take off the end of the group's ids: with 1, 309_1 and 309_2 agree.", low=0, high=9
    )
    time: str | None = setting(
        None, "Time", "A column that orders the rows, so that folds test on later rows only; an empty name for none."
    )
    id: str | None = setting(None, "Id", "The column that names the rows.")
    ignore: tuple[str, ...] = setting((), "Ignore", "Columns to leave out.")
    keep: tuple[str, ...] = setting((), "Keep", "Columns to use as features although they would be set aside.")
    drop_duplicates: bool = setting(False, "Drop duplicates", "Use only the first of each set of identical rows.")
    leave_out: tuple[str, ...] = setting(
        (), "Leave out", "Rows to leave out: their ids, or their numbers if they have none, or COLUMN=VALUE."
    )
    normalize: Literal["auto", "none", "total", "snv"] = setting(
        "auto",
        "Normalise",
        "Make rows comparable: counts by their library size, robustly; spectra by the standard normal variate.",
    )
    log: Literal["auto", "true", "false"] = setting(
        "auto", "Logs", "Take log2(1 + x) of features: by default of counts."
    )
    most_variable: int | None = setting(
        None, "Most variable", "Use only this many numeric features: those that vary most once prepared.", low=1
    )
    adjust: tuple[str, ...] = setting(
        (), "Adjust for", "Columns, such as batch or age, whose effects are taken out of the numeric features."
    )
    log_target: bool = setting(False, "Log of target", "Predict the log of a skewed target, and score on that scale.")
    dismiss: tuple[str, ...] = setting((), "Dismiss", "Flags not to raise, by their keys, such as leak:price.")


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    role: Role
    missing: int


@dataclass(frozen=True)
class Flag:
    """A risk in the data, or a precaution that was taken unasked.

    remedy  names the fix, or the way to undo the precaution.
    fixed   the source's roles or format with that done.
    key     the same whenever this flag is raised on this data; `Roles.dismiss` lists keys.
    """

    text: str
    remedy: str
    fixed: Roles | Format
    key: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    """Contents with roles.

    roles    what the user asked for; `columns` says what each column became.
    settled  the roles with every guess filled in. Its `keep` lists the features, and the target too if maps show it.
    rows     the rows of the contents that `data` holds: all, but for duplicates and rows that were left out.
    changes  what was left out or altered, in reading and then by the roles. They matter more than `notes`.
    notes    what else is worth knowing, in the same order.
    """

    contents: Contents
    roles: Roles
    settled: Roles
    columns: tuple[Column, ...]
    rows: np.ndarray
    data: Dataset
    changes: tuple[str, ...] = ()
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

    @cached_property
    def annotations(self) -> tuple[str, ...]:
        """The columns that describe the rows without being features or the target: for colouring and adjusting."""
        contents, settled = self.contents, self.settled
        describing = {*contents.labels, *contents.added, *settled.adjust, settled.group, settled.time}
        unused = [column for column in self.columns if column.role in ("ignored", "group", "time")]
        names = [column.name for column in unused if column.name in describing and column.type != "text"]
        return tuple(name for name in names if name in contents.added or self.values(name).nunique() > 1)

    def dismissing(self, flag: Flag) -> Roles:
        return replace(self.roles, dismiss=(*self.roles.dismiss, flag.key))

    @cached_property
    def map_data(self) -> Dataset:
        """What an unsupervised map is made of: a number that is the target only by its place is one more feature."""
        data = self.data
        if data.y is None or data.classes or data.image_shape or data.target not in self.settled.keep:
            return data
        if self.settled.log_target:  # whoever asks for that means it as the target
            return data
        mapped = replace(_with_target_as_feature(data), one_unit=data.one_unit and data.origin is None)
        if data.origin is None:
            return mapped
        own = _with_target_as_feature(data.origin.data)
        return replace(mapped, origin=replace(data.origin, data=own, features=np.arange(own.n_features)))

    def values(self, column: str) -> pd.Series:
        """The user's own values of a column, one per row of `data`. The target is missing wherever `data.y` is."""
        values = self.contents.frame[column].iloc[self.rows].reset_index(drop=True)
        if column != self.data.target or self.data.y is None or self.data.n_labelled == values.count():
            return values
        values = values.mask(np.isnan(self.data.y))
        return values.cat.remove_unused_categories() if values.dtype == "category" else values

    @cached_property
    def ids(self) -> "pd.Series[Any]":
        """A name for each row of `data`: the id column's value, or the row's number from 1."""
        return self.values(self.settled.id) if self.settled.id else pd.Series(self.rows + 1)

    def row_name(self, row: int) -> str:
        return str(self.ids.iloc[row]) if self.settled.id else f"Row {self.ids.iloc[row]}"

    @cached_property
    def targets(self) -> "pd.Series[Any]":
        """The target of each row of `data` as the user wrote it; all missing without a target."""
        target = self.data.target
        return pd.Series([None] * len(self.rows)) if target is None else self.values(target)


def _with_target_as_feature(data: Dataset) -> Dataset:
    assert data.y is not None
    X = np.vstack([data.X.T, data.y]).T
    return replace(data, X=X, features=(*data.features, str(data.target)), target=None, y=None)
