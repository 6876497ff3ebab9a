"""Getting compiled kernels ready before they are needed, by running methods on a few made-up rows."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numba.core import event

from featurelens.base.compiling import WAITING
from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import take_over_process
from featurelens.data.dataset import Dataset
from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens.models import MODELS
from featurelens.presenting.charts.kinds import Points
from featurelens.presenting.charts.raster import rasterize
from featurelens.runs.running import prepare


class _Compilations(event.Listener):
    under_way = 0

    def on_start(self, _: event.Event) -> None:
        self.under_way += 1

    def on_end(self, _: event.Event) -> None:
        self.under_way -= 1


_compilations = _Compilations()


def compiling() -> bool:
    """Whether a kernel is being compiled now, which holds up any method that needs one."""
    return _compilations.under_way > 0


def load_engine() -> None:
    """Import every method, and start to watch for compiling."""
    take_over_process()
    event.register("numba:compile", _compilations)
    event.register(WAITING, _compilations)
    catalog.methods()


def warm_drawing() -> None:
    """Ready the kernel that the window's own thread calls."""
    rasterize(Points(np.zeros((2, 2)), np.zeros((2, 3), np.uint8)), (-1, 1), (-1, 1), 4, 4, 1.0)


def load_scikit_learn() -> None:
    """Only the SVM and one sample need it, so the window need not wait for it."""
    MODELS["svm"].estimator("regression", 0)


def warm(method: Method, like: Dataset | None, progress: Progress) -> None:
    """Load or compile the kernels that this method will use on data like this, or on a usual table."""
    named = {name: () for name, declared in method.settings().items() if declared.kind is tuple}
    with suppress(InputError):
        data = _toy(like)
        prepare(replace(method, **named), data).run(data, progress.silent())


def _toy(like: Dataset | None) -> Dataset:
    rows, features, classes = (40, min(like.n_features, 4), min(len(like.classes), 3)) if like else (40, 4, 2)
    y = np.arange(rows, dtype=float) % (classes or rows)
    X = np.random.default_rng(0).normal(size=(rows, features)) + y[:, None] / (classes or rows)
    names = tuple("abcd")
    return Dataset(
        X=X.astype(like.X.dtype if like else float), features=names[:features], target="y", y=y, classes=names[:classes]
    )
