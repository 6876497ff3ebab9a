"""Models and maps on new rows."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from featurelens import cli
from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.models import MODELS
from featurelens.presenting.new_rows import present_outcome
from featurelens.runs import applying, running
from featurelens.runs.outcomes import apply_to_file, apply_to_unlabelled
from featurelens.scoring.validation import Scoring
from featurelens.writing import project
from featurelens.writing.model_file import load_model, save_model
from tests.data import public
from tests.tables import customers, image_folder, saved

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return open_source(saved(customers(), tmp_path_factory.mktemp("data")))


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if "classification" in model.tasks])
def test_every_model_survives_its_file_and_takes_an_unseen_level(model, source, tmp_path):
    trained = applying.train_model(source.data, (2, 0, 1), Scoring(model, "f1", 5, 0), Progress(), source)
    save_model(trained, tmp_path / "m.model", Progress())
    loaded = load_model(tmp_path / "m.model", Progress())
    frame = pd.concat([customers(), customers(1).assign(plan="platinum")]).rename(columns=str.upper)
    X, notes = loaded.schema.code(frame)
    np.testing.assert_array_equal(X[:90], source.data.X[:, [2, 0, 1]])
    assert notes == ("Unseen in training, and taken as rare: 1 value, in plan (1, such as 'platinum').",)
    ours, theirs = trained.predict(X, Progress()), loaded.predict(X, Progress())
    np.testing.assert_array_equal(ours.outputs, theirs.outputs)
    assert np.isfinite(ours.outputs).all() and (theirs.called[:90] == source.data.y).mean() > 0.75
    assert loaded.holds_rows == (model in ("knn", "svm"))


def run_on(path, id="correlation", format=None, roles=None, **settings):
    source = open_source(path, format or Format(), roles or Roles())
    return running.execute(catalog.find(id)(**settings), source, Progress())


def shown(origin, path, **format):
    return present_outcome(apply_to_file(origin, path, Progress(), Format(**format)))


@pytest.fixture(scope="module")
def churn(source):
    """Of spend, calls and plan."""
    return running.execute(catalog.find("forward")(k=3, exclude=("noise",)), source, Progress())


@pytest.fixture
def command(capsys):
    def call(*arguments, status=0):
        assert cli.main(list(map(str, arguments))) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out if status == 0 else err

    return call


SAVED_OTHERWISE = {
    "order": lambda frame, path: frame.iloc[:, ::-1].to_csv(path, index=False),
    "extra": lambda frame, path: frame.assign(spend2="x", when="2024-01-31").to_csv(path, index=False),
    "fewer": lambda frame, path: frame.drop(columns=["noise", "churn"]).to_csv(path, index=False),
    "german": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-16"),
    "case": lambda frame, path: frame.assign(plan=frame.plan.str.upper()).rename(columns=str.title).to_csv(path),
    "markers": lambda frame, path: frame.to_csv(path, index=False, sep="\t", na_rep="NA"),
    "parquet": lambda frame, path: frame.set_index("id").to_parquet(path),
}


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("save", SAVED_OTHERWISE.values(), ids=SAVED_OTHERWISE)
def test_how_a_file_is_saved_changes_nothing(save, rows, churn, tmp_path):
    new = customers(40, seed=1)
    save(new[:rows], tmp_path / "other")
    expected = shown(churn, saved(new, tmp_path)).table()[:rows]
    pd.testing.assert_frame_equal(shown(churn, tmp_path / "other").table(), expected)


def test_no_row_is_dropped_and_surprises_are_counted(churn, tmp_path):
    rows = ["spend,calls,plan", "1,1,gold", "1,1,gold", ",,", "500,x,iron", "NA,NA,", ",,"]
    (tmp_path / "new.csv").write_text("\n".join(rows))
    result = shown(churn, tmp_path / "new.csv")
    assert result.table()["id"].tolist() == [1, 2, 3, 4, 5] and result.table().notna().all(axis=None)
    notes = " ".join(result.notes())
    assert "1 value, in plan (1, such as 'iron')" in notes and "range: 1 value, in spend (1)" in notes
    assert "'x'" in notes


def test_a_missing_column_is_refused_by_name(churn, tmp_path):
    with pytest.raises(InputError, match="1 column that the model needs: 'calls'"):
        shown(churn, saved(customers().drop(columns="calls"), tmp_path))


def test_codes_dates_and_markers_mean_what_they_did_in_training(tmp_path):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).permutation(90), "D")
    old = customers().assign(opened=days.strftime("%d/%m/%Y"), zone=np.resize(["01", "02", "A3"], 90))
    format, roles = Format(missing=("spend=999",)), Roles(target="churn", keep=("opened",))
    run = run_on(saved(old, tmp_path), format=format, roles=roles, k=6)
    new = old[:1].assign(opened="02/03/2020", zone=2, spend=999).rename(columns=str.upper)
    outcome = apply_to_file(run, saved(new, tmp_path, "new.csv"), Progress())
    values = dict(zip(outcome.model.schema.features, outcome.new.X[0], strict=True))
    assert values["opened"] == (pd.Timestamp("2020-03-02") - pd.Timestamp(0)).days
    assert values["zone"] == 1 and np.isnan(values["spend"])


def test_columns_without_names_are_never_shifted(tmp_path):
    frame = customers()[["churn", "spend", "calls", "noise"]]
    frame.to_csv(tmp_path / "old.csv", index=False, header=False)
    run = run_on(tmp_path / "old.csv", roles=Roles(target="column_1"), k=2)
    frame.iloc[:, 1:].to_csv(tmp_path / "new.csv", index=False, header=False)
    pd.testing.assert_frame_equal(shown(run, tmp_path / "new.csv").table(), shown(run, tmp_path / "old.csv").table())
    frame.iloc[:, 2:].to_csv(tmp_path / "new.csv", index=False, header=False)
    with pytest.raises(InputError, match="the same 4 columns"):
        shown(run, tmp_path / "new.csv")
    with pytest.raises(InputError, match="column_2"):
        shown(run, saved(frame, tmp_path))


def test_the_score_is_that_of_the_rows_with_a_known_class(tmp_path):
    run, new = run_on(saved(customers(), tmp_path), k=3, metric="log_loss"), customers(40, seed=1)
    new.loc[0, "churn"], new.loc[1, "churn"] = None, "paused"
    result = shown(run, saved(new, tmp_path, "new.csv"))
    expected = log_loss(new.churn[2:], result.table()[["p_left", "p_stayed"]][2:])
    assert result.summary()["score"] == pytest.approx(expected) and result.summary()["scored_rows"] == 38
    assert "'paused'" in " ".join(result.notes()) and len(result.table()) == 40


def test_rows_without_a_target_are_predicted(tmp_path):
    frame = customers()
    frame.loc[[5, 7], "churn"] = None
    run = run_on(saved(frame, tmp_path), k=3)
    expected = shown(run, tmp_path / "table.csv").table().iloc[[5, 7]].reset_index(drop=True)
    pd.testing.assert_frame_equal(present_outcome(apply_to_unlabelled(run, Progress())).table(), expected)


def test_the_open_labels_file_serves_only_a_second_cohort(tmp_path):
    frame = customers()
    labels = saved(frame[["id", "churn"]], tmp_path, "labels.csv")
    run = run_on(saved(frame[:60].drop(columns="churn"), tmp_path), format=Format(labels=str(labels)), k=3)
    assert shown(run, saved(frame[60:].drop(columns="churn"), tmp_path, "new.csv")).summary()["scored_rows"] == 30
    assert "score" not in shown(run, saved(customers(30, 1).drop(columns="churn"), tmp_path, "new.csv")).summary()


def test_new_images_get_the_training_shape_and_their_nearest_class(tmp_path):
    run = run_on(image_folder(tmp_path / "old"), "pca")
    result = shown(run, image_folder(tmp_path / "new", each=2, color=True))
    assert result.summary()["score"] == 1 and result.faces().captions[:3] == ("s1/0.png", "Rebuilt", "s1")
    with Image.open(tmp_path / "old" / "s2" / "0.png") as image:
        image.resize((40, 44)).save(tmp_path / "one.png")
    assert shown(run, tmp_path / "one.png").full_table()["prediction"].tolist() == ["s2"]


def test_the_command_line_saves_and_applies(command, tmp_path):
    old, new, model = saved(customers(), tmp_path), saved(customers(30, 1), tmp_path, "new.csv"), tmp_path / "m.model"
    command("run", "correlation", old, "--set", "k=3", "--no-verify", "--save", model)
    table = pd.read_csv(io.StringIO(command("apply", model, new, "--out", tmp_path / "out")))
    assert list(table) == ["id", "prediction", "p_left", "p_stayed"] and table.id[29] == "C0029"
    assert {"predictions.csv", "result.json", "performance.png"} <= {path.name for path in (tmp_path / "out").iterdir()}
    printed = command("apply", model, new, "--json")
    assert list(printed) == ["notes", "summary", "table"] and printed["table"][0]["prediction"] == table.prediction[0]
    assert printed["summary"]["score"] == (table.prediction == customers(30, 1).churn).mean()
    with zipfile.ZipFile(model) as archive:
        manifest = archive.read("model.json").decode()
    assert model.stat().st_size < 5000 and "C0001" not in manifest and tmp_path.name not in manifest
    (tmp_path / "out" / "report.html").touch()
    assert "holds a run's files" in command("apply", model, new, "--out", tmp_path / "out", status=2)
    assert "is not a model" in command("run", "pca", old, "--save", new, status=2)
    assert "the data that was opened" in command("run", "pca", old, "--save", old, "--overwrite", status=2)
    assert "not a FeatureLens model" in command("apply", old, new, status=2)


def test_the_runs_of_a_first_release_project_can_be_applied(command, tmp_path):
    path = FIXTURES / "version-1.featurelens"
    opened = project.load(path, Progress())
    new = saved(opened.source.contents.frame, tmp_path)
    for number in (1, 2):
        assert command("apply", path, new, "--run", number, "--json")["summary"]["scored_rows"] == 40
    for number in (3, 4):
        table = pd.read_csv(io.StringIO(command("apply", path, new, "--run", number)), index_col="id")
        np.testing.assert_allclose(table, opened.runs[number - 1].result.coordinates, atol=1e-3)
    assert "no single model" in command("apply", path, new, status=2)
    assert "holds 5 runs" in command("apply", path, new, "--run", 6, status=2)


def test_a_model_of_version_1_predicts_as_it_did(tmp_path):
    """It is the logistic regression of spend, calls and plan in `customers()`."""
    (tmp_path / "new.csv").write_text("id,spend,calls,plan\na,0.5,1.0,gold\nb,0.5,,trial\n")
    table = shown(load_model(FIXTURES / "version-1.model", Progress()), tmp_path / "new.csv").table()
    np.testing.assert_allclose(table["p_left"], [0.3333857, 0.9353694], atol=1e-6)


def test_golubs_signature_is_scored_on_the_second_cohort(command, tmp_path):
    labels, model = ("--labels", public("golub_labels.csv")), tmp_path / "golub.model"
    settings = ("--set", "k=25", "--set", "metric=accuracy", "--no-verify")
    command("run", "correlation", public("golub_train.csv.gz"), "--transpose", *labels, *settings, "--save", model)
    summary = command("apply", model, public("golub_test.csv.gz"), *labels, "--json")["summary"]
    assert summary["scored_rows"] == 34 and summary["score"] > 0.8


def test_half_of_the_bank_data_predicts_the_other_as_scikit_learn_does(tmp_path):
    frame = pd.read_csv(public("bank-additional.csv"), sep=";").dropna()
    old, new = frame[::2], frame[1::2]
    run = run_on(saved(old, tmp_path), "forward", k=7, include=("job", "month", "age"))
    ours = shown(run, saved(new, tmp_path, "new.csv")).table()
    words = [name for name in run.selected_names if frame[name].dtype == "str"]
    encode = OneHotEncoder(min_frequency=5, handle_unknown="infrequent_if_exist")
    prepare = make_column_transformer((encode, words), remainder=StandardScaler())
    pipeline = make_pipeline(prepare, MODELS["logistic"].estimator("classification", 0).set_params(tol=1e-10))
    pipeline.fit(old[run.selected_names], old.y)
    np.testing.assert_allclose(ours[["p_no", "p_yes"]], pipeline.predict_proba(new[run.selected_names]), atol=1e-4)
    assert ours.prediction.tolist() == pipeline.predict(new[run.selected_names]).tolist()


def test_eigenfaces_recognise_the_tenth_image_of_each_person(tmp_path):
    shutil.copytree(public("orl_faces"), tmp_path / "old", ignore=shutil.ignore_patterns("10.pgm"))
    shutil.copytree(public("orl_faces"), tmp_path / "new", ignore=shutil.ignore_patterns("?.pgm"))
    summary = shown(run_on(tmp_path / "old", "pca"), tmp_path / "new").summary()
    assert summary["rows"] == 40 and summary["score"] >= 0.9
