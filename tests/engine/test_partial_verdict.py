from dataclasses import replace

import numpy as np
import pytest

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.runs import running
from tests.tables import customers, headline, saved, verified


def test_the_score_so_far_names_its_metric(tmp_path):
    source = open_source(saved(customers(), tmp_path))
    run = running.verify(
        running.execute(catalog.find("correlation")(metric="log_loss"), source, Progress()), Progress()
    )
    begun = replace(run, verification=replace(run.nested, selections=run.nested.selections[:2]))
    so_far = headline(begun).glance.figures[-1]
    assert so_far.startswith("Log-loss 0.") and "on unseen rows after 2 of" in so_far


@pytest.mark.parametrize(
    ("right", "opening"), [(19, "Not clearly"), (17, "Not clearly"), (15, "Not clearly"), (9, "No")]
)
def test_a_lead_that_few_rows_cannot_prove_is_not_called_none(tmp_path, right, opening):
    frame = customers(22).assign(churn=["stayed"] * 15 + ["left"] * 7)
    run = verified(catalog.find("correlation")(k=1), open_source(saved(frame, tmp_path)))
    rows = np.arange(22)
    scored = replace(run.nested, honest=1.0 * (rows < right), no_features=1.0 * ((rows < 14) | (rows == 21)))
    assert headline(replace(run, verification=scored)).text.startswith(f"{opening} better than chance")
