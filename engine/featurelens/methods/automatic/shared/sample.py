"""The rows that a search goes by."""

from dataclasses import replace

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.models.boosting import tamed

FEWEST_ROWS, MOST_ROWS = 5000, 30_000
CELLS = 1_500_000  # rows × features × outputs
CLASS_SHARE = 0.05  # a rare class keeps enough rows to fill this share of the sample


def search_rows(data: Dataset) -> int:
    """About how many rows: more would cost time and hardly change the choice."""
    outputs = len(data.classes) if len(data.classes) > 2 else 1
    return min(data.n_labelled, int(np.clip(CELLS // (data.n_features * outputs), FEWEST_ROWS, MOST_ROWS)))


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
