import csv
import errno
import io
import json
import os
import runpy
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.reading import assign, open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.models import LINEAR_MODELS, MODELS
from featurelens.presenting.charts import maps, selection, steps
from featurelens.presenting.charts.coloring import by_column
from featurelens.presenting.new_rows import present_outcome
from featurelens.runs import running
from featurelens.runs.comparison import Compare
from featurelens.runs.outcomes import apply_to_file
from featurelens.writing import exports, project
from featurelens.writing.drawing import render
from featurelens.writing.figure_size import FigureSize
from featurelens.writing.files import replacing
from featurelens.writing.folders import RECORD
from featurelens.writing.likely_files import likely_files
from featurelens.writing.repeating import arguments
from featurelens.writing.spreadsheets import write_csv
from tests.drawing import leave_blank
from tests.systems import link
from tests.tables import (
    AWKWARD,
    awkward,
    customers,
    document,
    image_folder,
    patients,
    saved,
    standard_charts,
    summary,
    table,
    verified,
)

ROOT = Path(__file__).parents[2]


def method(id, **settings):
    return catalog.find(id)(**settings)


def export(run, name, path):
    next(each for each in exports.exports(run) if each.name == name).write(path, Progress())
    return path


def svg_texts(chart):
    return [element.text for element in ElementTree.fromstring(render(chart, "svg")).findall(".//{*}text")]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return open_source(saved(awkward(), tmp_path_factory.mktemp("data")), roles=Roles(target=AWKWARD[-1]))


@pytest.fixture(scope="module")
def forward(source):
    return verified(method("forward", k=4), source)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return open_source(image_folder(tmp_path_factory.mktemp("images")))


def test_everything_is_written_for_a_selection(forward, tmp_path, monkeypatch):
    drawn = ("trace", "steps", "stability", "distribution", "correlations")
    leave_blank(monkeypatch, but=drawn)
    exports.save_all(forward, tmp_path / "out", Progress())
    files = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert files.keys() - {RECORD} <= likely_files(forward.method)
    for chart in drawn:
        assert files[f"{chart}.png"][1:4] == b"PNG" and files[f"{chart}.pdf"][:4] == b"%PDF"
        assert b"/FontFile2" in files[f"{chart}.pdf"] and b"<text" in files[f"{chart}.svg"]
    assert files["features.txt"].decode().splitlines() == json.loads(files["features.json"]) == forward.selected_names
    assert json.loads(files["result.json"])["summary"] == summary(forward)
    assert files["report.pdf"][:4] == b"%PDF" and b"<h1>" in files["report.html"]
    assert not any(name.endswith(".part") for name in files)


@pytest.mark.parametrize(
    ("chosen", "names"),
    [
        (method("pca"), {"map", "spectrum", "eigenfaces", "reconstructions", "rising-ranks"}),
        (method("autoencoder", iterations=5), {"map", "loss", "reconstructions"}),
        (
            method("correlation", folds=2, k=5),
            {"ranking", "trace", "stability", "distribution", "correlations", "pixels"}
            | {"effects", "coefficients", "without", "performance", "confusion"},
        ),
        (Compare(methods=("pca",), folds=2), {"comparison"}),
    ],
    ids=["projection", "embedding", "ranking", "comparison"],
)
def test_every_other_kind_of_result_draws_and_exports(chosen, names, images, tmp_path):
    run = verified(chosen, images)
    charts = standard_charts(run)
    assert {chart.name for chart in charts} == names
    for chart in charts:
        assert chart.title.split()[0] in " ".join(svg_texts(chart))
    for each in exports.exports(run):
        if each.section != "report":
            each.write(tmp_path / each.name, Progress())
            assert (tmp_path / each.name).exists()
    files = {f"{name}.png" for name in names} | {path.name for path in tmp_path.iterdir() if path.is_file()}
    assert files <= likely_files(chosen) and all(path.stat().st_size for path in tmp_path.rglob("*.*"))


def test_a_png_has_the_size_asked_for_on_white(forward):
    image = Image.open(
        io.BytesIO(render(selection.trace(forward), "png", FigureSize(width=12.7, height=7.62, dpi=200)))
    )
    assert image.size == (1000, 600) and image.getpixel((0, 0)) == (255, 255, 255, 255)


def test_a_figure_shows_names_as_typed_and_the_chosen_k(forward, source):
    assert set(AWKWARD[:4]) <= set(svg_texts(steps.step_bars(forward)))
    assert "Chosen: 2" in svg_texts(selection.trace(replace(forward, picked=2)))
    plot = maps.map_plot(verified(method("pca"), source), by_column(source, source.data.target), maps.Look())
    assert "_<i>left</i>" in svg_texts(plot)


