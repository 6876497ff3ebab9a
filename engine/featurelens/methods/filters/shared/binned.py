"""What the methods that count mutual information share."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.threads import blocks, parallel_map
from featurelens.data.coding import map_columns
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import MAX_LEVELS
from featurelens.methods.selector import Selector
from featurelens.numerics.discoveries import q_values
from featurelens.numerics.information import MAX_BINS, bin_codes, count_logs, information

BLOCK_CELLS = 400_000
ROWS_PER_VALUE = 10  # with fewer, a numeric column's values are binned rather than counted one by one


@dataclass(frozen=True, kw_only=True)
class Binned(Selector):
    bins: int | None = setting(
        None,
        "Bins",
        "Continuous columns are cut into this many bins of equal counts: the cube root of the rows, from 3 to 32.",
        low=2,
        high=MAX_BINS,
        advanced=True,
    )

    def resolve(self, data: Dataset) -> Self:
        return replace(super().resolve(data), bins=self.bins or min(max(round(data.n_rows ** (1 / 3)), 3), 32))

    def estimate(self, data: Dataset) -> float:
        return 0.002 + 1e-8 * data.X.size

    def information(self, data: Dataset, progress: Progress) -> "Information":
        assert self.bins is not None
        return Information(data, self.bins, progress)


class Information:
    """A dataset as bins, in which missing has its own. Information is in bits, beyond what shuffled rows would show."""

    def __init__(self, data: Dataset, bins: int, progress: Progress) -> None:
        discrete = max(bins, min(MAX_LEVELS, data.n_rows // ROWS_PER_VALUE))

        def cut(columns: np.ndarray, text: np.ndarray) -> np.ndarray:
            return bin_codes(columns, bins, np.where(text, MAX_LEVELS, discrete))

        self._codes = np.concatenate(map_columns(lambda _, columns, text: cut(columns, text), data, progress))
        self._logs, self._progress = count_logs(data.n_rows), progress
        target = data.labels if data.classes else cut(data.labels[None], np.array([False]))[0]
        self.relevance, self.chance = self._against(target, np.arange(data.n_features))

    def q_values(self) -> np.ndarray:
        """Of each relevance, by a G-test whose degrees of freedom match its mean under shuffling."""
        scale = 2 * np.log(2) * self._codes.shape[1]
        p = chdtrc(np.maximum(scale * self.chance, 1e-9), scale * np.maximum(self.relevance + self.chance, 0))
        return q_values(p)

    def between(self, feature: int, others: np.ndarray) -> np.ndarray:
        return np.maximum(self._against(self._codes[feature], others)[0], 0)

    def _against(self, column: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        other = column.astype(np.intp)

        def count(block: slice) -> np.ndarray:
            self._progress.check()
            return information(self._codes, features[block], other, self._logs)

        parts = parallel_map(count, blocks(len(features), max(8, BLOCK_CELLS // len(other))))
        counted, chance = np.concatenate(parts, axis=1)
        return (counted - chance).round(12), chance.round(12)  # so that rounding neither breaks ties nor hides a zero
