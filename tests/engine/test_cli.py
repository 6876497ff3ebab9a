import io
import json
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from featurelens import cli
from featurelens.base.errors import InputError, Stopped
from featurelens.cli import options
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.runs import running
from featurelens.runs.comparison import assignments
from featurelens.writing import exports, repeating
from featurelens_gui import display
from tests.drawing import leave_blank
from tests.systems import words_of
from tests.tables import customers, patients, saved

MAIN = Path(__file__).parents[2] / "main.py"


@pytest.fixture
def table(tmp_path):
    return str(saved(customers(), tmp_path))


@pytest.fixture
def printed(capsys):
    def call(*arguments):
        assert cli.main(arguments) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in arguments else out

    return call


def test_methods_lists_every_id_and_setting(printed):
    lines = printed("methods").splitlines()
    assert [line.partition(":")[0] for line in lines if not line.startswith(" ")] == list(catalog.methods())
    assert any(line.strip().startswith("perplexity=30") for line in lines)


def test_inspect_tells_how_the_data_was_read(printed, table):
    facts = printed("inspect", table, "--ignore", "noise", "--ignore", "plan", "--json")
    assert (facts["rows"], facts["target"], facts["task"]) == (90, "churn", "classification")
    assert [c["role"] for c in facts["columns"]] == ["id", "feature", "feature", "ignored", "ignored", "target"]
    assert "90 rows; target churn" in printed("inspect", table)
    assert "8 × 8" in printed("inspect", "sample:digits")


def test_a_ranking_prints_as_csv(printed, table):
    frame = pd.read_csv(io.StringIO(printed("run", "correlation", table)))
    assert list(frame.columns[:3]) == ["rank", "feature", "score"] and frame["feature"][0] == "spend"


def test_a_path_prints_as_json(printed, table):
    result = printed("run", "forward", table, "--set", "metric=log_loss", "--set", "k=2", "--json")
    assert list(result) == ["method", "settings", "seconds", "notes", "summary", "table"]
    assert [(row["step"], row["k"], row["action"]) for row in result["table"]] == [
        (0, 0, "start"),
        (1, 1, "add"),
        (2, 2, "add"),
    ]
    assert result["summary"]["selected"] == [row["feature"] for row in result["table"][1:]]
    assert 0 < result["summary"]["honest_score"] < result["table"][0]["score"]


def test_only_no_verify_skips_the_honest_score(printed, table):
    assert printed("run", "forward", table, "--no-verify", "--json")["summary"]["honest_score"] is None


def test_pick_chooses_the_subset(printed, table):
    assert printed("run", "correlation", table, "--pick", "1", "--json")["summary"]["selected"] == ["spend"]


def test_exhaustive_search_has_a_list_of_features_per_size(printed, table):
    rows = printed("run", "exhaustive", table, "--set", "k=2", "--no-verify", "--json")["table"]
    assert [(row["k"], len(row["features"])) for row in rows] == [(2, 2)]


def test_a_map_has_the_files_ids_and_labels_in_order(printed, table):
    result, frame = printed("run", "tsne", table, "--set", "iterations=60", "--no-verify", "--json"), customers()
    assert [(row["id"], row["label"]) for row in result["table"]] == list(zip(frame["id"], frame["churn"], strict=True))
    assert 0 < result["summary"]["neighbors_kept"] <= 1 and result["summary"]["kl"] > 0


def test_compare_gives_each_setting_to_the_methods_that_have_it(printed, table):
    result = printed("compare", table, "forward", "--set", "floating=true", "svd", "--set", "folds=3", "--json")
    assert result["settings"]["methods"] == ["forward floating=true", "svd"] and result["settings"]["folds"] == 3
    assert list(result["table"][0]) == ["method", "k", "score", "se"]


def test_compare_keeps_each_methods_own_model(printed, table):
    both = printed("compare", table, "forward model=knn", "forward", "--json")["summary"]["methods"]
    alone = [printed("run", "forward", table, "--set", f"model={model}", "--json") for model in ("knn", "logistic")]
    assert [row["honest_score"] for row in both] == [result["summary"]["honest_score"] for result in alone]


def test_an_unverified_run_is_repeated_unverified(printed, table, tmp_path, monkeypatch):
    leave_blank(monkeypatch)
    first = printed("run", "correlation", table, "--no-verify", "--json", "--out", str(tmp_path / "out"))
    again = printed(*words_of((tmp_path / "out" / "command.txt").read_text())[1:], "--json")
    assert again["summary"] == first["summary"]


def test_a_flag_comes_with_its_option(tmp_path, capsys):
    words = ["run", "correlation", str(saved(patients(), tmp_path)), "--no-verify"]
    assert cli.main(words) == 0 and "Do not group: add --group=\n" in capsys.readouterr().err
    assert cli.main([*words, "--group="]) == 0 and "Do not group" not in capsys.readouterr().err


