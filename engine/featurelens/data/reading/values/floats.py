"""Columns of plain numbers, converted many at a time: a wide table cannot afford a step for each.

This only saves time. It takes a column where reading it cell by cell would give the same, and leaves the rest.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.data.reading.table import is_text
from featurelens.data.reading.values.cells import SPACE, Typed
from featurelens.data.reading.values.missing import NONE, Markers
from featurelens.data.reading.values.numbers import PLAIN

_LONGEST = 1e15  # floats lose digits of whole numbers not far beyond this
_BATCH = 200_000  # cells
_NONE = pa.array(sorted(NONE))


def read_plain_columns(columns: list[pa.ChunkedArray], markers: Markers, progress: Progress) -> list[Typed | None]:
    """Each column of text or numbers; None if it needs a closer look. Those of floats are rows of one matrix."""
    matrix = np.empty((len(columns), len(columns[0]) if columns else 0))

    def read(batch: slice) -> list[Typed | None]:
        target = matrix[batch]
        found: list[Typed | None] = [None] * len(target)
        plain = _fill(target, columns[batch], markers, progress)
        if not plain.any():
            return found
        largest = np.maximum(np.fmax.reduce(target, axis=1), -np.fmin.reduce(target, axis=1))
        plain &= largest < _LONGEST  # and not NaN, which is a column without numbers
        whole = _whole(markers.blank(target))
        for row in np.flatnonzero(plain & whole).tolist():
            found[row] = Typed("numeric", target[row].astype(np.int64))
        for row in np.flatnonzero(plain & ~whole).tolist():
            found[row] = Typed("numeric", target[row], place=(matrix, batch.start + row))
        return found

    return [typed for batch in parallel_map(read, _batches(columns)) for typed in batch]


def narrowed(values: np.ndarray) -> np.ndarray:
    """Whole numbers as integers, so that they are shown and exported without a fraction."""
    return values.astype(np.int64) if _whole(values) else values


def _whole(values: np.ndarray) -> Any:
    """Along the last axis. The first few values spare most columns the rest."""
    likely = (values[..., :20] == np.rint(values[..., :20])).all(axis=-1)
    if not likely.any():
        return likely
    return (values == np.rint(values)).all(axis=-1) & (np.abs(values).max(axis=-1) < 2**53)


def _batches(columns: list[pa.ChunkedArray]) -> Iterator[slice]:
    """Runs of columns of one type."""
    start = 0
    for _, run in groupby(column.type for column in columns):
        length = len(list(run))
        for part in blocks(length, _BATCH // max(len(columns[0]), 1)):
            yield slice(start + part.start, start + part.stop)
        start += length


def _fill(target: np.ndarray, columns: list[pa.ChunkedArray], markers: Markers, progress: Progress) -> np.ndarray:
    """Write each column into its row of the target, and return which were plain."""
    chunks = [chunk for column in columns for chunk in column.chunks if len(chunk)]
    if len(columns) > 1:
        chunks = [pa.concat_arrays(chunks)]
    elif len(chunks[0]) > 100:  # a cast that fails is slow, so a column of words should fail on a few
        chunks[:1] = chunks[0][:100], chunks[0][100:]
    plain = np.ones(len(columns), bool)
    start = 0
    for chunk in chunks:
        progress.check()
        values, odd = _convert(chunk, len(columns), markers)
        plain &= ~odd
        if not plain.any():
            break
        target[:, start : start + values.shape[1]] = values
        start += values.shape[1]
    return plain


def _convert(cells: pa.Array, width: int, markers: Markers) -> tuple[np.ndarray, np.ndarray]:
    """The values of `width` columns that lie end to end, one in each row; and which columns have a cell that is odd."""

    def anywhere(mask: pa.Array) -> Any:
        return np.array(mask.fill_null(False)).reshape(width, -1).any(axis=1)

    odd = np.zeros(width, bool)
    numbers = _cast(cells)
    if numbers is None:
        cells = pc.utf8_trim(cells, SPACE)
        odd |= anywhere(pc.is_in(cells, _NONE))
        cells = pc.if_else(pc.is_in(cells, markers.numbers), None, cells)
        numbers = _cast(cells)
    if numbers is None:
        is_plain = pc.match_substring_regex(cells, PLAIN)
        odd |= anywhere(pc.invert(is_plain))
        numbers = pc.if_else(is_plain, cells, None).cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False).reshape(width, -1)
    with np.errstate(invalid="ignore"):
        may_be_codes = is_text(cells) and not (values[:, :20] % 1 > 0).any(axis=1).all()
    if may_be_codes:  # a leading zero sorts before 1
        odd |= anywhere(pc.and_(pc.less(cells, "1"), pc.greater_equal(numbers, 1.0)))
    return values, odd


def _cast(cells: pa.Array) -> pa.Array | None:
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.float64(), safe=False)
    return None
