"""The one loop behind forward, backward and floating search, whatever the model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featurelens.data.dataset import Subset
from featurelens.scoring.choice import by_name, leaders, runners_up, tolerance
from featurelens.scoring.measures import Curve
from featurelens.scoring.selections import Step, SubsetPath
from featurelens.scoring.stopping import Stop, is_worthwhile, within_one_se
from featurelens.scoring.validation import CrossValidation

PATIENCE = 10  # steps


@dataclass(frozen=True, kw_only=True)
class Route:
    """Where a search goes. It always holds the `forced` features, moves the `free` ones, and ends at `last_size`.

    From `usual_size` on, it goes on only while the size that it would choose keeps up with it.
    """

    forward: bool
    forced: Subset
    free: Subset
    last_size: int
    usual_size: int
    stop: Stop
    delta: float
    cautious: bool
    floating: bool


class Search:
    def __init__(self, validation: CrossValidation, route: Route) -> None:
        self._validation, self._route = validation, route
        self._measure = validation.measures[0]
        self._free = np.array(route.free, np.intp)
        self._held = route.forced if route.forward else (*route.forced, *route.free)
        self._steps: list[Step] = []
        self._best: dict[int, int] = {}  # the position of the best step at each size
        self._losses: dict[int, np.ndarray] = {}  # and its loss on each fold

    def paths(self) -> Iterator[SubsetPath]:
        """The path so far, after every step."""
        route = self._route
        scores = by_name(self._validation.subsets([self._held])[0], self._validation.measures)
        self._take(Step("start", self._held, len(self._held), scores))
        yield self._path(len(self._held))
        while len(self._held) != route.last_size:
            size = len(self._held)
            step = self._best_move(route.forward, self._movable(route.forward))
            self._take(step)
            if self._went_too_far(size, step.k):
                yield self._path(size)
                return
            path = self._path(step.k)
            yield path
            if step.k >= max(route.usual_size, path.steps[path.chosen].k + PATIENCE):
                return
            if route.floating:
                yield from self._float(step.features[0])

    def _float(self, moved: int) -> Iterator[SubsetPath]:
        """Go back for as long as that beats every subset seen at the size that it leads to."""
        adding = not self._route.forward
        while candidates := [feature for feature in self._movable(adding) if feature != moved]:
            step = self._best_move(adding, candidates)
            record = self._losses[step.k].mean()
            if self._loss(step).mean() >= record - tolerance(self._measure, record):
                return
            self._take(step)
            yield self._path(step.k)

    def _movable(self, adding: bool) -> list[int]:
        """In order of preference among equals: the earlier of two twins is added first and removed last."""
        held = np.isin(self._free, self._held)
        return (self._free[~held] if adding else self._free[held][::-1]).tolist()

    def _best_move(self, adding: bool, candidates: list[int]) -> Step:
        measures = self._validation.measures
        if adding:
            candidates = self._validation.finalists(self._held, candidates, self._route.cautious)
        scores = (self._validation.adding if adding else self._validation.removing)(self._held, candidates)
        winner, *others = leaders(scores, measures, self._route.cautious)
        return Step(
            "add" if adding else "remove",
            (candidates[winner],),
            len(self._held) + (1 if adding else -1),
            by_name(scores[winner], measures),
            runners_up([(candidates[other],) for other in others], scores[others]),
        )

    def _take(self, step: Step) -> None:
        if step.action == "add":
            self._held += step.features
        elif step.action == "remove":
            self._held = tuple(feature for feature in self._held if feature not in step.features)
        if step.k not in self._best or self._loss(step).mean() < self._losses[step.k].mean():
            self._best[step.k], self._losses[step.k] = len(self._steps), self._loss(step)
        self._steps.append(step)

    def _loss(self, step: Step) -> np.ndarray:
        return self._measure.loss(step.scores[self._measure.name])

    def _went_too_far(self, before: int, after: int) -> bool:
        """Whether the step added a feature that is not worth having, or removed one that is."""
        route = self._route
        if route.stop in ("auto", "k"):
            return False
        smaller, larger = (self._losses[size] for size in sorted((before, after)))
        return is_worthwhile(route.stop, route.delta, smaller, larger) != route.forward

    def _path(self, size: int) -> SubsetPath:
        """With the best subset of this size chosen, unless the choice is the 1-SE rule's."""
        threshold = None
        if self._route.stop == "auto":
            scores = self._measure.loss(np.array(list(self._losses.values())))
            curve = Curve(self._measure, np.array(list(self._losses)), scores)
            position, threshold = within_one_se(curve, self._route.cautious)
            size = curve.sizes[position]
        measures = self._validation.measures
        return SubsetPath(steps=tuple(self._steps), measures=measures, chosen=self._best[size], threshold=threshold)
