"""Timing, memory and tables."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil


def timed(work, *arguments):
    start = time.perf_counter()
    value = work(*arguments)
    return time.perf_counter() - start, value


def peak_megabytes():
    """The highest resident memory of this process plus that of each of its children. Linux only."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    peaks = (re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()) for process in processes)
    return sum(int(peak[1]) for peak in peaks if peak) / 1000


def fresh_process(*imported):
    """A process with a peak memory of its own. Modules that are `imported` are loaded once for all such processes."""
    context = multiprocessing.get_context("forkserver" if imported else "spawn")
    context.set_forkserver_preload(list(imported))
    return ProcessPoolExecutor(1, context)


def heading(*names):
    line(*names)
    line(*["---"] * len(names))


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def seconds(value):
    return f"{value:.0f} s" if value >= 10 else f"{value:.2g} s"
