"""Readies the methods' kernels while the user is still looking at the data."""

import gc
from functools import partial

from PySide6.QtCore import QObject, QTimer

from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens.numerics.rehearsals import never_verified, rehearse_descent
from featurelens.presenting.warming import load_scikit_learn, warm, warm_drawing
from featurelens_gui.job import Job
from featurelens_gui.workspace import Workspace


class Warmer(QObject):
    """One method at a time, and only while nothing else runs. The first start compiles them; later ones only load."""

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._waiting: list[type[Method]] = []
        self._can_draw = False
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._next)
        workspace.source_changed.connect(self._begin)

    def start(self) -> None:
        if never_verified():  # a first start needs every core for compiling
            self._workspace.jobs.start(Job("", lambda _: rehearse_descent()))
        else:
            # What exists by then lasts, so later collections of garbage need not walk through it.
            self._workspace.jobs.start(Job("", lambda _: load_scikit_learn(), lambda _: gc.freeze()))
        self._begin()

    def _begin(self) -> None:
        # The likeliest first click comes first. The wrappers' default model compiles slowest, and verifies the others.
        order = {"automatic": 0, "wrappers": 1}
        self._waiting = sorted(catalog.methods().values(), key=lambda method: order.get(method.family(), 2))
        self._timer.start()

    def _next(self) -> None:
        jobs, source = self._workspace.jobs, self._workspace.source
        if not self._waiting:
            self._timer.stop()
        elif jobs.running:
            return
        elif not self._can_draw:
            self._can_draw = True
            jobs.start(Job("", lambda _: warm_drawing()))
        else:
            jobs.start(
                Job("", partial(warm, self._waiting.pop(0)(), source.data if source else None), failed=lambda _: None)
            )
