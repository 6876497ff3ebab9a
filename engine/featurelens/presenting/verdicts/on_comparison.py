"""The verdict on a comparison: which method leads, and each one's figures."""

from typing import Any

import pandas as pd

from featurelens.base.words import count, listing
from featurelens.presenting.cells import records
from featurelens.presenting.rounding import rounded
from featurelens.presenting.verdicts.headline import (
    Glance,
    Headline,
    baselines,
    opening,
    score_in_words,
    target_name,
    with_all,
)
from featurelens.presenting.verdicts.on_selection import OWN_LIST
from featurelens.runs.comparison import consensus, standing
from featurelens.runs.intervals import is_chance
from featurelens.runs.predictions import Score
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.scoring.measures import standard_error


def headline(run: Run, comparison: Comparison) -> Headline:
    measure, contenders, target = comparison.measure, comparison.contenders, target_name(run.data)
    if not contenders:
        with_everything = Score.of(measure.name, comparison.all_features, run.data)
        return Headline("No method has been scored yet", baselines(run, comparison, measure, with_everything))
    leaders, others = standing(comparison, run.data)
    winner = (leaders or others)[0]
    best = Score.of(measure.name, winner.honest, run.data)
    notes = [baselines(run, comparison, measure, best)]
    if any(contender.method.startswith("chosen ") for contender in contenders):
        notes.append(OWN_LIST)
    score = score_in_words(measure, best, run.data)
    if leaders:
        size = count(winner.k, "feature" if winner.selects else "component")
        claim = f"{winner.title} leads for {target} with {size}"
    else:
        chance = all(is_chance(measure, each.honest, comparison.no_features, run.data) for each in contenders)
        claim = f"No method is {'better' if chance else 'clearly better'} than chance for {target}"
        score = f"at best {score}"
    if len(leaders) > 1:
        notes.append(f"As good, and no shorter: {listing([contender.title for contender in leaders[1:]], 8)}.")
    glance = Glance(claim, (opening(score), with_all(run, comparison, measure, best)), tuple(notes))
    brief = f"leader's {measure.noun} {rounded(measure, best.value, best)}"
    return Headline(f"{claim}: {score}", " ".join(notes), brief, not leaders, glance=glance)


def summary(run: Run, comparison: Comparison) -> dict[str, Any]:
    leaders, _ = standing(comparison, run.data)
    return {
        "winner": leaders[0].method if leaders else None,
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
