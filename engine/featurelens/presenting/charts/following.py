"""Which annotations each component of a linear map follows: where a batch or a confounder shows itself."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from featurelens.methods.reductions.shared.maps import Projection
from featurelens.numerics.discoveries import q_values
from featurelens.presenting.annotations import Annotation
from featurelens.presenting.charts.kinds import Ramp
from featurelens.presenting.charts.palette import LIGHT, shade
from featurelens.presenting.charts.sketch import LINE, Box, Cells, Hit, Mark, Sketch, Strokes, Words, fitted, widest

MOST_COMPONENTS = 6
MOST_ANNOTATIONS = 10
SIGNIFICANT = 0.05
CAPTION = "Component; * q < 0.05"
RAMP = Ramp("Explained (%)", (0, 100), "strength")


@dataclass(frozen=True, eq=False, kw_only=True)
class Following(Sketch):
    """`explained` and `q` are annotations × components. A click picks an annotation."""

    names: tuple[str, ...]
    shares: np.ndarray
    explained: np.ndarray
    q: np.ndarray

    def marks(self, width: float, height: float) -> list[Mark]:
        grid, (rows, columns) = self._grid(width, height), self.explained.shape
        across, down = grid.width / columns, grid.height / rows
        xs, ys = grid.left + across * (np.arange(columns) + 0.5), grid.top + down * (np.arange(rows) + 0.5)
        gaps = [[(x, grid.top), (x, grid.bottom)] for x in xs[1:] - across / 2]
        gaps += [[(grid.left, y), (grid.right, y)] for y in ys[1:] - down / 2]
        marks: list[Mark] = [Cells(grid, shade(100 * self.explained, RAMP.limits, RAMP.name))]
        marks.append(Strokes(np.array(gaps).reshape(-1, 2, 2), "paper", 1.5))
        marks.append(Words(grid.left + grid.width / 2, grid.bottom + 2.9 * LINE, CAPTION, "center", "soft"))
        for column, x in enumerate(xs):
            marks.append(Words(x, grid.bottom + 0.8 * LINE, str(column + 1), "center"))
            marks.append(Words(x, grid.bottom + 1.8 * LINE, f"{self.shares[column]:.0%}", "center", "soft"))
        for row, y in enumerate(ys):
            marks.append(Words(grid.left - 6, y, fitted(self.names[row], grid.left - 6), "right"))
            for x, explained, q in zip(xs, self.explained[row], self.q[row], strict=True):
                text = f"{100 * explained:.0f}{'*' if q < SIGNIFICANT else ''}"
                marks.append(Words(x, y, text, "center", LIGHT["paper" if explained > 0.55 else "ink"]))
        return marks

    def hit(self, x: float, y: float, width: float, height: float) -> Hit:
        if (cell := self._grid(width, height).cell(x, y, *self.explained.shape)) is None:
            return Hit()
        row, column = cell
        explains = f"{self.names[row]} explains {self.explained[cell]:.0%} of component {column + 1}"
        return Hit(f"{explains}\nq = {self.q[cell]:.2g}", row)

    def in_words(self) -> str:
        """What each of the first two components follows most, where that is beyond chance."""
        sentences = []
        for component, row in enumerate(self.explained.argmax(axis=0)[:2]):
            if self.q[row, component] < SIGNIFICANT:
                share = self.explained[row, component]
                sentences.append(
                    f"Component {component + 1} follows {self.names[row]}, which explains {share:.0%} of it."
                )
        return " ".join(sentences)

    def _grid(self, width: float, height: float) -> Box:
        left = widest(self.names, 0.35 * width) + 8
        tall = max(min(height - 3.6 * LINE, 52 * len(self.names)), 1)
        return Box(left, (height - 3.6 * LINE - tall) / 2, width - left - 1, tall)


def following(projection: Projection, annotations: list[Annotation]) -> Following:
    """Of many annotations, those that explain most; q allows for all that were tried."""
    components = projection.coordinates[:, :MOST_COMPONENTS]
    explained, p = np.stack([explained_by(annotation, components) for annotation in annotations], axis=1)
    q = q_values(p.ravel()).reshape(p.shape)
    shown = np.sort(np.argsort(-explained.max(axis=1), kind="stable")[:MOST_ANNOTATIONS])
    names = tuple(annotations[row].name for row in shown)
    return Following(
        name="annotations",
        title="What components follow",
        names=names,
        shares=projection.explained_variance_ratio[: components.shape[1]],
        explained=explained[shown],
        q=q[shown],
        ramp=RAMP,
        size=(14 + widest(names, 250) / 60, 3.5 + 0.9 * len(names)),
    )


def explained_by(annotation: Annotation, components: np.ndarray) -> np.ndarray:
    """For each component, the adjusted R² of a fit to the annotation, and its p-value.

    Unadjusted, a batch of ten levels would explain half of any component of twenty rows.
    """
    known = ~np.isnan(annotation.values)
    values, centred = annotation.values[known], components[known] - components[known].mean(axis=0)
    if annotation.levels:
        _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        between = np.array([(np.bincount(codes, component) ** 2 / sizes).sum() for component in centred.T])
        freedom = len(sizes) - 1
    else:
        values = (values - values.mean()) / np.ptp(values)
        between, freedom = (values @ centred) ** 2 / (values @ values), 1
    left = len(values) - 1 - freedom
    if left < 1:
        return np.array([np.zeros(len(between)), np.ones(len(between))])
    share = np.minimum(between / np.maximum((centred**2).sum(axis=0), 1e-300), 1 - 1e-15)
    adjusted = np.maximum(1 - (1 - share) * (len(values) - 1) / left, 0)
    return np.array([adjusted, fdtrc(freedom, left, share / (1 - share) * left / freedom)])
