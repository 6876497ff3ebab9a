"""A random forest's mean reduction in impurity."""

from dataclasses import dataclass

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.methods.embedded.shared.forest import Forest
from featurelens.numerics.trees import Examples, Tree, held_out_gains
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
        return Measure("impurity", "Impurity removed, out of bag", percent=True)

    def judge(
        self, examples: Examples, tree: Tree, held_out: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> list[np.ndarray]:
        root, features = tree.nodes[0], len(examples.codes)
        impurity = root["impurity"] or 1.0
        gains = held_out_gains(examples, tree, held_out) * root["weight"] / max(len(held_out), 1)
        return [tree.by_feature(values, features) / impurity for values in (gains, tree.nodes["gain"])]
