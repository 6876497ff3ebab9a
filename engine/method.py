"""What a method is: a frozen dataclass whose fields are its settings and whose docstring is its help."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from engine.dataset import Dataset
from engine.progress import Progress
from engine.results import Embedding, Map, Measure, Ranking, Result, Selection, Subset
from engine.scoring.metrics import MetricName, default_metric, metrics_for
from engine.scoring.models import MODELS, ModelName
from engine.scoring.preparation import Encoder
from engine.scoring.validation import Scoring
from engine.settings import Settings, setting
from engine.words import count, listing

PROVISIONAL_K = 10


def seed_setting(fixes: str) -> int:
    return setting(0, "Seed", f"Fixes {fixes}.", low=0, high=2**31 - 1, advanced=True)


@dataclass(frozen=True, kw_only=True)
class Method(Settings, ABC):
    """A subclass's docstring says what it does in one line, then when to use it, and ends with 'Paper: ...'.

    `resolve` is called once `check` has passed; `estimate` and `run` are called on the method that it returns.
    """

    title: ClassVar[str]
    position: ClassVar[int] = 100  # within its family, in lists

    @classmethod
    def id(cls) -> str:
        return cls.__module__.rpartition(".")[2]

    @classmethod
    def family(cls) -> str:
        return cls.__module__.split(".")[-2]

    @classmethod
    def help(cls) -> list[str]:
        """The docstring's paragraphs, without the paper."""
        text = inspect.cleandoc(cls.__doc__ or "").partition("Paper:")[0]
        return [" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n")]

    @classmethod
    def paper(cls) -> str:
        return " ".join((cls.__doc__ or "").partition("Paper:")[2].split())

    def check(self, data: Dataset) -> str | None:
        """Why it cannot run on this data, as a sentence that says what to do. It must be quick: the window calls it."""
        if not data.n_features:
            return "There are no features; give at least one column the role of feature."
        if not data.varies.any():
            return "Nothing varies: every feature has the same value in all rows."
        return None

    def resolve(self, data: Dataset) -> Self:
        """The same method with the settings that were left to the data filled in. It must be quick too."""
        return self

    def workload(self, data: Dataset) -> str:
        """The size of the job in a few words, where that helps to judge it."""
        return ""

    @abstractmethod
    def estimate(self, data: Dataset) -> float:
        """About how many seconds `run` takes."""

    @abstractmethod
    def run(self, data: Dataset, progress: Progress) -> Result: ...


