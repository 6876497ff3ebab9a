"""The few figures that sum up a run, as plain values."""

from typing import Any, NamedTuple

import numpy as np

from featurelens.base.words import count
from featurelens.data.source import Source
from featurelens.methods.reductions.shared.maps import Embedding, Projection
from featurelens.presenting.summaries.tables import contenders, records
from featurelens.runs.chance import beats_chance
from featurelens.runs.comparison import consensus
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.runs.stability import frequencies, in_words, stability_index
from featurelens.scoring.measures import standard_error
from featurelens.scoring.selections import Selection, SubsetPath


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


def stability(run: Run) -> float | None:
    return stability_index(run.reruns, run.data.n_features) if len(run.reruns) > 1 else None


def stability_verdict(run: Run) -> str:
    if (index := stability(run)) is None:
        return ""
    shares = frequencies(run.reruns, run.data.n_features)[list(run.selection.selected)]
    verdict = in_words(index, shares.sum() / max(len(shares), 1))
    return f"{verdict} The index over {count(len(run.reruns), 'rerun')} is {index:.2f}; 1 is perfect and 0 is chance."


def remarks(source: Source) -> list[str]:
    """All that there is to tell about how the data was read."""
    return [*source.contents.questions, *source.notes, *(flag.text for flag in source.flags)]


def summary(run: Run) -> dict[str, Any]:
    result = run.result
    if isinstance(result, Selection):
        return _selection(run)
    if isinstance(result, Comparison):
        return {
            "metric": result.measure.name,
            "methods": records(contenders(result)),
            "consensus": run.data.names(consensus(result)[0]),
            "all_features_score": float(result.all_features.mean()),
            "no_features_score": float(result.no_features.mean()),
        }
    figures: dict[str, Any] = {
        "neighbors_kept": run.quality and run.quality.neighbors_kept,
        "trustworthiness": run.quality and float(run.quality.trustworthiness),
    }
    if isinstance(result, Embedding):
        figures |= {name: float(value) for name, value in result.figures.items()}
    if isinstance(result, Projection):
        figures["explained_variance_ratio"] = result.explained_variance_ratio.tolist()
        figures["spectrum"] = result.spectrum.tolist()
        figures["cumulative_share"] = result.shares.cumsum().tolist()
        if curve := result.rank_scores:
            points = zip(curve.sizes.tolist(), curve.mean.tolist(), curve.se.tolist(), strict=True)
            figures["rank_scores"] = [{"k": k, "score": score, "se": se} for k, score, se in points]
    return figures


def _selection(run: Run) -> dict[str, Any]:
    score, verification = honest_score(run), run.nested
    figures: dict[str, Any] = {"selected": run.selected_names, "honest_score": score and score.mean}
    if score and verification:
        figures |= {
            "honest_se": score.se,
            "metric": verification.curve.measure.name,
            "better_than_chance": score.beats_chance,
            "all_features_score": float(verification.all_features.mean()),
            "no_features_score": float(verification.no_features.mean()),
            "stability": stability(run),
        }
    if isinstance(run.result, SubsetPath):
        figures["ranked"] = run.data.names(run.result.ranked)
    return figures
