"""What is said of a result is what was measured."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.presenting.charts import performance, volcano
from featurelens.presenting.charts.apart import apart_table
from featurelens.presenting.lookup import present
from featurelens.presenting.new_rows import present_outcome
from featurelens.presenting.selection import at_threshold
from featurelens.runs.held_out import held_out
from featurelens.runs.intervals import is_chance
from featurelens.runs.outcomes import apply_to_file
from featurelens.scoring.metrics import METRICS
from tests.data import dataset
from tests.tables import customers, saved, verified


def two_classes(X):
    names = tuple(f"f{at}" for at in range(X.shape[1]))
    return Dataset(X=X, features=names, y=np.arange(len(X)) % 2.0, classes=("a", "b"))


def applied(folder, target="churn", **settings):
    source = open_source(saved(customers(), folder), roles=Roles(target=target))
    run = verified(catalog.find("correlation")(k=2, **settings), source)
    return run, present_outcome(apply_to_file(run, saved(customers(60, 1), folder, "b.csv"), Progress()))


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1", "log_loss"])
@pytest.mark.parametrize("label", [0, 1])
def test_scores_on_new_rows_are_those_of_the_exported_calls(tmp_path, metric, label):
    run, usual = applied(tmp_path, metric=metric)
    shown = replace(usual, threshold=(label, 0.05))
    calls = shown.full_table()[["actual", "prediction_at_5%"]].to_numpy(str).T
    expected = {
        "accuracy": accuracy_score(*calls),
        "balanced_accuracy": balanced_accuracy_score(*calls),
        "f1": f1_score(*calls, pos_label=run.data.classes[run.data.rarer_class]),
    }
    sets = shown.performance(Progress())
    assert sets[-1].scores_at(label, 0.05) == pytest.approx(expected)

    told, words = METRICS[metric if metric in expected else "accuracy"], shown.headline().text.split()
    figure = float(words[words.index("at") - 1].rstrip("%")) / (100 if told.percent else 1)
    assert figure == pytest.approx(expected[told.name], abs=0.0051)
    table = performance.metric_table(sets, shown.threshold).set_index("Metric")["b.csv"]
    assert float(table["Accuracy at 5%"].rstrip("%")) == pytest.approx(100 * expected["accuracy"], abs=0.051)
    assert "Accuracy at the usual threshold" in table and "Accuracy" not in table


def test_the_answer_tells_of_a_moved_threshold(tmp_path):
    run, _ = applied(tmp_path)
    predictions = held_out(run, Progress())
    right = accuracy_score(predictions.actual, predictions.chances[1] >= 0.1)
    headline, _, practice, *_ = (block.text for block in at_threshold(present(run), (1, 0.1)).answer())
    assert "at the usual threshold" in headline and "threshold" not in present(run).headline().text
    assert "set to 10%" in practice and f"right for {right:.1%}" in practice


def test_an_accuracy_over_three_classes_says_that_it_ignores_the_threshold(tmp_path):
    _, usual = applied(tmp_path, "plan", metric="accuracy")
    moved = replace(usual, threshold=(0, 0.1)).headline().text
    assert moved == usual.headline().text.replace(" on ", " at the usual threshold on ")


def test_a_volcanos_line_stands_at_the_cutoff_and_not_at_the_weakest_discovery():
    y = np.arange(200) % 2
    data = dataset(np.random.default_rng(0).normal(size=(200, 10)) + 2.0 * np.outer(y, np.arange(10) < 7), y)
    found = volcano.differences(data, logged=False)
    line = volcano.volcano(data, found, ()).layers[1]
    assert np.count_nonzero(found.q < 0.05) == 7 and line.value == pytest.approx(-np.log10(0.05 * 7 / 10))
    assert np.array_equal(-np.log10(found.p) > line.value, found.q < 0.05)


def test_a_volcano_tests_the_values_that_it_plots_whatever_their_gaps_and_outliers():
    X = np.random.default_rng(0).normal(size=(400, 6))
    X[40::2, 0] = np.nan
    X[1::2, 1] += 1
    X[0, 1] = 1e4
    X[1::2, 2] += 1
    data = two_classes(X)
    found = volcano.differences(data, logged=False)
    assert found.p == pytest.approx(stats.ttest_ind(X[1::2], X[::2], nan_policy="omit").pvalue, rel=1e-6)
    assert [key.label for key in volcano.volcano(data, found, ()).legend[:2]] == ["Higher in a (0)", "Higher in b (1)"]


def test_a_number_that_is_judged_by_its_gaps_is_given_no_direction():
    X = np.random.default_rng(0).normal(size=(400, 2))
    X[41::2, 0] = np.nan
    X[1::2, 1] -= 1
    data = two_classes(X)
    details = catalog.find("correlation")().run(data, Progress()).details
    assert details["judged_by"].tolist() == ["gaps", "values"] and details["sign"].tolist() == [0, -1]
    assert details["r"][0] == pytest.approx(np.corrcoef(np.isnan(X[:, 0]), data.y)[0, 1])
    assert apart_table(data, data.y == 1)["in_selection"].tolist() == ["other gaps", "lower"]


def test_no_substitute_is_told_with_how_far_one_was_sought(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 5)), columns=["a", "b", "idle", "like_a", "y"])
    frame["like_a"] += frame["a"]
    frame["y"] += 3 * frame["a"] + 3 * frame["b"]
    source = open_source(saved(frame, tmp_path), roles=Roles(target="y"))
    table = present(verified(catalog.find("chosen")(features=("a", "b", "idle")), source)).readable_substitutes()
    assert dict(table.to_numpy()) == {"a": "none of the 1 tried", "b": "none tried", "idle": "no clear loss without it"}


@pytest.mark.parametrize(
    ("rows", "right", "chance"),
    [(20, 0.6, False), (200, 0.55, False), (200, 0.5, True), (20, 0.3, True), (5000, 0.505, True)],
)
def test_chance_is_claimed_only_where_the_interval_rules_out_a_gain(rows, right, chance):
    scores = 1.0 * (np.arange(rows) < right * rows)
    assert is_chance(METRICS["accuracy"], scores, np.full(rows, 0.5), two_classes(np.zeros((rows, 1)))) == chance
