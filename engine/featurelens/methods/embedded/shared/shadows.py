"""Forests in which the features compete with shuffled copies of themselves."""

import math

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.methods.embedded.shared.forest import bootstrap, impurity_removed
from featurelens.numerics.trees import Examples, grow

BINS = 32  # finer cuts would only cost time; no text feature has more codes


def tries_and_leaf(rows: int, features: int, class_counts: np.ndarray) -> tuple[int, int]:
    """How many columns each split tries, and the fewest rows in a leaf."""
    columns = 2 * features
    tries = max(1, min(3 * math.isqrt(columns), columns // 3))
    # Small leaves only add noise, but a leaf must be able to single out the rarest class.
    rarest = class_counts[class_counts > 0].min(initial=rows)
    return tries, max(2, min(math.isqrt(rows) // 2, rarest // 4))


class Shadows:
    """All features are shuffled alike, so that on noise nothing tells the copies from the features."""

    def __init__(self, data: Dataset, examples: Examples, trees: int, seed: int, progress: Progress) -> None:
        self._data, self._seed, self._progress = data, seed, progress
        self._units = data.units()
        self._trees = trees
        self._tries, self._leaf = tries_and_leaf(data.n_rows, data.n_features, data.class_counts)
        highest = np.maximum(examples.codes.max(axis=1, keepdims=True), BINS)
        self._examples = examples._replace(codes=(examples.codes * BINS + highest - 1) // highest)

    def round(self, number: int, trees: int | None = None) -> tuple[np.ndarray, float]:
        """Each feature's importance, and that of the best copy. With `trees`, from the round's first trees alone."""
        random = np.random.default_rng([self._seed, number])
        real, trees, tries, leaf = self._examples, trees or self._trees, self._tries, self._leaf
        copies = real.codes.take(self._donors(random), axis=1)
        examples = real._replace(codes=np.vstack([real.codes, copies]), text=np.tile(real.text, 2))
        importances = np.zeros(len(examples.codes))
        for _ in range(trees):
            weights = bootstrap(self._units, random)
            tree = grow(examples, weights, tries, leaf, int(random.integers(2**31)), lambda _: self._progress.check())
            importances += impurity_removed(examples, tree, np.flatnonzero(weights == 0)) / trees
        return importances[: len(copies)], importances[len(copies) :].max(initial=0)

    def _donors(self, random: np.random.Generator) -> np.ndarray:
        """For each row, the row whose values its copy gets.

        Copies must be as alike within a group, or from one time to the next, as the features are. Otherwise any slow or
        grouped column would beat them.
        """
        data, rows = self._data, self._data.n_rows
        if data.times is not None and data.groups is None:
            order = np.argsort(data.times, kind="stable")
            return np.roll(order, random.integers(rows // 10 + 1, rows - rows // 10))[np.argsort(order)]
        order = np.argsort(self._units, kind="stable")
        sizes = np.bincount(self._units)
        starts = np.cumsum(sizes) - sizes
        places = np.argsort(order) - starts[self._units]
        donors = random.permutation(len(sizes))[self._units]
        return order[starts[donors] + places % sizes[donors]]
