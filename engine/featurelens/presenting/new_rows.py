"""New rows' predictions, or their places on a map, as people see them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.words import count, shorten
from featurelens.methods.reductions.shared.placers import LinearPlacer
from featurelens.models import MODELS
from featurelens.presenting.blocks import Block, Paragraph
from featurelens.presenting.charts import maps, performance
from featurelens.presenting.charts.axes import remark
from featurelens.presenting.charts.coloring import by_column
from featurelens.presenting.charts.kinds import Chart, Gallery, Plot
from featurelens.presenting.charts.palette import picture
from featurelens.presenting.charts.performance import Threshold, at_usual
from featurelens.presenting.charts.projection import has_images
from featurelens.presenting.maps import dimensions
from featurelens.presenting.performance import performance_blocks
from featurelens.presenting.plain_words import in_practice
from featurelens.presenting.tables import AT_THRESHOLD
from featurelens.presenting.verdicts.headline import Glance, Headline
from featurelens.presenting.verdicts.on_selection import honest_score
from featurelens.runs.held_out import held_out
from featurelens.runs.outcomes import RECOGNISING_COMPONENTS, Mapped, Outcome, Predicted
from featurelens.runs.predictions import OF_CALLS, Predictions, scores_at
from featurelens.scoring.metrics import METRICS

FACES_SHOWN = 3


class OutcomePresentation(ABC):
    outcome: Outcome

    @abstractmethod
    def headline(self) -> Headline: ...

    @abstractmethod
    def summary(self) -> dict[str, Any]: ...

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """A row for each new row, which the command line prints."""

    @abstractmethod
    def full_table(self) -> pd.DataFrame:
        """With what else is known of each row, for the window and for files."""

    @abstractmethod
    def charts(self, progress: Progress) -> list[Chart]: ...

    def findings(self, progress: Progress) -> list[Block]:
        """Its section of the report."""
        headline = self.headline()
        return [Paragraph(f"{headline.text}. {headline.detail}".strip()), *self.charts(progress)]

    @property
    @abstractmethod
    def file_name(self) -> str:
        """Of the full table."""

    @property
    def wants_labels(self) -> bool:
        """Whether labels would give it a score that it lacks."""
        return self.outcome.new.y is None

    def notes(self) -> tuple[str, ...]:
        return (*self.outcome.new.surprises, *self.lesser_notes())

    def lesser_notes(self) -> tuple[str, ...]:
        return self.outcome.new.changes

    def _owning_up(self, scored: Headline, what: str) -> Headline:
        """A score's headline, led by how many of its rows the run had seen, if any."""
        seen = self.outcome.seen
        if not seen.rows:
            return scored
        number = f"{seen.rows:,}" if seen.exact else f"About {seen.rows:,}"
        claim = f"{number} of these {what}, so the score flatters it"
        glance = Glance(claim, (scored.text,), (scored.detail,))
        return Headline(f"{claim}. {scored.text}", scored.detail, warning=True, glance=glance)


