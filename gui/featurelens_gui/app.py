"""Starting and ending the application."""

import gc
import importlib
import os
import signal
import sys
import threading
from typing import TYPE_CHECKING

from featurelens_gui import display

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


FULL_COLLECTION_AFTER = 300  # young ones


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
    collector.timeout.connect(_collect)
    collector.start()


def _collect() -> None:
    from featurelens_gui.job import any_at_work

    young, _, since_full = gc.get_count()
    if young > gc.get_threshold()[0]:
        # Both young generations at once, so that they never pile up. The oldest take a fifth of a second to walk once
        # kernels were compiled, which a live plot would show.
        gc.collect(2 if since_full > FULL_COLLECTION_AFTER and not any_at_work() else 1)


def _load_engine() -> None:
    importlib.import_module("featurelens.numerics.rehearsals").start_rehearsals()
    importlib.import_module("featurelens.presenting.warming").load_engine()
