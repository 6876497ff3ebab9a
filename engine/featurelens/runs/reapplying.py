"""Rows that were read once, under their run as it is now. Their file may have changed since, or be gone."""

from dataclasses import replace

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.new_rows import NewRows
from featurelens.data.schema import Schema
from featurelens.runs.applying import TrainedMap, TrainedModel, train
from featurelens.runs.outcomes import Mapped, Outcome
from featurelens.runs.running import Run


def reapply(outcome: Outcome, run: Run, progress: Progress) -> Outcome:
    """The run is the outcome's own, with another list of features or with its map taken further."""
    trained, rest = train(run, progress.part(0, 0.7)), progress.part(0.7, 1)
    if isinstance(outcome, Mapped):
        assert isinstance(trained, TrainedMap)
        return replace(outcome, map=trained, coordinates=trained.place(outcome.new.X, rest), run=run)
    assert isinstance(trained, TrainedModel)
    new = _recoded(outcome.new, outcome.model.schema, trained.schema)
    return replace(outcome, model=trained, new=new, predictions=trained.predict(new.X, rest), run=run)


def _recoded(new: NewRows, before: Schema, schema: Schema) -> NewRows:
    contents = new.contents
    if contents.pixels is not None:
        return replace(new, X=schema.code_pixels(contents.pixels[new.rows]).values)
    frame = contents.frame.iloc[new.rows]
    X, notes = schema.code(frame)
    # A marker such as age=999 is used in reading only where the model has that column.
    read_with = {marker.casefold() for marker in contents.format.missing}
    for marker in schema.format.missing:
        column = marker.rpartition("=")[0].strip()
        if column in schema.column_types.keys() - before.column_types.keys() and marker.casefold() not in read_with:
            raise InputError(f"{contents.name} must be read again for {column}; choose it under Apply to…")
    outdated = before.code(frame).notes
    return replace(new, X=X, surprises=(*(note for note in new.surprises if note not in outdated), *notes))
