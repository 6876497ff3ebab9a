"""Saving a run's model, and the command that applies one to new rows."""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

from featurelens.base.errors import Clash, InputError
from featurelens.base.progress import Progress
from featurelens.base.words import count, listing
from featurelens.cli.options import given
from featurelens.cli.terminal import printing, progress_bar, tell
from featurelens.data.contents import Format
from featurelens.data.source import Roles
from featurelens.presenting.new_rows import present_outcome
from featurelens.runs.applying import Trained
from featurelens.runs.outcomes import apply_to_file
from featurelens.runs.running import Run
from featurelens.writing import project
from featurelens.writing.applied import write_outcome, write_outcome_json
from featurelens.writing.exports import REPORT
from featurelens.writing.folders import fill_folder
from featurelens.writing.model_file import load_model, save_run_model
from featurelens.writing.shells import flag
from featurelens.writing.spreadsheets import write_csv

ROLES = ("id", "target")  # the others are about training


def save(run: Run, path: Path, progress: Progress) -> None:
    with progress_bar(progress) as training:
        saved = save_run_model(run, path, training)
    tell(saved)


def apply(options: argparse.Namespace, progress: Progress) -> None:
    format, roles = given(Format, options), given(Roles, options)
    if unused := [flag(name) for name in roles.changed() if name not in ROLES]:
        tell(f"Ignored, since the model has settled that: {listing(unused)}.")
    if options.out and os.path.lexists(options.out / REPORT) and not options.overwrite:
        raise Clash(f"{options.out} holds a run's files, which these would replace; choose another folder.")
    with progress_bar(progress) as applying:
        origin = _origin(options.file, options.run, applying)
        outcome = apply_to_file(origin, options.data, applying, format, roles)
    shown = present_outcome(outcome)
    answer = shown.headline()
    for line in (*shown.notes(), f"{answer.text}. {answer.detail}".strip()):
        tell(line)
    try:
        with printing():
            if options.json:
                write_outcome_json(shown, sys.stdout.buffer, progress.silent())
            else:
                write_csv(shown.table(), sys.stdout.buffer, progress.silent())
    finally:
        if options.out:
            with progress_bar(progress) as writing:
                write = partial(write_outcome, shown)
                fill_folder(write, outcome.new.contents, options.out, writing, options.overwrite)


def _origin(path: Path, number: int | None, progress: Progress) -> Run | Trained:
    if not project.PROJECT.is_kind_of(path):
        trained = load_model(path, progress)
        if number not in (None, 1):
            raise InputError(f"{path.name} is a single model, not a project of runs; leave out --run.")
        return trained
    runs = project.load(path, progress).runs
    if not runs:
        raise InputError(f"{path.name} holds no runs; run a method in it, and save it again.")
    if number is not None and not 1 <= number <= len(runs):
        titles = [f"{place} ({run.method.title})" for place, run in enumerate(runs, 1)]
        raise InputError(f"{path.name} holds {count(len(runs), 'run')}; choose from {listing(titles, 30)}.")
    return runs[(number or len(runs)) - 1]