@dataclass(frozen=True, eq=False)
class PredictedPresentation(OutcomePresentation):
    """A `threshold` adds its calls to the full table, and the headline and the charts are then of those."""

    outcome: Predicted
    threshold: Threshold | None = None

    @property
    def file_name(self) -> str:
        return "predictions.csv"

    @property
    def score(self) -> float | None:
        """That of `table`, whose calls are the model's own."""
        return self.outcome.score

    @property
    def is_logged(self) -> bool:
        """Whether the model predicts the target's logarithm, and is scored on that."""
        recipe = self.outcome.model.schema.recipe
        return recipe is not None and recipe.target_offset is not None

    def headline(self) -> Headline:
        model, new, run = self.outcome.model, self.outcome.new, self.outcome.run
        measure, rows = METRICS[model.metric], count(len(new.X), "row")
        detail = f"Model: {MODELS[model.model].title}."
        if honest := honest_score(run) if run else None:
            detail += f" Cross-validation: {measure.noun} {honest.text()}{at_usual(model.metric, self.threshold)}."
        if self.score is None:
            return Headline(f"Predicted {model.schema.target} for {rows} of {new.name}", detail)
        scored = self._scored_rows()
        among = rows if len(scored) == len(new.X) else f"{len(scored):,} of {rows}"
        score = self._score_in_words(model.metric, self.score, honest.text if honest else measure.text)
        if model.metric == "log_loss" and new.y is not None:  # which says little by itself
            accuracy = (self.outcome.predictions.called[scored] == new.y[scored]).mean()
            score += f", {self._score_in_words('accuracy', accuracy, '{:.1%}'.format)},"
        target = f"log {model.schema.target}" if self.is_logged else model.schema.target
        headline = Headline(f"{target} in {new.name}: {score} on {among}", detail)
        return self._owning_up(headline, "rows trained the model")

    def summary(self) -> dict[str, Any]:
        model = self.outcome.model
        facts: dict[str, Any] = {"rows": len(self.outcome.new.X), "target": model.schema.target, "model": model.model}
        if self.outcome.new.y is None:
            return facts
        facts |= {"metric": model.metric, "score": self.score, "scored_rows": len(self._scored_rows())}
        return facts | {"training_rows": self.outcome.seen.rows} if self.outcome.run else facts

    def lesser_notes(self) -> tuple[str, ...]:
        model, notes = self.outcome.model, list(super().lesser_notes())
        if model.schema.classes and not MODELS[model.model].gives_probabilities:
            notes.append(f"A {MODELS[model.model].title} gives no probabilities; its figures only rank the rows.")
        if model.offsets.any():
            metric = METRICS[model.metric].noun
            notes.append(f"Classes are called so as to suit {metric}, so a rare one need not be the likeliest.")
        if self.score is not None and self.is_logged:
            notes.append(f"The score is that of the logarithm of {model.schema.target}, as in training.")
        return tuple(notes)

    def table(self) -> pd.DataFrame:
        predictions, classes = self.outcome.predictions, self.outcome.model.schema.classes
        table = pd.DataFrame({"id": self.outcome.new.ids, "prediction": self._in_words(predictions.called)})
        if not classes:
            return table
        return table.join(pd.DataFrame(predictions.probabilities, columns=[f"p_{name}" for name in classes]))

    def full_table(self) -> pd.DataFrame:
        table, y = self.table(), self.outcome.new.y
        if self.threshold:
            label, chance = self.threshold
            classes = self.outcome.model.schema.classes
            called = self.outcome.probabilities[:, label] >= chance
            calls = _named(called.astype(int), (performance.the_rest(classes, label), classes[label]))
            table.insert(2, f"{AT_THRESHOLD}{chance:.0%}", calls)
        if y is not None:
            table.insert(1, "actual", self._in_words(self.outcome.model.schema.amounts(y)))
        return table

    def charts(self, progress: Progress) -> list[Chart]:
        sets = self.performance(progress)
        return performance.charts(sets, self.threshold) if sets else []

    def findings(self, progress: Progress) -> list[Block]:
        if not (sets := self.performance(progress)):
            return super().findings(progress)
        practice = in_practice(sets[-1], self.outcome.model.metric, self.threshold)
        told = Paragraph(f"{self.headline().text}. {practice}".strip())
        return [told, *performance_blocks(sets, self.threshold, self.is_logged)]

    def performance(self, progress: Progress) -> list[Predictions]:
        """The cross-validated predictions, if there are any, and those of the new rows; or none without a target."""
        model, new, run = self.outcome.model, self.outcome.new, self.outcome.run
        if new.y is None:
            return []
        known, predictions = self._scored_rows(), self.outcome.predictions
        theirs = Predictions.of(
            label=shorten(new.name, 40),
            target=str(model.schema.target),
            classes=model.schema.classes,
            actual=new.y[known],
            outputs=predictions.outputs[:, known],
            called=predictions.called[known] if model.schema.classes else predictions.outputs[0, known],
            probabilities=MODELS[model.model].gives_probabilities,
            positive=model.positive,
        )
        if not model.schema.classes:  # the scores are those of what the model saw, which may be logarithms
            theirs = replace(theirs, actual=model.schema.amounts(new.y[known]), predicted=predictions.called[known])
        validated = held_out(run, progress) if run else None
        return [replace(validated, label="Cross-validation"), theirs] if validated else [theirs]

    def _score_in_words(self, metric: str, usual: float, text: Callable[[float], str]) -> str:
        """That of the calls at the threshold, where it settles every row's class; or else the `usual` one."""
        model, y, noun = self.outcome.model, self.outcome.new.y, METRICS[metric].noun
        if not self.threshold or y is None or metric not in OF_CALLS or len(model.schema.classes) != 2:
            return f"{noun} {text(usual)}{at_usual(metric, self.threshold)}"
        (label, chance), known = self.threshold, self._scored_rows()
        chances = self.outcome.probabilities[known, label]
        scores = scores_at(y[known].astype(np.intp), chances, label, chance, model.positive)
        return f"{noun} {text(scores[metric])} at {chance:.0%}"

    def _scored_rows(self) -> np.ndarray:
        y = self.outcome.new.y
        return np.zeros(0, np.intp) if y is None else np.flatnonzero(~np.isnan(y))

    def _in_words(self, values: np.ndarray) -> Any:
        classes = self.outcome.model.schema.classes
        return _named(values, classes) if classes else values


