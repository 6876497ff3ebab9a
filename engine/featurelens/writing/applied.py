"""What applying a model to new rows can be saved as."""

from pathlib import Path
from typing import BinaryIO

from featurelens.base.progress import Progress
from featurelens.presenting.new_rows import OutcomePresentation
from featurelens.writing.exports import save_in_every_format
from featurelens.writing.files import protect, replacing
from featurelens.writing.result_json import write_document
from featurelens.writing.spreadsheets import save_csv


def write_outcome_json(shown: OutcomePresentation, file: BinaryIO, progress: Progress) -> None:
    write_document({"notes": shown.notes(), "summary": shown.summary()}, shown.table(), file, progress)


def save_outcome_table(shown: OutcomePresentation, path: Path, progress: Progress) -> None:
    """Neither the new file nor the run's own data is ever replaced."""
    if run := shown.outcome.run:
        protect(path.resolve(), run.source.contents)
    save_csv(shown.full_table(), path, shown.outcome.new.contents, progress)


def write_outcome(shown: OutcomePresentation, folder: Path, progress: Progress) -> None:
    """The table, the JSON and every figure in every format, into an empty folder."""
    contents = shown.outcome.new.contents
    save_outcome_table(shown, folder / shown.file_name, progress.part(0, 0.2))
    with replacing(folder / "result.json", contents) as file:
        write_outcome_json(shown, file, progress.part(0.2, 0.4))
    for chart in shown.charts(progress.part(0.4, 0.6)):
        save_in_every_format(chart, contents, folder / f"{chart.name}.png", progress)
