"""A run: one method on one source, with its result and how far that has been verified."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.result import Result
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset, Subset
from featurelens.data.source import Source
from featurelens.methods.method import Method, Scored
from featurelens.methods.reductions.shared.maps import Embedding, Map, Projection
from featurelens.methods.reductions.shared.reduction import Reduction, Resumable
from featurelens.methods.selector import Selector
from featurelens.runs import estimates, nested
from featurelens.runs.map_quality import map_quality
from featurelens.runs.records import MapQuality, Verification
from featurelens.scoring.selections import Selection
from featurelens.scoring.validation import Scoring


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    """
    method        as the user set it; `resolved` has the settings that were left to the data filled in.
    seconds       the method's own time, without reading or verifying.
    complete      False while it runs, and once it was stopped.
    verification  a selection's `Verification` or a map's `MapQuality`; `unverifiable` says why there can be none.
    picked        where the user cut a selection: a ranking's rank, or a path's step.
    """

    source: Source
    method: Method
    resolved: Method
    result: Result
    seconds: float = 0.0
    complete: bool = True
    verification: Verification | MapQuality | None = None
    unverifiable: str = ""
    picked: int | None = None

    @property
    def data(self) -> Dataset:
        return data_for(self.method, self.source)

    @property
    def nested(self) -> Verification | None:
        return self.verification if isinstance(self.verification, Verification) else None

    @property
    def quality(self) -> MapQuality | None:
        return self.verification if isinstance(self.verification, MapQuality) else None

    @property
    def verified(self) -> bool:
        return self.quality is not None or (self.nested is not None and self.nested.complete)

    @property
    def size_is_verified(self) -> bool:
        """Whether verification is complete, and every fold reached the size that is shown."""
        if self.nested is None or not self.nested.complete:
            return False
        sizes = self.nested.curve.sizes
        return self.picked is None or bool(sizes[0] <= len(self.selection.selected) <= sizes[-1])

    @property
    def awaits_verification(self) -> bool:
        """A stopped search is never verified: the rerun would not be the search that the user saw."""
        verifiable = isinstance(self.result, Map) or (isinstance(self.result, Selection) and self.complete)
        return verifiable and not self.verified and not self.unverifiable

    @cached_property
    def selection(self) -> Selection:
        """The result with the subset that counts chosen: the user's, else verification's, else the method's own."""
        assert isinstance(self.result, Selection)
        if self.picked is not None:
            return self.result.picking(self.picked)
        if self.result.provisional and self.nested and self.nested.k is not None:
            return self.result.with_k(self.nested.k)
        return self.result

    @property
    def scoring(self) -> Scoring:
        """How its features are judged, with the model that the method chose if it chooses one."""
        assert isinstance(self.resolved, Scored)
        scoring = self.resolved.scoring(self.data)
        chosen = self.result.model if isinstance(self.result, Selection) else None
        return replace(scoring, model=chosen or scoring.model)

    @property
    def as_picked(self) -> Method:
        """The method, with the size that the user picked as one of its settings."""
        if self.picked is None or not isinstance(self.method, Selector) or not self.selected_names:
            return self.method
        return self.method.at_size(len(self.selected_names))

    @cached_property
    def selected_names(self) -> list[str]:
        return self.data.names(self.selection.selected)

    @cached_property
    def reruns(self) -> tuple[Subset, ...]:
        """What the method chose on each half of the rows, at the size shown."""
        halves = self.nested.halves if self.nested else ()
        return tuple(half.with_k(len(self.selected_names)).selected for half in halves)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [*self.result.notes, *_notes_on_rows(self.resolved, self.data)]
        if isinstance(self.method, Reduction):
            notes += _notes_on_columns(self.source, set(self.method.features))
        if isinstance(self.method, Reduction) and self.method.features:
            notes.append(
                f"Only {count(len(self.method.features), 'feature')}: {listing(self.method.features)}. Features that "
                "were chosen with these labels separate them better here than they would on new rows."
            )
        if self.unverifiable:
            notes.append(f"The score cannot be verified. {self.unverifiable}")
        return tuple(dict.fromkeys(notes))


