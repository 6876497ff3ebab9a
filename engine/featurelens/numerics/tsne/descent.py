"""Gradient descent with momentum and a gain for each coordinate."""

import math
from typing import NamedTuple, Self

import numpy as np

from featurelens.base.threads import kernel
from featurelens.numerics.tsne.start import START_SPREAD

MOMENTUM = 0.8
LONGEST_STEP = 5.0


class Descent(NamedTuple):
    """All that the next step depends on. A step makes new arrays, so earlier ones can be shown or kept.

    copies  each row's first exact copy. Copies move as one point, by the mean of their gradients.
    order   the order in which the objective adds up the rows, and so how its sums are rounded.
    """

    Y: np.ndarray
    velocity: np.ndarray
    gains: np.ndarray
    copies: np.ndarray
    order: np.ndarray

    @classmethod
    def at_rest(cls, Y: np.ndarray, copies: np.ndarray, order: np.ndarray) -> Self:
        return cls(Y[copies], np.zeros_like(Y), np.ones_like(Y), copies, order)

    def step(self, gradient: np.ndarray, rate: float) -> Self:
        """One step further. `gradient` is overwritten."""
        Y, velocity, gains = _step(self.Y, self.velocity, self.gains, self.copies, gradient, rate, START_SPREAD)
        return self._replace(Y=Y, velocity=velocity, gains=gains)


@kernel
def _step(
    Y: np.ndarray,
    velocity: np.ndarray,
    gains: np.ndarray,
    copies: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    least_spread: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    _average_copies(gradient, copies)
    moved, new_velocity, new_gains = np.empty_like(Y), velocity.copy(), gains.copy()
    _accelerate(new_velocity.reshape(-1), new_gains.reshape(-1), gradient.reshape(-1), rate)
    sum_x = sum_y = squares = 0.0
    for i in range(len(Y)):
        square = new_velocity[i, 0] ** 2 + new_velocity[i, 1] ** 2
        if square > LONGEST_STEP**2:
            for c in range(2):
                new_velocity[i, c] *= LONGEST_STEP / math.sqrt(square)
        x, y = Y[i, 0] + new_velocity[i, 0], Y[i, 1] + new_velocity[i, 1]
        moved[i, 0], moved[i, 1] = x, y
        sum_x, sum_y, squares = sum_x + x, sum_y + y, squares + x * x + y * y
    # Exaggeration shrinks a map without clusters until float32 holds nothing of it. At that size only its shape
    # matters to the forces, so it is kept centred, and no smaller than it began.
    mean_x, mean_y = sum_x / len(Y), sum_y / len(Y)
    zoom = max(least_spread / math.sqrt(max(squares / len(Y) - mean_x**2 - mean_y**2, 1e-20)), 1.0)
    for i in range(len(Y)):
        moved[i, 0], moved[i, 1] = (moved[i, 0] - mean_x) * zoom, (moved[i, 1] - mean_y) * zoom
        new_velocity[i, 0] *= zoom
        new_velocity[i, 1] *= zoom
    return moved, new_velocity, new_gains


@kernel
def _accelerate(velocity: np.ndarray, gains: np.ndarray, gradient: np.ndarray, rate: float) -> None:
    for i in range(len(velocity)):
        still_downhill = (gradient[i] > 0) != (velocity[i] > 0)
        gains[i] = gains[i] + 0.2 if still_downhill else 0.8 * gains[i] + 0.01
        velocity[i] = MOMENTUM * velocity[i] - rate * gains[i] * gradient[i]


@kernel
def _average_copies(gradient: np.ndarray, copies: np.ndarray) -> None:
    others = np.zeros(len(copies), np.int32)
    for i, first in enumerate(copies):
        if first != i:
            others[first] += 1
            for c in range(2):
                gradient[first, c] += (gradient[i, c] - gradient[first, c]) / (others[first] + 1)
    for i, first in enumerate(copies):
        if first != i:
            gradient[i, 0], gradient[i, 1] = gradient[first, 0], gradient[first, 1]
