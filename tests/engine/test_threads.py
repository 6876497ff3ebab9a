"""The thread pool."""

import threading
import weakref

import numpy as np

from featurelens.base import threads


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
