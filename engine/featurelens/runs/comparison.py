"""Several methods, verified on identical folds."""

import shlex
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.methods import catalog
from featurelens.methods.method import Method, Scored
from featurelens.methods.reductions.shared.reduction import Projector
from featurelens.methods.selector import Selector
from featurelens.runs import nested
from featurelens.runs.records import Comparison, Contender
from featurelens.runs.running import Run, prepare
from featurelens.runs.stability import stability_index
from featurelens.scoring.selections import Selection
from featurelens.scoring.validation import CrossValidation, Scoring

SHARED = tuple(Scored.settings())
USUAL = ("mutual_information", "mrmr", "forward", "lasso", "forest_impurity", "pca")


@dataclass(frozen=True, kw_only=True)
class Compare(Scored):
    """Scores several methods on the same unseen rows, at every number of features.

    Each method is rerun on every training fold and judged by the same metric, and by the same model unless it was given
    its own. Where the bands of two curves overlap, the data cannot tell the methods apart: prefer the one with fewer or
    steadier features.
    """

    title = "Compare methods"

    methods: tuple[str, ...] = setting(
        USUAL, "Methods", "Method ids, each with any settings of its own after it, such as: forward floating=true."
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "methods", self.methods or USUAL)
        super().__post_init__()

    @classmethod
    def id(cls) -> str:
        return "compare"

    @classmethod
    def of(cls, methods: Sequence[Method]) -> Self:
        """A comparison of these methods, which scores as they do wherever they all agree."""
        shared = {}
        for name in SHARED:
            values = {getattr(method, name) for method in methods if isinstance(method, Scored)}
            if len(values) == 1 and cls.settings()[name].accepts(value := values.pop()):
                shared[name] = value
        return cls(methods=tuple(dict.fromkeys(entry(method, shared) for method in methods)), **shared)

    def candidates(self) -> dict[str, str]:
        """The title of each of its `methods`, and then of each other method that could join them."""
        others = (id for id, method in catalog.methods().items() if comparable(method))
        return {words: _title(words) for words in (*self.methods, *others)}

    def entrants(self, data: Dataset) -> list[Method]:
        """Each method with this comparison's model, metric, folds and seed, unless it was given its own."""
        scoring = self.scoring(data)
        entrants = []
        for method in map(parse_entry, self.methods):
            unset = [s for name, s in method.settings().items() if name in SHARED and name not in method.changed()]
            shared = {s.name: getattr(scoring, s.name) for s in unset if s.accepts(getattr(scoring, s.name))}
            entrants.append(replace(method, **shared))
        return entrants

    def check(self, data: Dataset) -> str | None:
        if data.y is None:
            return "A comparison needs a target; choose the column to predict."
        if reason := super().check(data):
            return reason
        for method in self.entrants(data):
            if not comparable(method):
                return f"{method.title} cannot place new rows, so it has no score; set maps side by side instead."
            if reason := method.check(data):
                return f"{method.title} cannot run. {reason}"
        return None

    def estimate(self, data: Dataset) -> float:
        return sum(_seconds(prepare(method, data), data, self.scoring(data)) for method in self.entrants(data))

    def run(self, data: Dataset, progress: Progress, known: Sequence[Run] = ()) -> Comparison:
        """`known` runs on this data are used where they are the very ones needed."""
        scoring, data = self.scoring(data), data.labelled()
        entrants = [prepare(method, data) for method in self.entrants(data)]
        progress.report(0, "Scoring all features")
        validation = CrossValidation(data, scoring, progress)
        everything, nothing = validation.subsets([tuple(range(data.n_features)), ()])[:, 0]
        result = Comparison(measure=scoring.measure, contenders=(), all_features=everything, no_features=nothing)
        costs = np.cumsum([0, *(_seconds(method, data, scoring) for method in entrants)])
        shares = (costs / costs[-1]).tolist()
        for position, (words, method) in enumerate(zip(self.methods, entrants, strict=True)):
            text = f"{method.title} ({position + 1} of {count(len(entrants), 'method')})"
            progress.report(shares[position], text, result)
            part = progress.part(shares[position], shares[position + 1], text)
            contender = _contend(method, data, scoring, part, known)
            named = replace(contender, method=words, title=_title(words))
            result = replace(result, contenders=(*result.contenders, named))
        return result


