"""The thread pool."""

import subprocess
import sys
import threading
import time
import weakref
from types import SimpleNamespace

import numpy as np

from featurelens.base import blas, threads
from featurelens.base.progress import Progress
from featurelens.base.stoppable import stoppable


def test_work_done_while_the_pool_is_busy_leaves_nothing_behind():
    release = threading.Event()
    busy = [threads._pool.submit(release.wait) for _ in range(threads.CORES)]
    try:
        array = np.arange(4)
        alive = weakref.ref(array)
        assert threads.parallel_map(array.take, range(4)) == [0, 1, 2, 3]
        del array
        assert alive() is None
    finally:
        release.set()
    assert all(future.result() for future in busy)


def test_one_core_means_one_thread_in_nested_maps_and_stoppable_calls():
    def inner(_):
        time.sleep(0.002)  # time for a helper to join
        return threading.get_ident()

    def outer():
        return {ident for idents in threads.parallel_map(nested, range(4)) for ident in idents}

    def nested(_):
        return threads.parallel_map(inner, range(4))

    with threads.using_cores(1):
        assert outer() == {threading.get_ident()}
        assert len(stoppable(outer, Progress())) == 1


OVERLAPPING = """
import threading
import scipy.linalg
from threadpoolctl import threadpool_info, threadpool_limits

def limits():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

setter = threading.Thread(target=threadpool_limits, args=(2, "blas"))
setter.start(), setter.join()
before = limits()
from featurelens.base import blas, threads
assert limits() == before

began, may_end, seen = threading.Event(), threading.Event(), []

def second():
    with blas.limited():
        began.set()
        may_end.wait()
        seen.append(limits())

with blas.limited():
    thread = threading.Thread(target=second)
    thread.start()
    began.wait()
    seen += [limits(), threads._pool.submit(limits).result()]
may_end.set()
thread.join()
assert all(each <= {1} for each in seen) and len(seen) == 3, seen
assert limits() == before
"""


def test_blas_is_limited_until_the_last_of_overlapping_calls_ends():
    subprocess.run([sys.executable, "-c", OVERLAPPING], check=True, timeout=120)


def test_accelerate_gets_its_own_setting_back(monkeypatch):
    settings = [0]
    accelerate = SimpleNamespace(BLASGetThreading=lambda: settings[-1], BLASSetThreading=settings.append)
    monkeypatch.setattr(blas, "_accelerate", lambda: accelerate)
    with blas.limit_this_thread():
        assert settings == [0, 1]
    assert settings == [0, 1, 0]
