"""The numbers that methods work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.threads import blocks
from featurelens.base.words import listing
from featurelens.data.transform import Recipe, Transform
from featurelens.numerics.copies import unexplained_copies

BLOCK_CELLS = 100_000

Task = Literal["classification", "regression"]
Subset = tuple[int, ...]  # features, by position


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Rows in the file's order. A feature is one column of the user's file, or one pixel. Nobody writes to the arrays.

    X            rows × features, column-major, NaN where missing and never infinite. float64 for tables; float32 from
                 0 to 1 for pixels. A text feature holds the positions of its values in `levels`.
    levels       the values of each text feature, by the feature's position.
    y            float64, NaN where missing: the numeric target, or positions in `classes`.
    groups       an integer per row; rows that share one stay on one side of every split.
    times        a number per row; folds then train on the past and test on the future.
    image_shape  (height, width) or (height, width, 3) where a row, reshaped, is an image.
    one_unit     whether the features share a unit, so that their spreads can be compared.
    components   whether the features are a projection's coordinates, which a model must take as they are.
    transform    how X and y were prepared from the file's own values, which `origin` holds; None if they were not.
    """

    X: np.ndarray
    features: tuple[str, ...]
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    target: str | None = None
    y: np.ndarray | None = None
    classes: tuple[str, ...] = ()
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    image_shape: tuple[int, ...] | None = None
    one_unit: bool = False
    components: bool = False
    transform: Transform | None = None
    origin: "Origin | None" = None

    def __post_init__(self) -> None:
        # Every other layout, and a read-only array, would compile its own version of each kernel.
        object.__setattr__(self, "X", np.require(self.X, requirements=["F", "W"]))

    @property
    def n_rows(self) -> int:
        return self.X.shape[0]

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @property
    def task(self) -> Task | None:
        return None if self.y is None else "classification" if self.classes else "regression"

    @cached_property
    def labels(self) -> np.ndarray:
        """The target of a dataset whose rows all have one: integer class positions, or numbers."""
        assert self.y is not None and not np.isnan(self.y).any(), "call labelled() first"
        return self.y.astype(np.intp) if self.classes else np.array(self.y)

    @cached_property
    def n_labelled(self) -> int:
        return 0 if self.y is None else self.n_rows - int(np.count_nonzero(np.isnan(self.y)))

    @cached_property
    def target_varies(self) -> bool:
        if self.y is None:
            return False
        return bool(np.fmax.reduce(self.y, initial=-np.inf) > np.fmin.reduce(self.y, initial=np.inf))

    @cached_property
    def target_variance(self) -> float:
        return float(self.labels.var())

    @cached_property
    def class_counts(self) -> np.ndarray:
        """Rows in each class; empty without classes."""
        if self.y is None or not self.classes:
            return np.zeros(0, np.intp)
        return np.bincount(self.y[~np.isnan(self.y)].astype(np.intp), minlength=len(self.classes))

    @property
    def rarer_class(self) -> int:
        """Of two classes, the one that F1 and a one-threshold rule are about: the rarer, or the second of equals."""
        return int(len(self.classes) != 2 or self.class_counts[1] <= self.class_counts[0])

    @cached_property
    def is_text(self) -> np.ndarray:
        text = np.zeros(self.n_features, bool)
        text[list(self.levels)] = True
        return text

    @cached_property
    def varies(self) -> np.ndarray:
        """For each feature, whether it holds two different values. Missing counts as a value."""
        first, last = self.X[:1], self.X[-1:]
        varies = np.logical_or.reduce((first < last) | (first > last))  # which settles most features
        unsettled = np.flatnonzero(~varies)
        for part in blocks(len(unsettled), BLOCK_CELLS // max(self.n_rows, 1)):
            values = self.X[:, unsettled[part]]
            varies[unsettled[part]] = (values != values[:1]).any(axis=0) & ~np.isnan(values).all(axis=0)
        return varies

    @cached_property
    def kept(self) -> np.ndarray:
        """The features in use: all, unless only the most variable are. The others are all 0."""
        if self.transform is None or self.transform.dropped is None or self.origin is None:
            return np.arange(self.n_features)
        return np.flatnonzero(~np.isin(self.origin.features, self.transform.dropped))

    @cached_property
    def copies(self) -> np.ndarray:
        """For each row, the first of its exact copies that chance cannot explain, or else the row itself."""
        return unexplained_copies(self.X, np.zeros(self.n_rows) if self.y is None else np.array(self.y))

    def units(self) -> np.ndarray:
        """Numbers from 0 for the sets of rows that no split may part: groups, or else a row and its copies."""
        return np.unique(self.copies if self.groups is None else self.groups, return_inverse=True)[1]

    def names(self, features: Sequence[int] | np.ndarray) -> list[str]:
        return [self.features[feature] for feature in features]

    def positions(self, names: Sequence[str]) -> tuple[int, ...]:
        """Where the named features are, each once."""
        known = {name: position for position, name in enumerate(self.features)} if names else {}
        if unknown := [repr(name) for name in names if name not in known]:
            raise InputError(f"There is no feature named {listing(unknown)}; check the spelling and the column's role.")
        return tuple(known[name] for name in dict.fromkeys(names))

    def with_rows(self, rows: np.ndarray) -> "Dataset":
        """Only these rows. Classes keep their positions, so some may have no rows."""
        parts = {name: part[rows] for name in ("y", "groups", "times") if (part := getattr(self, name)) is not None}
        origin = self.origin and replace(self.origin, rows=self.origin.rows[rows])
        return replace(self, X=self.X.T.take(rows, axis=1).T, origin=origin, **parts)

    def with_features(self, features: Sequence[int] | np.ndarray) -> "Dataset":
        """Only these features, in this order. Rows are then no longer images."""
        levels = {new: self.levels[old] for new, old in enumerate(features) if old in self.levels}
        positions = np.asarray(features, np.intp)
        X = self.X.T.take(positions, axis=0).T
        origin = self.origin and replace(self.origin, features=self.origin.features[positions])
        return replace(self, X=X, features=tuple(self.names(features)), levels=levels, image_shape=None, origin=origin)

    def prepared(self, recipe: Recipe, covariates: np.ndarray | None = None) -> "Dataset":
        """A dataset of the file's own values, prepared by what all its rows teach."""
        data = replace(
            self, y=None if self.y is None else recipe.from_target(self.y), transform=Transform(recipe=recipe)
        )
        if not recipe.changes_features:
            return data
        rows = np.arange(self.n_rows)
        origin = Origin(data=self, covariates=covariates, rows=rows, features=np.arange(self.n_features))
        return replace(data, origin=origin).fitted_on(rows)

    def fitted_on(self, train: np.ndarray) -> "Dataset":
        """The same rows and features, prepared by what the `train` rows alone teach. Every fold starts with this."""
        origin = self.origin
        if origin is None or self.transform is None:
            return self
        transform = Transform.fit(self.transform.recipe, origin.data.X, origin.covariates, origin.rows[train])
        X = origin.chosen(transform.apply(origin.data.X, origin.covariates, origin.rows))
        return replace(self, X=X, transform=transform)

    def unprepared(self) -> "Dataset":
        """With the file's own values of the features."""
        if self.origin is None:
            return self
        X = self.origin.chosen(self.origin.data.X).T.take(self.origin.rows, axis=1).T
        return replace(self, X=X, transform=None, origin=None)

    def library_sizes(self) -> np.ndarray | None:
        """Each row's total count in the file, where rows were divided by their sizes."""
        if self.origin is None or self.transform is None or self.transform.reference is None:
            return None
        X = self.origin.data.X
        counted = np.isin(np.arange(X.shape[1]), self.transform.recipe.columns)
        return X.sum(axis=1, where=counted & ~np.isnan(X))[self.origin.rows]

    def labelled(self) -> "Dataset":
        """Without the rows that lack a target."""
        assert self.y is not None
        return self if self.n_labelled == self.n_rows else self.with_rows(np.flatnonzero(~np.isnan(self.y)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Origin:
    """The file's own `data` behind a prepared dataset, which holds these `rows` and `features` of it."""

    data: Dataset
    covariates: np.ndarray | None
    rows: np.ndarray
    features: np.ndarray

    def chosen(self, X: np.ndarray) -> np.ndarray:
        """The dataset's features, of an array that has all the file's."""
        return X if np.array_equal(self.features, np.arange(X.shape[1])) else X.T.take(self.features, axis=0).T
