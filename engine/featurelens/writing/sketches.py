"""Sketches and overlays on matplotlib's figures."""

from collections.abc import Callable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform, Transform

from featurelens.presenting.charts.boxes import Boxes
from featurelens.presenting.charts.clustered import Clustered
from featurelens.presenting.charts.following import Following
from featurelens.presenting.charts.kinds import Overlay
from featurelens.presenting.charts.palette import on_paper
from featurelens.presenting.charts.raster import dot_opacities, rasterize_dots
from featurelens.presenting.charts.shapes import OUTLINES
from featurelens.presenting.charts.sketch import Box, Cells, Dots, Frame, Mark, Patch, Sketch, Strokes, Words
from featurelens.presenting.charts.space import Space

PIXELS_PER_INCH = 100
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
FONT_PIXELS = 10.5
MOST_VECTOR_MARKS = 10_000

SKETCHES = (Boxes, Clustered, Following, Space)
SHAPE_PATHS = [Path(np.vstack([corners, corners[:1]]) / 2, closed=True) for corners in OUTLINES.values()]


def draw_sketch(figure: Figure, chart: Sketch) -> None:
    axes = figure.add_subplot()
    axes.set_axis_off()
    axes.add_artist(_Marks(axes, chart.marks, clipped=False))


def draw_overlay(axes: Axes, layer: Overlay) -> None:
    def marks(width: float, height: float) -> list[Mark]:
        return layer.marks(Frame(axes.get_xlim(), axes.get_ylim(), width, height))

    axes.add_artist(_Marks(axes, marks, clipped=True)).set_zorder(0.9 if layer.behind else 2)


class _Marks(Artist):
    """They are laid out when they are drawn, since only then is the size of the axes known."""

    def __init__(self, axes: Axes, marks: Callable[[float, float], list[Mark]], clipped: bool) -> None:
        super().__init__()
        self._area, self._marks, self._clipped = axes, marks, clipped
        self._dpi = axes.figure.dpi  # a vector file sets the figure's own to 72
        self.set_in_layout(False)

    def get_children(self) -> list[Artist]:
        """The words, so that fonts are found for them."""
        return [Text(text=mark.text) for mark in self._marks(2000, 2000) if isinstance(mark, Words)]

    def draw(self, renderer: RendererBase) -> None:
        area, figure = self._area.bbox, self._area.figure
        scale = figure.dpi / PIXELS_PER_INCH
        whole = Box(0, 0, area.width / scale, area.height / scale)
        to_figure = Affine2D().scale(scale, -scale).translate(area.x0, area.y1)
        for mark in self._marks(whole.width, whole.height):
            artist = self._artist(mark, whole, to_figure)
            artist.set_figure(figure)
            if self._clipped:
                artist.set_clip_box(area)
            artist.draw(renderer)

    def _artist(self, mark: Mark, whole: Box, to_figure: Transform) -> Artist:
        match mark:
            case Cells():
                return _image(mark.colors, mark.box, to_figure)
            case Patch():
                left, top, width, height = mark.box
                patch = Rectangle((left, top), width, height, linewidth=0, transform=to_figure)
                patch.set(facecolor=on_paper(mark.color), alpha=mark.opacity)
                return patch
            case Strokes():
                lines = LineCollection(list(mark.ends), linewidths=mark.width * POINTS_PER_PIXEL, capstyle="round")
                lines.set(color=on_paper(mark.color), alpha=mark.opacity, transform=to_figure)
                return lines
            case Words():
                text = Text(mark.x, mark.y, mark.text, color=on_paper(mark.color), rotation_mode="anchor")
                text.set(ha=mark.side, va="center", rotation=90 if mark.upright else 0, transform=to_figure)
                text.set_fontsize(FONT_PIXELS * POINTS_PER_PIXEL)
                return text
            case Dots() if len(mark.points.xy) > MOST_VECTOR_MARKS:
                pixels = rasterize_dots(mark, whole.width, whole.height, self._dpi / PIXELS_PER_INCH)
                return _image(_straight_alpha(pixels), whole, to_figure)
            case Dots():
                return _shapes(mark, to_figure)


def _image(pixels: np.ndarray, box: Box, to_figure: Transform) -> Artist:
    image = BboxImage(
        Bbox(to_figure.transform([(box.left, box.bottom), (box.right, box.top)])), interpolation="nearest"
    )
    image.set_data(pixels)
    return image


def _straight_alpha(pixels: np.ndarray) -> np.ndarray:
    alpha = pixels[..., 3:]
    return np.dstack([np.minimum(pixels[..., :3] * (255 / np.maximum(alpha, 1)), 255), alpha]).astype(np.uint8)


def _shapes(dots: Dots, to_figure: Transform) -> Artist:
    points = dots.points
    order = np.arange(len(points.xy)) if dots.order is None else dots.order
    return PathCollection(
        SHAPE_PATHS[:1] if points.shapes is None else [SHAPE_PATHS[shape] for shape in points.shapes[order]],
        sizes=[(2 * dots.radius * POINTS_PER_PIXEL) ** 2],
        offsets=points.xy[order],
        offset_transform=to_figure,
        transform=IdentityTransform(),
        facecolors=np.column_stack([points.colors / 255, dot_opacities(points)])[order],
        linewidths=0,
    )
