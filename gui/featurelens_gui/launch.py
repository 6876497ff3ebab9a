"""The entry points. They own the process, so they set what importing the package must leave alone."""

import gc
import io
import os
import signal
import sys

from featurelens import cli

# These reach what a limit set later does not: Accelerate, and MKL on threads other than the caller's.
BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main() -> int:
    """The `featurelens` command: the command line for a command or an option, and otherwise the window."""
    _prepare()
    arguments = sys.argv[1:]
    if len(arguments) < 2 and not any(word in cli.COMMANDS or word.startswith("-") for word in arguments):
        return window()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a code page cannot spell every name
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.disable()  # until the engine is imported, which leaves no garbage and is a fifth quicker for it
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        status = cli.main(arguments)
    except KeyboardInterrupt:
        status = cli.INTERRUPTED
    if status == cli.INTERRUPTED:
        os._exit(status)  # an ordinary exit would wait for a worker that is deep in native code
    return status


def window() -> int:
    """The `featurelens-window` command, which has no console on Windows."""
    _prepare()
    from featurelens_gui import app

    return app.main(sys.argv[1] if len(sys.argv) > 1 else None)


def _prepare() -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(cli.INTERRUPTED))  # nothing is open yet, so nothing needs tidying
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
