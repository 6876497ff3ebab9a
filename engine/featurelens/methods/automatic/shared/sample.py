"""The rows that a search goes by, and their splits."""

import math
from dataclasses import replace

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.data.preparation import model_columns
from featurelens.models.boosting import tamed
from featurelens.models.fold import Split
from featurelens.scoring.validation import Scoring

FEWEST_ROWS, MOST_ROWS = 5000, 30_000
CELLS = 1_500_000  # rows × features × outputs
LEVELS_PER_FEATURE = 8  # this many levels of text cost as much as a feature
CLASS_SHARE = 0.05  # a rare class keeps enough rows to fill this share of the sample
REPEATED_ROWS, MOST_REPEATS = 500, 3  # folds are drawn again until they have tested about this many rows
TESTED_CELLS = 16_000  # rows × outputs; folds beyond the second are left out once this many are tested


def search_rows(data: Dataset) -> int:
    """About how many rows: more would cost time and hardly change the choice."""
    width = max(data.n_features, model_columns(data) // LEVELS_PER_FEATURE)
    return min(data.n_labelled, int(np.clip(CELLS // (width * _outputs(data)), FEWEST_ROWS, MOST_ROWS)))


def sampled(data: Dataset, rows: int, seed: int) -> Dataset:
    """About this many rows of a labelled dataset, and with no wild amount, whose error would decide everything."""
    if not data.classes:
        data = replace(data, y=tamed(data.labels))
    if rows >= data.n_rows:
        return data
    labels = data.labels if data.classes else np.zeros(data.n_rows, np.intp)
    counts = np.bincount(labels)
    least = rows * min(CLASS_SHARE, 0.5 / len(counts))
    chances = np.maximum(rows / data.n_rows, least / np.maximum(counts, 1))
    return data.with_rows(np.flatnonzero(np.random.default_rng(seed).random(data.n_rows) < chances[labels]))


def notes_on_sample(sample: Dataset, data: Dataset) -> tuple[str, ...]:
    if sample.n_rows == data.n_rows:
        return ()
    return (f"The search used a random {sample.n_rows:,} of the {data.n_rows:,} rows.",)


def folds_used(data: Dataset, rows: int, folds: int) -> int:
    """Groups can differ widely, so with them every fold counts."""
    enough = math.ceil(folds * TESTED_CELLS / (rows * _outputs(data)))
    return folds if data.groups is not None else min(folds, max(2, enough))


def draw_splits(data: Dataset, scoring: Scoring) -> list[list[Split]]:
    """The splits of each repeat. In time the last folds are kept, which have the most to learn from."""
    repeats = 1 if data.times is not None else int(np.clip(REPEATED_ROWS // data.n_rows, 1, MOST_REPEATS))
    used = folds_used(data, data.n_rows, scoring.folds)
    return [replace(scoring, seed=scoring.seed + repeat).splits(data)[-used:] for repeat in range(repeats)]


def _outputs(data: Dataset) -> int:
    return len(data.classes) if len(data.classes) > 2 else 1
