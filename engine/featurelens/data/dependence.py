"""How much less rows tell when they come in groups or follow one another in time."""

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.numerics.correlation import correlation_ratio, pearson

FEWEST_INDEPENDENT = 3  # rows, which leave a correlation one degree of freedom


def design_effects(data: Dataset) -> np.ndarray:
    """For each feature, how many labelled rows are worth one independent row in a test against the target.

    It is above 1 only where both the feature and the target are alike within groups, or from one time to the next.
    """
    effects, target = np.ones(data.n_features), np.array(data.y, ndmin=2)
    if data.groups is not None:
        groups = data.units()
        typical = (np.bincount(groups) ** 2).sum() / data.n_rows  # the size of the group of a random row
        effects = 1 + (typical - 1) * _within_groups(data.X.T, groups) * _within_groups(target, groups)  # Moulton
    elif data.times is not None:
        order = np.argsort(data.times, kind="stable")
        both = (_serial(data.X.T, order) * _serial(target, order)).clip(0, 0.999)
        effects = (1 + both) / (1 - both)  # Bartlett
    return effects.clip(1, max(data.n_rows / FEWEST_INDEPENDENT, 1))


def _within_groups(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each column's intraclass correlation: its share of variance between groups, less what chance gives."""
    ratio, rows, seen = correlation_ratio(columns, np.arange(len(columns)), groups)
    by_chance = (seen - 1) / np.maximum(rows - 1, 1)
    return ((ratio**2 - by_chance) / np.maximum(1 - by_chance, 1e-9)).clip(0, 1)


def _serial(columns: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each column's correlation with itself one row later."""
    only = np.zeros(1, np.intp)
    return np.array([pearson(c[None, order[1:]], only, c[None, order[:-1]], only)[0].item() for c in columns])
