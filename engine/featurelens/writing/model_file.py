"""A trained model or map as one small file. docs/model-format.md describes it."""

import zipfile
from pathlib import Path
from typing import BinaryIO

from featurelens.base.progress import Progress
from featurelens.data import binning, preparation, schema, sizes, transform
from featurelens.data.contents import Contents
from featurelens.methods.reductions.shared import placers
from featurelens.models import boosting, kernel, knn, predictor, svm, tree
from featurelens.runs import applying
from featurelens.runs.applying import Trained, train
from featurelens.runs.running import Run
from featurelens.writing.archives import Archive, records_of
from featurelens.writing.files import replacing

SUFFIX = ".model"
HOLDS_ROWS = "This model is its training rows, so whoever gets the file gets their values."
MODEL = Archive(
    noun="model",
    version=1,
    types=records_of(
        applying, schema, transform, sizes, preparation, binning, placers, predictor, boosting, kernel, knn, svm, tree
    ),
    compression=zipfile.ZIP_DEFLATED,
)


def save_model(trained: Trained, path: Path, progress: Progress, contents: Contents | None = None) -> None:
    """It refuses to replace the file that the `contents` came from."""
    with replacing(path, contents) as file:
        write_model(trained, file, progress)


def save_run_model(run: Run, path: Path, progress: Progress) -> str:
    """Train and save it. Returns what to tell the user."""
    trained = train(run, progress.part(0, 0.8))
    save_model(trained, path, progress.part(0.8, 1), run.source.contents)
    return f"{HOLDS_ROWS} Saved {path}" if trained.holds_rows else f"Saved {path}"


def write_model(trained: Trained, file: BinaryIO, progress: Progress) -> None:
    MODEL.write(file, {"holds_rows": trained.holds_rows, "trained": trained}, progress)


def load_model(path: Path, progress: Progress) -> Trained:
    with MODEL.reading(path, progress) as saved:
        if not isinstance(trained := saved["trained"], Trained):
            raise TypeError("another record")
        return trained
