"""What the window says first, and whether it can be read."""

from dataclasses import replace

import pytest

from featurelens.presenting.charts.axes import bar_chart
from featurelens.presenting.charts.kinds import Bar
from featurelens.presenting.charts.selection import trace
from featurelens_gui.plots.bars import BarsCanvas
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


def test_the_curve_of_unseen_rows_says_why_it_ends_early(churn):
    run = churn.compute("forward", k="3")
    assert not any("stopped" in key.label for key in trace(run).legend)
    first, *others = run.nested.selections
    shorter = replace(first, steps=first.steps[:3], chosen=2)
    legend = trace(replace(run, verification=replace(run.nested, selections=(shorter, *others)))).legend
    assert "On unseen rows ± SE (a rerun stopped at 2)" in [key.label for key in legend]


def test_a_change_to_a_column_that_is_set_aside_is_told_last(user, tmp_path):
    frame = customers()
    user.open(saved(frame.assign(age=[f"{8 + row % 7} weeks" for row in range(len(frame))]), tmp_path))
    assert "weeks" in user.answer.figures.visible_text()
    user.workspace.set_roles(replace(user.workspace.source.roles, ignore=("age",)))
    user.settle()
    assert "weeks" not in user.answer.figures.visible_text() and any("weeks" in note for note in user.answer.note_texts)
