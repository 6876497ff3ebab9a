import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats.contingency import association, crosstab

from featurelens.base.progress import Progress
from featurelens.data.association import correlations, relevance
from tests.data import dataset


def levels(count):
    return tuple(map(str, range(count)))


def test_numbers_get_pearson_on_the_rows_that_both_have():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 12)) @ rng.normal(size=(12, 12))
    X[rng.random(X.shape) < 0.2] = np.nan
    expected = pd.DataFrame(X).corr().to_numpy()
    assert correlations(dataset(X), [3, 1], range(12)) == pytest.approx(expected[[3, 1]])
    assert correlations(dataset(X + 1e9), range(12), [3, 1]) == pytest.approx(expected[:, [3, 1]], abs=1e-6)


def test_text_gets_the_correlation_ratio_or_cramers_v():
    rng = np.random.default_rng(0)
    a = rng.integers(4, size=300)
    b, x = (a + rng.integers(2, size=300)) % 3, a % 2 + rng.normal(size=300)
    data = dataset(np.c_[a, b, x, np.ones(300)], levels={0: levels(4), 1: levels(3)})
    table = correlations(data, range(4), range(4))
    assert table[0, 1] == pytest.approx(association(crosstab(a, b).count))
    assert table[0, 2] == pytest.approx(pd.Series(x).groupby(a).transform("mean").std(ddof=0) / x.std())
    assert table == pytest.approx(table.T)
    assert np.diag(table) == pytest.approx([1, 1, 1, 0])


@pytest.mark.parametrize("classes", [0, 2, 5])
def test_relevance_prefers_a_weak_signal_to_many_levels_or_few_rows(classes):
    rng = np.random.default_rng(1)
    y = np.arange(200) % (classes or 200)
    sparse = np.where(np.arange(200) < 3, y, np.nan)
    X = np.c_[rng.integers(28, size=200), rng.permutation(200), sparse, y / y.std() + 3 * rng.normal(size=200)]
    data = dataset(X, y, regression=not classes, levels={0: levels(28), 1: levels(200)})
    assert relevance(data, Progress()).argmax() == 3


@given(arrays(float, (12, 3), elements=st.floats(-1e100, 1e100) | st.just(np.nan)))
def test_correlations_are_bounded_and_symmetric(X):
    table = correlations(dataset(X), range(3), range(3))
    assert (np.abs(table) <= 1).all()
    assert table == pytest.approx(table.T, abs=1e-6)
