"""The push between all pairs of points, in time that grows with the points and not with the pairs.

The Student-t weight w = 1 / (1 + r²) is split in two, as particle-mesh codes split gravity. With
u = max(0, 1 - (1 + r²) / reach), the sharp part w·u³ ends a few grid steps out, and is summed exactly over the points
of adjacent cells. The rest, w·(1 - u³), is smooth enough for a coarse grid, where it is one convolution.
A reach of 1 leaves everything to the grid, and an infinite one leaves nothing.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from scipy import fft

from featurelens.base.threads import blocks, kernel

EXACT_ROWS = 700  # up to here, summing every pair of a spread-out map is the quickest
FINE_SPACING = 0.35  # a grid this fine needs no help
CELL = 3  # grid steps to a cell's side, where the sharp part ends
PAIRS_PER_NODE = 100  # a node of the grid costs as much time as this many pairs
PAIRS_PER_TASK = 1_000_000
# Sides that the FFT likes. The largest bounds the memory, however far the map spreads.
SIDES = np.array([24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 240, 288, 320, 400, 480, 640, 800, 1000])
LANES = 32  # loops whose length is a multiple of this run wholly on vector instructions


def repulsion_tasks(Y: np.ndarray, near: np.ndarray, far: np.ndarray) -> list[Callable[[], float]]:
    """Work that may run in any order, or at once. Its values add up to Z, the sum of w over ordered pairs.

    It leaves each point's sum of w²·(yᵢ - yⱼ) in two parts, `near` and `far`, which must start at zero.
    """
    side, spacing, reach, pairs, corner, cells = _plan(Y, SIDES)
    smooth = [partial(_smooth_part, Y, corner, side, spacing, reach, far)] if reach < math.inf else []
    parts = blocks(len(Y), math.ceil(len(Y) / (1 + pairs // PAIRS_PER_TASK)))
    return [*smooth, *(partial(_sharp_part, *cells, 1 / reach, part.start, part.stop, near) for part in parts)]


@kernel
def _plan(Y: np.ndarray, sides: np.ndarray) -> tuple:
    """The coarsest grid that leaves few enough pairs to sum exactly, with the points sorted into its cells."""
    left, right, bottom, top = Y[0, 0], Y[0, 0], Y[0, 1], Y[0, 1]
    for i in range(len(Y)):
        left, right, bottom, top = min(left, Y[i, 0]), max(right, Y[i, 0]), min(bottom, Y[i, 1]), max(top, Y[i, 1])
    span = max(right - left, top - bottom, 1e-6)
    cell_of = np.empty(len(Y), np.uint32)
    wanted = math.sqrt(len(Y))
    exact = len(Y) <= EXACT_ROWS
    for side in sides:
        # Few distinct spacings let one transform of the weight serve many iterations.
        spacing = 2.0 ** (math.ceil(8 * math.log2(span / (side - 4))) / 8)
        if spacing <= FINE_SPACING:
            return side, spacing, 1.0, 0, (left, bottom), (Y, cell_of, np.zeros(0, np.intp), 0)
        if side < min(wanted, sides[-1]):
            continue
        width = np.inf if exact else CELL * spacing
        across = int(span / width) + 4  # with an empty border
        starts = np.zeros(across * across + 1, np.intp)
        for i in range(len(Y)):
            cell_of[i] = (int((Y[i, 0] - left) * (1 / width)) + 1) * across + int((Y[i, 1] - bottom) * (1 / width)) + 1
        for i in range(len(Y)):
            starts[cell_of[i]] += 1
        for cell in range(1, len(starts)):
            starts[cell] += starts[cell - 1]
        pairs = 0
        for cell in range(across + 2, len(starts) - across - 2):
            for middle in (cell - across, cell, cell + across):
                pairs += (starts[cell] - starts[cell - 1]) * (starts[middle + 1] - starts[middle - 2])
        excess = pairs / (PAIRS_PER_NODE * side**2)
        if exact or excess <= 2:
            break
        wanted = side * math.sqrt(math.sqrt(excess / 1.5))
    order = np.empty(len(Y), np.uint32)
    for i in range(len(Y)):
        starts[cell_of[i]] -= 1
        order[starts[cell_of[i]]] = i
    return side, spacing, 1 + width**2, pairs, (left, bottom), (Y, order, starts, across)


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def _sharp_part(
    Y: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    across: int,
    fade: float,
    first: int,
    last: int,
    out: np.ndarray,
) -> float:
    """The sharp part for the points `order[first:last]`. `fade` is 1 / reach."""
    zero, one, rate = np.float32(0), np.float32(1), np.float32(fade)
    xs, ys = np.empty(len(Y) + LANES, np.float32), np.empty(len(Y) + LANES, np.float32)
    total = 0.0
    for cell in range(len(starts) - 1):
        begin, end = max(starts[cell], first), min(starts[cell + 1], last)
        if begin >= end:
            continue
        count = 0
        for middle in (cell - across, cell, cell + across):
            for place in range(starts[middle - 1], starts[middle + 2]):
                j = order[np.uintp(place)]
                xs[np.uintp(count)], ys[np.uintp(count)] = Y[j, 0], Y[j, 1]
                count += 1
        for j in range(LANES):
            xs[np.uintp(count + j)] = ys[np.uintp(count + j)] = 1e8  # too far to matter
        for place in range(begin, end):
            i = order[place]
            x, y, weights, push_x, push_y = Y[i, 0], Y[i, 1], zero, zero, zero
            for j in range((count + LANES - 1) // LANES * LANES):
                dx, dy = x - xs[j], y - ys[j]
                spread = one + dx * dx + dy * dy
                w, u = one / spread, max(one - spread * rate, zero)
                shared = w * u * u
                weights += shared * u
                push = shared * (w * u + np.float32(3) * rate)
                push_x += push * dx
                push_y += push * dy
            out[i, 0], out[i, 1] = push_x, push_y
            total += float(weights) - (1 - fade) ** 3  # less the point's weight with itself
    return total


def _smooth_part(Y: np.ndarray, corner: tuple, side: int, spacing: float, reach: float, out: np.ndarray) -> float:
    transform, floor, own = _transformed_weight(side, spacing, reach)
    # The grid is padded to twice its side, lest it wrap around. Rows of padding need no transform of their own.
    spectrum = fft.fft(fft.rfft(_spread(Y, corner, side, spacing), axis=1), 2 * side, axis=0, overwrite_x=True)
    spectrum *= transform
    potential = fft.irfft(fft.ifft(spectrum, axis=0, overwrite_x=True)[:side], axis=1)
    return _read(Y, corner, spacing, potential, out) + len(Y) * (len(Y) * floor - own)


@lru_cache(maxsize=4)
def _transformed_weight(side: int, spacing: float, reach: float) -> tuple[np.ndarray, float, float]:
    """The smooth weight's transform with the splines' blur divided out; its floor; and its value at no distance.

    The floor is left out of the transform: on a small map the weight is nearly constant, and float32 would lose the
    part that varies.
    """
    steps = np.arange(side + 1)
    spread = 1 + spacing**2 * (steps[:, None] ** 2 + steps**2)
    u = np.maximum(1 - spread / reach, 0)
    weight = (1 - u * u * u) / spread
    blur = ((2 + np.cos(np.pi * steps / side)) / 3) ** 2
    half = (fft.dctn(weight - weight[-1, -1], type=1) / blur / blur[:, None]).astype(np.complex64)
    return np.vstack([half, half[-2:0:-1]]), weight[-1, -1], weight[0, 0]


@kernel(fastmath=True)
def _spline(value: float, origin: float, spacing: float) -> tuple:
    """The first of the four nodes about a coordinate, and each one's cubic B-spline weight and its slope."""
    position = (value - np.float32(origin)) * np.float32(1 / spacing)
    node = np.uint32(position)
    t = position - np.float32(node)
    s = np.float32(1) - t
    one, half, sixth = np.float32(1), np.float32(1 / 2), np.float32(1 / 6)
    middle, two = np.float32(2 / 3), np.float32(2)
    weights = (sixth * s**3, middle + t * t * (half * t - one), middle + s * s * (half * s - one), sixth * t**3)
    slopes = (-half * s * s, t * (t + half * t - two), s * (two - s - half * s), half * t * t)
    return np.uintp(node), weights, slopes


