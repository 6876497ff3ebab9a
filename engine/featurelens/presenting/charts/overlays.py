"""What a map can have drawn over it: lines between its points, their names, and rows of another file."""

from dataclasses import dataclass

import numpy as np
from pandas.api.extensions import ExtensionArray

from featurelens.base.words import shorten
from featurelens.presenting.charts.kinds import Overlay
from featurelens.presenting.charts.raster import dot_radius
from featurelens.presenting.charts.shapes import OUTLINES
from featurelens.presenting.charts.sketch import LINE, Frame, Mark, Strokes, Words, width_of

MOST_NAMES = 200
MOST_NEWCOMERS = 10_000
LONGEST_NAME = 24
CLEARANCE = 8  # pixels from a point to its name


@dataclass(frozen=True, eq=False)
class Links(Overlay):
    """A line for each of the `pairs` of rows of `xy`."""

    xy: np.ndarray
    pairs: np.ndarray
    color: str
    width: float = 1.0
    opacity: float = 1.0
    behind: bool = False

    def marks(self, frame: Frame) -> list[Mark]:
        return [Strokes(frame.pixels(self.xy)[self.pairs], self.color, self.width, self.opacity)]


@dataclass(frozen=True, eq=False)
class Newcomers(Overlay):
    """Hollow diamonds, through which the map still shows. Of many rows, evenly spaced ones."""

    xy: np.ndarray

    def marks(self, frame: Frame) -> list[Mark]:
        places = frame.pixels(self.xy[:: -(-len(self.xy) // MOST_NEWCOMERS) or 1])
        corners = OUTLINES["diamond"] * max(dot_radius(len(places)), 2.5)
        sides = np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
        return [Strokes((places[:, None, None] + sides).reshape(-1, 2, 2), "ink", 1.3 if len(places) < 200 else 0.9)]


@dataclass(frozen=True, eq=False)
class Names(Overlay):
    """As many names as fit without overlap, the earlier first. Zooming in makes room for more.

    Of the free places, a name takes the one that covers the fewest points of the `crowd`.
    """

    xy: np.ndarray
    names: list[str] | ExtensionArray
    crowd: np.ndarray | None = None

    def marks(self, frame: Frame) -> list[Mark]:
        places = frame.pixels(self.xy)
        in_view = np.flatnonzero(((places >= 0) & (places <= (frame.width, frame.height))).all(axis=1))[:MOST_NAMES]
        # Left, top, right and bottom of all that a name must not cover, at first the named points.
        taken = np.hstack([places[in_view] - 3, places[in_view] + 3])
        crowd = np.zeros((0, 2)) if self.crowd is None else frame.pixels(self.crowd)
        marks: list[Mark] = []
        for point in in_view.tolist():
            name = shorten(str(self.names[point]), LONGEST_NAME)
            spots = _spots_around(places[point], width_of(name))
            inside = (spots[:, :2] >= 0).all(axis=1) & (spots[:, 2:] <= (frame.width, frame.height)).all(axis=1)
            overlaps = np.all((spots[:, None, :2] < taken[:, 2:]) & (spots[:, None, 2:] > taken[:, :2]), axis=2)
            free = np.flatnonzero(inside & ~overlaps.any(axis=1))
            if len(free):
                spot = min(spots[free], key=lambda spot: _covered(spot, crowd))
                left, top, right, _ = spot.tolist()
                taken = np.vstack([taken, spot])
                if left > places[point, 0]:
                    marks.append(Words(left, top + LINE / 2, name))
                else:
                    marks.append(Words(right, top + LINE / 2, name, "right"))
        return marks


def _covered(spot: np.ndarray, points: np.ndarray) -> int:
    (left, top, right, bottom), (x, y) = np.add(spot, (-3, -3, 3, 3)), points.T
    return int(np.count_nonzero((x > left) & (x < right) & (y > top) & (y < bottom)))


def _spots_around(point: np.ndarray, width: float) -> np.ndarray:
    """Where a name might stand, best first: level with its point, then a little above or below."""
    corners = point + np.array(
        [(left, top - LINE / 2) for top in (0, -8, 8, -14, 14) for left in (CLEARANCE, -CLEARANCE - width)]
    )
    return np.hstack([corners, np.add(corners, (width, LINE))])
