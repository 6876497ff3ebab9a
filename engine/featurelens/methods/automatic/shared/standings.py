"""Which list wins among those scored so far, and the path that leads to it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from featurelens.methods.automatic.shared.contest import Contest, Entry
from featurelens.models import LINEAR_MODELS, MODELS
from featurelens.scoring.selections import Step, SubsetPath

# Shares of the loss with no features. The price is lower where there is less to gain: by the root of the best skill.
PRICE = 0.005  # what each feature must earn
MOST_GIVEN_UP = 0.02  # for a shorter list
DOUBT = 0.5  # or else this many standard errors, which is more where rows are few
LAST_EVIDENCE = 1.0  # standard errors by which a list must beat a shorter one that is also near the best
NONLINEAR_BURDEN = 1.0  # a model that is not linear counts as this many more features
PROGRESS_SHARE = 0.005  # of the gain; a forward search that adds less has stalled
SHOWN_SIZES = 10


class Standings:
    """With `k`, only the lists that are nearest to it in size compete."""

    def __init__(self, contest: Contest, k: int | None, notes: tuple[str, ...]) -> None:
        self._contest, self._k, self._notes = contest, k, notes
        self._entries: dict[tuple[str, int], Entry] = {}

    def enter(self, entries: Sequence[Entry]) -> None:
        """Each takes the place of any earlier entry of its model and size."""
        self._entries |= {(entry.model, entry.size): entry for entry in entries}

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def winner(self) -> Entry:
        """The best list once each feature has paid its price; or no more than must be kept, if the rest may be luck."""
        entries, nothing = self._competing(), self._contest.baseline_loss
        best = min(entries, key=lambda entry: entry.loss)
        least = min(entries, key=lambda entry: (entry.size, entry.loss))
        if not self._is_real(best, least):
            entries, best = [entry for entry in entries if entry.size == least.size], least
        price = PRICE * np.sqrt(nothing * max(nothing - best.loss, 0))
        near = [entry for entry in entries if self._is_near(entry, best)]
        leader = min(near, key=lambda entry: entry.loss + price * _burden(entry))
        # The leader's last few features may owe their place to luck.
        shorter = (entry for entry in near if entry.model == leader.model and entry.size < leader.size)
        as_good = [entry for entry in shorter if not self._contest.beats(leader.losses, entry.losses, LAST_EVIDENCE)]
        return min(as_good, key=lambda entry: entry.size, default=leader)

    def next_longer(self, entry: Entry, by: int) -> Entry:
        """The same model's shortest list with at least this many more features, or else its longest."""
        own = sorted((each for each in self.entries if each.model == entry.model), key=lambda each: each.size)
        return next((each for each in own if each.size >= entry.size + by), own[-1])

    def has_stalled(self) -> bool:
        """Whether a forward search has gone well past the last size that gained anything."""
        lowest = min(entry.loss for entry in self.entries)
        enough = lowest + PROGRESS_SHARE * max(self._contest.baseline_loss - lowest, 0)
        useful = min(entry.size for entry in self.entries if entry.loss <= enough)
        return self.entries[-1].size >= max(SHOWN_SIZES, 2 * useful, self._k or 0)

    def path(self) -> SubsetPath:
        """The winning model's lists, to some way past the winner."""
        winner = self.winner()
        entries = [e for e in self.entries if e.model == winner.model and e.size <= max(SHOWN_SIZES, 2 * winner.size)]
        entries.sort(key=lambda entry: entry.size)
        steps = [Step("start", entries[0].features, entries[0].size, entries[0].scores)]
        for shorter, longer in pairwise(entries):
            held = set(shorter.features)
            added = tuple(feature for feature in longer.features if feature not in held)
            steps.append(Step("add", added, longer.size, longer.scores, own_gain=shorter.usual and longer.usual))
        return SubsetPath(
            steps=tuple(steps),
            measures=self._contest.measures,
            chosen=entries.index(winner),
            model=winner.model,
            notes=(*self._verdict(winner), *self._notes),
        )

    def _competing(self) -> list[Entry]:
        if self._k is None:
            return self.entries
        nearest = min(abs(entry.size - self._k) for entry in self.entries)
        return [entry for entry in self.entries if abs(entry.size - self._k) == nearest]

    def _is_real(self, entry: Entry, least: Entry) -> bool:
        """Any column that drifts tells a model the target's latest level, so in time that alone is no evidence."""
        rivals = [least.losses] if entry.level_losses is None else [least.losses, entry.level_losses]
        return all(self._contest.beats(entry.losses, losses) for losses in rivals)

    def _is_near(self, entry: Entry, best: Entry) -> bool:
        allowed = max(
            MOST_GIVEN_UP * self._contest.baseline_loss, DOUBT * self._contest.error(entry.losses - best.losses)
        )
        return entry.loss - best.loss <= allowed

    def _verdict(self, winner: Entry) -> tuple[str, ...]:
        """Which model won and by how much, each at its best."""
        if not winner.size:
            return ("No features predict better than none do.",) if len(self.entries) > 1 else ()
        linear, entries = winner.model in LINEAR_MODELS, self._competing()
        rivals = [entry for entry in entries if (entry.model in LINEAR_MODELS) != linear]
        if not rivals:
            return ()
        rival = min(rivals, key=lambda entry: entry.loss)
        lead = 1 - min(entry.loss for entry in entries if entry.model == winner.model) / max(rival.loss, 1e-300)
        name, other = MODELS[winner.model].title.capitalize(), MODELS[rival.model].title
        if lead >= 0.005:
            return (f"{name} won, with {lead:.0%} less loss than {other}.",)
        return (f"{name} won: as good as {other}, {'and simpler' if linear else 'with fewer features'}.",)


def _burden(entry: Entry) -> float:
    return entry.size + (0 if entry.model in LINEAR_MODELS else NONLINEAR_BURDEN)
