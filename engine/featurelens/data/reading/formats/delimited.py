"""Delimited text, split into cells. No cell is converted here.

Python's csv module defines the result. Arrow gives the same cells far faster, where each line is one whole row.
"""

import csv
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from typing import IO, Any

import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import parallel_map
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.formats.aligned import Alignment, find_alignment
from featurelens.data.reading.formats.text import TextFile
from featurelens.data.reading.layout.body import may_hold_other_tables, read_body
from featurelens.data.reading.layout.header import Layout, find_layout, take_head
from featurelens.data.reading.layout.rows import COMMENT, Row
from featurelens.data.reading.names import option
from featurelens.data.reading.table import Table

_NAMED = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "\\t": "\t"}
_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # a first line that Excel writes and obeys
_QUOTES = re.compile(
    r"""(?P<cell>(?<![^,;\t| \n])"(?:[^"\\]|\\.|"")*")  # a cell in quotes
    | " | (?<=\w)'(?=\w|\ \w)  # inches and apostrophes""",
    re.VERBOSE,
)
_FIRST_CELLS = re.compile(r"(?:[^,;\t|]*[,;\t|]){40}|.{0,2000}")
_PARTING_TAB = re.compile(r"[^,;|\s] *\t")
_SPACED_VALUES = re.compile(r"""[\d"] [-+.]?[\d"]|\d\.\d+ \S|\S -?\d*\.\d| \d+ """)

Dialect = dict[str, Any]  # as csv.reader takes it


def read_delimited(file: TextFile, format: Format, progress: Progress) -> Table:
    lines = _first_lines(file, format)
    dialect = _dialect(lines, format)
    alignment = find_alignment(_telling(lines)) if dialect["delimiter"] == " " else None
    with file.open() as stream:
        layout = find_layout(take_head(_rows(stream, dialect, alignment, file, progress), format), format)
    table, start = layout.table, layout.body[0].line
    limits.check_table(file.lines - start, len(table.names))
    if format.transpose:
        limits.check_table(len(table.names), file.lines - start)
    table.columns = [] if alignment else _split_regular(file, dialect, layout, progress)
    if not table.columns or may_hold_other_tables(layout):
        with file.open() as stream:
            read_body(_rows(stream, dialect, alignment, file, progress), layout, format)
    if alignment:
        sentences = table.notes if table.found["header"] else table.questions
        sentences.append("The columns were told apart by how they line up; check that each holds one thing.")
    separator = {"\t": "tab", " ": "space"}.get(dialect["delimiter"], dialect["delimiter"])
    table.found |= {"separator": separator, "encoding": file.encoding}
    if not format.encoding and not file.encoding.startswith("utf"):
        table.notes.append(f"The text was read as {file.encoding}; if letters look wrong, set {option('encoding')}.")
    return table


def _first_lines(file: TextFile, format: Format) -> list[str]:
    with file.open() as stream:
        return stream.read(1 << 20).split("\n")[max(0, (format.header or 0) - 1) :] or [""]


def _telling(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip() and not line.startswith(COMMENT)][:200] or lines[:1]


def _dialect(lines: list[str], format: Format) -> Dialect:
    sample = _sample(_telling(lines))
    if format.separator:
        delimiters = _NAMED.get(format.separator.lower(), format.separator)
        if len(delimiters) > 1 or not delimiters.isascii() or delimiters in '"\n\r\0':
            raise InputError(f"separator must be one plain character, tab or space, not {delimiters!r}.")
    elif (hint := _HINT.fullmatch(lines[0])) and hint[1].isascii():
        delimiters = hint[1]
    else:
        delimiters = _possible_delimiters(sample)
    found = clevercsv.Detector().detect(sample, delimiters=list(delimiters), method="consistency")
    return {
        "delimiter": (found and found.delimiter) or delimiters[0],
        "quotechar": "'" if found and found.quotechar == "'" else '"',
        "escapechar": "\\" if found and found.escapechar == "\\" else None,
        "skipinitialspace": True,
    }


