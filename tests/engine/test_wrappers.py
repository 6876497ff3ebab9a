from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods.embedded import svm_rfe
from featurelens.methods.embedded.svm_rfe import SvmRfe
from featurelens.methods.wrappers import exhaustive
from featurelens.methods.wrappers.backward import Backward
from featurelens.methods.wrappers.exhaustive import Exhaustive
from featurelens.methods.wrappers.forward import Forward
from featurelens.models import MODELS, base
from featurelens.scoring import validation
from featurelens.scoring.splits import split
from tests.data import dataset, public, run


def noise(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def graded(columns=7, seed=0):
    """The third, first and fifth features matter, in that order."""
    X = noise(200, columns + 1, seed)
    return dataset(X[:, :-1], 3 * X[:, 2] + 2 * X[:, 0] + X[:, 4] + X[:, -1] / 2, regression=True)


def moves(path):
    return [(step.action, *step.features) for step in path.steps[1:]]


@pytest.fixture(autouse=True, scope="module")
def steps_never_slow():
    """Or the number of reports would depend on the clock."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "SLOW_SECONDS", np.inf)
        yield


class Recorder(Progress):
    def __init__(self, stop_after=None):
        super().__init__()
        self.seen, self.stop_after = [], stop_after

    def report(self, fraction, text, partial=None):
        self.seen.append((fraction, partial))
        if len(self.seen) == self.stop_after:
            self.stop()
        super().report(fraction, text, partial)


@pytest.mark.parametrize("method", [Forward, Backward])
def test_steps_are_those_of_scikit_learns_selector(method):
    data = graded(6)
    folds = split(data, 3, 0)
    path = run(method(k=4 if method is Forward else 2, folds=3), data)
    oracle = SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=path.steps[-1].k, direction=method.id(), cv=folds
    )
    assert sorted(path.selected) == oracle.fit(data.X, data.y).get_support(indices=True).tolist()
    expected = cross_val_score(LinearRegression(), data.X[:, path.selected], data.y, cv=folds)
    assert path.steps[path.chosen].scores["r2"] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("method", [Forward, Backward])
@pytest.mark.parametrize("stop", ["auto", "delta", "one_se", "t_test"])
def test_every_rule_keeps_what_matters(method, stop):
    path = run(method(stop=stop), graded())
    assert sorted(path.selected) == sorted(path.ranked[:3]) == [0, 2, 4]
    # The step that failed is shown, but not chosen.
    assert len(path.steps) == (8 if stop == "auto" else path.chosen + 2)
    assert (path.threshold is not None) == (stop == "auto")


@pytest.mark.parametrize("method", [Forward, Backward, Exhaustive])
def test_the_full_and_the_empty_set_may_win(method):
    X = noise(30, 3)
    assert sorted(run(method(), dataset(X, X.sum(axis=1), regression=True)).selected) == [0, 1, 2]
    assert run(method(), dataset(X, noise(30, 1, seed=1)[:, 0], regression=True)).selected == ()


@pytest.mark.parametrize("method", [Forward, Backward, Exhaustive])
@pytest.mark.parametrize("model", ["logistic", "lda", "knn", "tree", "svm"])
def test_the_first_twin_wins_and_a_constant_never_does(method, model):
    a, b = noise(60, 2).T
    path = run(method(model=model, k=1, folds=3), dataset(np.c_[np.ones(60), b, a, a], a > 0))
    assert path.selected == (2,) and "f1" in path.notes[0]


def test_a_text_column_is_one_feature():
    text, number = np.arange(90) % 3, noise(90, 1)[:, 0]
    data = dataset(np.c_[number, text], 5 * (text == 1) + number, regression=True, levels={1: tuple("abc")})
    assert moves(run(Forward(), data)) == [("add", 1), ("add", 0)]


@pytest.mark.parametrize("model", ["logistic", "lda", "knn"])
def test_units_do_not_change_the_path(model):
    X = np.random.default_rng(0).integers(8, size=(80, 5))
    y = X[:, 1] + X[:, 3] + noise(80, 1)[:, 0] > 7
    plain, large, small = (moves(run(Forward(model=model), dataset(v, y))) for v in (X, X + 1e9, X * 1e-9))
    assert plain == large == small


@pytest.mark.filterwarnings("error", "ignore:The least populated class")
@pytest.mark.parametrize("model", ["logistic", "lda", "knn", "tree", "svm"])
def test_awkward_data_gives_finite_scores(model):
    y = np.array([0, 1] * 7 + [2])
    X = np.c_[y, noise(15, 2), np.arange(15) == 3]
    X[0, 1], X[2:, 2] = 1e300, np.nan
    for method in Forward, Backward:
        path = run(method(model=model, metric="roc_auc", folds=3), dataset(X, y))
        assert all(np.isfinite(scores).all() for step in path.steps for scores in step.scores.values())


def test_floating_drops_a_feature_that_became_redundant():
    a, b, c, d = noise(300, 4).T
    path = run(Forward(floating=True), dataset(np.c_[a + b + c / 2, a, b], a + b + d / 10, regression=True))
    assert moves(path)[0] == ("add", 0) and moves(path)[3] == ("remove", 0)
    assert sorted(path.selected) == [1, 2]


def test_floating_takes_back_a_discarded_feature():
    a, b, c, d, e = noise(300, 5).T
    data = dataset(np.c_[a + b + c + d / 2, a, b, c], a + b + c + e / 10, regression=True)
    plain, floating = (run(Backward(k=1, floating=floating), data) for floating in (False, True))
    assert moves(plain)[0] == ("remove", 0) and ("add", 0) in moves(floating) and floating.selected == (0,)


@given(forward=st.booleans(), floating=st.booleans(), k=st.integers(1, 7), seed=st.integers(0, 999))
def test_forced_features_stay_and_excluded_ones_never_come(forward, floating, k, seed):
    method = (Forward if forward else Backward)(k=k, floating=floating, include=("f2",), exclude=("f3",), folds=2)
    path = run(method, graded(seed=seed))
    for position, step in enumerate(path.steps):
        held = path.subset(position)
        assert 1 in held and 2 not in held and len(held) == step.k
    assert len(path.selected) == min(k, 6) and bool(path.notes) == (k == 7)


def test_a_slow_step_moves_the_bar_before_it_ends(monkeypatch):
    monkeypatch.setattr(validation, "SLOW_SECONDS", -1)  # Windows' clock may not tick within a step
    data, progress = graded(12), Recorder()
    Forward(k=1).resolve(data).run(data, progress)
    assert any(0 < fraction < 1 for fraction, _ in progress.seen)


def test_each_step_is_reported_with_its_choice_and_runners_up():
    data, progress = graded(12), Recorder()
    path = Forward().resolve(data).run(data, progress)
    fractions, partials = zip(*progress.seen, strict=True)
    assert list(fractions) == sorted(fractions) and fractions[-1] == 1
    assert [len(partial.selected) for partial in partials] == [0, 1, 2] + [3] * 10
    scores = [path.steps[1].scores["r2"].mean(), *(other.score for other in path.steps[1].runners_up)]
    assert len(scores) == 9 and scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("method", [Forward, Backward, Exhaustive])
def test_stop_keeps_the_steps_so_far(method):
    data, progress = graded(), Recorder(stop_after=3)
    with pytest.raises(Stopped):
        method().resolve(data).run(data, progress)
    assert len(progress.status.partial.steps) == 3


@pytest.mark.parametrize("model", ["linear", "knn", "tree"])
def test_the_number_of_cores_changes_nothing(model, monkeypatch):
    found = []
    for cores in (1, 12):
        monkeypatch.setattr(validation, "CORES", cores)
        monkeypatch.setattr(base, "CORES", cores)
        found.append([step.scores["r2"].tolist() for step in run(Forward(model=model, k=2), graded()).steps])
    assert found[0] == found[1]


def test_screening_passes_over_near_copies():
    X = noise(200, 30)
    X[:, :10] = X[:, :1] + X[:, 10:20] / 20
    start = run(Backward(screen=2), dataset(X, 2 * X[:, 0] + X[:, 25], regression=True)).steps[0]
    assert start.features[0] < 10 and start.features[1] == 25


@pytest.mark.parametrize("method", [Forward(), Backward(), Exhaustive(), SvmRfe()])
def test_no_default_depends_on_an_estimate_of_time(method, monkeypatch):
    data = graded(400)
    before = method.resolve(data)
    for name in ("seconds", "parent_seconds", "predict_seconds"):
        monkeypatch.setattr(MODELS["linear"], name, lambda *_: 1e6)
    monkeypatch.setattr(svm_rfe, "_seconds", lambda *_: 1e6)
    assert method.check(data) is None and method.resolve(data) == before


def test_only_a_large_search_is_screened():
    wide = graded(3000)
    assert Forward().resolve(wide).screen == Backward().resolve(graded(60)).screen == 0
    assert 0 < Backward().resolve(wide).screen < 3000
    path = run(Backward(screen=20, include=("f9",)), wide)
    assert path.steps[0].k == 21 and {0, 2, 8} <= set(path.selected) and "20 of 2,999" in path.notes[0]


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (Forward(stop="k"), "needs the number of features"),
        (Forward(include=("x",)), "no feature named 'x'"),
        (Forward(include=("f1",), exclude=("f1",)), "both included and excluded"),
        (Forward(k=1, include=("f1", "f2")), "keep more or include fewer"),
        (Backward(exclude=tuple(f"f{j + 1}" for j in range(76))), "exclude fewer"),
        (Exhaustive(largest=1, include=("f1", "f2")), "largest size"),
        (Exhaustive(k=10), "954,526,728,530 subsets"),
        (Exhaustive(largest=76), "a size of at most"),
    ],
)
def test_refusals_say_what_to_do(method, words):
    assert words in method.check(graded(76))


def test_hours_of_work_are_refused():
    X = noise(100_000, 10)
    assert "choose a faster model" in Forward(model="svm").check(dataset(X, X[:, 0] > 0))


@pytest.mark.parametrize(("model", "columns"), [("linear", 7), ("lda", 7), ("lda", 26)])
def test_exhaustive_search_finds_the_best_of_every_size(model, columns, monkeypatch):
    monkeypatch.setattr(exhaustive, "ROUND_WORK", 0.005)
    X = noise(80, columns)
    X[:, 1] = np.arange(80) % 3
    y = X[:, :5].sum(axis=1) + noise(80, 1, seed=1)[:, 0]
    data = dataset(X, y if model == "linear" else y > 1, regression=model == "linear", levels={1: tuple("abc")})
    metric, largest = "rmse" if model == "linear" else "log_loss", 4 if columns == 7 else 2
    method = Exhaustive(model=model, metric=metric, largest=largest, folds=2)
    path, scorer = run(method, data), method.validation(data, Progress())
    assert [step.k for step in path.steps] == list(range(largest + 1))
    for step in path.steps[1:]:
        subsets = list(combinations(range(columns), step.k))
        losses = scorer.subsets(subsets)[:, 0].mean(axis=1)
        assert [step.features, *(o.features for o in step.runners_up)] == [subsets[i] for i in losses.argsort()[:9]]
        assert step.scores[metric].mean() == pytest.approx(losses.min(), abs=1e-7)


def test_exhaustive_search_of_one_size_counts_its_subsets():
    assert Exhaustive(largest=3).workload(graded(36)) == "7,806 subsets"
    method = Exhaustive(k=3, include=("f2",))
    assert method.workload(graded()) == "15 subsets"
    assert [step.features for step in run(method, graded()).steps] == [(1, 0, 2)]


@pytest.mark.parametrize("settings", [{"model": "knn"}, {"model": "tree", "folds": 2, "k": 2}])
def test_exhaustive_search_finds_xor(settings):
    X = noise(200, 22)
    X[:, [5, 13]] = X[:, [5, 13]] > 0
    assert run(Exhaustive(**settings), dataset(X, X[:, 5] != X[:, 13])).selected == (5, 13)


@pytest.mark.parametrize(("name", "folds"), [("Cell2Cell_data.csv", 10), ("prostate_ge.csv.gz", 5)])
def test_log_losses_equal_those_of_a_scikit_learn_pipeline(name, folds):
    data = open_source(public(name)).data
    path = run(Forward(metric="log_loss", folds=folds, k=5), data)
    losses = [step.scores["log_loss"].mean() for step in path.steps[1:]]
    if name.startswith("Cell2Cell"):
        assert data.names(path.selected) == ["eqpdays", "retcalls", "months", "webcap", "creditcd"]
        assert losses == pytest.approx([0.6868, 0.6839, 0.6830, 0.6826, 0.6823], abs=2e-4)
    oracle = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky", tol=1e-10))
    splits = split(data, folds, 0)
    for k, loss in enumerate(losses, 1):
        expected = cross_val_score(oracle, data.X[:, path.selected[:k]], data.y, cv=splits, scoring="neg_log_loss")
        assert loss == pytest.approx(-expected.mean(), abs=1e-6)


def test_neighbours_solve_madelon_within_ten_steps():
    path = run(Forward(model="knn", k=6), open_source(public("madelon.csv.gz")).data)
    assert path.steps[-1].scores["accuracy"].mean() > 0.87
