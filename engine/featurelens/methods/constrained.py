"""Selectors that can be told which features to keep and which to leave out."""

from dataclasses import dataclass

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.settings import setting
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.selector import Selector


@dataclass(frozen=True, kw_only=True)
class Constrained(Selector):
    include: tuple[str, ...] = setting((), "Always include", "Features that every subset holds.", advanced=True)
    exclude: tuple[str, ...] = setting((), "Never include", "Features that no subset holds.", advanced=True)

    def check(self, data: Dataset) -> str | None:
        if reason := super().check(data):
            return reason
        try:
            available = self.available(data)
        except InputError as error:
            return str(error)
        if both := [name for name in self.include if name in self.exclude]:
            return f"A feature cannot be both included and excluded; take {listing(both)} off one list."
        if self.k is not None and self.k < self.n_forced:
            return f"{self.n_forced} features are always included, but only {self.k} kept; keep more or include fewer."
        if not len(available) and not self.include:
            return "Every feature that varies is excluded; exclude fewer."
        return None

    @property
    def n_forced(self) -> int:
        return len(set(self.include))

    def allowed(self, data: Dataset) -> Subset:
        return tuple(np.setdiff1d(data.kept, data.positions(self.exclude)).tolist())

    def available(self, data: Dataset) -> np.ndarray:
        """The features that are left to choose from, in column order."""
        available = data.varies.copy()
        available[list(data.positions(self.include + self.exclude))] = False
        return np.flatnonzero(available)

    def free(self, data: Dataset) -> Subset:
        return tuple(self.available(data).tolist())

    def notes_on_choice(self, data: Dataset, n_free: int) -> tuple[str, ...]:
        """What narrowed a choice among this many features."""
        notes = []
        if constant := [name for name in data.names(data.kept[~data.varies[data.kept]]) if name not in self.include]:
            notes.append(f"Left out because of having the same value in all rows: {listing(constant)}.")
        if self.k is not None and self.k > self.n_forced + n_free:
            notes.append(f"Kept the {count(self.n_forced + n_free, 'feature')} available, not {self.k:,}.")
        return tuple(notes)
