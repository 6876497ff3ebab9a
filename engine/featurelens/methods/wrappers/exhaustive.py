from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from typing import Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.words import count, duration
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.wrappers.shared.wrapper import SLOW_LOAD, Plan, Pool, Wrapper
from featurelens.models.base import Family
from featurelens.scoring.choice import by_name, leaders, runners_up
from featurelens.scoring.measures import Curve
from featurelens.scoring.selections import Step, SubsetPath
from featurelens.scoring.stopping import within_one_se
from featurelens.scoring.validation import CrossValidation

ROUND_WORK = 0.2  # seconds between reports
UNCOUNTED = 10**18


@dataclass(frozen=True, kw_only=True)
class Exhaustive(Wrapper):
    """Tries every subset of a given size, or of each size up to a limit, and keeps the best.

    It is the only search that cannot miss features that help only together. The number of subsets grows so fast that it
    suits few features or small subsets. Among so many tries some score well by luck, so trust the score on unseen rows.

    Paper: Kohavi and John (1997). Wrappers for feature subset selection. Artificial Intelligence.
    """

    title = "Exhaustive search"
    position = 3

    largest: int | None = setting(
        None,
        "Largest size",
        "Without a fixed number of features, try each size up to this: by default, more on smaller data.",
        low=1,
    )

    def check(self, data: Dataset) -> str | None:
        if self.k is None and self.largest is not None and self.largest < self.n_forced:
            return (
                f"{self.n_forced} features are always included, more than the largest size; raise it or include fewer."
            )
        return super().check(data)

    def resolve(self, data: Dataset) -> Self:
        resolved = super().resolve(data)
        if self.k is not None or self.largest is not None:
            # Whoever names a size asks for all of its subsets, so they are screened only on request.
            return replace(resolved, screen=self.screen or 0)
        pairs = replace(resolved, largest=self.n_forced + 2).screened(data)
        return replace(pairs, largest=max(self.n_forced + 2, pairs._largest_within(data, 1)))

    def workload(self, data: Dataset) -> str:
        subsets = sum(_subsets(self.n_free(data), size) for size in self._sizes(self.n_free(data)))
        return count(subsets, "subset") if subsets < UNCOUNTED else "over a billion billion subsets"

    def plans(self, data: Dataset) -> list[Plan]:
        return [self._plan(data, self._sizes(self.n_free(data)))]

    def refusal(self, data: Dataset) -> str:
        feasible = self._largest_within(data, SLOW_LOAD)
        smaller = f"a size of at most {feasible}" if feasible > self.n_forced else "a faster model"
        seconds = self.estimate(data)
        time = f"about {duration(seconds)}" if seconds < 1e11 else "thousands of years"
        advice = f"choose {smaller}, screen to fewer features, or use forward selection"
        return f"Trying {self.workload(data)} would take {time}; {advice}."

    def run(self, data: Dataset, progress: Progress) -> SubsetPath:
        pool = self.pool(data, progress)
        validation = self.validation(data, progress)
        sizes = self._sizes(len(pool.free))
        steps = []
        if self.k is None or not sizes:
            scores = by_name(validation.subsets([pool.forced])[0], validation.measures)
            steps.append(Step("start", pool.forced, len(pool.forced), scores))
            progress.report(0, "Starting", self._path(steps, validation, pool.notes))
        work = self.seconds(data, self._plan(data, sizes))
        for position, size in enumerate(sizes):
            total = comb(len(pool.free), size)
            for tried, best in _search(validation, pool, size, int(total * ROUND_WORK / work[position])):
                text = f"Size {best.k}: {tried:,} of {count(total, 'subset')}"
                unfinished = f"Only {tried:,} of the {total:,} subsets of size {best.k} have been tried."
                path = self._path(
                    [*steps, best], validation, (*pool.notes, unfinished) if tried < total else pool.notes
                )
                progress.report((work[:position].sum() + work[position] * tried / total) / work.sum(), text, path)
            steps.append(best)
        return self._path(steps, validation, pool.notes)

    def _path(self, steps: list[Step], validation: CrossValidation, notes: tuple[str, ...]) -> SubsetPath:
        measure = validation.measures[0]
        curve = Curve(measure, np.array([s.k for s in steps]), np.array([s.scores[measure.name] for s in steps]))
        chosen, threshold = within_one_se(curve) if self.k is None else (0, None)
        return SubsetPath(
            steps=tuple(steps), measures=validation.measures, chosen=chosen, threshold=threshold, notes=notes
        )

    def _sizes(self, free: int) -> range:
        """How many features are chosen beside the forced ones."""
        most = min((self.k or self.largest or 0) - self.n_forced, free)
        return range(1 if self.k is None else max(most, 1), most + 1)

    def _plan(self, data: Dataset, sizes: range) -> Plan:
        free = self.n_free(data)
        subsets = np.array([_subsets(free, size) for size in sizes], float)
        chosen = np.array(sizes)
        return Plan(self.n_forced + chosen, subsets * chosen / max(free, 1), subsets)

    def _largest_within(self, data: Dataset, load: float) -> int:
        sizes = range(1, min(self.n_free(data), 30) + 1)
        return self.n_forced + int((self.loads(data, self._plan(data, sizes)).cumsum() <= load).sum())


def _subsets(features: int, size: int) -> int:
    """How many there are, without spelling out a number of thousands of digits."""
    return min(comb(features, size), UNCOUNTED) if min(size, features - size) < 40 else UNCOUNTED


def _search(validation: CrossValidation, pool: Pool, size: int, per_round: int) -> Iterator[tuple[int, Step]]:
    """After each round, the number of subsets tried and the best so far. Only the leaders' scores are kept."""
    kept: list[Subset] = []
    scores = None
    tried = 0
    for families in _rounds(pool, size, per_round):
        new = validation.adding_to_each(families)
        tried += len(new)
        subsets = kept + [(*subset, feature) for subset, features in families for feature in features]
        scores = new if scores is None else np.concatenate([scores, new])
        order = leaders(scores, validation.measures)
        best, others = order[0], order[1:]
        yield (
            tried,
            Step(
                "best",
                subsets[best],
                len(subsets[best]),
                by_name(scores[best], validation.measures),
                runners_up([subsets[other] for other in others], scores[others]),
            ),
        )
        order.sort()  # so that ties keep going to column order
        kept, scores = [subsets[position] for position in order], scores[order]


def _rounds(pool: Pool, size: int, per_round: int) -> Iterator[list[Family]]:
    families: list[Family] = []
    subsets = 0
    for positions in combinations(range(len(pool.free) - 1), size - 1):
        later = pool.free[positions[-1] + 1 :] if positions else pool.free
        families.append(((*pool.forced, *(pool.free[position] for position in positions)), later))
        subsets += len(later)
        if subsets >= per_round:
            yield families
            families, subsets = [], 0
    if families:
        yield families
