"""From what the user asked for, and from what the table evidently is, to a recipe for preparing it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.words import count, listing
from featurelens.data.contents import Contents
from featurelens.data.dataset import Dataset
from featurelens.data.reading.names import words
from featurelens.data.reading.roles.counts import Evidence, count_evidence
from featurelens.data.reading.roles.effects import effect_of
from featurelens.data.reading.roles.targets import says_batch
from featurelens.data.source import Flag, Roles, Source
from featurelens.data.transform import Covariate, Recipe, level_names

_MOST_LEVELS = 500
_COINCIDES, _OVERLAPS = 0.95, 0.5  # shares of the target's variance that a covariate explains
_OF_THE_SAMPLE = {"age", "sex", "gender", "bmi", "weight", "height", "batch", "year", "day", "time", "dose", "depth"}


def prepared(source: Source, guess: bool) -> Source:
    """The source with its data prepared. Without `guess`, what its settled roles leave open is not done."""
    evidence = _evidence(source)
    settled = _settled(source.settled, counts=guess and evidence == "evident")
    roles = source.roles
    if not guess and evidence == "evident" and source.settled.normalize == "auto":
        # A project of the first release: its copied command must repeat its runs.
        roles = replace(roles, normalize="none", log="false")
    source = replace(source, roles=roles, settled=settled)
    flags = _flags_on_counts(source, evidence)
    if not _asks_anything(settled):
        return replace(source, flags=flags)
    frame = source.contents.frame[list(dict.fromkeys(settled.adjust))].iloc[source.rows]
    recipe = _recipe(source, frame, evidence)
    for covariate in recipe.covariates:
        flags += _flags_on_overlap(source, covariate, frame[covariate.name])
    data = source.data.prepared(recipe, recipe.covariates_of(frame))
    if recipe.normalize != "none" or (recipe.log and evidence == "evident"):
        data = replace(data, one_unit=len(recipe.columns) + len(data.levels) == data.n_features)
    return replace(source, data=data, flags=flags)


def _evidence(source: Source) -> Evidence:
    data, contents = source.data, source.contents
    if data.image_shape or contents.one_unit:
        return "none"
    return count_evidence(data.X, _measurements(source, of_one_kind=True), data.features, contents.format.transpose)


def _settled(roles: Roles, counts: bool) -> Roles:
    if roles.normalize == "auto":
        roles = replace(roles, normalize="total" if counts else "none")
    if roles.log == "auto":
        roles = replace(roles, log="true" if counts and roles.normalize != "snv" else "false")
    return roles


def _asks_anything(settled: Roles) -> bool:
    scales = settled.normalize != "none" or settled.log == "true"
    return scales or bool(settled.most_variable or settled.adjust or settled.log_target)


def _flags_on_counts(source: Source, evidence: Evidence) -> tuple[Flag, ...]:
    roles = source.roles
    if (roles.normalize, roles.log) != ("auto", "auto") or evidence == "none":
        return ()
    if source.settled.normalize == "total":
        text = "These are counts, so each row's depth is divided out and logs are taken."
        return (Flag(text, "Use the raw counts", replace(roles, normalize="none", log="false"), "counts"),)
    text = "These may be counts, of a depth that differs between rows. Depth alone can pass for a signal."
    return (Flag(text, "Normalise and take logs", replace(roles, normalize="total", log="true"), "counts"),)


def _measurements(source: Source, of_one_kind: bool) -> np.ndarray:
    """The numeric features but for dates. Those `of_one_kind` leave out what describes the sample, such as its age."""
    contents, data = source.contents, source.data
    others = {column.name for column in source.columns if column.type != "numeric"}
    if of_one_kind:
        others |= {*contents.labels, *contents.added}
    if of_one_kind and not contents.format.transpose:
        others |= {name for name in (*data.features[:50], *data.features[-50:]) if _describes_sample(name)}
    return np.flatnonzero([name not in others for name in data.features])


def _describes_sample(name: str) -> bool:
    """Not day_1 or time_250, which are two of a series."""
    return not _OF_THE_SAMPLE.isdisjoint(words(name)) and not any(map(str.isdigit, name))


def _recipe(source: Source, covariates: pd.DataFrame, evidence: Evidence) -> Recipe:
    settled, data = source.settled, source.data
    assert settled.normalize != "auto"
    columns = _measurements(source, of_one_kind=settled.normalize != "none" or evidence == "evident")
    if settled.normalize == "total":
        columns = _never_negative(data, columns, evidence)
    recipe = Recipe(
        columns=columns,
        normalize=settled.normalize,
        log=settled.log == "true",
        covariates=tuple(_covariate(name, covariates[name], source.contents) for name in covariates.columns),
        most_variable=settled.most_variable if (settled.most_variable or 0) < len(columns) else None,
        target_offset=_target_offset(data) if settled.log_target else None,
    )
    if settled.normalize != "none" and len(columns) < 3:
        raise InputError(f"A row of {count(len(columns), 'measurement')} cannot be normalised; it takes at least 3.")
    if recipe.changes_features and not len(columns):
        raise InputError("No feature is a number, so there is nothing to take logs of or to adjust.")
    return recipe


def _never_negative(data: Dataset, columns: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Among evident counts, a column with negative values is something else."""
    negative = np.fmin.reduce(data.X, axis=0)[columns] < 0
    if negative.any() and evidence != "evident":
        raise InputError(
            f"There are negative values in {listing(data.names(columns[negative]), 3)}, so rows have no library size; "
            "use the standard normal variate, or do not normalise."
        )
    return columns[~negative]


