"""Uniform manifold approximation and projection."""

from dataclasses import dataclass, field

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.stoppable import stoppable
from featurelens.data.dataset import Dataset
from featurelens.methods.method import seed_setting
from featurelens.methods.reductions.shared.manifolds import neighbors_setting, take_rows
from featurelens.methods.reductions.shared.maps import Embedding, History, Map, as_frame, frame_stride
from featurelens.methods.reductions.shared.neighborhoods import (
    median_placer,
    pca_components_setting,
    search_space,
    too_many_rows,
)
from featurelens.methods.reductions.shared.placers import MedianPlacer
from featurelens.methods.reductions.shared.projecting import points, width
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.numerics.copies import first_copies
from featurelens.numerics.decomposition import axes_seconds
from featurelens.numerics.neighbors import search_seconds
from featurelens.numerics.umap.forces import Layout, start
from featurelens.numerics.umap.memberships import fuzzy_graph
from featurelens.scoring.measures import Measure

CROSS_ENTROPY = Measure("cross_entropy", "Cross-entropy (nats)", higher_is_better=False)
GATHERING = 50  # epochs, or a quarter of a short run
FIRST_RATE = 1.5
LOSS_EVERY = 10


@dataclass(frozen=True, kw_only=True)
class Umap(Reduction):
    """Draws a map of who is whose neighbour, with tight clusters and clear gaps.

    It is quicker than t-SNE, parts clusters more widely, and can have more than two dimensions, but keeps less of the
    order within a cluster. As there, the size of a cluster and the gap between two mean little. Identical rows share
    one point. It takes up to 200,000 rows.

    Paper: McInnes, Healy and Melville (2018). UMAP: Uniform Manifold Approximation and Projection for Dimension
    Reduction. arXiv:1802.03426.
    """

    title = "UMAP"
    position = 17

    neighbors: int = neighbors_setting(15)
    min_distance: float = setting(
        0.1, "Minimum distance", "How closely points may pack: small for tight clusters.", low=0, high=1
    )
    components: int = setting(2, "Components", "The number of dimensions of the map.", low=1, high=100)
    pca_components: int = pca_components_setting()
    iterations: int = setting(400, "Epochs", "How many times every point moves.", low=1, high=10_000, advanced=True)
    seed: int = seed_setting("the start and which points push each other")

    def check(self, data: Dataset) -> str | None:
        return too_many_rows(self, data) or super().check(data)

    def estimate(self, data: Dataset) -> float:
        rows, columns = data.n_rows, width(self, data)
        kept = min(columns, self.pca_components or columns)
        epoch = 1e-4 + rows * (self.neighbors + 10) * (self.components + 1) * 8e-10
        return axes_seconds(rows, columns, kept) + search_seconds(rows, kept, self.neighbors) + self.iterations * epoch

    def run(self, data: Dataset, progress: Progress) -> Embedding:
        X, _ = points(self, data, progress)
        distinct, nodes = np.unique(stoppable(lambda: first_copies(X), progress), return_inverse=True)
        space = search_space(X, self.pca_components, self.components, progress.part(0, 0.1))
        assert space.scores is not None
        notes = space.notes
        neighbors = min(self.neighbors, len(distinct))
        if neighbors < self.neighbors:
            notes.append(f"Neighbours was capped at {neighbors} for {len(distinct)} distinct rows.")

        rng = np.random.default_rng(self.seed)
        Y = start(space.scores[distinct], self.components, rng)
        course = _Course(nodes, min(GATHERING, self.iterations // 4), tuple(notes))
        progress.report(0.1, "Finding neighbours", course.map_at(0, Y))
        graph = fuzzy_graph(take_rows(space.points, distinct, progress), neighbors, progress.part(0.1, 0.5))
        layout = stoppable(lambda: Layout(graph, Y, self.min_distance, rng), progress)
        return self._optimize(layout, course, progress)

    def placer(self, data: Dataset, result: Map, progress: Progress) -> MedianPlacer:
        return median_placer(self, data, result, self.pca_components, progress)

    def _optimize(self, layout: Layout, course: "_Course", progress: Progress) -> Embedding:
        epochs, stride = self.iterations, frame_stride(self.iterations, len(course.nodes))
        for epoch in range(epochs):
            if epoch % LOSS_EVERY == 0:
                course.losses[epoch] = layout.cross_entropy()
            partial = course.map_at(epoch, layout.Y) if epoch % stride == 0 else None
            progress.report(0.5 + 0.5 * epoch / epochs, f"Epoch {epoch:,} of {epochs:,}", partial)
            if epoch < course.gathering:
                layout.gather(progress)
            else:
                # A rate that ends in a long, low tail lets each point settle beside its own neighbours.
                remaining = (epochs - epoch) / (epochs - course.gathering)
                layout.step(FIRST_RATE * remaining**2, progress)
        course.losses[epochs] = layout.cross_entropy()
        return course.map_at(epochs, layout.Y)


@dataclass
class _Course:
    """The frames and losses so far, by epoch. `nodes` is each row's point in the layout, which copies share."""

    nodes: np.ndarray
    gathering: int
    notes: tuple[str, ...]
    frames: dict[int, np.ndarray] = field(default_factory=dict)
    losses: dict[int, float] = field(default_factory=dict)

    def map_at(self, epoch: int, Y: np.ndarray) -> Embedding:
        """The map at this epoch, which becomes a frame."""
        coordinates = np.column_stack([axis.take(self.nodes) for axis in Y])
        self.frames[epoch] = as_frame(coordinates)
        curve = np.fromiter(self.losses.values(), float)
        history = History(
            frames=tuple(self.frames.values()),
            iterations=tuple(self.frames),
            measure=CROSS_ENTROPY,
            loss_iterations=tuple(self.losses),
            losses={"Cross-entropy": curve},
            unit="Epoch",
            phase=("Gathering neighbours", self.gathering) if self.gathering else None,
        )
        figures = {CROSS_ENTROPY.name: float(curve[-1])} if self.losses else {}
        return Embedding(coordinates=coordinates, figures=figures, history=history, notes=self.notes)