def test_changes_to_the_data_come_first_and_many_lesser_notes_are_counted(table, monkeypatch, capsys):
    source = replace(open_source(table), changes=("Nine rows left.",), notes=tuple(f"Aside {n}." for n in range(16)))
    monkeypatch.setattr("featurelens.cli.commands.open_source", lambda *_: source)
    assert cli.main(["run", "correlation", table, "--no-verify", "--json"]) == 0
    out, err = capsys.readouterr()
    assert err.startswith("Nine rows left.\n") and "16 lesser notes" in err and "Aside" not in err
    assert json.loads(out)["notes"][:17] == [*source.changes, *source.notes]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run guess TABLE", "no method 'guess'"),
        ("run forward absent.csv", "absent.csv"),
        ("run forward TABLE --target absent", "absent"),
        ("run forward TABLE --set folds=1", "folds must be a whole number from 2"),
        ("run forward TABLE --set folds", "NAME=VALUE"),
        ("run forward TABLE --set colour=red", "no setting 'colour'"),
        ("run forward TABLE --set metric=r2", "does not suit classes"),
        ("run tsne TABLE --set perplexity=nan", "perplexity must be"),
        ("run pca TABLE --set features=absent", "no feature named 'absent'"),
        ("run forward TABLE --set k=99999999999999999999", "no larger than"),
        ("run forward TABLE --pick 99", "no rank or step 99"),
        ("run forward TABLE --report report.docx", "HTML or PDF"),
        ("run forward TABLE --report nowhere/report.pdf", "no folder"),
        ("run forward TABLE --title Spring", "for the report"),
        ("run forward TABLE --out TABLE", "the data that was opened"),
        ("compare TABLE forward --set perplexity=5", "perplexity"),
        ("run forward", "DATA"),
    ],
)
def test_bad_input_exits_2_with_a_sentence(arguments, cause, table, capsys):
    assert cli.main([table if word == "TABLE" else word for word in arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert out == "" and cause in err.splitlines()[-1] and "Traceback" not in err


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("huge", ["calls", "spend"], ids=["feature", "target"])
@pytest.mark.parametrize("id", catalog.methods())
def test_values_near_1e200_give_a_result_or_a_sentence(id, huge, tmp_path, capsys):
    frame = customers(30).drop(columns=["plan", "churn"])
    frame[huge] *= 1e200
    status = cli.main(["run", id, str(saved(frame, tmp_path)), "--target", "spend", "--json"])
    out, err = capsys.readouterr()
    assert json.loads(out)["table"] if status == 0 else err.strip().endswith(".")


def test_the_command_line_imports_no_qt():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", MAIN, "methods"],
        capture_output=True,
        check=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1251"},  # a code page, which does not stop any name from printing
    )
    assert b"featurelens.methods.catalog" in done.stderr and b"PySide6" not in done.stderr
    assert "R²" in done.stdout.decode()


def test_a_redirected_message_spells_names_that_the_code_page_lacks():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, MAIN, "--version=Δ²"], capture_output=True, env=environment)
    assert done.returncode == 2 and "'Δ²'" in done.stderr.decode()


def test_help_imports_no_engine():
    done = subprocess.run([sys.executable, "-X", "importtime", MAIN, "--help"], capture_output=True, check=True)
    assert b"compare" in done.stdout and b"numpy" not in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["--help"], ["run", "pca", "sample:gaussian"]])
def test_a_full_disk_on_standard_output_is_a_sentence(arguments):
    words, buffered = [sys.executable, MAIN, *arguments], os.environ | {"PYTHONUNBUFFERED": ""}
    with open("/dev/full", "w") as full:
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True, env=buffered)
    assert done.returncode == 2 and done.stderr.splitlines()[-1].startswith("Could not write the output (No space")


def test_a_reader_that_has_seen_enough_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, MAIN, "--help"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send Ctrl-C to a single process")
@pytest.mark.parametrize("arguments", [["methods"], []], ids=["command", "window"])
def test_ctrl_c_at_start_up_is_quiet(arguments):
    words = [sys.executable, "-X", "importtime", MAIN, *arguments]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "numpy" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130


def test_ctrl_c_does_not_wait_for_a_long_native_call(table, monkeypatch):
    released, ended = threading.Event(), threading.Event()

    def fit(*_):
        signal.raise_signal(signal.SIGINT)
        released.wait(60)
        ended.set()
        raise Stopped

    monkeypatch.setattr(running, "execute", fit)
    assert cli.main(["run", "correlation", table]) == 130 and not ended.is_set()
    released.set()


