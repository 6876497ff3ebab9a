"""Compiling in several processes at once. Numba compiles one kernel at a time in each, and they share its cache."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock
from llvmlite import binding as llvm
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

WAITING = "featurelens:waiting"  # the event of waiting for a kernel that another process may be compiling
PATIENCE_SECONDS = 60  # ample for a slow machine; that process may have been suspended

_saving = threading.Lock()


def share_between_processes(kernel: Any) -> None:
    """Make a cached kernel wait for any process that is compiling it, and then load what that one saved.

    Besides saving the work, this guards the cache, where two processes could give one file to two signatures.
    """
    compile_or_load, save = kernel.compile, kernel._cache.save_overload
    lock_file = Path(kernel.stats.cache_path, f"{kernel.__module__}.{kernel.__name__}.lock")

    def compile_in_turn(signature: Any) -> Any:
        _locked(lock_file).close()  # while this thread waits, the others may compile
        # The process's own lock comes first, or two threads could each hold the lock that the other needs.
        with global_compiler_lock, _locked(lock_file):
            return compile_or_load(signature)

    def save_whole(signature: Any, compiled: Any) -> None:
        with _saving:
            save(signature, compiled)

    kernel.compile, kernel._cache.save_overload = compile_in_turn, save_whole


def _locked(path: Path) -> ExitStack:
    """Holds the lock until it is closed. If the lock cannot be had, the work goes on without it."""
    held = ExitStack()
    with event.trigger_event(WAITING), suppress(OSError):
        held.enter_context(FileLock(path, timeout=PATIENCE_SECONDS, is_singleton=True))
    return held


def spare_unrolling() -> None:
    """Leave loops of unknown length rolled. Unrolling takes a seventh of the time to compile, and changes no result."""
    for option in ("-unroll-runtime=false", "-unroll-allow-partial=false"):
        llvm.set_option("featurelens", option)


def missing_from_cache(kernel: Any) -> bool:
    """Whether the kernel has a cache, with nothing in it for this version of its source."""
    return kernel.stats.cache_path is not None and not kernel._cache._cache_file._load_index()


def start_process(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    """Run a module silently, with this process's id as its first argument."""
    command = [sys.executable, "-P", "-m", module, str(os.getpid()), *arguments]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    threading.Thread(target=process.wait, daemon=True).start()
    return process


def work_for(parent: int, work: Callable[[], None]) -> None:
    """Do the work and end this process, or end it sooner if the parent ends."""

    def leave_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        with _saving:  # numba writes its index first, which would be left naming an older version's code
            os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    work()
    os._exit(0)  # an ordinary exit would spend a second taking the compiler's objects apart
