"""A cloud of points as pixels, which is some fifty times faster than drawing each point as a shape."""

from functools import lru_cache

import numpy as np

from featurelens.base.threads import kernel
from featurelens.presenting.charts.kinds import Limits, Points
from featurelens.presenting.charts.palette import picture
from featurelens.presenting.charts.shapes import sides
from featurelens.presenting.charts.sketch import Dots

OPACITY, FADED = 0.85, 0.13
CROWD = 100_000  # of more points than this, only the top one on each pixel is drawn
THUMBNAIL = 34
SIDES = sides()


def dot_radius(n_points: int) -> float:
    """In pixels of a screen at 100%."""
    return float(np.clip(4.2 * (200 / max(n_points, 1)) ** 0.24, 1.0, 4.5))


def dot_opacities(points: Points) -> np.ndarray:
    chosen = np.ones(len(points.xy), bool) if points.selected is None else points.selected
    return np.where(chosen, np.float32(OPACITY), np.float32(FADED))


@lru_cache(maxsize=8)
def drawing_order(n_points: int) -> np.ndarray:
    """A fixed shuffle, so that no class hides another."""
    return np.random.default_rng(0).permutation(n_points)


def rasterize(
    points: Points, x: Limits, y: Limits, width: int, height: int, scale: float, zoom: float = 1
) -> np.ndarray:
    """uint8 height × width × 4, with premultiplied alpha and the top row first.

    `scale` is the number of pixels to one of a screen at 100%. Dots grow gently with `zoom`.
    """
    across = ((points.xy[:, 0] - x[0]) * (width / (x[1] - x[0]))).astype(np.float32)
    down = ((y[1] - points.xy[:, 1]) * (height / (y[1] - y[0]))).astype(np.float32)
    order = drawing_order(len(across))
    chosen = np.ones(len(order), bool) if points.selected is None else points.selected
    if len(order) > CROWD:
        on_top = _on_top(across, down, order + len(order) * chosen, width, height)
        order = on_top[np.argsort(order[on_top])]
    order = np.concatenate([order[~chosen[order]], order[chosen[order]]])
    radius = dot_radius(round(len(across) / max(zoom, 1) ** 2)) * scale
    canvas = _painted(points, across, down, order, radius, width, height)
    if points.images is not None:
        _draw_thumbnails(canvas, points, across, down, order[::-1], scale)
    return canvas


def rasterize_dots(dots: Dots, width: float, height: float, scale: float) -> np.ndarray:
    """As `rasterize`, for points that are placed in pixels of a screen at 100%, on an area of this size."""
    across, down = np.ascontiguousarray(dots.points.xy.T * scale, np.float32)
    order = np.arange(len(across)) if dots.order is None else dots.order
    return _painted(dots.points, across, down, order, dots.radius * scale, round(width * scale), round(height * scale))


def _painted(
    points: Points, across: np.ndarray, down: np.ndarray, order: np.ndarray, radius: float, width: int, height: int
) -> np.ndarray:
    canvas = np.zeros((height, width, 4), np.uint8)
    colors = np.require(points.colors, requirements=["C", "W"])
    shapes = np.zeros(len(across), np.uint8) if points.shapes is None else points.shapes
    _draw_dots(canvas, across, down, colors, dot_opacities(points), shapes, SIDES, order, float(radius))
    return canvas


def _draw_thumbnails(
    canvas: np.ndarray, points: Points, across: np.ndarray, down: np.ndarray, order: np.ndarray, scale: float
) -> None:
    """Images at their points' places, framed in their colour, as many as fit without overlap."""
    assert points.images is not None and points.image_shape is not None
    shape, frame = points.image_shape, max(1, round(1.5 * scale))
    height, width = (max(1, round(THUMBNAIL * scale * side / max(shape[:2]))) for side in shape[:2])
    sample = np.ix_(np.arange(height) * shape[0] // height, np.arange(width) * shape[1] // width)
    pixels = np.arange(np.prod(shape)).reshape(*shape[:2], -1)[sample]
    height, width = height + 2 * frame, width + 2 * frame
    tops, lefts = down[order] - height / 2, across[order] - width / 2
    inside = (tops >= 0) & (lefts >= 0) & (tops < canvas.shape[0] - height) & (lefts < canvas.shape[1] - width)
    order, tops, lefts = order[inside], tops[inside].astype(int), lefts[inside].astype(int)
    # A few candidates in each image-sized cell are enough to fill the space.
    _, firsts = np.unique(2 * tops // height * canvas.shape[1] + 2 * lefts // width, return_index=True)
    taken = np.zeros(canvas.shape[:2], bool)
    for position in np.sort(firsts):
        row, top, left = order[position], tops[position], lefts[position]
        place = np.s_[top : top + height, left : left + width]
        if not taken[place].any() and (points.selected is None or points.selected[row]):
            taken[place] = True
            canvas[place] = (*points.colors[row], 255)
            canvas[place][frame:-frame, frame:-frame, :3] = picture(points.images[row][pixels], pixels.shape)


def _on_top(across: np.ndarray, down: np.ndarray, depth: np.ndarray, width: int, height: int) -> np.ndarray:
    """The points that are drawn last on their pixels. No two have the same `depth`."""
    inside = np.flatnonzero((across >= 0) & (across < width) & (down >= 0) & (down < height))
    pixels = down[inside].astype(np.int32) * width + across[inside].astype(np.int32)
    deepest, depth = np.full(width * height, -1, np.int32), depth[inside].astype(np.int32)
    np.maximum.at(deepest, pixels, depth)
    return inside[deepest[pixels] == depth]


@kernel(fastmath={"contract", "arcp"})
def _draw_dots(
    canvas: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    colors: np.ndarray,
    opacity: np.ndarray,
    shapes: np.ndarray,
    sides: np.ndarray,
    order: np.ndarray,
    radius: float,
) -> None:
    height, width = canvas.shape[:2]
    for point in order:
        shape = shapes[point]
        reach = np.float32((1.5 * radius if shape else radius) + 0.5)
        x, y = across[point] - np.float32(0.5), down[point] - np.float32(0.5)
        if not (-reach < x < width + reach and -reach < y < height + reach):
            continue
        red, green, blue = colors[point, 0], colors[point, 1], colors[point, 2]
        for row in range(max(0, int(y - reach + 1)), min(height, int(y + reach) + 1)):
            rise = np.float32(row) - y
            for column in range(max(0, int(x - reach + 1)), min(width, int(x + reach) + 1)):
                run = np.float32(column) - x
                depth = reach - np.sqrt(rise * rise + run * run)
                if shape:
                    for side in range(sides.shape[1]):
                        outward = sides[shape, side, 0] * run + sides[shape, side, 1] * rise
                        depth = min(depth, np.float32(sides[shape, side, 2] * radius + 0.5) - outward)
                # The edge fades over one pixel, which makes the dot smooth.
                cover = min(max(depth, np.float32(0)), np.float32(1))
                alpha = np.int32(cover * opacity[point] * np.float32(256))
                rest = 256 - alpha
                canvas[row, column, 0] = (red * alpha + canvas[row, column, 0] * rest) >> 8
                canvas[row, column, 1] = (green * alpha + canvas[row, column, 1] * rest) >> 8
                canvas[row, column, 2] = (blue * alpha + canvas[row, column, 2] * rest) >> 8
                canvas[row, column, 3] = (255 * alpha + canvas[row, column, 3] * rest) >> 8
