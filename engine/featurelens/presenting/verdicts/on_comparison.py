"""The verdict on a comparison: which method leads, and each one's figures."""

from typing import Any

import pandas as pd

from featurelens.base.words import count, listing
from featurelens.presenting.cells import records
from featurelens.presenting.verdicts.headline import Headline, baselines, hint_at_other_models
from featurelens.runs.chance import beats_chance
from featurelens.runs.comparison import consensus
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.scoring.measures import standard_error


def headline(run: Run, comparison: Comparison) -> Headline:
    measure, contenders = comparison.measure, comparison.contenders
    detail = baselines(run, comparison, measure)
    if not contenders:
        return Headline("No method has been scored yet", detail)
    best = min(contenders, key=lambda contender: measure.loss(contender.honest.mean()))
    mean, se = best.honest.mean(), float(standard_error(best.honest))
    if not beats_chance(measure, best.honest, comparison.no_features, run.data.class_counts):
        text = f"No method is better than chance: the best has {measure.noun} {measure.text(mean, se)} on unseen rows"
        return Headline(text, detail + hint_at_other_models(run), measure.text(mean), warning=True)
    if close := [c.title for c in contenders if c is not best and abs(c.honest.mean() - mean) <= se]:
        detail += f" Within one standard error of the leader: {listing(close)}."
    size = count(best.k, "component" if best.stability is None else "feature")
    text = f"{best.title} leads with {size}: {measure.noun} {measure.text(mean, se)} on unseen rows"
    return Headline(text, detail, measure.text(mean))


def summary(run: Run, comparison: Comparison) -> dict[str, Any]:
    return {
        "metric": comparison.measure.name,
        "methods": records(standings(comparison)),
        "consensus": run.data.names(consensus(comparison)[0]),
        "all_features_score": float(comparison.all_features.mean()),
        "no_features_score": float(comparison.no_features.mean()),
    }


def standings(comparison: Comparison) -> pd.DataFrame:
    """A row for each method."""
    rows = [
        (c.method, c.k, c.honest.mean(), float(standard_error(c.honest)), c.stability, c.seconds)
        for c in comparison.contenders
    ]
    frame = pd.DataFrame(rows, columns=["method", "k", "honest_score", "se", "stability", "seconds"])
    return frame.astype({"stability": float})
