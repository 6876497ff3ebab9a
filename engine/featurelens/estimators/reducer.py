"""Mapping rows to a few dimensions."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from featurelens.base.progress import Progress
from featurelens.data.in_memory import source_of
from featurelens.estimators.calls import engine
from featurelens.estimators.estimator import Estimator
from featurelens.methods.reductions.shared.maps import Map
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.presenting.lookup import present
from featurelens.presenting.maps import dimensions
from featurelens.runs.applying import TrainedMap
from featurelens.runs.running import Run


class Reducer(TransformerMixin, Estimator):
    """Makes a map of the rows, and places new rows on it.

    Parameters
    ----------
    method : the id of a reduction, as `featurelens methods` lists them.
    n_jobs : the number of threads; -1 for one on each core. Results do not depend on it.
    **settings : the method's own, such as `components`, `standardize` and `seed`.

    Attributes
    ----------
    embedding_ : the coordinates of the training rows, rows × dimensions.
    summary_ : the method's figures, such as `explained_variance_ratio`.
    notes_ : sentences on what was left out or changed.
    """

    _kind = Reduction

    embedding_: np.ndarray
    summary_: dict[str, Any]
    _trained: TrainedMap

    def __init__(self, method: str = "pca", *, n_jobs: int | None = -1, **settings: Any) -> None:
        self._settings = settings
        self.method = method
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """X is rows × features. No map looks at y."""
        with engine(self.n_jobs):
            self._fit(source_of(self._named(X, fitting=True)))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).embedding_.copy()

    def transform(self, X: Any) -> np.ndarray:
        """Rows × dimensions. The map stays as it is, and each row's place depends on that row alone."""
        with engine(self.n_jobs):
            coded = self._coded(X)
            return self._trained.place(coded, Progress())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """dim1, dim2 and so on."""
        check_is_fitted(self)
        if input_features is not None:
            if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(input_features) != self.n_features_in_:
                raise ValueError(f"input_features should have length equal to {self.n_features_in_}.")
        return np.array(dimensions(self.embedding_.shape[1]), object)

    def _describe(self, run: Run) -> None:
        assert isinstance(run.result, Map)
        self.embedding_ = np.asarray(run.result.coordinates, float)
        self.summary_ = present(run).summary()
