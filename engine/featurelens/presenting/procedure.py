"""Sentences for the methods section of a paper, which several kinds of run share."""

from collections.abc import Sequence

from featurelens.base.version import VERSION
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset
from featurelens.methods.method import Method, Scored
from featurelens.models import MODELS
from featurelens.presenting.presentation import Cite
from featurelens.runs.running import Run

NESTED_PAPER = (
    "Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model selection. "
    "BMC Bioinformatics 7, 91."
)
STABILITY_PAPER = (
    "Nogueira, S., Sechidis, K. and Brown, G. (2018). On the stability of feature selection algorithms. "
    "Journal of Machine Learning Research 18(174), 1–54."
)


def what_was_applied(methods: Sequence[Method], data: Dataset, cite: Cite) -> str:
    titles = listing([method.title + cite(method.paper()) for method in methods], len(methods))
    verb = "was" if len(methods) == 1 else "were"
    size = f"{count(data.n_rows, 'row')} and {count(data.n_features, 'feature')}"
    return f"{titles} {verb} applied to {size} in FeatureLens {VERSION}."


def how_it_was_scored(run: Run) -> str:
    assert isinstance(run.resolved, Scored)
    scoring = run.resolved.scoring(run.data)
    return (
        f"Sets of features were scored by the {scoring.measure.noun} of {MODELS[scoring.model].title} in "
        f"{_kind_of_folds(run.data)} {scoring.folds}-fold cross-validation (seed {scoring.seed}), with imputation, "
        "scaling and one-hot encoding fitted on training rows only."
    )


def how_it_was_verified(run: Run, cite: Cite) -> list[str]:
    chose_size = run.picked is None and getattr(run.resolved, "k", None) is None
    repeated = "whole procedure, with the choice of how many features to keep," if chose_size else "selection"
    sentences = [
        f"The reported score is from nested cross-validation{cite(NESTED_PAPER)}: the {repeated} was "
        "repeated on each outer training fold and scored on the rows held out."
    ]
    if run.picked is not None:
        sentences.append("The number of features was picked by hand afterwards, so the score is optimistic.")
    return [*sentences, f"Stability is the chance-corrected agreement between the repeats{cite(STABILITY_PAPER)}."]


def _kind_of_folds(data: Dataset) -> str:
    if data.times is not None:
        return "time-ordered"
    kind = "shuffled" if data.groups is None else "grouped"
    return f"{kind}, stratified" if data.classes else kind
