"""A random forest's mean reduction in impurity."""

from dataclasses import dataclass

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.methods.embedded.shared.forest import IMPURITY_OUT_OF_BAG, Forest, impurity_removed
from featurelens.numerics.trees import Examples, Tree
from featurelens.scoring.measures import Measure


@dataclass(frozen=True, kw_only=True)
class ForestImpurity(Forest):
    """Ranks features by how much their splits reduce impurity in a random forest.

    A good all-round ranking that sees curves and interactions. Impurity is the Gini index for classes and the variance
    for amounts. Each split is credited by the rows that its tree did not see, so a useless column scores about 0
    however many values it has. The customary figure, from the tree's own rows, is shown as "in bag"; it flatters
    columns with many values. Features that repeat one another share the credit.

    Paper: Li, Wang, Basu, Kumbier and Yu (2019). A debiased MDI feature importance measure for random forests. Advances
    in Neural Information Processing Systems.
    """

    title = "Forest impurity"
    position = 40
    details = ("in_bag",)

    def measure(self, data: Dataset) -> Measure:
        return IMPURITY_OUT_OF_BAG

    def judge(
        self, examples: Examples, tree: Tree, held_out: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> list[np.ndarray]:
        in_bag = tree.by_feature(tree.nodes["gain"], len(examples.codes)) / (tree.nodes["impurity"][0] or 1.0)
        return [impurity_removed(examples, tree, held_out), in_bag]
