"""What a method is: a frozen dataclass whose fields are its settings and whose docstring is its help."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from featurelens.base.progress import Progress
from featurelens.base.result import Result
from featurelens.base.settings import Settings, setting
from featurelens.data.dataset import Dataset, Subset
from featurelens.models import MODELS, ModelName
from featurelens.scoring.metrics import MetricName, default_metric, metrics_for
from featurelens.scoring.validation import Scoring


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

    def allowed(self, data: Dataset) -> Subset:
        """The features that it may use, which together are what its result is measured against."""
        return tuple(data.kept.tolist())

    def scoring(self, data: Dataset) -> Scoring:
        model = self.model or ("logistic" if data.classes else "linear")
        return Scoring(model, self.metric or default_metric(data), self.folds, self.seed)

    def resolve(self, data: Dataset) -> Self:
        resolved = super().resolve(data)
        if data.task is None:
            return resolved
        scoring = self.scoring(data)
        return replace(resolved, model=scoring.model, metric=self.metric or scoring.metric)  # type: ignore[arg-type]
