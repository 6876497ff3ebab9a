"""The Python interface."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import featurelens
from featurelens import Reducer, Selector
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.runs import running
from featurelens.writing.python_lines import python_lines
from tests.tables import customers, saved

FRAME_CHECKS = [
    estimator_checks.check_dataframe_column_names_consistency,
    estimator_checks.check_transformer_get_feature_names_out,
    estimator_checks.check_transformer_get_feature_names_out_pandas,
    estimator_checks.check_set_output_transform_pandas,
]
CHECKED = [
    Selector("forward", k=1),
    Selector("correlation", task="classification"),
    Selector("correlation", task="regression"),
    Reducer("pca"),
    Reducer("autoencoder", iterations=2),
]


@pytest.fixture
def table():
    frame = customers()
    return frame.drop(columns=["id", "churn"]), frame["churn"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", CHECKED, ids=repr)
def test_scikit_learns_checks_pass(estimator):
    results = estimator_checks.check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 40
    for check in FRAME_CHECKS:
        check(type(estimator).__name__, estimator)


def test_importing_is_cheap_and_brings_no_qt():
    script = """
import sys, featurelens, featurelens.cli
assert not {"numpy", "sklearn"} & set(sys.modules)
featurelens.Selector
assert not {"PySide6", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


@pytest.mark.parametrize("id", [id for id, kind in catalog.methods().items() if kind.family() != "reductions"])
def test_every_selector_matches_the_engine_on_text_and_gaps(id, table, tmp_path):
    X, y = table
    settings = {"features": ("spend", "plan")} if id == "chosen" else {"k": 2}
    source = open_source(saved(customers(), tmp_path))
    run = running.execute(catalog.find(id)(**settings), source, Progress())
    selector = Selector(id, n_jobs=1, **settings).fit(X, y)
    assert selector.selected_ == run.selected_names and isinstance(selector.table_, pd.DataFrame)
    assert pickle.loads(pickle.dumps(selector)).score(X, y) == selector.score(X, y) > 0.7


def test_a_ranker_chooses_its_own_size():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 30))
    selector = Selector("correlation").fit(X, X[:, [4, 9, 17]].sum(axis=1) + random.normal(size=200) / 4)
    assert selector.get_support(indices=True).tolist() == [4, 9, 17] and len(selector.table_) == 30


def test_predictions_are_those_of_least_squares_on_the_chosen_features():
    X, y = load_diabetes(return_X_y=True)
    selector = Selector("forward", k=4, model="linear").fit(X[:300], y[:300])
    oracle = make_pipeline(clone(selector), LinearRegression()).fit(X[:300], y[:300])
    np.testing.assert_allclose(selector.predict(X[300:]), oracle.predict(X[300:]), rtol=1e-3)
    assert not hasattr(selector, "predict_proba")


@pytest.mark.parametrize(
    "labelled",
    [
        lambda y: y == "left",
        lambda y: np.where(y == "left", 10, 9),
        lambda y: y.tolist(),
        lambda y: y.astype(pd.CategoricalDtype(["stayed", "unused", "left"])),
        lambda y: (y == "left").astype("Int64").set_axis(y.index[::-1]),
    ],
)
def test_labels_come_back_as_they_were_given(labelled, table):
    X, y = table[0], labelled(table[1])
    selector = Selector("forward", k=3).fit(X, y)
    assert selector.classes_.tolist() == sorted(set(y))
    assert selector.score(X, y) > 0.85
    np.testing.assert_array_equal(selector.classes_[selector.predict_proba(X).argmax(axis=1)], selector.predict(X))


def test_rows_without_a_label_are_left_out(table):
    X, y = table
    with_gaps = Selector("forward").fit(X, [None] * 10 + y[10:].tolist())
    np.testing.assert_allclose(with_gaps.predict_proba(X), Selector("forward").fit(X[10:], y[10:]).predict_proba(X))


def test_rows_without_a_label_are_not_scored(table):
    X, y = table[0], table[1] == "left"
    selector, weights = Selector("forward", k=1).fit(X, y), np.arange(90)
    expected = np.average((selector.predict(X) == y)[10:], weights=weights[10:])
    for with_gaps in ([None] * 10 + y[10:].tolist(), y.astype("boolean").mask(weights < 10)):
        assert selector.score(X, with_gaps, weights) == pytest.approx(expected)


def test_masked_values_are_missing():
    X, y = load_diabetes(return_X_y=True)
    X, y = np.ma.masked_greater(X, 0.05), np.ma.masked_greater(y, 300)
    selector = Selector("forward", k=2)
    expected = selector.fit(X.filled(np.nan), y.filled(np.nan)).predict(X.filled(np.nan))
    np.testing.assert_array_equal(selector.fit(X, y).predict(X), expected)


