"""Charts and layers that lay themselves out, as a few kinds of mark that the window and the files both can draw.

Marks are placed in pixels of a screen at 100%, from the top left corner. Later marks cover earlier ones.
"""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from featurelens.base.words import shorten
from featurelens.presenting.charts.kinds import Chart, Limits, Points

NARROW = 3.9  # the width of a thin letter
LINE = 13


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def cell(self, x: float, y: float, rows: int, columns: int) -> tuple[int, int] | None:
        """The row and column at a place, where the box is a grid."""
        if not (self.left <= x < self.right and self.top <= y < self.bottom):
            return None
        return int((y - self.top) / self.height * rows), int((x - self.left) / self.width * columns)


@dataclass(frozen=True, eq=False)
class Cells:
    """A grid of colours (uint8 rows × columns × 3) that fills a box."""

    box: Box
    colors: np.ndarray


@dataclass(frozen=True)
class Patch:
    box: Box
    color: str
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Strokes:
    """Straight lines: `ends` is lines × 2 ends × 2 coordinates."""

    ends: np.ndarray
    color: str
    width: float = 1.0
    opacity: float = 1.0


@dataclass(frozen=True)
class Words:
    """One line, whose `side` is at the place. `upright` words read upwards."""

    x: float
    y: float
    text: str
    side: Literal["left", "center", "right"] = "left"
    color: str = "ink"
    upright: bool = False


@dataclass(frozen=True, eq=False)
class Dots:
    """Points whose coordinates are pixels. They are drawn in `order`, if there is one."""

    points: Points
    radius: float
    order: np.ndarray | None = None


Mark = Cells | Patch | Strokes | Words | Dots


class Hit(NamedTuple):
    """What hovering over a place tells, and what clicking it picks."""

    text: str = ""
    pick: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Sketch(Chart, ABC):
    @abstractmethod
    def marks(self, width: float, height: float) -> list[Mark]: ...

    def hit(self, x: float, y: float, width: float, height: float) -> Hit:
        return Hit()


class Frame(NamedTuple):
    """The part of a plot that is in view, and its size in pixels."""

    x: Limits
    y: Limits
    width: float
    height: float

    def pixels(self, xy: np.ndarray) -> np.ndarray:
        scale = self.width / (self.x[1] - self.x[0]), self.height / (self.y[0] - self.y[1])
        return (xy - (self.x[0], self.y[1])) * scale


def width_of(text: str) -> float:
    """About how many pixels it takes, in the window's small font and in a file's."""
    return sum(map(_letter_width, text))


def fitted(text: str, room: float) -> str:
    """Shortened to about this many pixels."""
    letters = min(len(text), int(room / NARROW))
    while letters > 2 and width_of(shorten(text, letters)) > room + 1e-6:
        letters -= 1
    return shorten(text, max(letters, 2))


def widest(texts: Iterable[str], most: float) -> float:
    return min(max(map(width_of, texts), default=0), most)


@cache
def _letter_width(letter: str) -> float:
    if letter in " .,:;'!|()-/fijlrtIJ":
        return NARROW
    if letter in "mwMW%…" or unicodedata.east_asian_width(letter) in "WF":
        return 11
    return 7.8 if letter.isupper() else 7 if letter.isdigit() else 6.7
