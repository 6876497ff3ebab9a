"""A random forest's out-of-bag permutation importance."""

from dataclasses import dataclass

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks
from featurelens.data.dataset import Dataset
from featurelens.methods.embedded.shared.forest import Forest
from featurelens.numerics.trees import Examples, Tree, permutation_losses
from featurelens.scoring.measures import Measure

BLOCK_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class ForestPermutation(Forest):
    """Ranks features by how much a random forest's error rises when each is shuffled.

    Each tree is tested on the rows that it did not see, as they are and with one feature shuffled among them. A useless
    column scores about 0, and interactions count. The error bars show how well the trees agree, not how the score would
    change with new data. Features that repeat one another cover for each other, so each can look less useful than it
    is.

    Paper: Breiman (2001). Random forests. Machine Learning.
    """

    title = "Forest permutation"
    position = 50

    def measure(self, data: Dataset) -> Measure:
        error = "error rate" if data.classes else "squared error, against the target's variance"
        return Measure("error_rise", f"Rise in out-of-bag {error}", percent=True)

    def judge(
        self, examples: Examples, tree: Tree, held_out: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> list[np.ndarray]:
        # Rotating shuffled rows is a random permutation too, and costs nothing for the features that a tree never uses.
        rises = np.zeros(len(examples.codes))
        shuffled, shifts = rng.permutation(held_out), rng.integers(1, max(len(held_out), 2), len(rises))
        for block in blocks(len(held_out), BLOCK_ROWS):
            progress.check()
            rises += permutation_losses(examples, tree, shuffled, shifts, block.start, block.stop) / len(held_out)
        return [rises]
