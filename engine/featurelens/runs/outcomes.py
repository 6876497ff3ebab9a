"""What a trained model or map makes of new rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.new_rows import NewRows, read_new_rows, unlabelled_rows
from featurelens.data.schema import Schema
from featurelens.data.source import Roles, Source
from featurelens.methods.reductions.shared.maps import Projection
from featurelens.numerics.neighbors import nearest
from featurelens.runs.applying import Answers, Trained, TrainedMap, TrainedModel, train
from featurelens.runs.overlap import Overlap, overlap
from featurelens.runs.running import Run

RECOGNISING_COMPONENTS = 50  # later ones hold mostly noise
NEAREST_SHOWN = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Predicted:
    """`run` is the one that the model came from, unless it came from a file. `seen` counts its rows among these."""

    model: TrainedModel
    new: NewRows
    predictions: Answers
    run: Run | None = None
    seen: Overlap = Overlap()

    @cached_property
    def score(self) -> float | None:
        """Of the model's own calls. None without a target, and for an AUC of a single class."""
        y = self.new.y
        if y is None or (self.model.metric in ("roc_auc", "r2") and np.nanmin(y) == np.nanmax(y)):
            return None
        return self.model.score(y, self.predictions)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Kept, since each step of a dragged threshold asks for them."""
        return self.predictions.probabilities


@dataclass(frozen=True, eq=False, kw_only=True)
class Mapped:
    """`nearest` is new rows × a few of the run's, closest first, where the map is one of eigenfaces."""

    map: TrainedMap
    new: NewRows
    coordinates: np.ndarray
    run: Run | None = None
    nearest: np.ndarray | None = None
    seen: Overlap = Overlap()


Outcome = Predicted | Mapped


def apply_to_file(
    origin: Run | Trained,
    location: str | Path,
    progress: Progress,
    format: Format | None = None,
    roles: Roles | None = None,
) -> Outcome:
    run = origin if isinstance(origin, Run) else None
    trained = train(origin, progress.part(0, 0.3)) if isinstance(origin, Run) else origin
    new = read_new_rows(trained.schema, location, progress.part(0.3, 0.8), format, roles)
    if run and new.y is None and not (format and format.labels) and (roles or Roles()) == Roles():
        new = _with_open_labels(new, trained.schema, run.source, progress.part(0.8, 0.8))
    return _outcome(trained, new, run, progress.part(0.8, 1))


def apply_to_unlabelled(run: Run, progress: Progress) -> Outcome:
    trained = train(run, progress.part(0, 0.8))
    return _outcome(trained, unlabelled_rows(trained.schema, run.source), run, progress.part(0.8, 1))


def _with_open_labels(new: NewRows, schema: Schema, source: Source, progress: Progress) -> NewRows:
    """The open data's labels file may list a second cohort too. It counts only for ids that are none of the first's."""
    labels = source.contents.format.labels
    if not labels or not new.id or not source.settled.id or new.ids.astype("str").isin(source.ids.astype("str")).any():
        return new
    try:
        labelled = read_new_rows(schema, new.contents.location, progress, replace(new.contents.format, labels=labels))
    except InputError:
        return new
    if not any(note.startswith("Labels were joined by") for note in labelled.contents.notes):  # but by position
        return new
    return replace(labelled, changes=(f"The labels are from {Path(labels).name}.", *labelled.changes))


def _outcome(trained: Trained, new: NewRows, run: Run | None, progress: Progress) -> Outcome:
    if isinstance(trained, TrainedModel):
        seen = overlap(run.source, new) if run else Overlap()
        return Predicted(model=trained, new=new, predictions=trained.predict(new.X, progress), run=run, seen=seen)
    coordinates = trained.place(new.X, progress)
    closest = _nearest(run, coordinates, progress)
    seen = overlap(run.source, new) if run and closest is not None else Overlap()  # other maps have no score to flatter
    return Mapped(map=trained, new=new, coordinates=coordinates, run=run, nearest=closest, seen=seen)


def _nearest(run: Run | None, coordinates: np.ndarray, progress: Progress) -> np.ndarray | None:
    if run is None or not run.data.image_shape or not isinstance(run.result, Projection):
        return None
    known, new = (np.array(each[:, :RECOGNISING_COMPONENTS], float) for each in (run.result.coordinates, coordinates))
    return nearest(known, NEAREST_SHOWN, progress.silent(), queries=new)[0]
