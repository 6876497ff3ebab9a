import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from featurelens.methods import catalog
from featurelens.runs import running
from featurelens.runs.comparison import Compare
from featurelens_gui.dialogs import Dialog
from featurelens_gui.export_dialogs import FigureDialog
from featurelens_gui.panels.runs import SCORE
from featurelens_gui.tables import FrameTable
from tests.drawing import leave_blank
from tests.gui.driver import LEFT


def click_bar(user, position):
    canvas = user.page.bars.canvas
    QTest.mouseClick(canvas, LEFT, pos=canvas.bar_area(position).center().toPoint())
    user.settle()


def test_two_clicks_lead_from_the_start_screen_to_a_verified_answer(user):
    user.click(user.window.start_screen.tiles["wine"])
    user.settle()
    user.choose("forward")
    assert "of 13 features predict cultivar: accuracy" in user.headline and user.headline.endswith("on unseen rows")
    labels = [key.label for key in user.page.trace.canvas.chart.legend]
    assert labels[:3] == ["Search's own score ± SE", "On unseen rows ± SE", "1-SE line"]


@pytest.mark.parametrize(("id", "first_is_lowest"), [("forward", True), ("backward", False)])
def test_additions_start_at_the_bottom_and_removals_at_the_top(churn, id, first_is_lowest):
    churn.choose(id)
    canvas = churn.page.bars.canvas
    assert (canvas.bar_area(0).top() > canvas.bar_area(1).top()) == first_is_lowest
    (star,) = (bar for bar in canvas.chart.bars if bar.star)
    assert star.value == max(bar.value for bar in canvas.chart.bars)
    assert canvas.chart.axis.label.startswith("Search's own accuracy (%)")


def test_the_bars_follow_the_metric_and_accuracy_is_one_click_away(churn):
    churn.compute("forward", metric="Log-loss")
    assert "log-loss" in churn.page.bars.canvas.chart.axis.label
    churn.press("Accuracy", churn.page)
    assert "accuracy" in churn.page.bars.canvas.chart.axis.label
    assert churn.page.trace.canvas.chart.y.label == "Accuracy (%)"


def test_a_figure_is_retitled_and_everything_goes_to_a_folder_that_exists(churn, tmp_path, monkeypatch):
    leave_blank(monkeypatch, but=("steps",))
    churn.choose("forward")
    churn.menu(churn.window.export, "Figure", "Added")
    dialog = churn.dialog(FigureDialog)
    churn.type(dialog.title, "Figure 2")
    churn.select(dialog.format, "SVG")
    churn.press("Save…", dialog)
    churn.name_file(tmp_path / "mine")
    churn.settle()
    churn.export("Everything", tmp_path)
    assert ">Figure 2</text>" in (tmp_path / "mine.svg").read_text("utf-8") and (tmp_path / "report.pdf").exists()
    churn.export("Everything", tmp_path)
    assert "earlier export" in churn.dialog(QMessageBox).text()


def test_a_click_on_a_step_chooses_it_and_shows_its_runners_up(churn):
    churn.choose("forward")
    automatic = churn.run.selected_names
    click_bar(churn, 0)
    assert churn.run.selected_names == ["spend"] and churn.headline.startswith("1 of 4 features")
    assert churn.page.runners_up.text().startswith("Step 1 added spend") and "calls" in churn.page.runners_up.text()
    churn.menu(churn.answer.chosen, "Copy")
    assert QApplication.clipboard().text() == "spend"
    click_bar(churn, 3)
    assert len(churn.run.selected_names) == 4 and "by your pick" in churn.answer.figures.visible_text()
    churn.press("Automatic size")
    assert churn.run.selected_names == automatic


def test_the_cut_of_a_ranking_follows_a_drag_and_the_keys(churn):
    churn.choose("mutual_information")
    trace = churn.page.trace.canvas
    level = np.mean(trace.view.viewRange()[1])
    churn.drag(trace, [(1, level), (2, level), (3, level), (4, level)])
    churn.settle()
    assert len(churn.run.selected_names) == churn.page.bars.canvas.chart.cut == 4
    QTest.keyClick(churn.page.bars.canvas, Qt.Key.Key_Up)
    churn.settle()
    QTest.keyClick(trace, Qt.Key.Key_Left)
    assert len(churn.run.selected_names) == 2


def test_the_table_searches_and_sorts_and_a_row_shows_its_distribution(churn):
    churn.choose("correlation")
    page = churn.turn("Features")
    churn.settle()
    page.table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    assert [page.table.model().index(row, 1).data() for row in range(4)] == ["calls", "noise", "plan", "spend"]
    churn.type(page.table.search, "PLA")
    QTest.mouseClick(page.table.viewport(), LEFT, pos=page.table.visualRect(page.table.model().index(0, 1)).center())
    churn.settle()
    assert page.table.model().rowCount() == 1 and page.distribution.canvas.chart.title == "plan by class"
    churn.press("Correlations")
    churn.settle()
    assert len(page.heat_map.canvas.chart.names) == 4


def test_an_elimination_shows_its_last_survivor_and_lists_the_best_first(churn):
    churn.choose("svm_rfe")
    churn.workspace.pick(2)
    churn.settle()
    ranked = churn.run.data.names(churn.run.result.ranked)
    assert [bar.name for bar in churn.page.bars.canvas.chart.bars[::-1]] == ranked
    assert churn.run.selected_names == ranked[:2]
    assert churn.window.runs.items[churn.workspace.current].data(SCORE).startswith("2 picked")
    page = churn.turn("Features")
    churn.settle()
    assert page.table.frames.frame["Feature"][:4].tolist() == ranked


