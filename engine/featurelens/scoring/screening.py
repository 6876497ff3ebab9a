"""A quick shortlist of features, for data too wide to search in full."""

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.association import correlations, relevance
from featurelens.data.dataset import Dataset

VARIED = 50  # each of these picks costs a pass over the data


def shortlist(data: Dataset, features: np.ndarray, size: int, progress: Progress) -> np.ndarray:
    """The `size` most relevant of these features, in column order.

    Relevance is discounted by the share of a feature that an early pick explains. Otherwise the list would be one patch
    of an image, or one family of genes, which leaves a search little to choose from.
    """
    alone = relevance(data, progress)[features]
    merit = alone.copy()
    for _ in range(min(size, VARIED)):
        progress.check()
        pick = np.where(merit < np.inf, merit, -1).argmax()
        explained = correlations(data, features, features[[pick]])[:, 0] ** 2
        np.minimum(merit, alone * (1 - explained), out=merit, where=merit < np.inf)
        merit[pick] = np.inf
    return np.sort(features[np.argsort(-merit, kind="stable")[:size]])
