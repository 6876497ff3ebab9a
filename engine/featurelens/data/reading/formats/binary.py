"""Files that hold typed arrays: Parquet and NumPy's .npz."""

import math
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from numpy.lib import format as npy

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.data.reading import limits
from featurelens.data.reading.formats.pixels import pixel_rows
from featurelens.data.reading.names import ROW_NAME
from featurelens.data.reading.table import Table


def read_parquet(path: Path, progress: Progress) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        rows, schema = file.metadata.num_rows, file.schema_arrow
        limits.check_table(rows, len(schema))
        limits.check_memory(sum(file.metadata.row_group(g).total_byte_size for g in range(file.num_row_groups)))
        batches, done = [], 0
        for batch in file.iter_batches():
            progress.report(done / max(rows, 1), "Reading")
            batch.validate(full=True)
            batches.append(batch)
            done += len(batch)
    table, unreadable = Table(names=[], columns=[]), []
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    for field, column in zip(schema, pa.Table.from_batches(batches, schema).columns, strict=True):
        if pa.types.is_nested(field.type) or "binary" in str(field.type) or "extension" in str(field.type):
            unreadable.append(field.name)
            continue
        table.names.append(ROW_NAME if field.name == "__index_level_0__" else field.name)
        if field.name in index and not pa.types.is_temporal(field.type):
            table.ids.append(table.names[-1])
        if pa.types.is_dictionary(field.type):
            table.categorical.add(field.name)
            column = column.cast(field.type.value_type)
        table.columns.append(column)
    if unreadable:
        table.changes.append(f"Left out {listing(unreadable)}: lists and binary values cannot be features.")
    return table


def read_npz(path: Path, progress: Progress) -> tuple[Table, np.ndarray | None, tuple[int, ...] | None]:
    """X and, if there is one, y. Where the rows of X are images, their pixels and shape come beside the table."""
    progress.report(0, "Reading")
    X, y = _load_arrays(path)
    shape = _image_shape(X)
    if X.dtype.kind not in "biuf" or not X.size or (X.ndim != 2 and not shape):
        raise InputError(
            f"X holds {X.dtype} in the shape {X.shape}; it must hold numbers, a row or an image per sample."
        )
    progress.report(0.7, "Reading")
    names = [] if shape else [f"x{j + 1}" for j in range(X.shape[1])]
    table = Table(names=names, columns=[pa.chunked_array([X[:, j]]) for j in range(len(names))])
    if y is not None:
        table.names.append("y")
        table.columns.append(_labels(y, len(X)))
    if not shape:
        return table, None, None
    if X.ndim == 2:
        table.notes.append(
            f"The rows of X are bytes of square length, so they were read as {shape[0]} × {shape[1]} images."
        )
    return table, _pixels(X), shape


def _load_arrays(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    try:
        _check_size(path)
        with np.load(path, allow_pickle=False) as arrays:
            keys = {key.lower(): key for key in arrays}
            if "x" in keys:
                return np.asarray(arrays[keys["x"]]), np.ravel(arrays[keys["y"]]) if "y" in keys else None
    except ValueError:
        raise InputError("X or y is damaged or holds Python objects; save plain numbers or text.") from None
    raise InputError(f"The file holds {listing(list(keys.values()))} but no X; save the rows as X and the target as y.")


def _check_size(path: Path) -> None:
    """By the header of X, before its values are loaded."""
    with zipfile.ZipFile(path) as archive:
        limits.check_memory(6 * sum(member.file_size for member in archive.infolist()))
        for name in {"X.npy", "x.npy"}.intersection(archive.namelist()):
            with archive.open(name) as member:
                is_first_version = npy.read_magic(member) == (1, 0)
                read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
                shape, _, dtype = read_header(member)
            if len(shape) == 2 and not _holds_square_images(shape[1], dtype):
                limits.check_table(*shape)


def _labels(y: np.ndarray, rows: int) -> pa.ChunkedArray:
    if len(y) != rows or y.dtype.kind not in "biufUS":
        raise InputError(f"y must hold one label for each of the {rows:,} rows of X, and has {len(y):,} of {y.dtype}.")
    return pa.chunked_array([y.astype(str) if y.dtype.kind == "S" else y])


def _pixels(X: np.ndarray) -> np.ndarray:
    if not np.isfinite([X.min(), X.max()]).all():
        raise InputError("The images in X hold missing or infinite values; replace them.")
    black = min(0.0, float(X.min()))
    white = 255.0 if X.dtype == np.uint8 else float(X.max())
    return pixel_rows(X - black if black else X, white - black or 1)


def _holds_square_images(columns: int, dtype: np.dtype) -> bool:
    side = math.isqrt(columns)
    return dtype == np.uint8 and side >= 8 and side**2 == columns


def _image_shape(X: np.ndarray) -> tuple[int, ...] | None:
    if X.ndim == 2 and _holds_square_images(X.shape[1], X.dtype):
        side = math.isqrt(X.shape[1])
        return side, side
    if X.ndim == 3 or (X.ndim == 4 and X.shape[3] in (1, 3)):
        return X.shape[1:] if X.shape[3:] == (3,) else X.shape[1:3]
    return None
