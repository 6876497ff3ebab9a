"""A run as one JSON object, which is what `--json` prints."""

import json
from dataclasses import asdict
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks
from featurelens.base.waves import waves
from featurelens.presenting.lookup import present
from featurelens.presenting.remarks import remarks
from featurelens.runs.running import Run

CELLS_PER_BATCH = 50_000
_ENCODER = json.JSONEncoder(default=str)  # for dates


def write_json(run: Run, file: BinaryIO, progress: Progress) -> None:
    presentation = present(run)
    head = {
        "method": run.method.id(),
        "settings": asdict(run.resolved),
        "seconds": run.seconds,
        "notes": [*remarks(run.source).ranked, *run.notes],
        "summary": presentation.summary(),
    }
    write_document(head, presentation.table(), file, progress)


def write_document(head: dict[str, Any], frame: pd.DataFrame, file: BinaryIO, progress: Progress) -> None:
    """The table comes last, a row to a line and a few rows at a time: it can hold millions of numbers."""
    file.write(json.dumps(head, allow_nan=False).removesuffix("}").encode() + b', "table": [\n')
    separator = b""
    batches = blocks(len(frame), max(CELLS_PER_BATCH // frame.shape[1], 200))
    for done, texts in waves(lambda rows: _objects(frame.iloc[rows]), batches):
        progress.report(done / len(batches), "Writing the table")
        file.write(separator + b",\n".join(texts))
        separator = b",\n"
    file.write(b"\n]}\n")


def _objects(frame: pd.DataFrame) -> bytes:
    pieces = []
    for position, (name, column) in enumerate(frame.items()):
        pieces += [f"{', ' if position else '{'}{json.dumps(name)}: ", _values(column)]
    return ",\n".join(pc.binary_join_element_wise(*pieces, "}", "").to_pylist()).encode()


def _values(column: pd.Series) -> pa.Array:
    """Each cell as JSON, which has no NaN or infinity. Arrow spells numbers ten times as fast as Python."""
    if isinstance(column.dtype, pd.CategoricalDtype):  # each value is spelled once
        codes = column.cat.codes.to_numpy()
        return _values(pd.Series(column.cat.categories)).take(pa.array(codes, mask=codes < 0)).fill_null("null")
    if not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "if":
        cells = column.astype(object).where(column.notna(), None).tolist()
        return pa.array(map(_ENCODER.encode, cells), pa.string())
    numbers = column.to_numpy()
    texts = pa.array(numbers, mask=~np.isfinite(numbers)).cast(pa.string())
    if column.dtype.kind == "f" and (numbers == np.rint(numbers)).any():
        texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+)$", r"\1.0")
    return texts.fill_null("null")
