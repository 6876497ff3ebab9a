"""Three coordinates of the rows, seen from any side."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featurelens.methods.reductions.shared.maps import Embedding, Map, Projection
from featurelens.presenting.charts.axes import tick_step, tick_text
from featurelens.presenting.charts.coloring import Coloring
from featurelens.presenting.charts.kinds import Limits, Points
from featurelens.presenting.charts.maps import Look, graph_links, legend_of, route_links
from featurelens.presenting.charts.raster import dot_radius
from featurelens.presenting.charts.sketch import LINE, Dots, Frame, Mark, Sketch, Strokes, Words, fitted, width_of
from featurelens.runs.running import Run

MARGIN = 8
ALIKE = 4  # axes whose spans differ by less than this factor are drawn on one scale
MOST_LINKS = 20_000  # more would not turn smoothly, and would hide the points
CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
EDGES = np.array([(a, b) for a, b in itertools.combinations(CORNERS, 2) if (a != b).sum() == 1])


@dataclass(frozen=True)
class Camera:
    """Degrees around the upright axis, and above the floor."""

    turn: float = 22
    tilt: float = 16
    zoom: float = 1

    def moved(self, turn: float = 0, tilt: float = 0, zoom: float = 1) -> "Camera":
        return Camera(
            (self.turn + turn) % 360, min(max(self.tilt + tilt, -90), 90), min(max(self.zoom * zoom, 0.5), 20)
        )

    def rotation(self) -> np.ndarray:
        """From x, y and z to across, down and towards the viewer."""
        turn, tilt = np.radians([self.turn, self.tilt])
        across = np.array([np.cos(turn), np.sin(turn), 0])
        towards = np.array([np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), np.sin(tilt)])
        down = np.array([np.sin(turn) * np.sin(tilt), -np.cos(turn) * np.sin(tilt), -np.cos(tilt)])
        return np.column_stack([across, down, towards]).astype(np.float32)


@dataclass(frozen=True, eq=False, kw_only=True)
class Space(Sketch):
    """`xyz` lies in a box from `-half` to `half` whose corners are 1 from its centre; a row with a gap is NaN."""

    xyz: np.ndarray
    half: np.ndarray
    labels: tuple[str, ...]
    limits: tuple[Limits, ...]
    coloring: Coloring
    look: Look
    camera: Camera = Camera()

    def seen(self, xyz: np.ndarray, width: float, height: float) -> np.ndarray:
        """Pixels across and down, and nearness to the viewer from -1 to 1, along the last axis."""
        scale = self.camera.zoom * (min(width, height) / 2 - MARGIN)
        projection = self.camera.rotation() * np.array([scale, scale, 1], np.float32)
        # One coordinate at a time, which is ten times as quick as a product and a sum over rows of three.
        x, y, z = np.moveaxis(xyz, -1, 0)
        centred = zip(projection.T, (width / 2, height / 2, 0), strict=True)
        return np.moveaxis(np.array([a * x + b * y + c * z + centre for (a, b, c), centre in centred]), 0, -1)

    def marks(self, width: float, height: float) -> list[Mark]:
        seen, look = self.seen(self.xyz, width, height), self.look
        xy, frame = seen[:, :2], Frame((0, width), (height, 0), width, height)
        # Depth in 256 steps sorts in linear time. Faded points go behind the selected ones.
        depth = (np.nan_to_num(seen[:, 2]) * 127 + 128).astype(np.uint16)
        order = np.argsort(depth if look.vivid is None else depth + np.uint16(256) * look.vivid, kind="stable")
        shapes = look.shaping.shapes if look.shaping else None
        radius = 0.85 * dot_radius(round(len(xy) / max(self.camera.zoom, 1) ** 2))
        marks = self._box(width, height)
        if look.edges is not None and len(look.edges) <= MOST_LINKS:
            marks += graph_links(xy, look.edges).marks(frame)
        marks.append(Dots(Points(xy, self.coloring.colors, look.vivid, shapes=shapes), radius, order))
        if look.route is not None:
            marks += route_links(xy, look.route).marks(frame)
        return marks + self._axis_names(width, height)

    def _box(self, width: float, height: float) -> list[Mark]:
        """The three far walls, ruled in quarters."""
        far = np.where(self.camera.rotation()[:, 2] > 0, -1, 1)
        rules = []
        for wall, along, ruled in itertools.permutations(range(3)):
            for place in (-0.5, 0, 0.5):
                rule = np.zeros((2, 3))
                rule[:, wall], rule[:, along], rule[:, ruled] = far[wall], (-1, 1), place
                rules.append(rule)
        edges = EDGES[(far == EDGES).all(axis=1).any(axis=1)]
        return [
            Strokes(self.seen(lines * self.half, width, height)[..., :2], color)
            for lines, color in ((np.array(rules), "grid"), (edges, "muted"))
        ]

    def _axis_names(self, width: float, height: float) -> list[Mark]:
        """Each beside the lowest edge that runs along it or, for the upright axis, the leftmost."""
        marks: list[Mark] = []
        for axis, label in enumerate(self.labels):
            edges = self.seen(EDGES[EDGES[:, 0, axis] != EDGES[:, 1, axis]] * self.half, width, height)[..., :2]
            middles = edges.mean(axis=1)
            start, end = edges[middles[:, 0].argmin() if axis == 2 else middles[:, 1].argmax()].astype(float)
            length = np.hypot(*(end - start))
            if length < 12:  # seen end on
                continue
            outward = np.array([start[1] - end[1], end[0] - start[0]]) / length
            outward *= 1 if outward @ ((start + end) / 2 - (width / 2, height / 2)) > 0 else -1
            texts = [(0.5, fitted(label, width / 3), "ink")]
            if length > 36:
                texts += [(share, text, "soft") for share, text in _end_ticks(self.limits[axis])]
            name_gap = 26 if 36 < length <= 90 else 12  # a short edge has no room for its name between the ticks
            for share, text, color in texts:
                upright = axis == 2 and color == "ink"
                reach = LINE / 2 if upright else width_of(text) / 2
                gap = 6 if color == "soft" else name_gap
                x, y = start + share * (end - start) + outward * (gap + reach, gap + 4)
                marks.append(
                    Words(min(max(x, reach), width - reach), min(y, height - 7), text, "center", color, upright)
                )
        return marks


def _end_ticks(limits: Limits) -> list[tuple[float, str]]:
    """A round value near each end of an axis, with its share of the way along."""
    low, span = limits[0], limits[1] - limits[0]
    if not span:
        return []
    step = tick_step(span, 20)
    values = np.ceil((low + 0.05 * span) / step) * step, np.floor((low + 0.95 * span) / step) * step
    return [((value - low) / span, tick_text(value, step)) for value in values]


def dimension_names(run: Run) -> list[str]:
    """What can be an axis: the map's own dimensions, then the numeric features."""
    result, data = run.result, run.data
    assert isinstance(result, Map)
    noun = result.axis_name if isinstance(result, Projection) else "Dimension"
    numeric = data.names(np.flatnonzero(~data.is_text))
    return [*(f"{noun} {axis + 1}" for axis in range(result.coordinates.shape[1])), *numeric]


