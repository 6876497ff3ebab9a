"""Cross-validated scores of subsets, on folds that are the same for every candidate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.dataset import Dataset
from engine.numerics.threads import parallel_map
from engine.progress import Progress
from engine.results import Measure, Subset
from engine.scoring.fold import Fold
from engine.scoring.folds import Split, split
from engine.scoring.metrics import METRICS
from engine.scoring.models import MODELS, Model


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
        self._names = tuple(dict.fromkeys([scoring.metric, *also]))
        self.measures = tuple(METRICS[name] for name in self._names)
        self._models = parallel_map(
            lambda rows: MODELS[scoring.model](Fold(data, rows), scoring.seed, progress),
            splits or split(data, scoring.folds, scoring.seed),
        )

    def subsets(self, subsets: Sequence[Subset]) -> np.ndarray:
        return self._score(len(subsets), lambda m: ((m.predict(s) if s else m.fold.baseline())[None] for s in subsets))

    def adding(self, subset: Subset, candidates: Sequence[int]) -> np.ndarray:
        return self._score(len(candidates), lambda model: model.adding(subset, candidates))

    def removing(self, subset: Subset, candidates: Sequence[int]) -> np.ndarray:
        if len(subset) == 1:
            return self.subsets([()])
        return self._score(len(candidates), lambda model: model.removing(subset, candidates))

    def _score(self, candidates: int, predict: Callable[[Model], Iterable[np.ndarray]]) -> np.ndarray:
        def score_fold(model: Model) -> np.ndarray:
            fold = model.fold
            batches = [fold.baseline()[None]] * candidates if fold.n_classes == 1 else predict(model)
            return np.concatenate([fold.score(self._names, batch) for batch in batches])

        return np.stack(parallel_map(score_fold, self._models), axis=-1)
