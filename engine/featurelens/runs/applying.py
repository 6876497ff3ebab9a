"""A run's model or map, trained on all its rows and ready for new ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.data.dataset import Dataset, Subset
from featurelens.data.schema import Schema, with_unseen_levels
from featurelens.data.source import Source
from featurelens.methods.reductions.shared.maps import Map
from featurelens.methods.reductions.shared.placers import Placer
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.models import MODELS
from featurelens.models.fold import Fold, Split, with_unseen_classes
from featurelens.models.knn import NeighborsPredictor
from featurelens.models.predictor import Predictor
from featurelens.models.svm import KernelPredictor
from featurelens.runs.running import Run
from featurelens.scoring.decisions import BALANCED_METRICS, class_offsets
from featurelens.scoring.metrics import score
from featurelens.scoring.selections import Selection
from featurelens.scoring.validation import Scoring

ROWS_AT_ONCE = 20_000


class Answers(NamedTuple):
    """
    outputs  outputs × rows, as `Predictor.apply` gives them, but with one for every class of the schema.
    called   each row's amount, or the position of the class that suits the metric, which need not be the likeliest.
    """

    outputs: np.ndarray
    called: np.ndarray

    @property
    def probabilities(self) -> np.ndarray:
        """Rows × classes."""
        return softmax(self.outputs, axis=0).T


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedModel:
    """
    class_counts  the training rows of each class; empty for amounts.
    offsets       what is added to each output before the highest is called: the threshold that suits the metric.
    positive      the class that F1 is about.
    """

    schema: Schema
    predictor: Predictor
    model: str
    metric: str
    class_counts: np.ndarray
    offsets: np.ndarray
    positive: int

    @property
    def holds_rows(self) -> bool:
        return isinstance(self.predictor, NeighborsPredictor | KernelPredictor)

    def predict(self, X: np.ndarray, progress: Progress) -> Answers:
        """For an X as the schema codes it. Each row's prediction depends on that row alone."""
        outputs = _outputs(self.predictor, self.class_counts, X, progress)
        called = (
            (outputs + self.offsets[:, None]).argmax(axis=0) if self.schema.classes else self.schema.amounts(outputs[0])
        )
        return Answers(outputs, called)

    def score(self, y: np.ndarray, predictions: Answers) -> float:
        """By the metric, on the rows that have a target."""
        known = ~np.isnan(y)
        labels = y[known].astype(np.intp) if self.schema.classes else y[known]
        outputs = predictions.outputs[:, known] + self.offsets[:, None]
        return float(score([self.metric], labels, outputs[None], self.positive)[0, 0])


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedMap:
    schema: Schema
    placer: Placer

    @property
    def holds_rows(self) -> bool:
        return self.placer.holds_rows

    def place(self, X: np.ndarray, progress: Progress) -> np.ndarray:
        """Rows × dimensions, for an X as the schema codes it."""
        return self.placer.apply(X, np.arange(len(X)), progress)


Trained = TrainedModel | TrainedMap


def can_apply(run: Run) -> bool:
    return isinstance(run.result, Selection | Map)


def train(run: Run, progress: Progress) -> Trained:
    if isinstance(run.result, Selection):
        return train_model(run.data, run.selection.selected, run.scoring, progress, run.source)
    if isinstance(run.result, Map) and isinstance(run.resolved, Reduction):
        return train_map(run.data, run.resolved, run.result, progress, run.source)
    raise InputError("A comparison has no single model; run one of its methods, and apply that.")


def train_model(
    data: Dataset, features: Subset, scoring: Scoring, progress: Progress, source: Source | None = None
) -> TrainedModel:
    """The model of these features, fitted on all labelled rows as verification fits it on a fold's."""
    progress.report(0, "Training the model")
    data = data.with_features(features).labelled()
    rows, model = np.arange(data.n_rows), MODELS[scoring.model]
    fold = Fold(with_unseen_levels(data), Split(rows, rows[:0]), scoring.metric in BALANCED_METRICS)
    predictor: Predictor = fold.baseline()
    if features and fold.n_classes != 1:
        predictor = model(fold, scoring.seed, progress).fit(tuple(range(data.n_features)))
    offsets = np.zeros(len(data.classes) or 1)
    if fold.balanced and model.gives_probabilities:
        outputs = _outputs(predictor, data.class_counts, data.X, progress)
        offsets = class_offsets(scoring.metric, outputs[None], data.class_counts, data.rarer_class)[0, :, 0].copy()
    return TrainedModel(
        schema=Schema.of(data, source),
        predictor=predictor,
        model=scoring.model,
        metric=scoring.metric,
        class_counts=data.class_counts,
        offsets=offsets,
        positive=data.rarer_class,
    )


def train_map(
    data: Dataset, resolved: Reduction, result: Map, progress: Progress, source: Source | None = None
) -> TrainedMap:
    """What places new rows on the `result` that a resolved reduction made of `data`."""
    progress.report(0, "Preparing the map")
    if resolved.features:
        data = data.with_features(data.positions(resolved.features))
    elif len(data.kept) < data.n_features:
        data = data.with_features(data.kept)
    placer = resolved.placer(with_unseen_levels(data), result, progress)
    return TrainedMap(schema=Schema.of(data, source), placer=placer)


def _outputs(predictor: Predictor, class_counts: np.ndarray, X: np.ndarray, progress: Progress) -> np.ndarray:
    outputs = np.empty((len(class_counts) or 1, len(X)))

    def fill(block: slice) -> None:
        progress.report(block.start / len(X), "Predicting")
        found = predictor.apply(X, np.arange(block.start, block.stop), progress.silent())
        outputs[:, block] = with_unseen_classes(found, class_counts)

    parallel_map(fill, blocks(len(X), ROWS_AT_ONCE))
    return outputs
