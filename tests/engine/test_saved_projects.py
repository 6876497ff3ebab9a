"""Projects of every released version open with the lists and scores that they were saved with."""

from pathlib import Path

import pytest

from featurelens.base.progress import Progress
from featurelens.writing import project
from tests.tables import headline, summary, table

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
