"""Fewer training rows, for models that gain too little from more."""

import numpy as np

from featurelens.models.fold import Fold


def thinned(fold: Fold, most: int, seed: int) -> np.ndarray:
    """Places among the training rows of about `most`, at random. Only the largest classes lose any."""
    labels = fold.y_train if fold.n_classes else np.zeros(len(fold.y_train), np.intp)
    if len(labels) <= most:
        return np.arange(len(labels))
    counts = np.sort(np.bincount(labels))
    # With the smallest classes whole, each of the others may have an equal share of what is left.
    shares = (most - (np.cumsum(counts) - counts)) / np.arange(len(counts), 0, -1)
    each = int(np.ceil(shares[np.argmax(shares < counts)]))
    random = np.random.default_rng(seed)
    kept = [random.permutation(np.flatnonzero(labels == label))[:each] for label in range(len(counts))]
    return np.sort(np.concatenate(kept))
