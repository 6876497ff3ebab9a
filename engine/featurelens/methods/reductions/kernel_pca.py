"""Kernel principal component analysis."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.stoppable import stoppable
from featurelens.base.threads import blocks, parallel_map
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.methods.reductions.shared.manifolds import LandmarkReduction, take_rows
from featurelens.methods.reductions.shared.maps import Embedding
from featurelens.methods.reductions.shared.projecting import points, width
from featurelens.numerics.decomposition import centred_eigenpairs, fix_signs, square_type
from featurelens.numerics.products import sum_of_squares

_SIGN_SAMPLE = 300


@dataclass(frozen=True, kw_only=True)
class KernelPca(LandmarkReduction):
    """PCA on a non-linear measure of how alike two rows are.

    It can pull apart groups that no straight cut separates, such as a ring around a core. The RBF kernel suits most
    data, and the cosine kernel suits profiles whose overall size does not matter. The map depends strongly on gamma: a
    small one gives ordinary PCA, and a large one sends a few rows far out and heaps up the rest.

    Paper: Schölkopf, Smola and Müller (1998). Nonlinear component analysis as a kernel eigenvalue problem. Neural
    Computation.
    """

    title = "Kernel PCA"
    position = 30

    kernel: Literal["rbf", "polynomial", "cosine", "sigmoid"] = setting("rbf", "Kernel", "How likeness is measured.")
    gamma: float | None = setting(
        None,
        "Gamma",
        "The larger, the narrower the kernel. By default it fits the spread of the data.",
        low=0,
        high=1e9,
    )
    degree: int = setting(3, "Degree", "The power of the polynomial kernel.", low=1, high=10, advanced=True)

    def estimate(self, data: Dataset) -> float:
        known, columns = min(data.n_rows, self.landmarks), width(self, data)
        per_pair = (1.2e-9 + 1e-11 * columns) * (1 if self.kernel == "rbf" else 3)
        return 0.005 + data.n_rows * (known * per_pair + 1.5e-8 * columns) + 3e-9 * known**2

    def run(self, data: Dataset, progress: Progress) -> Embedding:
        X, preparation = points(self, data, progress)
        if self.kernel != "rbf" and not self.standardize:
            X += preparation.centre  # these kernels depend on where zero is
        gamma = len(X) / sum_of_squares(X) if self.gamma is None else self.gamma
        notes: list[str] = []
        landmarks = self.choose_landmarks(np.arange(len(X)), notes)
        known, size = take_rows(X, landmarks, progress), len(landmarks)
        likeness = stoppable(lambda: (self._rbf if self.kernel == "rbf" else self._of_products)(known, gamma), progress)
        learning = min(4 * size / (len(X) + 3 * size), 1)

        matrix = _by_blocks(likeness, known, size, size, square_type(size), progress.part(0, 0.4 * learning))
        values, vectors = centred_eigenpairs(matrix, self.components, progress.part(0.4 * learning, learning))
        if not len(values):
            raise InputError("This kernel finds no differences between the rows; change gamma or the kernel.")
        if self.kernel == "sigmoid" and _has_negative_eigenvalues(matrix):
            notes.append("The sigmoid kernel has negative eigenvalues here; only positive components are shown.")
        if len(values) < self.components:
            notes.append(f"The kernel has only {count(len(values), 'positive component')}, not {self.components}.")

        fix_signs(vectors.T)
        coordinates = vectors * np.sqrt(values)
        if size < len(X):
            weights = (vectors / np.sqrt(values)).astype(matrix.dtype)
            part = progress.part(learning, 1, "Placing the other rows")
            coordinates = _by_blocks(lambda rows: likeness(rows) @ weights, X, size, len(values), float, part)
            coordinates -= coordinates[landmarks].mean(axis=0)
        figures = {} if self.kernel == "cosine" else {"gamma": gamma}
        return Embedding(coordinates=coordinates, figures=figures, notes=tuple(notes))

    def _rbf(self, known: np.ndarray, gamma: float) -> Callable[[np.ndarray], np.ndarray]:
        """A function that compares rows with the known ones. Two extra columns make the exponent a single product."""

        def extended(rows: np.ndarray) -> np.ndarray:
            """Each row as √(2 gamma) x, −gamma |x|², 1."""
            out: np.ndarray = np.ones((len(rows), rows.shape[1] + 2), square_type(len(known)), order="F")
            scaled = np.multiply(rows, np.sqrt(2 * gamma), out=out[:, :-2])
            out[:, -2] = -0.5 * np.einsum("ij,ij->i", scaled, scaled)
            return out

        columns = extended(known).T
        columns[[-2, -1]] = columns[[-1, -2]]
        # A wide kernel is close to 1 everywhere. Less that 1, which centring removes anyway, it keeps its digits.
        exponential = np.expm1 if -columns[-1].mean() < 0.01 else np.exp

        def likeness(rows: np.ndarray) -> np.ndarray:
            exponents = extended(rows) @ columns
            # Rounding could push an exponent above zero, and vanishingly small numbers are slow to multiply.
            return exponential(np.clip(exponents, -50, 0, out=exponents), out=exponents)

        return likeness

    def _of_products(self, known: np.ndarray, gamma: float) -> Callable[[np.ndarray], np.ndarray]:
        """The same for the kernels that are functions of the inner product."""

        def scaled(rows: np.ndarray) -> np.ndarray:
            rows = rows.astype(float)
            if self.kernel != "cosine":
                return rows * np.sqrt(gamma)
            return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)

        columns = scaled(known).T

        def kernel(rows: np.ndarray) -> np.ndarray:
            products = scaled(rows) @ columns
            if self.kernel == "cosine":
                return products
            products += 1
            if self.kernel == "sigmoid":
                return np.tanh(products, out=products)
            if np.abs(products).max() > 1e30 ** (1 / self.degree):
                raise InputError("The polynomial kernel overflows; lower gamma or the degree, or standardise.")
            return reduce(np.multiply, [products] * self.degree)  # many times faster than a power

        first = kernel(known[:1])

        def likeness(rows: np.ndarray) -> np.ndarray:
            # Centring would remove these offsets anyway; removed now, they do not use up single precision's digits.
            values = kernel(rows) - first
            values -= values[:, :1].copy()
            return values

        return likeness


def _by_blocks(
    function: Callable[[np.ndarray], np.ndarray], X: np.ndarray, known: int, width: int, dtype: type, progress: Progress
) -> np.ndarray:
    """`function` of the rows, in blocks whose comparisons with the known rows fit the cache."""
    out: np.ndarray = np.empty((len(X), width), dtype)
    parts = blocks(len(X), max(min(400_000, 500_000_000 // X.shape[1]) // known, 32))
    finished = itertools.count(1)

    def fill(rows: slice) -> None:
        out[rows] = function(X[rows])
        progress.report(next(finished) / len(parts), "Comparing rows")

    parallel_map(fill, parts)
    return out


def _has_negative_eigenvalues(matrix: np.ndarray) -> bool:
    """Judged on some of the rows: if their matrix has one, so has the whole."""
    step = 1 + len(matrix) // _SIGN_SAMPLE
    sample = matrix[::step, ::step].astype(float)
    sample -= sample.mean(axis=0)
    values = np.linalg.eigvalsh(sample - sample.mean(axis=1, keepdims=True))
    return bool(values[0] < -1e-5 * values[-1])
