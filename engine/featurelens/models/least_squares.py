"""The algebra that least squares and linear discriminant analysis share.

Both predict `rows @ inverse(S) @ B`. For least squares S is the columns' covariance and B their covariance with the
target; for the discriminant S is the covariance within classes and B holds the class means. A feature that comes or
goes changes the prediction by a term of its own few columns, so no candidate is fitted afresh.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, kernel
from featurelens.data.dataset import Subset
from featurelens.data.preparation import Features
from featurelens.models.base import BATCH_CELLS, Family, Model
from featurelens.models.fold import Fold
from featurelens.models.predictor import LinearPredictor

RIDGE = 1e-9  # on the diagonal of S: too small to change a fit, but enough to settle one with dependent columns
KEPT_COLUMNS = 600  # up to here all of S is kept; beyond, only what a step needs is computed
FEW_COLUMNS = 24  # up to here, solving a stack of subsets afresh costs less than taking up each parent
BLOCK_CELLS = 500_000


class LeastSquares(Model):
    quick_cells = 3e10

    def __init__(self, fold: Fold, seed: int, progress: Progress) -> None:
        super().__init__(fold, seed, progress)
        self._widths, self._starts = fold.preparation.widths, fold.preparation.starts
        # Amounts have no class means to take out of S, which a prior of 0 says.
        self._priors = np.bincount(fold.y_train) / len(fold.y_train) if fold.n_classes else np.zeros(1)
        self._intercepts = fold.baseline().outputs
        self._columns = fold.preparation.columns_of
        self._everything = np.arange(len(self._widths))

        self._B = np.zeros((self._starts[-1], len(self._priors)))
        products = np.zeros((len(self._B),) * 2) if len(self._B) <= KEPT_COLUMNS else None
        squares = np.zeros(len(self._B))
        for rows, X in self._row_blocks(self._everything):
            y = fold.y_train[rows, None]
            targets = (y == np.arange(fold.n_classes)) / self._priors if fold.n_classes else y - self._intercepts
            self._B += X.T @ targets
            squares += np.einsum("ij,ij->j", X, X)
            if products is not None:
                products += X.T @ X
        self._B /= len(fold.y_train)
        self._S = None if products is None else self._within(products, self._B, self._B)

        # Each feature's own square of S, end to end.
        self._own_starts = np.concatenate([[0], np.cumsum(self._widths**2)])
        variances, firsts = squares / len(fold.y_train), self._starts[:-1]
        self._own = np.repeat(variances[firsts] - self._B[firsts] ** 2 @ self._priors, self._widths**2)
        for feature in np.flatnonzero(self._widths > 1):
            span = slice(self._starts[feature], self._starts[feature + 1])
            shares, means = fold.preparation.centre[span], self._B[span]
            if fold.data.is_text[feature]:
                covariance = np.diag(shares) - np.outer(shares, shares)
            else:  # a number is 0 wherever it is marked as missing
                covariance = np.diag(variances[span])
            own = self._within(len(fold.y_train) * covariance, means, means)
            self._own[self._own_starts[feature] : self._own_starts[feature + 1]] = own.flat

    @classmethod
    def seconds(cls, rows: int, columns: float, classes: int, removing: bool = False) -> float:
        return 1.5e-6 + rows * (5e-10 * max(classes, 1) + 1e-11 * columns)

    @classmethod
    def parent_seconds(cls, rows: int, columns: float, classes: int) -> float:
        covariance = 3e-11 * rows * columns**2 if columns > KEPT_COLUMNS else 0
        return 3e-4 + 5e-10 * rows * columns + 1e-10 * columns**3 + covariance

    @classmethod
    def predict_seconds(cls, rows: int, columns: float, classes: int) -> float:
        return 1e-4 + rows * columns * (3e-9 + 3e-11 * min(rows, columns))

    def fit(self, subset: Subset) -> LinearPredictor:
        fold, B = self.fold, self._B[self._columns(subset)]
        if len(B) <= len(fold.y_train):
            weights = np.linalg.solve(_ridged(self._covariance(subset)), B)
        else:  # the same, through the smaller matrix of the rows' products
            A = fold.train(subset)
            if fold.n_classes:
                A -= B[:, fold.y_train].T
            A /= np.sqrt(len(A))
            weights = (B - A.T @ np.linalg.solve(_ridged(A @ A.T), A @ B)) / RIDGE
        preparation = fold.preparation.only(subset)
        return LinearPredictor(preparation=preparation, weights=weights, intercepts=self._offsets(weights, B))

    def adding(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        whitening, test, B = self._whitened(subset)
        base = self._prediction(test, B, B)
        for features in self._feature_blocks(candidates):
            # What the held columns cannot explain of each candidate's.
            W = self._covariance(features, subset) @ whitening.T
            new_test = self.fold.test(features).T
            new_test -= W @ test.T
            yield from self._changed(base, features, W, new_test, self._B[self._columns(features)] - W @ B, 1.0)

    def adding_to_each(self, families: Sequence[Family]) -> Iterator[np.ndarray]:
        if len(self._B) > FEW_COLUMNS or len(families) == 1:
            return super().adding_to_each(families)
        return self._afresh(np.array([(*subset, new) for subset, candidates in families for new in candidates]))

    def _afresh(self, subsets: np.ndarray) -> Iterator[np.ndarray]:
        S, test = self._covariance(self._everything), self.fold.test(self._everything)
        for batch in blocks(len(subsets), min(256, 4 * BATCH_CELLS // (len(test) * len(self._priors)))):
            held = (subsets[batch, :, None] == self._everything).any(axis=1).repeat(self._widths, axis=1)[:, :, None]
            # A column that is not held is left with the ridge alone and no share of B, so its weight is 0.
            weights = np.linalg.solve(S * (held & held.mT) + RIDGE * np.eye(len(S)), self._B * held)
            yield self._prediction(test, weights, self._B)

    def removing(self, subset: Subset, candidates: Sequence[int]) -> Iterator[np.ndarray]:
        whitening, test, B = self._whitened(subset)
        base = self._prediction(test, B, B)
        place = np.empty(len(self._B), np.intp)
        place[self._columns(subset)] = np.arange(len(B))
        for features in self._feature_blocks(candidates):
            W = whitening.T[place[self._columns(features)]]
            yield from self._changed(base, features, W, W @ test.T, W @ B, -1.0)

    def _changed(
        self, base: np.ndarray, features: np.ndarray, W: np.ndarray, test: np.ndarray, B: np.ndarray, sign: float
    ) -> Iterator[np.ndarray]:
        widths, own_starts, first = self._widths[features], self._own_starts[features], 0
        for batch in blocks(len(features), BATCH_CELLS // base.size):
            out = np.empty((batch.stop - batch.start, *base.shape))
            first = _change(base, widths[batch], self._own, own_starts[batch], first, W, test, B, sign, out)
            yield out

    def _whitened(self, subset: Subset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The matrix that turns the subset's S into the identity, and the test rows and B as it turns them."""
        whitening = np.linalg.inv(np.linalg.cholesky(_ridged(self._covariance(subset))))
        return whitening, (whitening @ self.fold.test(subset).T).T, whitening @ self._B[self._columns(subset)]

    def _prediction(self, test: np.ndarray, weights: np.ndarray, B: np.ndarray) -> np.ndarray:
        """For weights that are columns × outputs, or a stack of such."""
        predictions = np.tensordot(weights, test, axes=(-2, 1))
        predictions += self._offsets(weights, B)[..., None]
        return predictions

    def _offsets(self, weights: np.ndarray, B: np.ndarray) -> np.ndarray:
        return self._intercepts - (B * weights).sum(axis=-2) / 2 if self.fold.n_classes else self._intercepts

    def _covariance(self, features: Features, others: Features | None = None) -> np.ndarray:
        """The part of S between these features and others; by default, themselves."""
        left = self._columns(features)
        right = left if others is None else self._columns(others)
        if self._S is not None:
            return self._S[left[:, None], right]
        products = np.zeros((len(left), len(right)))
        for rows, X in self._row_blocks(features) if products.size else ():
            products += X.T @ (X if others is None else self.fold.columns(others, self.fold.split.train[rows]))
        return self._within(products, self._B[left], self._B[right])

    def _within(self, products: np.ndarray, left_means: np.ndarray, right_means: np.ndarray) -> np.ndarray:
        return products / len(self.fold.y_train) - (left_means * self._priors) @ right_means.T

    def _row_blocks(self, features: Features) -> Iterator[tuple[slice, np.ndarray]]:
        train = self.fold.split.train
        for rows in blocks(len(train), max(256, BLOCK_CELLS // len(self._columns(features)))):
            self.progress.check()
            yield rows, self.fold.columns(features, train[rows])

    def _feature_blocks(self, candidates: Sequence[int]) -> list[np.ndarray]:
        features = np.array(candidates, np.intp)
        cells = len(self.fold.split.test) * len(self._B) // len(self._widths)
        return [features[block] for block in blocks(len(features), max(8, BLOCK_CELLS // cells))]


def _ridged(matrix: np.ndarray) -> np.ndarray:
    matrix.flat[:: len(matrix) + 1] += RIDGE
    return matrix


@kernel(fastmath={"reassoc", "contract"})
def _change(
    base: np.ndarray,
    widths: np.ndarray,
    own: np.ndarray,
    own_starts: np.ndarray,
    first: int,
    W: np.ndarray,
    test: np.ndarray,
    B: np.ndarray,
    sign: float,
    out: np.ndarray,
) -> int:
    """Fill `out` with `base + sign * test.T @ inverse(D) @ B` for each candidate, and return the next one's `first`.

    A candidate owns its width's worth of rows of W, test and B, from `first`, and they are overwritten. To add it, D is
    its own square of S less W @ W.T; to remove it, D is W @ W.T.
    """
    outputs, rows = base.shape
    for c in range(len(widths)):
        width = widths[c]
        D = np.empty((width, width))
        for i in range(width):
            for j in range(i + 1):
                product = 0.0
                for h in range(W.shape[1]):
                    product += W[first + i, h] * W[first + j, h]
                D[i, j] = own[own_starts[c] + i * width + j] + RIDGE * (i == j) - product if sign > 0 else product
        for j in range(width):  # Gaussian elimination, one column at a time
            pivot, column = max(D[j, j], RIDGE), test[first + j]
            for k in range(outputs):
                weight = sign * B[first + j, k] / pivot
                shift = weight * B[first + j, k] / 2 if outputs > 1 else 0.0
                target = out[c, k]
                if j:
                    for row in range(rows):
                        target[row] += weight * column[row] - shift
                else:
                    for row in range(rows):
                        target[row] = base[k, row] + (weight * column[row] - shift)
            for i in range(j + 1, width):
                factor = D[i, j] / pivot
                for h in range(j + 1, i + 1):
                    D[i, h] -= factor * D[h, j]
                for k in range(outputs):
                    B[first + i, k] -= factor * B[first + j, k]
                for row in range(rows):
                    test[first + i, row] -= factor * column[row]
        first += width
    return first
