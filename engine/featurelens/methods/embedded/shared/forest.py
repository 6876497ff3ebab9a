"""What the methods that grow trees share."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.waves import waves
from featurelens.base.words import count, listing
from featurelens.data.coding import ranked_codes
from featurelens.data.dataset import Dataset
from featurelens.methods.embedded.shared.nonlinear import Nonlinear
from featurelens.numerics.trees import Examples, Tree, grow, held_out_gains
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking

TREE_ROWS = 50_000
IMPURITY_OUT_OF_BAG = Measure("impurity", "Impurity removed, out of bag", percent=True)


class Candidates:
    """The features that a tree may split on.

    Columns that order the rows alike are one candidate, whose score they all get: else the first would hide the rest.
    Between equally good splits a tree takes the feature that comes first in `order`.
    """

    def __init__(self, data: Dataset, progress: Progress, order: np.ndarray | None = None) -> None:
        codes, text = ranked_codes(data, progress), data.is_text
        self._varying = np.flatnonzero(data.varies) if order is None else order[data.varies[order]]
        seen: dict[tuple[bool, bytes], int] = {}
        self._positions = np.empty_like(self._varying)
        for place, feature in enumerate(self._varying):
            progress.check()
            self._positions[place] = seen.setdefault((text[feature], codes[feature].tobytes()), len(seen))
        firsts = np.unique(self._positions, return_index=True)[1]
        distinct, twins = self._varying[firsts], data.names(np.delete(self._varying, firsts))
        self._features, self.count = data.n_features, len(distinct)
        note = f"Scored the same as another column that orders the rows alike: {listing(twins)}."
        self.notes: tuple[str, ...] = (note,) if twins else ()

        self.examples = Examples.of(codes[distinct], text[distinct], data.labels, len(data.classes))

    def per_feature(self, values: np.ndarray) -> np.ndarray:
        spread = np.zeros(self._features)
        spread[self._varying] = values[self._positions]
        return spread


def growing_seconds(rows: float, tries: int, leaf: int) -> float:
    """About how long one core takes to grow a tree."""
    return 1e-8 * rows * (tries + 2) * math.log2(2 + rows / leaf)


@dataclass(frozen=True, kw_only=True)
class Forest(Nonlinear):
    """A random forest in which each tree scores the features on the rows that it did not see."""

    details: ClassVar[tuple[str, ...]] = ()

    trees: int | None = setting(
        None,
        "Trees",
        "More trees give steadier scores: 200, or 500 where features outnumber rows.",
        low=2,
        high=100_000,
    )
    tries: int | None = setting(
        None,
        "Features per split",
        "How many random features each split chooses from: the root of their number, or up to a third for amounts.",
        low=1,
        advanced=True,
    )
    leaf: int | None = setting(
        None, "Rows per leaf", "The fewest rows in a leaf: 1 for classes, 5 for amounts.", low=1, advanced=True
    )
    rows: int | None = setting(
        None,
        "Rows per tree",
        f"Each tree is grown and tested on its own random draw of this many rows: all, up to {TREE_ROWS:,}.",
        low=6,
        advanced=True,
    )

    def resolve(self, data: Dataset) -> Self:
        root = math.isqrt(data.n_features)
        return replace(
            super().resolve(data),
            trees=self.trees or (500 if data.n_features > data.n_rows else 200),
            tries=self.tries or (root if data.classes else max(root, min(data.n_features // 3, 3 * root))),
            leaf=self.leaf or (1 if data.classes else min(5, 1 + data.n_rows // 30)),
            rows=self.rows or min(data.n_rows, TREE_ROWS),
        )

    def estimate(self, data: Dataset) -> float:
        assert self.trees and self.tries and self.leaf and self.rows
        tree = growing_seconds(0.63 * min(self.rows, data.n_rows), min(self.tries, data.n_features), self.leaf)
        return 2e-8 * data.X.size + self.trees * (2e-4 + tree / 2)

    @abstractmethod
    def measure(self, data: Dataset) -> Measure: ...

    @abstractmethod
    def judge(
        self, examples: Examples, tree: Tree, held_out: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> list[np.ndarray]:
        """One tree's score for each candidate, then each of `details`."""

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        assert self.trees and self.tries and self.leaf and self.rows
        trees, tries, leaf, rows = self.trees, self.tries, self.leaf, self.rows
        candidates = Candidates(data, progress.part(0, 0.05))
        units = data.units()
        notes = candidates.notes
        if rows < data.n_rows:
            notes += (f"Each tree used its own random {rows:,} of the {data.n_rows:,} rows.",)
        if tries > data.n_features:
            notes += (f"Each split chose from all {count(data.n_features, 'feature')}, not {tries:,}.",)

        def plant(number: int) -> np.ndarray:
            rng = np.random.default_rng([self.seed, number])
            examples, weights = _draw(candidates.examples, units, rows, rng)
            tree = grow(examples, weights, tries, leaf, int(rng.integers(2**31)), lambda _: progress.check())
            return np.array(self.judge(examples, tree, np.flatnonzero(weights == 0), rng, progress))

        sums, squares = np.zeros((1 + len(self.details), candidates.count)), np.zeros(candidates.count)
        for done, found in waves(plant, range(trees)):
            for values in found:
                sums += values
                squares += values[0] ** 2
            scores, *details = map(candidates.per_feature, sums / done)
            variance = np.maximum(squares - sums[0] ** 2 / done, 0) / max(done - 1, 1)
            ranking = self.ranking(
                data,
                self.measure(data),
                scores,
                errors=candidates.per_feature(np.sqrt(variance / done)),
                details=dict(zip(self.details, details, strict=True)),
                notes=notes,
            )
            progress.report(0.05 + 0.95 * done / trees, f"Tree {done:,} of {trees:,}", ranking)
        return ranking


def _draw(examples: Examples, units: np.ndarray, rows: int, rng: np.random.Generator) -> tuple[Examples, np.ndarray]:
    """At most `rows` examples, and how often a bootstrap drew each."""
    if rows < len(units):
        kept = np.sort(rng.choice(len(units), rows, replace=False, shuffle=False))
        codes, labels, amounts = examples.codes.take(kept, axis=1), examples.labels[kept], examples.amounts[kept]
        examples = examples._replace(codes=codes, labels=labels, amounts=amounts)
        units = np.unique(units[kept], return_inverse=True)[1]
    return examples, bootstrap(units, rng)


def bootstrap(units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How often each row is drawn.

    It draws a group, or a row with its copies, as one: half of it in the bag would give the other half away.
    """
    size = units.max() + 1
    return np.bincount(rng.integers(size, size=size), minlength=size).astype(float)[units]


def impurity_removed(examples: Examples, tree: Tree, held_out: np.ndarray) -> np.ndarray:
    """The share of the impurity that each feature's splits remove, by rows that the tree did not see."""
    root = tree.nodes[0]
    gains = held_out_gains(examples, tree, held_out) * root["weight"] / max(len(held_out), 1)
    return tree.by_feature(gains, len(examples.codes)) / (root["impurity"] or 1.0)
