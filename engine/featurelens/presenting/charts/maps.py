"""Charts of any map, and of an optimiser's course."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featurelens.base.words import shorten, without_unit
from featurelens.methods.reductions.shared.maps import Affinities, Embedding, History, Map, Projection, Reconstructions
from featurelens.methods.reductions.shared.neighbor_graphs import Geodesic
from featurelens.presenting.charts.axes import padded
from featurelens.presenting.charts.coloring import Coloring, Shaping
from featurelens.presenting.charts.kinds import (
    Arrows,
    Axis,
    Columns,
    Gallery,
    Guide,
    Key,
    Layer,
    Line,
    Panels,
    Plot,
    Points,
    Rings,
    Span,
    Spot,
)
from featurelens.presenting.charts.overlays import Links, Names, Newcomers
from featurelens.presenting.charts.palette import picture
from featurelens.runs.running import Run

MOST_ARROWS = 8
NEIGHBORS_SHOWN = 30


@dataclass(frozen=True, eq=False)
class Placed:
    """Rows of another file on a map: `coordinates` is rows × the map's dimensions."""

    name: str
    coordinates: np.ndarray


@dataclass(frozen=True, eq=False)
class Look:
    """What the user chose to see of a map.

    frame      a position in the history, possibly between two frames; None for the final map.
    selected   a mask of the rows inside the lasso; the others fade if it is `fading`.
    neighbors  the clicked row, then its true neighbours.
    edges      the pairs of rows that the neighbour graph links.
    route      the geodesic between two clicked rows.
    """

    axes: tuple[int, int] = (0, 1)
    frame: float | None = None
    selected: np.ndarray | None = None
    neighbors: np.ndarray | None = None
    thumbnails: bool = False
    biplot: bool = False
    names: bool = False
    shaping: Shaping | None = None
    edges: np.ndarray | None = None
    route: Geodesic | None = None
    placed: Placed | None = None
    fading: bool = True

    @property
    def vivid(self) -> np.ndarray | None:
        """The rows that do not fade; None for all."""
        return self.selected if self.fading else None


def positions(result: Map, look: Look) -> np.ndarray:
    """Rows × 2. A map of one dimension is spread a little, so that its points do not hide each other."""
    history = result.history if isinstance(result, Embedding) else None
    if history and look.frame is not None:
        before, share = int(look.frame), np.float32(look.frame % 1)
        return history.frames[before] * (1 - share) + history.frames[min(before + 1, len(history.frames) - 1)] * share
    return _in_plane(result.coordinates, look.axes)


def map_plot(run: Run, coloring: Coloring, look: Look) -> Plot:
    result = run.result
    assert isinstance(result, Map)
    xy = positions(result, look)
    layers: list[Layer] = [] if look.edges is None else [graph_links(xy, look.edges)]
    layers += [map_points(run, xy, coloring, look), *_annotating(run, xy, look)]
    legend, held = legend_of(coloring, look), xy
    if look.neighbors is not None and len(look.neighbors) > 1:
        legend += (Key("True neighbours", "ink", "ring"),)
    if look.placed and look.frame is None:  # they were placed on the finished map
        placed = _in_plane(look.placed.coordinates, look.axes)
        layers.append(Newcomers(placed))
        legend, held = (*legend, Key(look.placed.name, "ink", "diamond")), np.vstack([xy, placed])
    title = run.method.title
    if isinstance(result, Embedding) and result.history and look.frame is not None:
        title += f", {moment(result.history, int(look.frame)).lower()}"
    x, y = (Axis(_axis_label(result, axis), limits=padded(held[:, side])) for side, axis in enumerate(look.axes))
    return Plot(name="map", title=title, x=x, y=y, layers=tuple(layers), equal=True, legend=legend, ramp=coloring.ramp)


def map_points(run: Run, xy: np.ndarray, coloring: Coloring, look: Look) -> Points:
    images, shapes = run.data.X if look.thumbnails else None, look.shaping.shapes if look.shaping else None
    return Points(xy, coloring.colors, look.vivid, images, run.data.image_shape, shapes)


def legend_of(coloring: Coloring, look: Look) -> tuple[Key, ...]:
    """What the map and its 3-D view both show."""
    legend = coloring.legend + (look.shaping.legend if look.shaping else ())
    if look.route:
        lengths = f"Along the graph {look.route.length:,.4g}, straight {look.route.straight:,.4g}"
        legend += (Key(lengths, "ink", "line"),)
    return legend


def graph_links(xy: np.ndarray, edges: np.ndarray) -> Links:
    return Links(xy, edges, "soft", 0.7, 0.45, behind=True)


def route_links(xy: np.ndarray, route: Geodesic) -> Links:
    return Links(xy, np.column_stack([route.rows[:-1], route.rows[1:]]), "ink", 2.4)


def moment(history: History, frame: int) -> str:
    """'Iteration 120: early exaggeration'."""
    iteration = history.iterations[frame]
    if history.phase is None:
        return f"{history.unit} {iteration:,}"
    phase = history.phase[0].lower() if iteration < history.phase[1] else "spreading out"
    return f"{history.unit} {iteration:,}: {phase}"


def side_by_side(plots: Sequence[Plot]) -> Panels:
    """For maps that are coloured alike."""
    return Panels(
        name="maps", title="Maps side by side", plots=tuple(plots), legend=plots[0].legend, ramp=plots[0].ramp
    )


