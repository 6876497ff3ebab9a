"""What tests must do differently on Windows."""

import ctypes
import os
import shlex
import time

UNDER_WINE = os.name == "nt" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
TICKING_CLOCK = "import time; time.time = lambda fine=time.time: fine() * 64 // 1 / 64"


def words_of(command):
    """A copied command's arguments, as the system's shell would pass them on. None of them may hold a quote."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape, lexer.quotes = "", '"'
    return list(lexer)


def link(path, target):
    """Windows lets only some users make a symbolic link, so there it is a hard one."""
    (path.hardlink_to if os.name == "nt" else path.symlink_to)(target)


def tick_as_windows_does(folder, monkeypatch):
    """Here and in new processes. Dask waits until the clock reads the same five times, which Wine's never does."""
    (folder / "sitecustomize.py").write_text(TICKING_CLOCK)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.setattr(time, "time", time.time)  # so that it comes back
    exec(TICKING_CLOCK, {})
