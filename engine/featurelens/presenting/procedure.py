"""Sentences for the methods section of a paper, which several kinds of run share."""

from collections.abc import Sequence

from featurelens.base.version import VERSION
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset
from featurelens.methods.method import Method
from featurelens.methods.own.chosen import Chosen
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.presenting.presentation import Cite
from featurelens.presenting.verdicts.on_selection import is_own_list
from featurelens.runs.folding import rounds
from featurelens.runs.running import Run

NESTED_PAPER = (
    "Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model selection. "
    "BMC Bioinformatics 7, 91."
)
STABILITY_PAPER = (
    "Kuncheva, L. I. (2007). A stability index for feature selection. "
    "Artificial Intelligence and Applications, 390–395."
)


def what_was_applied(methods: Sequence[Method], data: Dataset, cite: Cite) -> str:
    titles = listing([method.title + cite(method.paper()) for method in methods], len(methods))
    verb = "was" if len(methods) == 1 else "were"
    size = f"{count(data.n_rows, 'row')} and {count(data.n_features, 'feature')}"
    sentence = f"{titles} {verb} applied to {size} in FeatureLens {VERSION}."
    return f"{sentence} {_what_it_does(methods[0])}".strip() if len(methods) == 1 else sentence


def how_it_was_scored(run: Run) -> str:
    scoring = run.scoring
    return (
        f"Sets of features were scored by the {scoring.measure.noun} of {MODELS[scoring.model].title} in "
        f"{_kind_of_folds(run.data)} {scoring.folds}-fold cross-validation (seed {scoring.seed}). Any "
        "imputation, scaling and encoding of categories was fitted on training rows only."
    )


def how_it_was_verified(run: Run, cite: Cite) -> list[str]:
    deals = rounds(
        run.data, run.scoring.folds, run.resolved.load(run.data) if isinstance(run.resolved, Selector) else 0
    )
    repeats = f", for {deals} different splits into folds" if deals > 1 else ""
    if is_own_list(run):
        return [
            f"The reported score is from cross-validation{repeats} of a list that was given by hand. It is optimistic "
            "if these rows had any part in choosing that list."
        ]
    sentences = [
        f"The reported score is from nested cross-validation{cite(NESTED_PAPER)}: the selection was repeated on each "
        f"outer training fold{repeats}, and its list of the reported size was scored on the rows held out. Its 95% "
        "interval allows for the overlap of the training folds."
    ]
    if run.picked is not None:
        sentences.append("The number of features was picked by hand afterwards, so the score is optimistic.")
    agreement = (
        f"the chance-corrected agreement{cite(STABILITY_PAPER)} between selections on disjoint halves of the rows"
    )
    return [*sentences, f"Stability is {agreement}."]


def _what_it_does(method: Method) -> str:
    """Its help as a sentence, where that opens with a verb."""
    verb, _, rest = method.help()[0].partition(" ")
    return f"It {verb.lower()} {rest}" if verb.endswith("s") and not isinstance(method, Chosen) else ""


def _kind_of_folds(data: Dataset) -> str:
    if data.times is not None:
        return "time-ordered"
    kind = "shuffled" if data.groups is None else "grouped"
    return f"{kind}, stratified" if data.classes else kind
