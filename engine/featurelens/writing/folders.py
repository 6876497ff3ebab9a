"""Exporting into a folder that may hold the user's own files, or those of an earlier export.

Each export leaves a record of its files' checksums. A file that still matches is ours to replace or remove.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from featurelens.base.errors import Clash, InputError
from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.data.contents import Contents
from featurelens.writing.files import STAGING, failing_clearly, make_folder, protect, replacing

RECORD = ".featurelens-export.json"

Write = Callable[[Path, Progress], None]


def fill_folder(write: Write, contents: Contents, folder: Path, progress: Progress, overwrite: bool = False) -> None:
    """Let `write` fill a folder of its own, and only then move its files in, so that a failure changes nothing."""
    make_folder(folder, contents)
    staging = folder / STAGING
    shutil.rmtree(staging, ignore_errors=True)  # that of an export that was killed
    with failing_clearly(folder):
        staging.mkdir()
    try:
        write(staging, progress)
        progress.check()
        with failing_clearly(folder):
            _move_in(staging, folder, contents, overwrite)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def refuse_clashes(folder: Path, names: Iterable[str], contents: Contents, overwrite: bool) -> None:
    """Refuse to write files of these names over others. Nothing allows writing over the data that is open."""
    taken = sorted(name for name in names if os.path.lexists(folder / name))
    for name in taken:
        protect((folder / name).resolve(), contents)
        if os.path.isdir(folder / name):
            raise InputError(f"{folder / name} is a folder, where a file has to go; choose another folder.")
    if taken and not overwrite and (foreign := sorted(set(taken) - _ours(folder).keys())):
        raise Clash(
            f"{folder.absolute()} holds {listing(foreign)}, which FeatureLens did not write or which changed since; "
            "choose another folder, or allow replacing (--overwrite)."
        )


def _move_in(staging: Path, folder: Path, contents: Contents, overwrite: bool) -> None:
    new = {path.relative_to(staging).as_posix(): _checksum(path) for path in staging.rglob("*") if path.is_file()}
    refuse_clashes(folder, new, contents, overwrite)
    old = _ours(folder)
    # Until the last file has moved, either version of each is ours.
    _record([*old.items(), *new.items()], folder, contents)
    for name in new:
        with failing_clearly(folder / name):
            (folder / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(folder / name)
    for name in old.keys() - new.keys():
        _remove_stale(folder, name, contents)
    _record(new.items(), folder, contents)


def _remove_stale(folder: Path, name: str, contents: Contents) -> None:
    path = folder / name
    try:
        protect(path.resolve(), contents)
    except InputError:  # an earlier export is now the data
        return
    with failing_clearly(path):
        path.unlink()
    if path.parent != folder:
        with suppress(OSError):  # it still holds files
            path.parent.rmdir()


def _ours(folder: Path) -> dict[str, str]:
    """The checksum of each recorded file that is still in the folder as we wrote it."""
    try:
        recorded = [(str(name), checksum) for name, checksum in json.loads((folder / RECORD).read_bytes())]
    except (OSError, ValueError, TypeError):
        return {}
    ours = {}
    for name, checksum in recorded:
        with suppress(OSError, ValueError):
            path = (folder / name).resolve()
            if path.is_relative_to(folder.resolve()) and path.is_file() and _checksum(path) == checksum:
                ours[name] = checksum
    return ours


def _record(files: Iterable[tuple[str, str]], folder: Path, contents: Contents) -> None:
    with replacing(folder / RECORD, contents) as file:
        file.write(json.dumps(sorted(files), indent=1).encode())


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
