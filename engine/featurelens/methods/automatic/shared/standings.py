"""Which list wins among those scored so far, and the path that leads to it."""

from itertools import pairwise

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.methods.automatic.shared.contest import Entry
from featurelens.models import LINEAR_MODELS, MODELS
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Step, SubsetPath

# A list is as good as the best if it gives up no more than this share of the best one's gain over no features, or
# else this many standard errors, but then no more than this share of the loss with no features.
GAIN_SHARE, ERRORS, LOSS_SHARE = 0.015, 0.5, 0.02
EVIDENCE = 1.5  # standard errors by which any features must beat none
LINEAR_ALLOWANCE = 1.3  # a linear model is preferred though its list is up to this many times as long
PROGRESS_SHARE = 0.005  # of the gain; a forward search that adds less has stalled
TIME_BLOCKS = 20
SHOWN_SIZES = 10


class Standings:
    """`tested` are the rows that entries have losses for. With `k`, only the lists nearest in size compete."""

    def __init__(self, data: Dataset, tested: np.ndarray, baseline: Entry, k: int | None) -> None:
        self._baseline, self._k = baseline, k
        self._clusters = _clusters(data, tested)
        self.entries: list[Entry] = []

    def winner(self) -> Entry:
        """The shortest list that is as good as the best; or no more than must be kept, if that may be luck."""
        entries = self._competing()
        best = min(entries, key=lambda entry: entry.loss)
        least = min(entries, key=lambda entry: (entry.size, entry.loss))
        if least.loss - best.loss <= EVIDENCE * self._error(least, best):
            best = least
        return min((entry for entry in entries if self._is_as_good(entry, best)), key=_burden)

    def has_stalled(self) -> bool:
        """Whether a forward search has gone well past the last size that gained anything."""
        lowest = min(entry.loss for entry in self.entries)
        enough = lowest + PROGRESS_SHARE * max(self._baseline.loss - lowest, 0)
        useful = min(entry.size for entry in self.entries if entry.loss <= enough)
        return self.entries[-1].size >= max(SHOWN_SIZES, 2 * useful, self._k or 0)

    def path(self, measures: tuple[Measure, ...], notes: tuple[str, ...]) -> SubsetPath:
        """The winning model's lists, to some way past the winner."""
        winner = self.winner()
        entries = [e for e in self.entries if e.model == winner.model and e.size <= max(SHOWN_SIZES, 2 * winner.size)]
        entries.sort(key=lambda entry: entry.size)
        steps = [Step("start", entries[0].features, entries[0].size, entries[0].scores)]
        for shorter, longer in pairwise(entries):
            held = set(shorter.features)
            steps.append(Step("add", tuple(f for f in longer.features if f not in held), longer.size, longer.scores))
        return SubsetPath(
            steps=tuple(steps),
            measures=measures,
            chosen=entries.index(winner),
            model=winner.model,
            notes=(*self._verdict(winner), *notes),
        )

    def _competing(self) -> list[Entry]:
        if self._k is None:
            return self.entries
        nearest = min(abs(entry.size - self._k) for entry in self.entries)
        return [entry for entry in self.entries if abs(entry.size - self._k) == nearest]

    def _is_as_good(self, entry: Entry, best: Entry) -> bool:
        behind, nothing = entry.loss - best.loss, self._baseline.loss
        if behind <= max(GAIN_SHARE * (nothing - best.loss), 0):
            return True
        return behind <= LOSS_SHARE * nothing and behind <= ERRORS * self._error(entry, best)

    def _error(self, one: Entry, other: Entry) -> float:
        """The standard error of the difference between two losses."""
        differences = one.losses - other.losses
        sums = np.bincount(self._clusters, differences - differences.mean())
        return float(np.linalg.norm(sums) * np.sqrt(len(sums) / max(len(sums) - 1, 1)) / len(differences))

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
            return (f"{name} won, with {lead:.0%} less error than {other}.",)
        return (f"{name} won: as good as {other}, {'and simpler' if linear else 'with fewer features'}.",)


def _burden(entry: Entry) -> tuple[float, float]:
    return entry.size * (1 if entry.model in LINEAR_MODELS else LINEAR_ALLOWANCE), entry.loss


def _clusters(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """A number from 0 for each set of rows whose errors may go together: a group, or a stretch of time."""
    if data.times is None or data.groups is not None:
        return np.unique(data.units()[rows], return_inverse=True)[1]
    return np.argsort(np.argsort(data.times[rows], kind="stable")) * min(TIME_BLOCKS, len(rows)) // len(rows)
