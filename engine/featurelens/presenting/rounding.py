"""Scores with no more digits than their intervals bear out."""

import math

from featurelens.runs.predictions import Score
from featurelens.scoring.measures import Measure


def rounded(measure: Measure, value: float, like: Score) -> str:
    """To the decimals of a score that it is read beside. A percentage always has one."""
    scale = _scale(measure, like)
    if measure.percent or not 1e-3 <= scale < 1e12:
        return measure.text(value)
    decimals = max(1 - math.floor(math.log10(scale)), 0)
    return f"{value:z,.{decimals}f}"


def interval_text(measure: Measure, score: Score) -> str:
    """'0.77 to 0.89'."""
    return f"{rounded(measure, score.low, score)} to {rounded(measure, score.high, score)}"


def with_interval(measure: Measure, score: Score) -> str:
    """'0.84 (0.77 to 0.89)'."""
    return f"{rounded(measure, score.value, score)} ({interval_text(measure, score)})"


def _scale(measure: Measure, score: Score) -> float:
    """What must show two digits: the interval's width, or less where the score would otherwise round to perfect."""
    width = score.high - score.low
    if not measure.higher_is_better:
        return min(width, score.value or width)
    return min(width, 0.5, 10 * (1 - score.value) or width)
