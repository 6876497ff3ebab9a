"""Applying a run to rows that trained it."""

import numpy as np
import pandas as pd
import pytest

from featurelens import cli
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.source import Roles
from featurelens.runs.overlap import Overlap, copied_rows
from featurelens.writing import project
from tests.engine.test_applying import run_on, shown
from tests.tables import customers, image_folder, saved

OLD = customers()
FILES = {
    "copy": (OLD, 90),
    "respelt": (OLD[::-1].drop(columns=["id", "noise"]).assign(plan=OLD.plan.str.upper(), extra=1), 90),
    "mostly": (pd.concat([OLD[:70], customers(20, 1)]), 70),
    "partly": (pd.concat([OLD[:30], customers(60, 1)]), 30),
    "same ids, other rows": (customers(90, 1), 0),
    "only the chosen feature agrees": (customers(90, 1).assign(spend=OLD.spend, churn=OLD.churn), 0),
}


@pytest.mark.parametrize(("frame", "seen"), FILES.values(), ids=FILES)
def test_the_headline_and_the_report_count_the_rows_that_trained_the_model(frame, seen, tmp_path):
    result = shown(run_on(saved(OLD, tmp_path), k=1), saved(frame, tmp_path, "new.csv"))
    assert result.summary()["training_rows"] == seen and result.headline().warning == bool(seen)
    for text in (result.headline().text, result.findings(Progress())[0].text):
        assert text.startswith(f"{seen} of these rows trained the model" if seen else "churn in new.csv")


def test_prepared_values_and_rows_without_a_target_are_compared_as_the_file_has_them(tmp_path):
    frame = OLD.drop(columns="churn").assign(noise=OLD.noise.abs(), calls=OLD.calls.abs(), spend=OLD.spend.abs())
    frame["price"] = np.exp(OLD.spend).mask(OLD.index < 10)
    run = run_on(saved(frame, tmp_path), roles=Roles(target="price", log="true", log_target=True))
    assert shown(run, saved(frame.fillna({"price": 1}), tmp_path, "new.csv")).outcome.seen == Overlap(80)


def test_the_command_says_so_of_a_project(tmp_path, capsys):
    table, path = saved(OLD, tmp_path), tmp_path / "p.featurelens"
    run = run_on(table)
    project.save(project.Project(run.source, (run,)), path, Progress())
    assert cli.main(["apply", str(path), str(table)]) == 0
    assert "90 of these rows trained the model" in capsys.readouterr().err


def test_images_that_made_the_map_are_counted(tmp_path):
    result = shown(run_on(image_folder(tmp_path / "old"), "pca"), tmp_path / "old")
    assert result.headline().text.startswith(f"{len(result.outcome.new.X)} of these images made the map")


def test_a_marker_of_missing_values_in_an_unused_column_hides_nothing(tmp_path):
    table = saved(OLD.assign(noise=OLD.noise.mask(OLD.index < 60, 999)), tmp_path)
    assert shown(run_on(table, format=Format(missing=("noise=999",)), k=1), table).outcome.seen == Overlap(90)


def test_one_shared_sample_of_a_wide_table_is_told():
    rows = np.random.default_rng(0).normal(size=(70, 50)).round(1)
    assert copied_rows(rows[:38], rows[37:]) == Overlap(1)


def discrete(random, rows, columns):
    """Skewed, and dependent on one another."""
    return np.floor(random.exponential(size=(rows, 1)) + random.exponential(size=(rows, columns)))


@pytest.mark.parametrize("columns", [2, 3, 5, 8, 12])
@pytest.mark.parametrize("rows", [60, 400, 3000])
def test_few_discrete_columns_agree_by_chance_but_a_copy_is_told(rows, columns):
    random = np.random.default_rng(0)
    for _ in range(10):
        old, new = discrete(random, rows, columns), discrete(random, 2 * rows, columns)
        for fresh in (new, new[:rows], new[:10], new[new[:, 0] == 0]):
            assert copied_rows(old, fresh).rows == 0
        assert copied_rows(old, random.permutation(old)) == Overlap(rows)


def test_the_count_leaves_out_the_rows_that_agree_by_chance():
    random = np.random.default_rng(0)
    old = discrete(random, 3000, 7)
    found = copied_rows(old, np.vstack([old[:2000], discrete(random, 1000, 7)]))
    assert found.rows == pytest.approx(2000, rel=0.05) and not found.exact
