"""What a method that chooses features is."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.method import Scored
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking, Selection
from featurelens.scoring.splits import FEWEST_ROWS

PROVISIONAL_K = 10


@dataclass(frozen=True, kw_only=True)
class Selector(Scored):
    """A supervised method that chooses features. `run` is given labelled rows only."""

    chooses_size: ClassVar[bool] = False  # otherwise it only orders the features, and verification chooses how many

    k: int | None = setting(None, "Features", "Keep exactly this many. Otherwise cross-validation decides.", low=1)

    def check(self, data: Dataset) -> str | None:
        if data.y is None:
            return "This method needs a target; choose the column to predict."
        if (rows := data.n_labelled) < FEWEST_ROWS:
            return f"Only {count(rows, 'row')} with a target is too few to cross-validate; it takes {FEWEST_ROWS}."
        if not data.target_varies:
            return f"The target {data.target} has only one value; choose another column."
        if data.classes and (data.class_counts > 1).sum() < 2:
            single = [name for name, rows in zip(data.classes, data.class_counts, strict=True) if rows == 1]
            return f"There is only one row of class {listing(single)}; add rows or choose another target."
        return super().check(data)

    @abstractmethod
    def run(self, data: Dataset, progress: Progress) -> Selection: ...

    def load(self, data: Dataset) -> float:
        """The size of its search, where 1 is the largest that counts as quick. Defaults and limits go by it."""
        return 0.0

    def free(self, data: Dataset) -> Subset:
        """The features that it may take or leave."""
        return tuple(np.intersect1d(self.allowed(data), np.flatnonzero(data.varies)).tolist())

    def at_size(self, k: int) -> Self:
        """The same method, made to end with exactly this many features."""
        return replace(self, k=k)

    def ranking(
        self,
        data: Dataset,
        measure: Measure,
        scores: np.ndarray,
        *,
        loss: np.ndarray | None = None,
        errors: np.ndarray | None = None,
        details: dict[str, np.ndarray] | None = None,
        notes: tuple[str, ...] = (),
        eligible: int | None = None,
    ) -> Ranking:
        """Features sorted by their score, or by `loss` if given. Ties keep column order, and constants come last."""
        loss = measure.loss(scores) if loss is None else loss
        return Ranking(
            measure=measure,
            scores=scores,
            order=np.lexsort((loss, ~data.varies)),
            k=min(self.k or min(PROVISIONAL_K, eligible or PROVISIONAL_K), data.n_features),
            eligible=eligible,
            provisional=self.k is None,
            errors=errors,
            details=details or {},
            notes=notes,
        )
