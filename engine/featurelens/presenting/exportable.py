"""What a run offers to be saved as. These describe the content; writing/exports.py turns each into a file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.presenting.charts.coloring import Coloring
from featurelens.presenting.charts.maps import Look

Section = Literal["list", "data", "animation", "repeat"]


@dataclass(frozen=True, eq=False)
class View:
    """How a map stands in the window. Without one, it is coloured by the target."""

    coloring: Coloring | None = None
    look: Look = field(default_factory=Look)


@dataclass(frozen=True, eq=False)
class Exportable:
    """`section` groups the menu. `name` is the usual name of the file; one without a suffix is a folder.

    The content is made only when it is written, since the menu lists everything.
    """

    section: Section
    title: str
    name: str


@dataclass(frozen=True, eq=False)
class Sheet(Exportable):
    frame: Callable[[], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Refitted(Exportable):
    """A sheet for which models are fitted again, which takes long enough to be stopped."""

    frame: Callable[[Progress], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Text(Exportable):
    words: Callable[[], str]


@dataclass(frozen=True, eq=False)
class Pictures(Exportable):
    """A folder of images, each by the name of its file."""

    images: Callable[[], dict[str, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Script(Exportable):
    """Python that gives the run's model: by training it on this table, or from a file, either written beside it."""

    frame: Callable[[], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Animation(Exportable):
    form: str
    view: View