@dataclass(frozen=True, kw_only=True)
class Scored(Method):
    """A method whose result is judged by a model's cross-validated score."""

    model: ModelName | None = setting(None, "Model", "The model that scores a set of features.")
    metric: MetricName | None = setting(
        None, "Metric", "How predictions are scored: accuracy, log-loss where one class holds over 70%, or R²."
    )
    folds: int = setting(5, "Folds", "The number of cross-validation folds.", low=2, high=100)
    seed: int = seed_setting("the folds and anything else random")

    def check(self, data: Dataset) -> str | None:
        if data.task is not None:
            scoring = self.scoring(data)
            target = "classes" if data.classes else "a numeric target"
            if data.task not in MODELS[scoring.model].tasks:
                fitting = [name for name, model in MODELS.items() if data.task in model.tasks]
                return f"The model {scoring.model} does not suit {target}; choose from {', '.join(fitting)}."
            if scoring.metric not in (fitting := list(metrics_for(data.task))):
                return f"The metric {scoring.metric} does not suit {target}; choose from {', '.join(fitting)}."
        return super().check(data)

    def scoring(self, data: Dataset) -> Scoring:
        model = self.model or ("logistic" if data.classes else "linear")
        return Scoring(model, self.metric or default_metric(data), self.folds, self.seed)

    def resolve(self, data: Dataset) -> Self:
        resolved = super().resolve(data)
        if data.task is None:
            return resolved
        scoring = self.scoring(data)
        return replace(resolved, model=scoring.model, metric=self.metric or scoring.metric)  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class Selector(Scored):
    """A supervised method that chooses features. `run` is given labelled rows only."""

    k: int | None = setting(None, "Features", "Keep exactly this many. Otherwise cross-validation decides.", low=1)

    def check(self, data: Dataset) -> str | None:
        if data.y is None:
            return "This method needs a target; choose the column to predict."
        if (rows := data.n_labelled) < 6:
            return f"Only {count(rows, 'row')} with a target is too few to cross-validate; at least 6 are needed."
        if not data.target_varies:
            return f"The target {data.target} has only one value; choose another column."
        if data.classes and (data.class_counts > 1).sum() < 2:
            single = [name for name, rows in zip(data.classes, data.class_counts, strict=True) if rows == 1]
            return f"There is only one row of class {listing(single)}; add rows or choose another target."
        return super().check(data)

    @abstractmethod
    def run(self, data: Dataset, progress: Progress) -> Selection: ...

    def allowed(self, data: Dataset) -> Subset:
        """The features that it may choose, which together are what its choice is measured against."""
        return tuple(range(data.n_features))

    def ranking(
        self,
        data: Dataset,
        measure: Measure,
        scores: np.ndarray,
        *,
        loss: np.ndarray | None = None,
        errors: np.ndarray | None = None,
        details: dict[str, np.ndarray] | None = None,
        notes: tuple[str, ...] = (),
    ) -> Ranking:
        """Features sorted by their score, or by `loss` if given. Ties keep column order, and constants come last."""
        loss = measure.loss(scores) if loss is None else loss
        return Ranking(
            measure=measure,
            scores=scores,
            order=np.lexsort((loss, ~data.varies)),
            k=min(self.k or PROVISIONAL_K, data.n_features),
            provisional=self.k is None,
            errors=errors,
            details=details or {},
            notes=notes,
        )


@dataclass(frozen=True, kw_only=True)
class Reduction(Method):
    """An unsupervised method that places every row, labelled or not."""

    standardize: bool | None = setting(
        None, "Standardise", "Give every numeric feature the same spread: by default for tables, but not for pixels."
    )
    features: tuple[str, ...] = setting((), "Only these features", "Use these features instead of all.", advanced=True)

    def check(self, data: Dataset) -> str | None:
        if data.n_rows < 3:
            return f"A map needs at least 3 rows, and this data has {data.n_rows}."
        if self.features and not data.varies[list(data.positions(self.features))].any():
            return "Nothing varies among the chosen features; choose others."
        return super().check(data)

    def resolve(self, data: Dataset) -> Self:
        standardize = not (data.image_shape or data.one_unit) if self.standardize is None else self.standardize
        return replace(super().resolve(data), standardize=standardize)

    def encoder(self, data: Dataset, rows: np.ndarray | None = None) -> Encoder:
        """Its `columns()` are the space that the method reduces, and in which a row's true neighbours lie."""
        chosen = data.with_features(data.positions(self.features)) if self.features else data
        return Encoder(chosen, rows, bool(self.standardize))

    @abstractmethod
    def run(self, data: Dataset, progress: Progress) -> Map: ...


@dataclass(frozen=True, kw_only=True)
class Resumable(Reduction):
    """A reduction that can continue a finished or stopped run."""

    @abstractmethod
    def extended(self, previous: Embedding) -> Self:
        """The settings of a run that goes further than `previous`."""

    @abstractmethod
    def resume(self, data: Dataset, previous: Embedding, progress: Progress) -> Embedding:
        """What `run` would give, reached from where `previous` ended."""


class Projector(ABC):
    """A reduction that can place rows that it was not fitted on, and so can be compared with selectors."""

    @abstractmethod
    def project(self, data: Dataset, train: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
        """Coordinates of all rows on at most `rank` axes, fitted on the `train` rows alone."""
