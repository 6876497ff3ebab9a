"""Which of several scored candidates wins. Scores are candidates × measures × folds."""

from collections.abc import Sequence

import numpy as np

from featurelens.data.dataset import Subset
from featurelens.scoring.measures import Measure, standard_error
from featurelens.scoring.selections import RunnerUp

RUNNERS_UP = 8


def tolerance(measure: Measure, loss: float) -> float:
    """How much rounding alone may move a loss."""
    return 1e-9 * (abs(loss) if measure.name in ("rmse", "mae") else 1.0)


def leaders(scores: np.ndarray, measures: Sequence[Measure], cautious: bool = False) -> list[int]:
    """The winner's position, then those of the runners-up. Ties go to the lower log-loss, then to the earlier one."""
    means = scores.mean(axis=2)
    loss = measures[0].loss(means[:, 0]) + (standard_error(scores[:, 0]) if cautious else 0)
    tie_breaks = [(m, means[:, position]) for position, m in enumerate(measures) if m.name == "log_loss"]
    order = []
    for _ in range(min(1 + RUNNERS_UP, len(scores))):
        tied = np.flatnonzero(loss <= loss.min() + tolerance(measures[0], loss.min()))
        for measure, losses in tie_breaks if len(tied) > 1 else ():
            lowest = losses[tied].min()
            tied = tied[losses[tied] <= lowest + tolerance(measure, lowest)]
        order.append(int(tied[0]))
        loss[tied[0]] = np.inf
    return order


def by_name(scores: np.ndarray, measures: Sequence[Measure]) -> dict[str, np.ndarray]:
    """One candidate's scores as a step records them. They are copies, so the other candidates' can be freed."""
    return {measure.name: folds.copy() for measure, folds in zip(measures, scores, strict=True)}


def runners_up(features: Sequence[Subset], scores: np.ndarray) -> tuple[RunnerUp, ...]:
    return tuple(map(RunnerUp, features, scores[:, 0].mean(axis=1).tolist(), standard_error(scores[:, 0]).tolist()))
