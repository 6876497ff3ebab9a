import pandas as pd

from featurelens.base.progress import Progress
from featurelens.writing.model_file import load_model
from featurelens_gui.plots.card import Card
from featurelens_gui.views.new_rows import NewRowsPage
from tests.tables import customers, image_folder, saved


def apply_to(user, what, path):
    user.menu(user.window.apply_to, what)
    user.name_file(path)
    user.settle()
    return user.page


def test_a_second_file_is_scored_beside_the_folds_and_follows_the_run(churn, tmp_path):
    user, new = churn, customers(40, seed=1)
    run = user.compute("correlation")
    page = apply_to(user, "Another table", saved(new.drop(columns="churn"), tmp_path, "new.csv"))
    assert isinstance(page, NewRowsPage) and user.run is run and user.workspace.source is run.source
    assert page.table.frames.frame["id"].tolist() == new["id"].tolist() and "40 rows of new.csv" in user.headline

    user.click(page.labels)
    user.name_file(saved(new[["id", "churn"]], tmp_path, "labels.csv"))
    user.settle()
    assert [len(each.rows) // each.repeats for each in page.performance.sets] == [90, 40]
    assert any(
        card.canvas.chart.y.label.startswith("Cross-validation")
        for card in page.findChildren(Card)
        if card.canvas.chart and card.canvas.chart.name == "threshold"
    )
    table = page.scored.frames.frame
    assert f"accuracy {(table['prediction'] == new['churn']).mean():.1%}" in user.headline

    user.workspace.pick(4)
    user.settle()
    assert len(page.applied.shown.outcome.model.schema.features) == 4

    user.click(page.save)
    user.name_file(tmp_path / "out.csv")
    user.menu(user.window.apply_to, "Save model")
    user.name_file(tmp_path / "m.model")
    user.settle()
    assert list(pd.read_csv(tmp_path / "out.csv")) == ["id", "actual", "prediction", "p_left", "p_stayed"]
    assert list(load_model(tmp_path / "m.model", Progress()).schema.features) == user.run.selected_names


def test_rows_without_a_target_and_a_file_without_a_column(user, tmp_path):
    frame = customers()
    frame.loc[[5, 7], "churn"] = None
    user.open(saved(frame, tmp_path))
    user.compute("correlation")
    apply_to(user, "Another table", saved(frame.drop(columns="spend"), tmp_path, "new.csv"))
    assert "'spend'" in user.window.notice.text.text() and not isinstance(user.page, NewRowsPage)
    user.menu(user.window.apply_to, "The 2 rows without churn")
    user.settle()
    assert user.page.table.frames.frame["id"].tolist() == ["C0005", "C0007"]


def test_the_columns_fit_each_new_file(churn, tmp_path):
    churn.compute("correlation")
    new = customers(5, seed=1).drop(columns="churn")
    narrow = apply_to(churn, "Another table", saved(new, tmp_path, "short.csv")).table.columnWidth(0)
    page = apply_to(churn, "Another table", saved(new.assign(id=new["id"] * 3), tmp_path, "long.csv"))
    assert page.table.columnWidth(0) > narrow


def test_new_images_stand_on_the_map_and_beside_their_nearest(user, tmp_path):
    user.open(image_folder(tmp_path / "old"))
    user.compute("pca")
    page = apply_to(user, "An image folder", image_folder(tmp_path / "new", each=2, color=True))
    assert page.map.canvas.chart.legend[-1].label == "new" and "100.0%" in user.headline
    page.table.selectRow(5)
    user.settle()
    assert page.faces.isVisible() and page.faces.canvas.chart.captions == ("s3/1.png", "Rebuilt", "s3", "s3", "s3")
    assert [key.label for key in page.faces.canvas.chart.legend] == ["Rebuilt from 23 eigenfaces"]
    assert page.faces.canvas.chart.title.endswith(f"(1 of {len(page.table.frames.frame)})")


def test_a_long_warning_is_shown_whole(churn, tmp_path):
    churn.compute("correlation", k="4")
    far = customers(20, seed=1).assign(spend=1e6, calls=1e6, noise=1e6)
    warning = apply_to(churn, "Another table", saved(far, tmp_path, "new.csv")).surprise
    assert warning.fontMetrics().horizontalAdvance(warning.text()) > warning.width()
    assert warning.visibleRegion().boundingRect().height() >= warning.heightForWidth(warning.width())
