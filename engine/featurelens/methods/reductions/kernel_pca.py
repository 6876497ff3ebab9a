"""Kernel principal component analysis."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.stoppable import stoppable
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Preparation
from featurelens.methods.reductions.shared.manifolds import LandmarkReduction, take_rows
from featurelens.methods.reductions.shared.maps import Embedding, Map
from featurelens.methods.reductions.shared.placers import KernelPlacer
from featurelens.methods.reductions.shared.projecting import points, width
from featurelens.numerics.decomposition import centred_eigenpairs, fix_signs
from featurelens.numerics.products import sum_of_squares
from featurelens.numerics.similarities import compare, likeness_to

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
        X, _, gamma = self._points(data, progress)
        notes: list[str] = []
        landmarks = self.choose_landmarks(np.arange(len(X)), notes)
        known, size = take_rows(X, landmarks, progress), len(landmarks)
        likeness = stoppable(lambda: likeness_to(known, self.kernel, gamma, self.degree), progress)
        learning = min(4 * size / (len(X) + 3 * size), 1)

        matrix = compare(likeness, known, size, progress.part(0, 0.4 * learning))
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
            placing = progress.part(learning, 1, "Placing the other rows")
            coordinates = compare(likeness, X, size, placing, weights=vectors / np.sqrt(values))
            coordinates -= coordinates[landmarks].mean(axis=0)
        figures = {} if self.kernel == "cosine" else {"gamma": gamma}
        return Embedding(coordinates=coordinates, figures=figures, notes=tuple(notes))

    def placer(self, data: Dataset, result: Map, progress: Progress) -> KernelPlacer:
        X, preparation, gamma = self._points(data, progress)
        landmarks = self.choose_landmarks(np.arange(len(X)), [])
        known = take_rows(X, landmarks, progress)
        # The landmarks' coordinates are the eigenvectors times the roots of their values. QR parts the two, and
        # clears each vector of the traces of those before it, which the kernel would magnify.
        vectors, roots = np.linalg.qr(result.coordinates[landmarks])
        weights = vectors / roots.diagonal()
        weights -= weights.mean(axis=0)
        likeness = stoppable(lambda: likeness_to(known, self.kernel, gamma, self.degree), progress)
        uncentred = compare(likeness, known, len(known), progress, weights)
        return KernelPlacer(
            preparation=preparation,
            kernel=self.kernel,
            gamma=gamma,
            degree=self.degree,
            shift=self._shift(preparation),
            known=known,
            weights=weights,
            offset=-uncentred.mean(axis=0),
        )

    def _points(self, data: Dataset, progress: Progress) -> tuple[np.ndarray, Preparation, float]:
        """The rows as the kernel compares them, their preparation, and gamma."""
        X, preparation = points(self, data, progress)
        X += self._shift(preparation)
        gamma = len(X) / sum_of_squares(X) if self.gamma is None else self.gamma
        return X, preparation, gamma

    def _shift(self, preparation: Preparation) -> np.ndarray:
        """All kernels but the RBF depend on where zero is, so data that is not standardised keeps its own."""
        if self.kernel == "rbf" or self.standardize:
            return np.zeros_like(preparation.centre)
        return preparation.centre


def _has_negative_eigenvalues(matrix: np.ndarray) -> bool:
    """Judged on some of the rows: if their matrix has one, so has the whole."""
    step = 1 + len(matrix) // _SIGN_SAMPLE
    sample = matrix[::step, ::step].astype(float)
    sample -= sample.mean(axis=0)
    values = np.linalg.eigvalsh(sample - sample.mean(axis=1, keepdims=True))
    return bool(values[0] < -1e-5 * values[-1])
