"""The cross-validated score of a projection at each rank."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.dataset import Dataset
from engine.numerics.threads import parallel_map
from engine.progress import Progress
from engine.results import Curve
from engine.scoring.folds import Split
from engine.scoring.validation import CrossValidation, Scoring

_EVERY_SIZE = 30


def size_grid(limit: int) -> np.ndarray:
    """Every size from 1 to 30, then steps of about 1.4 times, up to and including `limit`."""
    sizes = list(range(1, min(limit, _EVERY_SIZE) + 1))
    while sizes and sizes[-1] < limit:
        sizes.append(min(round(sizes[-1] * 1.4), limit))
    return np.array(sizes, np.intp)


def rank_curve(
    data: Dataset,
    project: Callable[[np.ndarray], np.ndarray],
    scoring: Scoring,
    splits: Sequence[Split],
    ranks: np.ndarray,
    progress: Progress,
    partial: Callable[[Curve], object] = lambda curve: None,
) -> Curve:
    """The score of the first coordinates of a labelled dataset, for each number of them in `ranks`.

    `project(train)` places all rows by what it learns from the training rows alone. A fold that has fewer axes than a
    rank is scored on all that it has. `partial` turns the curve so far into the partial result to report.
    """

    def prepare(fold: int) -> tuple[CrossValidation, int]:
        progress.report(0.3 * fold / len(splits), f"Projecting fold {fold + 1} of {len(splits)}")
        coordinates = project(splits[fold].train)[:, : ranks.max()]
        names = tuple(map(str, range(coordinates.shape[1])))
        projected = replace(
            data, X=np.asfortranarray(coordinates, data.X.dtype), features=names, levels={}, image_shape=None
        )
        return CrossValidation(projected, scoring, progress, splits=[splits[fold]]), len(names)

    def score(rank: int) -> list[float]:
        return parallel_map(lambda fold: fold[0].subsets([tuple(range(min(rank, fold[1])))])[0, 0, 0], folds)

    folds = [prepare(fold) for fold in range(len(splits))]
    scores = []
    for done, rank in enumerate(ranks, 1):
        scores.append(score(rank))
        curve = Curve(scoring.measure, ranks[:done], np.array(scores))
        progress.report(0.3 + 0.7 * ranks[:done].sum() / ranks.sum(), f"Scoring rank {rank}", partial(curve))
    return curve
