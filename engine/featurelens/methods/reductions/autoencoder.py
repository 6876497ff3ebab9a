"""An autoencoder."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.stoppable import stoppable
from featurelens.base.threads import blocks, parallel_map
from featurelens.data.dataset import Dataset
from featurelens.data.preparation import Preparation
from featurelens.methods.method import seed_setting
from featurelens.methods.reductions.shared.maps import Embedding, History, Map, Reconstructions, as_frame, frame_stride
from featurelens.methods.reductions.shared.neighborhoods import median_placer
from featurelens.methods.reductions.shared.placers import NetworkPlacer, Placer
from featurelens.methods.reductions.shared.projecting import points, width
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.numerics.copies import first_copies
from featurelens.numerics.decomposition import axes_seconds, principal_axes
from featurelens.numerics.network import CODE, OUTPUT, Layers, Network, forward
from featurelens.numerics.products import product, sum_of_squares
from featurelens.scoring.measures import Measure

ERROR = Measure("mse", "Mean squared error (per column)", higher_is_better=False)
MOST_HELD_OUT = 5000
SHOWN_IMAGES = 24
RATE = 0.003
PATIENCE = 10  # epochs without a new best, after which the rate halves
HALVINGS = 4  # at this one, training ends
# By default there are as many epochs as read this many cells, within these bounds. A narrow row counts as 50 cells.
TRAINING_CELLS, LEAST_COLUMNS = 2_000_000_000, 50
FEWEST_EPOCHS, MOST_EPOCHS = 10, 200
ENCODER = ("wide", "narrow", "code")  # the layers that lead to the map, by their names in a result's state


@dataclass(frozen=True, kw_only=True)
class Autoencoder(Reduction):
    """Trains a neural network to rebuild each row from a few numbers, which become the map.

    It can follow curves that PCA cannot, given some hundreds of rows. A tenth of the rows is held out to decide when to
    stop, and another tenth to compare its error with that of PCA at the same size: where it does no better, prefer PCA.
    The axes have no order or meaning, and another seed gives another map.

    Paper: Hinton and Salakhutdinov (2006). Reducing the dimensionality of data with neural networks. Science.
    """

    title = "Autoencoder"
    position = 70

    components: int = setting(2, "Components", "The number of units in the bottleneck.", low=1, high=100)
    iterations: int | None = setting(
        None, "Epochs", "The most passes over the rows. Training ends sooner once it stops helping.", low=1, high=10_000
    )
    seed: int = seed_setting("the starting weights and the held-out rows")

    def resolve(self, data: Dataset) -> Self:
        cells = data.n_rows * max(width(self, data), LEAST_COLUMNS)
        epochs = min(max(TRAINING_CELLS // cells, FEWEST_EPOCHS), MOST_EPOCHS)
        return replace(super().resolve(data), iterations=self.iterations or epochs)

    def estimate(self, data: Dataset) -> float:
        assert self.iterations is not None
        pca = axes_seconds(data.n_rows, width(self, data), self.components)
        return min(self.iterations, 150) * self._epoch_seconds(data) + pca

    def run(self, data: Dataset, progress: Progress) -> Embedding:
        X, preparation = points(self, data, progress)
        X, unit = _unit_rows(X, progress)
        rng = np.random.default_rng(self.seed)
        chosen = data.with_features(preparation.features) if self.features or data.origin else data
        units = stoppable(lambda: first_copies(chosen.X), progress) if data.groups is None else data.groups
        train, watched, test = _hold_out(units, rng)
        network = stoppable(lambda: Network(self._sizes(X.shape[1]), rng), progress)
        result = self._train(network, X, train, watched, unit, rng, progress)

        rebuilt = {
            "Autoencoder": forward(network.layers, X[test], OUTPUT, progress),
            "PCA": _rebuilt_by_pca(X, train, test, self.components, progress.part(0.95, 1, "Comparing with PCA")),
        }
        ours, pca = (_error(rows, X[test]) * unit**2 for rows in rebuilt.values())
        notes = result.notes
        if ours >= pca:
            notes += ("PCA rebuilds held-out rows at least as well at this size, so the network adds nothing here.",)
        return replace(
            result,
            figures={**result.figures, "held_out_error": ours, "pca_held_out_error": pca},
            reconstructions=_images(rebuilt, X, test, unit, preparation) if chosen.image_shape else None,
            notes=notes,
        )

    def placer(self, data: Dataset, result: Map, progress: Progress) -> Placer:
        assert isinstance(result, Embedding)
        if not result.state:  # an older project has no weights, and training anew need not end at the same map
            return median_placer(self, data, result, 0, progress)
        return NetworkPlacer(
            preparation=stoppable(lambda: self.preparation(data), progress),
            unit=result.state["unit"].item(),
            layers=tuple(result.state[name] for name in ENCODER),
        )

    def _sizes(self, columns: int) -> tuple[int, ...]:
        return columns, max(64 if columns < 50 else 128, 2 * self.components), max(32, self.components), self.components

    def _epoch_seconds(self, data: Dataset) -> float:
        columns, wide, narrow, _ = self._sizes(width(self, data))
        return 3e-4 + data.n_rows * (columns + narrow + 10) * wide * (1.2e-10 + 2e-9 / _batch(data.n_rows))

    def _train(
        self,
        network: Network,
        X: np.ndarray,
        train: np.ndarray,
        watched: np.ndarray,
        unit: float,
        rng: np.random.Generator,
        progress: Progress,
    ) -> Embedding:
        """Leaves the network as it was at the epoch that rebuilt the `watched` rows best, and returns that map."""
        assert self.iterations is not None
        epochs, held_out = self.iterations, X[watched]
        course = _Course(X, unit, frame_stride(epochs, len(X)))

        def show(layers: Layers, epoch: int) -> None:
            progress.report(0.95 * epoch / epochs, f"Epoch {epoch}", course.map_at(epoch, layers, progress))

        best = last_change = halvings = 0
        sample = X[train[: len(watched)]]
        training_error = _error(forward(network.layers, sample, OUTPUT, progress), sample)
        for epoch in range(epochs + 1):
            layers = network.frozen()
            course.training.append(training_error)
            course.held_out.append(_error(forward(layers, held_out, OUTPUT, progress), held_out))
            if epoch == 0 or course.held_out[epoch] < course.held_out[best]:
                best = last_change = epoch
                best_layers = layers
            if epoch - last_change >= PATIENCE:
                last_change = epoch
                halvings += 1
            if epoch == epochs or halvings == HALVINGS:
                break
            part = progress.part(0.95 * epoch / epochs, 0.95 * (epoch + 1) / epochs, f"Epoch {epoch}")
            training = partial(network.train, X, rng.permutation(train), _batch(len(X)), RATE / 2**halvings, part)
            # Training takes one core, so the map of the last epoch is drawn on another meanwhile.
            tasks: list[Callable[[], Any]] = [training, partial(show, layers, epoch)]
            training_error, _ = parallel_map(lambda task: task(), tasks)
        network.layers = best_layers
        if halvings == HALVINGS:
            note = (
                f"Training stopped early: the map is that of epoch {best:,}, after which held-out error fell no more."
            )
        else:
            note = f"Training used all its epochs; the map is that of epoch {best:,}, the best on held-out rows."
        return replace(course.map_at(best, best_layers, progress), notes=(note,))


@dataclass
class _Course:
    """The errors of each epoch so far, and the map of every `stride`-th. X is the prepared rows divided by `unit`."""

    X: np.ndarray
    unit: float
    stride: int
    training: list[float] = field(default_factory=list)
    held_out: list[float] = field(default_factory=list)
    frames: dict[int, np.ndarray] = field(default_factory=dict)

    def map_at(self, epoch: int, layers: Layers, progress: Progress) -> Embedding:
        code = forward(layers, self.X, CODE, progress)
        shown = {earlier: frame for earlier, frame in self.frames.items() if earlier < epoch}
        shown[epoch] = as_frame(code)
        if epoch % self.stride == 0:
            self.frames[epoch] = shown[epoch]
        errors = {"Training": self.training, "Held out": self.held_out}
        history = History(
            frames=tuple(shown.values()),
            iterations=tuple(shown),
            measure=ERROR,
            loss_iterations=tuple(range(len(self.training))),
            losses={name: np.array(curve) * self.unit**2 for name, curve in errors.items()},
            unit="Epoch",
        )
        state = {"unit": np.array([self.unit]), **dict(zip(ENCODER, layers[:CODE], strict=True))}
        return Embedding(coordinates=code, history=history, figures={"epochs": epoch}, state=state)


def _batch(rows: int) -> int:
    return min(max(rows // 25, 16), 64) if rows < 20_000 else 256


def _unit_rows(X: np.ndarray, progress: Progress) -> tuple[np.ndarray, float]:
    """X as the network needs it: row-major, single precision, with a mean square of 1. Also the divisor."""
    unit = math.sqrt(sum_of_squares(X) / X.size)
    rows = np.empty(X.shape, np.float32)
    for block in blocks(len(X), max(200_000 // X.shape[1], 16)):
        progress.check()
        rows[block] = X[block] / unit
    return rows, unit


def _hold_out(units: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Shuffled rows to train on, to stop by and to test on. Those of a unit stay together, given enough units."""
    distinct, unit = np.unique(units, return_inverse=True)
    if len(distinct) < 10:
        distinct = unit = np.arange(len(units))
    size = max(round(len(distinct) * min(0.1, MOST_HELD_OUT / len(units))), 1)
    rows = rng.permutation(len(units))
    share = rng.permutation(len(distinct))[unit[rows]] // size
    return [rows[share > 1], rows[share == 0], rows[share == 1]]


def _error(rebuilt: np.ndarray, rows: np.ndarray) -> float:
    return float(np.square(rebuilt - rows).mean(dtype=float))


def _rebuilt_by_pca(X: np.ndarray, train: np.ndarray, test: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
    known = stoppable(lambda: X[train], progress)
    centre = known.mean(axis=0, dtype=float).astype(np.float32)
    known -= centre
    _, axes = principal_axes(known, rank, progress)
    return centre + product(product(X[test] - centre, axes.T, progress), axes, progress)


def _images(
    rebuilt: dict[str, np.ndarray], X: np.ndarray, test: np.ndarray, unit: float, preparation: Preparation
) -> Reconstructions:
    """The first test rows as each model rebuilds them, with its error over all test rows, in the pixels' units."""
    scale, centre = (preparation.scale * unit).astype(np.float32), preparation.centre.astype(np.float32)
    return Reconstructions(
        test[:SHOWN_IMAGES],
        {name: centre + scale * rows[:SHOWN_IMAGES] for name, rows in rebuilt.items()},
        {name: _error(scale * rows, scale * X[test]) for name, rows in rebuilt.items()},
    )
