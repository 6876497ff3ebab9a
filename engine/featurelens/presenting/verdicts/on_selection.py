"""The verdict on a ranking or a path: how well its chosen features predict, and how steady the choice is."""

from typing import Any, NamedTuple

import numpy as np

from featurelens.base.words import count
from featurelens.presenting.verdicts.headline import Headline, baselines, hint_at_other_models
from featurelens.runs.chance import beats_chance
from featurelens.runs.running import Run
from featurelens.runs.stability import frequencies, in_words, stability_index
from featurelens.scoring.measures import standard_error

WEAK = 0.1  # of the way from no features to a perfect score


class HonestScore(NamedTuple):
    """`exact` is False where the user picked a size between two that were scored."""

    mean: float
    se: float
    beats_chance: bool
    exact: bool = True


def honest_score(run: Run) -> HonestScore | None:
    """The verified score of the chosen subset; None until there is one."""
    verification = run.nested
    if verification is None or not verification.complete:
        return None
    curve, scores, k = verification.curve, verification.honest, len(run.selection.selected)
    if run.picked is not None:
        if not curve.sizes[0] <= k <= curve.sizes[-1]:
            return None
        scores = np.array([np.interp(k, curve.sizes, fold) for fold in curve.scores.T])
    better = beats_chance(curve.measure, scores, verification.no_features, run.data.class_counts)
    return HonestScore(
        float(scores.mean()), float(standard_error(scores)), better, run.picked is None or k in curve.sizes
    )


def headline(run: Run) -> Headline:
    k, verification, score = len(run.selection.selected), run.nested, honest_score(run)
    size = f"{k:,} of {count(run.data.n_features, 'pixel' if run.data.image_shape else 'feature')}"
    if verification is None or score is None:
        state = "not verified" if run.unverifiable else "not verified yet"
        return Headline(f"{size}: the score is {state}", _why_unverified(run), "not verified")

    measure = verification.curve.measure
    value = f"{'' if score.exact else 'about '}{measure.text(score.mean, score.se)}"
    detail, brief = baselines(run, verification, measure), f"{k:,} · {measure.text(score.mean)}"
    if run.picked is not None:
        brief = f"picked {brief}"
        detail += " You chose this size after seeing the curve, which flatters the score."
    elif (sizes := sorted(set(map(len, run.reruns[: verification.folds])))) != [k]:
        spread = f"{sizes[0]:,} to {sizes[-1]:,}" if len(sizes) > 1 else f"{sizes[0]:,}"
        detail += f" The score includes choosing how many, so it can differ from the curve: the folds kept {spread}."
    if not score.beats_chance:
        text = f"No better than chance: {measure.noun} {value} on unseen rows, with {size}"
        return Headline(text, detail + hint_at_other_models(run), brief, warning=True)
    nothing, perfect = verification.no_features.mean(), float(measure.higher_is_better)
    if abs(score.mean - nothing) < WEAK * abs(perfect - nothing):
        detail += hint_at_other_models(run)
    return Headline(f"{size}: {measure.noun} {value} on unseen rows", detail, brief)


def summary(run: Run) -> dict[str, Any]:
    score, verification = honest_score(run), run.nested
    if score is None or verification is None:
        return {"selected": run.selected_names, "honest_score": None}
    return {
        "selected": run.selected_names,
        "honest_score": score.mean,
        "honest_se": score.se,
        "metric": verification.curve.measure.name,
        "better_than_chance": score.beats_chance,
        "all_features_score": float(verification.all_features.mean()),
        "no_features_score": float(verification.no_features.mean()),
        "stability": stability(run),
    }


def stability(run: Run) -> float | None:
    return stability_index(run.reruns, run.data.n_features) if len(run.reruns) > 1 else None


def stability_verdict(run: Run) -> str:
    if (index := stability(run)) is None:
        return ""
    shares = frequencies(run.reruns, run.data.n_features)[list(run.selection.selected)]
    verdict = in_words(index, shares.sum() / max(len(shares), 1))
    return f"{verdict} The index over {count(len(run.reruns), 'rerun')} is {index:.2f}; 1 is perfect and 0 is chance."


def _why_unverified(run: Run) -> str:
    verification = run.nested
    if verification and verification.complete:
        return "The reruns did not all reach this size. Set the number of features and run again."
    if verification:
        so_far = verification.curve.measure.text(verification.honest.mean())
        return f"{so_far} on unseen rows after {len(verification.honest)} of {verification.folds} folds."
    if not run.complete:
        return "A search is verified only once it has run to its end."
    if run.selection.provisional and run.picked is None:
        return "How many to keep is provisional until verification chooses."
    return ""
