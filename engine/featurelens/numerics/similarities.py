"""The kernels of kernel PCA: how alike rows are to some known rows, up to offsets that centring removes."""

import itertools
from collections.abc import Callable
from functools import reduce

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, parallel_map
from featurelens.numerics.decomposition import square_type

Likeness = Callable[[np.ndarray], np.ndarray]  # from rows × columns to rows × known rows


def likeness_to(known: np.ndarray, kernel: str, gamma: float, degree: int) -> Likeness:
    return _rbf(known, gamma) if kernel == "rbf" else _of_products(known, kernel, gamma, degree)


def compare(
    likeness: Likeness, X: np.ndarray, known: int, progress: Progress, weights: np.ndarray | None = None
) -> np.ndarray:
    """The likeness of X to so many known rows or, with `weights`, its product with those. Blocks fit the cache."""
    out: np.ndarray
    if weights is None:
        out = np.empty((len(X), known), square_type(known))
    else:
        out = np.empty((len(X), weights.shape[1]))
        weights = weights.astype(square_type(known))
    parts = blocks(len(X), max(min(400_000, 500_000_000 // X.shape[1]) // known, 32))
    finished = itertools.count(1)

    def fill(rows: slice) -> None:
        values = likeness(X[rows])
        out[rows] = values if weights is None else values @ weights
        progress.report(next(finished) / len(parts), "Comparing rows")

    parallel_map(fill, parts)
    return out


def _rbf(known: np.ndarray, gamma: float) -> Likeness:
    """Two extra columns make the exponent a single product."""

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


def _of_products(known: np.ndarray, kernel: str, gamma: float, degree: int) -> Likeness:
    """The kernels that are functions of the inner product."""

    def scaled(rows: np.ndarray) -> np.ndarray:
        rows = rows.astype(float)
        if kernel != "cosine":
            return rows * np.sqrt(gamma)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)

    columns = scaled(known).T

    def plain(rows: np.ndarray) -> np.ndarray:
        products = scaled(rows) @ columns
        if kernel == "cosine":
            return products
        products += 1
        if kernel == "sigmoid":
            return np.tanh(products, out=products)
        if np.abs(products).max() > 1e30 ** (1 / degree):
            raise InputError("The polynomial kernel overflows; lower gamma or the degree, or standardise.")
        return reduce(np.multiply, [products] * degree)  # many times faster than a power

    first = plain(known[:1])

    def likeness(rows: np.ndarray) -> np.ndarray:
        # Centring would remove these offsets anyway; removed now, they do not use up single precision's digits.
        values = plain(rows) - first
        values -= values[:, :1].copy()
        return values

    return likeness
