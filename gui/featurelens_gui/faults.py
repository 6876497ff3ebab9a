"""Errors as the user sees them, and the log of those that are our own fault."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QStandardPaths

from featurelens.base.errors import OUT_OF_MEMORY, Clash, InputError
from featurelens.base.version import VERSION


class Fault(NamedTuple):
    """`details` come with an error of our own. A `clash` is a write that the user may still allow."""

    text: str
    details: str = ""
    clash: bool = False


def data_folder() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)) / "FeatureLens"


def log_file() -> Path:
    return data_folder() / "featurelens.log"


def explain(error: BaseException) -> Fault:
    """An unexpected error is also logged."""
    if isinstance(error, InputError):
        return Fault(str(error), clash=isinstance(error, Clash))
    if isinstance(error, MemoryError):
        return Fault(OUT_OF_MEMORY)
    details = f"FeatureLens {VERSION}\n" + "".join(traceback.format_exception(error))
    try:
        data_folder().mkdir(parents=True, exist_ok=True)
        log = RotatingFileHandler(log_file(), maxBytes=1_000_000, backupCount=1, encoding="utf-8")
        log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.emit(logging.makeLogRecord({"msg": details}))
        log.close()
    except OSError:
        pass  # the details can still be copied from the message
    return Fault(f"Something went wrong in FeatureLens ({type(error).__name__}). Your data and runs are safe.", details)