@dataclass(frozen=True, eq=False)
class MappedPresentation(OutcomePresentation):
    outcome: Mapped

    @property
    def file_name(self) -> str:
        return "coordinates.csv"

    @property
    def wants_labels(self) -> bool:
        return super().wants_labels and self.recognised is not None

    @property
    def has_faces(self) -> bool:
        return self.outcome.run is not None and self.outcome.nearest is not None and has_images(self.outcome.run)

    @cached_property
    def recognised(self) -> np.ndarray | None:
        """For new images, the class of the nearest known one."""
        run, nearest = self.outcome.run, self.outcome.nearest
        if run is None or nearest is None or run.data.y is None or not run.data.classes:
            return None
        return run.data.y[nearest[:, 0]]

    @cached_property
    def accuracy(self) -> float | None:
        y = self.outcome.new.y
        return None if y is None or self.recognised is None else float((self.recognised == y)[~np.isnan(y)].mean())

    def headline(self) -> Headline:
        new, unit = self.outcome.new, "image" if self.outcome.map.schema.image_shape else "row"
        placed = f"Placed {count(len(new.X), unit)} from {new.name}"
        if len(new.X) == 1 and self.recognised is not None and not np.isnan(self.recognised[0]):
            row = self.full_table().iloc[0]
            return Headline(f"{new.name} is nearest to {row['prediction']}", f"The closest image is {row['nearest']}.")
        if self.accuracy is None:
            return Headline(placed)
        scored = Headline(f"{placed}: {self.accuracy:.1%} recognised", "Each got the class of the nearest known image.")
        return self._owning_up(scored, "images made the map")

    def summary(self) -> dict[str, Any]:
        rows, dimensions = self.outcome.coordinates.shape
        facts: dict[str, Any] = {"rows": rows, "dimensions": dimensions}
        return facts if self.accuracy is None else facts | {"metric": "accuracy", "score": self.accuracy}

    def table(self) -> pd.DataFrame:
        coordinates = self.outcome.coordinates
        table = pd.DataFrame(coordinates, columns=dimensions(coordinates.shape[1]))
        table.insert(0, "id", self.outcome.new.ids)
        return table

    def full_table(self) -> pd.DataFrame:
        table, run, nearest = self.table(), self.outcome.run, self.outcome.nearest
        if run and nearest is not None:
            table.insert(1, "nearest", run.source.ids.iloc[nearest[:, 0]].reset_index(drop=True))
        if run and self.recognised is not None:
            table.insert(1, "prediction", _named(self.recognised, run.data.classes))
        return table

    def charts(self, progress: Progress) -> list[Chart]:
        return [chart for chart in (self.map(), self.faces()) if chart]

    def map(self) -> Plot | None:
        """The new rows over the old, which a saved map does not hold."""
        run, new = self.outcome.run, self.outcome.new
        if run is None:
            return None
        look = maps.Look(placed=maps.Placed(shorten(new.name, 40), self.outcome.coordinates))
        return maps.map_plot(run, by_column(run.source, run.data.target), look)

    def faces(self, chosen: np.ndarray | None = None) -> Gallery | None:
        """A line for each of the first few new images, or of those `chosen`: it, its rebuilt form, and its nearest."""
        run, new, nearest, placer = self.outcome.run, self.outcome.new, self.outcome.nearest, self.outcome.map.placer
        if run is None or nearest is None or not self.has_faces or not isinstance(placer, LinearPlacer):
            return None
        rows = (np.arange(len(new.X)) if chosen is None else chosen)[:FACES_SHOWN]
        k, shape, ids = min(RECOGNISING_COMPONENTS, placer.dimensions), run.data.image_shape, new.ids
        assert shape is not None
        known = run.source.targets.astype(object).fillna(run.source.ids.astype(object))
        images, captions = [], []
        for row, rebuilt in zip(rows, placer.rebuild(new.X, rows, k, Progress()), strict=True):
            images += [new.X[row], rebuilt, *run.data.X[nearest[row]]]
            captions += [str(ids.iloc[row]), "Rebuilt", *map(str, known.iloc[nearest[row]])]
        which = "" if len(rows) == len(new.X) else f" ({len(rows)} of {len(new.X):,})"
        return Gallery(
            name="nearest",
            title=f"New, rebuilt, and closest known{which}",
            legend=(remark(f"Rebuilt from {count(k, 'eigenface')}"),),
            images=tuple(picture(image, shape) for image in images),
            captions=tuple(captions),
            columns=2 + nearest.shape[1],
        )


def present_outcome(outcome: Outcome) -> OutcomePresentation:
    return PredictedPresentation(outcome) if isinstance(outcome, Predicted) else MappedPresentation(outcome)


def _named(positions: np.ndarray, classes: tuple[str, ...]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.nan_to_num(positions, nan=-1).astype(np.intp), pd.Index(classes, dtype="str"))
