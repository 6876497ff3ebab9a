"""Adding up the folds' held-out predictions into scores."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.models.fold import Split
from featurelens.scoring.measures import Curve
from featurelens.scoring.metrics import METRICS
from featurelens.scoring.tallies import Tallier, block_scores

LOSS, ACCURACY, AUC = slice(0, 1), slice(1, 2), slice(2, 4)  # a log-loss tally's ratios: its own, then its companions'
SMALL_FOLD = 100  # rows


class Pooled(NamedTuple):
    """Tallies by a key, such as a size, for the keys that every fold so far has."""

    metric: str
    tallies: dict[int, np.ndarray]

    def plus(self, tallies: dict[int, np.ndarray]) -> "Pooled":
        if not self.tallies:
            return self._replace(tallies=tallies)
        return self._replace(tallies={key: self.tallies[key] + tallies[key] for key in self.tallies if key in tallies})

    def scores(self, key: int) -> np.ndarray:
        return block_scores(self.metric, self.tallies[key][:, :, LOSS if self.metric == "log_loss" else slice(None)])

    def companion(self, sizes: Sequence[int]) -> Curve | None:
        """Beside log-loss, a score that people can read: AUC where it was tallied, or else accuracy."""
        if self.metric != "log_loss":
            return None
        name, ratios = ("roc_auc", AUC) if self.tallies[sizes[0]].shape[2] > AUC.start else ("accuracy", ACCURACY)
        scores = [block_scores(name, self.tallies[size][:, :, ratios]) for size in sizes]
        return Curve(METRICS[name], np.array(sizes, np.intp), np.array(scores))


class Pooling:
    """Turns each fold's predictions into tallies.

    AUC compares rows with rows. That is done within each fold, unless some fold holds a single class, or the folds are
    so small that their few rows could be in perfect order by luck. The predictions then wait for the end of their
    round, and are compared across its folds. Periods differ in level, so size alone does not pool them.
    """

    def __init__(self, data: Dataset, metric: str, rounds: Sequence[list[Split]]) -> None:
        self.splits = [rows for splits in rounds for rows in splits]
        self._data, self._tallier = data, Tallier(data, self.splits)
        mixed = all(np.ptp(data.labels[rows.test]) for rows in self.splits)
        small = data.times is None and max(len(rows.test) for rows in self.splits) < SMALL_FOLD
        self._metric, self._metrics = metric, [metric]
        if metric == "log_loss":
            self._metrics += ["accuracy", "roc_auc"] if mixed and len(data.classes) == 2 else ["accuracy"]
        self.across_folds = "roc_auc" in self._metrics and (small or not mixed)
        self._round_ends = set(np.cumsum([len(splits) for splits in rounds]).tolist())
        self._waiting: dict[int, dict[int, np.ndarray]] = {}

    def reduce(self, fold: int, keys: Iterable[int], predictions: Iterable[np.ndarray]) -> dict[int, np.ndarray]:
        """What to keep of a fold's predictions. It may be called on any thread."""
        by_key = zip(keys, predictions, strict=True)
        if self.across_folds:
            return dict(by_key)
        return {key: self._tally(self.splits[fold].test, outputs, outputs) for key, outputs in by_key}

    def add(self, pooled: Pooled, fold: int, reduced: dict[int, np.ndarray]) -> Pooled:
        """With this fold's tallies too, or the same object while they wait. Folds must come in order."""
        if not self.across_folds:
            return pooled.plus(reduced)
        self._waiting[fold] = reduced
        if fold + 1 not in self._round_ends:
            return pooled
        folds, self._waiting = self._waiting, {}
        rows, tallies = np.concatenate([self.splits[number].test for number in folds]), {}
        for key in reduced:
            if all(key in found for found in folds.values()):
                outputs = np.hstack([found[key] for found in folds.values()])
                comparable = np.hstack([self.comparable(number, found[key]) for number, found in folds.items()])
                tallies[key] = self._tally(rows, outputs, comparable)
        return pooled.plus(tallies)

    def comparable(self, fold: int, outputs: np.ndarray) -> np.ndarray:
        """Without its training rows' class shares, a fold's predictions can be set beside another's."""
        counts = np.bincount(self._data.labels[self.splits[fold].train], minlength=len(self._data.classes))
        return outputs - np.log(np.maximum(counts, 1))[:, None]

    def pooled(self, folds: Iterable[dict[int, np.ndarray]]) -> Pooled:
        """Of what `reduce` gave for each fold."""
        pooled = Pooled(self._metric, {})
        for fold, reduced in enumerate(folds):
            pooled = self.add(pooled, fold, reduced)
        return pooled

    def _tally(self, rows: np.ndarray, outputs: np.ndarray, comparable: np.ndarray) -> np.ndarray:
        tallies = [
            self._tallier.tally(metric, rows, comparable if metric == "roc_auc" else outputs)
            for metric in self._metrics
        ]
        return np.concatenate(tallies, axis=2)
