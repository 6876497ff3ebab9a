"""How much may be opened. Readers ask before they take the memory."""

from featurelens.base.errors import InputError
from featurelens.base.memory import free_memory

ROWS = 20_000_000
COLUMNS = 250_000
CELLS = 1_000_000_000
BYTES = 20_000_000_000  # of a file, unpacked
IMAGES = 500_000
IMAGE_PIXELS = 150_000_000  # of one image file

# A cell is held three times at the peak: as text, as the user's value and as a feature.
BYTES_PER_CELL = 24

TALL = 20_000  # rows; beyond this, a copy of the table costs more than a step for each column


def check_table(rows: int, columns: int) -> None:
    for size, limit, unit in ((rows, ROWS, "rows"), (columns, COLUMNS, "columns"), (rows * columns, CELLS, "cells")):
        if size > limit:
            raise InputError(f"The table has {size:,} {unit} and the limit is {limit:,}; open a part of it.")
    check_memory(rows * columns * BYTES_PER_CELL)


def check_file(size: int) -> None:
    """For a file that is still being unpacked, whose full extent is not known."""
    if size > BYTES:
        raise InputError(f"The file holds over {BYTES:,} bytes, which is the limit; open a part of it.")


def check_memory(size: int, remedy: str = "open a part of it") -> None:
    if size > (free := free_memory()):
        raise InputError(
            f"The data needs {size / 1e9:,.1f} GB of memory or more and {free / 1e9:,.1f} GB is free; "
            f"close other programs or {remedy}."
        )
