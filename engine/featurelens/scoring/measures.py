"""Quantities that are scored, and curves of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featurelens.base.words import without_unit


def standard_error(scores: np.ndarray) -> np.ndarray:
    """The folds' sample deviation over √folds, along the last axis. A single value has none."""
    folds = scores.shape[-1]
    return scores.std(axis=-1, ddof=1) / np.sqrt(folds) if folds > 1 else np.zeros(scores.shape[:-1])


@dataclass(frozen=True)
class Measure:
    """A quantity on an axis. `label` includes the unit; a `percent` runs from 0 to 1 and is shown as a percentage."""

    name: str
    label: str
    higher_is_better: bool = True
    percent: bool = False

    def loss(self, scores: np.ndarray) -> np.ndarray:
        """Scores turned so that lower is better. It is its own inverse."""
        return -scores if self.higher_is_better else scores

    @property
    def noun(self) -> str:
        """The label as it reads inside a sentence, without its unit."""
        name = without_unit(self.label)
        return name[0].lower() + name[1:] if name[1:2].islower() else name

    def text(self, score: float, se: float | None = None) -> str:
        """'83.9% ± 0.4', '0.6823 ± 0.0005', '31,200 ± 2,400'."""
        if self.percent:
            return f"{100 * score:.1f}%" + ("" if se is None else f" ± {100 * se:.1f}")
        form = _form(score)
        return f"{score:{form}}" + ("" if se is None else f" ± {se:{form}}")


def _form(score: float) -> str:
    """Four significant digits, or four decimals below 1."""
    size = abs(score)
    if 0 < size < 1e-3 or size >= 1e15:
        return ".3g"
    return ",.4f" if size < 1 else f",.{max(0, 4 - len(str(int(size))))}f"


@dataclass(frozen=True, eq=False)
class Curve:
    """Cross-validated scores against a number of features or components. `scores` is sizes × folds, or blocks."""

    measure: Measure
    sizes: np.ndarray
    scores: np.ndarray

    @cached_property
    def mean(self) -> np.ndarray:
        return self.scores.mean(axis=1)

    def at(self, size: int) -> np.ndarray:
        """The scores at a size, or on the line between the two sizes around it."""
        return np.array([np.interp(size, self.sizes, scores) for scores in self.scores.T])

    @cached_property
    def se(self) -> np.ndarray:
        return standard_error(self.scores)
