"""Lists of every length, scored with each model on rows that had no say in them.

Every fold makes its own order of the features, so a length's score is that of the whole procedure. The list that the
score stands for comes from the order that all the rows make.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import parallel_map
from featurelens.data.association import relevance
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.automatic.shared import orders
from featurelens.models import MODELS
from featurelens.models.base import Model
from featurelens.models.boosting import Boosting
from featurelens.models.fold import Fold, Split
from featurelens.models.predictor import Predictor
from featurelens.scoring.metrics import FLOOR, METRICS
from featurelens.scoring.splits import split
from featurelens.scoring.validation import Scoring, score_fold

REPEATED_ROWS, MOST_REPEATS = 500, 3  # folds are drawn again until they have tested about this many rows
LINEAR_CELLS, LINEAR_FEATURES = 1_000_000, 1000  # the forward search takes whichever allows more features
TREE_FEATURES = (250, 2000)  # trees take as many features as there are rows, within these bounds
EVERY_SIZE, DOUBLING_FROM = 10, 60


@dataclass(frozen=True, eq=False)
class Entry:
    """A list and a model. `scores` has each measure's value per fold, and `losses` has one for each row tested."""

    model: str
    features: Subset
    scores: dict[str, np.ndarray]
    losses: np.ndarray

    @property
    def size(self) -> int:
        return len(self.features)

    @cached_property
    def loss(self) -> float:
        return float(self.losses.mean())


def sizes_up_to(most: int, also: int = 0) -> list[int]:
    """Every size from 0 to 10, then steps of a quarter, and from 60 doublings; with `most` and `also`."""
    sizes = [0]
    while (last := sizes[-1]) < most:
        sizes.append(
            min(most, last + 1 if last < EVERY_SIZE else round(1.25 * last) if last < DOUBLING_FROM else 2 * last)
        )
    return sorted({*sizes, min(also, most)})


