"""The rows as a reduction sees them, and what the linear reductions share."""

from dataclasses import dataclass

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.stoppable import stoppable
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Preparation, model_columns
from featurelens.methods.reductions.shared.maps import Map, Projection
from featurelens.methods.reductions.shared.placers import LinearPlacer, prepared
from featurelens.methods.reductions.shared.reduction import Projector, Reduction
from featurelens.numerics.decomposition import axes_seconds, is_dense, principal_axes, principal_components
from featurelens.numerics.products import sum_of_squares
from featurelens.scoring.measures import Measure

VARIANCE = Measure("variance", "Variance")
MOST_COORDINATES = 10_000_000
FEW_COMPONENTS = 50
MOST_ITERATED = 500


def points(method: Reduction, data: Dataset, progress: Progress) -> tuple[np.ndarray, Preparation]:
    """The rows in the space that a method reduces, and the preparation that put them there."""
    progress.report(0, "Preparing the rows")
    preparation = stoppable(lambda: method.preparation(data), progress)
    X = prepared(preparation, data.X, None, progress)
    if not any(column.any() for column in X.T):
        raise InputError("Nothing varies once rare text values are pooled; choose other features.")
    return X, preparation


def width(method: Reduction, data: Dataset) -> int:
    """About how many columns `points` has, without encoding anything."""
    return len(method.features) or model_columns(data) - (data.n_features - len(data.kept))


@dataclass(frozen=True, kw_only=True)
class LinearReduction(Reduction, Projector):
    """A projection onto the principal axes."""

    components: int | None = setting(
        None, "Components", "How many components to keep: by default all, unless the data is very large.", low=1
    )

    def estimate(self, data: Dataset) -> float:
        shape = data.n_rows, width(self, data)
        return 0.002 + axes_seconds(*shape, self.rank(*shape))

    def fit(self, data: Dataset, train: np.ndarray, rank: int, progress: Progress) -> LinearPlacer:
        preparation = stoppable(lambda: self.preparation(data, train), progress)
        _, axes = principal_axes(prepared(preparation, data.X, train, progress), rank, progress)
        return LinearPlacer(preparation=preparation, loadings=axes)

    def placer(self, data: Dataset, result: Map, progress: Progress) -> LinearPlacer:
        assert isinstance(result, Projection)
        return LinearPlacer(preparation=stoppable(lambda: self.preparation(data), progress), loadings=result.loadings)

    def rank(self, rows: int, columns: int) -> int:
        """The most components to keep."""
        side = min(rows, columns)
        if is_dense(side, 1):
            return min(side, self.components or max(FEW_COMPONENTS, MOST_COORDINATES // rows))
        return min(self.components or FEW_COMPONENTS, MOST_ITERATED)

    def projection(self, data: Dataset, progress: Progress) -> Projection:
        """The principal components, with their variances as the spectrum."""
        X, preparation = points(self, data, progress)
        side, rank = min(X.shape), self.rank(*X.shape)
        complete = is_dense(side, rank)
        values, axes, coordinates = principal_components(X, rank, progress)
        total = (values**2).sum() if complete else sum_of_squares(X)
        shares = values**2 / total
        return Projection(
            coordinates=coordinates,
            columns=preparation.column_names(data),
            centre=preparation.centre,
            scale=preparation.scale,
            loadings=axes,
            measure=VARIANCE,
            spectrum=values**2 / (len(X) - 1),
            shares=shares,
            explained_variance_ratio=shares[: len(axes)],
            notes=self._notes(len(axes), rank, side, len(values) if complete else None),
        )

    def _notes(self, kept: int, rank: int, side: int, existing: int | None) -> tuple[str, ...]:
        """Why fewer components were `kept` than expected. `existing` is how many there are, where all were found."""
        components = count(kept, "component")
        if self.components is None:
            capped = kept == rank if existing is None else kept < existing
            if capped:
                return (f"The data is large, so only the first {components} were kept; set Components for more.",)
        elif kept < self.components:
            reason = "the data has no more" if kept < rank or rank == side else "the most for data this large"
            return (f"Kept {components} instead of {self.components:,}: {reason}.",)
        return ()
