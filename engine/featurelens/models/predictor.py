"""Fitted models: frozen records of plain arrays, which predict any rows that are coded as the training rows were."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from featurelens.base.progress import Progress
from featurelens.data.preparation import Preparation


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor(ABC):
    """It holds no training rows, unless they are the model. Verification and a user's new file both call `apply`."""

    @abstractmethod
    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        """Outputs × rows, for these rows of a dataset's X.

        Amounts have one output. Classes have one for each class that training saw: its log-probability, up to any
        constant per row.
        """


@dataclass(frozen=True, eq=False, kw_only=True)
class ConstantPredictor(Predictor):
    """What no features predict: the class shares, or the mean."""

    outputs: np.ndarray

    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        return np.repeat(self.outputs[:, None], len(rows), axis=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearPredictor(Predictor):
    """`weights` is prepared columns × outputs."""

    preparation: Preparation
    weights: np.ndarray
    intercepts: np.ndarray

    def apply(self, X: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        outputs = self.weights.T @ self.preparation.apply(X, rows).T
        outputs += self.intercepts[:, None]
        return outputs
