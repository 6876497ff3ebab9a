"""What a method that maps rows is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Preparation
from featurelens.methods.method import Method
from featurelens.methods.reductions.shared.maps import Embedding, Map
from featurelens.methods.reductions.shared.placers import Placer


@dataclass(frozen=True, kw_only=True)
class Reduction(Method):
    """An unsupervised method that places every row, labelled or not."""

    standardize: bool | None = setting(
        None, "Standardise", "Give every numeric feature the same spread: by default for tables, but not for pixels."
    )
    features: tuple[str, ...] = setting((), "Only these features", "Use these features instead of all.", advanced=True)

    def check(self, data: Dataset) -> str | None:
        if data.n_rows < 3:
            return f"A map needs at least 3 rows, and this data has {data.n_rows}."
        if self.features and not data.varies[list(data.positions(self.features))].any():
            return "Nothing varies among the chosen features; choose others."
        return super().check(data)

    def resolve(self, data: Dataset) -> Self:
        standardize = not (data.image_shape or data.one_unit) if self.standardize is None else self.standardize
        return replace(super().resolve(data), standardize=standardize)

    def preparation(self, data: Dataset, rows: np.ndarray | None = None) -> Preparation:
        """It leads to the space that the method reduces, and in which a row's true neighbours lie."""
        preparation = Preparation.fit(data, rows, bool(self.standardize))
        if self.features:
            return preparation.only(data.positions(self.features))
        return preparation.only(data.kept) if len(data.kept) < data.n_features else preparation

    @abstractmethod
    def run(self, data: Dataset, progress: Progress) -> Map: ...

    @abstractmethod
    def placer(self, data: Dataset, result: Map, progress: Progress) -> Placer:
        """What places new rows on the map that these resolved settings made of `data`, be it finished or stopped.

        It is worked out from the two when it is needed, so a project holds the rows only once.
        """


@dataclass(frozen=True, kw_only=True)
class Resumable(Reduction):
    """A reduction that can continue a finished or stopped run."""

    @abstractmethod
    def extended(self, previous: Embedding) -> Self:
        """The settings of a run that goes further than `previous`."""

    @abstractmethod
    def resume(self, data: Dataset, previous: Embedding, progress: Progress) -> Embedding:
        """What `run` would give, reached from where `previous` ended."""


class Projector(ABC):
    """A reduction whose first axes are its best map at every rank, and which can so be compared with selectors."""

    @abstractmethod
    def fit(self, data: Dataset, train: np.ndarray, rank: int, progress: Progress) -> Placer:
        """A map of at most `rank` axes, from the `train` rows alone."""

    def project(self, data: Dataset, train: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
        """The coordinates of all rows on that map."""
        data = data.fitted_on(train)
        placer = self.fit(data, train, rank, progress.part(0, 0.8))
        return placer.apply(data.X, np.arange(data.n_rows), progress.part(0.8, 1))
