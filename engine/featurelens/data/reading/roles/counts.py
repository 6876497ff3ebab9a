"""Whether a table holds counts of one kind, such as reads of genes or taxa, whose depth differs between rows."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from featurelens.data.sizes import cells

Evidence = Literal["none", "possible", "evident"]

_ROWS, _COLUMNS = 400, 2000  # that are looked at, drawn at random
_FEWEST_ROWS, _FEWEST_COLUMNS = 3, 8
_MANY = 40  # columns; fewer may be a team's or a town's statistics, where size is information
_VERY_MANY = 100
_LONG_TAIL = 3  # the largest value over the median one
_UNEVEN = 5  # abundant features over scarce ones
_SYMBOL = re.compile(r"^([A-Z][-A-Za-z]*|[a-z])[-_. ]?\d")  # CD4, x12; not hits86 or column_1
_BIOLOGICAL = re.compile(r"^(gene|ens[a-z]*[gt]\d|z?otu|asv|taxon|taxa|species|genus|mir|hsa-|[a-z]__)", re.IGNORECASE)


def count_evidence(X: np.ndarray, columns: np.ndarray, names: Sequence[str], in_rows: bool) -> Evidence:
    """`in_rows` says that the file had a feature in each row, as only features of one kind come."""
    if len(columns) < _FEWEST_COLUMNS or len(X) < _FEWEST_ROWS:
        return "none"
    sample = cells(X, _some(np.arange(len(X)), _ROWS), _some(columns, _COLUMNS))
    values = _countable(sample, estimated=len(columns) >= _VERY_MANY)
    if values is None or not _scatter_like_counts(values):
        return "none"
    some_names = [names[column] for column in _some(columns, _COLUMNS)]
    of_biology = in_rows or _share_matching(_BIOLOGICAL, some_names) >= 0.5
    agreement = _agreement(values)
    named_alike = len(columns) >= _MANY or _share_matching(_SYMBOL, some_names) >= 0.3
    if not (of_biology or (named_alike and not _is_curve(values))):
        return "possible" if np.median(agreement) > 0.25 and np.mean(agreement > 0) >= 0.85 else "none"
    scarce, abundant = np.quantile(values.mean(axis=0), [0.1, 0.9])
    uneven = (of_biology or len(columns) >= _VERY_MANY) and abundant > _UNEVEN * scarce
    sparse = np.mean(values == 0) > 0.3
    thinned_to_one_total = np.ptp(values.sum(axis=1)) == 0
    # Among unrelated columns, the mean agreement has a standard deviation of about √(2 / cells).
    share_depth = agreement.mean() > 3 * np.sqrt(2 / values.size) and np.mean(agreement > 0) >= 0.75
    return "evident" if uneven or sparse or thinned_to_one_total or share_depth else "none"


def _share_matching(pattern: re.Pattern[str], names: list[str]) -> float:
    return sum(bool(pattern.search(name)) for name in names) / len(names)


def _some(positions: np.ndarray, most: int) -> np.ndarray:
    return positions if len(positions) <= most else np.sort(np.random.default_rng(0).choice(positions, most, False))


def _countable(values: np.ndarray, estimated: bool) -> np.ndarray | None:
    """The columns that vary, if nearly all hold counts. Counts that are `estimated` share some reads as fractions."""
    if np.isnan(values).mean() > 0.05:
        return None
    values = np.nan_to_num(values)
    whole, never_negative = values == np.floor(values), values.min(axis=0) >= 0
    if estimated and never_negative.all() and whole[values > 0].sum() > 0.3 * np.count_nonzero(values):
        usable = never_negative
    else:
        usable = whole.all(axis=0) & never_negative
    usable &= values.max(axis=0) < 2**53
    varying = usable & (values.min(axis=0) < values.max(axis=0))
    return values[:, varying] if usable.mean() >= 0.9 and varying.sum() >= _FEWEST_COLUMNS else None


def _scatter_like_counts(values: np.ndarray) -> bool:
    """Counts have a long tail and no ceiling, unlike pixels and ratings, and vary at least as Poisson's law says."""
    tops = values.max(axis=0)
    top = np.quantile(tops, 0.95, method="higher")  # an odd column or two may go higher
    at_top, just_below = int(np.sum(tops == top)), int(np.sum(tops == top - 1))
    has_ceiling = at_top > max(2, len(tops) / 10, just_below) or (tops.max() == 255 and np.sum(tops == 255) > 1)
    long_tail = tops.max() >= _LONG_TAIL * np.median(values[values > 0])
    mostly_ticks = np.mean(tops == 1) > 2 / 3
    # Among a handful of rows, a variance is often far too low by chance.
    least = 0.5 if len(values) >= 10 else 0.1
    dispersed = np.mean(values.var(axis=0, ddof=1) >= least * values.mean(axis=0)) >= 0.85
    return bool(long_tail and dispersed and not has_ceiling and not mostly_ticks)


def _is_curve(values: np.ndarray) -> bool:
    """Whether each column runs on from the last, whatever the depth, as along years or wavelengths."""
    logs = np.log1p(values)
    logs -= logs.mean(axis=0)
    logs -= logs.mean(axis=1, keepdims=True)
    return bool(np.mean(np.diff(logs) ** 2) < 0.5 * np.mean(logs**2))  # unrelated columns give 2


def _agreement(values: np.ndarray) -> np.ndarray:
    """Each column's correlation with the sum of the others, in logs. Depth moves them all together."""
    logs = np.log1p(values)
    logs -= logs.mean(axis=0)
    others = logs.sum(axis=1, keepdims=True) - logs
    lengths = np.linalg.norm(logs, axis=0) * np.linalg.norm(others, axis=0)
    return (logs * others).sum(axis=0) / np.maximum(lengths, 1e-12)
