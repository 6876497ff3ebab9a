"""Cross-validated scores of subsets, on folds that are the same for every candidate."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.dataset import Dataset
from engine.numerics.threads import CORES, parallel_map
from engine.progress import Progress
from engine.results import Measure, Subset
from engine.scoring.fold import Fold
from engine.scoring.folds import Split, split
from engine.scoring.metrics import METRICS
from engine.scoring.models import MODELS
from engine.scoring.models.base import Family, Model


@dataclass(frozen=True)
class Scoring:
    """How subsets are judged."""

    model: str
    metric: str
    folds: int
    seed: int

    @property
    def measure(self) -> Measure:
        return METRICS[self.metric]


class CrossValidation:
    """Each method returns candidates × measures × folds.

    `measures` are the scoring's metric, then any named in `also`. Without `splits`, it splits the data itself.
    """

    def __init__(
        self,
        data: Dataset,
        scoring: Scoring,
        progress: Progress,
        also: Sequence[str] = (),
        splits: Sequence[Split] | None = None,
    ) -> None:
        self._progress = progress
        self._names = tuple(dict.fromkeys([scoring.metric, *also]))
        self.measures = tuple(METRICS[name] for name in self._names)
        self._models = parallel_map(
            lambda rows: MODELS[scoring.model](Fold(data, rows), scoring.seed, progress),
            splits or split(data, scoring.folds, scoring.seed),
        )

    def subsets(self, subsets: Sequence[Subset]) -> np.ndarray:
        return self._score(len(subsets), lambda m: ((m.predict(s) if s else m.fold.baseline())[None] for s in subsets))

    def adding(self, subset: Subset, candidates: Sequence[int]) -> np.ndarray:
        return self.adding_to_each([(subset, candidates)])

    def adding_to_each(self, families: Sequence[Family]) -> np.ndarray:
        """`adding` for several subsets, each with its own candidates, one after another."""
        total = sum(len(candidates) for _, candidates in families)
        return self._score(total, lambda model: model.adding_to_each(families))

    def removing(self, subset: Subset, candidates: Sequence[int]) -> np.ndarray:
        if len(subset) == 1:
            return self.subsets([()])
        return self._score(len(candidates), lambda model: model.removing(subset, candidates))

    def _score(self, candidates: int, predict: Callable[[Model], Iterable[np.ndarray]]) -> np.ndarray:
        scores = np.empty((candidates, len(self._names), len(self._models)))

        def score_fold(position: int, model: Model) -> Iterator[bool]:
            fold, done = model.fold, 0
            for batch in [fold.baseline()[None]] * candidates if fold.n_classes == 1 else predict(model):
                self._progress.check()
                scores[done : done + len(batch), :, position] = fold.score(self._names, batch)
                done += len(batch)
                yield True

        _share_out([score_fold(position, model) for position, model in enumerate(self._models)])
        return scores


def _share_out(tasks: list[Iterator[bool]]) -> None:
    """Run tasks to their ends. The last few take turns, so that five on two cores take 2.5 rounds and not 3."""
    waiting = deque(tasks)

    def work(_: int) -> None:
        while True:
            try:
                task = waiting.popleft()
            except IndexError:
                return
            while next(task, False):
                if 0 < len(waiting) < CORES:
                    waiting.append(task)
                    break

    parallel_map(work, range(min(CORES, len(tasks))))
