"""Decision tree. Between equally good splits it takes the feature that joined the subset first."""

from dataclasses import dataclass
from math import ceil, log2
from typing import Any

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import kernel
from featurelens.data.dataset import Subset, Task
from featurelens.data.preparation import Preparation
from featurelens.models.base import Model, smoothed
from featurelens.models.predictor import Predictor
from featurelens.numerics.ranks import rank_codes
from featurelens.numerics.trees import Examples, grow
from featurelens.numerics.trees import Tree as Grown

# A tree grown to single rows learns the noise, and scores a useful feature no better than none.
LEAF_ROWS, LEAF_SHARE = 4, 0.005
LEAVES = {"min_samples_leaf": LEAF_ROWS, "min_weight_fraction_leaf": LEAF_SHARE}
VOTES = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class TreePredictor(Predictor):
    """A node sends a row to `children[node]`, or to the next node if the row's value in its column is above its cut.

    A leaf has no child (0). `outputs` is outputs × nodes.
    """

    preparation: Preparation
    children: np.ndarray
    columns: np.ndarray
    cuts: np.ndarray
    outputs: np.ndarray

    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        return self.outputs[:, _descend(self.children, self.columns, self.cuts, self.preparation.apply(X, rows).T)]


class Tree(Model):
    title = "decision tree"

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        if task == "regression":
            return DecisionTreeRegressor(random_state=seed, **LEAVES)
        return smoothed(DecisionTreeClassifier(random_state=seed, **LEAVES), VOTES, "prior")

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        return 3e-4 + 3e-9 * rows * log2(rows) * (2 + columns)

    def fit(self, subset: Subset) -> TreePredictor:
        fold, y, classes = self.fold, self.fold.y_train, self.fold.n_classes
        train = fold.train(subset).T
        examples = Examples.of(rank_codes(train), np.zeros(len(train), bool), y, classes)
        leaf = max(LEAF_ROWS, ceil(LEAF_SHARE * len(y)))
        tree = grow(examples, np.ones(len(y)), len(train), leaf, self.seed, lambda _: self.progress.check())
        cuts, leaves = _cuts_and_leaves(tree, train)
        rows = tree.nodes["weight"]
        if classes:
            counts = np.bincount(y * len(rows) + leaves, minlength=classes * len(rows)).reshape(classes, -1)
            outputs = np.log(VOTES * counts / rows + np.bincount(y)[:, None] / len(y))
        else:
            outputs = (np.bincount(leaves, y, len(rows)) / rows)[None]
        return TreePredictor(
            preparation=fold.preparation.only(subset),
            children=tree.nodes["child"].astype(np.intp),
            columns=tree.nodes["feature"].astype(np.intp),
            cuts=cuts,
            outputs=outputs,
        )


@kernel
def _cuts_and_leaves(tree: Grown, train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's cut, halfway between the values that it parts, and each training row's leaf."""
    nodes = tree.nodes
    cuts, leaves = np.zeros(len(nodes)), np.empty(train.shape[1], np.intp)
    for position in range(len(nodes)):
        node = nodes[position]
        if not node.child:
            for row in tree.rows[node.start : node.end]:
                leaves[row] = position
            continue
        column, middle, below, above = train[node.feature], nodes[node.child].end, -np.inf, np.inf
        for row in tree.rows[node.start : middle]:
            below = max(below, column[np.uintp(row)])
        for row in tree.rows[middle : node.end]:
            above = min(above, column[np.uintp(row)])
        cuts[position] = (below + above) / 2 + 1e-9 * (above - below)  # a value at the cut goes left, however rounded
    return cuts, leaves


@kernel
def _descend(children: np.ndarray, columns: np.ndarray, cuts: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The leaf of each row of a table that is columns × rows."""
    leaves = np.empty(table.shape[1], np.intp)
    for row in range(len(leaves)):
        node = 0
        while children[node]:
            node = children[node] + (table[columns[node], row] > cuts[node])
        leaves[row] = node
    return leaves
