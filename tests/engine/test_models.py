"""The fast models against scikit-learn's estimators, refitted for every candidate."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import all_estimators

from featurelens.base.progress import Progress
from featurelens.models import MODELS, least_squares
from featurelens.models.fold import Fold
from featurelens.scoring.splits import split
from featurelens.scoring.validation import CrossValidation, Scoring
from tests.data import dataset
from tests.oracles import refit

TEXT, OTHER_TEXT, GAPS, TWIN, SUM, CONSTANT = range(4, 10)


def mixed(classes, rows=150, seed=0):
    """Four plain numbers, then one feature of each awkward kind."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 10))
    X[:, TEXT], X[:, OTHER_TEXT] = rng.integers(3, size=rows), rng.geometric(0.4, rows).clip(max=8) - 1
    X[:, TWIN], X[:, SUM], X[:, CONSTANT] = X[:, 0], X[:, 1] + X[:, 2], 7
    y = X[:, 0] + X[:, 1] + (X[:, TEXT] == 1) + rng.normal(size=rows)
    X[rng.random(rows) < 0.1, GAPS] = X[rng.random(rows) < 0.1, OTHER_TEXT] = np.nan
    y = y.argsort().argsort() * classes // rows if classes else y
    return dataset(X, y, regression=not classes, levels={TEXT: tuple("abc"), OTHER_TEXT: tuple("abcdefgh")})


def first_fold(name, data):
    return MODELS[name](Fold(data, split(data, 4, 0)[0]), 0, Progress())


def assert_agrees(model, subset, candidates, oracle, tolerance=1e-6):
    def close(found, features):
        found, expected = (softmax(p, axis=0) if model.fold.n_classes else p for p in (found, oracle(tuple(features))))
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=str(features))

    for found, candidate in zip(np.concatenate(list(model.adding(subset, candidates))), candidates, strict=True):
        close(found, [*subset, candidate])
    if subset:
        close(model.predict(subset), subset)
    if len(subset) > 1:
        for found, candidate in zip(
            np.concatenate(list(model.removing(subset, subset[::-1]))), subset[::-1], strict=True
        ):
            close(found, [feature for feature in subset if feature != candidate])


@pytest.mark.parametrize("kept_columns", [0, 600])
@pytest.mark.parametrize(("name", "classes"), [("linear", 0), ("lda", 2), ("lda", 4)])
@pytest.mark.parametrize("subset", [(), (1, 0, 2), (TEXT, 0, TWIN, 1, OTHER_TEXT, 2, SUM, CONSTANT)])
def test_least_squares_models_agree_with_scikit_learn(name, classes, subset, kept_columns, monkeypatch):
    monkeypatch.setattr(least_squares, "KEPT_COLUMNS", kept_columns)
    monkeypatch.setattr(least_squares, "BATCH_CELLS", 200)
    model = first_fold(name, mixed(classes))
    assert_agrees(model, subset, [f for f in range(10) if f not in subset], lambda s: refit(model, s))


@pytest.mark.parametrize("name", ["linear", "lda"])
def test_more_columns_than_rows(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24, 40))
    model = first_fold(name, dataset(X, X[:, 0] if name == "linear" else X[:, 0] > 0, regression=name == "linear"))
    assert_agrees(model, tuple(range(30)), range(30, 40), lambda s: refit(model, s), 1e-5)


def test_lda_uses_a_column_that_separates_the_classes_perfectly():
    y = np.arange(40) % 2
    data = dataset(np.c_[y, np.random.default_rng(0).normal(size=40)], y)
    scores = CrossValidation(data, Scoring("lda", "accuracy", 4, 0), Progress(), ["log_loss"]).adding((1,), [0])
    assert scores[0].mean(axis=1) == pytest.approx([1, 0], abs=1e-9)


@pytest.mark.parametrize(("name", "classes"), [("knn", 0), ("knn", 3), ("svm", 0), ("svm", 2), ("svm", 3)])
@pytest.mark.parametrize("subset", [(3, 1), (TEXT, 0, TWIN, 1, OTHER_TEXT, CONSTANT)])
def test_other_models_agree_with_scikit_learn(name, classes, subset):
    model = first_fold(name, mixed(classes))
    assert_agrees(model, subset, [f for f in range(10) if f not in subset], lambda s: refit(model, s))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("feature", [0, 1, GAPS, CONSTANT])
def test_a_tree_of_one_feature_agrees_with_scikit_learn(classes, feature):
    model = first_fold("tree", mixed(classes, rows=1200))
    assert_agrees(model, (), [feature], lambda s: refit(model, s))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("subset", [(3, 1), (TEXT, 0, TWIN, 1, OTHER_TEXT, CONSTANT)])
