import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from featurelens.data.preparation import MAX_LEVELS, MIN_LEVEL_ROWS, Preparation
from tests.data import dataset


@pytest.mark.parametrize("standardize", [True, False])
def test_numbers_are_imputed_and_scaled_by_the_training_rows(standardize):
    rng = np.random.default_rng(0)
    X = rng.normal(5, 3, size=(60, 4))
    X[rng.random(X.shape) < 0.2] = X[0, 0] = np.nan
    X[:, 2], X[:40, 3] = 0.1, np.nan
    oracle = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(with_std=standardize)).fit(X[:40])
    found = Preparation.fit(dataset(X), np.arange(40), standardize).only([3, 0, 2, 1]).apply(X)
    np.testing.assert_allclose(found, oracle.transform(X)[:, [3, 0, 2, 1]], atol=1e-12)


@given(levels=st.integers(1, 60), rows=st.sampled_from([8, 60, 600]), gaps=st.booleans(), seed=st.integers(0, 99))
def test_text_is_scikit_learns_one_hot_encoding_centred(levels, rows, gaps, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(2 * rows, 1)).astype(float)
    X[rng.random(len(X)) < 0.1 * gaps] = np.nan
    oracle = OneHotEncoder(
        min_frequency=MIN_LEVEL_ROWS,
        max_categories=MAX_LEVELS,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
    )
    expected = oracle.fit(X[:rows]).transform(X)
    preparation = Preparation.fit(dataset(X, levels={0: tuple(map(str, range(levels)))}), np.arange(rows))
    np.testing.assert_allclose(preparation.apply(X), expected - expected[:rows].mean(0), atol=1e-12)


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-9), (0, 1e200)])
def test_the_units_of_a_number_do_not_matter(offset, unit):
    X = np.random.default_rng(0).integers(100, size=(30, 2))
    data = dataset(offset + unit * X)
    np.testing.assert_allclose(Preparation.fit(data).apply(data.X), (X - X.mean(0)) / X.std(0), atol=1e-7)


def test_columns_are_named_for_their_levels():
    text = [0] * 5 + [1] * 5 + [2, 3] + [np.nan] * 5
    data = dataset(np.c_[text, range(17)], levels={0: tuple("abcd")})
    assert Preparation.fit(data).column_names(data) == ("f1 = a", "f1 = b", "f1 = (missing)", "f1 = (other)", "f2")


def test_a_feature_varies_if_it_holds_two_values_of_which_one_may_be_missing():
    columns = list(itertools.product([0.0, 1.0, np.nan], repeat=3))
    assert dataset(np.transpose(columns)).varies.tolist() == [len(set(map(str, each))) > 1 for each in columns]
