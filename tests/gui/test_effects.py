"""The Effects and Performance pages, and the user's own list."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from sklearn.metrics import confusion_matrix, recall_score

from featurelens.presenting.charts.kinds import Plot
from featurelens.runs.comparison import Compare
from featurelens_gui.own_list import OwnListDialog
from featurelens_gui.views.data import RowsPage


def shown(either):
    return either.currentWidget().canvas.chart


def test_each_chosen_feature_has_its_chart_and_they_follow_the_list(churn):
    churn.compute("lasso", k="3")
    page = churn.turn("Effects")
    churn.settle()
    assert [shown(card).title for card in page.small if card.isVisible()] == churn.run.selected_names
    churn.press("Odds ratios")
    churn.settle()
    assert "flattered by selection" in page.coefficients.canvas.chart.title
    churn.press("Without each")
    churn.settle()
    assert page.without.canvas.chart.bars[0].name == "spend"
    churn.press("Lasso path")
    churn.settle()
    QTest.keyClick(page.workings.currentWidget().canvas, Qt.Key.Key_Left)
    churn.settle()
    churn.press("Each feature")
    churn.settle()
    assert [shown(card).title for card in page.small if card.isVisible()] == churn.run.selected_names
    assert len(churn.run.selected_names) == 2


def test_drawing_one_effect_does_not_resize_the_others(churn):
    """They would all be painted again, at a cost that grows with each."""
    churn.compute("correlation", k="4")
    page = churn.turn("Effects")
    churn.settle()
    *others, last = [card for card in page.small if card.isVisible()]
    resized, chart = [], shown(last)
    for card in others:
        card.cards[Plot].canvas.view.sigResized.connect(resized.append)
    last.set_chart(None, "Drawing…")
    churn.settle()
    last.set_chart(chart)
    churn.settle()
    assert any(isinstance(shown(card), Plot) for card in others) and not resized


def test_dragging_the_threshold_changes_the_calls_and_the_worst_rows_open(churn):
    churn.compute("correlation", k="2")
    page = churn.turn("Performance")
    churn.settle()
    view, (predictions,) = page.view, page.view.sets
    assert view.metrics.tiles[0].values[0] in churn.headline
    churn.press("Confusion and threshold")
    churn.pause(0.05)
    churn.drag(view.separation.canvas, [(50, 0), (35, 0), (20, 0)])
    churn.settle()
    assert view.threshold == pytest.approx(0.2, abs=0.011)
    view.separation.canvas.picked.emit(25)
    churn.settle()
    members = predictions.actual == predictions.positive
    called = predictions.chances[predictions.positive] >= view.threshold
    assert view.rates.tiles[0].values == [f"{recall_score(members, called):.1%}"]
    expected = confusion_matrix(predictions.actual, np.where(called, predictions.positive, 1 - predictions.positive))
    tiles = {tile.name: tile.values for tile in view.metrics.tiles}
    assert list(tiles) == ["Accuracy at 25%", "Balanced accuracy at 25%", "Log-loss", "ROC AUC", "F1 at 25%"]
    assert tiles["Accuracy at 25%"] == [f"{np.mean(members == called):.1%}"]
    np.testing.assert_allclose(view.matrices[0].canvas.chart.counts * predictions.repeats, expected)

    churn.press("Reset")
    churn.settle()
    assert len(view.metrics.tiles) == len(predictions.scores) and view.metrics.tiles[0].name == "Accuracy"

    view.show_sets([predictions, predictions])
    churn.settle()
    assert view.rates.tiles[0].values == [predictions.label] * 2 and set(view.rates.colors) == {"ink"}

    churn.press("Worst rows")
    worst = set(page.worst.frames.frame["id"])
    churn.press("Open in the table")
    churn.settle()
    assert isinstance(churn.page, RowsPage)
    assert set(churn.page.table.frames.frame["id"].iloc[churn.page.table.frames.rows]) == worst


def test_a_list_is_edited_pasted_or_taken_from_a_consensus(churn):
    churn.compute("correlation", k="1")
    churn.menu(churn.answer.chosen, "Edit list")
    dialog = churn.dialog(OwnListDialog)
    assert dialog.names == ["spend"]
    churn.type(dialog.text, "Spend, noise, nosuch")
    assert "nosuch" in dialog.tally.text()
    dialog.table.selectRow(0)
    churn.press("Add or remove", dialog)
    churn.press("Run", dialog)
    churn.settle()
    assert churn.run.selected_names == ["noise"] and "scores too well" in churn.headline

    churn.workspace.propose(Compare(methods=("correlation k=2", "lasso k=2"), folds=2))
    churn.workspace.run()
    churn.settle()
    churn.press("Take the consensus…")
    churn.press("Run", churn.dialog(OwnListDialog))
    churn.settle()
    assert churn.run.method.id() == "chosen" and churn.run.selected_names == ["spend", "calls"]
