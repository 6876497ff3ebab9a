"""Minimum redundancy, maximum relevance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.waves import waves
from featurelens.data.dataset import Dataset
from featurelens.methods.filters.shared.binned import Binned, Information
from featurelens.methods.selector import PROVISIONAL_K
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import RunnerUp, Step, SubsetPath

MEASURES = (
    Measure("criterion", "Relevance − redundancy (bits)"),
    Measure("relevance", "Relevance (bits)"),
    Measure("redundancy", "Redundancy (bits)", higher_is_better=False),
)
FORWARD_STEPS = 50
RUNNERS_UP = 5
FALSE_DISCOVERIES = 0.05
HANDICAP = 64  # bits; more than two criteria can differ by


@dataclass(frozen=True, kw_only=True)
class Mrmr(Binned):
    """Chooses features that tell much about the target and little about each other.

    Use it where many features repeat one another, as neighbouring pixels or co-regulated genes do. Relevance is a
    feature's mutual information with the target, and redundancy its mean mutual information with the other features
    held, both in bits beyond chance. Each step adds the feature with the highest difference, or removes the one with
    the lowest, except that features whose relevance could be chance (at 5% false discoveries) count as the worst. It
    trains no model, so it is quick, but it misses features that matter only together.

    Paper: Peng, Long and Ding (2005). Feature selection based on mutual information: criteria of max-dependency,
    max-relevance, and min-redundancy. IEEE Transactions on Pattern Analysis and Machine Intelligence.
    """

    title = "mRMR"
    position = 40

    direction: Literal["forward", "backward"] = setting(
        "forward", "Direction", "Start with no features and add, or with all of them and remove."
    )
    pool: int = setting(
        1000,
        "Backward pool",
        "A backward search compares every pair, so it starts from at most this many of the most relevant features.",
        low=2,
        high=5000,
        advanced=True,
    )

    def estimate(self, data: Dataset) -> float:
        size = self._largest(data)
        pairs = size * (data.n_features - size / 2 if self.direction == "forward" else size / 2)
        return super().estimate(data) + 2e-4 * size + 5e-10 * pairs * (data.n_rows + 100)

    def run(self, data: Dataset, progress: Progress) -> SubsetPath:
        information, size = self.information(data, progress.part(0, 0.2)), self._largest(data)
        # Noise repeats nothing, so by the criterion alone it would beat a useful feature that overlaps with others.
        handicaps = HANDICAP * (1.0 * (information.q_values() > FALSE_DISCOVERIES) + ~data.varies)
        notes: tuple[str, ...] = ()
        if self.direction == "forward":
            steps, end = [Step("start", (), 0)], size
            moves = _forward(information, handicaps)
        else:
            pool = np.sort(np.lexsort((-information.relevance, ~data.varies))[:size])
            steps, end = [Step("start", tuple(pool.tolist()), size)], min(self.k or 1, size)
            moves = _backward(information, handicaps, pool, _pairs(information, pool, progress.part(0.2, 0.9)))
            if size < data.n_features:
                notes = (f"The search started from the {size:,} most relevant of {data.n_features:,} features.",)
        wanted = abs(steps[0].k - min(self.k or PROVISIONAL_K, size))
        length, begun = abs(steps[0].k - end), progress.status.fraction

        def path() -> SubsetPath:
            chosen = min(wanted, len(steps) - 1)
            return SubsetPath(
                steps=tuple(steps), measures=MEASURES, chosen=chosen, provisional=self.k is None, notes=notes
            )

        for done in range(1, length + 1):
            steps.append(next(moves))
            progress.report(begun + (1 - begun) * done / length, f"Step {done:,} of {length:,}", path())
        return path()

    def _largest(self, data: Dataset) -> int:
        """The size of the largest subset on the path."""
        size = self.k or FORWARD_STEPS if self.direction == "forward" else max(self.k or 0, self.pool)
        return min(size, data.n_features)


def _forward(information: Information, handicaps: np.ndarray) -> Iterator[Step]:
    waiting, shared = np.arange(len(handicaps)), np.zeros(len(handicaps))
    for held in range(len(handicaps)):
        step = _step("add", held + 1, waiting, information.relevance, shared[waiting] / max(held, 1), handicaps)
        yield step
        waiting = waiting[waiting != step.features[0]]
        shared[waiting] += information.between(step.features[0], waiting)


def _backward(information: Information, handicaps: np.ndarray, pool: np.ndarray, pairs: np.ndarray) -> Iterator[Step]:
    held, shared = np.ones(len(pool), bool), pairs.sum(axis=1)
    for others in range(len(pool) - 1, 0, -1):
        step = _step("remove", others, pool[held], information.relevance, shared[held] / others, handicaps)
        yield step
        position = np.searchsorted(pool, step.features[0])
        held[position] = False
        shared -= pairs[position]


def _pairs(information: Information, pool: np.ndarray, progress: Progress) -> np.ndarray:
    """The information between every two features of the pool, with 0 on the diagonal."""
    pairs = np.zeros((len(pool), len(pool)))

    def fill(row: int) -> None:
        pairs[row, :row] = pairs[:row, row] = information.between(pool[row], pool[:row])

    for done, _ in waves(fill, range(1, len(pool))):
        progress.report((done / len(pool)) ** 2, "Comparing every pair of features")
    return pairs


def _step(
    action: Literal["add", "remove"],
    k: int,
    candidates: np.ndarray,
    relevance: np.ndarray,
    redundancy: np.ndarray,
    handicaps: np.ndarray,
) -> Step:
    """The move of the best candidate in, or of the worst out. Of two equals the later column is the worse."""
    relevance, redundancy = np.maximum(relevance[candidates], 0), redundancy.round(11).clip(0)
    criterion = relevance - redundancy
    merit = criterion - handicaps[candidates]
    loss = -merit if action == "add" else merit
    last = min(RUNNERS_UP, len(loss) - 1)
    close = np.flatnonzero(loss <= np.partition(loss, last)[last])[:: 1 if action == "add" else -1]
    first, *others = close[np.argsort(loss[close], kind="stable")[: last + 1]]
    scores = {m.name: values[[first]] for m, values in zip(MEASURES, (criterion, relevance, redundancy), strict=True)}
    runners_up = tuple(RunnerUp((int(candidates[other]),), float(criterion[other]), 0.0) for other in others)
    return Step(action, (int(candidates[first]),), k, scores, runners_up)
