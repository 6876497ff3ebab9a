"""Where a run's files are to go, checked before the run so that a mistake costs no wait."""

import argparse
import os
from pathlib import Path

from featurelens.base.errors import Clash, InputError
from featurelens.data.contents import Contents
from featurelens.methods.method import Method
from featurelens.writing.cover import REPORT_FORMATS
from featurelens.writing.files import make_folder, protect
from featurelens.writing.folders import refuse_clashes
from featurelens.writing.likely_files import likely_files
from featurelens.writing.model_file import MODEL

REMEDY = "choose another name, or allow replacing (--overwrite)"


def check_places(options: argparse.Namespace, method: Method, contents: Contents, model: Path | None) -> None:
    """It also makes the output folder, in which the report or the model may lie."""
    if options.out:
        refuse_clashes(options.out, likely_files(method), contents, options.overwrite)
        make_folder(options.out, contents)
    if options.report:
        _check_report(options.report, contents, options.overwrite)
    elif (options.title or options.notes) and not options.out:
        raise InputError("A title and notes are for the report; add --report FILE or --out DIR.")
    if model:
        _check_model(model, contents, options.overwrite)


def _check_report(path: Path, contents: Contents, overwrite: bool) -> None:
    if path.suffix[1:].lower() not in REPORT_FORMATS:
        raise InputError(f"A report is HTML or PDF; end the name {path.name} with .html or .pdf.")
    _check_file(path, contents, "report")
    if os.path.lexists(path) and not overwrite:
        raise Clash(f"{path} exists; {REMEDY}.")


def _check_model(path: Path, contents: Contents, overwrite: bool) -> None:
    """An empty file or an earlier model may be replaced."""
    _check_file(path, contents, "model")
    if os.path.exists(path) and os.path.getsize(path) and not (overwrite or MODEL.is_kind_of(path)):
        raise Clash(f"{path} exists and is not a model; {REMEDY}.")


def _check_file(path: Path, contents: Contents, what: str) -> None:
    protect(path.resolve(), contents)
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder; name a file to save the {what} as.")
    if not os.path.isdir(path.resolve().parent):
        raise InputError(f"There is no folder {path.parent}; make it, or save the {what} elsewhere.")
