"""Models and maps that were saved to a file."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.in_memory import numbered, with_plain_types
from featurelens.data.new_rows import read_new_rows
from featurelens.data.reading.formats.pixels import pixel_names
from featurelens.data.schema import Schema
from featurelens.estimators.calls import as_frame, engine
from featurelens.presenting.new_rows import present_outcome
from featurelens.runs.applying import Answers, Trained, TrainedMap, TrainedModel
from featurelens.runs.outcomes import apply_to_file
from featurelens.writing.model_file import load_model


class Saved:
    """It takes a data frame that has `features_` among its columns, an array of just those, or the path of a file."""

    def __init__(self, trained: Trained) -> None:
        self._trained = trained
        self.features_ = list(trained.schema.inputs.features)

    def table(self, path: str | os.PathLike[str]) -> pd.DataFrame:
        """What `featurelens apply` prints for a file: each row's id, with its prediction or its place."""
        with engine():
            shown = present_outcome(apply_to_file(self._trained, os.fspath(path), Progress()))
            _warn(shown.notes())
            return shown.table()


class SavedModel(Saved):
    _trained: TrainedModel

    def __init__(self, trained: TrainedModel) -> None:
        super().__init__(trained)
        self.classes_ = class_labels(trained.schema)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's amount, or the class that suits the metric."""
        called = self._predictions(X).called
        return self.classes_[called] if len(self.classes_) else called

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows × classes, in the order of `classes_`."""
        if not len(self.classes_):
            raise ValueError("This model predicts amounts, which have no probabilities; call predict.")
        return self._predictions(X).probabilities

    def _predictions(self, X: Any) -> Answers:
        with engine():
            return self._trained.predict(coded(self._trained.schema, X), Progress())


class SavedMap(Saved):
    _trained: TrainedMap

    def transform(self, X: Any) -> np.ndarray:
        """Rows × dimensions."""
        with engine():
            return self._trained.place(coded(self._trained.schema, X), Progress())


def load(path: str | os.PathLike[str]) -> Any:
    """A saved model, with `predict` and `predict_proba`; or a saved map, with `transform`. No code in it is run."""
    path = Path(path).expanduser()
    path.stat()  # a missing file is the usual OSError
    with engine():
        trained = load_model(path, Progress())
    return SavedModel(trained) if isinstance(trained, TrainedModel) else SavedMap(trained)


def coded(schema: Schema, X: Any) -> np.ndarray:
    """New rows from anywhere. What training did not prepare for is a warning."""
    if isinstance(X, str | os.PathLike):
        new = read_new_rows(schema, os.fspath(X), Progress())
        values, notes = new.X, new.notes
    else:
        values, notes = schema.code(with_plain_types(_with_names(schema.inputs, as_frame(X))))
    _warn(notes)
    return values


def class_labels(schema: Schema) -> np.ndarray:
    """Numbers and truth values as such, so that they compare equal to the user's own."""
    if schema.target_type != "numeric":
        return np.array(schema.classes, object)
    if set(schema.classes) == {"False", "True"}:
        return np.array(schema.classes) == "True"
    return pd.to_numeric(np.array(schema.classes, object))


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=2)


def _with_names(schema: Schema, frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame.columns, pd.RangeIndex):
        return frame
    if schema.image_shape and frame.shape[1] == np.prod(schema.image_shape):
        return frame.set_axis(list(pixel_names(schema.image_shape)), axis=1)
    schema = schema.inputs
    if set(schema.features) <= set(numbered(frame.shape[1])):  # it was trained on an array
        return frame.set_axis(numbered(frame.shape[1]), axis=1)
    if frame.shape[1] != len(schema.features):
        raise InputError(
            f"X has {frame.shape[1]:,} columns without names, but the model takes {len(schema.features):,}; "
            "pass a data frame, or just the columns in features_."
        )
    return frame.set_axis(list(schema.features), axis=1)
