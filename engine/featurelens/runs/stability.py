"""How much the choice of features depends on the rows that happened to be drawn."""

from collections.abc import Sequence

import numpy as np

from featurelens.data.association import correlations
from featurelens.data.dataset import Dataset, Subset

SUBSTITUTE_CORRELATION = 0.7


def frequencies(subsets: Sequence[Subset], n_features: int) -> np.ndarray:
    """For each feature, the share of the subsets that hold it."""
    chosen = np.concatenate([np.asarray(subset, np.intp) for subset in subsets])
    return np.bincount(chosen, minlength=n_features) / len(subsets)


def stability_index(subsets: Sequence[Subset], n_features: int) -> float:
    """1 where two or more subsets are identical, and about 0 where they are drawn at random.

    This is the index of Nogueira, Sechidis and Brown (2018), which allows subsets of different sizes.
    """
    share = frequencies(subsets, n_features)
    by_chance = share.mean() * (1 - share.mean())
    variance = (share * (1 - share)).mean() * len(subsets) / (len(subsets) - 1)
    return float(1 - variance / by_chance) if by_chance else 1.0


def in_words(index: float, recurrence: float) -> str:
    """`recurrence` is the mean share of the reruns that chose each of the result's features."""
    if index >= 0.75:
        return "Stable: other rows would give much the same features."
    if recurrence >= 0.85:
        return "The chosen features recur in most reruns, which differ in what else they keep."
    if index >= 0.4:
        return "Partly stable: some features recur, and the rest change with the rows."
    return "Unstable: other rows would give mostly different features."


def substitutes(data: Dataset, chosen: Subset, among: Subset, most: int = 3) -> list[list[tuple[int, float]]]:
    """For each feature of `among`, the features outside `chosen` that correlate strongly with it, and how strongly."""
    others = np.setdiff1d(np.arange(data.n_features), chosen)
    if not len(others) or not among:
        return [[] for _ in among]
    return [
        [(int(others[j]), float(row[j])) for j in np.argsort(-abs(row))[:most] if abs(row[j]) >= SUBSTITUTE_CORRELATION]
        for row in correlations(data, np.array(among), others)
    ]