def test_a_clash_is_found_before_the_run(table, tmp_path, monkeypatch, capsys):
    (tmp_path / "model.py").write_text("mine")
    monkeypatch.setattr(running, "execute", lambda *_: pytest.fail("it ran"))
    assert cli.main(["run", "correlation", table, "--out", str(tmp_path)]) == 2
    assert "model.py" in (err := capsys.readouterr().err) and "--overwrite" in err
    assert (tmp_path / "model.py").read_text() == "mine"


def test_overwrite_allows_it_and_the_next_run_needs_no_leave(printed, table, tmp_path, monkeypatch):
    leave_blank(monkeypatch)
    (tmp_path / "model.py").write_text("mine")
    printed("run", "correlation", table, "--out", str(tmp_path), "--overwrite")
    assert "sklearn" in (tmp_path / "model.py").read_text()
    printed("run", "pca", table, "--out", str(tmp_path))
    assert (tmp_path / "map.png").exists() and not (tmp_path / "model.py").exists() and Path(table).exists()


def test_a_report_takes_a_title_and_notes_and_replaces_no_file_unasked(printed, table, tmp_path, monkeypatch):
    leave_blank(monkeypatch)
    page, words = tmp_path / "r.html", ["run", "correlation", table, "--title", "Spring", "--notes", "For the board"]
    printed(*words, "--report", str(page))
    assert "<h1>Spring</h1>" in (text := page.read_text("utf-8")) and "For the board" in text
    assert cli.main([*words[:3], "--report", str(page)]) == 2 and page.read_text("utf-8") == text
    printed(*words, "--report", str(tmp_path / "r.PDF"))
    assert b"/Title (Spring)" in (tmp_path / "r.PDF").read_bytes()


def test_a_folder_with_a_reports_name_is_refused_before_the_run(table, tmp_path, monkeypatch, capsys):
    (tmp_path / "r.html").mkdir()
    monkeypatch.setattr(running, "execute", lambda *_: pytest.fail("it ran"))
    assert cli.main(["run", "correlation", table, "--report", str(tmp_path / "r.html"), "--overwrite"]) == 2
    assert "is a folder" in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="needs the right to make symbolic links")
def test_a_model_is_saved_through_a_link_to_a_file_that_is_not_there_yet(printed, table, tmp_path):
    (tmp_path / "latest.model").symlink_to(tmp_path / "1.model")
    printed("run", "pca", table, "--save", str(tmp_path / "latest.model"))
    assert (tmp_path / "1.model").stat().st_size


def test_a_failed_export_still_prints_the_result(table, tmp_path, monkeypatch, capsys):
    def fail(*_):
        raise InputError("Could not write.")

    monkeypatch.setattr(exports, "write_all", fail)
    assert cli.main(["run", "correlation", table, "--out", str(tmp_path / "out")]) == 2
    out, err = capsys.readouterr()
    assert out.startswith("rank,feature") and err.splitlines()[-1] == "Could not write."


@pytest.mark.parametrize("id", catalog.methods())
def test_a_copied_command_spells_out_what_was_left_to_the_data(id, table):
    source, kind = open_source(table), catalog.find(id)
    resolved = running.prepare(kind(), source.data)
    run = running.Run(source=source, method=kind(), resolved=resolved, result=None)
    typed = kind.parse(assignments(options.parser_of("run").parse_args(repeating.arguments(run)[1:]).set))
    assert typed == resolved == running.prepare(typed, source.data)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_user_gets_a_sentence():
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")} | {
        "QT_QPA_PLATFORM": "xcb"
    }
    done = subprocess.run([sys.executable, MAIN], capture_output=True, text=True, env=environment)
    assert done.returncode == 2 and done.stderr.startswith("There is no display") and done.stderr.count("\n") == 1


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
def test_only_on_linux_does_a_failed_qt_import_name_apt_get(system, monkeypatch):
    monkeypatch.setattr(display, "sys", SimpleNamespace(platform=system))
    sentence = display.missing_library(ImportError("QtCore: not found"))
    assert "QtCore" in sentence and ("apt-get" in sentence) == (system == "linux")


def test_a_run_waits_for_no_library_that_it_does_not_use(tmp_path):
    script = "import sys; from featurelens import cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    (path := tmp_path / "t.csv").write_text("a,b,y\n" + "".join(f"{i % 7},{i % 5},{i % 2}\n" for i in range(35)))
    words = [sys.executable, "-c", script, "run", "correlation", path]
    loaded = subprocess.run(words, cwd=Path(cli.__file__).parents[1], capture_output=True, text=True).stdout.split()
    assert "featurelens.runs.nested" in loaded and not {"sklearn", "scipy.stats", "matplotlib"} & set(loaded)
