"""The colours of charts. A class has the same colour on every plot, in both themes and in exported files."""

import colorsys
from functools import cache

import numpy as np

LIGHT = {
    "paper": "#ffffff",
    "ink": "#1c2330",
    "soft": "#5b6577",
    "grid": "#e7eaf0",
    "muted": "#aab3c2",
    "accent": "#2f6fed",
    "second": "#e08600",
    "third": "#009e73",
}
DARK = {
    "paper": "#1d222c",
    "ink": "#e7ebf2",
    "soft": "#9aa5b6",
    "grid": "#2c3340",
    "muted": "#5c6779",
    "accent": "#5c93ff",
    "second": "#f2a93b",
    "third": "#2fc39a",
}
NO_VALUE = "#9aa3b0"

# Okabe and Ito's colour-blind-safe set, then four after Paul Tol's; all stand out on both papers.
_CLASSES = (
    "#2a86d1",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#6fc8ee",
    "#8460d8",
    "#b8b52e",
    "#a83262",
    "#8a6a4a",
)
_RAMPS = {
    "sequential": ("#4a2a82", "#38609c", "#22908c", "#4fbf6b", "#e8d92a"),
    "diverging": ("#1f5fbf", "#86b3e3", "#f4f4f2", "#f0a878", "#bf3f1f"),
    "strength": ("#f1f4f9", "#a9c5f0", "#4f86e0", "#1c3f94"),
}


def on_paper(color: str) -> str:
    """A role's colour in a file, which is always light; #rrggbb stays as it is."""
    return LIGHT.get(color, color)


def class_color(position: int) -> str:
    if position < len(_CLASSES):
        return _CLASSES[position]
    # Steps of the golden ratio keep successive hues apart, and the lightness cycles.
    channels = colorsys.hls_to_rgb(position * 0.618034 % 1, (0.38, 0.54, 0.70)[position % 3], (0.7, 0.45)[position % 2])
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def rgb(color: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(color[1:]), np.uint8)


def hex_color(channels: np.ndarray) -> str:
    return "#" + channels.tobytes().hex()


@cache
def ramp_colors(name: str) -> np.ndarray:
    """256 × 3, from low to high."""
    stops = np.array([rgb(color) for color in _RAMPS[name]])
    places = np.linspace(0, len(stops) - 1, 256)
    return np.stack([np.interp(places, np.arange(len(stops)), channel) for channel in stops.T], 1).astype(np.uint8)


def shade(values: np.ndarray, limits: tuple[float, float], name: str = "sequential") -> np.ndarray:
    """The ramp's colour for each value, along a new last axis."""
    low, high = limits
    places = np.clip(np.nan_to_num((values - low) / (high - low or 1)), 0, 1)
    colors = ramp_colors(name)[(places * 255).round().astype(np.intp)]
    colors[np.isnan(values)] = rgb(NO_VALUE)
    return colors


def picture(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A row of pixels from 0 to 1 as uint8 height × width × 3."""
    levels = (np.clip(pixels, 0, 1) * 255).round().astype(np.uint8).reshape(*shape[:2], -1)
    return levels.repeat(3 // levels.shape[2], axis=2)
