"""What a model is: a way to fit a `Predictor` on one fold, and perhaps a quicker way to try many subsets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import CORES, blocks, parallel_map
from featurelens.data.dataset import Subset, Task
from featurelens.models.fold import Fold
from featurelens.models.predictor import Predictor

BATCH_CELLS = 100_000  # predictions that stay in the cache until they are scored

Family = tuple[Subset, Sequence[int]]  # a subset, and the candidates to add to it one at a time


def smoothed(classifier: Any, votes: int, strategy: Literal["uniform", "prior"]) -> Any:
    """The classifier's `votes` and one more, which all classes share, so that none has probability 0."""
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import VotingClassifier

    voters = [("model", classifier), ("smoothing", DummyClassifier(strategy=strategy))]
    return VotingClassifier(voters, voting="soft", weights=[votes, 1])


class Model(ABC):
    """One fold's model. Predictions are as `Predictor.apply` gives them, for the fold's test rows.

    An instance serves one thread at a time and may keep whatever makes its next call faster, unless it leaves `adding`
    and `removing` to this class, which may call `fit` on several threads. It is never given an empty subset to fit, a
    removal that leaves one, or a fold with a single class.
    """

    title: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    gives_probabilities: ClassVar[bool] = True  # otherwise it weighs the classes itself where its fold is `balanced`
    ignores_noise: ClassVar[bool] = False  # whether, given many rows, useless features cost it next to nothing
    quick_cells: ClassVar[float] = 2e8  # the `cells` of a search that counts as quick with this model
    linear_rows: ClassVar[float] = np.inf  # beyond this many, it compares rows with rows, and `cells` grow as squares

    def __init__(self, fold: Fold, seed: int, progress: Progress) -> None:
        self.fold, self.seed, self.progress = fold, seed, progress

    @classmethod
    @abstractmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        """The scikit-learn estimator that defines this model. Import it inside: scikit-learn takes a second to load."""

    @classmethod
    def cells(cls, rows: int, columns: Any, classes: int) -> Any:
        """The size of one fit, for rules of size. It is fixed, unlike the estimates of time, so answers stay put."""
        outputs = classes if classes > 2 else 1
        return (rows + 500 + 10 * columns) * (columns + 15) * outputs * max(1, rows / cls.linear_rows)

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
        """About how long one core takes for `fit`, which has no parent to start from."""
        return cls.seconds(rows, columns, classes)

    @abstractmethod
    def fit(self, subset: Subset) -> Predictor:
        """The model of these features, on the fold's training rows."""

    def predict_each(self, subsets: Sequence[Subset]) -> Iterator[np.ndarray]:
        """`predict` for one subset after another. Those of a ranking come smallest first, each holding the last."""
        return map(self.predict, subsets)

    def held_out(self, predictor: Predictor) -> np.ndarray:
        """Outputs × test rows."""
        return predictor.apply(self.fold.data.X, self.fold.split.test, self.progress)

    def predict(self, subset: Subset) -> np.ndarray:
        return self.held_out(self.fit(subset))

    def adding(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        """Predictions with each candidate added, in order, in batches of any size."""
        return self._each([(*subset, candidate) for candidate in candidates])

    @property
    def has_rough_fits(self) -> bool:
        """Whether `adding_roughly` saves much."""
        return False

    def adding_roughly(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        """Like `adding`, but only so near each optimum that the leading candidates stand out."""
        return self.adding(subset, candidates)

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