@pytest.mark.parametrize("levels", [("a", "a ", " a"), ("a b", "a  b", ""), ("é", "e\u0301", "É"), ("1", "1.0", "01")])
def test_levels_that_look_alike_stay_apart_in_new_rows(levels):
    y = np.arange(60) % 3
    X = pd.DataFrame({"level": np.array(levels)[y]})
    assert Selector("forward", k=1).fit(X, y).predict(X).tolist() == y.tolist()


def test_a_feature_may_have_the_targets_name(table):
    X, y = table[0].rename(columns={"spend": "y"}), table[1].to_numpy()
    assert Selector("forward", k=3).fit(X, y).score(X, y) > 0.85


def test_a_rare_class_is_still_a_class():
    X = np.random.default_rng(0).normal(size=(200, 3))
    assert Selector("correlation", k=1).fit(X, np.digitize(X[:, 0], [0.8, 1.8])).classes_.tolist() == [0, 1, 2]


def test_every_type_of_column_is_a_feature_and_keeps_its_type(table):
    X, y = table
    days = pd.to_timedelta((X["spend"] * 100).round(), "D")
    X = X.assign(
        id=range(90),
        day=pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + days,
        wait=days,
        calls=X["calls"].astype("Float64"),
        noise=X["noise"].astype(object),
        trial=(X["plan"] == "trial").astype("boolean").mask(X["calls"].isna()),
        plan=X["plan"].astype("category"),
    ).set_axis(range(100, 190))
    before, selector = X.copy(), Selector("correlation", k=8).fit(X, y)
    scores = selector.table_.set_index("feature")["score"]
    assert scores["day"] == pytest.approx(scores["wait"]) == pytest.approx(scores["spend"], abs=0.01)
    assert selector.score(X, y) > 0.85 and selector.transform(X).shape == (90, 8)
    pd.testing.assert_frame_equal(selector.set_output(transform="pandas").transform(X), before)


def test_groups_keep_a_subjects_own_mark_from_being_chosen():
    random = np.random.default_rng(0)
    groups = np.arange(240) // 8
    y = random.permutation(np.arange(30) % 2)[groups]
    X = pd.DataFrame({"mark": groups + random.normal(size=240) / 99, "signal": y + random.normal(size=240) / 2})
    selector = Selector("forward", k=1, model="knn")
    assert selector.fit(X, y).selected_ == ["mark"]
    assert selector.fit(X, y, groups=groups.astype(str)).selected_ == ["signal"]
    scores = cross_val_score(selector, X, y, groups=groups, cv=GroupKFold(3), params={"groups": groups})
    assert scores.mean() > 0.7


def test_settings_are_parameters_in_any_spelling(table):
    X, y = table
    selector = Selector("forward", k=np.int64(2), include=np.array(["noise"]), exclude=[0], floating=np.False_)
    assert "noise" in clone(selector).fit(X, y).selected_ and "spend" not in selector.fit(X, y).selected_
    assert "noise" in clone(selector).set_params(include={"noise"}, exclude=None).fit(X, y).selected_
    selector.k = 3
    assert selector.get_params()["k"] == selector.k == len(selector.fit(X, y).selected_) == 3
    grid = {"k": np.array([1, 3]), "model": ["lda", "logistic"]}
    search = GridSearchCV(Selector("forward"), grid, cv=3, scoring="roc_auc", error_score="raise").fit(X, y)
    assert search.best_params_["k"] == 3 and search.best_score_ > 0.9


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda X, y: Selector("pca").fit(X, y), "cannot run pca"),
        (lambda X, y: Reducer("nothing").fit(X), "no method"),
        (lambda X, y: Selector(k=0).fit(X, y), "k must be"),
        (lambda X, y: Selector(perplexity=5).fit(X, y), "no setting 'perplexity'"),
        (lambda X, y: Selector().set_params(kay=5), "Invalid parameter"),
        (lambda X, y: Selector(include=[9]).fit(X, y), "names or positions"),
        (lambda X, y: Selector(n_jobs=0).fit(X, y), "n_jobs"),
        (lambda X, y: Selector(task="other").fit(X, y), "task must be"),
        (lambda X, y: Selector().fit(X, y[1:]), "each of X's 90 rows"),
        (lambda X, y: Selector().fit(X, [None] * 90), "no values"),
        (lambda X, y: Selector().fit(X, y, groups=X["calls"]), "groups has missing"),
        (lambda X, y: Selector().fit(X, y, times=X["plan"]), "numbers or dates"),
        (lambda X, y: Selector().fit(X, y, groups=np.ones(90)), "too few groups"),
        (lambda X, y: Selector().fit(X, y, times=np.arange(90) // 45), "too few different times"),
        (lambda X, y: Selector().fit(X.assign(noise=np.inf), y), "infinity, in noise"),
        (lambda X, y: Reducer().fit(X).transform(X.assign(noise=np.inf)), "infinity, in noise"),
        (lambda X, y: Reducer().fit(X).transform(X.assign(noise="loud")), "held numbers in noise"),
        (
            lambda X, y: Selector().fit(X.set_axis(list("aabc"), axis=1), y),
            "more than one column named|unique column names",
        ),
        (lambda X, y: Selector().fit_file("absent.csv"), "no file"),
    ],
)
def test_bad_input_is_a_value_error(fit, message, table):
    with pytest.raises(ValueError, match=message):
        fit(*table)


