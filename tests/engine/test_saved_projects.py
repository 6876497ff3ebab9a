"""Projects of every released version open with the lists and scores that they were saved with."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.presenting.new_rows import present_outcome
from featurelens.runs.outcomes import apply_to_file
from featurelens.runs.reapplying import reapply
from featurelens.runs.running import execute
from featurelens.writing import project
from tests.tables import customers, headline, image_folder, saved, summary, table, verified

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = {
    1: [(["calls", "spend"], 0.875458), (["spend", "calls"], 0.875458)],
    2: [(["spend", "calls"], 0.855), (["spend"], 0.73)],
}


@pytest.mark.parametrize("version", range(1, project.PROJECT.version + 1))
def test_lists_and_scores_are_as_they_were_saved(version):
    runs = project.load(FIXTURES / f"version-{version}.featurelens", Progress()).runs
    assert len(runs) == 5 and all(headline(run).text and len(table(run)) for run in runs)
    for run, (features, score) in zip(runs, SAVED[version], strict=False):
        assert run.selected_names == features and summary(run)["honest_score"] == pytest.approx(score, abs=1e-6)


def test_a_threshold_and_new_rows_are_as_they_were_saved():
    opened = project.load(FIXTURES / "version-2-new-rows.featurelens", Progress())
    predicted, mapped = opened.uses
    assert predicted.threshold == (0, 0.2) and opened.preface == ("Churn", "For the board")
    assert present_outcome(predicted.outcome).score == pytest.approx(0.85)
    assert present_outcome(mapped.outcome).table().shape == (20, 6)
    again = reapply(predicted.outcome, opened.runs[0], Progress())
    np.testing.assert_allclose(again.predictions.outputs, predicted.outcome.predictions.outputs, atol=1e-4)


def test_kept_rows_are_not_recoded_without_a_column_s_own_marker(tmp_path):
    frame = customers()
    frame.loc[3, "noise"] = 999
    path = saved(frame, tmp_path)
    run = verified(catalog.find("correlation")(k=1, folds=3), open_source(path, Format(missing=("noise=999",))))
    outcome = apply_to_file(run, path, Progress())
    with pytest.raises(InputError, match="read again for noise"):
        reapply(outcome, replace(run, picked=run.data.n_features), Progress())


@pytest.mark.parametrize(
    ("id", "images", "change"),
    [("tsne", False, {}), ("lasso", False, {"picked": 3}), ("correlation", True, {"picked": 3})],
)
def test_kept_rows_give_what_their_file_gives(tmp_path, id, images, change):
    path = image_folder(tmp_path / "images") if images else saved(customers(), tmp_path)
    run = execute(catalog.find(id)(), open_source(path), Progress())
    use = project.Use(outcome=apply_to_file(run, path, Progress()), path=str(path))
    project.save(project.Project(run.source, [run], uses=[use]), tmp_path / "p.featurelens", Progress())
    opened = project.load(tmp_path / "p.featurelens", Progress())
    kept = present_outcome(reapply(opened.uses[0].outcome, replace(opened.runs[0], **change), Progress()))
    read = present_outcome(apply_to_file(replace(run, **change), path, Progress()))
    pd.testing.assert_frame_equal(kept.full_table(), read.full_table())
    assert (kept.headline().text, kept.notes()) == (read.headline().text, read.notes())
