"""Stop, for library calls that cannot be interrupted."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from featurelens.base import blas
from featurelens.base.progress import Progress

Value = TypeVar("Value")


def stoppable(call: Callable[[], Value], progress: Progress) -> Value:
    """The value of a call that releases the GIL. On Stop it is left to end on its own thread."""
    progress.check()
    executor = ThreadPoolExecutor(1, thread_name_prefix="engine", initializer=blas.limit_this_thread)
    future = executor.submit(copy_context().run, call)
    executor.shutdown(wait=False)
    while not wait([future], timeout=0.02).done:
        progress.check()
    return future.result()
