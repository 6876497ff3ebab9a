"""Features that keep the score when they are swapped in for a chosen one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.association import correlations
from featurelens.data.dataset import Dataset, Subset
from featurelens.scoring.validation import CrossValidation, Scoring

TRIED = 5  # for each chosen feature: those most related to it
LEAST_RELATION = 0.3
LEAST_REGAINED = 0.75
MOST_ROWS = 5000
MOST_CHOSEN = 30  # in a longer list, hardly any one feature is missed


class Substitutes(NamedTuple):
    """Those `found` of the number `tried`: best first, each with its share of what is lost without the feature."""

    found: list[tuple[int, float]]
    tried: int


def substitutes(
    data: Dataset, chosen: Subset, allowed: Subset, scoring: Scoring, progress: Progress
) -> list[Substitutes]:
    """For each chosen feature. None are tried for one without which nothing is lost."""
    others = np.setdiff1d(allowed, chosen)
    if not len(others) or not 0 < len(chosen) <= MOST_CHOSEN:
        return [Substitutes([], 0) for _ in chosen]
    data = data.labelled()
    if data.n_rows > MOST_ROWS:
        data = data.with_rows(
            np.sort(np.random.default_rng(scoring.seed).choice(data.n_rows, MOST_ROWS, replace=False))
        )
    relations = np.abs(correlations(data, np.array(chosen), others))
    tried = [[int(others[j]) for j in np.argsort(-row)[:TRIED] if row[j] >= LEAST_RELATION] for row in relations]
    involved = list(dict.fromkeys([*chosen, *(feature for features in tried for feature in features)]))
    # A count of right answers moves in steps, too coarse to weigh one feature by.
    smooth = replace(scoring, metric="log_loss" if data.classes else "rmse")
    validation = CrossValidation(data.with_features(involved), smooth, progress)
    held = tuple(range(len(chosen)))
    whole = validation.subsets([held]).mean()
    found = []
    for place, candidates in enumerate(tried):
        rest = held[:place] + held[place + 1 :]
        regained: list[tuple[int, float]] = []
        if candidates and (without := validation.subsets([rest]).mean()) > whole:
            swapped = validation.adding(rest, [involved.index(feature) for feature in candidates]).mean(axis=(1, 2))
            regained = list(zip(candidates, ((without - swapped) / (without - whole)).tolist(), strict=True))
        enough = [pair for pair in regained if pair[1] >= LEAST_REGAINED]
        found.append(Substitutes(sorted(enough, key=lambda pair: -pair[1]), len(regained)))
    return found
