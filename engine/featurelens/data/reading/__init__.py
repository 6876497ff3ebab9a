"""Files to sources: `read` gives what a file holds, and `assign` gives its columns their roles."""

import os
from collections.abc import Mapping
from pathlib import Path

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.data.contents import ColumnType, Contents, Format
from featurelens.data.reading.description import describe
from featurelens.data.reading.files import Expected, first_lines, read_path, sheets
from featurelens.data.reading.roles.assignment import GUESSED, assign, reassign
from featurelens.data.reading.samples import PREFIX, read_sample
from featurelens.data.source import Roles, Source

__all__ = ["assign", "describe", "first_lines", "open_source", "read", "reassign", "sheets"]

DETECTED = Format()


def read(
    location: str | Path,
    format: Format = DETECTED,
    progress: Progress | None = None,
    types: Mapping[str, ColumnType] | None = None,
    image_shape: tuple[int, ...] | None = None,
) -> Contents:
    """`location` is a table, a folder of images or sample:NAME.

    `types` and `image_shape` are what a model expects. Columns that `types` names, in any letter case, get that type
    without a guess; cells that do not fit it are missing, and a row of missing cells is still a row. Images are fitted
    to `image_shape`, and `location` may then be a single image.
    """
    if str(location).startswith(PREFIX):
        if changed := format.changed():
            raise InputError(f"A sample is opened as it is; leave out {listing(list(changed))}.")
        return read_sample(str(location).removeprefix(PREFIX))
    path = Path(os.path.abspath(os.path.expanduser(location)))
    return read_path(path, format, Expected(types or {}, image_shape), progress or Progress())


def open_source(
    location: str | Path, format: Format = DETECTED, roles: Roles = GUESSED, progress: Progress | None = None
) -> Source:
    progress = progress or Progress()
    contents = read(location, format, progress.part(0, 0.9))
    progress.report(0.9, "Checking the columns")
    return assign(contents, roles, progress)
