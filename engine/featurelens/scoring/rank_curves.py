"""The cross-validated score of a projection at each rank."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import concurrent_batches, parallel_map
from featurelens.data.dataset import Dataset, Subset
from featurelens.models.fold import Split
from featurelens.scoring.measures import Curve
from featurelens.scoring.validation import CrossValidation, Scoring

_EVERY_SIZE = 30


def size_grid(limit: int) -> np.ndarray:
    """Every size from 1 to 30, then steps of about 1.4 times, up to and including `limit`."""
    sizes = list(range(1, min(limit, _EVERY_SIZE) + 1))
    while sizes and sizes[-1] < limit:
        sizes.append(min(round(sizes[-1] * 1.4), limit))
    return np.array(sizes, np.intp)


def with_components(data: Dataset, coordinates: np.ndarray) -> Dataset:
    """The same rows, with these coordinates for features."""
    X = np.asfortranarray(coordinates, data.X.dtype)
    if not X.size:  # nothing varies in the training rows, and a model needs a column
        X = np.zeros((data.n_rows, 1))
    features = tuple(map(str, range(X.shape[1])))
    return replace(data, X=X, features=features, levels={}, image_shape=None, components=True, origin=None)


def first_components(projected: Dataset, ranks: Iterable[int]) -> list[Subset]:
    return [tuple(range(min(rank, projected.n_features))) for rank in ranks]


def rank_curve(
    data: Dataset,
    project: Callable[[np.ndarray], np.ndarray],
    scoring: Scoring,
    splits: Sequence[Split],
    ranks: np.ndarray,
    progress: Progress,
    watch: Callable[[float, Curve], None] | None = None,
) -> Curve:
    """The score of the first coordinates of a labelled dataset, for each number of them in `ranks`.

    `project(train)` places all rows by what it learns from the training rows alone. A fold that has fewer axes than a
    rank is scored on all that it has. `watch` is given the share done and the curve of the folds that are furthest on.
    """
    scores: list[list[float]] = [[] for _ in splits]
    reporting = threading.Lock()

    def curve() -> Curve:
        longest = max(map(len, scores))
        return Curve(scoring.measure, ranks[:longest], np.array([s for s in scores if len(s) == longest]).T)

    # A fold at a time, since each one's coordinates can be as large as the data.
    def score(fold: int) -> None:
        projected = with_components(data, project(splits[fold].train)[:, : ranks.max()])
        validation = CrossValidation(projected, scoring, progress, splits=[splits[fold]])
        for value in validation.one_by_one(first_components(projected, ranks)):
            with reporting:
                scores[fold].append(value[0, 0])
                done = sum(ranks[: len(s)].sum() for s in scores) / (ranks.sum() * len(splits))
                progress.report(done, "Scoring each rank")
                if watch:
                    watch(done, curve())

    for batch in concurrent_batches(len(splits), data.X.nbytes):
        parallel_map(score, range(len(splits))[batch])
    return curve()
