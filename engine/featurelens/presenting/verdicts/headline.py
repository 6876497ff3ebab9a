"""The sentence above the plots, and the parts that the verdicts on selections and comparisons share."""

from typing import NamedTuple

from featurelens.methods.method import Scored
from featurelens.methods.selector import Selector
from featurelens.models import LINEAR_MODELS, MODELS
from featurelens.runs.records import Comparison, Verification
from featurelens.runs.running import Run
from featurelens.scoring.measures import Measure


class Headline(NamedTuple):
    """`brief` is a few characters for a list of runs. A `warning` headline is bad news."""

    text: str
    detail: str = ""
    brief: str = ""
    warning: bool = False


def baselines(run: Run, scores: Comparison | Verification, measure: Measure) -> str:
    """The model, and what it scores with all features and with none."""
    assert isinstance(run.resolved, Scored)
    number = len(run.resolved.allowed(run.data)) if isinstance(run.resolved, Selector) else run.data.n_features
    allowed = " allowed" if number < run.data.n_features else ""
    return (
        f"Model: {MODELS[run.resolved.scoring(run.data).model].title}. "
        f"With all {number:,}{allowed}: {measure.text(scores.all_features.mean())}. "
        f"With none: {measure.text(scores.no_features.mean())}."
    )


def hint_at_other_models(run: Run) -> str:
    """What to add to a poor score."""
    if isinstance(run.resolved, Scored) and run.resolved.scoring(run.data).model in LINEAR_MODELS:
        return " This model cannot see curves or interactions; the models knn and tree can."
    return ""
