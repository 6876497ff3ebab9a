"""Signs that the target drifts along a column of times."""

import numpy as np
import pandas as pd

from featurelens.data.reading.names import says_calendar, says_time, words
from featurelens.data.reading.roles.effects import effect_of
from featurelens.data.reading.roles.guesses import holds_dates
from featurelens.data.reading.roles.variables import Variable

FEWEST_PERIODS = 4
_YEAR = 365.25  # days
_FEWEST_ROWS = 20
_SAMPLE = 100_000  # rows
_FALSE_ALARM = 0.001
_LEAST_DRIFT = 0.02  # of the target's variance; in a long table far less is beyond chance, and harmless
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob"}


def may_be_time(variable: Variable) -> bool:
    """Dates, or numbers named for a time."""
    if holds_dates(variable):
        return _BIRTH_WORDS.isdisjoint(words(variable.name))
    return variable.type == "numeric" and says_time(variable.name)


def is_duration(variable: Variable) -> bool:
    """Whether it is how long something took, as in a study of survival: a bare time that runs in no order."""
    return variable.type == "numeric" and words(variable.name) == ("time",) and not _runs_in_series(variable)


def orders_rows(variable: Variable) -> bool:
    """Whether the column says when each row was recorded, as the year of a used car does not.

    Numbers show it by running in order: through the whole table or, if they are of the calendar, within each series.
    """
    if variable.missing > len(variable.values) / 10:
        return False
    if holds_dates(variable):
        return True
    if not says_calendar(variable.name):
        return min(_turns(variable)) == 0 and variable.distinct >= 10  # fewer are the time points of an experiment
    # Large numbers with a date's name are stamps such as 20240131, in whatever order.
    return _runs_in_series(variable) or bool(np.fmin.reduce(variable.numbers) > 100_000)


def _turns(variable: Variable) -> tuple[int, int]:
    """How often it rises from one row to the next, and how often it falls."""
    steps = np.diff(variable.numbers.astype(float))
    return int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))


def _runs_in_series(variable: Variable) -> bool:
    fewer, more = sorted(_turns(variable))
    return fewer <= more / 3


def times_of(variable: Variable) -> np.ndarray:
    """A row without a time counts as the earliest, so it is never tested on."""
    times = np.array(variable.numbers, float)
    times[np.isnan(times)] = np.fmin.reduce(times)
    return times


def intermingled(times: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which rows are of a class that shares its stretch of time with others. The rest were collected class by class."""
    spans = pd.Series(times).groupby(y).agg(["min", "max", "size"])
    ordered = np.sort(times)
    inside = np.searchsorted(ordered, spans["max"], "right") - np.searchsorted(ordered, spans["min"], "left")
    return np.isin(y, spans.index[inside > 1.05 * spans["size"]])


def are_seasonal(times: np.ndarray, y: np.ndarray) -> bool:
    """Whether the table lists class after class, and all come back in every one of several years, as species do."""
    classes, years = len(pd.unique(y)), pd.factorize(times // _YEAR)[0]
    listed = np.count_nonzero(np.diff(y)) == classes - 1
    return bool(listed and years.max() >= 2 and pd.crosstab(years, y).to_numpy().all() and _is_steady(years, y))


def _is_steady(periods: np.ndarray, y: np.ndarray) -> bool:
    return all(effect_of(periods, (y == label).astype(float)).p > _FALSE_ALARM for label in pd.unique(y))


def drifts(times: np.ndarray, y: np.ndarray, classes: bool) -> bool:
    """Whether rows that are close in time have like targets: over long periods, or from one row to the next few."""
    if len(y) > 2 * _SAMPLE:
        # Stretches of neighbours, spread over the whole time, show both kinds of drift.
        stretches = np.array_split(np.argsort(times, kind="stable"), 100)
        rows = np.concatenate([stretch[: _SAMPLE // 100] for stretch in stretches])
        times, y = times[rows], y[rows]
    if len(y) < _FEWEST_ROWS or len(pd.unique(times)) < FEWEST_PERIODS:
        return False
    if classes:
        counts = pd.Series(y).value_counts()
        series = [(y == label).astype(float) for label in counts.index[counts >= 8][:10]]
    else:
        series = [pd.Series(y).rank().to_numpy()]
    place = pd.Series(times).rank(method="min").to_numpy(np.int64) - 1  # equal times share one period
    periods = [place * number // len(y) for number in (FEWEST_PERIODS, 20, len(y) // 4) if number <= len(y) // 4]
    effects = [effect_of(period, values) for period in periods for values in series]
    return any(effect.size >= _LEAST_DRIFT and effect.p < _FALSE_ALARM / len(effects) for effect in effects)
