"""A list of features that the user gives."""

from dataclasses import dataclass, replace

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.data.association import relevance
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.selector import Selector
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking

ALONE = Measure("relevance", "Relation to the target alone")


@dataclass(frozen=True, kw_only=True)
class Chosen(Selector):
    """Scores a list of your own, and shows what its features do.

    Use it for a list from a paper, or to add and drop features after another method. Nothing is searched, so
    verification cannot allow for how the list was found: one that was picked with these rows in view scores too well,
    and only new rows can tell by how much. The other features follow the list, by their relation to the target.

    Paper: Ambroise and McLachlan (2002). Selection bias in gene extraction on the basis of microarray gene-expression
    data. Proceedings of the National Academy of Sciences.
    """

    title = "My own list"
    chooses_size = True

    features: tuple[str, ...] = setting((), "List", "The features to use, in order. With none named, it uses all.")
    k: int | None = setting(None, "Features", "Keep this many, in place of the whole list.", low=1, advanced=True)

    def check(self, data: Dataset) -> str | None:
        try:
            data.positions(self.features)
        except InputError as error:
            return str(error)
        return super().check(data)

    def free(self, data: Dataset) -> Subset:
        return ()

    def estimate(self, data: Dataset) -> float:
        return 0.002 + 1e-8 * data.X.size

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        progress.report(0, "Relating each feature to the target")
        alone, listed = relevance(data, progress), data.positions(self.features)
        ranking = self.ranking(data, ALONE, alone, notes=() if listed else ("No features are named, so all are used.",))
        order = np.array([*listed, *ranking.order[~np.isin(ranking.order, listed)]], np.intp)
        k = min(self.k or len(listed) or len(self.allowed(data)), data.n_features)
        return replace(ranking, order=order, k=k, provisional=False)
