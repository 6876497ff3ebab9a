"""Which column is the target, and whether it holds classes or amounts."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from featurelens.base.words import listing
from featurelens.data.contents import Contents
from featurelens.data.dataset import Task
from featurelens.data.reading.names import ROW_NAME, says_calendar, words
from featurelens.data.reading.roles.variables import Variable
from featurelens.data.reading.values.derived import derived_names

# Likelier names first: a passenger's class is not the target where there is a column named survived.
_TARGET_WORDS = (
    {"target", "label", "labels"},
    {"outcome", "survived", "diagnosis", "churn", "attrition", "exited", "response", "fraud"},
    {"class", "y", "species", "variety", "cultivar", "phenotype", "disease", "death", "died"},
)
_FILLER_WORDS = {"label", "class", "variable", "var", "flag", "status"}  # as in churn_flag
# These are as often features, so they only tip the balance.
_OUTCOME_WORDS = {
    *("status", "group", "condition", "type", "subtype", "category", "treatment", "result", "satisfaction"),
    *("price", "saleprice", "quality", "score", "rating", "grade", "sales", "charges", "cost", "salary", "yield"),
    *("performance", "strength"),
}
_BATCH_WORDS = {
    *("batch", "plate", "lane", "run", "site", "center", "centre", "lab", "flowcell", "chip", "scanner"),
    *("prep", "kit", "extraction", "sequencer", "instrument", "technician"),
}
_TRAITS = {"sex", "gender", "age"}
_COVARIATE_WORDS = _BATCH_WORDS | _TRAITS | {"replicate", "rep", "split", "set", "time", "day"}
_CLASS_WORDS = {"class", "label", "labels"}
_GRADE_WORDS = {"type", "category", "group", "cluster", "grade", "stage", "quality", "rating"}
_PRICES = {"price", "saleprice", "sellingprice"}
_PARTS = {"train", "test", "validation", "split", "fold", "partition"}
_MANY = 8  # measurements, which make a column of classes before them their label
_MOST_LEADING = 30  # classes in such a column; more are places or firms
_CHOOSE = "choose another target (--target) if that is wrong"


@dataclass(frozen=True)
class TargetGuess:
    """`by_place` is true where nothing but its place in the table speaks for the column."""

    name: str = ""
    note: str = ""
    by_place: bool = False


def name_rank(name: str) -> int:
    """From 3 for a name that is surely a target's down to 0."""
    parts = [part for part in words(name) if part not in ("is", "has")]
    if len(parts) == 2 and parts[1] in _FILLER_WORDS:
        parts.pop()
    if len(parts) == 2 and parts[0] in ("class", "label", "target") and parts[1] in ("id", "name"):
        parts.pop()
    if len(parts) != 1:
        return 0
    return next((3 - rank for rank, names in enumerate(_TARGET_WORDS) if parts[0] in names), 0)


def says_batch(name: str) -> bool:
    return not _BATCH_WORDS.isdisjoint(words(name))


def guess_target(contents: Contents, free: list[Variable], some_ignored: bool) -> TargetGuess:
    """Among the columns that have no other role. A constant is never the target."""
    if contents.target is not None:
        return TargetGuess(contents.target if any(column.name == contents.target for column in free) else "")
    if contents.labels:
        return _likeliest([column for column in free if column.name in contents.labels and column.varies])
    if contents.pixels is not None:
        return _likeliest([column for column in free if column.varies])
    if len(free) == 1:
        return _only_column(contents, free[0], some_ignored)
    made = derived_names(contents.format)  # to be features
    free = [column for column in free if column.name not in made or name_rank(column.name)]
    ends = free if len(free) < 2000 else free[:1000] + free[-1000:]
    guess = _by_name(ends) or _by_values(free)
    # Tables from R, which name their rows, often put the response first and what describes a person last.
    if guess.by_place and ROW_NAME in contents.frame and guess.name.lower() in _TRAITS:
        first = next((column for column in free if column.varies and not _places_row(column)), free[0])
        if first.name.lower() not in {*_TRAITS, "x"}:  # x is a coordinate
            return _by_place(first, guess.name)
    return guess


