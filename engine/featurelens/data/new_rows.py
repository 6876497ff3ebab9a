"""A new file, read as a model's schema says and coded for that model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.words import count
from featurelens.data.contents import ColumnType, Contents, Format
from featurelens.data.reading import read, sheets
from featurelens.data.reading.names import check_known, option, says_key
from featurelens.data.reading.samples import PREFIX
from featurelens.data.schema import Coded, Schema, find_columns
from featurelens.data.source import Roles, Source


@dataclass(frozen=True, eq=False, kw_only=True)
class NewRows:
    """
    X, y       as the schema codes them. There is no `y` unless some row has a target.
    id         the column that names the rows. Without one, they are numbered from 1.
    surprises  what reading doubted, and what training did not prepare for; `changes` is what reading left out.
    """

    name: str
    contents: Contents
    rows: np.ndarray  # of the contents
    id: str
    X: np.ndarray
    y: np.ndarray | None
    surprises: tuple[str, ...]
    changes: tuple[str, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.surprises, *self.changes)

    @property
    def ids(self) -> "pd.Series[Any]":
        if not self.id:
            return pd.Series(self.rows + 1)
        return self.contents.frame[self.id].iloc[self.rows].reset_index(drop=True)


def read_new_rows(
    schema: Schema, location: str | Path, progress: Progress, format: Format | None = None, roles: Roles | None = None
) -> NewRows:
    """`format` overrules the saved choices. Of the `roles`, only the id and the target count: they may be renamed."""
    format, roles = format or Format(), roles or Roles()
    if roles.target is not None:
        schema = replace(schema, target=roles.target or None)
    if str(location).startswith(PREFIX):
        contents = read(location, format, progress)
    else:
        contents = _Reading(schema, location, format, progress).contents()
    check_known([roles.id, roles.target], set(contents.frame.columns))
    X, notes = _code(schema, contents, slice(None))
    y, on_target = schema.code_target(contents.frame) or (None, ())
    return NewRows(
        name=contents.name,
        contents=contents,
        rows=np.arange(len(X)),
        id=_id_column(schema, contents) if roles.id is None else roles.id,
        X=X,
        y=None if y is None or np.isnan(y).all() else y,
        surprises=(*contents.questions, *notes, *on_target),
        changes=contents.changes,
    )


def unlabelled_rows(schema: Schema, source: Source) -> NewRows:
    """Those of the open data that lack a target."""
    assert source.data.y is not None
    rows = source.rows[np.isnan(source.data.y)]
    X, notes = _code(schema, source.contents, rows)
    name = f"{source.name} (no {source.data.target})"
    return NewRows(
        name=name, contents=source.contents, rows=rows, id=source.settled.id or "", X=X, y=None, surprises=notes
    )


def _code(schema: Schema, contents: Contents, rows: np.ndarray | slice) -> Coded:
    if contents.pixels is None:
        return schema.code(contents.frame.iloc[rows])
    if schema.image_shape is None:
        raise InputError(f"The model was trained on a table, but {contents.name} holds images; choose a table.")
    if contents.image_shape != schema.image_shape:
        sizes = (" × ".join(map(str, shape or ())) for shape in (schema.image_shape, contents.image_shape))
        raise InputError("The model takes images of {}, but these are {}; scale them first.".format(*sizes))
    return schema.code_pixels(contents.pixels[rows])


def _id_column(schema: Schema, contents: Contents) -> str:
    """The one that named the training rows; or else one that the file declares or calls an id; or else none."""
    frame = contents.frame
    used = set(find_columns(list(schema.column_types), frame.columns))
    others = [name for position, name in enumerate(frame.columns) if position not in used]
    (saved,) = find_columns([schema.id], others)
    if saved is not None:
        return others[saved]
    named = (name for name in others if says_key(name) and frame[name].is_unique)
    return next(iter(contents.ids), None) or next(named, "")


class _Reading:
    """How a file is laid out is its own affair: its separator, header line, encoding and decimal mark are detected.

    What cells mean is the schema's: types, markers of missing values, the order of dates. Where the file leaves its
    layout in doubt, the training file's settles it.
    """

    def __init__(self, schema: Schema, location: str | Path, given: Format, progress: Progress) -> None:
        self.schema, self.location, self.given, self.progress = schema, location, given, progress
        self.types: dict[str, ColumnType] = schema.column_types

    def contents(self) -> Contents:
        contents = self._first_that_fits()
        settled = replace(self._overruled(self._settled(contents)), labels=contents.format.labels)
        return contents if settled == contents.format else self._read(settled)

    def _first_that_fits(self) -> Contents:
        """If none does, the likeliest layout's refusal stands."""
        refusals: list[InputError] = []
        for format in dict.fromkeys(map(self._overruled, self._layouts())):
            try:
                contents = self._read(format)
                if contents.pixels is None:
                    self.schema.positions(contents.frame.columns)
                if not (refusals and self._starts_with_names(contents)):
                    return contents
            except InputError as error:
                refusals.append(error)
        raise refusals[0]

    def _starts_with_names(self, contents: Contents) -> bool:
        """Whether a file that was taken to have no header has one after all: no number in its first row."""
        numbers = contents.frame.iloc[:1].select_dtypes("number")
        return contents.detected.header == 0 and not numbers.empty and bool(numbers.isna().all(axis=None))

    def _layouts(self) -> Iterator[Format]:
        saved = self.schema.format
        if self.schema.image_shape:
            yield Format()
            return
        usual = Format(
            date_order=self.schema.detected.date_order,
            missing=tuple(marker for marker in saved.missing if not _column_of(marker)),
            sheet=saved.sheet if saved.sheet and saved.sheet in sheets(self.location) else None,
            transpose=saved.transpose,
            samples=saved.samples,
            none_is_zero=self.schema.detected.none_is_zero,
            tie=saved.tie,
            date_parts=saved.date_parts,
        )
        yield usual
        # A few rows may be too few to show a header or a separator.
        yield replace(usual, header=self.schema.detected.header, separator=self.schema.detected.separator)
        if saved.transpose:
            yield replace(usual, samples=())
            yield replace(usual, transpose=False, samples=())

    def _overruled(self, format: Format) -> Format:
        return replace(format, **self.given.changed())

    def _settled(self, contents: Contents) -> Format:
        """Its format, with the saved choices that can be made only once its columns and its doubts are known."""
        saved, before, format, now = self.schema.format, self.schema.detected, contents.format, contents.detected
        in_doubt = saved.decimal or any(option("decimal") in question for question in contents.questions)
        if in_doubt and now.separator == before.separator and now.decimal != before.decimal:
            format = replace(format, decimal=before.decimal)
        code_pages = {now.encoding, before.encoding}
        if len(code_pages) == 2 and not any(page is None or page.startswith("utf") for page in code_pages):
            format = replace(format, encoding=before.encoding)
        own = [marker for marker in saved.missing if _column_of(marker) in self.types]
        columns = contents.frame.columns
        for marker, position in zip(own, find_columns(list(map(_column_of, own)), columns), strict=True):
            if position is not None:
                format = replace(format, missing=(*format.missing, f"{columns[position]}={marker.rpartition('=')[2]}"))
        return format

    def _read(self, format: Format) -> Contents:
        contents = read(self.location, format, self.progress, self.types, self.schema.image_shape)
        if self.schema.unnamed and contents.detected.header == 0:
            return self._by_position(contents, format)
        return contents

    def _by_position(self, contents: Contents, format: Format) -> Contents:
        """Columns without names must be the training file's, with or without its target."""
        width, expected = len(contents.types) - len(contents.labels), self.schema.unnamed
        names = [f"column_{position + 1}" for position in range(expected)]
        if width == expected:
            return contents
        others = [name for name in names if name != self.schema.target]
        if width != len(others):
            raise InputError(
                f"The model's columns have no names, so the new file must have the same {count(expected, 'column')} "
                f"in the same order, with or without the target; it has {width:,}."
            )
        moved = dict(zip(names, others, strict=False))
        types = {now: self.types[before] for now, before in moved.items() if before in self.types}
        contents = read(self.location, format, self.progress, types)
        return replace(contents, frame=contents.frame.rename(columns=moved))


def _column_of(marker: str) -> str:
    """Of a marker such as age=999. Empty for one that holds in all columns."""
    name = marker.rpartition("=")[0].strip()
    return name if any(map(str.isalnum, name)) else ""
