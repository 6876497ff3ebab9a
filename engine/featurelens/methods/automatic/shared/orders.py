"""Two ways to put features in order from one fold's training rows: forward for linear models, backward for trees."""

from collections.abc import Iterator, Sequence

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.dataset import Subset
from featurelens.data.preparation import spans
from featurelens.models.boosting import Boosting
from featurelens.models.fold import Fold
from featurelens.models.predictor import Predictor

# The forward search's penalty is the number of columns, but at most this share of the rows. Classes get more: a few
# features soon fit them, and then an unpenalised search chases noise.
CLASS_PENALTY, AMOUNT_PENALTY = 1.5, 0.2
EXTRA_COLUMN_LUCK = 1.5  # what a feature must gain for each column beyond its first, where noise gains 1

QUICK_FROM = 600  # rows
MANY = 100  # features, which need only a rough order
PRUNED_SHARE = 0.1  # of the gain in pruned splits counts, to order the features that have no other
OVERLAP_FEATURES, OVERLAP_ROWS = 30, 2000
OVERLAP_POWER = 0.7


def forward(fold: Fold, forced: Subset, free: np.ndarray, progress: Progress) -> Iterator[int]:
    """The free features, each the one that then adds most to a ridge regression on the amounts or class indicators."""
    features = np.concatenate([np.array(forced, np.intp), free])
    widths = fold.preparation.widths[features]
    starts = np.cumsum(widths) - widths
    regression = _Regression(
        fold.train(features).T, _targets(fold), CLASS_PENALTY if fold.n_classes else AMOUNT_PENALTY
    )
    taken = np.zeros(len(features), bool)
    for step in range(len(features)):
        progress.check()
        gains = np.add.reduceat(regression.gains(), starts) - EXTRA_COLUMN_LUCK * (widths - 1) * regression.noise
        place = step if step < len(forced) else int(np.where(taken, -np.inf, gains).argmax())
        taken[place] = True
        if step >= len(forced):
            yield int(features[place])
        for column in spans(starts[[place]], widths[[place]]):
            regression.add(column)


def _targets(fold: Fold) -> np.ndarray:
    """Outputs × rows, standardised."""
    if fold.n_classes:
        targets = 1.0 * (fold.y_train == np.arange(1 if fold.n_classes == 2 else fold.n_classes)[:, None])
    else:
        targets = fold.y_train[None] / (np.abs(fold.y_train).max() or 1)
    targets = targets - targets.mean(axis=1, keepdims=True)
    return targets / np.maximum(targets.std(axis=1, keepdims=True), 1e-300)


class _Regression:
    """A ridge regression that takes in one column at a time, by growing a Cholesky factor."""

    def __init__(self, columns: np.ndarray, targets: np.ndarray, most_penalty: float) -> None:
        self._rows = targets.shape[1]
        self._penalty = min(len(columns), most_penalty * self._rows)
        # What the columns taken in leave of each one's products with the targets, and with itself.
        self._covariances = columns @ targets.T
        self._variances = np.einsum("ij,ij->i", columns, columns) + self._penalty
        self._factor = np.zeros((0, len(columns)))
        self._is_tall = len(columns) <= self._rows
        self._table = columns @ columns.T if self._is_tall else columns
        self.noise = float(len(targets))

    def gains(self) -> np.ndarray:
        """How much each column would lower the penalised sum of squares."""
        return (self._covariances**2).sum(axis=1) / self._variances

    def add(self, column: int) -> None:
        products = self._table[column] if self._is_tall else self._table @ self._table[column]
        length = np.sqrt(self._variances[column])
        line = (products - self._factor[:, column] @ self._factor) / length
        explained = self._covariances[column] / length
        self._covariances -= np.outer(line, explained)
        self._variances = np.maximum(self._variances - line**2, self._penalty)
        self._factor = np.vstack([self._factor, line])
        self.noise -= explained @ explained / self._rows


def backward(
    model: Boosting, forced: Subset, free: np.ndarray, sizes: Sequence[int]
) -> Iterator[tuple[Subset, Predictor]]:
    """For each of these falling numbers of free features: the subset that is left, best first, and its trees."""
    held, overlap = free, None
    for size in sizes:
        subset = (*forced, *held.tolist())
        if not subset:
            yield subset, model.fold.baseline()
            return
        predictor, (kept, pruned) = quick_fit(model, subset)
        gains = (kept + PRUNED_SHARE * pruned)[len(forced) :]
        if len(subset) <= min(OVERLAP_FEATURES, len(model.y) / 5):
            overlap = overlap or _Overlap(model, subset)
            held = overlap.order(forced, held, gains)
        else:
            held = held[np.argsort(-gains, kind="stable")]
        yield (*forced, *held.tolist()), predictor
        held = held[: max((smaller for smaller in sizes if smaller < size), default=0)]


def quick_fit(model: Boosting, subset: Subset) -> tuple[Predictor, np.ndarray]:
    """`Boosting.grown` with longer steps where the data is large. They lose a little, and save over half the time."""
    recipe = model.recipe
    if len(subset) > MANY:
        recipe = recipe._replace(rate=0.25, patience=3, rounds=20)
    elif len(model.y) >= QUICK_FROM:
        recipe = recipe._replace(rate=0.2, patience=3, rounds=60)
    return model.grown(subset, recipe)


class _Overlap:
    """Trees spread their gain over features that repeat one another, so gain alone would keep them all."""

    def __init__(self, model: Boosting, features: Subset) -> None:
        self._places = {feature: place for place, feature in enumerate(features)}
        columns = np.array([_as_number(model, feature)[:: len(model.y) // OVERLAP_ROWS + 1] for feature in features])
        columns -= columns.mean(axis=1, keepdims=True)
        columns /= np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-300)
        self._correlations = columns @ columns.T + 0.01 * np.eye(len(features))

    def order(self, forced: Subset, free: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """From the last place up, the feature of least gain once that is scaled by the share that is its own."""
        places = [self._places[feature] for feature in (*free.tolist(), *forced)]
        inverse = np.linalg.inv(self._correlations[np.ix_(places, places)])
        left, dropped = list(range(len(free))), []
        while left:
            merits = gains[left] / inverse.diagonal()[left] ** OVERLAP_POWER
            dropped.append(gone := left.pop(len(left) - 1 - int(merits[::-1].argmin())))
            inverse = inverse - np.outer(inverse[gone], inverse[gone]) / inverse[gone, gone]
        return free[dropped[::-1]]


def _as_number(model: Boosting, feature: int) -> np.ndarray:
    """A number's bin, or the mean target of a text feature's level."""
    bins, codes = model.binned(feature)
    if not bins.text:
        return codes.astype(float)
    centred = (model.y - model.y.mean()) / (np.ptp(model.y) or 1)
    return (np.bincount(codes, centred) / (np.bincount(codes) + 5))[codes]
