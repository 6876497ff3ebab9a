"""One decision tree's reduction in impurity."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtri

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.data.association import relevance
from featurelens.data.dataset import Dataset
from featurelens.methods.embedded.shared.forest import Candidates, growing_seconds
from featurelens.methods.embedded.shared.nonlinear import Nonlinear
from featurelens.numerics.trees import Tree, grow
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking

IMPURITY = Measure("impurity", "Impurity removed", percent=True)
CUTS = 100  # a continuous column's many cuts amount to fewer than this many independent tests


@dataclass(frozen=True, eq=False)
class Node:
    """The rows that reach a place in a tree and, unless it is a leaf, the feature that parts them."""

    rows: np.ndarray
    feature: int | None = None
    children: tuple["Node", ...] = ()

    @property
    def leaves(self) -> int:
        return sum(child.leaves for child in self.children) or 1


@dataclass(frozen=True, kw_only=True)
class DecisionTree(Nonlinear):
    """Ranks features by how much their splits reduce impurity in one decision tree.

    Quick, and it favours a few features that work well together: once one is used, those that repeat it score little or
    nothing. Impurity is the Gini index for classes and the variance for amounts. Branches that gain no more than noise
    would are pruned. Features that score 0 follow in order of their score before pruning, then of their correlation
    with the target. A small change in the data can give a different tree; the forests are steadier.

    Paper: Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees. Wadsworth.
    """

    title = "Decision tree"
    position = 30

    prune: bool = setting(True, "Prune", "Cut off branches that noise could have grown. Otherwise noise can win.")
    leaf: int | None = setting(
        None, "Rows per leaf", "The fewest rows in a leaf: one for every thousand rows.", low=1, advanced=True
    )

    def resolve(self, data: Dataset) -> Self:
        return replace(super().resolve(data), leaf=self.leaf or max(1, data.n_rows // 1000))

    def estimate(self, data: Dataset) -> float:
        assert self.leaf
        return 0.002 + 2e-8 * data.X.size + growing_seconds(data.n_rows, data.n_features, self.leaf)

    def run(self, data: Dataset, progress: Progress) -> Ranking:
        alone, candidates, tree = self._grow(data, progress)
        shares = tree.nodes["gain"] / (tree.nodes["impurity"][0] or 1.0)
        scores = unpruned = candidates.per_feature(tree.by_feature(shares, candidates.count))
        notes = candidates.notes
        if self.prune:
            kept = _worthwhile(tree.nodes, _luck(data, candidates))
            scores = candidates.per_feature(tree.by_feature(shares * kept, candidates.count))
            if not scores.any():
                notes += ("No split gains more than noise would, so every score is 0.",)
        order = np.lexsort((-alone, -unpruned, -scores))
        details = {"unpruned": unpruned} if self.prune else {}
        return self.ranking(data, IMPURITY, scores, loss=np.argsort(order), details=details, notes=notes)

    def top(self, data: Dataset, depth: int, progress: Progress) -> Node:
        """The root of the tree behind the ranking, cut off after this many splits."""
        _, candidates, tree = self._grow(data, progress)
        splits = _worthwhile(tree.nodes, _luck(data, candidates)) if self.prune else tree.nodes["child"] > 0

        def node(position: int, below: int) -> Node:
            start, end, child, candidate = tree.nodes[["start", "end", "child", "feature"]][position].tolist()
            if not below or not splits[position]:
                return Node(tree.rows[start:end])
            feature = int(candidates.per_feature(np.arange(candidates.count) == candidate).argmax())
            return Node(tree.rows[start:end], feature, (node(child, below - 1), node(child + 1, below - 1)))

        return node(0, depth)

    def _grow(self, data: Dataset, progress: Progress) -> tuple[np.ndarray, Candidates, Tree]:
        """With each feature's relevance alone, which settles ties."""
        assert self.leaf
        alone = relevance(data, progress)
        candidates = Candidates(data, progress.part(0, 0.2), np.argsort(-alone, kind="stable"))

        def report(settled: int) -> None:
            progress.report(0.2 + 0.8 * settled / data.n_rows, "Growing the tree")

        tree = grow(candidates.examples, np.ones(data.n_rows), candidates.count, self.leaf, self.seed, report)
        return alone, candidates, tree


def _luck(data: Dataset, candidates: Candidates) -> float:
    freedom = max(np.count_nonzero(data.class_counts) - 1, 1)
    return float(chdtri(freedom, 1 / (CUTS * max(candidates.count, 1))) / freedom)


def _worthwhile(nodes: np.ndarray, luck: float) -> np.ndarray:
    """The splits of the best subtree, where each split costs `luck` times its node's impurity per row."""
    children = nodes["child"]
    splits = np.flatnonzero(children)
    profit = np.where(children > 0, nodes["gain"] - luck * nodes["impurity"] / nodes["weight"], 0)
    for node in splits[::-1]:
        profit[node] = max(0, profit[node] + profit[children[node]] + profit[children[node] + 1])
    for node in splits:
        if not profit[node]:
            profit[children[node] : children[node] + 2] = 0
    return profit > 0
