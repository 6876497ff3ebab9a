"""Standard output, which holds the result, and standard error, which holds all that is told about it."""

import argparse
import errno
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress

CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}; see {self.prog} --help.")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        with printing():  # the help or the version
            pass
        super().exit(status, message)


def tell(text: str) -> None:
    with suppress(OSError):  # there is nowhere left to say so, and the result may still be written
        print(text, file=sys.stderr)


@contextmanager
def printing() -> Iterator[None]:
    """Around whatever writes to standard output."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # What is still in the buffer must go somewhere, or Python fails on it again at the exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno not in CLOSED_PIPE:  # a reader such as `head` has seen enough
            raise InputError(f"Could not write the output ({error.strerror}); send it somewhere else.") from error


@contextmanager
def progress_bar(whole: Progress) -> Iterator[Progress]:
    """The progress of one stage, which shows on a terminal's standard error."""
    from tqdm import tqdm

    progress, done = whole.silent(), threading.Event()

    def show() -> None:
        form = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
        with tqdm(total=1, leave=False, delay=0.5, bar_format=form, disable=None) as bar:
            while not done.wait(0.1):
                bar.set_description_str(progress.status.text, refresh=False)
                bar.update(progress.status.fraction - bar.n)

    thread = threading.Thread(target=show)
    thread.start()
    try:
        yield progress
    finally:
        done.set()
        thread.join()
