from dataclasses import replace

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.runs import running
from tests.tables import customers, headline, saved


def test_the_score_so_far_names_its_metric(tmp_path):
    source = open_source(saved(customers(), tmp_path))
    run = running.verify(
        running.execute(catalog.find("correlation")(metric="log_loss"), source, Progress()), Progress()
    )
    begun = replace(run, verification=replace(run.nested, selections=run.nested.selections[:2]))
    so_far = headline(begun).glance.figures[-1]
    assert so_far.startswith("Log-loss 0.") and "on unseen rows after 2 of" in so_far