@kernel(fastmath=True)
def _spread(Y: np.ndarray, corner: tuple, side: int, spacing: float) -> np.ndarray:
    """A unit charge for each point, shared among 4 × 4 nodes."""
    grid = np.zeros((side, 2 * side), np.float32)
    for i in range(len(Y)):
        row, along_x, _ = _spline(Y[i, 0], corner[0], spacing)
        column, along_y, _ = _spline(Y[i, 1], corner[1], spacing)
        for a in range(4):
            for b in range(4):
                grid[row + np.uintp(a), column + np.uintp(b)] += along_x[a] * along_y[b]
    return grid


@kernel(fastmath=True)
def _read(Y: np.ndarray, corner: tuple, spacing: float, potential: np.ndarray, out: np.ndarray) -> float:
    """The sum of the potential over the points. The push on each is half of the potential's downhill slope."""
    total, scale = 0.0, np.float32(-0.5 / spacing)
    for i in range(len(Y)):
        row, along_x, slopes_x = _spline(Y[i, 0], corner[0], spacing)
        column, along_y, slopes_y = _spline(Y[i, 1], corner[1], spacing)
        value = slope_x = slope_y = np.float32(0)
        for b in range(4):
            level = rise = np.float32(0)
            for a in range(4):
                level += along_x[a] * potential[row + np.uintp(a), column + np.uintp(b)]
                rise += slopes_x[a] * potential[row + np.uintp(a), column + np.uintp(b)]
            value += along_y[b] * level
            slope_x += along_y[b] * rise
            slope_y += slopes_y[b] * level
        total += float(value)
        out[i, 0], out[i, 1] = slope_x * scale, slope_y * scale
    return total
