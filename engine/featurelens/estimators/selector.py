"""Choosing features, and predicting from them."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset, Task
from featurelens.data.in_memory import source_of
from featurelens.data.source import Roles
from featurelens.estimators.calls import engine, settings_from
from featurelens.estimators.estimator import Estimator
from featurelens.estimators.saved import class_labels
from featurelens.methods import selector
from featurelens.presenting.lookup import present
from featurelens.runs.applying import Answers, TrainedModel
from featurelens.runs.running import Run
from featurelens.runs.sizing import with_size_chosen
from featurelens.scoring.splits import strict_split


class Selector(SelectorMixin, Estimator):
    """Chooses features, and predicts from them with the model that FeatureLens scores.

    Parameters
    ----------
    method : the id of a selection method, as `featurelens methods` lists them.
    task : "classification" or "regression". By default y decides.
    n_jobs : the number of threads; -1 for one on each core. Results do not depend on it.
    **settings : the method's own, such as `k`, `model`, `metric` and `seed`.

    Attributes
    ----------
    selected_ : the names of the chosen features, best first.
    table_ : the path or the ranking, as a data frame. Its scores chose the features, so they are too good.
    model_ : the name of the model that predicts.
    classes_ : the labels, in the order of `predict_proba`'s columns.
    notes_ : sentences on what was left out or changed.
    """

    _kind = selector.Selector

    selected_: list[str]
    table_: pd.DataFrame
    model_: str
    classes_: np.ndarray
    _trained: TrainedModel

    def __init__(
        self, method: str = "auto", *, task: Task | None = None, n_jobs: int | None = -1, **settings: Any
    ) -> None:
        self._settings = settings
        self.method = method
        self.task = task
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, times: Any = None) -> Self:
        """X is rows × features. The others have a value for each row; rows whose y is missing are left out.

        Rows that share one of `groups` stay on one side of every split. With `times`, folds test on later rows only.
        """
        if y is None:
            raise ValueError("Selector requires y to be passed, but the target y is None.")
        with engine(self.n_jobs):
            frame, y = self._named(X, fitting=True), _one_column(y)
            groups, times = (None if values is None else _one_column(values) for values in (groups, times))
            source = source_of(frame, y, self._roles({}).task, groups, times)
            if groups is not None or times is not None:
                _check_splits(source.data.labelled())
            self._fit(source)
        if source.data.classes:
            self.classes_ = _labels(y, source.data)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's amount, or the class that suits the metric."""
        called = self._predictions(X).called
        return self.classes_[called] if self._trained.schema.classes else called

    @available_if(lambda self: self._known_task() != "regression")
    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows × classes."""
        return self._predictions(X).probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², whatever the metric that chose the features. Rows whose y is missing are left out."""
        predicted, y = self.predict(X), _one_column(y)
        check_consistent_length(predicted, y, sample_weight)
        known = y.notna().to_numpy()
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        metric = accuracy_score if self._trained.schema.classes else r2_score
        return float(metric(y[known].infer_objects(), predicted[known], sample_weight=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self._known_task() == "classification":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        elif self._known_task() == "regression":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _known_task(self) -> Task | None:
        if self.task or not self.__sklearn_is_fitted__():
            return self.task
        return "classification" if self._trained.schema.classes else "regression"

    def _roles(self, options: dict[str, Any]) -> Roles:
        return settings_from(Roles, {"task": self.task} | options)

    def _finished(self, run: Run) -> Run:
        if run.picked is not None or not run.selection.provisional:
            return run
        assert isinstance(run.resolved, selector.Selector)
        sized = with_size_chosen(run.resolved, run.selection, run.data.labelled(), run.scoring, Progress())
        return replace(run, result=sized)

    def _describe(self, run: Run) -> None:
        self.selected_ = run.selected_names
        self.table_ = present(run).table()
        self.model_ = self._trained.model
        self._support = np.isin(np.arange(run.data.n_features), run.selection.selected)
        self.__dict__.pop("classes_", None)
        if run.data.classes:
            self.classes_ = class_labels(self._trained.schema)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self._support

    def _predictions(self, X: Any) -> Answers:
        with engine(self.n_jobs):
            coded = self._coded(X)
            return self._trained.predict(coded, Progress())


def _check_splits(data: Dataset) -> None:
    """Where groups or times allow no folds, a method shuffles the rows, and there is no verification to refuse that."""
    if len(strict_split(data, folds=5, seed=0)) < 2:
        raise InputError("There are too few different times to cross-validate; add more, or leave the times out.")


def _one_column(values: Any) -> pd.Series:
    """Not through numpy where that would lose a category's type, or turn a missing word into the text 'nan'."""
    is_masked = np.ma.isMaskedArray(values) and values.ndim == 1
    if is_masked or isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values).infer_objects()
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim != 1:
        array = column_or_1d(array, warn=True)
    return pd.Series(array).infer_objects()


def _labels(y: pd.Series, data: Dataset) -> np.ndarray:
    """The caller's own value for each class, so that predictions compare equal to them."""
    assert data.y is not None
    first_rows = np.unique(data.y, return_index=True)[1][: len(data.classes)]  # missing sorts last
    labels = y.iloc[first_rows]
    return labels.to_numpy() if labels.dtype.kind in "iuf" else labels.astype(object).infer_objects().to_numpy()
