"""Boosted trees against scikit-learn's, and on the tables where boosting tends to go wrong."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens.data.binning import Bins
from featurelens.methods import catalog
from featurelens.models.boosting import Boosting
from featurelens.models.fold import Fold, Split
from featurelens.models.thinning import thinned
from featurelens.numerics import boosting
from featurelens.numerics.boosting_kernels import Recipe
from featurelens.scoring.validation import CrossValidation, Scoring
from tests.data import dataset

PLAIN = Recipe(rounds=8, leaves=5, rate=0.2, l2=1, least_hessian=1e-3, caution=0, patience=1, cuts=255, column_share=1)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """scikit-learn's threads only wait for each other on tables as small as these."""
    with threadpool_limits(1):
        yield


def halves(data, **options):
    rows = np.arange(data.n_rows)
    return Boosting(Fold(data, Split(rows[::2], rows[1::2])), 0, Progress(), **options)


def skill(data, subset=None):
    """The share of the loss with no features that these remove, on unseen rows."""
    validation = CrossValidation(data, Scoring("boosting", "log_loss" if data.classes else "rmse", 3, 0), Progress())
    loss, nothing = validation.subsets([subset or tuple(range(data.n_features)), ()]).mean(axis=(1, 2))
    return 1 - (loss / nothing) ** (1 if data.classes else 2)


