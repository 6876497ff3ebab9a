"""Inputs that trip up rankings, for the filters, the trees and Relief."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from featurelens.base import threads, waves
from featurelens.base.progress import Progress
from featurelens.methods.catalog import find
from featurelens.scoring.selections import Ranking
from tests.data import dataset, run

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RANKERS = ["mutual_information", "correlation", "stump", "tree", "forest_impurity", "forest_permutation", "relief"]
METHODS = [
    *(find(id)(trees=30) if id.startswith("forest") else find(id)() for id in RANKERS),
    find("correlation")(kind="spearman"),
    find("mrmr")(),
    find("mrmr")(direction="backward"),
]


@pytest.fixture(params=METHODS, ids=lambda method: " ".join([method.id(), *map(str, method.changed().values())]))
def method(request):
    return request.param


def graded(rows=300):
    """A strong signal in column 2, a weaker in column 0, and noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5))
    return X, X[:, 2] + 0.6 * X[:, 0] + 0.2 * rng.normal(size=rows) > 0


def test_a_constant_ranks_last_and_twins_tie_in_column_order(method):
    X, y = graded()
    result = run(method, dataset(np.c_[np.full(300, 0.1), X, X[:, 2]], y))
    assert (result.ranked[0], result.ranked[-1]) == (3, 0)
    if isinstance(result, Ranking):
        assert result.ranked[1] == 6 and result.scores[3] == result.scores[6]
        assert result.scores[0] == (0.5 if method.id() == "stump" else 0)  # a stump's 0 is chance


@pytest.mark.parametrize("target", ["two", "three", "amount"])
@pytest.mark.parametrize("seed", range(3))
def test_ids_and_many_levels_do_not_beat_a_modest_signal(method, target, seed):
    rng = np.random.default_rng(seed)
    signal = rng.integers(2, size=300)
    amount = signal + 1.1 * rng.normal(size=300)
    y = {"two": amount > 0.5, "three": np.digitize(amount, [0, 1]), "amount": amount}[target]
    X = np.c_[np.arange(300), rng.permutation(300), rng.integers(29, size=300), rng.integers(80, size=300), signal]
    data = dataset(X, y, regression=target == "amount", levels=dict.fromkeys([1, 2, 3], tuple(map(str, range(300)))))
    if (method.id(), target) != ("stump", "amount"):
        assert run(method, data).ranked[0] == 4


def test_text_with_missing_values_is_one_feature(method):
    X, y = graded()
    level = np.where(y, np.nan, np.arange(300) % 3)
    result = run(method, dataset(np.c_[X[:, 0], level], y, levels={1: tuple("abc")}))
    assert result.ranked == (1, 0)


def test_scale_offset_and_row_order_do_not_matter(method):
    X, y = graded()
    X = (X * 64).round() / 64
    expected = run(method, dataset(X, y)).ranked
    assert expected[:2] == (2, 0)
    assert run(method, dataset(1e9 + X / 1024, y)).ranked == expected
    assert run(method, dataset(X * 1e-9, y)).ranked == expected
    assert run(method, dataset(X[y.argsort()], np.sort(y))).ranked[:2] == (2, 0)


def test_a_perfect_column_and_a_class_of_one_row_give_finite_scores(method):
    X, y = graded(60)
    y = np.r_[2, y[1:]]
    result = run(method, dataset(np.c_[X, y], y))
    assert result.ranked[0] == 5
    if isinstance(result, Ranking):
        assert np.isfinite(result.scores).all() and np.isfinite(result.details.get("F", 0)).all()


def test_one_core_gives_the_same_result(method, monkeypatch):
    data = dataset(*graded())
    expected = run(method, data)
    monkeypatch.setattr(threads, "CORES", 1)
    monkeypatch.setattr(waves, "CORES", 1)
    result = run(method, data)
    assert result.ranked == expected.ranked
    assert not isinstance(result, Ranking) or (result.scores == expected.scores).all()


@pytest.mark.parametrize("id", ["forest_impurity", "forest_permutation", "relief", "mrmr"])
def test_partial_results_lead_up_to_the_final_one(id):
    class Recorder(Progress):
        def report(self, fraction, text, partial=None):
            partials.extend([partial] if partial else [])

    partials, data = [], dataset(*graded())
    result = find(id)().resolve(data).run(data, Recorder())
    assert len(partials) > 1 and partials[-1].ranked == result.ranked


@settings(max_examples=25)
@given(
    X=arrays(float, (8, 3), elements=st.sampled_from([0, 1, 2, np.nan])),
    y=arrays(int, 8, elements=st.integers(0, 2)),
    regression=st.booleans(),
)
@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.id())
def test_tiny_tables_give_finite_scores(method, X, y, regression):
    data = dataset(X, y, regression=regression, levels={0: tuple("abc")})
    if method.check(data) is None:
        result = run(method, data)
        assert sorted(result.ranked) == [0, 1, 2]
        assert not isinstance(result, Ranking) or np.isfinite(result.scores).all()
