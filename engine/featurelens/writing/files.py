"""Writing a file so that no failure can damage the old one, or the user's input."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from featurelens.base.errors import InputError
from featurelens.data.contents import Contents


@contextmanager
def replacing(path: Path, contents: Contents) -> Iterator[BinaryIO]:
    """A file under a temporary name, which takes the place of `path` only once it is whole and on the disk."""
    path = path.resolve()
    protect(path, contents)
    temporary = path.with_name(f".{secrets.token_hex(4)}.part")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                temporary.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise _refusal(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def make_folder(path: Path, contents: Contents) -> None:
    protect(path.resolve(), contents)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _refusal(path, error) from error


def protect(path: Path, contents: Contents) -> None:
    """Refuse the input itself, and any place in an image folder, where a figure would later be read as a sample."""
    for given in filter(None, [contents.location, contents.format.labels]):
        for place in (path, *path.parents):
            if os.path.exists(given) and os.path.exists(place) and place.samefile(given):
                what = "the data that was opened" if place == path else "inside the folder of images that was opened"
                raise InputError(f"{path.name} is {what}; choose another name or folder.")


def _refusal(path: Path, error: OSError) -> InputError:
    return InputError(f"Could not write {path} ({error.strerror or error}); choose another folder or free some space.")