def loss_plot(history: History, frame: float | None = None) -> Plot:
    """The loss so far. Its spots pick frames."""
    iterations = np.array(history.loss_iterations, float)
    layers: list[Layer] = []
    legend = []
    if history.phase:
        layers.append(Span(0, min(history.phase[1], history.iterations[-1])))
        legend.append(Key(history.phase[0], "grid", "box"))
    for (name, losses), color in zip(history.losses.items(), ("accent", "second"), strict=False):
        layers.append(Line(iterations, losses, color))
        if len(history.losses) > 1:
            legend.append(Key(name, color, "line"))
    if frame is not None:
        layers.append(Guide(history.iterations[int(frame)], "ink", vertical=True, handle=True))
    frames = np.minimum(np.searchsorted(history.iterations, iterations), len(history.frames) - 1).tolist()
    last = list(history.losses.values())[-1].tolist() if history.losses else []
    spots = (
        Spot(iteration, f"{history.unit} {iteration:,}: {history.measure.text(loss)}", at)
        for iteration, loss, at in zip(history.loss_iterations, last, frames, strict=True)
    )
    return Plot(
        name="loss",
        title=without_unit(history.measure.label),
        x=Axis(history.unit, whole=True),
        y=Axis(history.measure.label),
        layers=tuple(layers),
        legend=tuple(legend),
        spots=tuple(spots),
    )


def affinity_plot(run: Run, affinities: Affinities, row: int, xy: np.ndarray) -> Plot:
    """One row's P against its Q: where Q falls short of P, the optimiser pulls that neighbour closer."""
    neighbors, p, q = (values[:NEIGHBORS_SHOWN] for values in affinities.around(row, xy))
    ranks, ids = np.arange(1, len(p) + 1), run.source.ids
    spots = (Spot(at + 1, f"Row {ids.iloc[other]}\nP {p[at]:.1%}, Q {q[at]:.1%}") for at, other in enumerate(neighbors))
    return Plot(
        name="affinities",
        title=f"P against Q for row {ids.iloc[row]}",
        x=Axis("Neighbour, nearest first", whole=True),
        y=Axis("Share (%)"),
        layers=(Columns(ranks, 100 * p, "accent"), Line(ranks, 100 * q, "second", dots=True)),
        legend=(Key("P, in the data", "accent", "box"), Key("Q, on the map", "second", "line")),
        spots=tuple(spots),
    )


def rebuilt_gallery(run: Run, reconstructions: Reconstructions) -> Gallery:
    """Held-out images above each model's version of them."""
    shape, rows = run.data.image_shape, reconstructions.rows[:8]
    assert shape is not None
    versions = {"Original": run.data.X[rows], **{name: images[:8] for name, images in reconstructions.rebuilt.items()}}
    errors = ", ".join(f"{name} {error:.3g}" for name, error in reconstructions.errors.items())
    return Gallery(
        name="reconstructions",
        title=f"Held-out images rebuilt. Mean squared error: {errors}",
        images=tuple(picture(image, shape) for images in versions.values() for image in images),
        captions=tuple(name for name in versions for _ in rows),
        columns=len(rows),
    )


def _in_plane(coordinates: np.ndarray, axes: tuple[int, int]) -> np.ndarray:
    if coordinates.shape[1] == 1:
        spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(coordinates)) * coordinates.std()
        return np.column_stack([coordinates[:, 0], spread])
    return coordinates[:, list(axes)]


def _annotating(run: Run, xy: np.ndarray, look: Look) -> list[Layer]:
    """The layers over the points."""
    layers: list[Layer] = []
    if look.biplot and isinstance(run.result, Projection) and len(run.result.loadings) > 1:
        layers.append(_biplot(run.result, look.axes, xy))
    if look.neighbors is not None:
        layers += [Rings(xy[look.neighbors[1:]], "ink"), Rings(xy[look.neighbors[:1]], "ink", filled=True)]
    if look.route:
        layers += [route_links(xy, look.route), Rings(xy[look.route.rows[[0, -1]]], "ink", filled=True)]
    if look.names:
        named = slice(None) if look.selected is None else look.selected
        layers.append(Names(xy[named], run.source.ids.array[named]))
    return layers


def _axis_label(result: Map, axis: int) -> str:
    if axis >= result.coordinates.shape[1]:
        return "Random spread (no meaning)"
    if isinstance(result, Projection):
        return f"{result.axis_name} {axis + 1} ({result.explained_variance_ratio[axis]:.1%} of variance)"
    return f"Dimension {axis + 1} (no unit)"


def _biplot(projection: Projection, axes: tuple[int, int], xy: np.ndarray) -> Arrows:
    """The columns that vary most in this plane, scaled to stay inside the cloud."""
    tips = projection.loadings[list(axes)].T * xy.std(axis=0)
    strongest = np.argsort(-np.hypot(*tips.T), kind="stable")[:MOST_ARROWS]
    tips = tips[strongest]
    room = np.where(tips > 0, xy.max(axis=0), xy.min(axis=0))
    fits = np.divide(room, tips, out=np.full_like(tips, np.inf), where=tips * room > 0).min()
    names = tuple(shorten(projection.columns[column], 22) for column in strongest)
    return Arrows(np.zeros(2), tips * (0.8 * fits if np.isfinite(fits) else 1), names)
