"""Image files as rows of pixels, all of one size and one mode."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
from PIL import Image, ImageOps, UnidentifiedImageError

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import parallel_map
from featurelens.base.words import count, listing
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.formats.folders import classes_by_folder, classes_by_name, labels_inside, list_files
from featurelens.data.reading.formats.pixels import pixel_rows
from featurelens.data.reading.table import Table

Image.MAX_IMAGE_PIXELS = None  # ours is checked on opening, and gives a sentence where Pillow's gives a warning

Value = TypeVar("Value")

_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "TIFF", "GIF", "WEBP")
_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".pbm", ".bmp", ".tif", ".tiff", ".gif", ".webp", ".heic")
_ORIENTATION = 0x0112
_USUAL_SIDE, _USUAL_VALUES = 256, 100_000_000  # the default size stays within both
# Pillow's decoders raise all of these on damaged files.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError, KeyError, OverflowError)


@dataclass(frozen=True)
class _Header:
    size: tuple[int, int]  # width and height, upright
    colored: bool
    deep: bool  # more than 8 bits
    frames: bool


def read_images(root: Path, format: Format, progress: Progress) -> tuple[Table, np.ndarray, tuple[int, ...]]:
    """A table of file and class, the pixels, and the shape of an image."""
    folder = _Folder(root, progress)
    headers = folder.each(folder.header, list_files(root, progress), 0, 0.15)
    if not headers:
        raise folder.refusal()
    colored = format.color == "rgb" or (not format.color and any(header.colored for header in headers.values()))
    shape = _shape(list(headers.values()), format.size, colored)
    limits.check_memory(9 * len(headers) * int(np.prod(shape)), "choose a smaller image size")
    images = np.zeros((len(headers), *shape), np.float32)
    places = {file: place for place, file in enumerate(headers)}
    clear = folder.each(lambda file: folder.decode(file, images[places[file]]), list(headers), 0.15, 0.95)
    if not clear:
        raise folder.refusal()
    if len(clear) < len(headers):
        images, headers = images[[places[file] for file in clear]], {file: headers[file] for file in clear}
    if colored and not format.color and all((image == image[..., :1]).all() for image in images):
        images = images[..., 0]  # grey pictures that were saved in colour
    _scale(images, np.array([header.deep for header in headers.values()]))

    table = _table(list(headers), format, labels_inside(root))
    if "class" not in table.names and (labels := format.labels or labels_inside(root)):
        folder.others = [file for file in folder.others if root / file != Path(labels)]
    table.found = {"size": max(shape[:2]), "color": "rgb" if images.ndim == 4 else "grey"}
    table.notes += _notes(list(headers.values()), shape, sum(clear.values())) + folder.notes()
    return table, pixel_rows(images), images.shape[1:]


class _Folder:
    """Works on files in parallel, and remembers those that fail."""

    def __init__(self, root: Path, progress: Progress) -> None:
        self.root, self.progress = root, progress
        self.failures: dict[str, str] = {}
        self.others: list[str] = []

    def each(self, work: Callable[[str], Value], files: list[str], start: float, end: float) -> dict[str, Value]:
        def attempt(place: int) -> Value | None:
            file = files[place]
            self.progress.report(start + (end - start) * place / len(files), f"Reading {count(len(files), 'file')}")
            try:
                return work(file)
            except UnidentifiedImageError:
                if file.lower().endswith(_SUFFIXES):
                    self.failures[file] = "not in a known image format"
                else:
                    self.others.append(file)
            except _DAMAGE as error:
                self.failures[file] = getattr(error, "strerror", None) or str(error)
            return None

        values = parallel_map(attempt, range(len(files)))
        return {file: value for file, value in zip(files, values, strict=True) if value is not None}

    def header(self, file: str) -> _Header:
        with Image.open(self.root / file, formats=_FORMATS) as image:
            width, height = image.size
            if width * height > limits.IMAGE_PIXELS:
                raise ValueError(f"{width:,} × {height:,} pixels is past the limit of {limits.IMAGE_PIXELS:,}")
            # Asking a PNG for tags that it lacks would decode it, and Pillow turns a TIFF's size by itself.
            turned = (
                "exif" in image.info and image.format != "TIFF" and image.getexif().get(_ORIENTATION) in range(5, 9)
            )
            deep = image.mode.startswith(("I", "F"))
            colored = not deep and image.mode not in ("1", "L", "LA")
            frames = image.format != "MPO" and getattr(image, "is_animated", False)
            return _Header((height, width) if turned else (width, height), colored, deep, frames)

    def decode(self, file: str, out: np.ndarray) -> bool:
        """Fit the image into the middle of `out`, in its own scale. Returns whether any of it was transparent."""
        height, width = out.shape[:2]
        # Given a path, Pillow maps a raw TIFF into memory and then turns it wrongly.
        with (self.root / file).open("rb") as stream, Image.open(stream, formats=_FORMATS) as opened:
            opened.draft(None, (2 * max(width, height),) * 2)  # a JPEG decodes faster at a fraction of its size
            if (area := opened.width * opened.height) > 10_000_000:
                limits.check_memory(16 * area, "scale the largest images down")
            image = ImageOps.exif_transpose(opened)
        transparent = False
        if image.mode.startswith(("I", "F")):
            image = Image.fromarray(np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0))
        else:
            if image.has_transparency_data:
                image = image.convert("RGBA")
                transparent = image.getchannel("A").getextrema() != (255, 255)
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
            image = image.convert("RGB" if out.ndim == 3 else "L")
        scale = min(width / image.width, height / image.height)
        size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
        values = np.asarray(image.resize(size, Image.Resampling.BILINEAR))
        left, top = (width - size[0]) // 2, (height - size[1]) // 2
        out[top : top + size[1], left : left + size[0]] = values if values.ndim == out.ndim else values[..., None]
        return transparent

    def notes(self) -> list[str]:
        notes = []
        if self.failures:
            reasons = [f"{file} ({reason})" for file, reason in sorted(self.failures.items())]
            notes.append(f"{count(len(reasons), 'image')} could not be read: {listing(reasons, 20)}.")
        if self.others:
            notes.append(f"Skipped {count(len(self.others), 'other file')}: {listing(sorted(self.others), 3)}.")
        return [_printable(note) for note in notes]

    def refusal(self) -> InputError:
        advice = "The folder has no images; choose one with PNG, JPEG, PGM, PPM, BMP, TIFF, GIF or WebP files."
        return InputError(self.notes()[0] if self.failures else advice)


def _shape(headers: list[_Header], side: int | None, colored: bool) -> tuple[int, ...]:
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
    black = min((float(images[place].min()) for place in np.flatnonzero(deep)), default=0)
    white = max((float(images[place].max()) for place in np.flatnonzero(deep)), default=0)
    black, white = min(black, 0), white if deep.all() or white <= 1 else max(white, 65535)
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


def _notes(headers: list[_Header], shape: tuple[int, ...], transparent: int) -> list[str]:
    notes = []
    if resized := sum(header.size != (shape[1], shape[0]) for header in headers):
        notes.append(
            f"Scaled {count(resized, 'image')} to fit {shape[1]} × {shape[0]} pixels, without stretching; "
            "any margin is black."
        )
    if transparent:
        notes.append(f"Transparent pixels in {count(transparent, 'image')} were put on white.")
    if deep := sum(header.deep for header in headers):
        notes.append(f"One scale of grey serves all {count(deep, 'image')} with more than 8 bits.")
    if frames := sum(header.frames for header in headers):
        notes.append(f"Only the first frame was read of {count(frames, 'file')} with several.")
    return notes


def _printable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return text.encode(errors="replace").decode()
