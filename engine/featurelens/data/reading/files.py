"""From a path to contents: which reader a file needs, and the steps that all of them share."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import ColumnType, Contents, Format
from featurelens.data.reading.formats.arff import is_arff, read_arff
from featurelens.data.reading.formats.binary import read_npz, read_parquet
from featurelens.data.reading.formats.delimited import read_delimited
from featurelens.data.reading.formats.folders import SUFFIXES, labels_inside
from featurelens.data.reading.formats.images import read_images
from featurelens.data.reading.formats.text import survey
from featurelens.data.reading.formats.workbooks import read_workbook, sheet_names
from featurelens.data.reading.layout.body import drop_other_rows, skip_rows
from featurelens.data.reading.layout.header import NO_ROWS
from featurelens.data.reading.layout.labels import join_labels
from featurelens.data.reading.layout.oddities import questions_on_shape
from featurelens.data.reading.layout.transposing import transpose
from featurelens.data.reading.names import check_known, option, unique_names
from featurelens.data.reading.table import Table
from featurelens.data.reading.values.cells import Typed
from featurelens.data.reading.values.columns import type_columns
from featurelens.data.reading.values.derived import with_derived
from featurelens.data.reading.values.frames import frame_of

Kind = Literal["folder", "workbook", "parquet", "npz", "text"]
_SIGNATURES: dict[bytes, Kind] = {b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}
_DAMAGE = (
    EOFError,
    UnicodeError,
    NotImplementedError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    CalamineError,
    pa.ArrowException,
)


class Expected(NamedTuple):
    """What a model expects of a file; nothing, when a file is opened for itself."""

    types: Mapping[str, ColumnType]
    image_shape: tuple[int, ...] | None


def read_path(path: Path, format: Format, expected: Expected, progress: Progress) -> Contents:
    types = expected.types
    with _explained(path):
        if format.labels:
            format = replace(format, labels=_locate(format.labels, path))
        if format.samples and not format.transpose:
            raise InputError(f"Turn on {option('transpose')}, or leave {option('samples')} empty.")
        table, pixels, image_shape = _read_cells(path, format, expected, progress)
        rows = table.n_rows if pixels is None else len(pixels)
        labels = _add_labels(table, path, format, rows, progress)
        for_model = bool(types)
        if path.is_dir():
            types = {**types, "file": "text"}
        columns = _typed_columns(table, format, types, progress.part(0.75 if pixels is None else 0.98, 1))
        columns = with_derived(columns, format, for_model, table.changes)
        frame = frame_of(columns, rows)
        if pixels is None and rows:
            table.questions += questions_on_shape(columns, format, has_labels=bool(labels))
    return Contents(
        name=path.name or str(path),
        location=str(path),
        frame=frame,
        types=tuple(column.type for column in columns.values()),
        pixels=pixels,
        image_shape=image_shape,
        target=table.target if table.target in columns else None,
        labels=tuple(table.names[position] for position in labels if table.names[position] in columns),
        ids=tuple(name for name in table.ids if name in columns),
        format=format,
        detected=replace(format, **table.found),
        changes=tuple(table.changes),
        notes=tuple(table.notes),
        questions=tuple(table.questions),
    )


def _read_cells(
    path: Path, format: Format, expected: Expected, progress: Progress
) -> tuple[Table, np.ndarray | None, tuple[int, ...] | None]:
    """A table with a sample in each row; and, for images, their pixels and shape."""
    kind = _kind(path)
    if kind == "folder" or (expected.image_shape and path.suffix.lower() in SUFFIXES):
        return read_images(path, format, progress.part(0, 0.98), expected.image_shape)
    if kind == "npz":
        table, pixels, image_shape = read_npz(path, progress.part(0, 0.75))
        if pixels is not None:
            return table, pixels, image_shape
    else:
        table = _read_table(path, format, progress.part(0, 0.75), keep_missing=bool(expected.types))
    if format.transpose:
        transpose(table, format, progress)
    elif format.skip:
        skip_rows(table, format.skip)
    return table, None, None


def _add_labels(table: Table, path: Path, format: Format, rows: int, progress: Progress) -> range:
    """Add those of the labels file, or else what the file itself says about its samples. Returns their positions."""
    first = len(table.names)
    labels = Path(format.labels) if format.labels else None
    if not labels and path.is_dir() and "class" not in table.names:
        labels = labels_inside(path)
    if labels:
        join_labels(table, _read_labels(labels, progress), rows, are_files=path.is_dir())
        table.found["labels"] = str(labels)
    elif format.transpose:
        table.names += table.descriptions
        table.columns += [pa.chunked_array([cells], pa.string()) for cells in table.descriptions.values()]
    return range(first, len(table.names))


def _typed_columns(
    table: Table, format: Format, types: Mapping[str, ColumnType], progress: Progress
) -> dict[str, Typed]:
    unnamed = [position for position, name in enumerate(table.names) if not name.strip()]
    table.names = unique_names(table.names, table.notes)
    check_known(format.numeric + format.categorical + format.dates, set(table.names))
    any_case = {name.casefold(): type for name, type in types.items()}
    types = {name: type for name in table.names if (type := types.get(name) or any_case.get(name.casefold()))}
    columns = dict(zip(table.names, type_columns(table, format, types, progress), strict=True))
    table.columns.clear()
    pa.default_memory_pool().release_unused()
    # Stray separators at the ends of lines make columns that have neither a name nor a value.
    for name in (table.names[position] for position in unnamed):
        if pd.isna(columns[name].values).all():
            del columns[name]
    return columns


def sheets(path: str | Path) -> list[str]:
    """The sheets of a workbook. Empty for anything else."""
    try:
        with _explained(path := Path(path)):
            return sheet_names(path) if _kind(path) == "workbook" else []
    except InputError:
        return []


def first_lines(path: str | Path, format: Format, n: int) -> list[str]:
    """The start of a text file as it was written, long lines cut short. Empty for anything else."""
    try:
        with _explained(path := Path(path)):
            if _kind(path) != "text":
                return []
            with survey(path, format, Progress(), most=1 << 20).open(errors="replace") as stream:
                return [line[:2000].rstrip("\n") for line in islice(stream, n)]
    except InputError:
        return []


def _kind(path: Path) -> Kind:
    """By what the file holds, whatever its extension."""
    if path.is_dir():
        return "folder"
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device; save the data to a file first.")
    with path.open("rb") as stream:
        start = stream.read(4)
    if start == b"PK\x03\x04":
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
        if any(member.startswith("xl/") or member == "content.xml" for member in members):
            return "workbook"
        if members and all(member.endswith(".npy") for member in members):
            return "npz"
    return _SIGNATURES.get(start, "text")


def _read_table(path: Path, format: Format, progress: Progress, keep_missing: bool = False) -> Table:
    kind = _kind(path)
    if kind == "parquet":
        table = read_parquet(path, progress)
    elif kind == "workbook":
        table = read_workbook(path, format, progress)
    else:
        file = survey(path, format, progress)
        table = read_arff(file, progress) if is_arff(file) else read_delimited(file, format, progress)
    drop_other_rows(table, keep_missing)
    if not table.n_rows:
        raise InputError(NO_ROWS)
    return table


def _locate(labels: str, data: Path) -> str:
    """The absolute path of a labels file, which may be given from the working folder or from the data's."""
    given = os.path.expanduser(labels)
    beside = (data if data.is_dir() else data.parent) / given
    return os.path.abspath(beside if not os.path.exists(given) and os.path.exists(beside) else given)


def _read_labels(path: Path, progress: Progress) -> Table:
    with _explained(path):
        try:
            return _read_table(path, Format(header=0), progress.part(0.75, 0.75))
        except InputError as error:
            raise InputError(f"In the labels file {path.name}: {error}") from None


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file or folder {path}; check the path.") from None
    except MemoryError:
        raise InputError(f"There is not enough memory for {path.name}; close other programs or open a part.") from None
    except (OSError, *_DAMAGE) as error:
        reason = " ".join((getattr(error, "strerror", None) or str(error)).split()).rstrip(".")
        raise InputError(f"{path.name} cannot be read ({reason}); check that it is whole and not locked.") from None
