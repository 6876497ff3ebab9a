"""Why a window cannot open, in a sentence, where Qt would abort."""

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)


def missing_library(error: Exception) -> str:
    if sys.platform != "linux":
        return f"Qt cannot be loaded ({error}); install FeatureLens again, in an environment of its own."
    cause = str(error).partition(": ")[0]
    return f"Qt cannot load {cause}; on Debian or Ubuntu, run: sudo apt-get install {DEBIAN_PACKAGES}"


def explain_failure(kind: Any, context: Any, message: str) -> None:
    """Qt's message handler while it looks for a display. Its own hints blame the wrong library, so they are dropped."""
    from PySide6.QtCore import QLibraryInfo, QtMsgType

    if kind != QtMsgType.QtFatalMsg:
        return
    reason = "There is no display to open a window on; start FeatureLens from a desktop, or see `featurelens --help`."
    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)) / "platforms" / "libqxcb.so"
    if plugin.exists() and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        try:
            ctypes.CDLL(str(plugin))
        except OSError as error:
            reason = missing_library(error)
    print(reason, file=sys.stderr, flush=True)
    os._exit(2)
