"""From a path to contents: which reader a file needs, and the steps that all of them share."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Contents, Format
from featurelens.data.reading.formats.arff import is_arff, read_arff
from featurelens.data.reading.formats.binary import read_npz, read_parquet
from featurelens.data.reading.formats.delimited import read_delimited
from featurelens.data.reading.formats.folders import labels_inside
from featurelens.data.reading.formats.images import read_images
from featurelens.data.reading.formats.text import survey
from featurelens.data.reading.formats.workbooks import read_workbook, sheet_names
from featurelens.data.reading.layout.labels import join_labels
from featurelens.data.reading.layout.transposing import transpose
from featurelens.data.reading.limits import TALL
from featurelens.data.reading.names import check_known, option, unique_names
from featurelens.data.reading.table import Table, drop_other_rows
from featurelens.data.reading.values.columns import Typed, type_columns

Kind = Literal["folder", "workbook", "parquet", "npz", "text"]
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


def read_path(path: Path, format: Format, progress: Progress) -> Contents:
    with _explained(path):
        return _read(path, format, progress)


def _read(path: Path, format: Format, progress: Progress) -> Contents:
    pixels = image_shape = None
    reading = progress.part(0, 0.75)
    kind = _kind(path)
    if format.labels:
        format = replace(format, labels=_locate(format.labels, path))
    if format.skip and not format.transpose:
        raise InputError(f"Without features in rows, leave {option('skip')} empty and ignore the columns (--ignore).")
    if kind == "folder":
        table, pixels, image_shape = read_images(path, format, progress.part(0, 0.98))
    elif kind == "npz":
        table, pixels, image_shape = read_npz(path, reading)
    else:
        table = _read_table(path, format, reading)
    if format.transpose and pixels is None:
        transpose(table, format.skip, progress)
    rows = table.n_rows if pixels is None else len(pixels)
    inside = labels_inside(path) if kind == "folder" and "class" not in table.names else None
    labels = Path(format.labels) if format.labels else inside
    added = join_labels(table, _read_labels(labels, progress), rows, kind == "folder") if labels else []
    unnamed = {position for position, name in enumerate(table.names) if not name.strip()}
    table.names = unique_names(table.names, table.notes)
    check_known(format.numeric + format.categorical, set(table.names))

    files = table.columns[0] if kind == "folder" else None
    typed = type_columns(table, format, progress.part(0.75 if pixels is None else 0.98, 1))
    if files is not None:
        typed[0] = Typed("text", pd.array(files, dtype="str"))
    table.columns.clear()
    pa.default_memory_pool().release_unused()
    # Stray separators at the ends of lines make columns that have neither a name nor a value.
    kept = [j for j, column in enumerate(typed) if j not in unnamed or not pd.isna(column.values).all()]
    # A copy joins the columns into a few blocks, which makes all later work on a wide table quicker.
    frame = pd.DataFrame({table.names[j]: typed[j].values for j in kept}, pd.RangeIndex(rows), copy=rows <= TALL)
    return Contents(
        name=path.name or str(path),
        location=str(path),
        frame=frame,
        types=tuple(typed[j].type for j in kept),
        pixels=pixels,
        image_shape=image_shape,
        labels=tuple(table.names[j] for j in added if j in kept),
        format=format,
        detected=replace(format, **table.found, labels=str(labels) if labels else None),
        notes=tuple(table.notes),
        questions=tuple(table.questions),
    )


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
    return "workbook" if start == b"\xd0\xcf\x11\xe0" else "parquet" if start == b"PAR1" else "text"


def _read_table(path: Path, format: Format, progress: Progress) -> Table:
    kind = _kind(path)
    if kind == "parquet":
        table = read_parquet(path, progress)
    elif kind == "workbook":
        table = read_workbook(path, format, progress)
    else:
        file = survey(path, format, progress)
        table = read_arff(file, progress) if is_arff(file) else read_delimited(file, format, progress)
    drop_other_rows(table)
    if not table.n_rows:
        raise InputError("The file has no rows of data; export it again.")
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
