"""Starting and ending the application."""

import gc
import importlib
import os
import signal
import sys
import threading
import time
from typing import TYPE_CHECKING

from featurelens_gui import display

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


FULL_COLLECTION_AFTER = 300  # young ones
IDLE_SECONDS = 2


def main(location: str | None) -> int:
    try:
        from PySide6.QtCore import QTimer, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        print(display.missing_library(error), file=sys.stderr)
        return 2
    qInstallMessageHandler(display.explain_failure)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    configure(app)

    from featurelens_gui.frame import Frame

    frame = Frame()
    frame.show()
    # The engine's imports take seconds, so they happen behind a window that is already there.
    loader = threading.Thread(target=_load_engine, daemon=True)
    waiting = QTimer(interval=20)

    def fill_when_loaded() -> None:
        if not loader.is_alive():
            waiting.stop()
            from featurelens_gui.window import Window

            Window(frame).start(location)
            signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, frame.close))  # Ctrl-C is then Quit
            gc.freeze()  # what exists now lasts, so later collections need not walk through it

    waiting.timeout.connect(fill_when_loaded)
    QTimer.singleShot(0, loader.start)
    QTimer.singleShot(0, waiting.start)
    code = app.exec()
    # A stopped worker may be deep in native code, and an ordinary exit would wait for it.
    os._exit(code)


def configure(app: "QApplication") -> None:
    from PySide6.QtCore import QTimer

    from featurelens_gui import theme

    app.setOrganizationName("FeatureLens")
    app.setApplicationName("FeatureLens")
    theme.install(app)
    # A paint makes many short calls, and each may wait this long for a worker to let go of the interpreter.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)  # Windows rounds down to milliseconds
    # The collector runs on whichever thread allocates, and destroying a Qt object on a worker crashes.
    gc.disable()
    collector = QTimer(app, interval=100)
    collector.timeout.connect(_Collector())
    collector.start()


class _Collector:
    """Collects both young generations at once, so that they never pile up.

    The oldest takes a fifth of a second, so it waits until nothing has been computed for a while.
    """

    def __init__(self) -> None:
        self._last_busy = time.monotonic()

    def __call__(self) -> None:
        from featurelens_gui.job import any_at_work

        if any_at_work():
            self._last_busy = time.monotonic()
        young, _, since_full = gc.get_count()
        if since_full > FULL_COLLECTION_AFTER and time.monotonic() > self._last_busy + IDLE_SECONDS:
            gc.collect(2)
        elif young > gc.get_threshold()[0]:
            gc.collect(1)


def _load_engine() -> None:
    importlib.import_module("featurelens.numerics.rehearsals").start_rehearsals()
    importlib.import_module("featurelens.presenting.warming").load_engine()
