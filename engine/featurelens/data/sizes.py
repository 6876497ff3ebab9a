"""Size factors: how deeply each row was counted, against a reference that is learned from training rows."""

from dataclasses import dataclass

import numpy as np

from featurelens.base.threads import blocks

BLOCK_CELLS = 1_000_000
ENOUGH_COMMON = 50  # features that no row lacks, for a median; in a small panel, half of them
DOMINANT = 0.05  # of all counts


@dataclass(frozen=True, eq=False, kw_only=True)
class Reference:
    """A typical row. A few abundant features that change must not move all the others, as they would a plain total.

    Where enough features are counted in every row, a row's size is its median ratio to their geometric means (Anders
    and Huber, 2010). In a sparse table it is the row's total without the dominant features, over the mean such total.

    means    of every feature.
    steady   the features that sizes go by.
    typical  their geometric means; None where sizes go by totals.
    """

    means: np.ndarray
    steady: np.ndarray
    typical: np.ndarray | None

    @classmethod
    def fit(cls, X: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> "Reference":
        means, log_means = np.empty(len(columns)), np.empty(len(columns))
        for block in blocks(len(columns), BLOCK_CELLS // len(rows)):
            values = cells(X, rows, columns[block])
            means[block] = known_mean(values)
            with np.errstate(divide="ignore", invalid="ignore"):
                log_means[block] = known_mean(np.log(values))
        common = np.flatnonzero(np.isfinite(log_means) & (means > 0))
        if len(common) >= min(ENOUGH_COMMON, len(columns) / 2):
            return cls(means=means, steady=common, typical=np.exp(log_means[common]))
        modest = means <= DOMINANT * means.sum()
        # In a small panel every feature may hold a large share.
        steady = modest if means[modest].sum() >= means.sum() / 4 else np.ones(len(columns), bool)
        return cls(means=means, steady=np.flatnonzero(steady), typical=None)

    def sizes(self, X: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """About 1 for a typical row. Missing cells are passed over."""
        sizes = np.empty(len(rows))
        for block in blocks(len(rows), BLOCK_CELLS // len(columns)):
            values = cells(X, rows[block], columns[self.steady])
            if self.typical is None:
                sizes[block] = _total_ratio(values, self.means[self.steady])
            else:
                sizes[block] = _known_median(values / self.typical)
        nearly_empty = ~(sizes > 0)
        sizes[nearly_empty] = _total_ratio(cells(X, rows[nearly_empty], columns), self.means)
        return np.where(sizes > 0, sizes, 1)


def cells(X: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A column-major copy of these rows and columns."""
    return X.T[np.ix_(columns, rows)].T.astype(np.float64, copy=False)


def known_mean(values: np.ndarray) -> np.ndarray:
    """Of each column, without its missing values; 0 where it has no others."""
    known = ~np.isnan(values)
    return values.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)


def _known_median(values: np.ndarray) -> np.ndarray:
    """Of each row; NaN where all of it is missing."""
    ordered = np.sort(values, axis=1)  # missing values go last
    known, rows = np.count_nonzero(~np.isnan(values), axis=1), np.arange(len(values))
    return (ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2


def _total_ratio(values: np.ndarray, means: np.ndarray) -> np.ndarray:
    expected = np.where(np.isnan(values), 0, means).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(expected > 0, expected, np.inf)
