"""Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.reading import limits
from featurelens.data.reading.formats.text import TextFile
from featurelens.data.reading.layout.body import gather
from featurelens.data.reading.layout.rows import Row
from featurelens.data.reading.table import Table, texts

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Commas and white space alike part the tokens, and % starts a comment.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
# Many programs write values with spaces and no quotes, so that commas alone part them.
_SPACED_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%][^,{{}}%]*")
_JAVA_DATE = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "'": "",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "EEE": "%a",
}

Lines = Iterator[tuple[int, str, list[str]]]  # the number, the text and the tokens of each


def is_arff(file: TextFile) -> bool:
    with file.open() as stream:
        first = next((line for line in map(str.strip, stream) if line and not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def read_arff(file: TextFile, progress: Progress) -> Table:
    table = Table(names=[], columns=[], found={"encoding": file.encoding})
    zeros = []  # what a sparse row leaves out: 0, or the first of an attribute's values
    date_patterns = {}
    with file.open() as stream:
        lines = _tokenize(stream, file, progress)
        for name, kind, details in _attributes(lines):
            if kind == "{":
                table.categorical.add(name)
            elif kind == "date" and details:
                date_patterns[len(table.names)] = details[0]
            table.names.append(name)
            zeros.append(details[0] if kind == "{" and details else "0")
        if not table.names:
            raise InputError("The ARFF file declares no attributes; export it again.")
        limits.check_table(file.lines - len(table.names), len(table.names))
        gather(_rows(lines, zeros, table), table)
    for position, pattern in date_patterns.items():
        table.columns[position] = _dates(table.columns[position], pattern, table.names[position])
    return table


def _tokenize(stream: Iterator[str], file: TextFile, progress: Progress) -> Lines:
    for number, line in enumerate(stream, 1):
        progress.report(min(number / file.lines, 1), "Reading")
        if tokens := _tokens(line, _TOKEN):
            yield number, line, tokens


def _tokens(line: str, pattern: re.Pattern[str]) -> list[str]:
    return [token.strip() for token in pattern.findall(line) if not token.startswith("%")]


def _attributes(lines: Lines) -> Iterator[tuple[str, str, list[str]]]:
    """The name and kind of each, and its values or date pattern. Stops after @data."""
    for _, _, tokens in lines:
        if tokens[0].lower() == "@data":
            return
        if tokens[0].lower() == "@attribute" and len(tokens) > 2:
            name, kind, *details = map(_unquoted, tokens[1:])
            if kind.lower() == "relational":
                raise InputError(f"The attribute {name} is relational, which is not supported; flatten it first.")
            yield name, kind.lower(), details


def _rows(lines: Lines, zeros: list[str], table: Table) -> Iterator[Row]:
    weighted = False
    for number, line, tokens in lines:
        if tokens[0] != "{" and len(tokens) > len(zeros) and line.count(",") >= len(zeros) - 1:
            tokens = _tokens(line, _SPACED_TOKEN)
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
            tokens, weighted = tokens[:-3], True
        values = [_unquoted(token) for token in tokens]
        yield Row(number, _dense(values[1:-1], zeros, number) if tokens[0] == "{" else values)
    if weighted:
        table.changes.append("The rows' weights were left out: every row counts once.")


def _dense(pairs: list[str], zeros: list[str], line: int) -> list[str]:
    cells = list(zeros)
    for position, value in zip(pairs[::2], pairs[1::2], strict=False):
        if not position.isdecimal() or int(position) >= len(cells):
            raise InputError(f"Line {line:,} has a value for attribute {position}, which is not declared.")
        cells[int(position)] = value
    return cells


def _dates(column: pa.ChunkedArray, pattern: str, name: str) -> pa.ChunkedArray:
    form = re.sub("|".join(_JAVA_DATE), lambda letters: _JAVA_DATE[letters[0]], pattern)
    try:
        return pa.chunked_array([pd.to_datetime([cell.strip("?") for cell in texts(column)], format=form)])
    except ValueError:
        raise InputError(f"The dates in {name} do not all follow {pattern}; correct the pattern.") from None


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token.startswith(("'", '"')) else token
