"""Columns of plain numbers, converted many at a time: a wide table cannot afford a step for each."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.data.reading.limits import TALL
from featurelens.data.reading.names import says_id
from featurelens.data.reading.table import Table, is_text
from featurelens.data.reading.values.missing import Markers
from featurelens.data.reading.values.numbers import CODE, PLAIN

_EXACT = 2**53  # floats hold whole numbers up to here
_FLOAT, _TEXT = pa.float64(), pa.large_string()


def convert_wide_text(table: Table, positions: list[int], markers: Markers, progress: Progress) -> None:
    """Where there are many text columns, turn those that hold only plain numbers into floats."""
    texts = [j for j in positions if is_text(table.columns[j]) and not says_id(table.names[j])]
    rows = table.n_rows
    for part in blocks(len(texts), min(1000, 1_000_000 // rows)) if len(texts) > 200 else ():
        progress.check()
        cells = pa.concat_arrays([chunk for j in texts[part] for chunk in table.columns[j].cast(_TEXT).chunks])
        cells = markers.among_numbers(cells)
        plain = pc.and_not(pc.match_substring_regex(cells, PLAIN), pc.match_substring_regex(cells, CODE))
        values = pc.if_else(plain, cells, None).cast(_FLOAT)
        numbers, others = (np.array(mask.fill_null(False)).reshape(-1, rows) for mask in (plain, pc.invert(plain)))
        for place in np.flatnonzero(numbers.any(axis=1) & ~others.any(axis=1)):
            table.columns[texts[part.start + place]] = pa.chunked_array([values.slice(place * rows, rows)])


def typed_numbers(
    table: Table, positions: list[int], markers: Markers, progress: Progress
) -> Iterator[tuple[int, np.ndarray, bool]]:
    """For each of these columns that `fits_floats`: its position, its values, and whether it starts with fractions."""
    columns = [table.columns[j] for j in positions]
    matrix = np.empty((len(columns), table.n_rows))

    def fill(part: slice) -> None:
        floats = [column if column.type == _FLOAT else column.cast(_FLOAT, safe=False) for column in columns[part]]
        if table.n_rows > TALL:  # whole chunks copy far quicker than a batch turns into a tensor
            for target, column in zip(matrix[part], floats, strict=True):
                progress.check()
                markers.blank(np.concatenate([chunk.to_numpy(False) for chunk in column.chunks], out=target))
            return
        start = 0
        for batch in pa.table(floats, names=[""] * len(floats)).to_batches(500_000 // len(floats)):
            progress.check()
            target = matrix[part, start : start + len(batch)]
            target[:] = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
            markers.blank(target)
            start += len(batch)

    parallel_map(fill, blocks(len(columns), min(1000, (len(columns) + 1) // 2)))
    fractional = np.count_nonzero(matrix[:, :100] % 1 > 0, axis=1)
    values = list(matrix)
    for part in blocks(len(matrix), 500_000 // max(table.n_rows, 1)):
        if not fractional[part].all():
            for place in part.start + np.flatnonzero(_are_whole(matrix[part])):
                values[place] = matrix[place].astype(np.int64)
    return zip(positions, values, (fractional > 0).tolist(), strict=True)


def narrowed(values: np.ndarray) -> np.ndarray:
    """Whole numbers as integers, so that they are shown and exported without a fraction."""
    return values.astype(np.int64) if _are_whole(values) else values


def _are_whole(values: np.ndarray) -> Any:
    return (values == np.rint(values)).all(axis=-1) & (np.maximum(values.max(-1), -values.min(-1)) < _EXACT)


def fits_floats(column: pa.ChunkedArray) -> bool:
    if pa.types.is_integer(column.type):
        return all(abs(end or 0) < _EXACT for end in pc.min_max(column).as_py().values())
    return pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
