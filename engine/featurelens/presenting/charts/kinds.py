"""The kinds of chart. Values are final: percentages are multiplied out and log axes transformed, so whatever draws a
chart decides only how it looks. All text is plain text. A colour is a role of the palette, or #rrggbb."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from featurelens.presenting.charts.sketch import Frame, Mark

Limits = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """`ticks` replace the usual ones; a `whole` axis has ticks at integers only; `limits` fix its range."""

    label: str
    ticks: tuple[tuple[float, str], ...] | None = None
    whole: bool = False
    limits: Limits | None = None


@dataclass(frozen=True, eq=False)
class Line:
    """`band` is the half-width of a band around it, and `shade` that band's opacity."""

    x: np.ndarray
    y: np.ndarray
    color: str
    band: np.ndarray | None = None
    dots: bool = False
    shade: float = 0.2
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Whiskers:
    """Dots, each on an upright line from `low` to `high`."""

    x: np.ndarray
    y: np.ndarray
    low: np.ndarray
    high: np.ndarray
    color: str


@dataclass(frozen=True)
class Guide:
    """A dashed line across the plot. A `handle` is solid, and can be dragged to another of the plot's spots."""

    value: float
    color: str
    vertical: bool = False
    handle: bool = False


@dataclass(frozen=True)
class Span:
    """A shaded stretch of the x axis."""

    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Columns:
    x: np.ndarray
    heights: np.ndarray
    color: str
    bases: np.ndarray | None = None
    width: float = 0.8


@dataclass(frozen=True, eq=False)
class Arrows:
    """Named arrows from one origin to each row of `tips`."""

    origin: np.ndarray
    tips: np.ndarray
    names: tuple[str, ...]

    def name_places(self) -> np.ndarray:
        """Where the names stand: at the tips, moved up where two on the same side would overlap."""
        places = self.tips.astype(float)
        gap = 0.12 * np.hypot(*(self.tips - self.origin).T).max()
        right = places[:, 0] >= self.origin[0]
        for side in (right, ~right):
            floor = -np.inf
            for arrow in sorted(np.flatnonzero(side), key=lambda arrow: places[arrow, 1]):
                places[arrow, 1] = max(places[arrow, 1], floor)
                floor = places[arrow, 1] + gap
        return places


@dataclass(frozen=True, eq=False)
class Rings:
    """Circles that mark some points."""

    xy: np.ndarray
    color: str
    filled: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    """A cloud of rows. `colors` is uint8 rows × 3; rows outside `selected` fade; `images` are for thumbnails.

    `shapes` is uint8, each row's position in `shapes.SHAPES`.
    """

    xy: np.ndarray
    colors: np.ndarray
    selected: np.ndarray | None = None
    images: np.ndarray | None = None
    image_shape: tuple[int, ...] | None = None
    shapes: np.ndarray | None = None


class Overlay(ABC):
    """A layer that lays itself out whenever the view changes. One that is `behind` is listed before the points."""

    behind = False

    @abstractmethod
    def marks(self, frame: "Frame") -> "list[Mark]": ...


Layer = Line | Whiskers | Guide | Span | Columns | Arrows | Rings | Points | Overlay


@dataclass(frozen=True)
class Key:
    """An entry of the legend. Its `mark` is dot, line, dash, box, outline, ring, star or one of `shapes.SHAPES`.

    A remark, such as what the chart leaves out, has the mark none.
    """

    label: str
    color: str
    mark: str = "dot"


@dataclass(frozen=True)
class Ramp:
    """A colour bar, for one of the palette's ramps."""

    label: str
    limits: Limits
    name: str = "sequential"


