"""Where the points begin: in a cloud so small that the first forces do not depend on its size."""

import numpy as np

START_SPREAD = 1e-4


def random_start(rows: int, seed: int) -> np.ndarray:
    return START_SPREAD * np.random.default_rng(seed).standard_normal((rows, 2), np.float32)


def pca_start(scores: np.ndarray, seed: int) -> np.ndarray:
    """The first two principal components, shrunk. A little noise frees points that coincide or lie on a line."""
    start = 0.01 * random_start(len(scores), seed)
    leading = scores[:, :2] / np.abs(scores[:, 0]).max()
    start[:, : leading.shape[1]] += leading * (START_SPREAD / leading[:, 0].std())
    return start
