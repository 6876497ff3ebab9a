"""What the maps that keep only neighbourhoods share: where they seek neighbours, and how they place new rows."""

from typing import NamedTuple

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.methods.reductions.shared.maps import Map
from featurelens.methods.reductions.shared.placers import MedianPlacer
from featurelens.methods.reductions.shared.projecting import points
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.numerics.decomposition import principal_axes
from featurelens.numerics.products import product

MOST_ROWS = 200_000


class SearchSpace(NamedTuple):
    """`points` are the rows on the principal `axes`, if they were reduced. `scores` are their first components."""

    points: np.ndarray
    axes: np.ndarray | None
    scores: np.ndarray | None

    @property
    def notes(self) -> list[str]:
        if self.axes is None:
            return []
        kept, columns = self.axes.shape
        return [f"The {columns:,} columns were first reduced to {count(kept, 'principal component')}."]


def pca_components_setting() -> int:
    help = "Wider data is first reduced to this many principal components; 0 never does."
    return setting(50, "Reduce first to", help, low=0, high=1000)


def too_many_rows(method: Reduction, data: Dataset) -> str | None:
    if data.n_rows <= MOST_ROWS:
        return None
    return f"{method.title} takes up to {MOST_ROWS:,} rows, and this data has {data.n_rows:,}; use PCA or fewer rows."


def search_space(X: np.ndarray, pca_components: int, n_scores: int, progress: Progress) -> SearchSpace:
    """The prepared rows X, reduced if they are wider than `pca_components`, with up to `n_scores` scores."""
    reducing = 0 < pca_components < min(X.shape[1], len(X) - 1)
    rank = max(n_scores, pca_components) if reducing else n_scores
    if not rank:
        return SearchSpace(X, None, None)
    _, axes = principal_axes(X, rank, progress)
    scores = product(X, axes.T, progress)
    # Fewer come back where the rest are lost in rounding, and beside a far outlier the rest is everything.
    if reducing and len(axes) >= pca_components:
        return SearchSpace(scores[:, :pca_components], axes[:pca_components], scores[:, :n_scores])
    return SearchSpace(X, None, scores[:, :n_scores])


def median_placer(
    method: Reduction, data: Dataset, result: Map, pca_components: int, progress: Progress
) -> MedianPlacer:
    X, preparation = points(method, data, progress)
    space = search_space(X, pca_components, 0, progress)
    return MedianPlacer(preparation=preparation, axes=space.axes, known=space.points, coordinates=result.coordinates)
