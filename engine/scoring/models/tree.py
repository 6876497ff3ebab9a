"""Decision tree. Between equally good splits it takes the feature that joined the subset first."""

from math import ceil, log2
from typing import Any

import numpy as np

from engine.dataset import Task
from engine.numerics.ranks import rank_codes
from engine.numerics.threads import kernel
from engine.numerics.trees import Examples, grow
from engine.numerics.trees import Tree as Grown
from engine.results import Subset
from engine.scoring.models.base import Model, smoothed

# A tree grown to single rows learns the noise, and scores a useful feature no better than none.
LEAF_ROWS, LEAF_SHARE = 4, 0.005
LEAVES = {"min_samples_leaf": LEAF_ROWS, "min_weight_fraction_leaf": LEAF_SHARE}
VOTES = 10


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

    def predict(self, subset: Subset) -> np.ndarray:
        fold, y, classes = self.fold, self.fold.y_train, self.fold.n_classes
        train, test = fold.train(subset).T, fold.test(subset).T
        examples = Examples.of(rank_codes(train), np.zeros(len(train), bool), y, classes)
        leaf = max(LEAF_ROWS, ceil(LEAF_SHARE * len(y)))
        tree = grow(examples, np.ones(len(y)), len(train), leaf, self.seed, lambda _: self.progress.check())
        trained, tested = _leaves(tree, train, test)
        rows = tree.nodes["weight"]
        if not classes:
            return (np.bincount(trained, y, len(rows)) / rows)[None, tested]
        counts = np.bincount(y * len(rows) + trained, minlength=classes * len(rows)).reshape(classes, -1)
        return np.log(VOTES * counts / rows + np.bincount(y)[:, None] / len(y))[:, tested]


@kernel
def _leaves(tree: Grown, train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leaf of each training row and of each test row. A cut lies halfway between the values that it parts."""
    nodes, cuts = tree.nodes, np.empty(len(tree.nodes))
    trained, tested = np.empty(train.shape[1], np.intp), np.empty(test.shape[1], np.intp)
    for position in range(len(nodes)):
        node = nodes[position]
        if not node.child:
            for row in tree.rows[node.start : node.end]:
                trained[row] = position
            continue
        column, middle, below, above = train[node.feature], nodes[node.child].end, -np.inf, np.inf
        for row in tree.rows[node.start : middle]:
            below = max(below, column[np.uintp(row)])
        for row in tree.rows[middle : node.end]:
            above = min(above, column[np.uintp(row)])
        cuts[position] = (below + above) / 2 + 1e-9 * (above - below)  # a value at the cut goes left, however rounded
    for row in range(len(tested)):
        position = 0
        while nodes[position].child:
            position = nodes[position].child + (test[nodes[position].feature, row] > cuts[position])
        tested[row] = position
    return trained, tested
