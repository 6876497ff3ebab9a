"""What `Selector` and `Reducer` share."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.settings import Settings, setting
from featurelens.data.contents import Format
from featurelens.data.in_memory import check_like_training, numbered, with_plain_types
from featurelens.data.reading import open_source
from featurelens.data.source import Roles, Source
from featurelens.estimators.calls import as_frame, engine, settings_from
from featurelens.estimators.saved import coded
from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens.runs.applying import Trained, train
from featurelens.runs.running import Run, data_for, execute
from featurelens.writing.model_file import save_model


@dataclass(frozen=True, kw_only=True)
class _Cut(Settings):
    pick: int | None = setting(None, "Pick", "The rank or step at which to cut a selection.", low=0)


class Estimator(BaseEstimator):
    """A method's id with its settings, which are parameters like those in the signature and are checked in `fit`."""

    _kind: ClassVar[type[Method]]

    method: str
    n_jobs: int | None
    notes_: tuple[str, ...]
    _settings: dict[str, Any]
    _trained: Trained

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._settings

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params() and not _is_setting(name):
                raise ValueError(f"Invalid parameter {name!r}: no method has such a setting.")
            self._set(name, value)
        return self

    def _set(self, name: str, value: Any) -> None:
        if name in self._get_param_names():
            super().__setattr__(name, value)
        else:
            self._settings = self._settings | {name: value}

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name.endswith("_"):
            super().__setattr__(name, value)
        else:
            self._set(name, value)

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_settings", ()):
            return self._settings[name]
        return super().__getattribute__(name)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_trained")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit_file(self, path: str | os.PathLike[str], **options: Any) -> Self:
        """Fit on a file, a folder of images or `sample:NAME`, with the roles that the window would guess.

        `options` are those of the command line for reading and roles, such as `target="price"` or `transpose=True`,
        and `pick`, the rank or step at which to cut a selection.
        """
        with engine(self.n_jobs):
            picked = settings_from(_Cut, {"pick": options.pop("pick", None)}).pick
            reading = {name: options.pop(name) for name in Format.settings() if name in options}
            source = open_source(os.fspath(path), settings_from(Format, reading), self._roles(options))
            features = self._features(source)
            validate_data(self, pd.DataFrame(columns=list(features)), skip_check_array=True)
            self._fit(source, picked)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model or map for `featurelens.load`, `featurelens apply` and the window."""
        check_is_fitted(self)
        with engine():
            save_model(self._trained, Path(path).expanduser(), Progress())

    def _roles(self, options: dict[str, Any]) -> Roles:
        return settings_from(Roles, options)

    def _method_class(self) -> type[Method]:
        method = catalog.find(str(self.method))
        if not issubclass(method, self._kind):
            fitting = [id for id, other in catalog.methods().items() if issubclass(other, self._kind)]
            raise InputError(f"A {type(self).__name__} cannot run {self.method}; choose from {', '.join(fitting)}.")
        return method

    def _features(self, source: Source) -> tuple[str, ...]:
        return data_for(self._method_class()(), source).features

    def _fit(self, source: Source, picked: int | None = None) -> None:
        method = settings_from(self._method_class(), self._settings, self._features(source))
        run = self._finished(replace(execute(method, source, Progress()), picked=picked))
        self._trained = train(run, Progress())
        self._from_file = bool(source.contents.location)
        self.notes_ = (*source.changes, *(flag.text for flag in source.flags), *run.notes)
        self._describe(run)

    def _finished(self, run: Run) -> Run:
        return run

    def _describe(self, run: Run) -> None:
        """Set the attributes that say what was found."""

    def _named(self, X: Any, *, fitting: bool = False) -> pd.DataFrame:
        """X with a name for each column. After fitting, they must be the columns that it had then."""
        if fitting:  # so that a fit that fails leaves no old model beside the new columns
            self.__dict__.pop("_trained", None)
        frame = as_frame(X, fewest_rows=2 if fitting else 1)
        validate_data(self, frame, reset=fitting, skip_check_array=True)
        return frame.set_axis(list(getattr(self, "feature_names_in_", numbered(frame.shape[1]))), axis=1)

    def _coded(self, X: Any) -> np.ndarray:
        """A file has more columns than its features, so what was fitted on one finds them by name."""
        check_is_fitted(self)
        schema = self._trained.schema
        if isinstance(X, str | os.PathLike) or (self._from_file and isinstance(X, pd.DataFrame)):
            return coded(schema, X)
        frame = with_plain_types(self._named(X)[list(schema.inputs.features)])
        check_like_training(frame, schema.inputs.types)
        return schema.code(frame).values


def _is_setting(name: str) -> bool:
    return any(name in method.settings() for method in catalog.methods().values())
