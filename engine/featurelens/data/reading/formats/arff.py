"""Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.reading import limits
from featurelens.data.reading.formats.text import TextFile
from featurelens.data.reading.layout.header import Layout
from featurelens.data.reading.layout.rows import Row
from featurelens.data.reading.table import Table, gather

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_SPARSE_VALUE = re.compile(rf"([0-9]+)\s+({_QUOTED}|[^,}}]*)")


def is_arff(file: TextFile) -> bool:
    with file.open() as stream:
        first = next((line for line in map(str.strip, stream) if line and not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def read_arff(file: TextFile, progress: Progress) -> Table:
    names, nominal = [], set()
    zeros = []  # what a sparse row leaves out: 0, or the first of an attribute's values
    with file.open() as stream:
        lines = ((n, line) for n, line in enumerate(map(str.strip, stream), 1) if line and not line.startswith("%"))
        for _, line in lines:
            if line.lower().startswith("@data"):
                break
            if attribute := _ATTRIBUTE.match(line):
                name, kind = _unquoted(attribute[1]), attribute[2]
                if kind.lower().startswith("relational"):
                    raise InputError(f"The attribute {name} is relational, which is not supported; flatten it first.")
                names.append(name)
                zeros.append(_values(kind.strip("{}"))[0] if kind.startswith("{") else "0")
                nominal |= {name} if kind.startswith("{") else set()
        if not names:
            raise InputError("The ARFF file declares no attributes; export it again.")
        limits.check_table(file.lines - len(names), len(names))
        table = gather(_rows(lines, zeros, file, progress), Layout(names, 0, []))
    table.found, table.categorical = {"encoding": file.encoding}, nominal
    return table


def _rows(lines: Iterator[tuple[int, str]], zeros: list[str], file: TextFile, progress: Progress) -> Iterator[Row]:
    for number, line in lines:
        progress.report(number / file.lines, "Reading")
        if not line.startswith("{"):
            yield Row(number, _values(line))
            continue
        cells = list(zeros)
        for position, value in _SPARSE_VALUE.findall(line):
            if int(position) >= len(cells):
                raise InputError(f"Line {number:,} has a value for attribute {position}, which is not declared.")
            cells[int(position)] = _unquoted(value)
        yield Row(number, cells)


def _values(line: str) -> list[str]:
    return [_unquoted(value) for value in _VALUE.findall(" " + line)]


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value.startswith(("'", '"')) else value.strip()
