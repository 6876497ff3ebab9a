"""The cells of tables, as people and as programs read them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from featurelens.base.words import fitting, shorten

SHORT = 22  # letters


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of plain values for JSON, which has no NaN or infinity."""
    finite = frame.replace([np.inf, -np.inf], np.nan)
    return finite.astype(object).where(finite.notna(), None).to_dict("records")


def short_names(names: Sequence[str], most: int = SHORT) -> list[str]:
    """For a small chart or a narrow list. Long names keep what tells them apart."""
    return [shorten(name, most) for name in fitting(names, lambda name: len(name) <= most)]


def class_text(target: str, classes: Sequence[str], label: int) -> str:
    """'Survived = 1', or the class alone where both would be long."""
    name = short_names(classes)[label]
    return f"{target} = {name}" if len(target) + len(name) <= SHORT else name


def amount_text(value: float) -> str:
    """Three digits, or a whole number with its thousands marked."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else cell_text(float(value) + 0.0, 3)


def aligned_texts(values: Sequence[float]) -> list[str]:
    """All with the decimals that give the largest three digits."""
    largest = max(map(abs, values), default=0)
    if not 1e-6 <= largest < 1e12:
        return list(map(amount_text, values))
    decimals = max(2 - math.floor(math.log10(largest)), 0)
    return [f"{value:z,.{decimals}f}" for value in values]


def cell_text(value: Any, digits: int = 4) -> str:
    """A cell as a person reads it."""
    if isinstance(value, list):
        return " + ".join(value)
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 10 ** (digits - 1) <= abs(float(value)) < 1e15 else f"{value:.{digits}g}"
    return str(value).removesuffix(" 00:00:00")
