"""Held-out predictions, and the figures and charts that are made of them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.presenting.charts import performance
from featurelens.presenting.charts.kinds import Line, Rings, Whiskers
from featurelens.runs import folding
from featurelens.runs.held_out import held_out, prediction_table
from featurelens.runs.predictions import Predictions
from tests.tables import customers, saved, summary, verified


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    frame = customers(160)
    frame.loc[[3, 50], "churn"] = None
    path = saved(frame, tmp_path_factory.mktemp("data"))
    return {target: open_source(path, roles=Roles(target=target)) for target in ("churn", "plan", "spend")}


def run_of(sources, id, target="churn", **settings):
    return verified(catalog.find(id)(folds=3, **settings), sources[target])


@pytest.mark.parametrize(
    ("id", "target", "settings"),
    [
        ("correlation", "churn", {"metric": "f1"}),
        ("forward", "churn", {"metric": "roc_auc"}),
        ("lasso", "churn", {"metric": "balanced_accuracy", "model": "svm", "k": 2}),
        ("mrmr", "plan", {"metric": "log_loss"}),
        ("backward", "spend", {"metric": "rmse"}),
        ("auto", "churn", {}),
    ],
)
def test_held_out_predictions_score_what_the_headline_says(sources, id, target, settings):
    run = run_of(sources, id, target, **settings)
    for shown in (run, replace(run, picked=1)):
        told = summary(shown)
        found = held_out(shown, Progress()).scores[told["metric"]]
        assert found == pytest.approx((told["honest_score"], *told["honest_interval"]), abs=1e-5)


def test_exported_predictions_are_scikit_learns_beside_the_right_ids(sources):
    run = run_of(sources, "correlation", k=1)
    assert run.selected_names == ["spend"]
    table = prediction_table(run, held_out(run, Progress()))
    frame = run.source.contents.frame.dropna(subset="churn")
    assert table["repeat"].max() == 3 and len(table) == 3 * len(frame)
    table = table[table["repeat"] == 1].set_index("id")
    for train, test in folding.outer_rounds(run.data.labelled(), run.scoring)[0]:
        train, test = frame.iloc[train], frame.iloc[test]
        model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(train[["spend"]], train["churn"])
        ours = table.loc[test["id"]]
        np.testing.assert_allclose(ours[["p_left", "p_stayed"]], model.predict_proba(test[["spend"]]), atol=1e-4)
        assert list(ours["actual"]) == list(test["churn"])
        assert list(ours["prediction"]) == list(model.predict(test[["spend"]]))


def made_up(classes, rows=300):
    random = np.random.default_rng(classes)
    y = random.integers(classes, size=rows)
    outputs = (random.normal(size=(classes, rows)) + (np.arange(classes)[:, None] == y)).round(1 if classes == 2 else 9)
    return y, softmax(outputs, axis=0), Predictions.of("New", "y", tuple("abcd"[:classes]), y, outputs)


@pytest.mark.parametrize("classes", [2, 4])
def test_every_metric_is_scikit_learns(classes):
    y, chances, predictions = made_up(classes)
    called = chances.argmax(axis=0)
    expected = {
        "accuracy": metrics.accuracy_score(y, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, called),
        "log_loss": metrics.log_loss(y, chances.T),
        "roc_auc": metrics.roc_auc_score(y, chances[1].round(9) if classes == 2 else chances.T, multi_class="ovr"),
        "f1": metrics.f1_score(y, called, average="binary" if classes == 2 else "macro"),
    }
    assert {name: score.value for name, score in predictions.scores.items()} == pytest.approx(expected)
    np.testing.assert_array_equal(performance.confusion(predictions, 1).counts, metrics.confusion_matrix(y, called))


@pytest.mark.parametrize(("classes", "label"), [(2, 0), (2, 1), (4, 2)])
def test_curves_and_rates_are_scikit_learns(classes, label):
    y, chances, predictions = made_up(classes)
    members, chance = y == label, chances[label].round(9)
    plots = performance.curves([predictions], label)
    roc, precision, lift = ([layer for layer in plot.layers if isinstance(layer, Line)][-1] for plot in plots[:3])
    alarms, recall, _ = metrics.roc_curve(members, chance, drop_intermediate=False)
    np.testing.assert_allclose([roc.x, roc.y], [100 * alarms, 100 * recall])
    np.testing.assert_allclose(precision.y, 100 * metrics.precision_recall_curve(members, chance)[0][-2::-1])
    taken = np.argsort(-chance)[: round(lift.x[20] * 3)]
    assert lift.y[20] == pytest.approx(members[taken].mean() / members.mean()) and lift.y[-1] == pytest.approx(1)
    assert performance.rates(predictions, label, 0.3) == pytest.approx(
        {
            "Sensitivity": metrics.recall_score(members, chance >= 0.3),
            "Specificity": metrics.recall_score(~members, chance < 0.3),
            "Precision": metrics.precision_score(members, chance >= 0.3),
        }
    )


def drawn_area(predictions, label):
    """Under the curve that stands for the printed AUC, which of many classes is the dashed one."""
    _, line, *_ = performance.curves([predictions], label)[0].layers
    assert line.dashed == (len(predictions.classes) > 2)
    assert np.diff(line.x).min() >= 0 and np.diff(line.y).min() > -1e-9
    return np.trapezoid(line.y, line.x) / 100**2


@pytest.mark.parametrize(
    ("kind", "classes"),
    [*product(["repeats", "ties", "groups", "periods", "periods of one class"], [2, 4]), ("groups of one class", 2)],
)
def test_the_area_under_the_drawn_curve_is_the_printed_auc(tmp_path, kind, classes):
    random = np.random.default_rng(classes)
    site = np.repeat(np.arange(8), [4, 5, 6, 7, 9, 11, 14, 18])
    y = random.integers(classes, size=len(site))
    if kind.endswith("one class"):
        y[site > 5] = 0
    X = random.normal(size=(len(y), 3)) + 0.6 * y[:, None]
    frame = pd.DataFrame(X.round(0 if kind == "ties" else 4), columns=["a", "b", "c"])
    frame = frame.assign(site=site, y=np.array(list("pqrs"))[y])
    group, time = "site" if kind.startswith("groups") else "", "site" if kind.startswith("periods") else ""
    path = saved(frame if group or time else frame.drop(columns="site"), tmp_path)
    source = open_source(path, roles=Roles(target="y", group=group, time=time))
    run = verified(catalog.find("correlation")(k=1, metric="roc_auc", folds=5), source)
    predictions = held_out(run, Progress())
    assert predictions.repeats > 1 or time
    assert (len(predictions.compared) == predictions.repeats) == (kind != "periods")
    for label in range(classes):
        assert drawn_area(predictions, label) == pytest.approx(summary(run)["honest_score"], abs=1e-4)


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss"])
@pytest.mark.parametrize("rows", [40, 600])
def test_small_folds_share_one_auc_and_large_ones_have_their_own(tmp_path, metric, rows):
    """The predictions come in five parts: the repeats of a small table, or the folds of a larger one."""
    y = np.arange(rows) % 2
    X = np.random.default_rng(0).normal(size=(rows, 30)) + 0.8 * np.outer(y, np.arange(30) < 3)
    frame = pd.DataFrame(X.round(4)).add_prefix("x").assign(y=np.array(["p", "q"])[y])
    run = verified(catalog.find("correlation")(k=2, metric=metric), open_source(saved(frame, tmp_path)))
    predictions = held_out(run, Progress())
    pairs = zip(np.split(predictions.actual, 5), np.split(predictions.chances[1], 5), strict=True)
    expected = np.mean([metrics.roc_auc_score(*pair) for pair in pairs])
    assert summary(run)["honest_score" if metric == "roc_auc" else "companion_score"] == pytest.approx(expected)
    assert drawn_area(predictions, 1) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_thinned_curve_keeps_its_area(classes):
    *_, predictions = made_up(classes, rows=20_000)
    assert drawn_area(predictions, 1) == pytest.approx(predictions.scores["roc_auc"].value, abs=1e-4)


def test_a_dot_is_drawn_only_on_a_curve_that_passes_through_it():
    """Each fold is in perfect order, but no one threshold suits both."""
    outputs = np.array([[0, 0, 0, 0], [-3, -2, 2, 3]], float)
    together = Predictions.of("New", "y", ("a", "b"), np.array([0, 1, 0, 1]), outputs)
    by_folds = replace(together, compared=tuple(np.hsplit(outputs, 2)))
    for predictions, area, dots in ((together, 0.75, [1, 1]), (by_folds, 1, [0, 1])):
        plots = performance.at_threshold(performance.curves([predictions], 1), [predictions], 1, 0.5)
        assert drawn_area(predictions, 1) == pytest.approx(area)
        assert [sum(isinstance(layer, Rings) for layer in plot.layers) for plot in plots[:2]] == dots


def test_calibration_is_scikit_learns():
    from sklearn.calibration import calibration_curve

    y, chances, predictions = made_up(4)
    (dots,) = (layer for layer in performance.calibration([predictions], 3).layers if isinstance(layer, Whiskers))
    seen, said = calibration_curve(y == 3, chances[3], n_bins=10, strategy="quantile")
    np.testing.assert_allclose([dots.x, dots.y], [100 * said, 100 * seen])


def test_the_worst_rows_come_first_and_once(sources):
    run = run_of(sources, "correlation", "spend", k=2)
    predictions = held_out(run, Progress())
    worst = prediction_table(run, predictions, predictions.worst(10))
    errors = prediction_table(run, predictions).set_index("id")["residual"].abs().groupby("id", observed=True).max()
    assert list(worst["id"]) == list(errors.nlargest(10).index)
    assert predictions.scores["mae"].value == pytest.approx(
        metrics.mean_absolute_error(predictions.actual, predictions.predicted)
    )


def test_prepared_folds_are_refitted_as_verification_prepared_them(tmp_path):
    frame = customers(120).drop(columns="calls")
    frame["spend"] += 3 * (frame["plan"] == "gold")
    source = open_source(saved(frame, tmp_path), roles=Roles(target="churn", adjust=("plan",)))
    run = verified(catalog.find("correlation")(k=1, metric="log_loss", folds=3), source)
    assert source.data.transform is not None
    assert held_out(run, Progress()).scores["log_loss"].value == pytest.approx(summary(run)["honest_score"], abs=1e-6)


def test_folds_of_an_earlier_version_are_not_refitted_on_todays_rows(sources):
    run = run_of(sources, "correlation", k=1)
    assert held_out(replace(run, verification=replace(run.nested, by_folds=True)), Progress()) is None
