"""Questions that the typed values raise: a row wildly unlike the rest, and features that seem to lie in rows."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from featurelens.data.contents import Format
from featurelens.data.reading.layout.families import names_annotation
from featurelens.data.reading.names import ROW_NAME, option, quoted, says_id, says_time, words
from featurelens.data.reading.values.cells import Typed
from featurelens.data.reading.values.numbers import value_of

_ROWS, _COLUMNS = 2000, 200  # that are looked at, evenly spread
_YEAR = re.compile(r"\D?(1[89]|20)\d\d(?!\d)")
_FEATURE_WORDS = {"gene", "entrez", "probe", "otu", "asv", "taxon", "feature"}  # which may be numbered
_FEWEST_ROWS = 6
_MANY_NUMBERED = 50  # more than the items of most questionnaires
_FAR = 8  # widths of the middle 80% of a column


def questions_on_shape(columns: dict[str, Typed], format: Format, has_labels: bool) -> Iterator[str]:
    names = list(columns)
    n_rows = len(columns[names[0]].values) if names else 0
    if n_rows < _FEWEST_ROWS:
        return
    first = columns[names[0]]
    rows = np.union1d(_spread(n_rows, _ROWS), [1, n_rows - 2])
    some = {names[position]: columns[names[position]] for position in _spread(len(names), _COLUMNS)}
    numeric = [name for name, column in some.items() if column.type == "numeric"]
    numbers = np.array([_floats(some[name], rows) for name in numeric]).reshape(len(numeric), len(rows))
    classes = [column.values.codes for column in some.values() if column.type == "categorical"]
    measures = [position for position, name in enumerate(numeric) if name != names[0] and not names_annotation(name)]
    is_open = not (format.transpose or has_labels)  # either settles which way round the table is
    may_turn = is_open and _may_turn(columns, [numeric[j] for j in measures], n_rows)
    of_words = is_open and _are_numbered_words(columns)
    if of_words or (may_turn and _are_samples(numbers[measures], _names_features(names[0]))):
        yield (
            f"The columns look like samples, and the {n_rows:,} rows like features such as genes; "
            f"if so, turn on {option('transpose')}."
        )
    else:  # an abundant gene is no wild row
        yield from _ask_about_wild(rows[_are_wild(numbers, classes, rows)], first, format.transpose)


def _may_turn(columns: dict[str, Typed], measures: list[str], n_rows: int) -> bool:
    """Whether the rows are named as features are, and the columns as samples are: not for years or wavelengths."""
    if len(measures) < 4 or sum(map(_names_point, measures)) > len(measures) / 2:
        return False
    leading = list(columns)[: 2 if ROW_NAME in columns else 1]
    named_rows = any(columns[name].type == "text" for name in leading)
    if n_rows >= max(100, 5 * len(columns)):
        return named_rows or says_id(leading[0]) or _names_features(leading[0])
    # Ratings agree as well as samples do, so a shorter table must also number its columns.
    numbers = [digits for name in measures if (digits := re.sub(r"\D", "", name))]
    numbered = len(numbers) > len(measures) / 2 and len(set(numbers)) > 1
    return named_rows and numbered and n_rows > len(measures)


def _are_numbered_words(columns: dict[str, Typed]) -> bool:
    """Whether named rows end in very many columns of words that are only numbered, as genotypes of individuals are."""
    last = list(columns)[-_MANY_NUMBERED:]
    numbered = len(columns) > _MANY_NUMBERED and all(name.isdecimal() for name in last)
    named_rows = next(iter(columns.values())).type == "text"
    return numbered and named_rows and all(columns[name].type == "categorical" for name in last)


def _names_features(name: str) -> bool:
    return not _FEATURE_WORDS.isdisjoint(words(name))


def _names_point(name: str) -> bool:
    """Of a series: 1100, 2020-Q1, X1998 or week 3."""
    return value_of(name) > 150 or bool(_YEAR.match(name)) or says_time(re.sub(r"[\d.]+", " ", name))


def _ask_about_wild(wild: np.ndarray, first: Typed, transposed: bool) -> Iterator[str]:
    """Further headers and totals stand at the ends. With features in rows, a description may stand anywhere."""
    if not transposed:
        wild = wild[(wild < 2) | (wild >= len(first.values) - 2)]
    for row in wild[:3]:
        if pd.isna(first.values[row]):
            yield f"Row {row + 1:,} is wildly unlike the rest; if it is no sample, delete it from the file."
            continue
        name = quoted(str(first.values[row]).removesuffix(".0"))
        what = f"The column {name}" if transposed else f"Row {row + 1:,}, which starts with {name},"
        yield f"{what} is wildly unlike the rest; if it is no sample, list {name} in {option('skip')}."


def _spread(length: int, most: int) -> np.ndarray:
    return np.linspace(0, length - 1, min(length, most)).round().astype(int)


def _floats(column: Typed, rows: np.ndarray) -> np.ndarray:
    values = column.values[rows]
    return values.astype(float) if isinstance(values, np.ndarray) else values.to_numpy(float, na_value=np.nan)


def _are_wild(numbers: np.ndarray, classes: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """For each row, whether it stands apart in over two thirds of the columns in which a row could."""
    ordered = np.sort(numbers)  # missing values go last
    known = np.count_nonzero(~np.isnan(numbers), axis=1, keepdims=True)
    trimmed = np.minimum(np.ceil(known / 10).astype(int), len(rows) - 1)
    low, high = (np.take_along_axis(ordered, place, axis=1) for place in (trimmed, known - 1 - trimmed))
    with np.errstate(over="ignore", invalid="ignore"):
        reach = _FAR * (high - low)
        apart = list(((numbers < low - reach) | (numbers > high + reach))[reach[:, 0] > 0])
    for codes in classes:
        times = np.bincount(codes.astype(int) + 1)[codes[rows].astype(int) + 1]
        if np.count_nonzero(times == 1) <= min(2, len(rows) / 10):  # nearly every value recurs
            apart.append(times == 1)
    votes = np.sum(apart, axis=0) if apart else np.zeros(len(rows))
    return (votes >= 2) & (votes > 2 / 3 * len(apart))


def _are_samples(numbers: np.ndarray, of_named_features: bool) -> bool:
    """Samples share a scale, and agree on which features are high. Among mostly zeros, the name must tell."""
    frame = pd.DataFrame(numbers.T)
    if _are_abundances(frame) or (of_named_features and np.mean(numbers == 0) > 0.5):
        return True
    sizes = frame.abs().quantile(0.75)
    ranks = frame.rank()
    with np.errstate(all="ignore"):
        agreement = ranks.corrwith(ranks.mean(axis=1))
    return bool(sizes.quantile(0.9) < 5 * sizes.quantile(0.1) and agreement.quantile(0.25) > 0.8)


def _are_abundances(frame: pd.DataFrame) -> bool:
    """Sparse counts agree on few ranks. But their rows differ widely, and far more than their columns do."""
    if frame.shape[1] < 8 or (frame < 0).any(axis=None) or (frame == 0).mean(axis=None) < 0.3:
        return False
    logs = np.log1p(frame)
    of_rows, of_columns = logs.mean(axis=1).std(), logs.mean(axis=0).std()
    return bool(np.log1p(frame.sum(axis=1)).std() > 0.75 and of_rows > 2 * of_columns)
