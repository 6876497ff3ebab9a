"""Writing a file so that no failure can damage the old one, or the user's input."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from featurelens.base.errors import InputError
from featurelens.data.contents import Contents

STAGING = ".featurelens-export.part"  # where an export gathers its files, inside their folder


@contextmanager
def replacing(path: Path, contents: Contents | None) -> Iterator[BinaryIO]:
    """A file under a temporary name, which takes the place of `path` only once it is whole and on the disk."""
    path = path.resolve()
    if contents:
        protect(path, contents)
    temporary = path.with_name(f".{secrets.token_hex(4)}.part")
    try:
        with failing_clearly(path):
            with temporary.open("xb") as file:
                if path.exists():
                    temporary.chmod(path.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def make_folder(path: Path, contents: Contents) -> None:
    protect(path.resolve(), contents)
    with failing_clearly(path):
        path.mkdir(parents=True, exist_ok=True)


def protect(path: Path, contents: Contents) -> None:
    """Refuse the input itself, and any place in an image folder, where a figure would later be read as a sample."""
    for given in filter(None, [contents.location, contents.format.labels]):
        for place in (path, *path.parents):
            if _same_file(place, Path(given)):
                what = "the data that was opened" if place == path else "inside the folder of images that was opened"
                raise InputError(f"{path.name} is {what}; choose another name or folder.")


@contextmanager
def failing_clearly(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write there into a sentence with the remedy that suits it."""
    try:
        yield
    except OSError as error:
        remedy = "choose another name or folder"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "free some space, or choose another folder"
        elif isinstance(error, PermissionError) and os.path.isfile(path):  # which is how Windows reports a lock
            remedy = "close it if it is open in another program, such as Excel, or choose another name"
        meant = Path(*(part for part in path.parts if part != STAGING))
        raise InputError(f"Could not write {meant} ({error.strerror or error}); {remedy}.") from error


def _same_file(first: Path, second: Path) -> bool:
    try:
        one, other = os.stat(first), os.stat(second)
    except OSError:
        return False
    # Some network drives number every file 0.
    return os.path.samestat(one, other) if one.st_ino else first.resolve() == second.resolve()
