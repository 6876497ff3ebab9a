"""Images as rows of features."""

import numpy as np

from featurelens.base.threads import blocks, parallel_map


def pixel_rows(images: np.ndarray, white: float = 1) -> np.ndarray:
    """A row per image, as `Dataset.X` holds them. `white` is the value that becomes 1."""
    flat = images.reshape(len(images), -1)
    rows = np.empty(flat.shape, np.float32, order="F")
    # A block of images at a time, so that the change of layout stays in the cache.
    parallel_map(lambda part: np.divide(flat[part].T, np.float32(white), out=rows[part].T), blocks(len(flat), 256))
    return rows


def pixel_names(shape: tuple[int, ...]) -> tuple[str, ...]:
    """r1_c1, r1_c2... counted from the top left corner."""
    channels = ("_red", "_green", "_blue") if len(shape) == 3 else ("",)
    return tuple(
        f"r{r + 1}_c{c + 1}{channel}" for r in range(shape[0]) for c in range(shape[1]) for channel in channels
    )
