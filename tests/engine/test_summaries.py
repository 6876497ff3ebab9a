import numpy as np
import pytest

from featurelens.numerics.summaries import summarize


@pytest.mark.parametrize("step", [0, 1, 2, 5])
@pytest.mark.parametrize("usual", [0.3, 0.1, 1e9 + 0.7, -7e-5])
def test_peeling_ends_where_the_other_values_differ_only_by_rounding(usual, step):
    values = np.full(30, usual)
    values[0] += step * np.spacing(usual)
    values[-1] = 50 * abs(usual) + 50
    found = summarize(values[None], np.arange(30))
    assert found.low[0] == values[:-1].min() and found.high[0] in (values[:-1].max(), values[-1])
    assert found.wild[0] == (found.high[0] < values[-1])


@pytest.mark.parametrize("seed", range(5))
def test_the_range_and_moments_are_numpys_whatever_the_signs_and_scale(seed):
    random = np.random.default_rng(seed)
    columns = (random.normal(size=(40, 77)) + random.normal(0, 3, (40, 1))) * 10.0 ** random.integers(-99, 99, (40, 1))
    found = summarize(columns, np.arange(77), find_wild=False)
    assert (found.low == columns.min(axis=1)).all() and (found.high == columns.max(axis=1)).all()
    np.testing.assert_allclose([found.mean, found.deviation], [columns.mean(axis=1), columns.std(axis=1)])
