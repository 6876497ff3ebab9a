"""One thread pool, and the decorator for the compiled kernels that run on it.

Kernels are serial and release the GIL; callers spread fixed blocks over the pool. Sums then do not depend on the number
of cores, and two jobs can run at once, which numba's own `parallel=True` does not survive under every threading layer.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from threading import Semaphore
from typing import Any, TypeVar

import joblib
import numba
from threadpoolctl import threadpool_limits

from featurelens.base import allocator, blas
from featurelens.base.compiling import share_between_processes, spare_unrolling

Item = TypeVar("Item")
Value = TypeVar("Value")

CORES = joblib.cpu_count()  # within the limits of a container and of the affinity mask
FEW_CORES = 2  # whose threads hoard little, and are quicker for it
COPY_BUDGET = 100_000_000

_pool = ThreadPoolExecutor(CORES, thread_name_prefix="engine", initializer=blas.limit_this_thread)
# How many more of the pool's threads may join the work in hand, however deeply its maps are nested.
_seats = ContextVar("seats", default=Semaphore(CORES))  # noqa: B039  (all work without a limit shares these)


def take_over_process() -> None:
    """Settings that last, for a process that is ours and not a library's user's."""
    threadpool_limits(1, user_api="blas")
    spare_unrolling()
    if CORES > FEW_CORES:
        allocator.return_large_arrays()


@contextmanager
def using_cores(cores: int) -> Iterator[None]:
    """For a call within somebody else's program: at most this many threads work on it, and BLAS adds none."""
    token = _seats.set(Semaphore(cores - 1 if cores < CORES else CORES))
    try:
        with blas.limited():
            yield
    finally:
        _seats.reset(token)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba: `@kernel` or `@kernel(fastmath=True)`.

    A kernel may call only kernels of its own file, because numba's cache misses changes to any other.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        cached = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**options)(function)
    share_between_processes(cached)
    return cached


def lean_kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A kernel that allocates nothing and returns no array. It compiles and runs faster without counting references."""
    return kernel(function, _nrt=False, **options)


def inner_kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A lean kernel that only kernels call. It compiles in half the time, and a call from Python would crash."""
    return lean_kernel(function, no_cpython_wrapper=True, **options)


def parallel_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`function` of each item, in order, on all cores.

    The calling thread works too, so nested calls cannot deadlock and a pool that is busy delays nobody.
    """
    waiting = list(enumerate(items))[::-1]
    values: list[Any] = [None] * len(waiting)

    def work() -> None:
        while True:
            try:
                position, item = waiting.pop()
            except IndexError:
                return
            try:
                values[position] = function(item)
            except BaseException:
                waiting.clear()
                raise

    def join() -> None:
        seats = _seats.get()
        if seats.acquire(blocking=False):
            try:
                work()
            finally:
                seats.release()

    # A cancelled helper stays in a busy pool's queue, where it must not keep the function's arrays alive.
    offered = [join]
    helpers = [_pool.submit(copy_context().run, lambda: offered[0]()) for _ in range(min(CORES, len(waiting)) - 1)]
    try:
        work()
    finally:
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
        offered.clear()
    for error in filter(None, errors):
        raise error
    return values


def blocks(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def concurrent_batches(tasks: int, nbytes: int, fewest: int = 1) -> list[slice]:
    """Batches of tasks to run side by side, where each copies this many bytes: on large data, `fewest`."""
    return blocks(tasks, min(CORES, max(fewest, COPY_BUDGET // max(nbytes, 1))))
