"""One split, prepared for a model."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Features, Preparation
from featurelens.models.predictor import ConstantPredictor


class Split(NamedTuple):
    """Positions of rows."""

    train: np.ndarray
    test: np.ndarray


class Fold:
    """A model sees only the classes that the training rows hold, numbered from 0; `n_classes` is 0 for amounts.

    `balanced` says that the metric counts a rare class as much as a common one.
    """

    def __init__(self, data: Dataset, split: Split, balanced: bool = False) -> None:
        self.data, self.split, self.balanced = data, split, balanced
        self.y_train, self.y_test = data.labels[split.train], data.labels[split.test]
        self.n_classes = 0
        if data.classes:
            self.class_counts = np.bincount(self.y_train, minlength=len(data.classes))
            seen = self.class_counts > 0
            self.classes, self.n_classes = np.flatnonzero(seen), int(seen.sum())
            self.y_train = (np.cumsum(seen) - 1)[self.y_train]

    @cached_property
    def preparation(self) -> Preparation:
        return Preparation.for_model(self.data, self.split.train)

    def columns(self, features: Features, rows: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        return self.preparation.apply(self.data.X, rows, dtype, features)

    def train(self, features: Features) -> np.ndarray:
        return self.columns(features, self.split.train)

    def test(self, features: Features) -> np.ndarray:
        return self.columns(features, self.split.test)

    def baseline(self) -> ConstantPredictor:
        outputs = np.log(np.bincount(self.y_train)) if self.n_classes else np.array([self.y_train.mean()])
        return ConstantPredictor(outputs=outputs)

    def with_all_classes(self, predictions: np.ndarray) -> np.ndarray:
        return with_unseen_classes(predictions, self.class_counts) if self.data.classes else predictions


def with_unseen_classes(outputs: np.ndarray, class_counts: np.ndarray) -> np.ndarray:
    """Outputs × rows, or a stack of such, with an output too for each class that has no training row.

    It gets about one row's worth of probability, so its log-loss stays modest.
    """
    if class_counts.all():
        return outputs
    unseen = outputs.max(axis=-2, keepdims=True) - np.log(class_counts.sum() + 1)
    widened = np.repeat(unseen, len(class_counts), axis=-2)
    widened[..., class_counts > 0, :] = outputs
    return widened
