"""Mutual information with the target."""

from dataclasses import dataclass

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.methods.filters.shared.binned import Binned
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking

INFORMATION = Measure("mutual_information", "Mutual information beyond chance (bits)")


@dataclass(frozen=True, kw_only=True)
class MutualInformation(Binned):
    """Ranks each feature by how much it alone tells about the target.

    A quick first look that sees relations of any shape, not only straight lines. Text and discrete columns are counted
    as they are, continuous ones in bins of equal counts, and missing is a value of its own. What a shuffled column
    would score is subtracted, so having many values is no advantage. One bit is enough to tell two equally common
    classes apart. It does not notice that two features say the same thing, nor that two matter only together.

    Paper: Vinh, Epps and Bailey (2010). Information theoretic measures for clusterings comparison: variants,
    properties, normalization and correction for chance. Journal of Machine Learning Research.
    """

    title = "Mutual information"
    position = 10

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        found = self.information(data, progress)
        details = {"uncorrected": np.maximum(found.relevance + found.chance, 0)}
        return self.ranking(data, INFORMATION, np.maximum(found.relevance, 0), loss=-found.relevance, details=details)