def _only_column(contents: Contents, column: Variable, some_ignored: bool) -> TargetGuess:
    """It is the only feature, unless the others were ignored."""
    expected = name_rank(column.name) > 0 or column.name == contents.frame.columns[-1]
    return TargetGuess(column.name if some_ignored and expected and column.varies else "")


def _likeliest(candidates: list[Variable]) -> TargetGuess:
    if not candidates:
        return TargetGuess()
    best = max(candidates, key=_likelihood)
    return _instead_of(best, [column for column in candidates if column is not best])


def _instead_of(target: Variable, rivals: list[Variable]) -> TargetGuess:
    if not rivals:
        return TargetGuess(target.name)
    others = listing([column.name for column in rivals])
    return TargetGuess(target.name, f"Took {target.name} as the target rather than {others}; {_CHOOSE}.")


def _likelihood(column: Variable) -> tuple[int, ...]:
    """Sorts higher for a likelier target."""
    classes = guess_task(column) == "classification"
    return name_rank(column.name), not _is_covariate(column), _says_outcome(column), classes, column.distinct == 2


def _is_covariate(column: Variable) -> bool:
    return not _COVARIATE_WORDS.isdisjoint(words(column.name))


def _says_outcome(column: Variable) -> bool:
    return not _OUTCOME_WORDS.isdisjoint(words(column.name))


def _is_dichotomy(column: Variable) -> bool:
    return column.is_discrete and column.distinct == 2 and not _is_covariate(column)


def _by_name(free: list[Variable]) -> TargetGuess | None:
    has_x = any(column.name.lower() == "x" for column in free)
    named = [column for column in reversed(free) if name_rank(column.name) and column.varies]
    if has_x:  # then y is a coordinate, unless it holds classes
        named = [column for column in named if column.name.lower() != "y" or _is_dichotomy(column)]
    if not named:
        return None
    best = max(named, key=_likelihood)
    # A ticket's class or an animal's species in the middle of a table describes the row; a verdict comes at an end.
    if name_rank(best.name) == 1 and best not in (free[0], free[-1]) and best.type != "numeric" and best.distinct > 2:
        if _is_dichotomy(free[-1]) and not _ends_in_family(free):
            return _instead_of(free[-1], [column for column in named if column is not free[-1]])
        if _is_dichotomy(free[0]) and _says_outcome(free[0]):
            return _instead_of(free[0], named)
    return _likeliest(named)


def _ends_in_family(free: list[Variable]) -> bool:
    """Whether the last columns are such as zone_S and zone_W, which spell out one variable."""
    return words(free[-1].name)[:1] == words(free[-2].name)[:1] and _is_dichotomy(free[-2])


def _by_values(free: list[Variable]) -> TargetGuess:
    """The last column, unless it is one more measurement and another column stands out among the measurements."""
    last = next((column for column in reversed(free[-1000:]) if column.varies and not _places_row(column)), None)
    if last is None:
        return TargetGuess()
    free = free[: free.index(last) + 1]
    wide = len(free) > max(100, len(last.values))
    holds_classes = guess_task(last) == "classification" and not wide
    labelled = last.type != "numeric" or (holds_classes and (last.distinct == 2 or _is_unnamed(last)))
    if not _says_outcome(last) and (event := _event_of(free[:-1])):
        return _instead_of(event, [last])
    serial = _ends_in_series(free)
    if labelled or (_says_outcome(last) and not serial):
        return _by_place(last, free[0].name) if _says_outcome(last) or _ends_in_verdict(free) else _price_or_last(free)
    series = serial or wide
    if odd := _beside_series(free) if series else _odd_one_out(free):
        note = f"Took {odd.name} as the target, as it stands out among the measurements; {_CHOOSE}."
        return TargetGuess(odd.name, note)
    if series and not (holds_classes or _is_unnamed(last)):
        return TargetGuess(
            note="No column looks like a target; choose one (--target), or add a labels file (--labels)."
        )
    return _price_or_last(free)


def _event_of(free: list[Variable]) -> Variable | None:
    """In a study of survival, what happened; it follows the time that this took."""
    for time, event in pairwise(free[:1000]):
        timed = time.name.lower().endswith(("time", "stop", "days"))
        if timed and event.name.lower() in ("status", "event") and 2 <= event.distinct <= 3:
            return event
    return None


