"""Several methods, verified on identical folds."""

import shlex
import time
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.spelling import settings_in_words
from featurelens.base.words import count
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods import catalog
from featurelens.methods.method import Method, Scored
from featurelens.methods.reductions.shared.reduction import Projector
from featurelens.methods.selector import Selector
from featurelens.runs import estimates, nested
from featurelens.runs.intervals import as_good, beats_chance
from featurelens.runs.records import Comparison, Contender
from featurelens.runs.running import Run, prepare
from featurelens.runs.stability import stability_index
from featurelens.scoring.selections import Selection
from featurelens.scoring.validation import Scoring

SHARED = tuple(Scored.settings())
USUAL = ("auto", "mutual_information", "mrmr", "forward", "lasso", "forest_impurity", "pca")


@dataclass(frozen=True, kw_only=True)
class Compare(Scored):
    """Scores several methods on the same unseen rows, at every number of features.

    Each method is rerun on every training fold and judged by the same metric, and by its own model unless one is named
    for all. The winner is the shortest list whose score is as good as the best, going by their differences on the same
    rows.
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

    def resolve(self, data: Dataset) -> Self:
        """Unless a model is named for all, each method keeps the one that can use what it finds."""
        return replace(super().resolve(data), model=self.model)

    def entrants(self, data: Dataset) -> list[Method]:
        """Each method with this comparison's settings, except those that it was given itself."""
        scoring = self.scoring(data)
        shared = {name: getattr(scoring, name) for name in SHARED} | {"model": self.model}
        entrants = []
        for words in self.methods:
            method, own = parse_entry(words), _split_entry(words)[1]
            unset = [declared for name, declared in method.settings().items() if name in shared and name not in own]
            entrants.append(replace(method, **{s.name: shared[s.name] for s in unset if s.accepts(shared[s.name])}))
        return entrants

    def allowed(self, data: Dataset) -> Subset:
        """The features that no method was told to leave out."""
        lists = [set(method.allowed(data)) for method in self.entrants(data) if isinstance(method, Selector)]
        return tuple(sorted(set(range(data.n_features)).intersection(*lists)))

    def check(self, data: Dataset) -> str | None:
        if data.y is None:
            return "A comparison needs a target; choose the column to predict."
        if reason := super().check(data):
            return reason
        for method in self.entrants(data):
            if not comparable(method):
                return f"{method.title} has no ordered components to score; set maps side by side instead."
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
        everything, nothing = nested.scores_by_fold(
            lambda fold: [self.allowed(fold), ()], data, scoring, progress.part(0, 0)
        )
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
    return _entry(method, [name for name in method.changed() if name not in without])


def parse_entry(words: str, common: Mapping[str, str] | None = None) -> Method:
    """The method that 'id name=value ...' stands for, with those of the `common` settings that it has."""
    id, own = _split_entry(words)
    method = catalog.find(id)
    return method.parse({name: text for name, text in (common or {}).items() if name in method.settings()} | own)


def typed_entry(words: str, common: Mapping[str, str]) -> str:
    """`entry` for what a user typed. A setting that equals its default stays, since it overrides the comparison's."""
    method = parse_entry(words, common)
    names = dict.fromkeys([*method.changed(), *(name for name in _split_entry(words)[1] if name in SHARED)])
    return _entry(method, names)


def _entry(method: Method, names: Iterable[str]) -> str:
    return shlex.join([method.id(), *(f"{n}={method.settings()[n].format(getattr(method, n))}" for n in names)])


def _split_entry(words: str) -> tuple[str, dict[str, str]]:
    try:
        id, *own = shlex.split(words)
    except ValueError:
        raise InputError(f"Write a method as its id and then any NAME=VALUE settings, not {words!r}.") from None
    return id, assignments(own)


def standing(comparison: Comparison, data: Dataset) -> tuple[list[Contender], list[Contender]]:
    """Those that beat chance and are as good as the best, shortest list first; and the others, best score first.

    A projection needs every feature, however few its components.
    """
    measure, nothing = comparison.measure, comparison.no_features
    by_score = sorted(comparison.contenders, key=lambda contender: measure.loss(contender.honest.mean()))
    leaders = [
        contender
        for contender in by_score
        if as_good(measure, contender.honest, by_score[0].honest, nothing, data)
        and beats_chance(measure, contender.honest, nothing, data)
    ]
    leaders.sort(key=lambda contender: contender.k if contender.selects else data.n_features + 1)
    return leaders, [contender for contender in by_score if contender not in leaders]


def consensus(comparison: Comparison) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features that any method ranks, best first; their ranks by method, NaN where none; and their mean rank.

    For the mean, the features that a method leaves out tie for its remaining places.
    """
    rankings = [contender.ranked for contender in comparison.contenders if contender.selects]
    features = np.unique(np.concatenate([np.zeros(0, np.intp), *(np.array(ranked, np.intp) for ranked in rankings)]))
    ranks = np.full((len(features), len(rankings)), np.nan)
    for column, ranked in enumerate(rankings):
        ranks[np.searchsorted(features, ranked), column] = np.arange(1, len(ranked) + 1)
    mean = pd.DataFrame(ranks).rank(na_option="bottom").to_numpy().sum(axis=1) / max(len(rankings), 1)
    order = np.argsort(mean, kind="stable")
    return features[order], ranks[order], mean[order]


def _seconds(method: Method, data: Dataset, scoring: Scoring) -> float:
    return method.estimate(data) + estimates.verifying(method, data, scoring)


def _title(words: str) -> str:
    method, (_, own) = parse_entry(words), _split_entry(words)
    return f"{method.title} ({', '.join(settings_in_words(method)) or 'defaults'})" if own else method.title


def _contend(method: Method, data: Dataset, scoring: Scoring, progress: Progress, known: Sequence[Run]) -> Contender:
    if isinstance(method, Scored):
        scoring = replace(scoring, model=method.scoring(data).model)
    start = time.perf_counter()
    if isinstance(method, Projector):
        method.project(data, np.arange(data.n_rows), min(data.n_features, nested.MAX_RANK), progress.silent())
        seconds = time.perf_counter() - start
        curve, rank = nested.verify_projection(method, data, scoring, progress)
        return Contender(k=rank, seconds=seconds, curve=curve, honest=curve.at(rank))
    assert isinstance(method, Selector)
    run = next((run for run in known if run.complete and run.resolved == method), None)
    selection = run.result if run else method.run(data, progress.part(0, 0.1))
    seconds = run.seconds if run else time.perf_counter() - start
    assert isinstance(selection, Selection)
    reusable = run and run.nested and not run.nested.by_folds and method.scoring(data) == scoring
    previous = run.nested if run and reusable else None
    verification = nested.verify(method, selection, data, scoring, progress.part(0.1, 1), previous, contending=True)
    assert verification.k is not None
    halves = [half.with_k(verification.k).selected for half in verification.halves]
    return Contender(
        k=verification.k,
        seconds=seconds,
        curve=verification.curve,
        honest=verification.honest,
        stability=stability_index(halves, method.free(data)),
        ranked=selection.ranked,
    )
