"""The frame around the pages: the answer, the lists, and presenting."""

import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit

from featurelens.base.progress import Progress
from featurelens.methods import catalog
from featurelens.runs.applying import train
from featurelens.writing.model_file import save_model
from featurelens_gui import theme
from featurelens_gui.combos import SearchPopup
from featurelens_gui.dialogs import NamesDialog
from featurelens_gui.form import Form
from featurelens_gui.lines import BETWEEN
from featurelens_gui.panels.runs import SCORE
from featurelens_gui.tables import DataModel
from featurelens_gui.tiles import Tile, Tiles
from featurelens_gui.views.effects import EffectsPage
from tests.tables import customers, saved


def tab_titles(user):
    return [user.window.result.tabs.tabText(at) for at in range(user.window.result.tabs.count())]


def run_names(user):
    return [item.text() for item in user.window.runs.items.values()]


def test_the_answer_comes_first_and_the_tabs_never_move(churn):
    tabs, answer = churn.window.result.tabs, churn.answer
    place = tabs.geometry().top()
    assert answer.next_step.text() == "Find the best few" and not churn.window.export.isVisible()
    churn.compute("correlation", k="2")
    assert answer.claim.text() == "2 of 4 features predict churn"
    assert re.match(r"Accuracy .* on unseen rows", answer.figures.visible_text())
    assert answer.subject.visible_text().split(BETWEEN) == churn.run.selected_names
    assert answer.notes.text() == "1 note" and "With none" in answer.note_texts[0]
    assert tabs.geometry().top() == place
    churn.fill(k="3")
    assert answer.stale.isVisible() and tabs.geometry().top() == place
    churn.choose("pca")
    assert tabs.geometry().top() == place


def test_the_headline_counts_the_kept_features_and_names_a_logged_target(user, tmp_path):
    X = np.random.default_rng(0).normal(size=(80, 12)) * np.arange(12, 0, -1)
    user.open(saved(pd.DataFrame(X).add_prefix("x").assign(price=np.exp(X[:, 0] / 12)), tmp_path))
    user.window.dataset.prepare._set(most_variable=5, log_target=True)
    user.settle()
    user.compute("correlation", k="1")
    assert user.answer.claim.text() == "1 of 5 features predicts log price"
    assert "with all 5: " in user.answer.figures.text()


def test_the_table_and_the_columns_belong_to_the_data(churn):
    churn.choose("correlation")
    features = churn.turn("Features")
    assert not {"Table", "Columns"} & set(tab_titles(churn))
    columns = churn.turn("Columns").columns
    churn.settle()
    assert tab_titles(churn) == ["Table", "Columns"]
    shown, spend = columns.table.frames.frame.set_index("Column"), customers()["spend"]
    assert shown.loc["spend", ["Min", "Mean", "Max"]].tolist() == pytest.approx(spend.agg(["min", "mean", "max"]))
    assert shown.loc["plan", "Levels"] == customers()["plan"].nunique()
    churn.press("Back to the result")
    assert churn.page is features


def test_a_mean_is_short_near_zero_and_whole_when_large(user, tmp_path):
    frame = pd.DataFrame({"centred": [-9.0, 9.0, 0.5, -0.50001], "area": [1300, 215_245, 10_003, 7000]})
    user.open(saved(pd.concat([frame] * 5).assign(kind=list("ab" * 10)), tmp_path))
    model = user.turn("Columns").columns.table.model()
    user.settle()
    assert [model.index(at, 5).data() for at in (0, 1)] == ["0", "58387"]


def test_names_that_a_search_hides_stay_chosen(user):
    dialog = NamesDialog(user.window, "Names", ["ant", "bee", "cat"], ["bee"])
    search = dialog.findChild(QLineEdit)
    user.type(search, "cat")
    QTest.keyClick(search, Qt.Key.Key_Return)
    user.type(search, "")
    assert dialog.chosen() == ("bee", "cat")


def test_a_long_list_of_targets_is_searched(user, tmp_path):
    names = [f"g{number}" for number in range(300, 0, -1)]
    user.open(saved(pd.DataFrame(np.random.default_rng(0).normal(size=(30, 300)), columns=names), tmp_path))
    user.window.dataset.target.showPopup()
    popup = user.dialog(SearchPopup)
    QTest.keyClicks(popup.search, "G29")
    assert popup.list.model().rowCount() == 11 and popup.list.currentIndex().data() == "g29"
    QTest.keyClick(popup.search, Qt.Key.Key_Up)
    QTest.keyClick(popup.search, Qt.Key.Key_Return)
    user.settle()
    assert user.workspace.source.data.target == "g290"


