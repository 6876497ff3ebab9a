"""Keeping memory from growing with the number of threads."""

import ctypes
import platform

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # the numbers of mallopt's settings
KEPT_BYTES = 4_000_000


def return_large_arrays() -> None:
    """Have freed arrays go back to the system. glibc would let each thread keep as much as it ever used."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (TRIM_THRESHOLD, MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, KEPT_BYTES)
