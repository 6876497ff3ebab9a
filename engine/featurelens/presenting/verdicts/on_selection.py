"""The verdict on a ranking or a path: how well its chosen features predict, and how steady the choice is."""

from typing import Any, NamedTuple

import numpy as np

from featurelens.base.words import count, listing, without_unit
from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens.methods.own.chosen import Chosen
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.presenting.charts.performance import Threshold, at_usual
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
from featurelens.runs.intervals import beats_chance, clearly_better, is_chance
from featurelens.runs.predictions import Score
from featurelens.runs.records import Verification
from featurelens.runs.running import Run
from featurelens.runs.stability import PARTLY_STABLE, frequencies, in_words, stability_index
from featurelens.scoring.measures import Measure, standard_error

MOVED_THRESHOLD = "A threshold picked by these scores flatters them; new rows are its test."
WORTH_TELLING = 0.03  # of the way from no features to a perfect score
OWN_LIST = "A list picked with these rows in view scores too well."


class HonestScore(NamedTuple):
    """The unseen-rows curve at the size shown. `exact` is False between two sizes that were scored."""

    scores: np.ndarray
    beats_chance: bool
    exact: bool
    measure: Measure
    pooled: Score

    def text(self, value: float | None = None) -> str:
        """Itself, or another score to the same decimals."""
        return rounded(self.measure, self.pooled.value if value is None else value, self.pooled)


def honest_score(run: Run) -> HonestScore | None:
    """None until there is one."""
    verification = run.nested
    if verification is None or not run.size_is_verified:
        return None
    curve, scores, k = verification.curve, verification.honest, len(run.selection.selected)
    if run.picked is not None:
        scores = curve.at(k)
    better = k > 0 and beats_chance(curve.measure, scores, verification.no_features, run.data)
    exact = run.picked is None or k in curve.sizes
    return HonestScore(scores, better, exact, curve.measure, Score.of(curve.measure.name, scores, run.data))


def is_own_list(run: Run) -> bool:
    return isinstance(run.method, Chosen) and bool(run.method.features)


def headline(run: Run, threshold: Threshold | None = None) -> Headline:
    k, verification, score = len(run.selection.selected), run.nested, honest_score(run)
    target, unit = target_name(run.data), "pixel" if run.data.image_shape else "feature"
    size = f"{k:,} of {count(len(run.data.kept), unit)}"
    if verification is None or score is None:
        return _unverified(run, f"{size} for {target}")

    measure, batch = verification.curve.measure, _coinciding(run)
    figures = [score_in_words(measure, score.pooled, run.data) + at_usual(measure.name, threshold)]
    if (beside := verification.companion) and k:
        second = Score.of(beside.measure.name, beside.at(k), run.data)
        usual = at_usual(beside.measure.name, threshold)
        figures.append(f"{beside.measure.noun} {rounded(beside.measure, second.value, second)}{usual}")
    doubt = f", but {batch} coincides with it" if batch else ""
    value = ", ".join(figures) + doubt
    claim = f"{size} {'predicts' if k == 1 else 'predict'} {target}"
    text = f"{claim}: {value}"
    if not score.beats_chance:
        chance = is_chance(measure, score.scores, verification.no_features, run.data)
        claim = f"{'No' if chance else 'Not clearly'} better than chance for {target}"
        text = f"{claim}: {value}, with {size}"
    notes = [baselines(run, verification, measure, score.pooled), *caveats(run, verification, score)]
    if threshold:
        notes.append(MOVED_THRESHOLD)
    detail = " ".join(notes)
    if is_own_list(run):
        text, notes = f"{text}. {OWN_LIST}", [OWN_LIST, *notes]
    by_hand = run.picked is not None or is_own_list(run)
    first = f"Flattered by your pick: {figures[0]}" if by_hand else opening(figures[0])
    references = [with_all(run, verification, measure, score.pooled)]
    if not score.beats_chance:  # chance can be far above a half
        references.insert(0, f"with none: {score.text(verification.no_features.mean())}")
    if len(figures) > 1:  # or they would be taken for the second measure's
        references[0] = f"{measure.noun} {references[0]}"
    parts = (first, *figures[1:], *references, MODELS[run.scoring.model].title)
    glance = Glance(claim + doubt, parts, tuple(notes))
    brief = f"{f'{k:,} picked' if by_hand else count(k, unit)} · {measure.noun} {score.text()}"
    better = None if _nonlinear_lead(run, verification, score) is None else _best_few(run)
    return Headline(text, detail, brief, bool(batch) or not score.beats_chance, better, glance)


def caveats(run: Run, verification: Verification, score: HonestScore) -> list[str]:
    notes = []
    if not score.exact:
        notes.append("The score is read between two sizes that were scored.")
    if run.picked is not None:
        notes.append("The size was picked after seeing the curve, which flatters the score.")
    if (nonlinear := _nonlinear_lead(run, verification, score)) is not None:
        notes.append(f"A model that sees curves and interactions reaches {score.text(nonlinear)}.")
    return notes


