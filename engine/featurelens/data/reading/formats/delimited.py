"""Delimited text. Arrow parses regular files on all cores; Python's csv module takes the rest and names bad lines."""

import csv
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, count
from typing import IO, Any

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import parallel_map
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.formats.text import TextFile
from featurelens.data.reading.layout.header import Layout, find_layout, take_head
from featurelens.data.reading.layout.rows import COMMENT, Row
from featurelens.data.reading.names import option, says_id, unique_names
from featurelens.data.reading.table import Table, gather, is_text
from featurelens.data.reading.values.missing import MISSING_NUMBER
from featurelens.data.reading.values.numbers import CODE, EITHER_MARK, PLAIN, looks_like_number

_NAMED = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "\\t": "\t"}
_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # a first line that Excel writes and obeys
_NULLS = [space + marker for marker in MISSING_NUMBER for space in ("", " ")]

Dialect = dict[str, Any]  # as csv.reader takes it


def read_delimited(file: TextFile, format: Format, progress: Progress) -> Table:
    dialect = _dialect(file, format)
    with file.open() as stream:
        layout = find_layout(take_head(_rows(stream, dialect, file, progress), format), format)
    limits.check_table(file.lines - layout.body[0].line, len(layout.names))
    plain = _plain_columns(layout, format, dialect["delimiter"])
    columns = _parse_regular(file, dialect, layout, plain, progress)
    if columns is None and plain:
        columns = _parse_regular(file, dialect, layout, set(), progress)
    if columns is not None:
        table = Table.laid_out(layout, columns)
    else:
        with file.open() as stream:
            rows = _rows(stream, dialect, file, progress)
            table = gather((row for row in rows if row.line >= layout.body[0].line), layout)
    separator = {"\t": "tab", " ": "space"}.get(dialect["delimiter"], dialect["delimiter"])
    table.found |= {"separator": separator, "encoding": file.encoding}
    if not format.encoding and not file.encoding.startswith("utf"):
        table.notes.append(f"The text was read as {file.encoding}; if letters look wrong, set {option('encoding')}.")
    return table


def _dialect(file: TextFile, format: Format) -> Dialect:
    with file.open() as stream:
        lines = stream.read(1 << 20).split("\n")
    if re.match(r'\s*(<(\?xml|!doctype|html|table)|\[?\s*\{\s*")', "".join(lines[:3])[:200], re.IGNORECASE):
        raise InputError("This is HTML, XML or JSON, not a table of delimited text; save it as CSV.")
    hint = _HINT.fullmatch(lines[0])
    chosen = _NAMED.get((format.separator or "").lower(), format.separator) or (hint[1] if hint else "")
    if len(chosen) > 1 or not chosen.isascii() or chosen in ('"', "\n", "\r", "\0"):
        raise InputError(f"separator must be one plain character, tab or space, not {chosen!r}.")
    lines = lines[max(0, (format.header or 0) - 1) :]
    lines = [line[:1000] for line in lines if line.strip() and not line.startswith(COMMENT)][:60] or lines[:1]
    common = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lines) > len(lines)]
    spaced = 2 * sum(sum(map(looks_like_number, line.split()[:50])) > 1 for line in lines) >= len(lines)
    # A mark that the header lacks is a decimal comma, or a part of some text.
    common = [mark for mark in common if all(mark in line for line in lines)] or common + [" "] * spaced
    candidates = [chosen] if chosen else common or [","]
    found = clevercsv.Detector().detect("\n".join(lines[:20]).replace("\0", ""), delimiters=candidates)
    delimiter = found.delimiter if found and found.delimiter in candidates else candidates[0]
    quote = "'" if found and found.quotechar == "'" else '"'
    escape = "\\" if found and found.escapechar == "\\" else None
    return {"delimiter": delimiter, "quotechar": quote, "escapechar": escape, "skipinitialspace": True}


def _rows(stream: IO[str], dialect: Dialect, file: TextFile, progress: Progress) -> Iterator[Row]:
    spanned: list[str] = []

    def lines() -> Iterator[str]:
        for number, line in enumerate(stream):
            if number % 16 == 0:
                progress.report(number / file.lines, "Reading")
            if number == 0 and _HINT.fullmatch(line):
                line = "\n"
            spanned.append(line.strip() + "\n" if dialect["delimiter"] == " " else line)
            yield spanned[-1]

    line = 1
    try:
        for cells in csv.reader(lines(), **dialect):
            if len(spanned) > 1:  # a quote that is never closed would swallow the rows after it
                next(csv.reader(spanned, strict=True, **dialect))
            yield Row(line, cells)
            line += len(spanned)
            spanned.clear()
    except csv.Error:
        raise InputError(
            f"Line {line:,} has a quote that is not closed, or a cell of enormous length; "
            f"fix it, or set {option('separator')}."
        ) from None


