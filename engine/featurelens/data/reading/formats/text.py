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
import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.names import option

# Left to choose among all encodings, chardet errs more often on short tables.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932", "gb18030")
_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, rb"BZh[1-9]1AY": bz2.open, b"\xfd7zXZ": lzma.open}
# How files start that would otherwise be taken for delimited text, or be called nothing better than binary.
_OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "an image",
    rb"\$FL[23]": "an SPSS",
    rb"<stata_dta>|[n-s][\x01\x02]\x01\0": "a Stata",
    rb"\0{12}\xc2\xea|HEADER RECORD\*{7}LIB": "a SAS",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB",
    rb"\x89HDF\r\n": "an HDF5",
    rb"SQLite format": "an SQLite",
    rb"ARROW1\0": "a Feather",
    rb"\x93NUMPY": "a NumPy .npy",
    rb"%%MatrixMarket": "a MatrixMarket",
    rb"(#.*\n)*[-+\d.,]+( +qid:\d+)?([ \t]+\d+:[-+\d.e]+){2,}\s": "a LIBSVM",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "an HTML or XML",
    rb'(\xef\xbb\xbf)?\s*\[?\s*\{\s*"': "a JSON",
}
_ADVICE = "save a table as CSV, or open a workbook or a folder of images"
_BLOCK = 1 << 20
_LONGEST_LINE = 100 * limits.COLUMNS


@dataclass(frozen=True)
class TextFile:
    """`size` is in unpacked bytes."""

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
                while block := text.read(size):
                    yield (block + text.readline()).encode()
                return
        with _unpacked(self.path) as stream:
            stream.seek(start)
            while data := stream.read(size):
                yield data + stream.readline()


def survey(path: Path, format: Format, progress: Progress, most: float = math.inf) -> TextFile:
    """Pass over the file, or its first `most` bytes, without keeping it."""
    size = lines = line_start = 0
    sample = b""
    with _unpacked(path) as stream:
        while size < most and (block := stream.read(_BLOCK)):
            progress.check()
            if size == 0:
                _refuse_other_formats(block)
            sample = sample or _telling_part(block)
            size += len(block)
            limits.check_file(size)
            if size % (256 * _BLOCK) == 0:  # its cells will take as much, and asking takes a millisecond
                limits.check_memory(size)
            line_end = b"\n" if b"\n" in block else b"\r"
            if line_end in block:
                lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(line_end)))
                line_start = size
            elif size - line_start > _LONGEST_LINE:
                raise InputError(f"A line is longer than {_LONGEST_LINE:,} characters; this is not a table.")
    encoding = _checked(format.encoding) if format.encoding else _detect(sample)
    return TextFile(path, encoding, size, lines + 1)


def _telling_part(block: bytes) -> bytes:
    """The first line that is not ASCII, which reads the same in every encoding. UTF-16 has no lines of bytes."""
    if b"\0" in block:
        return block
    return b"" if block.isascii() else next(line for line in block.splitlines() if not line.isascii())


def _refuse_other_formats(start: bytes) -> None:
    for signature, name in _OTHER_FORMATS.items():
        if re.match(signature, start[:4096]):
            raise InputError(f"This is {name} file, which is not read; {_ADVICE}.")


def _detect(sample: bytes) -> str:
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    if not found["encoding"]:
        raise InputError(f"This is a binary file, not a table; {_ADVICE}.")
    return found["encoding"]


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
