"""A run's tables."""

from typing import Any

import numpy as np
import pandas as pd

from featurelens.methods.reductions.shared.maps import Map, Projection
from featurelens.runs.comparison import consensus
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.runs.stability import frequencies, substitutes
from featurelens.scoring.measures import standard_error
from featurelens.scoring.selections import Ranking, SubsetPath

MOST_IN_STABILITY = 100


def table(run: Run) -> pd.DataFrame:
    """The main table of the run's kind of result."""
    result = run.result
    if isinstance(result, Ranking):
        return _ranking(run, result)
    if isinstance(result, SubsetPath):
        return _path(run, result)
    if isinstance(result, Comparison):
        rows = [
            (contender.method, *point)
            for contender in result.contenders
            for point in zip(contender.curve.sizes, contender.curve.mean, contender.curve.se, strict=True)
        ]
        return pd.DataFrame(rows, columns=["method", "k", "score", "se"])
    assert isinstance(result, Map)
    dimensions = pd.DataFrame(result.coordinates, columns=_dimensions(result.coordinates.shape[1]))
    return pd.concat([pd.DataFrame({"id": run.source.ids, "label": run.source.targets}), dimensions], axis=1)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of plain values for JSON, which has no NaN or infinity."""
    finite = frame.replace([np.inf, -np.inf], np.nan)
    return finite.astype(object).where(finite.notna(), None).to_dict("records")


def cell_text(value: Any, digits: int = 4) -> str:
    """A cell as a person reads it."""
    if isinstance(value, list):
        return " + ".join(value)
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 10 ** (digits - 1) <= abs(float(value)) < 1e15 else f"{value:.{digits}g}"
    return str(value).removesuffix(" 00:00:00")


def loadings(projection: Projection) -> pd.DataFrame:
    weights = pd.DataFrame(projection.loadings.T, columns=_dimensions(len(projection.loadings)))
    return pd.concat([pd.DataFrame({"feature": projection.columns}), weights], axis=1)


def approximation(run: Run, k: int, rows: int) -> pd.DataFrame:
    """The first rows of the data as its first k components rebuild them."""
    assert isinstance(run.result, Projection)
    return pd.DataFrame(run.result.reconstruct(np.arange(min(rows, run.data.n_rows)), k), columns=run.result.columns)


def spectrum(projection: Projection) -> pd.DataFrame:
    shares = projection.shares
    values = {projection.measure.name: projection.spectrum, "share": shares, "cumulative_share": shares.cumsum()}
    return pd.DataFrame({"component": np.arange(1, len(shares) + 1), **values})


def stability_table(run: Run) -> pd.DataFrame:
    """The first of the chosen features, each with how often it was chosen and what could stand in for it."""
    chosen = run.selection.selected
    shown = chosen[:MOST_IN_STABILITY]
    stand_ins = [
        ", ".join(f"{run.data.features[feature]} ({strength:.2f})" for feature, strength in found)
        for found in substitutes(run.data, chosen, shown)
    ]
    return pd.DataFrame({"feature": run.data.names(shown), **_chosen_in(run, list(shown)), "substitutes": stand_ins})


def contenders(comparison: Comparison) -> pd.DataFrame:
    rows = [
        (c.method, c.k, c.honest.mean(), float(standard_error(c.honest)), c.stability, c.seconds)
        for c in comparison.contenders
    ]
    frame = pd.DataFrame(rows, columns=["method", "k", "honest_score", "se", "stability", "seconds"])
    return frame.astype({"stability": float})


def rank_table(run: Run) -> pd.DataFrame:
    """Features by methods, in the order of their consensus: the mean rank."""
    assert isinstance(run.result, Comparison)
    features, ranks, mean = consensus(run.result)
    titles = [contender.title for contender in run.result.contenders if contender.stability is not None]
    first = pd.DataFrame({"feature": run.data.names(features), "consensus": mean})
    return pd.concat([first, pd.DataFrame(ranks, columns=titles).astype("Int64")], axis=1)


def _dimensions(number: int) -> list[str]:
    return [f"dim{position + 1}" for position in range(number)]


def _chosen_in(run: Run, features: list[int] | np.ndarray) -> dict[str, np.ndarray]:
    """A column with the share of resamples that chose each feature, once there are any; -1 stands for no feature."""
    if not run.nested:
        return {}
    return {"stability": np.append(frequencies(run.reruns, run.data.n_features), np.nan)[features]}


def _ranking(run: Run, ranking: Ranking) -> pd.DataFrame:
    order = ranking.order
    scores = {"score": ranking.scores, **({} if ranking.errors is None else {"se": ranking.errors}), **ranking.details}
    return pd.DataFrame(
        {
            "rank": np.arange(1, len(order) + 1),
            "feature": run.data.names(order),
            **{name: values[order] for name, values in scores.items()},
            **_chosen_in(run, order),
        }
    )


def _path(run: Run, path: SubsetPath) -> pd.DataFrame:
    """A row per feature moved; a step that holds a whole subset has one row."""
    names = [measure.name for measure in path.measures]
    first = names[0]
    rows, moved = [], []
    for position, step in enumerate(path.steps):
        scores: dict[str, Any] = {}
        if step.scores:
            scores = {"score": step.scores[first].mean(), "se": float(standard_error(step.scores[first]))}
            scores |= {name: step.scores[name].mean() for name in names if name in step.scores}
        if step.action == "best":
            scores["features"] = run.data.names(step.features)
        for feature in step.features if step.action in ("add", "remove") else [-1]:
            name = None if feature < 0 else run.data.features[feature]
            rows.append({"step": position, "k": step.k, "action": step.action, "feature": name, **scores})
            moved.append(feature)
    columns = ["step", "k", "action", "feature", "score", "se", *names]
    if any(step.action == "best" for step in path.steps):
        return pd.DataFrame(rows, columns=[*columns, "features"])
    return pd.DataFrame(rows, columns=columns).assign(**_chosen_in(run, moved))
