"""Lists of every length, scored with each model on rows that had no say in them.

Every fold makes its own order of the features, so a length's score is that of the whole procedure. The list that the
score stands for comes from the order that all the rows make.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import parallel_map
from featurelens.data.association import relevance
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.automatic.shared import orders
from featurelens.methods.automatic.shared.sample import draw_splits
from featurelens.models import MODELS
from featurelens.models.base import Model
from featurelens.models.boosting import Boosting
from featurelens.models.fold import Fold, Split
from featurelens.models.predictor import Predictor
from featurelens.scoring.decisions import BALANCED_METRICS
from featurelens.scoring.metrics import FLOOR, METRICS
from featurelens.scoring.validation import Scoring, score_fold

LINEAR_CELLS, LINEAR_FEATURES = 1_000_000, 1000  # the forward search takes whichever allows more features
TREE_FEATURES = (250, 2000)  # trees take as many features as there are rows, within these bounds
EVERY_SIZE, DOUBLING_FROM = 10, 60
SUSPECTS = 3
EVIDENCE = 1.5  # standard errors
TIME_BLOCKS = 20


class Judgement(NamedTuple):
    """One fold's part of an `Entry`."""

    features: Subset
    scores: np.ndarray
    losses: np.ndarray
    level_losses: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Entry:
    """A list and a model. `scores` has each measure's value per fold, and `losses` has one for each row tested.

    Where rows have times, `level_losses` are those of predicting each fold's mean prediction for all its rows.
    It is `usual` if most folds made this very list.
    """

    model: str
    features: Subset
    scores: dict[str, np.ndarray]
    losses: np.ndarray
    level_losses: np.ndarray | None
    usual: bool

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

        drawn, balanced = draw_splits(data, scoring), scoring.metric in BALANCED_METRICS
        folds = [(place, Fold(data, rows, balanced)) for splits in drawn for place, rows in enumerate(splits)]
        folds = [(place, fold) for place, fold in folds if fold.n_classes != 1]
        if not folds:
            raise InputError("Every training fold holds a single class; add rows, or choose another target or split.")
        self._places = np.unique([place for place, _ in folds], return_inverse=True)[1]
        self._folds = [fold for _, fold in folds]
        self._whole = Fold(data, Split(np.arange(data.n_rows), np.zeros(0, np.intp)))
        tested, self._row_places = np.unique(
            np.concatenate([fold.split.test for fold in self._folds]), return_inverse=True
        )
        self._clusters = _clusters(data, tested)
        self._relevance: dict[Fold, np.ndarray] = {}
        with_none = [self._judge(scoring.model, fold, (), fold.baseline()) for fold in self._folds]
        self.baseline_loss = self._entry(scoring.model, (), with_none).loss

    def error(self, differences: np.ndarray) -> float:
        """The standard error of the mean of a value for each row tested."""
        sums = np.bincount(self._clusters, differences - differences.mean())
        return float(np.linalg.norm(sums) * np.sqrt(len(sums) / max(len(sums) - 1, 1)) / len(differences))

    def beats(self, losses: np.ndarray, others: np.ndarray, errors: float = EVIDENCE) -> bool:
        """Whether these losses are lower by more than so many standard errors."""
        return bool(np.mean(others - losses) > errors * self.error(others - losses))

    def forward(self, models: Sequence[str], free: np.ndarray) -> Iterator[list[Entry]]:
        """For one size after another, each model's entry, from these of the free features."""
        most = min(len(free), max(LINEAR_CELLS // self._data.n_rows, LINEAR_FEATURES, self._wanted))
        # Where classes part perfectly, every further feature seems to gain, so the rows must set a limit.
        sizes = sizes_up_to(min(most, max(self._data.n_rows, self._wanted)), self._wanted)

        def subsets(fold: Fold) -> Iterator[Subset]:
            subset = self._forced
            yield subset
            order = orders.forward(fold, self._forced, self._shortlist(fold, free, most), self._progress)
            for added in np.diff(sizes).tolist():
                yield (subset := (*subset, *islice(order, added)))

        def judged(fold: Fold) -> Iterator[list[Judgement]]:
            fitters = [self._model(name, fold) for name in models]
            for subset in subsets(fold):
                predictors = [fitter.fit(subset) if subset else fold.baseline() for fitter in fitters]
                yield [self._judge(name, fold, subset, each) for name, each in zip(models, predictors, strict=True)]

        lanes: list[Iterator] = [subsets(self._whole), *map(judged, self._folds)]
        for _ in sizes:
            features, *found = parallel_map(next, lanes)
            yield [self._entry(name, features, [each[m] for each in found]) for m, name in enumerate(models)]

    @cached_property
    def backward_sizes(self) -> list[int]:
        most = min(len(self._free), max(int(np.clip(self._data.n_rows, *TREE_FEATURES)), self._wanted))
        return sizes_up_to(most, self._wanted)[::-1]

    def backward(self, models: Sequence[str]) -> Iterator[list[Entry]]:
        """From the longest list down, each model's entry. Boosted trees make the order, whichever model is scored."""
        sizes, boosters = self.backward_sizes, self._trees

        def subsets(fold: Fold) -> Iterator[tuple[Subset, Predictor]]:
            yield from orders.backward(boosters[fold], self._forced, self._shortlist(fold, self._free, sizes[0]), sizes)

        def judged(fold: Fold) -> Iterator[list[Judgement]]:
            others = {name: self._model(name, fold) for name in models if name != "boosting"}
            for subset, trees in subsets(fold):
                predictors = [others[name].fit(subset) if name in others and subset else trees for name in models]
                yield [self._judge(name, fold, subset, each) for name, each in zip(models, predictors, strict=True)]

        lanes: list[Iterator] = [subsets(self._whole), *map(judged, self._folds)]
        for _ in sizes:
            (features, _), *found = parallel_map(next, lanes)
            yield [self._entry(name, features, [each[m] for each in found]) for m, name in enumerate(models)]

    def polish(self, start: Entry) -> Iterator[Entry]:
        """Ever shorter lists for boosted trees, from a short one. Each step tries removing a few, on all the folds.

        The start was chosen with the folds' test rows, which flatters it and all that follow. So their losses and
        scores are counted from the start's own, or a bar would promise more than the choice allowed for.
        """

        def tried(subsets: Sequence[Subset]) -> list[Entry]:
            def judge(job: tuple[Subset, Fold]) -> Judgement:
                subset, fold = job
                return self._judge("boosting", fold, subset, orders.quick_fit(self._trees[fold], subset)[0])

            found = iter(parallel_map(judge, product(subsets, self._folds)))
            return [self._entry("boosting", subset, list(islice(found, len(self._folds)))) for subset in subsets]

        (entry,) = tried([start.features])
        flattery = start.losses - entry.losses
        shifts = {name: start.scores[name] - scores for name, scores in entry.scores.items()}
        while entry.size > len(self._forced) + 1:
            suspects = entry.features[len(self._forced) :][-SUSPECTS:][::-1]
            usual, *others = tried([tuple(kept for kept in entry.features if kept != gone) for gone in suspects])
            # Fits differ a little by chance, so the order is overruled only on evidence.
            better = [each for each in others if self.beats(each.losses, usual.losses)]
            entry = min(better, key=lambda each: each.loss, default=usual)
            scores = {name: _possible(name, entry.scores[name] + shift) for name, shift in shifts.items()}
            yield replace(entry, losses=entry.losses + flattery, scores=scores)

    @cached_property
    def _trees(self) -> dict[Fold, Boosting]:
        return {fold: Boosting(fold, self._scoring.seed, self._progress) for fold in (self._whole, *self._folds)}

    def _model(self, name: str, fold: Fold) -> Model:
        return MODELS[name](fold, self._scoring.seed, self._progress)

    def _shortlist(self, fold: Fold, features: np.ndarray, most: int) -> np.ndarray:
        """Those most related to the target, each on its own, in the fold's training rows."""
        if len(features) <= most:
            return features
        if fold not in self._relevance:
            self._relevance[fold] = relevance(self._data.with_rows(fold.split.train), self._progress)
        return features[np.argsort(-self._relevance[fold][features], kind="stable")[:most]]

    def _judge(self, model: str, fold: Fold, subset: Subset, predictor: Predictor) -> Judgement:
        predictions = predictor.apply(self._data.X, fold.split.test, self._progress)[None]
        outputs = fold.with_all_classes(predictions)[0]
        scores = score_fold(fold, self._names, predictions, MODELS[model].gives_probabilities)[0]
        losses = self._row_losses(model, fold.y_test, outputs)
        if self._data.times is None:
            return Judgement(subset, scores, losses, None)
        levels = np.broadcast_to(outputs.mean(axis=1, keepdims=True), outputs.shape)
        return Judgement(subset, scores, losses, self._row_losses(model, fold.y_test, levels))

    def _row_losses(self, model: str, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        if not self._data.classes:
            return np.abs(outputs[0] - y) ** (1 if self._scoring.metric == "mae" else 2)
        if not MODELS[model].gives_probabilities:
            return 1.0 * (outputs.argmax(axis=0) != y)
        odds = np.exp(outputs - outputs.max(axis=0))
        return -np.log(np.maximum(odds[y, np.arange(len(y))] / odds.sum(axis=0), FLOOR))

    def _entry(self, model: str, features: Subset, folds: Sequence[Judgement]) -> Entry:
        """Repeats are averaged: fold by fold for the scores, and row by row for the losses."""
        lists, scores, losses, level_losses = zip(*folds, strict=True)
        by_measure = zip(self._names, np.transpose(scores), strict=True)
        return Entry(
            model,
            features,
            {name: _means(self._places, values) for name, values in by_measure},
            _means(self._row_places, np.concatenate(losses)),
            None if self._data.times is None else _means(self._row_places, np.concatenate(level_losses)),
            usual=2 * sum(set(own) == set(features) for own in lists) > len(lists),
        )


def _possible(metric: str, scores: np.ndarray) -> np.ndarray:
    """No better than perfect."""
    return np.minimum(scores, 1) if METRICS[metric].higher_is_better else np.maximum(scores, 0)


def _means(places: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(places, values) / np.bincount(places)


def _clusters(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """A number from 0 for each set of rows whose errors may go together: a group, or a stretch of time."""
    if data.times is None or data.groups is not None:
        return np.unique(data.units()[rows], return_inverse=True)[1]
    return np.argsort(np.argsort(data.times[rows], kind="stable")) * min(TIME_BLOCKS, len(rows)) // len(rows)