def curved(classes, rows=1200, seed=0):
    """Few distinct values, so that any binning keeps them all, and gaps that matter in the last column."""
    random = np.random.default_rng(seed)
    X = random.integers(12, size=(rows, 4)).astype(float)
    X[random.random(rows) < 0.2, 3] = np.nan
    y = np.sin(X[:, 0] / 2) + (X[:, 1] > 4) * X[:, 2] / 6 + np.isnan(X[:, 3]) + random.normal(size=rows) / 2
    return dataset(X, y.argsort().argsort() * classes // rows if classes else y, regression=not classes)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_without_pruning_or_chance_it_is_scikit_learns(classes):
    model = halves(data := curved(classes))
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    oracle = kind(max_iter=8, max_leaf_nodes=5, learning_rate=0.2, l2_regularization=1, min_samples_leaf=1)
    X = data.X[model.fold.split.train]
    oracle.fit(X, model.fold.y_train)
    found = model.grown((0, 1, 2, 3), PLAIN)[0].apply(data.X, model.fold.split.train, Progress())
    if classes:
        np.testing.assert_allclose(softmax(found, axis=0).T, oracle.predict_proba(X), atol=1e-4)
    else:
        np.testing.assert_allclose(found[0], oracle.predict(X), atol=1e-4)


def test_skewed_amounts_get_scikit_learns_poisson_loss():
    data = curved(0)
    model = halves(data := dataset(data.X, np.exp(data.y) / np.exp(data.y[::2]).mean(), regression=True))
    oracle = Boosting.estimator("regression", 0, skewed=True)
    oracle.set_params(max_iter=8, max_leaf_nodes=5, learning_rate=0.2, l2_regularization=1, min_samples_leaf=1)
    X = data.X[model.fold.split.train]
    found = model.grown((0, 1, 2, 3), PLAIN)[0].apply(data.X, model.fold.split.train, Progress())
    np.testing.assert_allclose(found[0], oracle.fit(X, model.fold.y_train).predict(X), rtol=1e-4)


@pytest.mark.parametrize("classes", [0, 2, 5])
def test_it_predicts_as_well_as_scikit_learns(classes):
    model = halves(data := curved(classes, rows=2000))
    fold = model.fold
    oracle = Boosting.estimator(data.task, 0, rows=1000).fit(data.X[fold.split.train], fold.y_train)
    found, X = model.predict((0, 1, 2, 3)), data.X[fold.split.test]
    if classes:
        truth = np.arange(1000), fold.y_test
        assert np.log(softmax(found, axis=0).T[truth]).mean() > np.log(oracle.predict_proba(X)[truth]).mean() - 0.01
    else:
        assert np.mean((found[0] - fold.y_test) ** 2) < 1.02 * np.mean((oracle.predict(X) - fold.y_test) ** 2)


@pytest.mark.parametrize(("rows", "columns", "classes"), [(30, 5, 2), (60, 500, 2), (600, 10, 0), (600, 10, 40)])
def test_noise_costs_little(rows, columns, classes):
    skills = []
    for seed in range(5):
        X = np.random.default_rng(seed).normal(size=(rows, columns + 1))
        skills.append(
            skill(dataset(X[:, 1:], np.arange(rows) % classes if classes else X[:, 0], regression=not classes))
        )
    assert -10 / rows - 0.02 < np.mean(skills) < 0.02


def test_many_levels_are_used_if_they_matter_and_harmless_if_not():
    random = np.random.default_rng(0)
    X = random.integers(400, size=(6000, 2))
    y = random.normal(size=400)[X[:, 0]] + random.normal(size=6000) / 2
    data = dataset(X, y, regression=True, levels=dict.fromkeys((0, 1), tuple(map(str, range(400)))))
    assert skill(data) > 0.72  # of a possible 0.8
    assert skill(data, (1,)) > -0.01


def test_levels_and_gaps_that_training_never_saw_get_an_ordinary_prediction():
    random = np.random.default_rng(0)
    X = np.c_[random.integers(3, size=400), random.normal(size=400)]
    data = dataset(X, X.sum(axis=1), regression=True, levels={0: tuple("abcd")})
    new = np.array([[3, 0], [99, 0], [np.nan, 0], [1, np.nan], [1, 1e300]])
    (found,) = halves(data).fit((0, 1)).apply(new, np.arange(5), Progress())
    assert found[0] == found[1] and (abs(found[:4] - 1) < 1.5).all() and 2 < found[4] < 5


@pytest.mark.parametrize("column", [0, 1], ids=["feature", "target"])
def test_a_wild_value_does_no_harm(column):
    random = np.random.default_rng(0)
    table = random.normal(size=(600, 1)) + random.normal(size=(600, 2)) / 5
    table[0, column] = 1e12
    model = halves(dataset(table[:, :1], table[:, 1], regression=True))
    assert np.mean((model.predict((0,))[0] - model.fold.y_test) ** 2) < 0.12


def test_an_interaction_is_found_among_noise():
    X = np.random.default_rng(0).normal(size=(3000, 12))
    assert skill(dataset(X, X[:, 2] * X[:, 7] > 0)) > 0.8


def test_thinning_keeps_a_rare_class_and_its_probability():
    random = np.random.default_rng(0)
    x = random.normal(size=40_000)
    chance = 1 / (1 + np.exp(5 - 1.5 * x))
    model = halves(dataset(x[:, None], random.random(40_000) < chance), most_rows=3000)
    assert softmax(model.predict((0,)), axis=0)[1].mean() == pytest.approx(chance.mean(), rel=0.15)
    labels = np.repeat([0, 1, 2], [5000, 10, 900])
    fold = Fold(dataset(labels[:, None], labels), Split(np.arange(len(labels)), np.arange(0)))
    assert np.bincount(labels[thinned(fold, 1000, 0)]).tolist() == [495, 10, 495]


def test_slices_and_the_order_of_features_change_nothing(monkeypatch):
    model = halves(curved(3))
    expected = model.predict((0, 1, 2, 3))
    monkeypatch.setattr(boosting, "SLICE_CELLS", 20_000)
    np.testing.assert_allclose(model.predict((3, 1, 0, 2)), expected, atol=1e-9)


def test_stop_ends_a_fit():
    model = halves(curved(2))
    model.fit((0, 1))
    model.progress.stop()
    with pytest.raises(Stopped):
        model.fit((0, 1))


@given(st.lists(st.floats(allow_infinity=False) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=200))
def test_bins_keep_the_order_of_values(values):
    values = np.array(values)
    bins = Bins.fit(values, text=False)
    expected = np.where(np.isnan(values), 0, 1 + np.searchsorted(bins.edges, values))
    np.testing.assert_array_equal(bins.codes(values), expected)
    known = expected[expected > 0]
    assert not len(known) or set(known) == set(range(1, bins.n_codes))


def test_a_column_of_mostly_zeros_has_bins_for_the_rest():
    assert Bins.fit(np.r_[np.zeros(9500), np.arange(1.0, 501)], text=False).n_codes > 150


@pytest.mark.parametrize("id", ["tree", "forest_impurity", "forest_permutation", "relief"])
def test_it_judges_the_methods_that_find_interactions_on_any_number_of_rows(id):
    X = np.random.default_rng(0).normal(size=(30_000, 2))
    data = dataset(X, X[:, 0] * X[:, 1] > 0)
    assert catalog.find(id)().resolve(data).model == "boosting"
