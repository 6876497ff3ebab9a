"""One image file as numbers."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps

from featurelens.data.reading import limits

_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "TIFF", "GIF", "WEBP")
_ORIENTATION, _BITS_PER_SAMPLE = 0x0112, 0x0102
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # as Pillow turns colour into grey
_BYTES_PER_PIXEL = 24  # at the peak: as decoded, upright, and put on white


@dataclass(frozen=True)
class Header:
    size: tuple[int, int]  # width and height, upright
    colored: bool
    deep: bool  # more than 8 bits
    frames: bool
    scalable: bool  # a baseline JPEG, which can be decoded at down to an eighth of its size

    def decoding_bytes(self, side: int) -> int:
        """About the most memory that `decode_into` takes, where the result has this longer side."""
        fits = min(self.size) // (2 * side) if self.scalable else 1
        reduction = max(factor for factor in (1, 2, 4, 8) if factor <= max(fits, 1))
        return _BYTES_PER_PIXEL * self.size[0] * self.size[1] // reduction**2


def read_header(path: Path) -> Header:
    with _opened(path) as image:
        width, height = image.size
        if width * height > limits.IMAGE_PIXELS:
            raise ValueError(f"{width:,} × {height:,} pixels is past the limit of {limits.IMAGE_PIXELS:,}")
        # Asking a PNG for tags that it lacks would decode it, and Pillow turns a TIFF's size by itself.
        turned = "exif" in image.info and image.format != "TIFF" and image.getexif().get(_ORIENTATION) in range(5, 9)
        return Header(
            size=(height, width) if turned else (width, height),
            colored=not _is_deep_grey(image) and image.mode not in ("1", "L", "LA"),
            deep=_is_deep_grey(image) or _is_deep_color(image),
            frames=image.format != "MPO" and getattr(image, "is_animated", False),
            scalable=image.format in ("JPEG", "MPO") and not image.info.get("progressive"),
        )


def decode_into(out: np.ndarray, path: Path) -> bool:
    """Fit the image into the middle of `out`, in its own scale. Returns whether any of it was transparent."""
    height, width = out.shape[:2]
    transparent = False
    with _opened(path) as image:
        if _is_deep_color(image):
            colors = _deep_colors(path, width, height)
            values = colors if out.ndim == 3 else colors @ _LUMA
        elif _is_deep_grey(image):
            levels = np.asarray(ImageOps.exif_transpose(image), np.float32)
            values = _fitted(Image.fromarray(np.nan_to_num(levels, posinf=0, neginf=0)), width, height)
        else:
            image.draft(None, (2 * max(width, height),) * 2)  # a JPEG decodes faster at a fraction of its size
            opaque, transparent = _on_white(ImageOps.exif_transpose(image))
            values = _fitted(opaque.convert("RGB" if out.ndim == 3 else "L"), width, height)
    rows, columns = values.shape[:2]
    top, left = (height - rows) // 2, (width - columns) // 2
    out[top : top + rows, left : left + columns] = values if values.ndim == out.ndim else values[..., None]
    return transparent


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    try:
        # Given a path, Pillow maps a raw TIFF into memory and then turns it wrongly.
        with path.open("rb") as stream, Image.open(stream, formats=_FORMATS) as image:
            yield image
    except Image.DecompressionBombError:
        raise ValueError(f"past the limit of {limits.IMAGE_PIXELS:,} pixels") from None


def _on_white(image: Image.Image) -> tuple[Image.Image, bool]:
    """Also whether any of it was transparent."""
    if not image.has_transparency_data:
        return image, False
    image = image.convert("RGBA")
    transparent = image.getchannel("A").getextrema() != (255, 255)
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image), transparent


def _fitted(image: Image.Image, width: int, height: int) -> np.ndarray:
    scale = min(width / image.width, height / image.height)
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR))


def _is_deep_grey(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _is_deep_color(image: ImageFile.ImageFile) -> bool:
    """Whether it has 16 bits a channel, of which Pillow would keep the upper 8."""
    if image.mode not in ("RGB", "RGBA", "CMYK") or not image.tile:
        return False
    if image.format == "TIFF":
        return 16 in np.ravel(image.getexif().get(_BITS_PER_SAMPLE, 8))
    codec, _, _, arguments = image.tile[0]
    if codec == "ppm":
        return bool(_as_tuple(arguments)[-1] > 255)
    return image.format == "PNG" and ";16" in _as_tuple(arguments)[0]


def _deep_colors(path: Path, width: int, height: int) -> np.ndarray:
    """Pillow has no mode for them, so the file is decoded twice: for the upper byte of each value, and the lower."""
    upper, lower = (_one_byte(path, swapped) for swapped in (False, True))
    channels = (upper[..., channel] * np.float32(256) + lower[..., channel] for channel in range(3))
    return np.dstack([_fitted(Image.fromarray(channel), width, height) for channel in channels])


def _one_byte(path: Path, swapped: bool) -> np.ndarray:
    """Told the wrong byte order, Pillow keeps the lower byte."""
    with _opened(path) as image:
        for place, tile in enumerate(image.tile):
            codec, (layout, *others) = tile.codec_name, _as_tuple(tile.args)
            if codec == "ppm":  # its decoder rounds to 8 bits
                codec, layout, others = "raw", "RGB;16B", []
            channels, _, order = layout.partition(";16")
            if channels not in ("RGB", "RGBA", "RGBX") or not order:
                raise ValueError("16 bits a channel in a layout that cannot be read; save it as plain RGB or grey")
            big_endian = order == "B" or (order == "N" and sys.byteorder == "big")
            layout = f"{channels};16{'L' if big_endian == swapped else 'B'}"
            image.tile[place] = tile._replace(codec_name=codec, args=(layout, *others))
        return np.asarray(ImageOps.exif_transpose(image))


def _as_tuple(arguments: object) -> tuple:
    return arguments if isinstance(arguments, tuple) else (arguments,)
