"""t-distributed stochastic neighbour embedding."""

import itertools
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.sparse import csr_array

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.methods.method import seed_setting
from featurelens.methods.reductions.shared.maps import HISTORY_BYTES, Affinities, Embedding, History, Map
from featurelens.methods.reductions.shared.neighborhoods import (
    MOST_ROWS,
    median_placer,
    pca_components_setting,
    search_space,
    too_many_rows,
)
from featurelens.methods.reductions.shared.placers import MedianPlacer
from featurelens.methods.reductions.shared.projecting import points
from featurelens.methods.reductions.shared.reduction import Resumable
from featurelens.numerics.copies import first_copies
from featurelens.numerics.decomposition import axes_seconds, principal_axes
from featurelens.numerics.neighbors import search_seconds, spatial_order
from featurelens.numerics.products import product
from featurelens.numerics.tsne.affinities import joint_probabilities, neighbors_needed
from featurelens.numerics.tsne.descent import Descent
from featurelens.numerics.tsne.objective import Objective
from featurelens.numerics.tsne.start import pca_start, random_start
from featurelens.scoring.measures import Measure

KL = Measure("kl", "KL divergence (nats)", higher_is_better=False)
CURVE = "KL divergence"
EXAGGERATED = 250
FURTHER = 250
KL_EVERY = 10
MOST_PAIRS = 90 * MOST_ROWS
MOST_FRAMES = 4000
FLAT = 0.1  # a map is a mere line once it is this much thinner than it is long
SLOW_START = 0.25  # seconds
UNSETTLED = f"The run ended within the first {EXAGGERATED} iterations, before the map could spread out; add more."


