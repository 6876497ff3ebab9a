"""The answer, as the sentence above the plots."""

from typing import NamedTuple

import numpy as np

from featurelens.base.words import count, listing
from featurelens.methods.method import Scored
from featurelens.methods.reductions.shared.maps import Embedding, Projection
from featurelens.methods.selector import Selector
from featurelens.models import LINEAR_MODELS, MODELS
from featurelens.presenting.summaries.figures import honest_score
from featurelens.runs.chance import beats_chance
from featurelens.runs.records import Comparison, Verification
from featurelens.runs.running import Run
from featurelens.scoring.measures import Measure, standard_error
from featurelens.scoring.selections import Selection

WEAK = 0.1  # of the way from no features to a perfect score


class Headline(NamedTuple):
    """`brief` is a few characters for a list of runs. A `warning` headline is bad news."""

    text: str
    detail: str = ""
    brief: str = ""
    warning: bool = False


def headline(run: Run) -> Headline:
    if isinstance(run.result, Selection):
        return _selection(run)
    return _comparison(run, run.result) if isinstance(run.result, Comparison) else _map(run)


def _references(run: Run, scores: Comparison | Verification, measure: Measure) -> str:
    assert isinstance(run.resolved, Scored)
    number = len(run.resolved.allowed(run.data)) if isinstance(run.resolved, Selector) else run.data.n_features
    allowed = " allowed" if number < run.data.n_features else ""
    return (
        f"Model: {MODELS[run.resolved.scoring(run.data).model].title}. "
        f"With all {number:,}{allowed}: {measure.text(scores.all_features.mean())}. "
        f"With none: {measure.text(scores.no_features.mean())}."
    )


def _hint(run: Run) -> str:
    linear = isinstance(run.resolved, Scored) and run.resolved.scoring(run.data).model in LINEAR_MODELS
    return " This model cannot see curves or interactions; the models knn and tree can." * linear


def _selection(run: Run) -> Headline:
    k, verification, score = len(run.selection.selected), run.nested, honest_score(run)
    size = f"{k:,} of {count(run.data.n_features, 'pixel' if run.data.image_shape else 'feature')}"
    if verification is None or score is None:
        detail = ""
        if verification and verification.complete:
            detail = "The reruns did not all reach this size. Set the number of features and run again."
        elif verification:
            so_far = verification.curve.measure.text(verification.honest.mean())
            detail = f"{so_far} on unseen rows after {len(verification.honest)} of {verification.folds} folds."
        elif not run.complete:
            detail = "A search is verified only once it has run to its end."
        elif run.selection.provisional and run.picked is None:
            detail = "How many to keep is provisional until verification chooses."
        return Headline(
            f"{size}: the score is not verified{'' if run.unverifiable else ' yet'}", detail, "not verified"
        )

    measure = verification.curve.measure
    value = f"{'' if score.exact else 'about '}{measure.text(score.mean, score.se)}"
    detail, brief = _references(run, verification, measure), f"{k:,} · {measure.text(score.mean)}"
    if run.picked is not None:
        brief = f"picked {brief}"
        detail += " You chose this size after seeing the curve, which flatters the score."
    elif (sizes := sorted(map(len, run.reruns[: verification.folds])))[0] != k or sizes[-1] != k:
        spread = f"{sizes[0]:,}" + f" to {sizes[-1]:,}" * (sizes[-1] > sizes[0])
        detail += f" The score includes choosing how many, so it can differ from the curve: the folds kept {spread}."
    if not score.beats_chance:
        detail += _hint(run)
        return Headline(
            f"No better than chance: {measure.noun} {value} on unseen rows, with {size}", detail, brief, True
        )
    nothing, perfect = verification.no_features.mean(), float(measure.higher_is_better)
    if abs(score.mean - nothing) < WEAK * abs(perfect - nothing):
        detail += _hint(run)
    return Headline(f"{size}: {measure.noun} {value} on unseen rows", detail, brief)


def _comparison(run: Run, comparison: Comparison) -> Headline:
    measure, contenders = comparison.measure, comparison.contenders
    detail = _references(run, comparison, measure)
    if not contenders:
        return Headline("No method has been scored yet", detail)
    best = min(contenders, key=lambda contender: measure.loss(contender.honest.mean()))
    mean, se = best.honest.mean(), float(standard_error(best.honest))
    if not beats_chance(measure, best.honest, comparison.no_features, run.data.class_counts):
        text = f"No method is better than chance: the best has {measure.noun} {measure.text(mean, se)} on unseen rows"
        return Headline(text, detail + _hint(run), measure.text(mean), True)
    if close := [c.title for c in contenders if c is not best and abs(c.honest.mean() - mean) <= se]:
        detail += f" Within one standard error of the leader: {listing(close)}."
    size = count(best.k, "component" if best.stability is None else "feature")
    text = f"{best.title} leads with {size}: {measure.noun} {measure.text(mean, se)} on unseen rows"
    return Headline(text, detail, measure.text(mean))


def _map(run: Run) -> Headline:
    result, quality = run.result, run.quality
    trust = kept = brief = ""
    if quality:
        sample = f", judged on {len(quality.rows):,} rows" if len(quality.rows) < run.data.n_rows else ""
        kept = f"keeps {quality.neighbors_kept:.0%} of each row's {quality.neighbors} nearest neighbours"
        brief = f"{quality.neighbors_kept:.0%} neighbours"
        trust = f"Trustworthiness {quality.trustworthiness:.3f}{sample}."
    if isinstance(result, Projection):
        held = result.shares.cumsum()
        shown = 2 if len(held) > 2 else 1
        text = f"{count(shown, 'component')} hold{'s' * (shown == 1)} {held[shown - 1]:.1%} of the variance"
        if held[shown - 1] < 0.95 <= held[-1] and len(held) > 2:
            text += f"; {np.searchsorted(held, 0.95) + 1:,} reach 95%"
        return Headline(text, kept and f"The map of the first two {kept}. {trust}", brief)

    assert isinstance(result, Embedding)
    course = ""
    if (history := result.history) and history.loss_iterations:
        name, losses = list(history.losses.items())[-1]
        which = f" ({name.lower()})" if len(history.losses) > 1 else ""
        # Training may have gone on past the best iteration, which is the one that the map shows.
        at = min(int(np.searchsorted(history.loss_iterations, history.iterations[-1])), len(losses) - 1)
        value = f"{history.measure.noun} {history.measure.text(losses[at])}{which}"
        course = f"After {count(history.iterations[-1], history.unit.lower())}: {value}. "
    rows = count(run.data.n_rows, "image" if run.data.image_shape else "row")
    if not quality:
        return Headline(f"A map of {rows}", course.strip())
    return Headline(f"The map of {rows} {kept}", course + trust, brief)