@dataclass(frozen=True)
class Spot:
    """A place on the x axis that hovering describes, and what clicking it picks."""

    x: float
    text: str
    pick: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Chart:
    """`name` is the stem of its file: fixed words, never the user's text. `size` is its figure's, in cm."""

    name: str
    title: str
    legend: tuple[Key, ...] = ()
    ramp: Ramp | None = None
    size: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Plot(Chart):
    """Layers on two axes, the first at the back. An `equal` plot has one scale on both axes, and can be zoomed."""

    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    equal: bool = False
    spots: tuple[Spot, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Panels(Chart):
    """Maps side by side, two to a row, under one legend. The window shows each on a card of its own."""

    plots: tuple[Plot, ...]


class Piece(NamedTuple):
    """A stretch of a bar."""

    start: float
    end: float
    color: str
    fill: Literal["solid", "pale", "outline"] = "solid"


OPACITIES = {"solid": 1.0, "pale": 0.3, "outline": 0.0}
UNSEEN_OVERHANG = 0.01  # of the axis


@dataclass(frozen=True)
class Bar:
    """`text` stands at its end, `tip` appears on hovering, and clicking picks `pick`.

    `interval` takes the place of `error` where it is uneven. `mark` is a second value, drawn as a ring.
    `pieces` are drawn in place of one plain bar.
    """

    name: str
    value: float
    color: str
    text: str
    error: float = 0.0
    star: bool = False
    tip: str = ""
    pick: int | None = None
    interval: Limits | None = None
    mark: float | None = None
    pieces: tuple[Piece, ...] = ()

    @property
    def ends(self) -> Limits:
        return self.interval or (self.value - self.error, self.value + self.error)

    @property
    def reach(self) -> Limits:
        """Of all that is drawn for it."""
        places = [*self.ends, *(place for piece in self.pieces for place in (piece.start, piece.end))]
        return min(places), max(places)

    def drawn_from(self, base: float) -> tuple[Piece, ...]:
        return self.pieces or (Piece(base, self.value, self.color),)


@dataclass(frozen=True, eq=False, kw_only=True)
class Bars(Chart):
    """Horizontal bars from `base`, the first at the top or, if `upward`, at the bottom.

    The axis's limits cover the bars, but leave no room for their texts. A line stands after the first `cut` bars.
    `window` is the first bar shown and the one after the last. A view that `follows` scrolls to keep the cut in sight,
    or else as many of the `landmarks` as fit: positions of bars, the most important first.
    With `dots` it is a forest plot: each value is a dot on its interval, and the base is a dashed line.
    """

    axis: Axis
    bars: tuple[Bar, ...]
    window: tuple[int, int]
    base: float = 0.0
    upward: bool = False
    cut: int | None = None
    follows: bool = True
    dots: bool = False
    landmarks: tuple[int, ...] = ()

    @cached_property
    def texts_in_column(self) -> bool:
        """A text at the end of an outline or a whisker would seem to name that place, so then all stand aside."""
        low, high = self.axis.limits or (0, 1)
        overhangs = (max(bar.reach[1], self.base) - bar.value for bar in self.bars)
        return self.dots or max(overhangs, default=0) > UNSEEN_OVERHANG * (high - low)


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid(Chart):
    """Small charts in one figure, under one legend. The window shows each on a card of its own."""

    charts: tuple[Plot | Bars, ...]
    columns: int

    @property
    def rows(self) -> list[tuple[Plot | Bars, ...]]:
        return [self.charts[first : first + self.columns] for first in range(0, len(self.charts), self.columns)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Confusion(Chart):
    """`counts` is actual classes × predicted classes. A cell is shaded by its share of its row."""

    names: tuple[str, ...]
    counts: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1e-9)

    @cached_property
    def decimals(self) -> int:
        """Means over repeats get one, where whole numbers would not bear out a small class's percentages."""
        sizes = self.counts.sum(axis=1, keepdims=True)
        return int(((self.counts % 1 > 0) & (sizes < 100)).any())

    def count_text(self, rows: float) -> str:
        return f"{rows:,.{self.decimals}f}"


@dataclass(frozen=True)
class Branch:
    """A box of a tree. `x` is its middle and `room` its greatest width, as shares of the whole width."""

    lines: tuple[str, ...]
    color: str
    depth: int
    x: float
    room: float
    parent: int | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Branches(Chart):
    """A tree, with its root at the top."""

    boxes: tuple[Branch, ...]

    @property
    def levels(self) -> int:
        return 1 + max(box.depth for box in self.boxes)


@dataclass(frozen=True, eq=False, kw_only=True)
class HeatMap(Chart):
    """A square matrix of `values`, drawn as `colors` (uint8 n × n × 3), the first row at the top."""

    names: tuple[str, ...]
    values: np.ndarray
    colors: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Gallery(Chart):
    """Captioned images of one size (uint8 height × width × 3), row by row, in any number of columns unless set."""

    images: tuple[np.ndarray, ...]
    captions: tuple[str, ...]
    columns: int | None = None

    def fitting_columns(self, width: float, height: float) -> int:
        """The number of columns at which the images are largest in a box of this shape."""
        tall, wide = self.images[0].shape[:2]
        number = len(self.images)
        return max(range(1, number + 1), key=lambda n: min(width / n / wide, height / -(-number // n) / (1.2 * tall)))
