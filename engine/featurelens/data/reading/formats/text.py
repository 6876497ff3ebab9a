"""A file of text, perhaps packed: its encoding, its size and its lines."""

import bz2
import codecs
import gzip
import io
import lzma
import math
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import chardet

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.names import option

# Left to choose among all encodings, chardet errs more often on short tables.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932", "gb18030")
_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, rb"BZh[1-9]1AY": bz2.open, b"\xfd7zXZ": lzma.open}
_BLOCK = 1 << 18
_COUNTED = 8 * _BLOCK  # lines and cells are counted this far
_LONGEST_LINE = 100 * limits.COLUMNS


@dataclass(frozen=True)
class TextFile:
    """`size` is in unpacked bytes. `lines` is an estimate."""

    path: Path
    encoding: str
    size: int
    lines: int

    @contextmanager
    def open(self, errors: str = "strict", newline: str | None = None) -> Iterator[IO[str]]:
        """By default every kind of line end reads as a newline."""
        try:
            with _unpacked(self.path) as stream:
                yield io.TextIOWrapper(stream, self.encoding, errors, newline)
        except UnicodeError:
            raise InputError(
                f"Part of the file is not {self.encoding} text; set {option('encoding')}, or save it as UTF-8."
            ) from None

    def blocks(self, first_line: int, size: int) -> Generator[bytes, None, None]:
        """Whole lines in UTF-8, about `size` bytes at a time. What is UTF-8 already is passed on unchecked."""
        with self.open(newline="") as text:
            start = sum(len(text.readline().encode()) for _ in range(first_line - 1))
            if self.encoding != "utf-8":
                yield from iter(lambda: (text.read(size) + text.readline()).encode(), b"")
                return
        with _unpacked(self.path) as stream:
            stream.seek(start)
            yield from iter(lambda: stream.read(size) + stream.readline(), b"")


def survey(path: Path, format: Format, progress: Progress, most: float = math.inf) -> TextFile:
    """Pass over the file, or its first `most` bytes, without keeping it."""
    size = ends = separators = lines = line_start = 0
    evidence = b""
    with _unpacked(path) as stream:
        while size < most and (block := stream.read(_BLOCK)):
            progress.check()
            if not evidence or (evidence.isascii() and not block.isascii()):
                evidence = block  # plain ASCII says nothing about the encoding
            if size < _COUNTED:
                ends += max(block.count(b"\n"), block.count(b"\r"))
                separators += max(map(block.count, b",;\t"))
            size += len(block)
            line_start = size if b"\n" in block or b"\r" in block else line_start
            if size - line_start > _LONGEST_LINE:
                raise InputError(f"A line is longer than {_LONGEST_LINE:,} characters; this is not a table.")
            lines, cells = (round(counted * max(1, size / _COUNTED)) for counted in (ends, separators))
            limits.check_file(size, lines, cells)
    encoding = _checked(format.encoding) if format.encoding else _detect(evidence)
    return TextFile(path, encoding, size, lines + 1)


def _detect(evidence: bytes) -> str:
    if b"\0" not in evidence and not evidence.startswith(b"%PDF"):  # rows of digits would drown the few accents
        cells = () if evidence.isascii() else re.split(rb"[\r\n\t,;]", evidence)
        evidence = b" ".join(cell for cell in cells if not cell.isascii())
    found = chardet.detect(evidence, max_bytes=_BLOCK, include_encodings=_ENCODINGS, compat_names=False)
    if not found["encoding"] or evidence.startswith(b"%PDF"):
        kind = (
            "PDF"
            if evidence.startswith(b"%PDF")
            else str(found["mime_type"]).replace("application/octet-stream", "binary")
        )
        raise InputError(f"This is a {kind} file, not a table; open delimited text, a workbook or a folder of images.")
    return found["encoding"].replace("ascii", "utf-8")


def _checked(encoding: str) -> str:
    try:
        b"a".decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding {encoding!r}; try utf-8, utf-16 or cp1252.") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(path.open("rb"))
        start = stream.read(8)
        stream.seek(0)
        if start.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            members = [item for item in archive.infolist() if item.file_size and "__MACOSX" not in item.filename]
            if len(members) != 1 or members[0].flag_bits & 1:
                raise InputError(
                    "This archive is empty, or has several files or a password; unpack it and open what it holds."
                )
            stream = stack.enter_context(archive.open(members[0]))
        for magic, unpack in _PACKERS.items():
            if re.match(magic, start):
                stream = stack.enter_context(unpack(stream))
        yield stream
