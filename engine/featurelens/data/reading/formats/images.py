"""Image files as rows of pixels, all of one size and one mode."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
from PIL import Image, UnidentifiedImageError

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import parallel_map
from featurelens.base.words import count, listing
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.formats.decoding import Header, decode_into, read_header
from featurelens.data.reading.formats.folders import (
    SUFFIXES,
    classes_by_folder,
    classes_by_name,
    labels_inside,
    list_files,
)
from featurelens.data.reading.formats.pixels import pixel_rows
from featurelens.data.reading.table import Table

Value = TypeVar("Value")

DECODING_BUDGET = 400_000_000  # bytes, for all the images that are being decoded at one time
_USUAL_SIDE, _USUAL_VALUES = 256, 100_000_000  # the default size stays within both
# Pillow's decoders raise all of these on damaged files.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError, KeyError, OverflowError)


def read_images(
    root: Path, format: Format, progress: Progress, fixed: tuple[int, ...] | None = None
) -> tuple[Table, np.ndarray, tuple[int, ...]]:
    """A table of file and class, the pixels, and the shape of an image, which may be `fixed` in advance."""
    folder = _Folder(root, progress)
    # Pillow warns of sizes that are within our own limit, which is checked on opening.
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        headers = folder.headers()
        colored = format.color == "rgb" or (not format.color and any(header.colored for header in headers.values()))
        shape = fixed or _shape(list(headers.values()), format.size, colored)
        limits.check_memory(9 * len(headers) * int(np.prod(shape)), "choose a smaller image size")
        images, transparent = folder.decode(headers, shape)
    read = [headers[file] for file in transparent]
    if colored and not (format.color or fixed):
        images = _grey_if_it_is(images)
    _scale(images, np.array([header.deep for header in read]))

    labels = Path(format.labels) if format.labels else labels_inside(root)
    table = _table(list(transparent), format, labels)
    if "class" not in table.names:
        folder.others = [file for file in folder.others if root / file != labels]
    table.found = {"size": max(shape[:2]), "color": "rgb" if images.ndim == 4 else "grey"}
    table.changes += folder.losses() + _changes(read, shape, sum(transparent.values()))
    if deep := sum(header.deep for header in read):
        table.notes.append(f"One scale serves all {count(deep, 'image')} with more than 8 bits.")
    if folder.others:
        others = f"Skipped {count(len(folder.others), 'other file')}: {listing(sorted(folder.others), 3)}."
        table.notes.append(_printable(others))
    return table, pixel_rows(images), images.shape[1:]


def _grey_if_it_is(images: np.ndarray) -> np.ndarray:
    """Grey pictures are often saved in colour."""
    return images[..., 0] if all((image == image[..., :1]).all() for image in images) else images


class _Folder:
    """Works on files in parallel, and remembers those that fail."""

    def __init__(self, root: Path, progress: Progress) -> None:
        """`root` may also be a single image."""
        self.root, self.progress = root if root.is_dir() else root.parent, progress
        self.files, self.unreadable = list_files(root, progress) if root.is_dir() else ([root.name], {})
        self.failures: dict[str, str] = {}
        self.others: list[str] = []

    def headers(self) -> dict[str, Header]:
        return self._each(lambda file: read_header(self.root / file), dict.fromkeys(self.files, 0), 0, 0.15)

    def decode(self, headers: dict[str, Header], shape: tuple[int, ...]) -> tuple[np.ndarray, dict[str, bool]]:
        """The images that could be decoded, and for each of their files whether it was partly transparent."""
        images = np.zeros((len(headers), *shape), np.float32)
        places = {file: place for place, file in enumerate(headers)}
        needs = {file: header.decoding_bytes(max(shape[:2])) for file, header in headers.items()}

        def decode(file: str) -> bool:
            if needs[file] > DECODING_BUDGET / 4:
                limits.check_memory(needs[file], "scale the largest images down")
            return decode_into(images[places[file]], self.root / file)

        transparent = self._each(decode, needs, 0.15, 0.95)
        return images if len(transparent) == len(headers) else images[[places[f] for f in transparent]], transparent

    def _each(self, work: Callable[[str], Value], needs: dict[str, int], start: float, end: float) -> dict[str, Value]:
        """`work` on each file, where it succeeds. `needs` has the bytes of memory that it takes for each."""
        values: dict[str, Value] = {}
        steps = iter(np.linspace(start, end, len(needs)).tolist())

        def attempt(files: list[str]) -> None:
            for file in files:
                self.progress.report(next(steps), f"Reading {count(len(needs), 'file')}")
                try:
                    values[file] = work(file)
                except UnidentifiedImageError:
                    if file.lower().endswith(SUFFIXES):
                        self.failures[file] = "not in a known image format"
                    else:
                        self.others.append(file)
                except _DAMAGE as error:
                    self.failures[file] = getattr(error, "strerror", None) or str(error)

        for queues in _rounds(needs):
            parallel_map(attempt, queues)
        if not values:
            advice = "The folder has no images; choose one with PNG, JPEG, PGM, PPM, BMP, TIFF, GIF or WebP files."
            raise InputError(" ".join(self.losses()) or advice)
        return {file: values[file] for file in needs if file in values}

    def losses(self) -> list[str]:
        sentences = []
        for noun, failures in (("folder", self.unreadable), ("image", self.failures)):
            if reasons := [f"{name} ({reason})" for name, reason in sorted(failures.items())]:
                sentences.append(_printable(f"{count(len(reasons), noun)} could not be read: {listing(reasons, 20)}."))
        return sentences


def _rounds(needs: dict[str, int]) -> Iterator[list[list[str]]]:
    """For each class of size, queues of its files: as many as can be worked on side by side within the budget."""
    by_size: dict[int, list[str]] = {}
    for file, need in needs.items():
        by_size.setdefault(need.bit_length(), []).append(file)
    for files in by_size.values():
        room = DECODING_BUDGET // max(1, *(needs[file] for file in files))
        queues = min(max(room, 1), len(files))
        yield [files[first::queues] for first in range(queues)]


def _shape(headers: list[Header], side: int | None, colored: bool) -> tuple[int, ...]:
    """The proportions are those of the most frequent size, or of the middle one among equally frequent sizes."""
    times = Counter(header.size for header in headers)
    most = max(times.values())
    usual = sorted((size for size in times if times[size] == most), key=lambda size: (size[0] / size[1], size))
    width, height = usual[len(usual) // 2]
    if side:
        scale = side / max(width, height)
    else:
        values = len(headers) * width * height * (3 if colored else 1)
        scale = min(1, _USUAL_SIDE / max(width, height), (_USUAL_VALUES / values) ** 0.5)
    return (max(1, round(height * scale)), max(1, round(width * scale)), *([3] if colored else []))


def _scale(images: np.ndarray, deep: np.ndarray) -> None:
    """To 0 to 1, in place. Deep images share one scale; cameras seldom fill 16 bits, so it ends at their brightest."""
    black = min([0, *(float(images[place].min()) for place in np.flatnonzero(deep))])
    white = max((float(images[place].max()) for place in np.flatnonzero(deep)), default=0)
    if white > 1 and not deep.all():  # beside images of 8 bits, which keep their full scale
        white = max(white, 65535)
    for image, is_deep in zip(images, deep, strict=True):
        image[:] = (image - black) / (white - black or 1) if is_deep else image / 255


def _table(files: list[str], format: Format, labels: Path | None) -> Table:
    files = [_printable(file) for file in files]
    table = Table(names=["file"], columns=[pa.chunked_array([files])])
    if format.labels:
        return table
    if classes := classes_by_folder(files) or (None if labels else classes_by_name(files, table.notes)):
        table.names.append("class")
        table.columns.append(pa.chunked_array([classes]))
        table.categorical.add("class")
    return table


def _changes(headers: list[Header], shape: tuple[int, ...], transparent: int) -> list[str]:
    notes = []
    if resized := sum(header.size != (shape[1], shape[0]) for header in headers):
        notes.append(
            f"Scaled {count(resized, 'image')} to fit {shape[1]} × {shape[0]} pixels, without stretching; "
            "any margin is black."
        )
    if transparent:
        notes.append(f"Transparent pixels in {count(transparent, 'image')} were put on white.")
    if frames := sum(header.frames for header in headers):
        notes.append(f"Only the first frame was read of {count(frames, 'file')} with several.")
    return notes


def _printable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return text.encode(errors="replace").decode()