def test_json_holds_every_number_exactly_and_any_label(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(700, 100)).round(1)).add_prefix('"x')
    frame.assign(day=pd.date_range("2020-01-01", periods=700)).to_csv(tmp_path / "t.csv", index=False)
    run = running.execute(method("pca"), open_source(tmp_path / "t.csv", roles=Roles(id="day", target="")), Progress())
    run.result.coordinates[0, :4] = 1, -0.0, 1e-300, 1e22
    rows = document(run)["table"]
    assert [list(row.values())[2:] for row in rows] == run.result.coordinates.tolist()
    assert (rows[0]["id"], rows[0]["label"], type(rows[0]["dim1"])) == ("2020-01-01 00:00:00", None, float)


def test_exported_data_has_the_users_own_values_and_no_formula(forward, tmp_path):
    run = verified(method("forward", k=3, include=("$a_b$",)), forward.source)
    path = export(run, "selected-data.csv", tmp_path / "data.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    written, original = pd.read_csv(path), awkward()
    assert set(written.columns) == {"id", "'=1+1", "<b>x</b>", "$a_b$", 'a, "b"'}
    pd.testing.assert_frame_equal(written[["id", "<b>x</b>", 'a, "b"']], original[["id", "<b>x</b>", 'a, "b"']])
    assert set(written["$a_b$"]) == {"basic", "'=SUM(A1)", "'@home"} and (written["'=1+1"] == original["=1+1"]).all()


@given(st.lists(st.text('=+-@ \t\n",;1.aé', min_size=1), min_size=1, max_size=5))
def test_any_text_is_read_back_as_text(cells):
    file = io.BytesIO()
    write_csv(pd.DataFrame({cells[0]: cells, "n": -1.5}), file, Progress())
    rows = list(csv.reader(io.StringIO(file.getvalue().decode(), newline="")))
    for (cell, _), typed in zip(rows, [cells[0], *cells], strict=True):
        assert cell in (typed, f"'{typed}")
        if cell.lstrip()[:1] in tuple("=+-@") and cell.strip() not in ("+", "-"):
            float(cell)  # only a plain number may keep its sign
    assert rows[1][1] == "-1.5"


@pytest.mark.parametrize(
    ("model", "metric", "target"),
    [(model, "f1", None) for model in MODELS if model != "linear"]
    + [("logistic", "balanced_accuracy", None), *((model, "r2", "=1+1") for model in ("linear", "ridge", "boosting"))],
)
@pytest.mark.filterwarnings("ignore::UserWarning")  # the notes on the new rows
def test_the_script_predicts_a_file_as_the_scored_model_does(model, metric, target, tmp_path, capsys, monkeypatch):
    old, new = awkward(), awkward()[::-1].rename(columns=str.upper).iloc[:, ::-1]
    old.loc[3, "<b>x</b>"], new.loc[4, "<B>X</B>"], new.loc[5, "$A_B$"] = 1e6, -1e6, "platinum"
    source = open_source(saved(old, tmp_path), roles=Roles(target=target))
    run = running.execute(method("correlation", model=model, metric=metric, k=4), source, Progress())
    new.to_csv(tmp_path / "new.csv", sep=";", index=False)
    monkeypatch.setattr(sys, "argv", ["model.py", str(tmp_path / "new.csv")])
    script = export(run, "model.py", tmp_path / "model.py")
    assert ("import featurelens" in script.read_text("utf-8")) == (model not in LINEAR_MODELS)
    runpy.run_path(str(script), run_name="__main__")
    theirs = pd.read_csv(io.StringIO(capsys.readouterr().out))
    ours = present_outcome(apply_to_file(run, tmp_path / "new.csv", Progress())).table()
    pd.testing.assert_frame_equal(theirs, ours, check_dtype=False, check_categorical=False, atol=2e-3)


def test_the_script_trains_the_model_that_the_method_chose(forward, tmp_path):
    run = replace(forward, result=replace(forward.result, model="knn"))
    assert "KNeighborsClassifier(" in export(run, "model.py", tmp_path / "model.py").read_text("utf-8")


def test_the_script_takes_a_date_as_a_feature(tmp_path):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).permutation(90), "D")
    source = open_source(
        saved(customers().assign(opened=days), tmp_path), roles=Roles(target="churn", keep=("opened",))
    )
    run = running.execute(method("correlation", k=5), source, Progress())
    names = runpy.run_path(str(export(run, "model.py", tmp_path / "model.py")))
    assert names["table"]["opened"].tolist() == (days - pd.Timestamp(0)).days.tolist()


