"""Least squares."""

from typing import Any

from featurelens.data.dataset import Task
from featurelens.models.least_squares import LeastSquares


class Linear(LeastSquares):
    title = "least squares"
    tasks = ("regression",)

    @classmethod
    def estimator(cls, task: Task, seed: int) -> Any:
        from sklearn.linear_model import LinearRegression

        return LinearRegression()
