"""How much the choice of features depends on the rows that happened to be drawn.

The method is rerun on two halves that share no rows. Training folds would not do: they share most of their rows, and so
agree even about noise.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import parallel_map
from featurelens.data.dataset import Dataset, Subset
from featurelens.methods.selector import Selector
from featurelens.runs.folding import HEAVY_LOAD, each
from featurelens.runs.rerunning import lightened, run_reaching
from featurelens.scoring.search import PATIENCE
from featurelens.scoring.selections import Selection
from featurelens.scoring.splits import halves

MOST_HALF_ROWS = 10_000
STABLE, PARTLY_STABLE = 0.75, 0.4


def usual_pairs(data: Dataset, load: float) -> int:
    if load > HEAVY_LOAD or data.X.size > 500_000:
        return 2
    return 5 if data.X.size <= 50_000 else 3


def half_rows(data: Dataset) -> int:
    return min(data.n_rows // 2, MOST_HALF_ROWS)


def on_halves(
    method: Selector,
    k: int,
    data: Dataset,
    seed: int,
    progress: Progress,
    pairs: int | None = None,
    beyond: int = PATIENCE,
) -> tuple[Selection, ...]:
    """The method's results on the halves of each pair. A pair with a half that is too small to use is left out."""
    random = np.random.default_rng(seed)
    pairs = pairs or usual_pairs(data, method.load(data))
    try:
        parts = [rows for pair in parallel_map(partial(halves, data), range(seed, seed + pairs)) for rows in pair]
    except InputError:
        return ()
    parts = [np.sort(random.permutation(rows)[:MOST_HALF_ROWS]) for rows in parts]
    method = lightened(method, data, k, half_rows(data), beyond)

    def choose(rows: np.ndarray, part: Progress) -> Selection | None:
        half = data.with_rows(rows).fitted_on(np.arange(len(rows)))
        return None if method.check(half) else run_reaching(method, k, half, part)

    copied = data.X.nbytes * half_rows(data) // data.n_rows
    found = list(each(choose, data, parts, progress, "Stability: half", nbytes=copied))
    return tuple(half for pair in zip(found[::2], found[1::2], strict=True) if all(pair) for half in pair if half)


def frequencies(subsets: Sequence[Subset], n_features: int) -> np.ndarray:
    """For each feature, the share of the subsets that hold it."""
    chosen = np.concatenate([np.asarray(subset, np.intp) for subset in subsets])
    return np.bincount(chosen, minlength=n_features) / len(subsets)


def stability_index(subsets: Sequence[Subset], free: Subset) -> float | None:
    """1 where the two subsets of every pair are the same, and 0 on average where they are drawn at random.

    This is Kuncheva's index (2007), over the features that the method was `free` to choose. There is none where it had
    no choice to make, as it took no features or all.
    """
    open_to_choice = set(free)
    chosen = [open_to_choice.intersection(subset) for subset in subsets]
    shared = possible = 0.0
    for first, second in zip(chosen[::2], chosen[1::2], strict=False):
        by_chance = len(first) * len(second) / max(len(free), 1)
        shared += len(first & second) - by_chance
        possible += (len(first) + len(second)) / 2 - by_chance
    return shared / possible if possible > 0 else None


def in_words(index: float, beats_chance: bool) -> str:
    """Among a few features, halves of noise can agree by luck, so a list that predicts nothing is never stable."""
    if not beats_chance:
        return "Unstable: these features are not shown to predict better than chance."
    if index >= STABLE:
        return "Stable: other rows would give much the same features."
    if index >= PARTLY_STABLE:
        return "Partly stable: some features recur, and the rest change with the rows."
    return "Unstable: other rows would give mostly different features."
