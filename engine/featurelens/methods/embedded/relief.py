"""ReliefF and RReliefF."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.threads import blocks
from featurelens.base.waves import waves
from featurelens.base.words import count
from featurelens.data.coding import map_columns
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import MIN_MISSING_ROWS
from featurelens.methods.embedded.shared.nonlinear import Nonlinear
from featurelens.numerics.near_rows import empty_tiles, fill_tiles, gap_sums, nearest, points_of
from featurelens.numerics.ranks import mean_ranks
from featurelens.numerics.summaries import summarize
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking

Scale = Literal["range", "spread"]

WEIGHT = Measure("relief", "Relief weight (−1 to 1)")
TERMS = 20_000_000_000  # terms of distances that a run may take by default
FEWEST_ROWS = 1000
BLOCK_TERMS = 1_000_000_000
BLOCK_NEIGHBORS = 200_000
BLOCK_ROWS = 32
FEW_FEATURES = 40
FEW_VALUES = 5


@dataclass(frozen=True, kw_only=True)
class Relief(Nonlinear):
    """Ranks features by how well they tell each row from its nearest neighbours with another target.

    It finds features that matter only together, which the filters miss. A feature gains when it differs between close
    rows of different classes, and loses when it differs between close rows of the same class, so a useless one scores
    about 0. Numeric targets use RReliefF. Heavy tails are ranked, and missing is a value of its own. Thousands of
    useless features blur who is near whom, and features that repeat one another all score alike.

    Paper: Robnik-Šikonja and Kononenko (2003). Theoretical and empirical analysis of ReliefF and RReliefF. Machine
    Learning.
    """

    title = "ReliefF"
    position = 60

    neighbors: int = setting(10, "Neighbours", "Each row is compared with this many of each class.", low=1, high=500)
    rows: int | None = setting(
        None,
        "Rows examined",
        f"How many random rows are compared with all others: every row, or on large data {FEWEST_ROWS:,} or more.",
        low=1,
    )
    scale: Scale | None = setting(
        None,
        "Full difference",
        "Two numbers differ fully across their column's range, as in the paper, or across two standard deviations. "
        "The spread is the default beside text features, which would otherwise outweigh the numbers.",
        advanced=True,
    )
    leave_out: bool | None = setting(
        None,
        "Leave each out",
        "Judge a feature on the neighbours found without it. This is the default for a few features of which some are "
        "discrete: all neighbours would share such a feature's value, and noise would outrank it.",
        advanced=True,
    )

    def resolve(self, data: Dataset) -> Self:
        leave_out = self.leave_out
        if leave_out is None:
            leave_out = data.n_features <= FEW_FEATURES and _has_discrete(data)
        scale: Scale = self.scale or ("spread" if data.levels else "range")
        method = replace(super().resolve(data), scale=scale, leave_out=leave_out)
        affordable = max(FEWEST_ROWS, round(TERMS // method._terms(data), -3))
        return replace(method, rows=self.rows or min(data.n_rows, affordable))

    def estimate(self, data: Dataset) -> float:
        assert self.rows
        near = min(data.n_rows, self.neighbors * max(len(data.classes), 1))
        each = 1.8e-11 * self._terms(data) + near * (1e-7 * self._views(data) + 1e-10 * data.n_features)
        return 0.002 + 1e-8 * data.X.size + min(self.rows, data.n_rows) * each

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        assert self.rows
        examined, views, classes = min(self.rows, data.n_rows), self._views(data), max(len(data.classes), 1)
        neighbors = min(self.neighbors, int(data.class_counts.max()) if data.classes else data.n_rows // 2)
        notes = self._notes(data, examined, neighbors)

        # Shuffling settles ties in distance, which the file's order would settle with a bias.
        rng = np.random.default_rng(self.seed)
        labels = data.labels if data.classes else np.zeros(data.n_rows, np.intp)
        order = rng.permutation(data.n_rows)
        order = order[np.argsort(labels[order], kind="stable")]
        labels, amounts = labels[order], (data.labels[order] - data.labels.min()) / (np.ptp(data.labels) or 1)
        queries = rng.choice(data.n_rows, examined, replace=False)
        tiles = self._tiles(data, order, progress.part(0, 0.1))
        points = points_of(tiles)

        def compare(block: slice) -> np.ndarray:
            """For misses and for hits, each feature's weighted sum of gaps and its total weight."""
            progress.check()
            rows = queries[block]
            near = np.full((views, len(rows), classes, neighbors), -1)
            nearest(tiles, points, labels, rows, self.leave_out, near)
            if data.classes:
                kinds = _class_weights(near, labels[rows], data.class_counts)
            else:  # a neighbour is a miss by the share of the target's range that lies between the two rows
                miss = np.abs(amounts[near] - amounts[rows, None, None])
                kinds = miss, 1 - miss
            sums, shape = np.zeros((2, 2, data.n_features)), (views, len(rows), -1)
            for (gaps, total), weights in zip(sums, kinds, strict=True):
                gap_sums(points, rows, near.reshape(shape), weights.reshape(shape), gaps)
                total[:] = weights.sum(axis=(1, 2, 3))
            return sums

        size = min(BLOCK_ROWS, BLOCK_TERMS // self._terms(data), BLOCK_NEIGHBORS // (views * classes * neighbors))
        parts, sums = blocks(examined, size), np.zeros((2, 2, data.n_features))
        for done, found in waves(compare, parts):
            sums = sum(found, sums)
            misses, hits = sums[:, 0] / np.maximum(sums[:, 1], 1e-300)
            ranking = self.ranking(data, WEIGHT, misses - hits, notes=notes)
            progress.report(0.1 + 0.9 * done / len(parts), f"Row {parts[done - 1].stop:,} of {examined:,}", ranking)
        return ranking

    def _views(self, data: Dataset) -> int:
        return data.n_features if self.leave_out else 1

    def _terms(self, data: Dataset) -> int:
        """The work of finding one row's neighbours. Keeping a view's nearest costs as much as a few features."""
        return data.n_rows * (data.n_features + 4 + 4 * self._views(data))

    def _tiles(self, data: Dataset, order: np.ndarray, progress: Progress) -> np.ndarray:
        tiles, deviations = empty_tiles(data.n_rows, data.n_features), 2.0 if self.scale == "spread" else np.inf

        def fill(block: slice, columns: np.ndarray, text: np.ndarray) -> None:
            _even_out(columns, np.flatnonzero(~text))
            fill_tiles(tiles, block.start, columns, text, order, deviations)

        map_columns(fill, data, progress)
        return tiles

    def _notes(self, data: Dataset, examined: int, neighbors: int) -> tuple[str, ...]:
        notes = []
        if examined < data.n_rows:
            notes.append(f"A random {examined:,} of the {data.n_rows:,} rows were each compared with all the others.")
        if neighbors < self.neighbors:
            notes.append(f"There are rows enough for only {count(neighbors, 'neighbour')}, not {self.neighbors}.")
        if self.leave_out:
            notes.append("Each feature was judged on the neighbours found without it.")
        return tuple(notes)


def _even_out(columns: np.ndarray, numbers: np.ndarray) -> None:
    """Ranks replace heavy tails, which would squeeze most rows together. Missing becomes a value below all others."""
    found = summarize(columns, np.arange(columns.shape[1]))
    heavy = numbers[((found.wild > 0) | found.heavy_tailed)[numbers]]
    columns[heavy] = mean_ranks(columns[heavy])
    for feature in numbers[found.known[numbers] <= columns.shape[1] - MIN_MISSING_ROWS]:
        column = columns[feature]
        if found.known[feature]:
            low, high = np.nanmin(column), np.nanmax(column)
            column[np.isnan(column)] = low - ((high - low) / 2 or 1)


def _has_discrete(data: Dataset) -> bool:
    if data.levels:
        return True
    glimpse = np.sort(data.X[:: 1 + data.n_rows // 1000, data.varies], axis=0)
    return bool(((glimpse[1:] > glimpse[:-1]).sum(axis=0) < FEW_VALUES).any())


def _class_weights(near: np.ndarray, own: np.ndarray, class_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much each neighbour counts as a miss, and as a hit. The other classes count by their sizes."""
    found = near >= 0
    shares = found / np.maximum(found.sum(axis=-1, keepdims=True), 1)
    hit = own[:, None] == np.arange(len(class_counts))
    miss = ~hit * class_counts / np.maximum(class_counts.sum() - class_counts[own, None], 1)
    return miss[..., None] * shares, hit[..., None] * shares
