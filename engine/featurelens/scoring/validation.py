"""Cross-validated scores of subsets, on folds that are the same for every candidate."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import CORES, parallel_map
from featurelens.data.dataset import Dataset, Subset
from featurelens.models import MODELS
from featurelens.models.base import Family, Model
from featurelens.models.fold import Fold, Split
from featurelens.scoring.choice import leaders
from featurelens.scoring.decisions import BALANCED_METRICS, class_offsets
from featurelens.scoring.measures import Measure
from featurelens.scoring.metrics import METRICS, score
from featurelens.scoring.splits import shuffled_split, split

SLOW_SECONDS = 0.5
ROUGH_CANDIDATES = 20  # among fewer, fitting the leaders twice costs what rough fits save
Predict = Callable[[Model], Iterable[np.ndarray]]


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

    def splits(self, data: Dataset) -> list[Split]:
        """Those on which a method can compare candidates: some metrics say nothing about rows of a single class."""
        splits = split(data, self.folds, self.seed)
        if self.metric not in (*BALANCED_METRICS, "roc_auc"):
            return splits
        if len(mixed := _with_two_classes(data, splits)) > 1:
            return mixed
        shuffled = shuffled_split(data, self.folds, self.seed)
        return mixed if len(mixed := _with_two_classes(data, shuffled)) > 1 else shuffled


def _with_two_classes(data: Dataset, splits: list[Split]) -> list[Split]:
    return [rows for rows in splits if np.ptp(data.labels[rows.test])]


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
        self.on_slow: Callable[[float], None] | None = None  # is told the share done of a call that takes long
        self._names = tuple(dict.fromkeys([scoring.metric, *also]))
        self.measures = tuple(METRICS[name] for name in self._names)
        self._models = parallel_map(
            lambda rows: MODELS[scoring.model](
                Fold(data, rows, scoring.metric in BALANCED_METRICS), scoring.seed, progress
            ),
            splits or scoring.splits(data),
        )

    def subsets(self, subsets: Sequence[Subset]) -> np.ndarray:
        return self._score(len(subsets), partial(_predictions, subsets))

    def one_by_one(self, subsets: Sequence[Subset]) -> Iterator[np.ndarray]:
        """Each subset's measures × folds as soon as they are known, on one core."""
        folds = [self._batches(model, len(subsets), partial(_predictions, subsets)) for model in self._models]
        return (np.concatenate(scores).T for scores in zip(*folds, strict=True))

    def held_out(self, subsets: Sequence[Subset]) -> Iterator[np.ndarray]:
        """Each subset's outputs × test rows on the only split, with an output for every class."""
        (model,) = self._models
        fold = model.fold
        for batch in _predictions(subsets, model):
            self._progress.check()
            outputs = fold.with_all_classes(batch)
            shifted = fold.balanced and model.gives_probabilities
            yield (_as_called(fold, self._names[0], outputs) if shifted else outputs)[0]

    def on_parts(self, subsets: Sequence[Subset], lengths: Sequence[int]) -> np.ndarray:
        """Subsets × parts: the metric on consecutive parts of the only split's test rows, which share each fit."""
        (model,) = self._models
        whole, cuts = model.fold, np.cumsum(lengths)[:-1]
        parts = [Fold(whole.data, Split(whole.split.train, test)) for test in np.split(whole.split.test, cuts)]
        scores = np.empty((len(subsets), len(parts)))
        for row, batch in zip(scores, _predictions(subsets, model), strict=True):
            self._progress.check()
            for place, outputs in enumerate(np.split(batch, cuts, axis=2)):
                row[place] = score_fold(parts[place], self._names[:1], outputs, model.gives_probabilities)[0, 0]
        return scores

    def adding(self, subset: Subset, candidates: Sequence[int]) -> np.ndarray:
        return self.adding_to_each([(subset, candidates)])

    def finalists(self, subset: Subset, candidates: list[int], cautious: bool = False) -> list[int]:
        """The candidates that are worth fitting to the optimum, in their order: all, or those that lead rough fits."""
        if len(candidates) < ROUGH_CANDIDATES or not all(model.has_rough_fits for model in self._models):
            return candidates
        scores = self._score(len(candidates), lambda model: model.adding_roughly(subset, candidates))
        return [candidates[place] for place in sorted(leaders(scores, self.measures, cautious))]

    def adding_to_each(self, families: Sequence[Family]) -> np.ndarray:
        """`adding` for several subsets, each with its own candidates, one after another."""
        total = sum(len(candidates) for _, candidates in families)
        return self._score(total, lambda model: model.adding_to_each(families))

    def removing(self, subset: Subset, candidates: Sequence[int]) -> np.ndarray:
        if len(subset) == 1:
            return self.subsets([()])
        return self._score(len(candidates), lambda model: model.removing(subset, candidates))

    def _score(self, candidates: int, predict: Predict) -> np.ndarray:
        scores = np.empty((candidates, len(self._names), len(self._models)))

        shares, start = np.zeros(len(self._models)), time.monotonic()

        def fill(position: int, model: Model) -> Iterator[bool]:
            done = 0
            for batch in self._batches(model, candidates, predict):
                scores[done : done + len(batch), :, position] = batch
                done += len(batch)
                shares[position] = done / candidates
                if self.on_slow and time.monotonic() > start + SLOW_SECONDS:
                    self.on_slow(float(shares.mean()))
                yield True

        _share_out([fill(position, model) for position, model in enumerate(self._models)])
        return scores

    def _batches(self, model: Model, candidates: int, predict: Predict) -> Iterator[np.ndarray]:
        fold = model.fold
        batches = _predictions([()] * candidates, model) if fold.n_classes == 1 else predict(model)
        for batch in batches:
            self._progress.check()
            yield score_fold(model.fold, self._names, batch, model.gives_probabilities)


def score_fold(fold: Fold, names: Sequence[str], predictions: np.ndarray, probabilities: bool = True) -> np.ndarray:
    """Candidates × names, for predictions of the fold's test rows, which may be margins and no `probabilities`."""
    data = fold.data
    predictions = fold.with_all_classes(predictions)
    scores = score(names, fold.y_test, predictions, data.rarer_class)
    if names[0] in BALANCED_METRICS and probabilities:
        scores[:, :1] = score(names[:1], fold.y_test, _as_called(fold, names[0], predictions), data.rarer_class)
    elif names[0] == "r2" and (data.groups is not None or data.times is not None):
        # One group or period varies less than the data does, and may not vary at all.
        scores[:, :1] = 1 - score(["rmse"], fold.y_test, predictions) ** 2 / data.target_variance
    return scores


def _as_called(fold: Fold, metric: str, predictions: np.ndarray) -> np.ndarray:
    """Shifted so that the highest output is the class that suits the metric."""
    return predictions + class_offsets(metric, predictions, fold.class_counts, fold.data.rarer_class)


def _predictions(subsets: Sequence[Subset], model: Model) -> Iterator[np.ndarray]:
    if model.fold.n_classes == 1:  # there is nothing to learn
        subsets = [()] * len(subsets)
    predictions = model.predict_each([subset for subset in subsets if subset])
    for subset in subsets:
        yield (next(predictions) if subset else model.held_out(model.fold.baseline()))[None]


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
