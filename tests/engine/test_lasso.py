"""The lasso's order of entry against scikit-learn's paths and fits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import LogisticRegression, lars_path
from sklearn.preprocessing import scale

from featurelens.data.reading import open_source
from featurelens.methods.embedded.lasso import Lasso
from featurelens.numerics import group_lasso, proximal
from featurelens.numerics.proximal import GroupLasso
from tests.data import dataset, public, run


def planted(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features)) + rng.normal(size=(rows, 1))
    return X, X[:, :3] @ [2, -1.5, 1] + rng.normal(size=rows)


def lars_entries(X, y):
    alphas, _, weights = lars_path(scale(X), scale(y), method="lasso")
    return np.where(weights.any(axis=1), alphas[(weights != 0).argmax(axis=1) - 1], 0)


def problem(X, y, classes):
    table = np.vstack([np.ones(len(X)), scale(X).T]).copy(order="C")
    return GroupLasso(table, np.arange(X.shape[1] + 1), y, classes, lambda: None)


def test_diabetes_enters_in_the_published_order():
    ranking = run(Lasso(), dataset(*load_diabetes(return_X_y=True), regression=True))
    assert (ranking.order + 1).tolist() == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1]


@given(st.integers(10, 60), st.integers(3, 80), st.integers(0, 999))
def test_least_squares_matches_lars(rows, features, seed):
    X, y = planted(rows, features, seed)
    scores = run(Lasso(), dataset(X, y, regression=True)).scores
    np.testing.assert_allclose(scores, lars_entries(X, y), atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_columns_that_are_skipped_on_wide_data_change_nothing(seed):
    X, y = planted(40, 1500, seed)
    scores = run(Lasso(), dataset(X, y, regression=True)).scores
    np.testing.assert_allclose(scores, lars_entries(X, y), atol=1e-5)


def test_after_a_perfect_fit_the_rest_still_follow_by_how_close_they_came():
    X, y = planted(15, 200)
    ranking = run(Lasso(), dataset(X, y, regression=True))
    weights = lars_path(scale(X), scale(y), method="lasso")[2][:, -2:].mean(axis=1)
    closeness = abs(scale(X).T @ (scale(y) - scale(X) @ weights))
    assert (np.diff(closeness[ranking.order[ranking.eligible :]]) < 0).all()


def test_the_stepped_path_matches_lars():
    X, y = planted(100, 20)
    found, _ = group_lasso.entry_penalties(problem(X, scale(y), 0), 1e-5, 20, lambda *_: None)
    np.testing.assert_allclose(found, lars_entries(X, y), rtol=2e-3)


@pytest.mark.parametrize("shape", [(200, 12), (50, 300)])
def test_two_classes_enter_where_l1_logistic_regression_says(shape):
    X, signal = planted(*shape)
    y = signal > 0.5
    ranking = run(Lasso(), dataset(X, y))
    entered = ranking.scores[ranking.scores > 0]
    assert len(np.unique(entered)) == len(entered) >= 12

    def weights(penalty):
        settings = {"solver": "liblinear", "intercept_scaling": 1e4, "tol": 1e-9, "max_iter": 10_000, "random_state": 0}
        return LogisticRegression(l1_ratio=1, C=1 / (len(y) * penalty), **settings).fit(scale(X), y).coef_[0]

    for feature in ranking.order[:12]:
        assert weights(1.005 * ranking.scores[feature])[feature] == 0
        assert weights(0.995 * ranking.scores[feature])[feature] != 0


@pytest.mark.parametrize("most_dense", [0, 700])
def test_several_classes_enter_where_plain_proximal_descent_says(most_dense, monkeypatch):
    monkeypatch.setattr(proximal, "MAX_DENSE", most_dense)
    X, y = load_wine(return_X_y=True)
    ranking, Z, truth = run(Lasso(), dataset(X, y)), scale(X), np.eye(3)[y]

    def norms(penalty):
        weights, intercepts = np.zeros((13, 3)), np.zeros(3)
        for _ in range(1500):
            odds = np.exp(Z @ weights + intercepts)
            residuals = (odds / odds.sum(axis=1, keepdims=True) - truth) / len(y)
            weights, intercepts = weights - Z.T @ residuals, intercepts - residuals.sum(axis=0)
            weights *= np.maximum(1 - penalty / np.linalg.norm(weights, axis=1, keepdims=True), 0)
        return np.linalg.norm(weights, axis=1)

    for feature in ranking.order[:7]:
        assert norms(1.005 * ranking.scores[feature])[feature] == 0 < norms(0.995 * ranking.scores[feature])[feature]


@pytest.mark.parametrize("regression", [False, True])
def test_twins_tie_in_column_order_and_a_constant_is_last(regression):
    X, y = planted(80, 4)
    X = np.column_stack([np.ones(80), X, 5 - 2 * X[:, 0]])
    ranking = run(Lasso(), dataset(X, y if regression else y > 0, regression=regression))
    assert ranking.ranked[:2] == (1, 5)
    assert ranking.scores[1] == ranking.scores[5] > 0
    assert (ranking.ranked[-1], ranking.scores[0]) == (0, 0)


@pytest.mark.parametrize("regression", [False, True])
def test_two_levels_of_text_score_as_the_same_column_of_numbers(regression):
    X, y = planted(150, 6)
    X[:, 1] = X[:, 1] > 0.5
    y = y if regression else y > 0
    text = run(Lasso(), dataset(X, y, regression=regression, levels={1: ("no", "yes")}))
    np.testing.assert_allclose(text.scores, run(Lasso(), dataset(X, y, regression=regression)).scores, rtol=2e-3)


def test_those_that_never_enter_follow_by_how_close_they_came():
    X, y = planted(100, 30)
    data = dataset(X, y, regression=True)
    short, whole = run(Lasso(entries=5), data), run(Lasso(), data)
    assert short.ranked[:5] == whole.ranked[:5]
    assert np.count_nonzero(short.scores) == 5 and short.notes
    alphas, _, weights = lars_path(scale(X), scale(y), method="lasso")
    residuals = scale(y) - scale(X) @ weights[:, np.abs(alphas - short.scores[short.order[4]]).argmin()]
    assert (np.diff(np.abs(residuals @ scale(X))[short.order[5:]]) < 0).all()


@pytest.mark.parametrize("regression", [False, True])
def test_a_target_that_no_feature_is_correlated_with_scores_nothing(regression):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (5, 1))
    assert not run(Lasso(), dataset(X, X[:, 0] ^ X[:, 1], regression=regression)).scores.any()


@pytest.mark.parametrize(
    ("name", "first"), [("titanic.csv", ["Sex", "Pclass"]), ("ames_train.csv", ["OverallQual", "GrLivArea"])]
)
def test_public_tables(name, first):
    data = open_source(public(name)).data
    assert data.names(run(Lasso(entries=10), data).order[:2]) == first
