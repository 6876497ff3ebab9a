"""What the window says first, and whether it can be read."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from featurelens.presenting.charts.axes import bar_chart
from featurelens.presenting.charts.kinds import Bar
from featurelens.presenting.charts.selection import trace
from featurelens_gui.plots.bars import BarsCanvas
from tests.engine.test_prepare import study
from tests.gui.driver import LEFT
from tests.tables import customers, saved


@pytest.mark.parametrize("steps", [20, 24, 30, 35, 36])
def test_bars_scroll_before_their_labels_touch(home, qtbot, steps):
    canvas = BarsCanvas()
    qtbot.addWidget(canvas)
    canvas.resize(340, 430)
    canvas.set_chart(
        bar_chart(
            [Bar(f"band {at}", at, "accent", str(at)) for at in range(steps)], "Score", name="steps", title="Steps"
        )
    )
    assert canvas.bar_area(0).height() >= canvas.fontMetrics().height()


def climbing(steps, cut):
    bars = [Bar(f"band {at}", at + 1, "accent", str(at + 1), star=at == steps - 1) for at in range(steps)]
    return bar_chart(bars, "Score", name="steps", title="Steps", upward=True, cut=cut, landmarks=(0, cut - 1, cut))


def test_the_first_step_stays_in_sight_as_a_search_grows_and_the_rest_is_a_click_away(home, qtbot):
    canvas = BarsCanvas()
    qtbot.addWidget(canvas)
    canvas.resize(340, 390)
    canvas.show()

    def in_sight(position):
        return 0 <= round(canvas.bar_area(position).top()) < canvas.bar_area(position).bottom() < 360

    for steps, cut in [(3, 2), (24, 24), (30, 15), (30, 22), (200, 100)]:
        canvas.set_chart(climbing(steps, cut))
        assert in_sight(0) and in_sight(cut - 1) == (cut < 100)
        assert bool(canvas._notes()) == (steps > 24)
    assert [text for _, text, _ in canvas._notes()] == ["▲ 177 more · ★ 200 · the chosen list's line"]
    for _ in range(8):
        QTest.mouseClick(canvas, LEFT, pos=QPoint(150, 5))
    assert in_sight(199) and [text[:10] for _, text, _ in canvas._notes()] == ["▼ 177 more"]


def test_the_features_table_ends_between_two_columns(churn):
    churn.compute("forward", metric="Log-loss")
    table = churn.turn("Features").table
    for width in (1280, 1366, 1440):
        churn.frame.resize(width, 720)
        churn.settle()
        edge = table.viewport().width()
        assert table.columnAt(edge) == -1 or table.columnViewportPosition(table.columnAt(edge)) == edge


def test_a_single_warning_is_shown_whole(launch, tmp_path):
    user = launch(size=(1500, 870))
    user.open(saved(study(), tmp_path))
    warnings = user.window.dataset.warnings
    for width in range(240, 330, 3):
        user.window.sides[0].setFixedWidth(width)
        user.pause(0.02)
        size = warnings.size()
        warnings.resize(size.width(), 20)  # as before its first layout, when it needs a scroll bar
        user.pause(0.02)
        warnings.resize(size)
        user.pause(0.02)
        assert warnings.isVisible() and warnings.verticalScrollBar().maximum() == 0, width


def test_the_curve_of_unseen_rows_says_why_it_ends_early(churn):
    run = churn.compute("forward", k="3")
    assert not any("stopped" in key.label for key in trace(run).legend)
    first, *others = run.nested.selections
    shorter = replace(first, steps=first.steps[:3], chosen=2)
    legend = trace(replace(run, verification=replace(run.nested, selections=(shorter, *others)))).legend
    assert "On unseen rows ± SE (one fold stopped at 2)" in [key.label for key in legend]


def test_a_change_to_a_column_that_is_set_aside_is_told_last(user, tmp_path):
    frame = customers()
    user.open(saved(frame.assign(age=[f"{8 + row % 7} weeks" for row in range(len(frame))]), tmp_path))
    assert "weeks" in user.answer.figures.visible_text()
    user.workspace.set_roles(replace(user.workspace.source.roles, ignore=("age",)))
    user.settle()
    assert "weeks" not in user.answer.figures.visible_text() and any("weeks" in note for note in user.answer.note_texts)
