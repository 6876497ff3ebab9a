import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens.numerics.neighbors import nearest


def assert_exact(X, k, queries=None):
    distances = cdist(X if queries is None else queries, X)
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :k]
    indices, found = nearest(X, k, Progress(), queries)
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_allclose(found, np.take_along_axis(distances, expected, axis=1), rtol=1e-13)


def normal(rows, columns):
    return np.random.default_rng(rows + columns).normal(size=(rows, columns))


@pytest.mark.parametrize("columns", [1, 2, 3, 10, 50, 400])
def test_neighbours_are_those_of_a_full_sort(columns):
    assert_exact(normal(700, columns), 12)
    assert_exact(normal(700, columns), 12, queries=3 * normal(300, columns))


def test_column_major_float32():
    assert_exact(np.asfortranarray(normal(600, 20), np.float32), 90)


@pytest.mark.parametrize("columns", [2, 30])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e9,
        lambda X: X * 1e-60,
        lambda X: X * 1e60,
        lambda X: np.vstack([X, 1e6 * X[:1]]),
        lambda X: np.vstack([X[:300], X[300:] + 1e7]),
        lambda X: np.tile(X[:4], (150, 1)),
        np.round,
        np.zeros_like,
    ],
    ids=["far", "tiny", "huge", "outlier", "far clusters", "copies", "ties", "constant"],
)
def test_awkward_data(change, columns):
    assert_exact(change(normal(600, columns)), 7)


@given(arrays(float, st.tuples(st.integers(2, 150), st.integers(1, 4)), elements=st.integers(-2, 2)), st.data())
def test_ties_go_by_row_order(X, data):
    k = data.draw(st.integers(1, len(X) - 1))
    assert_exact(X, k)
    assert_exact(X, k + 1, queries=X[::2] + 0.5)


def test_stop():
    progress = Progress()
    progress.stop()
    with pytest.raises(Stopped):
        nearest(normal(100, 3), 5, progress)