def test_new_rows_are_placed_as_scikit_learns_pca_places_them():
    X = load_wine().data
    ours = Reducer("pca", components=2).fit(X[::2]).transform(X[1::2])
    theirs = make_pipeline(StandardScaler(), PCA(2)).fit(X[::2]).transform(X[1::2])
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs), atol=1e-8)


@pytest.mark.parametrize("id", [id for id, kind in catalog.methods().items() if kind.family() == "reductions"])
def test_every_map_places_rows_after_saving(id, table, tmp_path):
    X = table[0]
    reducer = Reducer(id).set_output(transform="pandas")
    points = reducer.fit_transform(X[10:])
    assert points.index.equals(X.index[10:]) and points.columns[0] == "dim1"
    reducer.save(tmp_path / "map.model")
    placed = featurelens.load(tmp_path / "map.model").transform(X.iloc[:10, ::-1])
    assert np.isfinite(placed).all()
    np.testing.assert_array_equal(placed, reducer.transform(X[:10]))


def test_a_loaded_model_takes_frames_files_and_arrays(table, tmp_path):
    X, y = table[0], (table[1] == "left").rename("has left")
    selector = Selector("forward", k=3, include="plan").fit(X, y)
    selector.save(tmp_path / "m.model")
    model = featurelens.load(tmp_path / "m.model")
    for rows in (customers(), saved(customers(), tmp_path), X[model.features_].to_numpy()):
        np.testing.assert_allclose(model.predict_proba(rows), selector.predict_proba(X))
    np.testing.assert_array_equal(model.predict(X), selector.predict(X))
    assert model.table(saved(customers(), tmp_path))["id"].tolist() == customers()["id"].tolist()
    with pytest.warns(UserWarning, match="platinum"):
        model.predict(X.assign(plan="platinum"))
    with pytest.warns(UserWarning, match=r"missing: 30 values, in spend \(30, such as 'much'\)"):
        model.predict(X.assign(spend=["much", "n/a", "1.5"] * 30))
    with pytest.raises(ValueError, match="lack 1 column"):
        model.predict(X.drop(columns="spend"))


@pytest.mark.parametrize(("id", "picked"), [("forward", None), ("forward", 1), ("correlation", None), ("mrmr", 3)])
def test_the_copied_lines_choose_the_same_features(id, picked, tmp_path):
    path = tmp_path / "it's R&D.csv"
    path.write_text("Exported on Monday\n\n" + customers().to_csv(sep=";", decimal=",", index=False), newline="")
    source = open_source(path, roles=Roles(ignore=("spend",)))
    run = running.verify(running.execute(catalog.find(id)(seed=3), source, Progress()), Progress())
    run, names = replace(run, picked=picked), {}
    exec(python_lines(run), names)
    assert names["selector"].selected_ == run.selected_names != []
    assert names["selector"].predict(customers()).shape == (90,)


def test_a_file_is_prepared_as_asked_and_so_are_new_rows(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.lognormal(size=(80, 6)), columns=list("abcdef"))
    frame["price"] = 100 * frame["a"] / frame.sum(axis=1)
    selector = Selector("forward", k=1).fit_file(saved(frame, tmp_path), normalize="snv", log_target=True)
    selector.save(tmp_path / "m.model")
    model = featurelens.load(tmp_path / "m.model")
    assert selector.selected_ == ["a"] and model.features_ == list("abcdef")
    row = frame[model.features_]
    a = (row["a"] - row.mean(axis=1)) / row.std(axis=1)
    expected = np.exp(np.polyval(np.polyfit(a, np.log(frame["price"]), 1), a))
    for predicted in (selector.predict(frame), model.predict(row.to_numpy())):
        np.testing.assert_allclose(predicted, expected, rtol=1e-3)


def test_the_copied_lines_make_the_same_map():
    run, names = running.execute(catalog.find("pca")(components=3), open_source("sample:digits"), Progress()), {}
    exec(python_lines(run), names)
    np.testing.assert_array_equal(names["reducer"].embedding_, run.result.coordinates)


def test_a_model_is_saved_to_and_loaded_from_the_home_folder(table, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    Selector("forward", k=1).fit(*table).save("~/m.model")
    assert (tmp_path / "m.model").exists() and featurelens.load("~/m.model").features_ == ["spend"]
