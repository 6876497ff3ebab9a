"""P: how strongly each pair of neighbouring rows belongs together."""

import math

import numpy as np
from scipy.sparse import csr_array

from featurelens.base.progress import Progress
from featurelens.base.stoppable import stoppable
from featurelens.base.threads import blocks, kernel, parallel_map
from featurelens.numerics.neighbors import nearest

NEGLIGIBLE = 1e-12


def neighbors_needed(rows: int, perplexity: float) -> int:
    """Beyond three times the perplexity, a Gaussian leaves next to nothing."""
    return min(rows - 1, int(3 * perplexity))


def joint_probabilities(X: np.ndarray, perplexity: float, progress: Progress) -> csr_array:
    """Symmetric float32 probabilities that sum to 1, from a Gaussian about each row that has this perplexity."""
    conditional = _conditional_probabilities(X, perplexity, progress)
    joint = stoppable(lambda: conditional + conditional.T, progress)
    joint.data /= 2 * len(X)
    return joint


def _conditional_probabilities(X: np.ndarray, perplexity: float, progress: Progress) -> csr_array:
    k = neighbors_needed(len(X), perplexity)
    indices, distances = nearest(X, k, progress)
    values = np.empty(distances.shape, np.float32)

    def calibrate(rows: slice) -> None:
        progress.check()
        _calibrate(distances[rows], math.log(perplexity), values[rows])

    parallel_map(calibrate, blocks(len(X), 50_000 // k))
    starts = np.arange(0, values.size + 1, k, dtype=np.int32)
    return csr_array((values.ravel(), indices.astype(np.int32).ravel(), starts), shape=(len(X), len(X)))


@kernel
def _calibrate(distances: np.ndarray, entropy: float, out: np.ndarray) -> None:
    """Find each row's precision by Newton's method on its logarithm, kept inside a bracket."""
    k = distances.shape[1]
    gaps, weights = np.empty(k), np.empty(k)
    for i in range(len(distances)):
        unit = distances[i, k // 3] or distances[i, -1] or 1.0
        for j in range(k):
            gaps[j] = (distances[i, j] / unit) ** 2 - (distances[i, 0] / unit) ** 2
        guess, low, high = math.log(3 / (gaps[k // 3] or 1.0)), -np.inf, np.inf
        total = 1.0
        for _ in range(100):
            precision = math.exp(guess)
            total = first = second = 0.0
            for j in range(k):
                energy = min(precision * gaps[j], 100.0)
                weights[j] = math.exp(-energy)
                total += weights[j]
                first += weights[j] * energy
                second += weights[j] * energy**2
            excess = math.log(total) + first / total - entropy
            slope = max(second / total - (first / total) ** 2, 0.0)
            # More neighbours may tie for first place than the perplexity allows. They then share everything.
            if abs(excess) < 1e-6 or (excess > 0 and first < NEGLIGIBLE and precision * gaps[-1] > 1) or not gaps[-1]:
                break
            low, high = (guess, high) if excess > 0 else (low, guess)
            guess += min(max(excess / slope, -2.0), 2.0)
            if not low < guess < high:
                guess = (low + high) / 2
        for j in range(k):
            out[i, j] = weights[j] / total if weights[j] > NEGLIGIBLE else 0.0
