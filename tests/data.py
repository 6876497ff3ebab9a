"""Datasets for tests: made from arrays, or public files found through FEATURELENS_DATA."""

import os
from pathlib import Path

import numpy as np
import pytest

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset


def dataset(X, y=None, *, regression=False, **parts):
    """Features are named f1, f2...; `y` holds class labels unless `regression`."""
    X = np.array(X, dtype=np.float32 if "image_shape" in parts else float)
    parts.setdefault("features", tuple(f"f{j + 1}" for j in range(X.shape[1])))
    if y is not None:
        if not regression:
            classes, y = np.unique(y, return_inverse=True)
            parts["classes"] = tuple(map(str, classes))
        parts |= {"target": "y", "y": np.array(y, dtype=float)}
    return Dataset(X=X, **parts)


def run(method, data):
    """A method's own result, without verification."""
    assert method.check(data) is None
    return method.resolve(data).run(data, Progress())


def public(name):
    """The path of a public data set. The test is skipped where there is none."""
    folder = os.environ.get("FEATURELENS_DATA")
    if not folder:
        pytest.skip("FEATURELENS_DATA does not name a folder of public data")
    return Path(folder) / name