def _plain_columns(layout: Layout, format: Format, delimiter: str) -> set[int]:
    """The columns whose first cells are numbers that lose nothing when Arrow converts them at once."""
    if format.decimal == "comma":
        return set()
    rows = [row.cells for row in layout.body if len(row.cells) == len(layout.names)]
    commas = delimiter != "," or any(re.search("[0-9],[0-9]", "\n".join(row)) for row in rows)
    cells = pc.utf8_trim_whitespace(pa.array(list(chain.from_iterable(rows)), pa.string()))

    def by_column(mask: pa.Array) -> np.ndarray:
        return np.array(mask).reshape(len(rows), len(layout.names))

    def matching(pattern: str) -> np.ndarray:
        return by_column(pc.match_substring_regex(cells, pattern))

    missing = by_column(pc.is_in(cells, pa.array(MISSING_NUMBER)))
    plain = (missing | (matching(PLAIN) & ~matching(CODE))).all(axis=0) & ~missing.all(axis=0)
    whole = (missing | ~by_column(pc.match_substring(cells, "."))).all(axis=0)
    if commas:
        plain &= whole | ~(missing | matching(EITHER_MARK)).all(axis=0)
    plain[0] &= ~whole[0]  # it may hold ids
    names = unique_names(layout.names, [])
    return {j for j in np.flatnonzero(plain).tolist() if not says_id(names[j]) and names[j] not in format.categorical}


def _parse_regular(
    file: TextFile, dialect: Dialect, layout: Layout, plain: set[int], progress: Progress
) -> list[pa.ChunkedArray] | None:
    """None unless each line is one whole row and the `plain` columns hold only numbers."""
    names = [str(position) for position in range(len(layout.names))]
    size = min(max(1 << 21, 250 * len(names)), 1 << 24)  # each block costs a little for every column
    types = {name: pa.float64() if position in plain else pa.string() for position, name in enumerate(names)}
    # Arrow indexes the markers for every column and tries them on every cell, so the rarer ones wait until needed.
    usual, every = (pyarrow.csv.ConvertOptions(column_types=types, null_values=n) for n in (["", "NA", "?"], _NULLS))
    parse = pyarrow.csv.ParseOptions(
        delimiter=dialect["delimiter"],
        quote_char=dialect["quotechar"],
        escape_char=dialect["escapechar"] or False,
        invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
    )
    limits.check_memory(file.size * 2 * (len(names) - len(plain)) // len(names))
    parts: dict[int, pa.Table] = {}
    places, lock = count(), threading.Lock()

    def parse_next(blocks: Iterator[bytes]) -> None:
        with lock:
            place, block = next(places), next(blocks, b"")
        if block:
            progress.report(min(place * size / file.size, 1), "Reading")
            read = pyarrow.csv.ReadOptions(
                use_threads=False, column_names=names, block_size=min(len(block) + 1, 1 << 30)
            )
            try:
                parts[place] = pyarrow.csv.read_csv(pa.BufferReader(block), read, parse, usual)
            except pa.ArrowInvalid:
                parts[place] = pyarrow.csv.read_csv(pa.BufferReader(block), read, parse, every)
            if dialect["quotechar"].encode() in block:
                _check_quotes(parts[place], dialect["quotechar"])

    with closing(file.blocks(layout.body[0].line, size)) as blocks:
        try:
            parallel_map(parse_next, [blocks] * (file.size // size + 1))
        except pa.ArrowInvalid:
            return None
    return pa.concat_tables(parts[place] for place in sorted(parts)).columns


def _check_quotes(part: pa.Table, quote: str) -> None:
    """Arrow accepts a quote that is never closed, and takes one that follows a space for text."""
    for chunk in (chunk for column in part.columns if is_text(column) for chunk in column.chunks):
        text = chunk.buffers()[2].to_pybytes()  # all cells end to end, which is far quicker to search
        spaced = f" {quote}".encode() in text and pc.match_substring_regex(chunk, f"^ +{quote}").true_count
        if spaced or b"\n" in text or b"\r" in text:
            raise pa.ArrowInvalid("irregular quotes")