@pytest.mark.parametrize("form", ["gif", "webp"])
def test_an_animation_moves(form, source, tmp_path):
    run = verified(method("tsne", iterations=60), source)
    with Image.open(export(run, f"animation.{form}", tmp_path / f"a.{form}")) as animation:
        first = np.array(animation.convert("L"))
        animation.seek(animation.n_frames - 1)
        assert animation.n_frames > 30 and (np.array(animation.convert("L")) != first)[60:].any()


def test_a_full_disk_leaves_the_old_file_whole(source, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "old.txt").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"), replacing(tmp_path / "old.txt", source.contents) as file:
        file.write(b"new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.txt", "old")]


def test_a_read_only_folder_leaves_the_old_file_whole(source, tmp_path, monkeypatch):
    def refuse(path, *arguments, **options):  # file modes do not bind an administrator, who may be running this
        raise PermissionError(errno.EACCES, "Permission denied")

    (tmp_path / "old.txt").write_text("old")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Permission denied"):
        patch.setattr(Path, "open", refuse)
        with replacing(tmp_path / "old.txt", source.contents):
            pass
    assert (tmp_path / "old.txt").read_text() == "old"


def test_a_kill_in_mid_write_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    script = """if True:
        import os, pathlib, sys
        from featurelens.data.contents import Contents
        from featurelens.writing.files import replacing
        with replacing(pathlib.Path(sys.argv[1]), Contents(name="", location="", frame=None, types=())) as file:
            file.write(b"new" * 99999)
            os.kill(os.getpid(), 9)
    """
    assert abs(subprocess.run([sys.executable, "-c", script, tmp_path / "old.txt"], cwd=ROOT).returncode) == 9
    assert (tmp_path / "old.txt").read_text() == "old"


def test_nothing_overwrites_the_input(tmp_path, images, monkeypatch):
    leave_blank(monkeypatch)
    path = saved(customers(), tmp_path, "ranking.csv")
    before, run = path.read_bytes(), verified(method("correlation", k=1), open_source(path))
    link(tmp_path / "link.csv", path)
    for write in (
        lambda: exports.save_all(run, tmp_path, Progress()),
        lambda: export(run, "features.csv", tmp_path / "link.csv"),
    ):
        with pytest.raises(InputError, match="the data that was opened"):
            write()
    assert path.read_bytes() == before and len(list(tmp_path.iterdir())) == 2
    with pytest.raises(InputError, match="inside the folder of images"):
        exports.save_all(verified(method("pca"), images), Path(images.contents.location) / "out", Progress())


def test_a_project_opens_after_its_source_has_gone_with_each_runs_own_roles(tmp_path):
    path = saved(customers(), tmp_path)
    first = open_source(path)
    second = assign(first.contents, Roles(target="spend", ignore=("noise",)))
    made = [replace(verified(method("forward"), first), picked=1), verified(method("lasso"), second)]
    project.save(project.Project(second, made), tmp_path / "p.featurelens", Progress())
    path.unlink()
    opened = project.load(tmp_path / "p.featurelens", Progress())
    assert opened.source is opened.runs[1].source and opened.source.roles == second.roles
    pd.testing.assert_frame_equal(opened.source.contents.frame, first.contents.frame)
    assert [document(run) for run in opened.runs] == [document(run) for run in made]


@pytest.mark.parametrize("error", [MemoryError, pa.ArrowMemoryError])
def test_a_sound_project_is_not_called_damaged_when_memory_runs_out(error, source, tmp_path, monkeypatch):
    def exhausted(*_):
        raise error

    project.save(project.Project(source), tmp_path / "p.featurelens", Progress())
    monkeypatch.setattr("pyarrow.feather.read_feather", exhausted)
    with pytest.raises(InputError, match="needs more memory"):
        project.load(tmp_path / "p.featurelens", Progress())


def test_a_scripts_data_never_replaces_another_file(forward, tmp_path):
    (tmp_path / "sales-data.csv").write_text("mine")
    for _ in range(2):
        script = export(forward, "model.py", tmp_path / "sales.py").read_text()
    assert (tmp_path / "sales-data.csv").read_text() == "mine" and "'sales-data-2.csv'" in script
    assert sorted(path.name for path in tmp_path.iterdir()) == ["sales-data-2.csv", "sales-data.csv", "sales.py"]


