"""Files to sources: `read` gives what a file holds, and `assign` gives its columns their roles."""

import os
from pathlib import Path

from engine.errors import InputError
from engine.progress import Progress
from engine.reading.assignment import GUESSED, assign
from engine.reading.description import describe
from engine.reading.files import first_lines, read_path, sheets
from engine.reading.samples import PREFIX, read_sample
from engine.source import Contents, Format, Roles, Source
from engine.words import listing

__all__ = ["assign", "describe", "first_lines", "open_source", "read", "sheets"]

DETECTED = Format()


def read(location: str | Path, format: Format = DETECTED, progress: Progress | None = None) -> Contents:
    """`location` is a table, a folder of images or sample:NAME."""
    if str(location).startswith(PREFIX):
        if changed := format.changed():
            raise InputError(f"A sample is opened as it is; leave out {listing(list(changed))}.")
        return read_sample(str(location).removeprefix(PREFIX))
    return read_path(Path(os.path.abspath(os.path.expanduser(location))), format, progress or Progress())


def open_source(
    location: str | Path, format: Format = DETECTED, roles: Roles = GUESSED, progress: Progress | None = None
) -> Source:
    progress = progress or Progress()
    contents = read(location, format, progress.part(0, 0.9))
    progress.report(0.9, "Checking the columns")
    return assign(contents, roles, progress)