def summary(run: Run) -> dict[str, Any]:
    score, verification = honest_score(run), run.nested
    if score is None or verification is None:
        return {"selected": run.selected_names, "honest_score": None}
    return {
        "selected": run.selected_names,
        "honest_score": score.pooled.value,
        "honest_se": float(standard_error(score.scores)),
        "honest_interval": [score.pooled.low, score.pooled.high],
        "metric": score.measure.name,
        "model": run.scoring.model,
        "better_than_chance": score.beats_chance,
        "all_features_score": float(verification.all_features.mean()),
        "no_features_score": float(verification.no_features.mean()),
        "nonlinear_score": _nonlinear_lead(run, verification, score),
        "stability": stability(run),
    } | _companion(run, verification)


def stability(run: Run) -> float | None:
    assert isinstance(run.resolved, Selector)
    return stability_index(run.reruns, run.resolved.free(run.data)) if run.reruns else None


def stability_verdict(run: Run) -> str:
    if (score := honest_score(run)) is None:
        return ""
    if is_own_list(run):
        return "The list was given by hand, so there is no stability to judge."
    if not run.reruns:
        return "There are too few rows to judge stability on halves of them."
    if (index := stability(run)) is None:
        return "The method took no features of its own choice, or all of them, so there is no stability to judge."
    agreement = f"The agreement over {count(len(run.reruns), 'rerun')} is {index:z.2f}; 1 is perfect and 0 is chance."
    verdict, shares = in_words(index, score.beats_chance), _rechosen(run)
    if not score.beats_chance:
        return f"{verdict} {agreement}"
    if index < PARTLY_STABLE and not is_one_of_many(run):
        verdict = "Many features recur, but with so few to choose from, that is little more than chance."
    always = [name for name, share in zip(run.selected_names, shares, strict=True) if share == 1]
    core = f" Chosen every time: {listing(always)}." if 0 < len(always) < len(shares) else ""
    return f"{verdict} {agreement}{core}"


def is_one_of_many(run: Run) -> bool:
    """Whether reruns mostly chose other features than those of the list."""
    index = stability(run)
    return index is not None and index < PARTLY_STABLE and bool(run.selected_names) and _rechosen(run).mean() < 0.5


def _rechosen(run: Run) -> np.ndarray:
    """For each chosen feature, the share of reruns that chose it too."""
    return frequencies(run.reruns, run.data.n_features)[list(run.selection.selected)]


def _unverified(run: Run, claim: str) -> Headline:
    state, reason = "not verified" if run.unverifiable else "not verified yet", _why_unverified(run)
    glance = Glance(claim, tuple(filter(None, [f"The score is {state}", reason])))
    return Headline(f"{claim}: the score is {state}", reason, "not verified", glance=glance)


def _coinciding(run: Run) -> str:
    """A batch or a date that cannot be told from the target, if there is one."""
    return next((flag.key.partition(":")[2] for flag in run.source.flags if flag.key.startswith("batch:")), "")


def _companion(run: Run, verification: Verification) -> dict[str, Any]:
    if (curve := verification.companion) is None:
        return {}
    return {"companion_metric": curve.measure.name, "companion_score": float(curve.at(len(run.selected_names)).mean())}


def _nonlinear_lead(run: Run, verification: Verification, score: HonestScore) -> float | None:
    """The non-linear model's score, where it is clearly better than the list's and than all features'."""
    nonlinear, nothing, measure = verification.nonlinear, verification.no_features, verification.curve.measure
    if nonlinear is None or not beats_chance(measure, nonlinear, nothing, run.data):
        return None
    least = WORTH_TELLING * abs(float(measure.higher_is_better) - nothing.mean())
    for linear in (score.scores, verification.all_features):
        lead = measure.loss(linear.mean() - nonlinear.mean())
        if lead < least or not clearly_better(measure, nonlinear, linear, run.data):
            return None
    return float(nonlinear.mean())


def _best_few(run: Run) -> Method:
    """With the run's own metric, folds and lists of features."""
    method = catalog.find("auto")
    kept = {name: value for name, value in run.method.changed().items() if name in method.settings()}
    return method(**{name: value for name, value in kept.items() if name != "model"})


def _why_unverified(run: Run) -> str:
    verification = run.nested
    if verification and verification.complete:
        return "The reruns did not all reach this size. Set the number of features and run again."
    if verification:
        measure = verification.curve.measure
        so_far = f"{without_unit(measure.label)} {measure.text(verification.honest.mean())}"
        return f"{so_far} on unseen rows after {len(verification.selections)} of {verification.folds} folds."
    if not run.complete:
        return "A search is verified only once it has run to its end."
    if run.selection.provisional and run.picked is None:
        return "How many to keep is provisional until verification chooses."
    return ""