def _places_row(column: Variable) -> bool:
    """Whether it says when a row was recorded, or to which part of the data it belongs."""
    return says_calendar(column.name) or column.name.lower() in _PARTS


def _ends_in_verdict(free: list[Variable]) -> bool:
    """Whether the last column has two values, and is not one more in a list of fittings."""
    return _is_dichotomy(free[-1]) and not all(map(_is_dichotomy, free[-4:-1]))


def _price_or_last(free: list[Variable]) -> TargetGuess:
    prices = [column for column in free[:-1] if "".join(words(column.name)) in _PRICES and column.type == "numeric"]
    return _instead_of(prices[0], [free[-1]]) if prices and prices[0].varies else _by_place(free[-1], free[0].name)


def _ends_in_series(free: list[Variable]) -> bool:
    """Whether the last columns are such as f1, f2 and f3, or 2018, 2019 and 2020."""
    return len(free) >= 3 and len({re.sub("[0-9]+", "", column.name) for column in free[-3:]}) == 1


def _is_unnamed(column: Variable) -> bool:
    return column.name.startswith("column_")


def _by_place(target: Variable, other_end: str) -> TargetGuess:
    """Tables for machine learning end in their target, but those for statistics as often start with it."""
    sure = other_end == target.name or _says_outcome(target)
    rival = "" if sure else f", though it may as well be {other_end} at the other end"
    note = f"Took {target.name} as the target by its place in the table{rival}; {_CHOOSE}."
    return TargetGuess(target.name, note, by_place=not _says_outcome(target))


def _odd_one_out(free: list[Variable]) -> Variable | None:
    """The one column of classes among measurements."""
    texts = [column for column in free if column.type == "categorical" and column.varies]
    classes = texts or [column for column in free[:1000] if _is_dichotomy(column)]
    if len(classes) != 1 or _is_covariate(odd := classes[0]):
        return None
    two_words = odd.type == "categorical" and odd.distinct == 2
    leads_many = odd is free[0] and len(free) > _MANY and odd.distinct <= _MOST_LEADING
    return odd if two_words or leads_many or _says_outcome(odd) else None


def _beside_series(free: list[Variable]) -> Variable | None:
    """Beside a series of measurements, such as genes, any column of classes will do."""
    odd = [column for column in free if column.type == "categorical"]
    if not free[-2].is_whole:
        leading = free[:1] if _is_unnamed(free[0]) else free[:5]  # without names, only an end tells a label
        odd += [column for column in (free[-1], *leading) if column.is_whole]
    odd = [column for column in odd if column.varies and guess_task(column) == "classification"]
    return max(odd, key=_likelihood, default=None)


def guess_task(target: Variable) -> Task:
    if target.type != "numeric":
        return "regression" if target.type == "date" else "classification"
    if target.distinct <= 2:
        return "classification"
    if not target.is_whole or target.counts.mean() < 2:
        return "regression"
    return "classification" if _are_labels(target) else "regression"


def _are_labels(target: Variable) -> bool:
    """Of whole numbers that recur. Labels are about evenly filled, where counts have thin tails."""
    counts, values, name = target.counts, target.coded[1], set(words(target.name))
    if name & _CLASS_WORDS and (len(counts) <= 10 or np.median(counts) >= 2):
        return True
    if len(counts) <= 10:
        return bool(name & _GRADE_WORDS) or not _has_thin_tail(counts)
    numbered = values[0] in (0, 1) and values[-1] - values[0] == len(counts) - 1
    even = counts.max() == counts.min() or (len(counts) <= 50 and counts.max() <= 3 * counts.min())
    return bool(numbered and even)


def _has_thin_tail(counts: np.ndarray) -> bool:
    """Whether the frequencies fall away from one peak, but for noise, to a rare last value."""
    peak = int(np.argmax(counts))
    steps = np.diff(np.sqrt(counts))  # the root of a frequency has a standard deviation of a half
    one_peak = (steps[:peak] > -2).all() and (steps[peak:] < 2).all()
    # The fewer the values, the more readily they are classes of unequal size.
    rare = counts[peak] / (4 if len(counts) >= 6 else 20)
    return bool(len(counts) >= 4 and one_peak and counts[-1] <= rare)