def _target_offset(data: Dataset) -> float:
    if data.y is None or data.classes:
        raise InputError("Only a target of amounts has a log; choose one, or do not take the target's log.")
    if (least := np.nanmin(data.y)) < 0:
        raise InputError(f"{data.target} has negative values, which have no log.")
    return 0.0 if least > 0 else 1.0


def _covariate(name: str, values: pd.Series, contents: Contents) -> Covariate:
    """Batches that are numbered are categories all the same."""
    type = contents.types[contents.frame.columns.tolist().index(name)]
    if values.nunique() < 2:
        raise InputError(f"{name} does not vary, so there is nothing to adjust for.")
    if type in ("numeric", "date") and not (says_batch(name) and values.nunique() <= len(values) / 2):
        return Covariate(name)
    if values.nunique() > min(_MOST_LEVELS, len(values) / 2):
        raise InputError(
            f"{name} has {values.nunique():,} different values in {count(len(values), 'row')}, too many to adjust for."
        )
    return Covariate(name, tuple(sorted(level_names(values).dropna().unique())))


def _flags_on_overlap(source: Source, covariate: Covariate, values: pd.Series) -> tuple[Flag, ...]:
    """Adjusting takes out whatever the covariate shares with the target, so it is refused where that is all."""
    data, name = source.data, covariate.name
    if data.y is None or not data.target_varies:
        return ()
    share = _explained(data, covariate.coded(values), bool(covariate.levels))
    if share >= _COINCIDES:
        raise InputError(
            f"{name} coincides with {data.target}, so adjusting for it would take out the very differences that you "
            "are looking for. Only new data can tell the two apart."
        )
    if share < _OVERLAPS:
        return ()
    text = f"{name} explains {share:.0%} of {data.target}, so adjusting for it takes out much of the signal too."
    others = tuple(each for each in source.roles.adjust if each != name)
    return (Flag(text, "Do not adjust", replace(source.roles, adjust=others), f"adjust:{name}"),)


def _explained(data: Dataset, coded: np.ndarray, has_levels: bool) -> float:
    """The share of the target's variance that a coded covariate explains; for classes, the mean over them."""
    assert data.y is not None
    known = ~np.isnan(data.y) & ~np.isnan(coded)
    y, coded = data.y[known], coded[known]
    if len(np.unique(y)) < 2 or not np.ptp(coded):
        return 0.0
    targets = [(y == label).astype(float) for label in np.unique(y)] if data.classes else [y]
    if not has_levels:
        return float(np.mean([np.corrcoef(coded, target)[0, 1] ** 2 for target in targets]))
    return float(np.mean([effect_of(coded.astype(np.intp), target).size for target in targets]))
