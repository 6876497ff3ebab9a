import io
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from featurelens import cli
from featurelens.methods import catalog
from tests.tables import customers, saved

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


def test_an_unverified_run_is_repeated_unverified(printed, table, tmp_path):
    first = printed("run", "correlation", table, "--no-verify", "--json", "--out", str(tmp_path / "out"))
    again = printed(*shlex.split((tmp_path / "out" / "command.txt").read_text())[1:], "--json")
    assert again["summary"] == first["summary"]


def test_a_flag_comes_with_its_option(tmp_path, capsys):
    path = saved(
        customers().assign(subject=lambda frame: frame.index // 3, target=lambda frame: frame["spend"]), tmp_path
    )
    assert cli.main(["run", "correlation", str(path), "--no-verify"]) == 0
    assert "Group by subject: add --group=subject" in capsys.readouterr().err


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
        ("run forward TABLE --pick 99", "no rank or step 99"),
        ("run forward TABLE --out TABLE", "the data that was opened"),
        ("compare TABLE forward --set perplexity=5", "perplexity"),
        ("run forward", "DATA"),
    ],
)
def test_bad_input_exits_2_with_a_sentence(arguments, cause, table, capsys):
    assert cli.main([table if word == "TABLE" else word for word in arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert out == "" and cause in err.splitlines()[-1] and "Traceback" not in err


def test_the_command_line_imports_no_qt():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", MAIN, "methods"], capture_output=True, text=True, check=True
    )
    assert "featurelens.methods.catalog" in done.stderr and "PySide6" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_user_gets_a_sentence():
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")} | {
        "QT_QPA_PLATFORM": "xcb"
    }
    done = subprocess.run([sys.executable, MAIN], capture_output=True, text=True, env=environment)
    assert done.returncode == 2 and done.stderr.startswith("There is no display") and done.stderr.count("\n") == 1


def test_a_run_waits_for_no_library_that_it_does_not_use(tmp_path):
    script = "import sys; from featurelens import cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    (path := tmp_path / "t.csv").write_text("a,b,y\n" + "".join(f"{i % 7},{i % 5},{i % 2}\n" for i in range(35)))
    words = [sys.executable, "-c", script, "run", "correlation", path]
    loaded = subprocess.run(words, cwd=Path(cli.__file__).parents[1], capture_output=True, text=True).stdout.split()
    assert "featurelens.runs.nested" in loaded and not {"sklearn", "scipy.stats", "matplotlib"} & set(loaded)
