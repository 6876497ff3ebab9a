"""The generic scorer, which refits a scikit-learn estimator for every candidate. It is the oracle for the fast ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from engine.dataset import Task
from engine.numerics.threads import CORES, blocks, parallel_map
from engine.progress import Progress
from engine.results import Subset
from engine.scoring.fold import Fold
from engine.scoring.metrics import FLOOR

BATCH_CELLS = 100_000  # predictions that stay in the cache until they are scored

Family = tuple[Subset, Sequence[int]]  # a subset, and the candidates to add to it one at a time


def smoothed(classifier: Any, votes: int, strategy: Literal["uniform", "prior"]) -> Any:
    """The classifier's `votes` and one more, which all classes share, so that none has probability 0."""
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import VotingClassifier

    voters = [("model", classifier), ("smoothing", DummyClassifier(strategy=strategy))]
    return VotingClassifier(voters, voting="soft", weights=[votes, 1])


class Model(ABC):
    """One fold's model. Predictions are as `metrics` describes them, for the fold's test rows.

    An instance serves one thread at a time and may keep whatever makes its next call faster, unless it leaves `adding`
    and `removing` to this class, which may call `predict` on several threads. It is never given an empty subset to
    predict, a removal that leaves one, or a fold with a single class.
    """

    title: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")

    def __init__(self, fold: Fold, seed: int, progress: Progress) -> None:
        self.fold, self.seed, self.progress = fold, seed, progress

    @classmethod
    @abstractmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        """The scikit-learn estimator that defines this model. Import it inside: scikit-learn takes a second to load."""

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        """About how long one core takes for one candidate of this many columns, on one fold."""
        return 0.002 + 2e-7 * rows * columns

    @classmethod
    def parent_seconds(cls, rows: int, columns: float, classes: int) -> float:
        """About how long one core takes over a subset before it can add or remove any candidate, on one fold."""
        return 3e-4

    @classmethod
    def predict_seconds(cls, rows: int, columns: float, classes: int) -> float:
        """About how long one core takes for `predict`, which has no parent to start from."""
        return cls.seconds(rows, columns, classes)

    def predict(self, subset: Subset) -> np.ndarray:
        """Outputs × test rows, from these features."""
        self.progress.check()
        fold = self.fold
        fitted = self.estimator("classification" if fold.n_classes else "regression", self.seed)
        fitted.fit(fold.train(subset), fold.y_train)
        if not fold.n_classes:
            return fitted.predict(fold.test(subset))[None]
        if hasattr(fitted, "predict_proba"):
            return np.log(np.maximum(fitted.predict_proba(fold.test(subset)).T, FLOOR))
        margins = fitted.decision_function(fold.test(subset)).T
        return margins if margins.ndim == 2 else np.stack([np.zeros_like(margins), margins])

    def predict_each(self, subsets: Sequence[Subset]) -> Iterator[np.ndarray]:
        """`predict` for one subset after another. Those of a ranking come smallest first, each holding the last."""
        return map(self.predict, subsets)

    def adding(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        """Predictions with each candidate added, in order, in batches of any size."""
        return self._each([(*subset, candidate) for candidate in candidates])

    def adding_to_each(self, families: Sequence[Family]) -> Iterator[np.ndarray]:
        """`adding` for one family after another. Their subsets are all of one size."""
        for subset, candidates in families:
            yield from self.adding(subset, candidates)

    def removing(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        """Predictions with each candidate removed, in order, in batches of any size."""
        return self._each([tuple(feature for feature in subset if feature != gone) for gone in candidates])

    def _each(self, subsets: list[Subset]) -> Iterator[np.ndarray]:
        # The folds already occupy about five cores.
        for batch in blocks(len(subsets), -(-CORES // 5)):
            yield np.stack(parallel_map(self.predict, subsets[batch]))
