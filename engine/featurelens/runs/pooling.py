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

    AUC compares rows with rows. That is done within each fold, unless some fold holds a single class: then the
    predictions wait for the end of their round, and are compared across its folds.
    """

    def __init__(self, data: Dataset, metric: str, rounds: Sequence[list[Split]]) -> None:
        self.splits = [rows for splits in rounds for rows in splits]
        self._metric = metric
        self._data, self._tallier = data, Tallier(data, self.splits)
        mixed = all(np.ptp(data.labels[rows.test]) for rows in self.splits)
        self.across_folds = metric == "roc_auc" and not mixed
        self._metrics = [metric]
        if metric == "log_loss":
            self._metrics += ["accuracy", "roc_auc"] if mixed and len(data.classes) == 2 else ["accuracy"]
        self._round_ends = set(np.cumsum([len(splits) for splits in rounds]).tolist())
        self._waiting: list[tuple[np.ndarray, dict[int, np.ndarray]]] = []

    def reduce(self, fold: int, keys: Iterable[int], predictions: Iterable[np.ndarray]) -> dict[int, np.ndarray]:
        """What to keep of a fold's predictions. It may be called on any thread."""
        train, test = self.splits[fold]
        if not self.across_folds:
            return {key: self._tally(test, outputs) for key, outputs in zip(keys, predictions, strict=True)}
        # Without its training rows' class shares, a fold's predictions can be set beside another's.
        prior = np.log(np.maximum(np.bincount(self._data.labels[train], minlength=len(self._data.classes)), 1))
        return {key: outputs - prior[:, None] for key, outputs in zip(keys, predictions, strict=True)}

    def add(self, pooled: Pooled, fold: int, reduced: dict[int, np.ndarray]) -> Pooled:
        """With this fold's tallies too, or the same object while they wait. Folds must come in order."""
        if not self.across_folds:
            return pooled.plus(reduced)
        self._waiting.append((self.splits[fold].test, reduced))
        if fold + 1 not in self._round_ends:
            return pooled
        tests, folds = zip(*self._waiting, strict=True)
        self._waiting = []
        rows, keys = np.concatenate(tests), [key for key in reduced if all(key in outputs for outputs in folds)]
        return pooled.plus({key: self._tally(rows, np.hstack([outputs[key] for outputs in folds])) for key in keys})

    def pooled(self, folds: Iterable[dict[int, np.ndarray]]) -> Pooled:
        """Of what `reduce` gave for each fold."""
        pooled = Pooled(self._metric, {})
        for fold, reduced in enumerate(folds):
            pooled = self.add(pooled, fold, reduced)
        return pooled

    def _tally(self, rows: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return np.concatenate([self._tallier.tally(metric, rows, outputs) for metric in self._metrics], axis=2)
