"""One split, prepared for a model."""

from collections.abc import Sequence

import numpy as np

from engine.dataset import Dataset
from engine.scoring import metrics
from engine.scoring.folds import Split
from engine.scoring.preparation import Encoder, Features


class Fold:
    """A model sees only the classes that the training rows hold, numbered from 0; `n_classes` is 0 for amounts."""

    def __init__(self, data: Dataset, split: Split) -> None:
        self.data, self.split = data, split
        self.encoder = Encoder(data, split.train)
        self.y_train, self._y_test = data.labels[split.train], data.labels[split.test]
        self.n_classes = 0
        if data.classes:
            seen = np.bincount(self.y_train, minlength=len(data.classes)) > 0
            self._seen, self.n_classes = np.flatnonzero(seen), int(seen.sum())
            self.y_train = (np.cumsum(seen) - 1)[self.y_train]

    def train(self, features: Features, dtype: type = np.float64) -> np.ndarray:
        return self.encoder.columns(features, self.split.train, dtype)

    def test(self, features: Features, dtype: type = np.float64) -> np.ndarray:
        return self.encoder.columns(features, self.split.test, dtype)

    def baseline(self) -> np.ndarray:
        """The prediction from no features, outputs × test rows: the class shares, or the mean."""
        value = np.log(np.bincount(self.y_train)) if self.n_classes else np.array([self.y_train.mean()])
        return np.repeat(value[:, None], len(self._y_test), axis=1)

    def score(self, names: Sequence[str], predictions: np.ndarray) -> np.ndarray:
        """Candidates × names, for predictions of the test rows."""
        counts = self.data.class_counts
        if self.n_classes < len(counts):
            # A class that training never saw gets about one row's worth of probability, so its log-loss stays modest.
            unseen = predictions.max(axis=1, keepdims=True) - np.log(len(self.y_train) + 1)
            known, predictions = predictions, np.repeat(unseen, len(counts), axis=1)
            predictions[:, self._seen] = known
        return metrics.score(names, self._y_test, predictions, positive=self.data.rarer_class)
