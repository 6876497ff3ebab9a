"""What the methods that search through subsets share: their settings, the features open to them, and their cost."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.threads import CORES
from featurelens.data.dataset import Dataset, Subset
from featurelens.data.preparation import columns_per_feature
from featurelens.methods.constrained import Constrained
from featurelens.models import MODELS
from featurelens.scoring.screening import shortlist
from featurelens.scoring.validation import CrossValidation

# Loads, as multiples of the model's `quick_cells`.
SLOW_LOAD = 15
MOST_LOAD = 500
PARENT_FITS = 5  # taking up a subset counts as this many of its candidates
SCREEN_SIZES = (2000, 1000, 500, 200, 100, 50, 30)
WIDE = 50


class Plan(NamedTuple):
    """For each stage of a search: the size of its candidates, how many subsets they come from, and their number."""

    sizes: np.ndarray
    parents: np.ndarray
    candidates: np.ndarray
    removing: bool = False


class Pool(NamedTuple):
    """The features that a search always holds, and those among which it chooses, in column order."""

    forced: Subset
    free: Subset
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Wrapper(Constrained):
    """A selector that scores many subsets with the model itself."""

    chooses_size = True

    screen: int | None = setting(
        None,
        "Screen to",
        "Search only this many features, related to the target and unlike each other; 0 searches all.",
        low=0,
        advanced=True,
    )

    def check(self, data: Dataset) -> str | None:
        if reason := super().check(data):
            return reason
        resolved = self.resolve(data)
        return resolved.refusal(data) if resolved.load(data) > MOST_LOAD else None

    @abstractmethod
    def plans(self, data: Dataset) -> list[Plan]:
        """What the search is expected to try."""

    @abstractmethod
    def refusal(self, data: Dataset) -> str:
        """Why the search is too long, and what to try."""

    def estimate(self, data: Dataset) -> float:
        preparing = data.X.size * (4e-9 * self.folds + (1e-7 if self.screen else 0))
        searching = sum(self.seconds(data, plan).sum() for plan in self.plans(data))
        return 0.01 + (preparing + searching) / min(CORES, self.folds)

    def load(self, data: Dataset) -> float:
        return float(sum(self.loads(data, plan).sum() for plan in self.plans(data)))

    def loads(self, data: Dataset, plan: Plan) -> np.ndarray:
        model, width = MODELS[self.scoring(data).model], columns_per_feature(data)
        fits = plan.candidates + PARENT_FITS * plan.parents
        return fits * model.cells(data.n_rows, plan.sizes * width, len(data.classes)) / model.quick_cells

    def n_free(self, data: Dataset) -> int:
        return min(len(self.available(data)), self.screen or data.n_features)

    def seconds(self, data: Dataset, plan: Plan) -> np.ndarray:
        """About how long one core takes over each stage, on all folds."""
        sizes, parents, candidates, removing = plan
        model = MODELS[self.scoring(data).model]
        width = columns_per_feature(data)
        # Costs are smooth in the size, and asking for thousands would make `check` slow.
        asked = np.unique(np.geomspace(1, sizes.max(initial=1), 16).round())
        shapes = [(data.n_rows, size * width, len(data.classes)) for size in asked.tolist()]
        per_parent = np.interp(sizes, asked, [model.parent_seconds(*shape) for shape in shapes])
        per_candidate = np.interp(sizes, asked, [model.seconds(*shape, removing) for shape in shapes])
        # A text candidate costs more than a number, though not in proportion to its columns.
        return self.folds * (parents * per_parent + candidates * per_candidate * width**0.2)

    def pool(self, data: Dataset, progress: Progress) -> Pool:
        """Screening is part of the run, so that verification repeats it without the rows that it tests on."""
        forced, free = data.positions(self.include), self.available(data)
        notes = list(self.notes_on_choice(data, self.n_free(data)))
        if self.screen and self.screen < len(free):
            notes.append(
                f"Only {self.screen:,} of {len(free):,} features were searched, picked for their own relation to the "
                "target, so those that matter only together may be missed; a screen setting of 0 searches all."
            )
            free = shortlist(data, free, self.screen, progress.part(0, 0, "Screening features"))
        return Pool(forced, tuple(free.tolist()), tuple(notes))

    def validation(self, data: Dataset, progress: Progress) -> CrossValidation:
        return CrossValidation(data, self.scoring(data), progress, ("accuracy", "log_loss") if data.classes else ())

    def screened(self, data: Dataset) -> Self:
        """With `screen` decided: off, unless the data is wide and the whole search is far from quick."""
        if self.screen is not None:
            return self
        free = self.n_free(data)
        if free <= WIDE or self.load(data) <= SLOW_LOAD:
            return replace(self, screen=0)
        options = [replace(self, screen=size) for size in SCREEN_SIZES if (self.k or 0) < size < free]
        quick = (option for option in options if option.load(data) <= 1)
        return next(quick, options[-1] if options else replace(self, screen=0))