def test_a_criterion_has_a_page_of_its_own(churn):
    churn.choose("mrmr")
    canvas = churn.turn("Criterion").plot.canvas
    assert [key.label for key in canvas.chart.legend] == ["Relevance − redundancy", "Relevance", "Redundancy"]
    churn.click_plot(canvas, 4, np.mean(canvas.view.viewRange()[1]))
    assert len(churn.run.selected_names) == 4


def test_a_second_search_starts_afresh(churn):
    search = churn.window.methods.search
    for name, title in (("isomap", "Isomap"), ("lasso", "Lasso")):
        QTest.keyClicks(search, name + "\r")
        assert churn.workspace.method.title == title


def test_the_methods_to_compare_are_ticked_by_their_titles(churn):
    churn.workspace.propose(Compare(methods=("lasso", "forward floating=true")))
    ticks = churn.window.parameters.form.editors["methods"].widget
    assert [ticks.item(at).text() for at in range(3)] == [
        "Lasso",
        "Forward selection (floating)",
        "Find the best few",
    ]
    for at, methods in ((2, 3), (0, 2), (1, 1)):
        QTest.mouseClick(ticks.viewport(), LEFT, pos=ticks.visualItemRect(ticks.item(at)).topLeft() + QPoint(11, 11))
        assert len(churn.workspace.method.methods) == methods
    assert churn.workspace.method.methods == ("auto",)


def test_more_resamples_steady_the_stability_and_leave_the_score(churn):
    churn.choose("correlation")
    headline, page = churn.headline, churn.turn("Stability")
    assert page.more.text() == "More resamples (under a second)"
    churn.press("More resamples")
    churn.settle()
    assert "over 18 reruns" in page.verdict.text() and churn.headline == headline


def test_a_changed_form_says_so_and_a_kept_result_is_not_run_again(churn):
    churn.choose("forward")
    first = churn.workspace.current
    churn.fill(model="LDA")
    assert churn.answer.stale.isVisible()
    churn.start()
    churn.settle()
    assert churn.run.resolved.model == "lda" and not churn.answer.stale.isVisible()
    churn.fill(model="Auto")
    churn.start()
    assert churn.workspace.current is first and len(churn.workspace.entries) == 2


def test_a_feature_can_be_kept_out_from_a_list(churn):
    churn.choose("forward")
    churn.press("Advanced")
    churn.window.parameters.form.editors["exclude"].widget.actions()[0].trigger()
    dialog = churn.dialog(Dialog)
    names = dialog.findChild(FrameTable)
    QTest.mouseClick(names.viewport(), LEFT, pos=names.visualRect(names.model().index(0, 0)).center())
    churn.press("Choose", dialog)
    QTest.keyClick(churn.window.parameters.form.editors["exclude"].widget, Qt.Key.Key_Return)
    churn.settle()
    assert "with all 3 allowed" in churn.answer.figures.text()
    assert churn.run.nested.all_features == pytest.approx(churn.run.nested.curve.scores[-1])
    assert churn.run.method.exclude == ("spend",) and "spend" not in churn.run.selected_names


def test_a_method_that_cannot_run_says_why(user):
    user.open("sample:gaussian")
    user.choose("forward")
    assert "needs a target" in user.answer.figures.text() and not user.window.parameters.run.isEnabled()
    assert "needs a target" in user.window.methods.items[catalog.find("forward")].toolTip()


def test_a_long_run_shows_its_estimate_and_waits(churn, monkeypatch):
    monkeypatch.setattr(catalog.find("exhaustive"), "estimate", lambda self, data: 40.0)
    churn.choose("exhaustive")
    data = churn.workspace.source.data
    verifying = running.verifying_seconds(running.prepare(churn.workspace.method, data), data)
    assert churn.headline == f"Ready to run: 15 subsets, about 40 s, then {verifying / 60:.0f} min to verify"
    assert not churn.workspace.entries


def test_a_quick_search_that_is_long_to_verify_waits_too(churn, monkeypatch):
    monkeypatch.setattr(running, "verifying_seconds", lambda method, data: 12.0)
    churn.choose("forward")
    assert churn.headline.endswith("then 12 s to verify") and not churn.workspace.entries


def test_ticked_runs_are_compared(churn):
    for id in ("correlation", "svd"):
        churn.choose(id)
        churn.tick(churn.workspace.current)
    churn.press("Compare 2 ticked")
    churn.start()
    churn.settle()
    assert [contender.method for contender in churn.run.result.contenders] == ["correlation", "svd"]
    page = churn.turn("Ranks")
    churn.settle()
    assert page.table.model().index(0, 0).data() == "spend"
    table = churn.turn("Scores").table
    leader = table.model().index(0, 0).data()
    table.setCurrentIndex(table.model().index(0, 0))
    QTest.keyClick(table, Qt.Key.Key_Return)
    churn.settle()
    assert churn.run.method.title == leader


def test_the_automatic_method_is_a_button_above_the_list(churn):
    methods = churn.window.methods
    (first,) = methods.buttons.values()
    assert first.y() < methods.list.y() and catalog.find("auto") not in methods.items
    churn.press("Find the best few")
    churn.settle()
    assert churn.run.method.id() == "auto" and "spend" in churn.run.selected_names
