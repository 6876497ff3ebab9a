"""A small autoencoder in single precision, trained by Adam on squared error.

Its layers are input → wide → narrow → code → narrow → wide → output. The code and the output are linear, and the rest
are leaky rectifiers. A layer's weights and biases are one matrix, whose last row is the biases.
"""

import itertools

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.threads import blocks, kernel, parallel_map

CODE, OUTPUT = 3, 6  # how many layers lead there
LEAK = np.float32(0.1)
_WORK_PER_CHECK = 200_000_000  # weights × rows

Layers = tuple[np.ndarray, ...]


class Network:
    def __init__(self, sizes: tuple[int, ...], rng: np.random.Generator) -> None:
        """`sizes` are the units of the input, the wide and narrow layers, and the code."""
        shapes = [(inputs + 1, outputs) for inputs, outputs in itertools.pairwise(sizes + sizes[-2::-1])]
        self.layers = tuple(rng.standard_normal(shape, np.float32) for shape in shapes)
        for layer in self.layers:
            layer *= np.sqrt(1 / len(layer))
            layer[-1] = 0
        self._means, self._squares = (tuple(np.zeros(shape, np.float32) for shape in shapes) for _ in range(2))
        self._steps = 0

    def train(self, X: np.ndarray, rows: np.ndarray, batch: int, rate: float, progress: Progress) -> float:
        """One pass over these rows of a row-major X. Returns the mean squared error met on the way."""
        total = 0.0
        for part in blocks(len(rows), batch * max(_rows_per_check(self.layers) // batch, 1)):
            progress.report(part.start / len(rows), "Training")
            total += _train(self.layers, self._means, self._squares, X, rows[part], batch, rate, self._steps)
            self._steps += len(blocks(part.stop - part.start, batch))
        return total / (len(rows) * X.shape[1])

    def frozen(self) -> Layers:
        """A copy of the layers, which further training leaves as it is."""
        return tuple(layer.copy() for layer in self.layers)


def forward(layers: Layers, X: np.ndarray, depth: int, progress: Progress) -> np.ndarray:
    """The `CODE` or the `OUTPUT` for the rows of a row-major X."""

    def through(rows: slice) -> np.ndarray:
        progress.check()
        return _forward(layers, X[rows], depth)[-1]

    return np.concatenate(parallel_map(through, blocks(len(X), min(max(_rows_per_check(layers), 32), 1000))))


def _rows_per_check(layers: Layers) -> int:
    return _WORK_PER_CHECK // sum(layer.size for layer in layers)


@kernel(fastmath=True)
def _forward(layers: tuple, inputs: np.ndarray, depth: int) -> list[np.ndarray]:
    """The inputs, and what each layer makes of them."""
    values = [inputs]
    for position in range(depth):
        layer = layers[position]
        out = np.dot(values[-1], layer[: len(layer) - 1])
        leak = LEAK if (position + 1) % CODE else np.float32(1)
        biases = layer[len(layer) - 1]
        for i in range(out.shape[0]):
            for j in range(out.shape[1]):
                value = out[i, j] + biases[j]
                out[i, j] = max(value, leak * value)
        values.append(out)
    return values


@kernel(fastmath=True)
def _train(
    layers: tuple, means: tuple, squares: tuple, X: np.ndarray, rows: np.ndarray, batch: int, rate: float, steps: int
) -> float:
    """A step for each batch of the rows, after `steps` earlier ones. Returns the sum of squared errors."""
    total = 0.0
    for start in range(0, len(rows), batch):
        inputs = np.empty((min(batch, len(rows) - start), X.shape[1]), np.float32)
        for i in range(len(inputs)):
            row = X[rows[start + i]]
            for j in range(len(row)):
                inputs[i, j] = row[j]
        values = _forward(layers, inputs, len(layers))
        errors = values[-1]
        for i in range(errors.shape[0]):
            squared = np.float32(0)
            for j in range(errors.shape[1]):
                errors[i, j] -= inputs[i, j]
                squared += errors[i, j] * errors[i, j]
            total += float(squared)

        steps += 1
        step = rate * np.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
        for position in range(len(layers) - 1, -1, -1):
            layer, below = layers[position], values[position]
            gradient = _gradient(below, errors)
            if position:
                errors = np.dot(errors, layer[: len(layer) - 1].T)
                leak = LEAK if position % CODE else np.float32(1)
                for i in range(errors.shape[0]):
                    for j in range(errors.shape[1]):
                        errors[i, j] *= np.float32(1) if below[i, j] > 0 else leak
            # Adam moves every weight about equally far, so a unit with thousands of inputs needs shorter steps.
            _adam(layer, gradient, means[position], squares[position], np.float32(step * min(1, 200 / len(layer))))
    return total


@kernel(fastmath=True)
def _gradient(inputs: np.ndarray, errors: np.ndarray) -> np.ndarray:
    gradient = np.empty((inputs.shape[1] + 1, errors.shape[1]), np.float32)
    np.dot(inputs.T, errors, gradient[: inputs.shape[1]])
    biases = gradient[inputs.shape[1]]
    biases[:] = 0
    for i in range(errors.shape[0]):
        for j in range(errors.shape[1]):
            biases[j] += errors[i, j]
    return gradient


@kernel(fastmath=True)
def _adam(layer: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, step: float) -> None:
    for i in range(layer.shape[0]):
        for j in range(layer.shape[1]):
            slope = gradient[i, j]
            mean[i, j] += np.float32(0.1) * (slope - mean[i, j])
            square[i, j] += np.float32(0.001) * (slope * slope - square[i, j])
            layer[i, j] -= step * mean[i, j] / (np.sqrt(square[i, j]) + np.float32(1e-6))