@dataclass(frozen=True, kw_only=True)
class TSNE(Resumable):
    """Draws a map in which rows that are alike sit together, so that clusters stand out.

    Use it to see which groups your data holds. Trust who is next to whom, but not the size of a cluster or the gap
    between two, and try a second perplexity before believing in a small one. Identical rows share one point. It takes
    up to 200,000 rows.

    Paper: van der Maaten and Hinton (2008). Visualizing Data using t-SNE. Journal of Machine Learning Research.
    """

    title = "t-SNE"
    position = 15

    perplexity: float = setting(
        30.0, "Perplexity", "About how many neighbours each row tries to keep close.", low=1, high=500
    )
    iterations: int = setting(
        750, "Iterations", f"Steps in all, of which the first {EXAGGERATED} are exaggerated.", low=1
    )
    start: Literal["pca", "random"] = setting(
        "pca", "Start", "Where the points begin. Starting from PCA keeps more of the overall layout."
    )
    pca_components: int = pca_components_setting()
    exaggeration: float = setting(
        12.0, "Early exaggeration", "How much harder neighbours pull at first.", low=1, high=100, advanced=True
    )
    learning_rate: float | None = setting(
        None,
        "Learning rate",
        "The size of the steps: by default the number of rows, divided by the exaggeration while that lasts.",
        low=0.01,
        high=1e7,
        advanced=True,
    )
    seed: int = seed_setting("the random part of the start")

    def check(self, data: Dataset) -> str | None:
        return too_many_rows(self, data) or super().check(data)

    def estimate(self, data: Dataset) -> float:
        rows, columns = data.n_rows, len(self.features) or data.n_features
        k = neighbors_needed(rows, self._perplexity(rows))
        kept = min(columns, self.pca_components or columns)
        iteration = 2e-4 + rows * (6e-8 + 7e-10 * k)
        return axes_seconds(rows, columns, kept) + search_seconds(rows, kept, k) + self.iterations * iteration

    def extended(self, previous: Embedding) -> Self:
        done = _iterations_done(previous)
        return self if done < self.iterations else replace(self, iterations=done + FURTHER)

    def run(self, data: Dataset, progress: Progress) -> Embedding:
        space, start = self._prepare(data, progress)
        progress.report(0.1, "Finding neighbours", start)
        P = joint_probabilities(space, self._perplexity(data.n_rows), progress.part(0.1, 0.3))
        del space
        return self._descend(replace(start, affinities=Affinities(P.indptr, P.indices, P.data)), progress, 0.3)

    def resume(self, data: Dataset, previous: Embedding, progress: Progress) -> Embedding:
        if previous.affinities is None or _iterations_done(previous) > self.iterations:
            return self.run(data, progress)
        return self._descend(previous, progress, 0)

    def placer(self, data: Dataset, result: Map, progress: Progress) -> MedianPlacer:
        return median_placer(self, data, result, self.pca_components, progress)

    def _perplexity(self, rows: int) -> float:
        """The setting, capped so that each row has three times as many neighbours and all of them fit in memory."""
        return min(self.perplexity, max(min(rows - 1, MOST_PAIRS // rows) // 3, 1))

    def _prepare(self, data: Dataset, progress: Progress) -> tuple[np.ndarray, Embedding]:
        """The space in which neighbours are sought, and the map before the first iteration."""
        notes = []
        if (perplexity := self._perplexity(data.n_rows)) < self.perplexity:
            rows = count(data.n_rows, "row")
            notes.append(f"Perplexity was capped at {perplexity:g}, the most that {rows} allow.")
        X, _ = points(self, data, progress)
        if axes_seconds(len(X), X.shape[1], 2) > SLOW_START:
            progress.report(0, "Finding the axes", self._preview(X, progress))
        space = search_space(X, self.pca_components, 2 if self.start == "pca" else 0, progress.part(0, 0.1))
        if self.start == "pca":
            assert space.scores is not None
            Y = pca_start(space.scores, self.seed)
        else:
            Y = random_start(len(X), self.seed)
        descent = Descent.at_rest(Y, first_copies(X), spatial_order(space.points, progress))
        return space.points, self._embedding(descent, {0: descent.Y}, {}, None, (*notes, *space.notes))

    def _preview(self, space: np.ndarray, progress: Progress) -> Embedding:
        """Something to show while the start is worked out: the same from a few rows' axes. No run builds on it."""
        Y, rows = random_start(len(space), self.seed), np.arange(len(space))
        if self.start == "pca":
            _, axes = principal_axes(space[:: max(len(space) // 200, 10)].copy(), 2, progress.silent())
            Y = pca_start(product(space, axes.T, progress), self.seed) if len(axes) else Y
        return self._embedding(Descent.at_rest(Y, rows, rows), {0: Y}, {}, None, ())

    def _descend(self, previous: Embedding, progress: Progress, fraction: float) -> Embedding:
        """Iterate from where `previous` stands, taking the progress from `fraction` to 1."""
        history, P, rows = previous.history, previous.affinities, len(previous.coordinates)
        assert history is not None and P is not None
        descent = Descent(previous.coordinates, **previous.state)
        objective = Objective(csr_array((P.values, P.indices, P.indptr), (rows, rows)), descent.order, progress)
        frames = dict(zip(history.iterations, history.frames, strict=True))
        measured = zip(history.loss_iterations, history.losses[CURVE], strict=True)
        losses = {done: float(kl) for done, kl in measured if done % KL_EVERY == 0}
        notes = tuple(note for note in previous.notes if note != UNSETTLED)
        first = _iterations_done(previous)
        for done in itertools.count(first):
            exaggeration = float(self.exaggeration if done < EXAGGERATED else 1)
            gradient, Z = objective.gradient(descent.Y, exaggeration)
            if done % KL_EVERY == 0 or done == self.iterations:
                losses[done] = objective.divergence(descent.Y, Z)
            if done == self.iterations:
                break
            share = fraction + (1 - fraction) * (done - first) / (self.iterations - first)
            partial = self._embedding(descent, frames, losses, P, notes)
            progress.report(share, f"Iteration {done:,} of {self.iterations:,}", partial)
            descent = descent.step(gradient, self.learning_rate or rows / exaggeration)
            _add_frame(frames, done + 1, descent.Y)
            # Exaggeration squeezes a small table into a line, where nothing is to be seen until it ends.
            if exaggeration > 1 and done > 0 and done in frames and _is_flat(frames[done]):
                del frames[done]
        unsettled = self.iterations <= EXAGGERATED and self.exaggeration > 1
        return self._embedding(descent, frames, losses, P, (*notes, UNSETTLED) if unsettled else notes)

    def _embedding(
        self,
        descent: Descent,
        frames: dict[int, np.ndarray],
        losses: dict[int, float],
        P: Affinities | None,
        notes: tuple[str, ...],
    ) -> Embedding:
        curve = np.fromiter(losses.values(), float)
        history = History(
            frames=tuple(frames.values()),
            iterations=tuple(frames),
            measure=KL,
            loss_iterations=tuple(losses),
            losses={CURVE: curve},
            phase=("Early exaggeration", EXAGGERATED) if self.exaggeration > 1 else None,
        )
        return Embedding(
            coordinates=descent.Y,
            figures={"kl": float(curve[-1])} if losses else {},
            history=history,
            affinities=P,
            state={name: part for name, part in descent._asdict().items() if name != "Y"},
            notes=notes,
        )


def _iterations_done(embedding: Embedding) -> int:
    assert embedding.history is not None
    return embedding.history.iterations[-1]


def _is_flat(Y: np.ndarray) -> bool:
    sample = Y[:: 1 + len(Y) // 500]
    length, breadth = np.linalg.svd(sample - sample.mean(axis=0), compute_uv=False)
    return bool(breadth < FLAT * length)


def _add_frame(frames: dict[int, np.ndarray], iteration: int, Y: np.ndarray) -> None:
    """Keep the newest frame, and earlier ones at an even stride that doubles whenever they would outgrow the cap."""
    room = min(MOST_FRAMES, HISTORY_BYTES // Y.nbytes) - 1
    stride = 1 << ((iteration - 1) // room).bit_length()
    for earlier in list(frames) if len(frames) > room else [iteration - 1]:
        if earlier % stride:
            del frames[earlier]
    frames[iteration] = Y
