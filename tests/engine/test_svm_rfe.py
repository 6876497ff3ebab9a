"""SVM-RFE against scikit-learn's RFE with libsvm, solved tightly on the same standardised columns."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import RFE
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from featurelens.base.progress import Progress
from featurelens.methods.embedded import svm_rfe
from featurelens.methods.embedded.svm_rfe import SvmRfe
from featurelens.numerics.svm import for_amounts, for_classes
from featurelens.numerics.svm_dual import DualEliminator
from featurelens.numerics.svm_primal import PrimalEliminator
from featurelens.scoring.validation import CrossValidation
from tests.data import dataset, run


def planted(rows, features, classes, seed=0):
    """The first three features matter. No classes means amounts."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features)) + 0.5 * rng.normal(size=(rows, 1))
    signal = X[:, :3] @ [2, -1.5, 1] + 0.7 * rng.normal(size=rows)
    return X, signal.argsort().argsort() * classes // rows if classes else signal


@pytest.mark.parametrize("dual", [True, False])
@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("shape", [(30, 80), (200, 10)])
def test_order_matches_scikit_learn(shape, classes, dual, monkeypatch):
    monkeypatch.setattr(svm_rfe, "_suits_dual", lambda data: dual)
    X, y = planted(*shape, classes)
    machine = (SVC if classes else SVR)(kernel="linear", tol=1e-8)
    expected = RFE(machine, n_features_to_select=1).fit(scale(X), y if classes else scale(y)).ranking_.argsort()
    assert run(SvmRfe(fraction=0), dataset(X, y, regression=not classes)).ranked == tuple(expected)


@given(st.integers(8, 60), st.integers(3, 12), st.sampled_from([0, 2, 3]), st.booleans(), st.integers(0, 999))
def test_both_solvers_find_the_same_weights(rows, features, classes, discrete, seed):
    X, y = planted(rows, features, classes, seed)
    columns = np.ascontiguousarray(scale(np.sign(X) if discrete else X).T)
    problem = columns, np.arange(features + 1), (for_classes if classes else for_amounts)(y), lambda: None
    dual, primal = DualEliminator(*problem), PrimalEliminator(*problem)
    for feature in range(features - 1):
        np.testing.assert_allclose(dual._weigh(features)[1], primal._weigh(features)[1], atol=1e-6)
        dual.remove(np.array([feature]))
        primal.remove(np.array([feature]))


@pytest.mark.parametrize("solver", [DualEliminator, PrimalEliminator])
@pytest.mark.parametrize("seed", range(3))
def test_near_copies_leave_no_duality_gap(solver, seed):
    X, y = planted(200, 20, 10, seed)
    machines = for_classes(y > 8)  # a rare class that cannot be told apart leaves most rows on the margin
    columns = np.ascontiguousarray(scale(X[:, 5:6] + 1e-3 * X * np.geomspace(1e-6, 1, 20)).T)
    fitted = solver(columns, np.arange(21), machines, lambda: None)
    fitted.weakest(20, np.zeros(20))
    weights, signs = columns @ fitted._duals, machines.targets
    margins = weights @ columns
    hinge = min(np.maximum(1 - signs * (margins + intercept), 0).sum() for intercept in signs - margins)
    assert hinge + weights @ weights - signs @ fitted._duals == pytest.approx(0, abs=1e-8 * len(y))


def test_halving_gives_a_full_order():
    X, y = planted(60, 16, 2)
    path = run(SvmRfe(fraction=0.5), dataset(X, y))
    assert [step.k for step in path.steps] == [16, 8, 4, 2, 1]
    assert [step.action for step in path.steps] == ["start", *["remove"] * 4]
    assert sorted(path.ranked) == list(range(16))
    weights = SVC(kernel="linear", tol=1e-8).fit(scale(X), y).coef_[0]
    assert path.steps[1].features == tuple(np.abs(weights).argsort()[:8])


def test_k_ends_the_path_with_the_survivors_in_order():
    data = dataset(*planted(300, 20, 2))
    path = run(SvmRfe(k=3, fraction=0.5), data)
    assert [step.k for step in path.steps] == [20, 10, 5, 3]
    assert (path.selected, path.provisional) == ((0, 1, 2), False)
    assert run(SvmRfe(k=99), data).ranked[:3] == (0, 1, 2)


def test_the_trace_holds_the_scores_of_its_subsets():
    data = dataset(*planted(40, 200, 2))
    method = SvmRfe(metric="log_loss", fraction=0)
    path = run(method, data)
    assert (len(path.selected), path.provisional) == (10, True)
    assert [step.k for step in path.steps if step.scores] == [200, 66, *range(30, 0, -1)]
    expected = CrossValidation(data, method.scoring(data), Progress(), ["accuracy"]).subsets([path.selected])[0]
    scores = path.steps[path.chosen].scores
    np.testing.assert_allclose([scores["log_loss"], scores["accuracy"]], expected, atol=1e-6)


@pytest.mark.parametrize("rows", [100, 1000])
def test_constants_go_first_and_the_later_twin_before_the_earlier(rows):
    X, y = planted(rows, 5, 2)
    ranked = run(SvmRfe(), dataset(np.column_stack([np.ones(rows), X, X[:, 0]]), y)).ranked
    assert ranked[-1] == 0
    assert ranked.index(1) < ranked.index(6)


@pytest.mark.parametrize("rows", [400, 1000])
def test_a_text_feature_counts_as_one_and_its_levels_give_no_advantage(rows):
    rng = np.random.default_rng(0)
    useful, noise, number = rng.integers(3, size=rows), rng.integers(25, size=rows), rng.normal(size=rows)
    y = 3 * (useful == 1) + 0.8 * number + rng.normal(size=rows) > 1
    number[::20] = np.nan
    levels = {0: tuple(map(str, range(25))), 2: ("a", "b", "c")}
    assert run(SvmRfe(), dataset(np.column_stack([noise, number, useful]), y, levels=levels)).ranked == (2, 1, 0)


def test_the_default_drops_more_at_once_on_large_data():
    assert SvmRfe().resolve(dataset(*planted(50, 20, 2))).fraction == 0
    assert SvmRfe().resolve(dataset(*planted(100, 20_000, 2))).fraction > 0
