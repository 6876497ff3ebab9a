"""Drawn portraits of nobody."""

import numpy as np


def synthetic_faces() -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    y, x = np.mgrid[-1:1:80j, -1:1:64j]
    widths = np.repeat(random.uniform(0.5, 0.8, 40), 8)
    return np.array([np.exp(-((x / w) ** 2 + y**2) ** 2) * (0.7 + 0.2 * x * random.uniform(-1, 1)) for w in widths]), np.repeat(np.arange(40), 8)
