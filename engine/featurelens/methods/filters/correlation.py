"""Correlation with the target."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import chdtrc, fdtrc

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.data.association import Association, with_target
from featurelens.data.coding import map_columns
from featurelens.data.dataset import Dataset
from featurelens.data.dependence import design_effects
from featurelens.methods.selector import Selector
from featurelens.numerics.discoveries import q_values
from featurelens.numerics.ranks import mean_ranks
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking

STRENGTH = Measure("correlation", "Strength of correlation (0 to 1)")


@dataclass(frozen=True, kw_only=True)
class Correlation(Selector):
    """Ranks each feature by the strength of its correlation with the target.

    The quickest method, and the one with p-values; q is the p-value adjusted for false discoveries among all features.
    A number gets a signed r against a numeric target or two classes, where positive means higher in the second class.
    Against more classes, and for text against a numeric target, r is the correlation ratio; for text against classes it
    is Cramér's V. The score is the size of r, lowered for a column with missing values or many levels. It misses
    U-shaped relations and features that matter only together, and its p-values allow for groups and time.
    A number whose being missing tells more than its values is judged by its gaps, and its r has no sign.

    Paper: Benjamini and Hochberg (1995). Controlling the false discovery rate: a practical and powerful approach to
    multiple testing. Journal of the Royal Statistical Society B.
    """

    title = "Correlation"
    position = 20

    kind: Literal["pearson", "spearman"] = setting(
        "pearson", "Kind", "Pearson uses the values. Spearman uses their ranks, so outliers and curves matter less."
    )

    def estimate(self, data: Dataset) -> float:
        return (
            0.002
            + 1e-6 * data.n_features
            + 1e-4 * len(data.levels)
            + data.X.size * (1e-9 if self.kind == "pearson" else 2e-8)
        )

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        found = with_target(data, progress) if self.kind == "pearson" else _on_ranks(data, progress)
        text = data.is_text
        independent = found._replace(rows=found.rows / design_effects(data))
        f, p = _test(independent, counted=text & bool(data.classes))
        q = np.ones(data.n_features)
        q[data.varies] = q_values(p[data.varies])
        details = {"r": np.where(found.by_gaps, np.abs(found.r), found.r), "F": f, "p_value": p, "q_value": q}
        if found.by_gaps.any():
            details = {"judged_by": np.where(found.by_gaps, "gaps", "values")} | details
        if len(data.classes) <= 2:
            details = {"sign": np.where(text | found.by_gaps, 0, np.sign(found.r)).astype(int)} | details
        return self.ranking(data, STRENGTH, found.strength(data.n_rows), details=details)


def _on_ranks(data: Dataset, progress: Progress) -> Association:
    ranks = np.empty_like(data.X.T)

    def rank(block: slice, columns: np.ndarray, text: np.ndarray) -> None:
        ranks[block] = np.where(text[:, None], data.X.T[block], mean_ranks(columns))

    map_columns(rank, data, progress)
    if data.classes:
        return with_target(replace(data, X=ranks.T), progress)
    target = mean_ranks(data.labels[None])[0]
    found = with_target(replace(data, X=ranks.T, y=target), progress)
    # Where a feature has gaps, the target's ranks must close over them.
    order = np.argsort(target)
    for feature in np.flatnonzero((found.rows < data.n_rows) & (found.r != 0)):
        progress.check()
        rows = order[~np.isnan(ranks[feature, order])]
        found.r[feature] = np.corrcoef(ranks[feature, rows], mean_ranks(target[None, rows])[0])[0, 1]
    return found


def _test(found: Association, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F and its p-value. For a table of counts, F is chi-square over its degrees of freedom."""
    between = np.maximum(found.freedom * found.target_freedom, 1)
    within = found.rows - between - 1
    explained = found.r**2
    f = explained / np.maximum(1 - explained, np.finfo(float).eps) * np.maximum(within, 0) / between
    chi_square = explained * found.rows * np.minimum(found.freedom, found.target_freedom)
    p = fdtrc(between, np.maximum(within, 1), f)
    p[counted] = chdtrc(between[counted], chi_square[counted])
    return np.where(counted, chi_square / between, f), p
