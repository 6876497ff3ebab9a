"""Every feature that a random forest finds more useful than the best of their shuffled copies."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.threads import CORES
from featurelens.base.waves import waves
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.methods.automatic.shared.sample import notes_on_sample, sampled, search_rows
from featurelens.methods.embedded.shared.forest import IMPURITY_OUT_OF_BAG, Candidates, growing_seconds
from featurelens.methods.embedded.shared.nonlinear import Nonlinear
from featurelens.methods.embedded.shared.shadows import Shadows, tries_and_leaf
from featurelens.scoring.selections import Ranking

FEWEST_ROUNDS = 20
MOST_ROWS = 10_000
FEW_ROWS = 1000
FIRST_TREES = 3  # are shown at once, since a whole round on wide data takes seconds


@dataclass(frozen=True, kw_only=True)
class Boruta(Nonlinear):
    """Finds every feature that matters, by testing each against shuffled copies of them all.

    Use it beside a short list, to learn what else carries signal: it keeps features that repeat one another, and those
    that matter only together. Each round grows a forest on the features and their shuffled copies, and notes the best
    copy's importance. A feature is confirmed if its mean importance beats the best copy of nearly every round,
    tentative if it beats that of most rounds, and otherwise rejected. It keeps the confirmed ones, which may be none.

    Paper: Kursa and Rudnicki (2010). Feature selection with the Boruta package. Journal of Statistical Software.
    """

    title = "Boruta"
    position = 1
    chooses_size = True

    error: float = setting(
        0.02,
        "Error rate",
        "The chance of confirming any useless feature. Lower takes more rounds.",
        low=0.001,
        high=0.25,
    )
    trees: int | None = setting(
        None,
        "Trees",
        f"The trees in each round. More can confirm weaker features: 25, or 60 to 200 with under {FEW_ROWS:,} rows.",
        low=2,
        high=10_000,
        advanced=True,
    )

    def resolve(self, data: Dataset) -> Self:
        usual = 25 if data.n_labelled >= FEW_ROWS else int(np.clip(data.n_features // 10, 60, 200))
        return replace(super().resolve(data), trees=self.trees or usual)

    @property
    def rounds(self) -> int:
        """A useless feature beats the best copy of all of n rounds with a chance of at most 1 in n + 1."""
        return max(FEWEST_ROUNDS, math.ceil(1 / self.error))

    def estimate(self, data: Dataset) -> float:
        assert self.trees
        rows = self._rows(data)
        tries, leaf = tries_and_leaf(rows, data.n_features, data.class_counts)
        tree = 6e-5 + growing_seconds(0.63 * rows, tries, leaf) / (2 * CORES)
        return 2e-8 * data.X.size + self.rounds * self.trees * tree

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        assert self.trees
        sample = sampled(data, self._rows(data), self.seed)
        candidates = Candidates(sample, progress.part(0, 0.05))
        shadows = Shadows(sample, candidates.examples, self.trees, self.seed, progress)
        notes = (*notes_on_sample(sample, data), *candidates.notes)
        glimpse = candidates.per_feature(shadows.round(0, FIRST_TREES)[0])
        progress.report(0.05, "First round", self.ranking(data, IMPURITY_OUT_OF_BAG, glimpse, notes=notes))
        importances, best_copies = np.zeros((0, data.n_features)), np.zeros(0)
        for done, found in waves(shadows.round, range(self.rounds)):
            importances = np.vstack([importances, *(candidates.per_feature(real) for real, _ in found)])
            best_copies = np.append(best_copies, [best for _, best in found])
            ranking = self._decide(data, importances, best_copies, notes)
            progress.report(0.05 + 0.95 * done / self.rounds, f"Round {done:,} of {self.rounds:,}", ranking)
        return ranking

    def _rows(self, data: Dataset) -> int:
        return min(search_rows(data), MOST_ROWS)

    def _decide(
        self, data: Dataset, importances: np.ndarray, best_copies: np.ndarray, notes: tuple[str, ...]
    ) -> Ranking:
        """From the rounds so far. `importances` is rounds × features."""
        rounds, scores = len(best_copies), importances.mean(axis=0)
        lost = (scores[:, None] <= best_copies).sum(axis=1)
        # Its chance is (lost + 1) / (rounds + 1). The first rounds show those that are on course to be confirmed.
        confirmed = lost + 1 <= self.error * (self.rounds + 1)
        tentative = ~confirmed & (lost < rounds / 2)
        decisions = np.select([confirmed, tentative], ["confirmed", "tentative"], "rejected")
        tally = (
            f"{confirmed.sum():,} confirmed, {tentative.sum():,} tentative and {(decisions == 'rejected').sum():,} "
            f"rejected in {count(rounds, 'round')}."
        )
        if rounds == self.rounds:
            tally += f" Risk of any false one: about {100 * self.error:g}% at most."
        ranking = self.ranking(
            data,
            IMPURITY_OUT_OF_BAG,
            scores,
            errors=importances.std(axis=0) / math.sqrt(max(rounds - 1, 1)),
            details={"decision": decisions, "rounds_won": rounds - lost},
            notes=(tally, *notes),
        )
        return ranking if self.k else replace(ranking, k=int(confirmed.sum()), provisional=False)
