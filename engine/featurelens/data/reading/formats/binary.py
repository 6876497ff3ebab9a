"""Files that hold typed arrays: Parquet and NumPy's .npz."""

import math
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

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
    for field, column in zip(schema, pa.Table.from_batches(batches, schema).columns, strict=True):
        if pa.types.is_nested(field.type) or "binary" in str(field.type) or "extension" in str(field.type):
            unreadable.append(field.name)
            continue
        table.names.append(ROW_NAME if field.name == "__index_level_0__" else field.name)
        if pa.types.is_dictionary(field.type):
            table.categorical.add(field.name)
            column = column.cast(field.type.value_type)
        table.columns.append(column)
    if unreadable:
        table.notes.append(f"Left out {listing(unreadable)}: lists and binary values cannot be features.")
    return table


def read_npz(path: Path, progress: Progress) -> tuple[Table, np.ndarray | None, tuple[int, ...] | None]:
    """X and, if there is one, y. Where the rows of X are images, their pixels and shape come beside the table."""
    with zipfile.ZipFile(path) as archive:
        limits.check_memory(6 * sum(member.file_size for member in archive.infolist()))
    progress.report(0, "Reading")
    with np.load(path, allow_pickle=False) as arrays:
        keys = {key.lower(): key for key in arrays}
        if "x" not in keys:
            raise InputError(
                f"The file holds {listing(list(arrays))} but no X; save the rows as X and the target as y."
            )
        try:
            X, y = np.asarray(arrays[keys["x"]]), np.ravel(arrays[keys["y"]]) if "y" in keys else None
        except ValueError:
            raise InputError("X or y is damaged or holds Python objects; save plain numbers or text.") from None
    shape = _image_shape(X)
    if X.dtype.kind not in "biuf" or not X.size or (X.ndim != 2 and not shape):
        raise InputError(
            f"X holds {X.dtype} in the shape {X.shape}; it must hold numbers, a row or an image per sample."
        )
    if y is not None and (len(y) != len(X) or y.dtype.kind not in "biufUS"):
        raise InputError(
            f"y must hold one label for each of the {len(X):,} rows of X, and has {len(y):,} of {y.dtype}."
        )
    progress.report(0.7, "Reading")
    columns = {} if y is None else {"y": y.astype(str) if y.dtype.kind == "S" else y}
    if not shape:
        limits.check_table(*X.shape)
        columns = {f"x{j + 1}": column for j, column in enumerate(X.T)} | columns
    elif not np.isfinite([X.min(), X.max()]).all():
        raise InputError("The images in X hold missing or infinite values; replace them.")
    table = Table(names=list(columns), columns=[pa.chunked_array([column]) for column in columns.values()])
    if not shape:
        return table, None, None
    black, white = min(0.0, float(X.min())), 255.0 if X.dtype == np.uint8 else float(X.max())
    if X.ndim == 2:
        table.notes.append(
            f"The rows of X are bytes of square length, so they were read as {shape[0]} × {shape[1]} images."
        )
    return table, pixel_rows(X - black if black else X, white - black or 1), shape


def _image_shape(X: np.ndarray) -> tuple[int, ...] | None:
    if X.ndim == 2 and X.dtype == np.uint8 and (side := math.isqrt(X.shape[1])) >= 8 and side**2 == X.shape[1]:
        return side, side
    if X.ndim == 3 or (X.ndim == 4 and X.shape[3] in (1, 3)):
        return X.shape[1:] if X.shape[3:] == (3,) else X.shape[1:3]
    return None
