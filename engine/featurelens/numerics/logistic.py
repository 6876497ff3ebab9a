"""Logistic regression with a unit ridge penalty, solved to its optimum for data of any shape.

The arrays are those of `logistic_kernels`. A light problem is solved in one compiled call; a heavy one is driven from
here, pass by pass, so that it can be stopped.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from featurelens.base.threads import blocks
from featurelens.numerics import logistic_kernels as kernels

LIGHT = 3e8  # multiply-adds that may go by without a check for Stop
TINY = 2e5  # a pass of fewer multiply-adds costs less than driving it from Python
RENEWAL = 0.9
MAX_SIDE = 1500  # beyond this, a square matrix of the columns or rows costs more than it saves
ROUGH_FROM = 100  # columns
MAX_ROOT = 8_000_000  # numbers


def pass_cost(rows: int, columns: float, outputs: int) -> float:
    """One evaluation and step, in multiply-adds."""
    return (rows + 100) * outputs * (2 * columns + 30)


def has_root(columns: int, outputs: int) -> bool:
    """Whether a model can be a `Parent`. A larger one is preconditioned by its Hessian's diagonal alone."""
    return columns <= MAX_SIDE and outputs * columns**2 <= MAX_ROOT


def _root_cost(rows: int, columns: int, outputs: int, coupled: bool) -> float:
    width = outputs if coupled else 1
    return rows * outputs * (width + 1) * columns * (columns + 10) / 4 + outputs * width**2 * columns**3 / 2


def _couples(rows: int, columns: int, outputs: int, fits: int) -> bool:
    """Whether the whole Hessian, shared by this many fits, is worth more than a block per class."""
    one_pass = pass_cost(rows, columns, outputs)
    affordable = _root_cost(rows, columns, outputs, True) < 30 * fits * one_pass
    return affordable and outputs * (columns * outputs) ** 2 < 30 * one_pass and outputs <= 16


