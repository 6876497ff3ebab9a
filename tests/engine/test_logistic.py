"""The batched logistic model against scikit-learn, solved tightly on the same folds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.models import logistic
from featurelens.models.base import Model
from featurelens.models.fold import Fold
from featurelens.models.logistic import Logistic
from featurelens.numerics import logistic as solver
from featurelens.scoring.splits import split
from featurelens.scoring.validation import CrossValidation, Scoring, score_fold
from tests.data import dataset, public
from tests.oracles import refit

pytestmark = pytest.mark.filterwarnings("ignore:.*(line search|Line Search).*")


class Oracle(Model):
    fit = None
    predict = refit

    @classmethod
    def estimator(cls, task, seed):
        return LogisticRegression(solver="newton-cg", tol=1e-11, max_iter=1000)


def models(data):
    fold = Fold(data, split(data, 5, 0)[0])
    return Logistic(fold, 0, Progress()), Oracle(fold, 0, Progress())


def losses(model, call, *arguments):
    batches = [model.predict(*arguments)[None]] if call == "predict" else getattr(model, call)(*arguments)
    return np.concatenate([score_fold(model.fold, ["log_loss"], batch)[:, 0] for batch in batches])


def assert_agree(pair, *call):
    ours, theirs = (losses(model, *call) for model in pair)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6)


def mixed(classes, rows=300, seed=0):
    """Numbers with gaps, two text features, a heavy tail, a constant and a column that gives the class away."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, 8)) + rng.normal(size=(classes, 8))[y]
    X[:, 1], X[:, 4] = (y + rng.integers(3, size=rows)) % 6, rng.integers(3, size=rows)
    X[:, :3][rng.random((rows, 3)) < 0.1] = np.nan
    X[:, 5], X[:, 6], X[:, 7] = np.exp(3 * X[:, 5]), 4.0, y
    return dataset(X, y, levels={1: tuple("abcdef"), 4: tuple("xyz")})


@pytest.mark.parametrize("classes", [2, 3, 20])
@pytest.mark.parametrize("large", [False, True])
def test_mixed_columns_match_scikit_learn(classes, large, monkeypatch):
    if large:  # the routes that only big data would take
        monkeypatch.setattr(logistic, "TABLE_SIZE", 100)
        monkeypatch.setattr(solver, "LIGHT", 1e4)
    pair = models(mixed(classes))
    assert_agree(pair, "adding", (), range(8))
    assert_agree(pair, "adding", (4, 0), [7, 1, 2, 3, 5, 6])
    assert_agree(pair, "removing", (7, 1, 0, 5, 4), [0, 1, 4, 5, 7])
    assert_agree(pair, "predict", (3, 1))


@pytest.mark.parametrize("classes", [2, 3, 8])
@pytest.mark.parametrize("most_columns", [20, 50, 1500])
def test_more_columns_than_rows(classes, most_columns, monkeypatch):
    monkeypatch.setattr(solver, "MAX_SIDE", most_columns)
    rng = np.random.default_rng(1)
    y = np.arange(48) % classes
    pair = models(dataset(rng.normal(size=(48, 200)) + 0.3 * rng.normal(size=(classes, 200))[y], y))
    for size in (5, 30, 60, 200):
        assert_agree(pair, "predict", tuple(range(size)))
    assert_agree(pair, "adding", tuple(range(100)), [150, 151])
    assert_agree(pair, "removing", tuple(range(100)), [0, 99])


@given(st.integers(2, 4), st.integers(0, 99), st.permutations(range(8)), st.integers(1, 7))
def test_a_score_does_not_depend_on_the_way_to_the_subset(classes, seed, order, size):
    model, _ = models(mixed(classes, 80, seed))
    subset, feature = tuple(order[:size]), order[size]
    added = losses(model, "adding", subset, [feature])
    removed = losses(model, "removing", tuple(sorted((*subset, feature))), [feature])
    assert removed == pytest.approx(losses(model, "predict", subset), abs=1e-6)
    assert added == pytest.approx(losses(model, "predict", (feature, *subset)), abs=1e-6)


@pytest.mark.parametrize("classes", [2, 5])
def test_many_columns_with_a_rough_hessian(classes):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(400, 60)) * (rng.random((400, 60)) < 0.2)
    y = (X[:, :classes] + 0.3 * rng.normal(size=(400, classes))).argmax(axis=1)
    pair = models(dataset(np.hstack([X, X]), y))
    assert_agree(pair, "predict", tuple(range(120)))
    assert_agree(pair, "removing", tuple(range(120)), [0, 70])


def test_twins_tie_exactly():
    X, y = load_wine(return_X_y=True)
    for labels in (y, y == 1):
        model, _ = models(dataset(np.hstack([X, X[:, ::-1]]), labels))
        scores = losses(model, "adding", (0,), range(1, 25))
        assert scores.tolist() == scores[::-1].tolist()


def test_a_perfect_separator_has_finite_scores():
    y = np.arange(20_000) % 2
    pair = models(dataset(np.column_stack([y, np.arange(len(y)) % 7]), y))
    assert 0 < losses(pair[0], "adding", (1,), [0])[0] < 1e-3
    assert_agree(pair, "adding", (1,), [0])
    assert_agree(pair, "removing", (0, 1), [0, 1])


def test_stop_is_heard():
    model, _ = models(mixed(2))
    model.progress.stop()
    with pytest.raises(Stopped):
        list(model.adding((0,), [1]))


def test_cell2cell_forward_steps():
    data = open_source(public("Cell2Cell_data.csv")).data
    validation = CrossValidation(data, Scoring("logistic", "log_loss", 10, 0), Progress())
    subset, scores = (), []
    for _ in range(5):
        candidates = [feature for feature in range(data.n_features) if feature not in subset]
        means = validation.adding(subset, candidates)[:, 0].mean(axis=1)
        subset, scores = (*subset, candidates[means.argmin()]), [*scores, means.min()]
    assert data.names(subset) == ["eqpdays", "retcalls", "months", "webcap", "creditcd"]
    assert scores == pytest.approx([0.6868, 0.6839, 0.6830, 0.6826, 0.6823], abs=2e-4)
    pair = models(data)
    assert_agree(pair, "adding", subset[:4], [subset[4], 0, 1])
    assert_agree(pair, "removing", subset, subset[:2])


def test_prostate_forward_steps():
    pair, subset = models(open_source(public("prostate_ge.csv.gz")).data), ()
    for _ in range(8):
        candidates = np.setdiff1d(np.arange(5966), subset)
        order = candidates[losses(pair[0], "adding", subset, candidates).argsort()].tolist()
        assert_agree(pair, "adding", subset, [*order[:3], *order[-3:]])
        subset = (*subset, order[0])
    assert_agree(pair, "removing", subset, subset)
    assert_agree(pair, "predict", tuple(range(5966)))
