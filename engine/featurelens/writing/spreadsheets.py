"""Tables as CSV that a spreadsheet opens with every name and cell intact."""

import codecs
import csv
import io
import re
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks
from featurelens.base.waves import waves
from featurelens.data.contents import Contents
from featurelens.writing.files import replacing

# Text that a spreadsheet would run as a formula, unless it is a plain number or a lone sign.
FORMULA = r"^\s*[=+\-@]"
HARMLESS = r"^\s*[+\-]((\d+\.?\d*|\.\d+)([eE][+\-]?\d+)?)?\s*$"
CELLS_PER_BATCH = 500_000


def save_csv(frame: pd.DataFrame, path: Path, contents: Contents, progress: Progress) -> None:
    with replacing(path, contents) as file:
        write_for_excel(frame, file, progress)


def write_for_excel(frame: pd.DataFrame, file: BinaryIO, progress: Progress) -> None:
    file.write(codecs.BOM_UTF8)  # without it, Excel reads a local code page
    write_csv(frame, file, progress)


def write_csv(frame: pd.DataFrame, file: BinaryIO, progress: Progress) -> None:
    header = io.StringIO()
    names = [f"'{name}" if re.match(FORMULA, name) and not re.match(HARMLESS, name) else name for name in frame.columns]
    csv.writer(header).writerow(names)
    file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    columns = [_cells(column) for _, column in frame.items()]
    texts = [column for column in columns if column.type == pa.large_string()]
    quoted = any(pc.any(pc.match_substring_regex(column, '[",;\t\r\n]')).as_py() for column in texts)
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    table = pa.table(columns, names=names)

    def spell(rows: slice) -> pa.Buffer:
        batch = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table[rows], batch, options)
        return batch.getvalue()

    batches = blocks(len(frame), CELLS_PER_BATCH // len(names))
    for done, texts in waves(spell, batches):
        progress.report(done / len(batches), "Writing the table")
        file.writelines(texts)


def _cells(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype) and pd.api.types.is_numeric_dtype(column.cat.categories):
        return pa.array(column).dictionary_decode()
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    if column.dtype == object:
        column = column.map(lambda cell: " + ".join(cell) if isinstance(cell, list) else cell)
    text = pa.array(column.astype("str"), pa.large_string(), from_pandas=True)
    risky = pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)
