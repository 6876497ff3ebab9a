"""What forward selection and backward elimination share."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.words import duration
from featurelens.data.dataset import Dataset
from featurelens.methods.wrappers.shared.wrapper import Plan, Wrapper
from featurelens.scoring.search import Route, Search
from featurelens.scoring.selections import SubsetPath
from featurelens.scoring.stopping import Stop

AUTO_STEPS = 30
USUAL_STEPS = 10


@dataclass(frozen=True, kw_only=True)
class Stepwise(Wrapper):
    """A search that moves one feature at a time."""

    forward: ClassVar[bool]

    stop: Stop = setting(
        "auto",
        "Stop",
        "Auto walks the path, forward until it no longer gains, and keeps the smallest subset within one standard "
        "error of the best. The others stop at a given size, or keep a feature only if it gains a fixed amount, one "
        "standard error, or a significant amount.",
    )
    delta: float = setting(0.001, "Least gain", "What a feature must gain, if that is the stop.", low=0, advanced=True)
    floating: bool = setting(False, "Floating", "After each step, undo earlier steps where that gives a better subset.")
    cautious: bool = setting(
        False, "Cautious", "Judge each candidate by its score made worse by one standard error.", advanced=True
    )

    def check(self, data: Dataset) -> str | None:
        if self.stop == "k" and self.k is None:
            return "Stopping at a given size needs the number of features; set it, or choose another way to stop."
        return super().check(data)

    def resolve(self, data: Dataset) -> Self:
        stop = "k" if self.stop == "auto" and self.k is not None else self.stop
        return replace(super().resolve(data), stop=stop).screened(data)

    def at_size(self, k: int) -> Self:
        return replace(self, k=k, stop="k")

    def refusal(self, data: Dataset) -> str:
        advice = "ask for only a few features" if self.forward else "use forward selection"
        return (
            f"This search would take about {duration(self.estimate(data))}; "
            f"choose a faster model, screen to fewer features, or {advice}."
        )

    def run(self, data: Dataset, progress: Progress) -> SubsetPath:
        pool = self.pool(data, progress)
        route = Route(
            forward=self.forward,
            forced=pool.forced,
            free=pool.free,
            last_size=self._last_size(len(pool.free), max(AUTO_STEPS, data.n_rows // 2)),
            usual_size=self.n_forced + AUTO_STEPS if self.forward else data.n_features + 1,
            stop=self.stop,
            delta=self.delta,
            cautious=self.cautious,
            floating=self.floating,
        )
        done = np.cumsum([0, *np.sum([self.seconds(data, plan) for plan in self.plans(data)], axis=0)])
        validation, furthest = self.validation(data, progress), 0

        def fraction(steps: float) -> float:
            return float(np.interp(steps, np.arange(len(done)), done) / (done[-1] or 1))

        def advance(steps: int, text: str, share: float) -> None:
            progress.report(fraction(steps + share), text)

        for path in Search(validation, route).paths():
            path = replace(path, notes=pool.notes)
            first = path.steps[0].k
            furthest = max(furthest, abs(path.steps[-1].k - first))
            text, expected = f"Step {furthest + 1:,}", len(done) - 1
            if self.stop in ("auto", "k") and furthest <= expected:
                text = f"Step {min(furthest + 1, expected):,} of {expected:,}"
            progress.report(fraction(furthest), text, path)
            if not self.floating:  # whose steps back would make the bar go back too
                validation.on_slow = partial(advance, furthest, text)
        return path

    def _last_size(self, free: int, auto_steps: int = AUTO_STEPS) -> int:
        if self.k is not None:
            return min(self.k, self.n_forced + free)
        if not self.forward:
            return self.n_forced
        return self.n_forced + (min(free, auto_steps) if self.stop == "auto" else free)

    def plans(self, data: Dataset) -> list[Plan]:
        free = self.n_free(data)
        moved = self._last_size(free) - self.n_forced
        if self.forward:
            held = np.arange(moved if self.stop in ("auto", "k") else min(moved, USUAL_STEPS))
        else:
            held = np.arange(free, moved, -1)
        adding = Plan(self.n_forced + held + 1, np.ones(len(held)), free - held)
        removing = Plan(self.n_forced + held - 1, np.ones(len(held)), held, removing=True)
        if self.floating:  # which goes over the same ground about twice
            return [adding, removing, adding, removing]
        return [adding if self.forward else removing]