def test_runs_are_told_apart_and_keep_their_names_in_a_project(churn, launch, tmp_path):
    runs = churn.window.runs
    churn.choose("correlation")
    churn.compute("correlation", model="k-NN", k="2")
    assert run_names(churn) == ["Correlation", "Correlation, k-NN, 2 features"]
    assert runs.items[churn.workspace.current].data(SCORE).startswith("2 features · accuracy ")
    area = runs.list.geometry()
    for id in ("pca", "svd"):
        churn.choose(id)
        churn.tick(churn.workspace.current)
    assert runs.beside.isEnabled() and runs.list.geometry() == area

    runs.list.actions()[0].trigger()
    editor = runs.list.findChild(QLineEdit)
    churn.type(editor, "<b>Mine\r")
    churn.wait(lambda: churn.workspace.current.name == "<b>Mine")
    churn.select(churn.window.dataset.target, "spend")
    churn.settle()
    assert run_names(churn)[2:] == ["PCA, for churn", "<b>Mine", "SVD, for spend"]
    churn.window.documents.save()
    churn.name_file(tmp_path / "named")
    churn.settle()
    later = launch()
    later.open(tmp_path / "named.featurelens")
    assert run_names(later) == run_names(churn)


def test_no_form_shows_an_internal_name(application):
    for kind in catalog.methods().values():
        form = Form(kind())
        texts = [text for label in form.findChildren(QLabel) for text in (label.text(), label.toolTip())]
        texts += [combo.itemText(at) for combo in form.findChildren(QComboBox) for at in range(combo.count())]
        assert [text for text in texts if re.search(r"[a-z]_[a-z]|--[a-z]|`", text)] == []


def test_a_plot_fills_the_window_and_goes_back(churn):
    churn.choose("pca")
    card = churn.page.pane.card
    place = card.geometry()
    churn.click(card.enlarge)
    churn.pause(0.05)
    assert card.width() > 1240 and card.height() > 620 and not churn.window.methods.isVisible()
    churn.frame.activateWindow()
    churn.wait(churn.frame.isActiveWindow)
    QTest.keyClick(churn.frame, Qt.Key.Key_Escape)
    churn.settle()
    assert card.geometry() == place and churn.window.methods.isVisible()


def test_the_plots_of_effects_have_working_buttons(churn):
    page = churn.window.result.page_of(EffectsPage)
    card = page.small[0].currentWidget()
    card.enlarge.click()
    assert churn.window.stage.card is card


def test_panels_collapse_and_text_grows_within_a_small_screen(churn):
    churn.choose("correlation")
    churn.press("Left panel")
    churn.window.set_text_size(150)
    churn.settle()
    assert churn.window.result.width() > 1240 and churn.frame.size().toTuple() == (1280, 720)
    assert churn.answer.claim.fontInfo().pixelSize() == 27 and theme.small_font(10).pixelSize() == 15
    assert churn.page.entry is churn.workspace.current
    for side in ("Left panel", "Right panel"):
        churn.press(side)
    churn.pause()
    assert not churn.window.methods.isVisible() and churn.frame.width() == 1280
    churn.window.set_text_size(100)
    churn.press("Left panel")
    churn.pause(0.05)
    assert churn.window.parameters.isVisible() and churn.window.result.width() > 700


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([5.1, 5.0, 0.25, np.nan], ["5.10", "5.00", "0.25", ""]),
        ([1 / 3, 20 / 3, 0.5, 2.0], ["0.333", "6.667", "0.500", "2.000"]),
        ([1.0] * 200 + [0.125], ["1"] * 200 + ["0.125"]),
    ],
)
def test_the_data_lines_up_on_the_point_and_hovering_gives_a_rounded_value_whole(application, values, texts):
    model = DataModel()
    model.set_frame(pd.DataFrame({"x": values}))
    assert [model.index(at, 0).data() for at in range(len(values))] == texts
    first = model.index(0, 0)
    assert float(first.data()) == values[0] or "0.333333333333" in first.data(Qt.ItemDataRole.ToolTipRole)


def test_tiles_give_up_their_notes_before_they_crowd(application):
    tiles = Tiles("Every metric")
    tiles.show_tiles([Tile(name, ["91.0%"], "0.12345 to 0.67890") for name in ("F1", "Balanced accuracy", "AUC")])
    heights = []
    for width in (600, 270):
        tiles.resize(width, tiles.height())
        tiles.grab()
        heights.append(tiles.height())
    assert heights[1] < heights[0]
    assert tiles.areas()[1].width() > QFontMetrics(theme.small_font()).horizontalAdvance("Balanced accuracy")


def test_a_saved_model_is_applied_to_a_table(churn, tmp_path):
    churn.choose("correlation")
    save_model(train(churn.run, Progress()), tmp_path / "churn.model", Progress())
    churn.open(tmp_path / "churn.model")
    for verb, path in (("Apply to a table…", saved(customers(40), tmp_path, "new.csv")), ("Save as CSV…", "out.csv")):
        churn.press(verb)
        churn.name_file(tmp_path / path)
        churn.settle()
    predictions = pd.read_csv(tmp_path / "out.csv")["prediction"]
    assert len(predictions) == 40 and set(predictions) == set(churn.run.data.classes)
    assert churn.workspace.source.name == "churn.csv"