def data_for(method: Method, source: Source) -> Dataset:
    """A number that is the target only by its place in the table is not withheld from a map."""
    return source.map_data if isinstance(method, Reduction) else source.data


def prepare(method: Method, data: Dataset) -> Method:
    """The resolved method, or an InputError that says why it cannot run."""
    if reason := method.check(data):
        raise InputError(reason)
    return method.resolve(data)


def verifying_seconds(resolved: Method, data: Dataset) -> float:
    """About how long `verify` takes, where that can be long."""
    return estimates.verifying(resolved, data, resolved.scoring(data)) if isinstance(resolved, Selector) else 0.0


def execute(method: Method, source: Source, progress: Progress, previous: Embedding | None = None, **known: Any) -> Run:
    """Run a method, or continue its `previous` result. Partial results in `progress` are the method's own.

    `known` goes to a method whose `run` can reuse earlier work.
    """
    data = data_for(method, source)
    resolved = prepare(method, data)
    data = data.labelled() if isinstance(resolved, Selector) else data
    start = time.perf_counter()
    if previous is not None and isinstance(resolved, Resumable):
        result: Result = resolved.resume(data, previous, progress)
    else:
        result = resolved.run(data, progress, **known)
    return Run(source=source, method=method, resolved=resolved, result=result, seconds=time.perf_counter() - start)


def verify(run: Run, progress: Progress, rounds: int = 0) -> Run:
    """The run, verified. With `rounds`, a verified selection gets that many more pairs of halves for its stability.

    Partial results in `progress` are values for `Run.verification`.
    """
    method = run.resolved
    if isinstance(method, Reduction) and isinstance(run.result, Map):
        # A projection keeps many components, but what people look at is the first two.
        shown = run.result.coordinates[:, :2] if isinstance(run.result, Projection) else run.result.coordinates
        return replace(run, verification=map_quality(space(run), shown, progress))
    assert isinstance(method, Selector) and isinstance(run.result, Selection)
    data, scoring = run.data.labelled(), method.scoring(run.data)
    try:
        verification = nested.verify(method, run.result, data, scoring, progress, run.nested)
        if rounds:
            verification = nested.resample(method, data, verification, len(run.selected_names), rounds, progress)
        return replace(run, verification=verification)
    except InputError as error:
        if run.verified:
            raise
        return replace(run, verification=None, unverifiable=str(error))


def space(run: Run) -> np.ndarray:
    """What a reduction started from: the space in which a row's true neighbours lie."""
    assert isinstance(run.resolved, Reduction)
    return run.resolved.preparation(run.data).apply(run.data.X, dtype=run.data.X.dtype.type)


def _notes_on_columns(source: Source, only: set[str]) -> list[str]:
    """How the features of a map became plain numbers."""
    used = [column for column in source.columns if column.role == "feature" and (not only or column.name in only)]
    notes = []
    if texts := [column.name for column in used if column.type in ("categorical", "text")]:
        notes.append(f"Text became a column for each of its values: {listing(texts, 3)}.")
    if gaps := [column.name for column in used if column.missing and column.type == "numeric"]:
        notes.append(f"The mean stands in for missing numbers: {listing(gaps, 3)}.")
    return notes


def _notes_on_rows(method: Method, data: Dataset) -> list[str]:
    if not isinstance(method, Scored) or data.y is None:
        return []
    notes = []
    if unlabelled := data.n_rows - data.n_labelled:
        notes.append(f"Left out of scoring for lack of a target: {count(unlabelled, 'row')}.")
    if small := [name for name, rows in zip(data.classes, data.class_counts, strict=True) if 0 < rows < method.folds]:
        which = "Class" if len(small) == 1 else "Classes"
        notes.append(f"{which} {listing(small)}: fewer rows than the {method.folds} folds, so some folds lack them.")
    return notes
