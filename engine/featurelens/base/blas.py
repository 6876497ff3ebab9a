"""Keeping BLAS to one thread. Our pool supplies the parallelism; BLAS's would compete and change the order of sums.

OpenBLAS usually has one limit for the whole process. MKL, Accelerate and builds on OpenMP have one for each thread.
"""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the limits cover it too)
from threadpoolctl import ThreadpoolController

ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
ACCELERATE_SINGLE_THREADED = 1


def limit_this_thread() -> ExitStack:
    """Set the limits that each thread has of its own, until what is returned is closed."""
    limits = ExitStack()
    limits.enter_context(_libraries().select(internal_api="mkl", threading_layer="openmp").limit(limits=1))
    if accelerate := _accelerate():
        limits.callback(accelerate.BLASSetThreading, accelerate.BLASGetThreading())
        accelerate.BLASSetThreading(ACCELERATE_SINGLE_THREADED)
    return limits


class _ProcessLimit:
    """Of calls that overlap, the first to begin sets it and the last to end lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._limiter: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                self._limiter = _on_a_passing_thread(lambda: _libraries().limit(limits=1))
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                _on_a_passing_thread(self._limiter.restore_original_limits)


_process_limit = _ProcessLimit()


@contextmanager
def limited() -> Iterator[None]:
    """For a call within somebody else's program, which gets its own limits back."""
    with limit_this_thread(), _process_limit:
        yield


def _on_a_passing_thread(call: Callable[[], Any]) -> Any:
    """Once a thread has set OpenBLAS's limit, threadpoolctl ignores all others for as long as that one lives."""
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(call).result()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _accelerate() -> ctypes.CDLL | None:
    """Apple's BLAS, which threadpoolctl does not know. Before macOS 15 a running program cannot limit it."""
    if sys.platform != "darwin":
        return None
    library = ctypes.CDLL(ACCELERATE)
    return library if hasattr(library, "BLASSetThreading") else None
