"""Nearest neighbours. Among rows at equal distance the earlier in a seeded shuffle wins, whatever the file's order."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from engine.dataset import Task
from engine.numerics.nearest_keys import NEIGHBORS, by_estimates, by_one_change, by_one_feature, rows_of
from engine.numerics.threads import blocks, kernel, parallel_map
from engine.progress import Progress
from engine.results import Subset
from engine.scoring.fold import Fold
from engine.scoring.models.base import BATCH_CELLS, Model, smoothed
from engine.scoring.preparation import Features

BLOCK_CELLS = 4_000_000
BLOCK_CANDIDATES = 512
SLICE_TERMS = 50_000_000  # at most this many terms of distances between looks at Stop


class Knn(Model):
    title = "nearest neighbours"

    def __init__(self, fold: Fold, seed: int, progress: Progress) -> None:
        super().__init__(fold, seed, progress)
        order = np.random.default_rng(seed).permutation(len(fold.y_train))
        self._train, self._test, self._y = fold.split.train[order], fold.split.test, fold.y_train[order]
        self._caps = np.where(fold.data.is_text, 2.0, np.inf)

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        if task == "regression":
            return KNeighborsRegressor(NEIGHBORS)
        return smoothed(KNeighborsClassifier(NEIGHBORS), NEIGHBORS, "uniform")

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        return 3e-6 + rows * (1.5e-9 * rows**0.5 + 5e-10 * classes) * (1 + removing)

    @classmethod
    def parent_seconds(cls, rows: int, columns: float, classes: int) -> float:
        return 5e-4 + rows**2 * (3e-10 + 2e-11 * columns)

    @classmethod
    def predict_seconds(cls, rows: int, columns: float, classes: int) -> float:
        return 1e-3 + 1e-8 * rows * columns + rows**2 * (1.5e-10 + 8e-12 * columns)

    def predict(self, subset: Subset) -> np.ndarray:
        if len(subset) == 1:
            return next(self.adding((), subset))[0]
        train, caps = self._values(subset, self._train).T.copy(), self._caps[list(subset)]
        columns = self.fold.encoder.columns(subset, self._train, np.float32)
        # Rounding moves |a|² + |b|² - 2ab by less than this share of the two squared lengths.
        error = 3 * (columns.shape[1] + 4) * np.finfo(np.float32).eps
        lengths = (1 - error) * np.einsum("ij,ij->i", columns, columns)

        def nearest(rows: slice) -> np.ndarray:
            self.progress.check()
            test = self.fold.encoder.columns(subset, self._test[rows], np.float32)
            estimates = (-2 * test) @ columns.T
            estimates += lengths
            # A level that training never saw is 1 from every other in these columns, but 2 by its code, never less.
            slack = (error - 1) * np.einsum("ij,ij->i", test, test, dtype=float)
            best = np.full((NEIGHBORS, len(test)), np.inf)
            by_estimates(estimates, slack, train, self._values(subset, self._test[rows]).T.copy(), caps, best)
            return rows_of(best.T)

        size = max(16, min(BLOCK_CELLS // 4 // len(train), 20 * SLICE_TERMS // columns.size))
        return next(self._votes(np.concatenate(parallel_map(nearest, blocks(len(self._test), size)))[:, :, None]))[0]

    def adding(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        for features in self._feature_blocks(candidates, BLOCK_CELLS if subset else BATCH_CELLS):
            yield from self._votes(self._changed(subset, features, True) if subset else self._alone(features))

    def removing(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        for features in self._feature_blocks(candidates, BLOCK_CELLS):
            yield from self._votes(self._changed(subset, features, False))

    def _feature_blocks(self, candidates: Sequence[int], cells: int) -> list[np.ndarray]:
        size = max(16, min(BLOCK_CANDIDATES, cells // len(self._train)))
        return np.array_split(np.array(candidates, np.intp), -(-len(candidates) // size))

    def _alone(self, features: np.ndarray) -> np.ndarray:
        """Neighbours by each feature alone: test rows × neighbours × features."""
        train, test = self._values(features, self._train), self._values(features, self._test)
        train_order, test_order = train.argsort(), test.argsort()
        best = np.full((len(features), NEIGHBORS, len(self._test)), np.inf)
        by_one_feature(train, train_order, test, test_order, self._caps[features], best)
        return rows_of(best).T

    def _changed(self, subset: Subset, features: np.ndarray, adding: bool) -> np.ndarray:
        """Neighbours with each feature added or removed: test rows × neighbours × features."""
        held_train, held_test = self._values(subset, self._train), self._values(subset, self._test).T.copy()
        train, test = self._values(features, self._train).T.copy(), self._values(features, self._test).T.copy()
        held_caps, caps = self._caps[list(subset)], self._caps[features]

        def nearest(rows: slice) -> np.ndarray:
            self.progress.check()
            best = np.full((len(test[rows]), NEIGHBORS, len(features)), np.inf)
            by_one_change(held_train, held_test[rows], held_caps, train, test[rows], caps, adding, best)
            return rows_of(best)

        size = SLICE_TERMS // (len(train) * (len(subset) + len(features)))
        return np.concatenate(parallel_map(nearest, blocks(len(test), size)))

    def _values(self, features: Features, rows: np.ndarray) -> np.ndarray:
        """Features × rows. Text is coded so that any two levels are further apart than its cap."""
        encoder, features = self.fold.encoder, np.asarray(features, np.intp)
        is_text = self.fold.data.is_text[features]
        numbers = encoder.columns(features[~is_text], rows).T
        if not is_text.any():
            return numbers
        values = np.empty((len(features), len(rows)))
        values[~is_text] = numbers
        values[is_text] = [2 * encoder.codes(feature, rows) for feature in features[is_text]]
        return values

    def _votes(self, neighbors: np.ndarray) -> Iterator[np.ndarray]:
        neighbors, classes = neighbors[:, : len(self._train)], self.fold.n_classes
        for batch in blocks(neighbors.shape[2], BATCH_CELLS // (len(neighbors) * max(classes, 1))):
            targets = self._y.take(neighbors[:, :, batch].transpose(2, 0, 1))
            yield _log_votes(targets, classes) if classes else targets.mean(axis=2)[:, None]


@kernel
def _log_votes(labels: np.ndarray, classes: int) -> np.ndarray:
    """From candidates × rows × neighbours, with one more vote shared among all classes."""
    candidates, rows, neighbors = labels.shape
    logs = np.empty(neighbors + 1)
    for count in range(neighbors + 1):
        logs[count] = np.log(count + 1 / classes)
    out = np.full((candidates, classes, rows), logs[0])
    for c in range(candidates):
        for row in range(rows):
            for i in range(neighbors):
                label, count = labels[c, row, i], 0
                for j in range(neighbors):
                    count += labels[c, row, j] == label
                out[c, label, row] = logs[count]
    return out
