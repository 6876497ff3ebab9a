"""What each chosen feature does: the outcome by its values, what the score loses without it, and what it repeats."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from featurelens.base.progress import Progress
from featurelens.data.association import correlations
from featurelens.data.dataset import Dataset, Subset
from featurelens.models import MODELS
from featurelens.models.fold import Fold, Split
from featurelens.models.predictor import Predictor
from featurelens.numerics.rates import mean_interval, quantile_bins, share_interval
from featurelens.runs.held_out import fitted
from featurelens.runs.nested import subset_scores
from featurelens.scoring.decisions import BALANCED_METRICS
from featurelens.scoring.validation import Scoring

MOST_LEVELS = 40
FEW_VALUES = 3  # a number with no more is shown as levels are
FEWEST_BINS, MOST_BINS, ROWS_PER_BIN = 4, 10, 25
FEWEST_IN_BIN = 10
AVERAGED_ROWS = 500  # over which the model's answer is averaged
MOST_LEFT_OUT, MOST_SCORED_ROWS, PAIRED_ROWS = 30, 20_000, 2000
MOST_COMPARED, REPEATING = 200, 0.9
MUTED_SHARE = 0.25


class Groups(NamedTuple):
    """Rows by one feature's values. `values` are typical: a level's code or a bin's median, and NaN for missing.

    With `other`, the last group holds the rarest levels. Groups that are `binned` lie along the feature's range.
    """

    of_rows: np.ndarray
    names: list[str]
    values: np.ndarray
    binned: bool = False
    other: bool = False


@dataclass(frozen=True, eq=False)
class Effect:
    """Each class's share, or the mean amount, as outputs × groups.

    `observed` is that of the group's rows, from `low` to `high`. `modelled` is the model's mean answer when rows are
    given the group's value and keep their other features: its partial dependence.
    """

    groups: Groups
    rows: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    modelled: np.ndarray

    @property
    def figures(self) -> np.ndarray:
        return np.array([self.observed, self.low, self.high, self.modelled])

    @property
    def is_muted(self) -> bool:
        """Whether the outcome clearly differs between groups, and the model follows little of that difference."""
        clear = (self.low.max(axis=1) > self.high.min(axis=1)).any()
        modelled = np.nanmax(self.modelled, axis=1) - np.nanmin(self.modelled, axis=1)
        return bool(clear and modelled.max() < MUTED_SHARE * np.ptp(self.observed, axis=1).max())


@dataclass(frozen=True, eq=False)
class ChosenModel:
    """The model of the chosen features on all labelled rows. `data` has only those features."""

    data: Dataset
    scoring: Scoring
    fold: Fold
    predictor: Predictor

    @classmethod
    def fit(cls, data: Dataset, features: Subset, scoring: Scoring, progress: Progress) -> "ChosenModel":
        data = data.with_features(features).labelled()
        rows = np.arange(data.n_rows)
        fold = Fold(data, Split(rows, rows[:0]), scoring.metric in BALANCED_METRICS)
        return cls(data, scoring, fold, fitted(fold, tuple(range(len(features))), scoring, progress))

    def effect(self, feature: int, progress: Progress) -> Effect:
        groups = grouped(self.data, feature)
        modelled = np.column_stack([self._mean_answer(feature, value, progress) for value in groups.values])
        if groups.other:
            modelled[:, -1] = np.nan
        return Effect(groups, np.bincount(groups.of_rows), *_observed(self.data, groups.of_rows), modelled)

    @cached_property
    def _averaged_rows(self) -> np.ndarray:
        return self.data.X[np.random.default_rng(0).permutation(self.data.n_rows)[:AVERAGED_ROWS]]

    def _mean_answer(self, feature: int, value: float, progress: Progress) -> np.ndarray:
        progress.check()
        X = np.array(self._averaged_rows, order="F")
        X[:, feature] = value
        outputs = self.fold.with_all_classes(self.predictor.apply(X, np.arange(len(X)), progress)[None])[0]
        if not self.data.classes:
            return outputs.mean(axis=1)
        if MODELS[self.scoring.model].gives_probabilities:
            return softmax(outputs, axis=0).mean(axis=1)
        return np.bincount(outputs.argmax(axis=0), minlength=len(outputs)) / len(X)


def grouped(data: Dataset, feature: int) -> Groups:
    column = data.X[:, feature].astype(float)
    distinct, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    levels = data.levels.get(feature)
    if levels is None and np.count_nonzero(~np.isnan(distinct)) > FEW_VALUES:
        return _binned(column)
    other = len(distinct) > MOST_LEVELS
    common = np.sort(np.argsort(-counts, kind="stable")[: MOST_LEVELS - 1 if other else MOST_LEVELS])
    position = np.full(len(distinct), len(common))
    position[common] = np.arange(len(common))
    values = distinct[common]
    names = ["(missing)" if np.isnan(value) else levels[int(value)] if levels else f"{value:.6g}" for value in values]
    if other:
        names, values = [*names, f"({len(distinct) - len(common):,} others)"], np.append(values, np.nan)
    return Groups(position[codes], names, values, other=other)


def losses_without(data: Dataset, features: Subset, scoring: Scoring, progress: Progress) -> np.ndarray:
    """For each of the first features, by block of held-out rows: how much worse the rest score when refitted alone."""
    data = data.labelled()
    most = min(MOST_SCORED_ROWS, max(MODELS[scoring.model].linear_rows, PAIRED_ROWS))
    if data.n_rows > most:
        data = data.with_rows(np.sort(np.random.default_rng(scoring.seed).permutation(data.n_rows)[: int(most)]))
    data, everything = data.with_features(features), tuple(range(len(features)))
    subsets = [everything[:gone] + everything[gone + 1 :] for gone in everything[:MOST_LEFT_OUT]]
    scores = subset_scores([everything, *subsets], data, scoring, progress)
    return scoring.measure.loss(scores[1:] - scores[0])


def repeats(data: Dataset, features: Subset) -> list[tuple[int, int, float]]:
    """Pairs of features that say nearly the same, with the strength of their relation, strongest first."""
    compared = np.array(features[:MOST_COMPARED], np.intp)
    if len(compared) < 2:
        return []
    strength = np.triu(np.abs(correlations(data, compared, compared)), 1)
    pairs = [(features[a], features[b], float(strength[a, b])) for a, b in np.argwhere(strength >= REPEATING)]
    return sorted(pairs, key=lambda pair: -pair[2])


def _binned(column: np.ndarray) -> Groups:
    known = ~np.isnan(column)
    beside_commonest = known.sum() - np.unique(column[known], return_counts=True)[1].max() + 1
    bins = quantile_bins(column[known], int(np.clip(beside_commonest // ROWS_PER_BIN, FEWEST_BINS, MOST_BINS)))
    bins = _without_small(bins, min(FEWEST_IN_BIN, len(bins) // 20))
    of_rows = np.full(len(column), bins.max() + 1)
    of_rows[known] = bins
    members = [column[of_rows == group] for group in range(of_rows.max() + 1)]
    return Groups(of_rows, _range_names(members), np.array(list(map(np.median, members))), binned=True)


def _without_small(bins: np.ndarray, fewest: int) -> np.ndarray:
    """A bin of fewer rows joins its smaller neighbour, since its wide interval would set the scale. Two always stay."""
    while len(sizes := np.bincount(bins)) > 2 and sizes.min() < fewest:
        small = int(sizes.argmin())
        neighbor = min((at for at in (small - 1, small + 1) if 0 <= at < len(sizes)), key=lambda at: sizes[at])
        bins = np.where(bins >= max(small, neighbor), bins - 1, bins)
    return bins


def _range_names(members: list[np.ndarray]) -> list[str]:
    """With as few digits as keep each bin's two ends apart, and each bin from the next."""
    ranges = [(float(values.min()), float(values.max())) for values in members]

    def text(end: float, digits: int) -> str:
        return f"{end:.0f}" if 10 ** (digits - 1) <= abs(end) < 1e12 else f"{end:.{digits}g}"

    def are_clear(digits: int) -> bool:
        texts = [(text(low, digits), text(high, digits)) for low, high in ranges]
        collapsed = any(low < high and ends[0] == ends[1] for (low, high), ends in zip(ranges, texts, strict=True))
        return not collapsed and len(set(texts)) == len(texts)

    digits = next(filter(are_clear, range(3, 9)), 9)
    names = [" to ".join(dict.fromkeys(text(end, digits) for end in pair)) for pair in ranges]
    return ["(missing)" if name == "nan" else name for name in names]


def _observed(data: Dataset, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The outcome and its interval, for which the rows of one subject count as one."""
    y, rows = data.labels, np.bincount(groups)
    independent = rows
    if data.groups is not None:
        independent = np.bincount(np.unique(data.units() * len(rows) + groups) % len(rows))
    if data.classes:
        counts = np.bincount(y * len(rows) + groups, minlength=len(data.classes) * len(rows)).reshape(-1, len(rows))
        shares = counts / rows
        return shares, *share_interval(shares, independent)
    means = (np.bincount(groups, y) / rows)[None]
    variances = np.bincount(groups, (y - means[0, groups]) ** 2) / np.maximum(rows - 1, 1)
    # One or two rows say nothing of their own spread.
    deviations = np.sqrt(np.where(rows > 2, variances, y.var()))
    return means, *mean_interval(means, deviations, independent, np.where(rows > 2, independent, len(y)) - 1)
