"""The sentence above the plots, and the parts that the verdicts on selections and comparisons share."""

from typing import NamedTuple

from featurelens.data.dataset import Dataset
from featurelens.methods.method import Method, Scored
from featurelens.models import MODELS
from featurelens.presenting.rounding import rounded, with_interval
from featurelens.presenting.units import has_logged_target
from featurelens.runs.predictions import Score
from featurelens.runs.records import Comparison, Verification
from featurelens.runs.running import Run
from featurelens.scoring.measures import Measure


class Glance(NamedTuple):
    """A headline cut up for the window: a short claim, figures in order of weight, and notes that fold away."""

    claim: str
    figures: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Headline(NamedTuple):
    """`brief` is a few words for a list of runs. A `warning` headline is bad news.

    `better` is a method to offer, because another model does clearly better.
    """

    text: str
    detail: str = ""
    brief: str = ""
    warning: bool = False
    better: Method | None = None
    glance: Glance | None = None


def target_name(data: Dataset) -> str:
    """What the scores are about."""
    return f"log {data.target}" if has_logged_target(data) else str(data.target)


def opening(text: str) -> str:
    """With a capital, and otherwise as it is."""
    return text[:1].upper() + text[1:]


def score_in_words(measure: Measure, score: Score, data: Dataset) -> str:
    """'accuracy 83.9% (82.8% to 85.0%) on unseen rows'."""
    rows = "later rows" if data.times is not None else "unseen rows" if data.groups is None else "unseen subjects"
    return f"{measure.noun} {with_interval(measure, score)} on {rows}"


def baselines(run: Run, scores: Comparison | Verification, measure: Measure, like: Score) -> str:
    """The model, and what it scores with all features and with none."""
    return (
        f"Model: {MODELS[run.scoring.model].title}. {opening(with_all(run, scores, measure, like))}. "
        f"With none: {rounded(measure, scores.no_features.mean(), like)}."
    )


def with_all(run: Run, scores: Comparison | Verification, measure: Measure, like: Score) -> str:
    return f"with {all_features(run)}: {rounded(measure, scores.all_features.mean(), like)}"


def all_features(run: Run) -> str:
    """'all 20', or 'all 18 allowed'."""
    assert isinstance(run.resolved, Scored)
    number = len(run.resolved.allowed(run.data))
    return f"all {number:,} allowed" if number < len(run.data.kept) else f"all {number:,}"