def is_solid(run: Run) -> bool:
    """Whether the data itself has three dimensions, as a Swiss roll has."""
    return run.data.n_features == 3 and not run.data.levels


def shown_unasked(run: Run) -> bool:
    """For such data, and for a non-linear map that was asked to have a third dimension."""
    return is_solid(run) or (isinstance(run.result, Embedding) and run.result.coordinates.shape[1] >= 3)


def first_dimensions(run: Run) -> tuple[int, ...] | None:
    """Positions in `dimension_names` to show at first; None where there are not three."""
    assert isinstance(run.result, Map)
    own, numeric = run.result.coordinates.shape[1], run.data.n_features - len(run.data.levels)
    if is_solid(run) or own < 3 <= numeric:
        return own, own + 1, own + 2
    return (0, 1, 2) if own + numeric >= 3 else None


def space(run: Run, dimensions: Sequence[int], coloring: Coloring, look: Look) -> Space:
    result, data, names = run.result, run.data, dimension_names(run)
    assert isinstance(result, Map)
    own, numeric = result.coordinates.shape[1], np.flatnonzero(~data.is_text)
    xyz = np.column_stack(
        [result.coordinates[:, at] if at < own else data.X[:, numeric[at - own]] for at in dimensions]
    )
    low, high = np.nan_to_num(np.fmin.reduce(xyz)), np.nan_to_num(np.fmax.reduce(xyz))
    spans = np.where(high > low, high - low, 1)
    half = spans / spans.max() if spans.max() < ALIKE * spans.min() else np.ones(3)
    half /= np.linalg.norm(half)
    xyz[np.isnan(xyz).any(axis=1)] = np.nan
    chart = Space(
        name="space",
        size=(16, 14),
        title="The data in 3-D" if min(dimensions) >= own else "3-D view",
        xyz=((xyz - (low + high) / 2) / spans * 2 * half).astype(np.float32, order="F"),
        half=half,
        labels=tuple(names[at] for at in dimensions),
        limits=tuple(zip(low.tolist(), high.tolist(), strict=True)),
        coloring=coloring,
        look=look,
    )
    return with_legend(chart)


def with_legend(chart: Space) -> Space:
    return replace(chart, legend=legend_of(chart.coloring, chart.look), ramp=chart.coloring.ramp)