def test_trees_agree_with_a_plain_one(classes, subset):
    """scikit-learn draws lots between equally good features, so it is no oracle for several."""
    model = first_fold("tree", mixed(classes))
    fold = model.fold
    targets = np.eye(classes)[fold.y_train] if classes else fold.y_train[:, None]

    def impurity(Y):
        return ((Y - Y.mean(axis=0)) ** 2).sum()

    def plain(X, Y, test):
        best, lowest = None, np.inf
        for j, column in enumerate(X.T if impurity(Y) else ()):
            values = np.unique(column)
            for cut in (values[1:] + values[:-1]) / 2:
                left = column <= cut
                remains = impurity(Y[left]) + impurity(Y[~left])
                if min(left.sum(), (~left).sum()) >= 4 and remains < lowest - 1e-9:
                    best, lowest = (j, cut), remains
        out = np.tile(Y.mean(axis=0), (len(test), 1))
        for side in (True, False) if best else ():
            rows, others = ((A[:, best[0]] <= best[1]) == side for A in (X, test))
            out[others] = plain(X[rows], Y[rows], test[others])
        return out

    def oracle(features):
        means = plain(fold.train(features), targets, fold.test(features))
        return np.log(10 * means + targets.mean(axis=0)).T if classes else means.T

    assert_agrees(model, subset, [2, GAPS], oracle)


@pytest.mark.parametrize("classes", [2, 3, 20])
def test_nested_subsets_are_each_solved_to_the_optimum(classes):
    model = first_fold("logistic", mixed(classes, rows=6000))
    order = (0, GAPS, 1, TEXT, TWIN, 2, SUM, CONSTANT, OTHER_TEXT, 3)
    subsets = [tuple(sorted(order[:k])) for k in (1, 2, 3, 4, 4, 5, 6, 7, 8, 9, 10)]
    for subset, found in zip(subsets, model.predict_each(subsets), strict=True):
        expected = refit(model, subset) if len(subset) > 8 or classes < 20 else model.predict(subset)
        np.testing.assert_allclose(softmax(found, axis=0), softmax(expected, axis=0), rtol=0, atol=1e-5)


def test_smoothing_leaves_the_neighbours_vote_alone():
    model = first_fold("knn", mixed(4))
    fold = model.fold
    expected = KNeighborsClassifier().fit(fold.train([0, 1]), fold.y_train).predict(fold.test([0, 1]))
    assert (model.predict((0, 1)).argmax(axis=0) == expected).all()


@given(
    rows=st.sampled_from([6, 30, 700]),
    levels=st.sampled_from([2, 5, 1000]),
    held=st.integers(0, 4),
    seed=st.integers(0, 99),
)
def test_tied_neighbours_go_to_the_earlier_row_of_a_shuffle(rows, levels, held, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(rows, 12))
    X[:, 1] %= 3
    model = first_fold("knn", dataset(X, rng.normal(size=rows), regression=True, levels={1: tuple("abc")}))
    fold = model.fold
    order = np.random.default_rng(0).permutation(len(fold.y_train))

    def plain(subset):
        distances = ((fold.test(subset)[:, None] - fold.train(subset)[order]) ** 2).sum(axis=2)
        return fold.y_train[order][distances.round(10).argsort(kind="stable")[:, :5]].mean(axis=1)[None]

    assert_agrees(model, tuple(range(held)), range(held, 12 if rows < 700 else 5), plain)


def test_ties_do_not_favour_the_class_that_comes_first():
    X = np.random.default_rng(0).integers(60, size=(1200, 1))
    guesses = first_fold("knn", dataset(X, np.arange(1200) >= 600)).predict((0,)).argmax(axis=0)
    assert 0.3 < guesses.mean() < 0.7


def test_svm_does_not_mind_the_units_of_the_target():
    data = mixed(0)
    scaled = dataset(data.X, 1e6 * data.y, regression=True, levels=data.levels)
    scores = [
        CrossValidation(d, Scoring("svm", "r2", 3, 0), Progress()).subsets([(0, 1)]).mean() for d in (data, scaled)
    ]
    assert scores[0] > 0.4 and scores[1] == pytest.approx(scores[0], abs=1e-3)


def test_estimators_print_as_python():
    known = dict(all_estimators())
    for model in MODELS.values():
        for task in model.tasks:
            text = repr(model.estimator(task, 3))
            assert "..." not in text and repr(eval(text, known)) == text