class Parent(NamedTuple):
    weights: np.ndarray
    loss: float
    chances: np.ndarray
    root: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    table: np.ndarray
    y: np.ndarray
    classes: int
    check: Callable[[], None]

    @property
    def outputs(self) -> int:
        return 1 if self.classes == 2 else self.classes

    def solve(self, used: np.ndarray, weights: np.ndarray) -> None:
        """Move the weights, columns × outputs, to the optimum."""
        if self._is_wide(len(used)):
            self._solve_in_row_space(used, weights)
        else:
            self._descend(used, weights.reshape(-1), self._empty_root(len(used), 1), fresh=True)

    def nested(self, ends: Sequence[int]) -> Iterator[np.ndarray]:
        """The weights of models that hold ever more of the table's first columns.

        Each starts from the one before, and adds to its root for as long as the loss has not fallen far.
        """
        n, outputs = len(self.y), self.outputs
        weights, root, held = np.zeros((ends[-1], outputs)), np.empty((0, 0, 0)), 0
        basis, loss, renewal = np.empty((outputs, n)), 0.0, np.inf
        for end in ends:
            used = np.arange(end)
            if self._is_wide(end) or not has_root(end, outputs) or pass_cost(n, end, outputs) < TINY:
                self.solve(used, weights[:end])
            else:
                old, root = root, self._empty_root(end, 1)
                fresh = loss < renewal or len(old) != len(root) or end > 1.3 * held
                if not fresh:
                    root[:, : old.shape[1], : old.shape[1]] = old
                    self._extend(used, held, basis, root)
                loss, held = self._descend_in_passes(used, weights[:end].reshape(-1), root, fresh, basis), end
                renewal = RENEWAL * loss if fresh else renewal
            yield weights[:end]

    def predict(self, used: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Classes × test rows."""
        out = np.zeros((self.classes, self.table.shape[1] - len(self.y)))
        kernels.predict(self.table, len(self.y), used, weights.reshape(-1), out)
        return out

    def parent(self, used: np.ndarray, weights: np.ndarray, candidates: int) -> Parent:
        """What about this many candidates need from a model whose weights are at the optimum."""
        chances, root = np.empty((self.outputs, len(self.y))), self._empty_root(len(used), candidates)
        loss = kernels.evaluate(self.table, self.y, used, weights.reshape(-1), chances, np.empty(weights.size))
        self._refresh(used, chances, root)
        return Parent(weights.reshape(-1), loss, chances, root)

    def candidates(
        self, used: np.ndarray, parent: Parent, firsts: np.ndarray, counts: np.ndarray, found: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Batches of predictions, each with `counts` columns from `firsts` added to the parent or removed from it.

        Each row of `found`, if given, receives a candidate's weights.
        """
        found = np.empty((len(firsts), 0)) if found is None else found  # a kernel takes one type of argument
        table, n, (weights, _, chances, root) = self.table, len(self.y), parent
        columns = len(used) + int(counts.max())
        cost, patience = self._costs(columns, len(root))
        if cost > LIGHT:
            size = columns * self.outputs // len(root)
            for first, count, kept in zip(firsts, counts, found, strict=True):
                new_root = np.empty((len(root), size, size))
                new_used, start = kernels.branch(table, used, weights, chances, root, first, count, new_root)
                self._descend(new_used, start, new_root, fresh=False)
                kept[: len(start)] = start[: len(kept)]
                yield self.predict(new_used, start)[None]
            return
        shape = (self.classes, table.shape[1] - n)
        for batch in blocks(len(firsts), min(int(LIGHT / cost), 200_000 // (shape[0] * shape[1]))):
            self.check()
            out = np.zeros((batch.stop - batch.start, *shape))
            moves = firsts[batch], counts[batch]
            kernels.predict_candidates(table, self.y, used, *parent, *moves, patience, found[batch], out)
            yield out

    def _is_wide(self, columns: int) -> bool:
        return columns > 1.2 * len(self.y) + 1 and len(self.y) <= MAX_SIDE

    def _empty_root(self, columns: int, fits: int) -> np.ndarray:
        outputs = self.outputs
        if not has_root(columns, outputs):
            return np.empty((columns * outputs, 1, 1))
        if _couples(len(self.y), columns, outputs, fits):
            return np.empty((1, columns * outputs, columns * outputs))
        return np.empty((outputs, columns, columns))

    def _costs(self, columns: int, n_blocks: int) -> tuple[float, int]:
        """The work of a slow fit, and the steps after which a new root is due: about as many as it costs."""
        one_pass = pass_cost(len(self.y), columns, self.outputs)
        if n_blocks > self.outputs:
            return 100 * one_pass, 60
        root = _root_cost(len(self.y), columns, self.outputs, n_blocks == 1)
        return 12 * one_pass + root, 8 + min(
            int(root / one_pass / 2), 30 if n_blocks == 1 or columns > ROUGH_FROM else 12
        )

    def _descend(self, used: np.ndarray, weights: np.ndarray, root: np.ndarray, fresh: bool) -> None:
        """Move the weights to the optimum. A `fresh` root has yet to be filled."""
        cost, patience = self._costs(len(used), len(root))
        chances, gradient = np.empty((self.outputs, len(self.y))), np.empty(len(weights))
        if cost >= LIGHT / 4 or len(root) > self.outputs:
            self._descend_in_passes(used, weights, root, fresh, chances)
            return
        loss = kernels.evaluate(self.table, self.y, used, weights, chances, gradient)
        if fresh:
            self._refresh(used, chances, root)
        memory = kernels.new_memory(len(weights))
        kernels.descend(self.table, self.y, used, weights, loss, gradient, chances, root, memory, patience)

    def _descend_in_passes(
        self, used: np.ndarray, weights: np.ndarray, root: np.ndarray, fresh: bool, basis: np.ndarray
    ) -> float:
        """The same, driven from here. Returns the loss; `basis` gets the probabilities at which the root is made."""
        _, patience = self._costs(len(used), len(root))
        chances, gradient, memory = np.empty_like(basis), np.empty(len(weights)), kernels.new_memory(len(weights))
        for _ in range(kernels.MAX_PASSES):
            self.check()
            loss = kernels.evaluate(self.table, self.y, used, weights, chances, gradient)
            if fresh or kernels.forget_if_stale(memory, loss, patience):
                basis[:], fresh = chances, False
                self._refresh(used, chances, root)
            if kernels.advance(weights, loss, gradient, root, memory, self.outputs, len(self.y)):
                break
        return loss

    def _refresh(self, used: np.ndarray, chances: np.ndarray, root: np.ndarray) -> None:
        """Make the root anew. It only sets the pace of a descent, so it may be rough where that is much quicker."""
        columns = len(used)
        if len(root) > self.outputs:
            self._diagonal_root(used, chances * (1 - chances), root.reshape(columns, -1))
        elif len(root) == self.outputs and columns > ROUGH_FROM:
            self._rough_root(used, chances * (1 - chances), root[:, :columns, :columns])
        else:
            self._extend(used, 0, chances, root)

    def _extend(self, used: np.ndarray, first: int, chances: np.ndarray, root: np.ndarray) -> None:
        cost = _root_cost(len(self.y), len(used), self.outputs, len(root) == 1)
        for part in blocks(len(used) - first, int(len(used) * LIGHT / cost)):
            self.check()
            kernels.extend(self.table, used[: first + part.stop], first + part.start, chances, root)

    def _diagonal_root(self, used: np.ndarray, variances: np.ndarray, root: np.ndarray) -> None:
        for part in blocks(len(used), 1_000_000 // len(self.y)):
            self.check()
            root[part] = (self.table[used[part], : len(self.y)] ** 2 @ variances.T + 1) ** -0.5
        root[0] = (variances.sum(axis=1) + kernels.INTERCEPT_RIDGE) ** -0.5

    def _rough_root(self, used: np.ndarray, variances: np.ndarray, root: np.ndarray) -> None:
        """In single precision, and for each class without the many rows that it is sure about."""
        root[:] = 0
        for rows in blocks(len(self.y), min(int(3 * LIGHT / len(used) ** 2), 4000) + 100):
            X = np.ascontiguousarray(self.table[used, rows].T, np.float32)
            lengths = np.einsum("ij,ij->i", X, X)
            for hessian, variance in zip(root, variances[:, rows], strict=True):
                self.check()
                unsure = variance * lengths >= 0.03 * (variance @ lengths) / len(X)
                weighted = X[unsure] * np.sqrt(variance[unsure, None], dtype=np.float32)
                hessian += weighted.T @ weighted
        ridge = np.append(kernels.INTERCEPT_RIDGE, np.ones(len(used) - 1))
        for hessian in root:
            self.check()
            np.fill_diagonal(hessian, hessian.diagonal() * (1 + 1e-4) + ridge)  # the excess outweighs rounding
            hessian[:] = dtrtri(np.linalg.cholesky(hessian).T)[0].T

    def _solve_in_row_space(self, used: np.ndarray, weights: np.ndarray) -> None:
        """The optimum lies in the span of the rows, and the penalty is the same in any orthonormal basis of it."""
        n = len(self.y)
        parts = blocks(len(used) - 1, int(LIGHT / n**2) + 100)
        columns, slopes = used[1:], weights[1:]
        gram, margins = np.zeros((n, n)), np.zeros((n, self.outputs))
        for part in parts:
            self.check()
            X = self.table[columns[part], :n]
            gram += X.T @ X
            margins += X.T @ slopes[part]
        values, vectors = np.linalg.eigh(gram)
        real = values > 1e-12 * values[-1]
        lengths, axes = np.sqrt(values[real])[:, None], vectors.T[real]
        reduced = np.vstack([weights[:1], axes @ margins / lengths])
        table = np.ascontiguousarray(np.vstack([np.ones(n), axes * lengths]))
        inner = Problem(table, self.y, self.classes, self.check)
        inner.solve(np.arange(len(reduced)), reduced)
        weights[0], dual = reduced[0], axes.T @ (reduced[1:] / lengths)
        for part in parts:
            slopes[part] = self.table[columns[part], :n] @ dual