def _possible_delimiters(sample: str) -> str:
    """No cell holds a tab, so tabs in every row part the cells, or pad them. Spaces alone would split New York."""
    rows = [row.rstrip() for row in sample.split("\n")]
    space = " " if _SPACED_VALUES.search(sample) else ""
    if not all(_PARTING_TAB.search(row) for row in rows):
        return ",;\t|" + space
    uneven_tabs = len({row.count("\t") for row in rows}) > 1
    return " " if uneven_tabs and len({len(row.split()) for row in rows}) == 1 else "\t" + space


def _sample(lines: list[str]) -> str:
    """The first cells of some rows. Padding and what stands in quotes say nothing about the dialect."""
    text = "\n".join(line[:20_000] for line in lines).replace("\0", "")
    text = _QUOTES.sub(lambda found: re.sub(r"[,;|'\s]", "_", found["cell"] or ""), text)
    rows = [re.sub(" +", " ", row.strip(" ")) for row in text.split("\n")[-30:]]  # the later, as titles come first
    return "\n".join(_FIRST_CELLS.findall(row)[0] for row in rows)


def _rows(
    stream: IO[str], dialect: Dialect, alignment: Alignment | None, file: TextFile, progress: Progress
) -> Iterator[Row]:
    spanned: list[str] = []  # the lines of the row that is being read

    def lines() -> Iterator[str]:
        for number, line in enumerate(stream):
            if number % 16 == 0:
                progress.report(min(number / file.lines, 1), "Reading")
            if number == 0 and _HINT.fullmatch(line):
                line = "\n"
            if dialect["delimiter"] == " " and not alignment:
                line = line.replace("\t", " ").strip() + "\n"
            spanned.append(line)
            yield line

    line = 1
    try:
        for cells in csv.reader(lines(), **dialect):
            if len(spanned) > 1:  # a quote that is never closed would swallow the rows after it
                next(csv.reader(spanned, strict=True, **dialect))
            yield Row(line, alignment.split(spanned[0].rstrip()) if alignment else cells)
            line += len(spanned)
            spanned.clear()
    except csv.Error:
        raise InputError(
            f"Line {line:,} has a quote that is not closed, or a cell of enormous length; "
            f"fix it, or set {option('separator')}."
        ) from None


def _split_regular(file: TextFile, dialect: Dialect, layout: Layout, progress: Progress) -> list[pa.ChunkedArray]:
    """The columns, split on all cores. None at all unless each line is one whole row."""
    names = [str(position) for position in range(len(layout.table.names))]
    size = min(max(1 << 22, 1000 * len(names)), 1 << 24)  # each block costs a little for every column
    convert = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
    )
    parse = pyarrow.csv.ParseOptions(
        delimiter=dialect["delimiter"],
        quote_char=dialect["quotechar"],
        escape_char=dialect["escapechar"] or False,
        invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
    )
    parts: dict[int, pa.Table] = {}
    places, lock = count(), threading.Lock()

    def split_next(blocks: Iterator[bytes]) -> None:
        with lock:
            place, block = next(places), next(blocks, b"")
        if not block:
            return
        progress.report(min(place * size / file.size, 1), "Reading")
        read = pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=min(len(block) + 1, 1 << 30))
        parts[place] = pyarrow.csv.read_csv(pa.BufferReader(block), read, parse, convert)
        _check_regular(block, parts[place], dialect)

    with closing(file.blocks(layout.body[0].line, size)) as blocks:
        try:
            parallel_map(split_next, [blocks] * (file.size // size + 1))
        except pa.ArrowInvalid:
            return []
    return pa.concat_tables(parts[place] for place in sorted(parts)).columns


def _check_regular(block: bytes, part: pa.Table, dialect: Dialect) -> None:
    """Arrow makes empty cells of padding, accepts an unclosed quote, and takes one after a space for text."""
    if dialect["delimiter"] == " " and (b"\t" in block or any(column.null_count for column in part.columns)):
        raise pa.ArrowInvalid("padded cells")
    quote = dialect["quotechar"]
    if quote.encode() not in block:
        return
    for chunk in (chunk for column in part.columns for chunk in column.chunks):
        text = chunk.buffers()[2].to_pybytes()  # all cells end to end, which is far quicker to search
        spaced = quote.encode() in text and pc.match_substring_regex(chunk, f"^ +{quote}").true_count
        if spaced or b"\n" in text or b"\r" in text:
            raise pa.ArrowInvalid("irregular quotes")
