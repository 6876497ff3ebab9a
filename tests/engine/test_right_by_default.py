"""Tables on which a careless default gives a wrong verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_breast_cancer

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.models.fold import Split
from featurelens.presenting.charts.features import heat_map
from featurelens.runs import running
from featurelens.runs.comparison import Compare, typed_entry
from featurelens.runs.intervals import interval
from featurelens.scoring.measures import standard_error
from featurelens.scoring.metrics import METRICS
from featurelens.scoring.tallies import Tallier, block_scores
from tests.data import dataset, public, run
from tests.tables import headline, saved, summary, verified

FAMILIES = ["forward", "backward", "correlation", "mutual_information", "lasso", "svm_rfe", "relief", "tree"]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def verdict(tmp_path, random):
    """The verified run of a method on these columns, among three of noise."""

    def verify(id, columns, roles=None, **settings):
        noise = pd.DataFrame(random.normal(size=(len(columns["target"]), 3)), columns=["p", "q", "r"])
        source = open_source(saved(noise.assign(**columns), tmp_path), roles=roles or Roles())
        return verified(catalog.find(id)(**settings), source)

    return verify


def assert_finds(run, least):
    found = summary(run)
    assert found["selected"][0] == "sig" and found["better_than_chance"] and found["honest_score"] > least


def classes(positive):
    return np.where(positive, "yes", "no")


@pytest.mark.parametrize("id", FAMILIES)
@pytest.mark.parametrize("values", ["noise", "one value"])
def test_being_missing_is_information(id, values, verdict, random):
    y = np.arange(320) % 2 == 0
    known = random.normal(size=320) if values == "noise" else 1
    sig = np.where(y ^ (random.random(320) < 0.1), np.nan, known)
    assert_finds(verdict(id, {"sig": sig, "target": classes(y)}), 0.83)


@pytest.mark.parametrize("id", FAMILIES)
@pytest.mark.parametrize("amounts", [False, True])
def test_a_wild_value_ruins_nothing(id, amounts, verdict, random):
    sig = random.normal(70, 15, 320)
    y = sig + random.normal(0, 4, 320)
    sig[5] *= 1000
    assert_finds(verdict(id, {"sig": sig, "target": y if amounts else classes(y > 70)}), 0.84)


def test_a_long_tail_is_not_cut_off(verdict, random):
    sig = random.lognormal(0, 2, 320)
    assert_finds(verdict("forward", {"sig": sig, "target": 2 * sig + random.normal(size=320)}), 0.99)


def test_relief_sees_through_heavy_tails(random):
    X = random.normal(size=(200, 5))
    y = X[:, 3] + random.normal(size=200) / 3 > 0
    X[:, 3] = np.exp(4 * X[:, 3])
    assert run(catalog.find("relief")(), dataset(X, y)).ranked[0] == 3


@pytest.mark.parametrize("id", ["forward", "correlation", "lasso", "mutual_information", "forest_impurity"])
def test_every_level_with_enough_rows_is_kept(id, verdict, random):
    city = random.integers(100, size=1400)
    y = (city % 2 == 0) ^ (random.random(1400) < 0.05)
    assert_finds(verdict(id, {"sig": [f"city{c}" for c in city], "target": classes(y)}, folds=3), 0.85)


def test_a_stray_row_proves_nothing(random):
    soil = random.integers(2, size=120)
    y = np.append(soil ^ (random.random(120) < 0.3), 2)
    X = np.c_[np.append(random.integers(2, size=120), 2), np.append(soil, 0)]
    ranking = run(catalog.find("correlation")(), dataset(X, y, levels={0: tuple("abc"), 1: tuple("xy")}))
    assert ranking.ranked[0] == 1 and ranking.details["p_value"][0] > 0.01


@pytest.mark.parametrize("model", ["logistic", "lda", "svm", "boosting"])
@pytest.mark.parametrize(("metric", "least"), [("balanced_accuracy", 0.62), ("f1", 0.17)])
def test_the_threshold_suits_the_metric(model, metric, least, verdict, random):
    y = np.arange(1000) % 16 == 0
    assert_finds(
        verdict(
            "forward", {"sig": random.normal(size=1000) + y, "target": classes(y)}, metric=metric, model=model, k=1
        ),
        least,
    )


@pytest.mark.parametrize("id", ["forward", "correlation"])
@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1", "roc_auc"])
def test_four_sites_of_one_class_each_get_a_score(id, metric, verdict, random):
    site = np.arange(400) // 100
    columns = {"sig": random.normal(size=400) + 3 * (site % 2), "site": np.array(list("ABCD"))[site]}
    run = verdict(id, columns | {"target": classes(site % 2)}, Roles(group="site"), metric=metric)
    assert_finds(run, 0.85)
    assert "on unseen subjects" in headline(run).text


@pytest.mark.parametrize("id", ["forward", "correlation"])
@pytest.mark.parametrize("periods", [2, 4, 12])
def test_few_periods_get_a_score(id, periods, verdict, random):
    sig = random.normal(size=480)
    columns = {"sig": sig, "year": 2000 + np.arange(480) * periods // 480}
    run = verdict(id, columns | {"target": classes(sig + random.normal(size=480) / 2 > 0)}, Roles(time="year"))
    assert_finds(run, 0.78)
    assert "on later rows" in headline(run).text


def test_auc_is_pooled_where_a_fold_holds_one_class(verdict, random):
    y = np.arange(420) // 70 % 2 == 0
    columns = {"sig": random.normal(size=420) + 3 * y, "day": np.arange(420) / 7, "target": classes(y)}
    assert_finds(verdict("correlation", columns, Roles(time="day"), metric="roc_auc", k=1), 0.9)


def test_independent_random_walks_are_chance(verdict, random):
    walks = dict(zip(["a", "b", "c", "d", "e", "target"], random.normal(size=(6, 400)).cumsum(axis=1), strict=True))
    assert not summary(verdict("forward", {"date": pd.date_range("2022-01-01", periods=400), **walks}))[
        "better_than_chance"
    ]


def test_forward_selection_goes_on_while_it_gains(random):
    X = random.normal(size=(400, 60))
    path = run(catalog.find("forward")(), dataset(X, X.sum(axis=1) + random.normal(size=400), regression=True))
    assert len(path.selected) == 60


def test_the_lasso_keeps_only_features_that_entered(tmp_path, random):
    X = random.normal(size=(40, 300)) + np.outer(np.arange(40) % 2, np.full(300, 0.35))
    source = open_source(saved(pd.DataFrame(X).add_prefix("g").assign(label=["a", "b"] * 20), tmp_path))
    selection = verified(catalog.find("lasso")(metric="log_loss", folds=3), source).selection
    assert selection.scores[list(selection.selected)].all()


@pytest.mark.parametrize(
    ("id", "settings"), [("backward", {"stop": "t_test"}), ("forward", {"stop": "one_se"}), ("mrmr", {})]
)
def test_the_headline_is_the_curve_at_the_size_shown(id, settings, verdict, random):
    X = random.normal(size=(5, 90))
    run = verdict(
        id, {**dict(zip("abcde", X, strict=True)), "target": X.sum(axis=0) + random.normal(size=90) / 10}, **settings
    )
    curve = dict(zip(run.nested.curve.sizes.tolist(), run.nested.curve.mean, strict=True))
    assert summary(run)["honest_score"] == curve[len(run.selected_names)]


def test_the_seed_hardly_moves_the_score_of_a_small_table(tmp_path, random):
    y = np.arange(60) % 2
    frame = (
        pd.DataFrame(random.normal(size=(60, 10)) + np.outer(y, np.arange(10) < 2))
        .add_prefix("g")
        .assign(label=classes(y))
    )
    source = open_source(saved(frame, tmp_path))
    scores = [
        summary(verified(catalog.find("correlation")(k=2, seed=10 * seed), source))["honest_score"] for seed in range(5)
    ]
    assert np.ptp(scores) < 0.06


def test_a_perfect_score_on_few_rows_is_not_certain(verdict):
    y = np.arange(22) % 2
    found = summary(verdict("correlation", {"sig": y * 10 + np.arange(22) / 50, "target": classes(y)}))
    assert found["honest_score"] == 1 and 0.7 < found["honest_interval"][0] < 0.87


ORACLES = {
    "accuracy": lambda y, p: metrics.accuracy_score(y, p.argmax(axis=1)),
    "balanced_accuracy": lambda y, p: metrics.balanced_accuracy_score(y, p.argmax(axis=1)),
    "f1": lambda y, p: metrics.f1_score(y, p.argmax(axis=1), average="macro"),
    "log_loss": metrics.log_loss,
    "roc_auc": lambda y, p: metrics.roc_auc_score(y, p, multi_class="ovr"),
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}


@pytest.mark.parametrize("metric", ORACLES)
def test_pooled_scores_are_scikit_learns_and_their_errors_the_jackknifes(metric, random):
    amounts, rows = metric in ("r2", "rmse", "mae"), np.arange(120)
    y = random.normal(size=120) if amounts else random.integers(3, size=120)
    odds = np.exp(random.normal(size=(120, 3)) + np.eye(3)[y.astype(int) % 3])
    predicted = y + random.normal(size=120) / 2 if amounts else odds / odds.sum(axis=1, keepdims=True)
    data = dataset(random.normal(size=(120, 2)), y, regression=amounts)
    outputs = predicted[None] if amounts else np.log(predicted.T)
    scores = block_scores(metric, Tallier(data, [Split(rows, rows)]).tally(metric, rows, outputs))
    assert scores.mean() == pytest.approx(ORACLES[metric](y, predicted))
    without = [ORACLES[metric](np.delete(y, row), np.delete(predicted, row, axis=0)) for row in rows]
    assert standard_error(scores) == pytest.approx(np.std(without) * np.sqrt(119), rel=0.05)
    low, high = interval(METRICS[metric], scores, data)
    assert low < scores.mean() < high


def test_a_better_non_linear_model_is_offered(verdict, random):
    a, b = random.normal(size=(2, 600))
    run = verdict("forward", {"a": a, "b": b, "target": classes(a * b > 0)})
    assert summary(run)["nonlinear_score"] > 0.9 and headline(run).better.id() == "auto"
    assert headline(verdict("forward", {"a": a, "target": classes(a + b > 0)})).better is None


def test_all_components_score_as_all_features():
    data = dataset(*load_breast_cancer(return_X_y=True))
    result = running.prepare(Compare(methods=("pca",), metric="log_loss"), data).run(data, Progress())
    assert result.contenders[0].curve.mean[-1] == pytest.approx(result.all_features.mean(), abs=1e-4)


def test_the_shortest_list_that_is_as_good_wins():
    run = verified(Compare(methods=("svd", "forward"), metric="log_loss"), open_source(public("Cell2Cell_data.csv")))
    assert summary(run)["winner"] == "forward" and headline(run).text.startswith("Forward selection leads")


def test_a_comparison_keeps_what_the_user_typed_and_picked(verdict, random):
    data = dataset(random.normal(size=(60, 4)), np.arange(60) % 2)
    compare = Compare(methods=(typed_entry("forward folds=5 exclude=f2", {}), "mrmr", "tree"), folds=3)
    assert [method.folds for method in compare.entrants(data)] == [5, 3, 3]
    assert [method.scoring(data).model for method in compare.resolve(data).entrants(data)] == ["logistic"] * 2 + [
        "boosting"
    ]
    assert compare.allowed(data) == (0, 2, 3)
    picked = replace(verdict("correlation", {"target": classes(np.arange(60) % 2)}), picked=2)
    assert Compare.of([picked.as_picked, catalog.find("mrmr")()]).methods == ("correlation k=2", "mrmr")


def test_unsigned_relations_are_not_shown_on_a_signed_scale(random):
    X = np.c_[random.integers(3, size=50), random.normal(size=(50, 3))]
    assert heat_map(dataset(X), (0, 1, 2, 3)).ramp.limits == (-1, 1)
    mixed = heat_map(dataset(X, levels={0: tuple("abc")}), (0, 1, 2, 3))
    assert mixed.ramp.limits == (0, 1) and mixed.values.min() >= 0


@pytest.mark.parametrize("kind", ["groups", "times"])
def test_p_values_allow_for_rows_that_are_not_independent(kind, random):
    noise = random.normal(size=(400, 1001))
    if kind == "groups":
        parts = {"groups": np.arange(400) // 10}
        values = noise[parts["groups"]] + random.normal(size=noise.shape) / 3
    else:
        parts, values = {"times": np.arange(400.0)}, pd.DataFrame(noise).ewm(alpha=0.1).mean().to_numpy()
    data = dataset(values[:, 1:], values[:, 0], regression=True, **parts)
    p = run(catalog.find("correlation")(), data).details["p_value"]
    assert 0.02 < (p < 0.05).mean() < 0.08