def test_a_file_that_another_program_holds_is_not_blamed_on_space(source, tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    (tmp_path / "open.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="open in another program"), replacing(tmp_path / "open.csv", source.contents):
        pass


def test_a_drive_that_numbers_every_file_0_is_written_to_and_protected(source, monkeypatch):
    def unnumbered(*arguments, real=os.stat, **options):
        status = real(*arguments, **options)
        return os.stat_result((status[0], 0, *status[2:]))

    data = Path(source.contents.location)
    monkeypatch.setattr(os, "stat", unnumbered)
    with replacing(data.with_name("new.txt"), source.contents) as file:
        file.write(b"new")
    assert data.with_name("new.txt").read_text() == "new"
    with pytest.raises(InputError, match="the data that was opened"), replacing(data, source.contents):
        pass


def test_a_project_keeps_the_folds_that_were_chosen_unasked_and_the_way_to_undo_them(tmp_path):
    source = open_source(saved(patients(), tmp_path))
    project.save(project.Project(source), tmp_path / "p.featurelens", Progress())
    opened = project.load(tmp_path / "p.featurelens", Progress()).source
    assert opened.settled.group == "patient" and (opened.data.groups == source.data.groups).all()
    assert (opened.flags, opened.changes, opened.notes) == (source.flags, source.changes, source.notes)
    assert "--group=patient" in arguments(running.execute(method("correlation"), opened, Progress()))


def test_a_project_of_the_first_release_keeps_its_shuffled_folds_and_says_so(tmp_path):
    def as_first_released(members):
        manifest = json.loads(members["project.json"])
        (source,) = manifest["sources"]
        source["map"] = {key: source["map"][key] for key in ("roles", "settled", "features", "notes")}
        for roles in ("roles", "settled"):
            source["map"][roles]["map"] |= {"group": None, "time": None}
        members["project.json"] = json.dumps(manifest)

    shuffled = open_source(saved(patients(), tmp_path), roles=Roles(group=""))
    project.save(project.Project(shuffled), tmp_path / "p.featurelens", Progress())
    rewritten(tmp_path / "p.featurelens", as_first_released)
    opened = project.load(tmp_path / "p.featurelens", Progress()).source
    assert opened.data.groups is None and opened.data.features == shuffled.data.features
    assert "--group=" in arguments(running.execute(method("correlation"), opened, Progress()))
    assert assign(opened.contents, opened.flags[-1].fixed).settled.group == "patient"


def test_a_project_keeps_images(images, tmp_path):
    project.save(project.Project(images), tmp_path / "p.featurelens", Progress())
    data = project.load(tmp_path / "p.featurelens", Progress()).source.data
    np.testing.assert_array_equal(data.X, images.data.X)
    assert (data.image_shape, data.classes) == (images.data.image_shape, images.data.classes)


def test_a_version_1_project_opens_whole():
    opened = project.load(ROOT / "tests" / "fixtures" / "version-1.featurelens", Progress())
    assert [run.method.id() for run in opened.runs] == ["forward", "correlation", "svd", "tsne", "compare"]
    assert opened.runs[0].selected_names[0] == "calls" and opened.source.data.n_rows == 40
    assert all(len(table(run)) and standard_charts(run) and not run.awaits_verification for run in opened.runs)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def pickled():
    file = io.BytesIO()
    np.save(file, np.array([print], dtype=object), allow_pickle=True)
    return file.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update({"project.json": m["project.json"].replace(b'"version": 2', b'"version": 3')}), "newer"),
        (lambda m: m.update({"project.json": m["project.json"].replace(b'"SubsetPath"', b'"Popen"')}), "damaged"),
        (lambda m: m.update({"parts/1.npy": pickled()}), "damaged"),
        (lambda m: m.pop("parts/1.npy"), "damaged"),
    ],
)
def test_a_newer_or_altered_project_gets_a_clear_message(change, message, forward, tmp_path):
    project.save(project.Project(forward.source, [forward]), tmp_path / "p.featurelens", Progress())
    rewritten(tmp_path / "p.featurelens", change)
    with pytest.raises(InputError, match=message):
        project.load(tmp_path / "p.featurelens", Progress())


def test_a_project_with_any_byte_damaged_opens_unchanged_or_says_so(forward, tmp_path):
    path, random = tmp_path / "p.featurelens", np.random.default_rng(0)
    project.save(project.Project(forward.source, [forward]), path, Progress())
    whole = path.read_bytes()
    for place in random.integers(0, len(whole), 80):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + (whole[place + 1 :] if place % 9 else b""))
        try:
            assert document(project.load(path, Progress()).runs[0]) == document(forward)
        except InputError as error:
            assert "p.featurelens" in str(error)
