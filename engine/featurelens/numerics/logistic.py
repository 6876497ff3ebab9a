"""Logistic regression with a unit ridge penalty, solved to its optimum for data of any shape.

The arrays are those of `logistic_kernels`. A light problem is solved in one compiled call; a heavy one is driven from
here, pass by pass, so that it can be stopped.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf, dtrtri

from featurelens.base.threads import CORES, blocks, parallel_map
from featurelens.numerics import logistic_kernels as kernels

TOLERANCE = 3e-9  # of the Newton decrement, per row: a held-out loss is the less sensitive the more rows there are
ROUGH_GOAL = 0.05  # of the summed loss, in which a useless weight gains about 0.5
TASK_ROWS = 65_536
COPIED_CELLS = 250_000  # at a time, since copying holds the GIL
FITS_CELLS = 2_000_000
LIGHT = 3e8  # multiply-adds that may go by without a check for Stop
TINY = 2e5  # a pass of fewer multiply-adds costs less than driving it from Python
RENEWAL = 0.9
DAMPED_PASSES = 100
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
            self._descend(used, weights.reshape(-1))

    def solve_damped(self, used: np.ndarray, weights: np.ndarray) -> None:
        """The same, for small columns. The penalty then damps so much that passes can cost less than any Hessian."""
        n, columns = len(self.y), len(used)
        in_row_space = n**2 * columns + self.outputs * n**3
        if self._is_wide(columns) and in_row_space > DAMPED_PASSES * pass_cost(n, columns, self.outputs):
            diagonal, chances = np.empty((weights.size, 1, 1)), np.empty((self.outputs, n))
            self._descend_in_passes(used, weights.reshape(-1), diagonal, True, chances, self._goal)
        else:
            self.solve(used, weights)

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
                loss = self._descend_in_passes(used, weights[:end].reshape(-1), root, fresh, basis, self._goal)
                held = end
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
        loss, _ = self._evaluate(used, weights.reshape(-1), chances)
        self._refresh(used, chances, root)
        return Parent(weights.reshape(-1), loss, chances, root)

    def candidates(
        self,
        used: np.ndarray,
        parent: Parent,
        firsts: np.ndarray,
        counts: np.ndarray,
        found: np.ndarray | None = None,
        roughly: bool = False,
    ) -> Iterator[np.ndarray]:
        """Batches of predictions, each with `counts` columns from `firsts` added to the parent or removed from it.

        Each row of `found`, if given, receives a candidate's weights.
        """
        kept = np.empty((len(firsts), 0)) if found is None else found  # a kernel takes one type of argument
        table, n, (weights, _, chances, root) = self.table, len(self.y), parent
        columns, goal = len(used) + int(counts.max()), ROUGH_GOAL if roughly else self._goal
        cost, patience = self._costs(columns, len(root))
        shape = (self.classes, table.shape[1] - n)

        def fit_heavy(batch: slice) -> np.ndarray:
            c, size = batch.start, columns * self.outputs // len(root)
            new_root, room = np.empty((len(root), size, size)), self._room(size)
            new_used, start = kernels.branch(table, used, weights, chances, root, firsts[c], counts[c], new_root, room)
            self._descend_in_passes(new_used, start, new_root, False, np.empty_like(chances), goal)
            kept[c, : len(start)] = start[: kept.shape[1]]
            return self.predict(new_used, start)[None]

        def fit_light(batch: slice) -> np.ndarray:
            self.check()
            out = np.zeros((batch.stop - batch.start, *shape))
            moves = firsts[batch], counts[batch]
            kernels.predict_candidates(table, self.y, used, *parent, *moves, patience, goal, kept[batch], out)
            return out

        batches = blocks(len(firsts), min(int(LIGHT / cost), 200_000 // (shape[0] * shape[1])))
        # The folds already occupy about five cores, and each fit in hand has its own probabilities and root.
        together = min(-(-CORES // 4), FITS_CELLS // (chances.size + root.size))
        for wave in blocks(len(batches), together):
            yield from parallel_map(fit_heavy if cost > LIGHT else fit_light, batches[wave])

    @property
    def _goal(self) -> float:
        return (TOLERANCE * len(self.y)) ** 2

    def _evaluate(self, used: np.ndarray, weights: np.ndarray, chances: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalised loss and its gradient. The probabilities are stored."""
        if len(self.y) <= TASK_ROWS:  # sharing out would cost more than a small pass
            gradient = np.empty(len(weights))
            return kernels.evaluate(self.table, self.y, used, weights, chances, gradient, 0, self._room()), gradient
        parts = blocks(len(self.y), TASK_ROWS)
        gradients = np.empty((len(parts), len(weights)))

        def evaluate(part: int) -> float:
            y, first_row = self.y[: parts[part].stop], parts[part].start
            return kernels.evaluate(self.table, y, used, weights, chances, gradients[part], first_row, self._room())

        return sum(parallel_map(evaluate, range(len(parts)))), gradients.sum(axis=0)

    def _room(self, size: int = 0) -> np.ndarray:
        return kernels.new_room(self.outputs, size)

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
        # With a block for each class, what L-BFGS has learned of how they pull together is worth more than a new root.
        least = 8 if n_blocks == 1 else 20
        return 12 * one_pass + root, least + min(int(root / one_pass / 2), 30)

    def _descend(self, used: np.ndarray, weights: np.ndarray) -> None:
        """Move the weights to the optimum."""
        chances, root = np.empty((self.outputs, len(self.y))), self._empty_root(len(used), 1)
        cost, patience = self._costs(len(used), len(root))
        if cost >= LIGHT / 4 or len(root) > self.outputs:
            self._descend_in_passes(used, weights, root, True, chances, self._goal)
            return
        loss, _ = self._evaluate(used, weights, chances)
        self._refresh(used, chances, root)
        # As a candidate that changes no column and predicts no row, which spares compiling the solver a second time.
        start, no_change = Parent(weights, loss, chances, root), np.zeros(1, np.intp)
        found, no_rows = weights[None], np.empty((1, self.classes, 0))
        kernels.predict_candidates(
            self.table, self.y, used, *start, no_change, no_change, patience, self._goal, found, no_rows
        )

    def _descend_in_passes(
        self, used: np.ndarray, weights: np.ndarray, root: np.ndarray, fresh: bool, basis: np.ndarray, goal: float
    ) -> float:
        """The same, driven from here, and it returns the loss.

        A `fresh` root has yet to be filled. `basis` gets the probabilities at which the root is made.
        """
        _, patience = self._costs(len(used), len(root))
        chances, memory = np.empty_like(basis), kernels.new_memory(len(weights), goal)
        for _ in range(kernels.MAX_PASSES):
            self.check()
            loss, gradient = self._evaluate(used, weights, chances)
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
        """Give the root its rows for the columns from `used[first]` on, by the Hessian at these probabilities."""
        n, width = len(self.y), self.outputs // len(root)
        if n * root.size < LIGHT and n <= TASK_ROWS:
            kernels.hessian_rows(self.table, used, first, chances, root, 0, n, self._room())
            kernels.factor(root, first, len(used), self.outputs, self._room(root.shape[2]))
            return
        stretches = blocks(n, TASK_ROWS if root.size < TASK_ROWS else n)
        hessians = [root, *(np.empty_like(root) for _ in stretches[1:])]
        cost = _root_cost(stretches[0].stop, len(used), self.outputs, len(root) == 1)

        def add_up(start: int, stop: int, stretch: int) -> None:
            self.check()
            rows, hessian = stretches[stretch], hessians[stretch]
            kernels.hessian_rows(self.table, used[:stop], start, chances, hessian, rows.start, rows.stop, self._room())

        for part in blocks(len(used) - first, int(len(used) * LIGHT / cost)):
            start, stop = first + part.start, first + part.stop
            parallel_map(partial(add_up, start, stop), range(len(stretches)))
            for hessian in hessians[1:]:
                root[:, start * width : stop * width] += hessian[:, start * width : stop * width]
            kernels.factor(root, start, stop, self.outputs, self._room(root.shape[2]))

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
        parts = blocks(len(used) - 1, int(min(LIGHT / n, COPIED_CELLS) / n) + 100)
        columns, slopes = used[1:], weights[1:]
        gram, margins = np.zeros((n, n)), np.zeros((n, self.outputs))
        for part in parts:
            self.check()
            X = self.table[columns[part], :n]
            gram += X.T @ X
            margins += X.T @ slopes[part]
        # Pivoting picks rows that span the rest, and gives each row's coordinates in their orthonormal basis.
        factor, pivots, rank, _ = dpstrf(gram, tol=1e-12 * gram.diagonal().max())
        spanning, coordinates = pivots[:rank] - 1, np.triu(factor[:rank])
        triangle, table = coordinates[:, :rank], np.ones((1 + rank, n))
        table[1:, pivots - 1] = coordinates
        start = solve_triangular(triangle, margins[spanning], trans="T", check_finite=False)
        reduced = np.ascontiguousarray(np.vstack([weights[:1], start]))
        Problem(table, self.y, self.classes, self.check).solve(np.arange(len(reduced)), reduced)
        weights[0], dual = reduced[0], np.zeros_like(margins)
        dual[spanning] = solve_triangular(triangle, reduced[1:], check_finite=False)
        for part in parts:
            slopes[part] = self.table[columns[part], :n] @ dual