def comparable(method: Method | type[Method]) -> bool:
    return issubclass(method if isinstance(method, type) else type(method), Selector | Projector)


def method_class(id: str) -> type[Method]:
    """A method of the catalog, or the comparison."""
    return Compare if id == Compare.id() else catalog.find(id)


def assignments(texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"Write a setting as NAME=VALUE, not {text!r}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}


def entry(method: Method, without: Container[str] = ()) -> str:
    """The method as 'id name=value ...'."""
    own = [f"{n}={method.settings()[n].format(value)}" for n, value in method.changed().items() if n not in without]
    return shlex.join([method.id(), *own])


def parse_entry(words: str, common: Mapping[str, str] | None = None) -> Method:
    """The method that 'id name=value ...' stands for, with those of the `common` settings that it has."""
    try:
        id, *own = shlex.split(words)
    except ValueError:
        raise InputError(f"Write a method as its id and then any NAME=VALUE settings, not {words!r}.") from None
    method = catalog.find(id)
    return method.parse({n: text for n, text in (common or {}).items() if n in method.settings()} | assignments(own))


def consensus(comparison: Comparison) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features that any method ranks, best first; their ranks by method, NaN where none; and their mean rank.

    For the mean, the features that a method leaves out tie for its remaining places.
    """
    rankings = [contender.ranked for contender in comparison.contenders if contender.stability is not None]
    features = np.unique(np.concatenate([np.zeros(0, np.intp), *(np.array(ranked, np.intp) for ranked in rankings)]))
    ranks = np.full((len(features), len(rankings)), np.nan)
    for column, ranked in enumerate(rankings):
        ranks[np.searchsorted(features, ranked), column] = np.arange(1, len(ranked) + 1)
    mean = pd.DataFrame(ranks).rank(na_option="bottom").to_numpy().sum(axis=1) / max(len(rankings), 1)
    order = np.argsort(mean, kind="stable")
    return features[order], ranks[order], mean[order]


def _seconds(method: Method, data: Dataset, scoring: Scoring) -> float:
    return method.estimate(data) + nested.estimate(method, data, scoring)


def _title(words: str) -> str:
    id, *own = shlex.split(words)
    return catalog.find(id).title + f" ({' '.join(own)})" * bool(own)


def _contend(method: Method, data: Dataset, scoring: Scoring, progress: Progress, known: Sequence[Run]) -> Contender:
    if isinstance(method, Scored):
        scoring = replace(scoring, model=method.scoring(data).model)
    start = time.perf_counter()
    if isinstance(method, Projector):
        method.project(data, np.arange(data.n_rows), min(data.n_features, nested.MAX_RANK), progress.silent())
        seconds = time.perf_counter() - start
        curve, honest = nested.verify_projection(method, data, scoring, progress)
        return Contender(k=nested.default_cut(curve)[0], seconds=seconds, curve=curve, honest=honest)

    assert isinstance(method, Selector)
    run = next((run for run in known if run.complete and run.resolved == method), None)
    selection = run.result if run else method.run(data, progress.part(0, 0.1))
    seconds = run.seconds if run else time.perf_counter() - start
    assert isinstance(selection, Selection)
    previous = run.nested if run and method.scoring(data) == scoring else None
    verification = nested.verify(method, data, scoring, progress.part(0.1, 1), previous)
    return Contender(
        k=nested.default_cut(verification.curve)[0] if selection.provisional else len(selection.selected),
        seconds=seconds,
        curve=verification.curve,
        honest=verification.honest,
        stability=stability_index(verification.subsets[: verification.folds], data.n_features),
        ranked=selection.ranked,
    )