class Contest:
    """Lists hold the `forced` features, and some of the `free` ones: among others, `wanted` of them."""

    def __init__(
        self, data: Dataset, scoring: Scoring, forced: Subset, free: np.ndarray, wanted: int, progress: Progress
    ) -> None:
        self._data, self._scoring, self._progress = data, scoring, progress
        self._forced, self._free, self._wanted = forced, free, wanted
        self._names = tuple(dict.fromkeys([scoring.metric, *(("accuracy", "log_loss") if data.classes else ())]))
        self.measures = tuple(METRICS[name] for name in self._names)

        repeats = 1 if data.times is not None else int(np.clip(REPEATED_ROWS // data.n_rows, 1, MOST_REPEATS))
        drawn = [split(data, scoring.folds, scoring.seed + repeat) for repeat in range(repeats)]
        folds = [(place, Fold(data, rows)) for splits in drawn for place, rows in enumerate(splits)]
        folds = [(place, fold) for place, fold in folds if fold.n_classes != 1]
        if not folds:
            raise InputError("Every training fold holds a single class; add rows, or choose another target or split.")
        self._places = np.unique([place for place, _ in folds], return_inverse=True)[1]
        self._folds = [fold for _, fold in folds]
        self._whole = Fold(data, Split(np.arange(data.n_rows), np.zeros(0, np.intp)))
        self.tested, self._row_places = np.unique(
            np.concatenate([fold.split.test for fold in self._folds]), return_inverse=True
        )
        self._relevance: dict[Fold, np.ndarray] = {}

    def baseline(self, model: str) -> Entry:
        return self._entry(model, (), [self._judge(model, fold, fold.baseline()) for fold in self._folds])

    def forward(self, models: Sequence[str], most_levels: float) -> Iterator[list[Entry]]:
        """For one size after another, each model's entry. Text features with more levels are left out."""
        levels = self._data.levels
        free = np.array([f for f in self._free.tolist() if len(levels.get(f, ())) <= most_levels], np.intp)
        most = min(len(free), max(LINEAR_CELLS // self._data.n_rows, LINEAR_FEATURES, self._wanted))
        sizes = sizes_up_to(most, self._wanted)

        def subsets(fold: Fold) -> Iterator[Subset]:
            subset = self._forced
            yield subset
            order = orders.forward(fold, self._forced, self._shortlist(fold, free, most), self._progress)
            for added in np.diff(sizes).tolist():
                yield (subset := (*subset, *islice(order, added)))

        def judged(fold: Fold) -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
            fitters = [self._model(name, fold) for name in models]
            for subset in subsets(fold):
                predictors = [fitter.fit(subset) if subset else fold.baseline() for fitter in fitters]
                yield [self._judge(name, fold, each) for name, each in zip(models, predictors, strict=True)]

        lanes: list[Iterator] = [subsets(self._whole), *map(judged, self._folds)]
        for _ in sizes:
            features, *found = parallel_map(next, lanes)
            yield [self._entry(name, features, [each[m] for each in found]) for m, name in enumerate(models)]

    @cached_property
    def backward_sizes(self) -> list[int]:
        most = min(len(self._free), max(int(np.clip(self._data.n_rows, *TREE_FEATURES)), self._wanted))
        return sizes_up_to(most, self._wanted)[::-1]

    def backward(self, model: str) -> Iterator[Entry]:
        """From the longest list down. Boosted trees make the order, whichever model is scored."""
        sizes = self.backward_sizes

        def subsets(fold: Fold) -> Iterator[tuple[Subset, Predictor]]:
            trees = Boosting(fold, self._scoring.seed, self._progress)
            yield from orders.backward(trees, self._forced, self._shortlist(fold, self._free, sizes[0]), sizes)

        def judged(fold: Fold) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            other = None if model == "boosting" else self._model(model, fold)
            for subset, trees in subsets(fold):
                yield self._judge(model, fold, other.fit(subset) if other and subset else trees)

        lanes: list[Iterator] = [subsets(self._whole), *map(judged, self._folds)]
        for _ in sizes:
            (features, _), *found = parallel_map(next, lanes)
            yield self._entry(model, features, found)

    def _model(self, name: str, fold: Fold) -> Model:
        return MODELS[name](fold, self._scoring.seed, self._progress)

    def _shortlist(self, fold: Fold, features: np.ndarray, most: int) -> np.ndarray:
        """Those most related to the target, each on its own, in the fold's training rows."""
        if len(features) <= most:
            return features
        if fold not in self._relevance:
            self._relevance[fold] = relevance(self._data.with_rows(fold.split.train), self._progress)
        return features[np.argsort(-self._relevance[fold][features], kind="stable")[:most]]

    def _judge(self, model: str, fold: Fold, predictor: Predictor) -> tuple[np.ndarray, np.ndarray]:
        """The fold's score by each measure, and the loss in each of its test rows."""
        predictions = predictor.apply(self._data.X, fold.split.test, self._progress)[None]
        outputs, y = fold.with_all_classes(predictions)[0], fold.y_test
        if not self._data.classes:
            losses = np.abs(outputs[0] - y) ** (1 if self._scoring.metric == "mae" else 2)
        elif model == "svm":  # whose margins are no log-odds
            losses = 1.0 * (outputs.argmax(axis=0) != y)
        else:
            odds = np.exp(outputs - outputs.max(axis=0))
            losses = -np.log(np.maximum(odds[y, np.arange(len(y))] / odds.sum(axis=0), FLOOR))
        return score_fold(fold, self._names, predictions)[0], losses

    def _entry(self, model: str, features: Subset, folds: Sequence[tuple[np.ndarray, np.ndarray]]) -> Entry:
        """Repeats are averaged: fold by fold for the scores, and row by row for the losses."""
        scores, losses = zip(*folds, strict=True)
        by_name = {
            name: _means(self._places, values) for name, values in zip(self._names, np.transpose(scores), strict=True)
        }
        return Entry(model, features, by_name, _means(self._row_places, np.concatenate(losses)))


def _means(places: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(places, values) / np.bincount(places)
