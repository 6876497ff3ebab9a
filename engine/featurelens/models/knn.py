"""Nearest neighbours. Among rows at equal distance the earlier in a seeded shuffle wins, whatever the file's order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, kernel, parallel_map
from featurelens.data.dataset import Subset, Task
from featurelens.data.preparation import Features, Preparation
from featurelens.models.base import BATCH_CELLS, Model, smoothed
from featurelens.models.fold import Fold
from featurelens.models.predictor import Predictor
from featurelens.numerics.nearest_keys import NEIGHBORS, by_estimates, by_one_change, by_one_feature, rows_of

BLOCK_CELLS = 4_000_000
BLOCK_CANDIDATES = 512
SLICE_TERMS = 50_000_000  # at most this many terms of distances between looks at Stop


@dataclass(frozen=True, eq=False, kw_only=True)
class NeighborsPredictor(Predictor):
    """The training rows, shuffled: as `values` for exact distances, and as prepared `columns` for quick estimates."""

    preparation: Preparation
    values: np.ndarray
    columns: np.ndarray
    y: np.ndarray
    n_classes: int

    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        return next(_votes(self._nearest(X, rows, progress), self.y, self.n_classes))[0]

    def _nearest(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        """Rows × neighbours × 1."""
        preparation, columns = self.preparation, self.columns
        places = np.arange(len(preparation.features))
        caps = _caps(preparation, places)
        if len(self.values) == 1:
            return _nearest_by_each(self.values, _values(preparation, X, rows, places), caps)
        train = self.values.T.copy()
        # Rounding moves |a|² + |b|² - 2ab by less than this share of the two squared lengths.
        error = 3 * (columns.shape[1] + 4) * np.finfo(np.float32).eps
        lengths = (1 - error) * np.einsum("ij,ij->i", columns, columns)

        def nearest(block: slice) -> np.ndarray:
            progress.check()
            test = preparation.apply(X, rows[block], np.float32)
            estimates = (-2 * test) @ columns.T
            estimates += lengths
            # A level that training never saw is 1 from every other in these columns, but 2 by its code, never less.
            slack = (error - 1) * np.einsum("ij,ij->i", test, test, dtype=float)
            best = np.full((NEIGHBORS, len(test)), np.inf)
            by_estimates(estimates, slack, train, _values(preparation, X, rows[block], places).T.copy(), caps, best)
            return rows_of(best.T)

        size = max(16, min(BLOCK_CELLS // 4 // len(train), 20 * SLICE_TERMS // columns.size))
        return np.concatenate(parallel_map(nearest, blocks(len(rows), size)))[:, :, None]


class Knn(Model):
    title = "nearest neighbours"
    quick_cells = 2e9
    linear_rows = 5000

    def __init__(self, fold: Fold, seed: int, progress: Progress) -> None:
        super().__init__(fold, seed, progress)
        order = np.random.default_rng(seed).permutation(len(fold.y_train))
        self._train, self._test, self._y = fold.split.train[order], fold.split.test, fold.y_train[order]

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

    def fit(self, subset: Subset) -> NeighborsPredictor:
        fold = self.fold
        preparation = fold.preparation.only(subset)
        return NeighborsPredictor(
            preparation=preparation,
            values=self._values(subset, self._train),
            columns=preparation.apply(fold.data.X, self._train, np.float32),
            y=self._y,
            n_classes=fold.n_classes,
        )

    def adding(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        for marked, run in self._runs(candidates):
            if marked:
                yield from super().adding(subset, run)
                continue
            for features in self._feature_blocks(run, BLOCK_CELLS if subset else BATCH_CELLS):
                yield from self._votes(self._changed(subset, features, True) if subset else self._alone(features))

    def removing(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        for marked, run in self._runs(candidates):
            if marked:
                yield from super().removing(subset, run)
                continue
            for features in self._feature_blocks(run, BLOCK_CELLS):
                yield from self._votes(self._changed(subset, features, False))

    def _runs(self, candidates: Sequence[int]) -> Iterator[tuple[bool, list[int]]]:
        """The quick way changes one term of a distance, and a number with a mark for missing has two."""
        marked = self.fold.preparation.marks_missing
        return ((bool(kind), list(run)) for kind, run in groupby(candidates, marked.__getitem__))

    def _feature_blocks(self, candidates: Sequence[int], cells: int) -> list[np.ndarray]:
        size = max(16, min(BLOCK_CANDIDATES, cells // len(self._train)))
        return np.array_split(np.array(candidates, np.intp), -(-len(candidates) // size))

    def _alone(self, features: np.ndarray) -> np.ndarray:
        train, test = self._values(features, self._train), self._values(features, self._test)
        return _nearest_by_each(train, test, self._caps(features))

    def _changed(self, subset: Subset, features: np.ndarray, adding: bool) -> np.ndarray:
        """Neighbours with each feature added or removed: test rows × neighbours × features."""
        held_train, held_test = self._values(subset, self._train), self._values(subset, self._test).T.copy()
        train, test = self._values(features, self._train).T.copy(), self._values(features, self._test).T.copy()
        held_caps, caps = self._caps(subset), self._caps(features)

        def nearest(rows: slice) -> np.ndarray:
            self.progress.check()
            best = np.full((len(test[rows]), NEIGHBORS, len(features)), np.inf)
            by_one_change(held_train, held_test[rows], held_caps, train, test[rows], caps, adding, best)
            return rows_of(best)

        size = SLICE_TERMS // (len(train) * (len(subset) + len(features)))
        return np.concatenate(parallel_map(nearest, blocks(len(test), size)))

    def _values(self, features: Features, rows: np.ndarray) -> np.ndarray:
        return _values(self.fold.preparation, self.fold.data.X, rows, np.asarray(features, np.intp))

    def _caps(self, features: Features) -> np.ndarray:
        return _caps(self.fold.preparation, np.asarray(features, np.intp))

    def _votes(self, neighbors: np.ndarray) -> Iterator[np.ndarray]:
        return _votes(neighbors, self._y, self.fold.n_classes)


def _caps(preparation: Preparation, places: np.ndarray) -> np.ndarray:
    """The most that each row of `_values` adds to a squared distance. Two one-hot levels are 2 apart."""
    return np.where(_are_codes(preparation, places), 2.0, np.inf)


def _are_codes(preparation: Preparation, places: np.ndarray) -> np.ndarray:
    return np.repeat(preparation.is_text[places], 1 + preparation.marks_missing[places])


def _values(preparation: Preparation, X: np.ndarray, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Terms × rows: a number's columns, and one row of codes for text, in which any two are further than its cap."""
    is_text, are_codes = preparation.is_text[places], _are_codes(preparation, places)
    numbers = preparation.apply(X, rows, places=places[~is_text]).T
    if not is_text.any():
        return numbers
    values = np.empty((len(are_codes), len(rows)))
    values[~are_codes] = numbers
    values[are_codes] = [2 * preparation.codes(X, rows, place) for place in places[is_text]]
    return values


def _nearest_by_each(train: np.ndarray, test: np.ndarray, caps: np.ndarray) -> np.ndarray:
    """Neighbours by each feature alone: test rows × neighbours × features."""
    best = np.full((len(train), NEIGHBORS, test.shape[1]), np.inf)
    by_one_feature(train, train.argsort(), test, test.argsort(), caps, best)
    return rows_of(best).T


def _votes(neighbors: np.ndarray, y: np.ndarray, classes: int) -> Iterator[np.ndarray]:
    """Batches of predictions, from neighbours that are test rows × neighbours × candidates."""
    neighbors = neighbors[:, : len(y)]
    for batch in blocks(neighbors.shape[2], BATCH_CELLS // (len(neighbors) * max(classes, 1))):
        targets = y.take(neighbors[:, :, batch].transpose(2, 0, 1))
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
