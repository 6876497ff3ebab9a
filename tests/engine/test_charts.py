from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.presenting.charts import features, projection, raster, selection, steps
from featurelens.presenting.charts.axes import bars_window, equalized, fitted_limits, round_ticks, tick_step, tick_text
from featurelens.presenting.charts.boxes import boxes
from featurelens.presenting.charts.clustered import clustered
from featurelens.presenting.charts.coloring import class_legend
from featurelens.presenting.charts.kinds import Axis, Line, Plot, Points
from featurelens.presenting.charts.palette import class_color
from featurelens.presenting.lookup import present
from featurelens.presenting.rounding import with_interval
from featurelens.presenting.tables import column_form, heading
from featurelens.runs import running
from featurelens.runs.predictions import Score
from featurelens.scoring.metrics import METRICS
from featurelens.writing.drawing import figure_of
from featurelens.writing.figure_size import FigureSize
from tests.tables import customers, saved, verified


def drawn(xy, colors, **parts):
    return raster.rasterize(
        Points(np.array(xy, float), np.array(colors, np.uint8), **parts), (0, 40), (0, 20), 40, 20, 1.0
    )


def test_a_point_is_a_round_dot_in_its_place():
    alpha = drawn([[10, 15]], [[255, 0, 0]])[..., 3] / 255
    rows, columns = np.indices(alpha.shape) + 0.5
    assert (np.average(columns, weights=alpha), np.average(rows, weights=alpha)) == pytest.approx((10, 5))
    assert alpha.sum() == pytest.approx(raster.OPACITY * np.pi * raster.dot_radius(1) ** 2, rel=0.03)


@pytest.mark.parametrize("rows", [4000, raster.CROWD + 2])
def test_no_class_hides_another_but_selected_points_come_to_the_front(rows):
    xy = np.random.default_rng(0).uniform(0, (40, 20), (rows, 2))
    colors = np.repeat([[255, 0, 0], [0, 0, 255]], rows // 2, axis=0)
    red, _, blue, _ = drawn(xy, colors).mean(axis=(0, 1))
    assert red == pytest.approx(blue, rel=0.25)
    red, _, blue, _ = drawn(xy, colors, selected=colors[:, 0] > 0).mean(axis=(0, 1))
    assert red > 10 * blue


def test_forty_classes_have_forty_colours():
    assert len({class_color(position) for position in range(40)}) == 40


@given(st.floats(1e-12, 1e12), st.integers(2, 12), st.integers(-20, 20))
def test_ticks_are_few_enough_and_read_as_their_values(span, most, multiple):
    step = tick_step(span, most)
    assert most / 2.51 <= span / step <= most * (1 + 1e-9)
    assert float(tick_text(multiple * step, step).replace(",", "")) == pytest.approx(multiple * step, rel=1e-9)


@given(st.floats(0.1, 10), st.floats(0.1, 10), st.floats(0.1, 10))
def test_equal_axes_hold_both_ranges_at_one_scale(width, height, aspect):
    x, y = equalized((0, width), (0, height), aspect)
    assert np.ptp(x) / np.ptp(y) == pytest.approx(aspect) and x[1] >= width - 1e-9 and y[1] >= height - 1e-9


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(3, 8))
def test_an_axis_has_at_least_two_ticks(low, span, most):
    assert len({text for _, text in round_ticks(low, low + span, most)}) >= 2


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    return open_source(saved(customers(), tmp_path_factory.mktemp("data")))


def test_steps_are_gains_in_the_searchs_own_metric(churn):
    run = verified(catalog.find("forward")(metric="log_loss"), churn)
    losses = np.array([step.scores["log_loss"].mean() for step in run.result.steps])
    chart = steps.step_bars(run)
    assert [bar.value - chart.base for bar in chart.bars] == pytest.approx(losses[0] - losses[1:])
    assert [bar.pieces[1].end - bar.pieces[1].start for bar in chart.bars] == pytest.approx(-np.diff(losses))
    assert [bar.star for bar in chart.bars].index(True) == losses[1:].argmin()
    assert all(float(text) == pytest.approx(-place) for place, text in chart.axis.ticks)
    low, high = fitted_limits(selection.trace(run))[1]
    assert low < losses.min() and losses.max() < high


def test_steps_start_from_no_features_where_the_search_never_scored_that(churn):
    run = running.execute(catalog.find("forward")(metric="log_loss", include=("plan",)), churn, Progress())
    y = churn.data.labels
    assert -steps.step_bars(run).base == pytest.approx(log_loss(y, np.full(len(y), y.mean())))


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([0.5, 0.12345, np.nan, 3e-9], ["0.5000", "0.1235", "", "3.0e-09"]),
        ([31200.4, -12.6], ["31,200", "-13"]),
        ([1.5, 2.0], ["1.5", "2.0"]),
        ([2.5e-4, 1.1e-4], ["2.5e-04", "1.1e-04"]),
    ],
)
def test_a_columns_decimals_are_even_and_hide_no_value(values, texts):
    assert list(map(column_form(pd.Series(values)), values)) == texts


def test_probabilities_have_no_exponent():
    values = [0.99361, 1.7e-7]
    assert list(map(column_form(pd.Series(values, name=heading("p_yes"))), values)) == ["0.9936", "0.0000"]


@pytest.mark.parametrize(
    ("metric", "score", "text"),
    [
        ("r2", (0.8424, 0.7721, 0.891), "0.84 (0.77 to 0.89)"),
        ("r2", (-0.0037, -1.21, 0.3), "0.00 (-1.21 to 0.30)"),
        ("log_loss", (0.1933, 0.1783, 0.211), "0.193 (0.178 to 0.211)"),
        ("log_loss", (0.0031, 0.001, 0.25), "0.0031 (0.0010 to 0.2500)"),
        ("roc_auc", (0.9962, 0.887, 0.9999), "0.996 (0.887 to 1.000)"),
        ("roc_auc", (1.0, 0.887, 1.0), "1.00 (0.89 to 1.00)"),
        ("rmse", (31234.5, 27000.2, 36000.9), "31,234 (27,000 to 36,001)"),
        ("rmse", (3.1e-7, 2e-7, 4e-7), "3.1e-07 (2e-07 to 4e-07)"),
        ("accuracy", (0.9304, 0.725, 0.985), "93.0% (72.5% to 98.5%)"),
    ],
)
def test_a_score_has_the_digits_that_its_interval_bears_out(metric, score, text):
    assert with_interval(METRICS[metric], Score(*score)) == text


@pytest.mark.parametrize("values", [(0.99912, 0.99917), (1990, 2024), (-3e5, 1.6e6), (0, 1e-8), (-0.02, 0.03)])
def test_a_files_axes_have_distinct_ticks_in_full_that_do_not_collide(values):
    line = Line(np.array(values), np.array(values), "accent")
    plot = Plot(name="line", title="Line", x=Axis("x"), y=Axis("y"), layers=(line,))
    with figure_of(plot, FigureSize(width=7, height=5)) as figure:
        figure.draw_without_rendering()
        for axis in (figure.axes[0].xaxis, figure.axes[0].yaxis):
            labels = axis.get_ticklabels()
            written = [float(label.get_text().replace(",", "").replace("−", "-")) for label in labels]
            assert len(written) > 1 and written == pytest.approx(axis.get_ticklocs(), rel=1e-9, abs=1e-15)
            assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in pairwise(labels))


@pytest.mark.parametrize(
    "label", ["s{}", "WM {}", "A long start that all of them share, type {:02}", "{} " + "name " * 9]
)
def test_a_legend_of_forty_classes_stays_inside_its_figure(label):
    legend = class_legend(tuple(label.format(number) for number in range(40)))
    plot = Plot(name="map", title="Map", x=Axis("x"), y=Axis("y"), layers=(), legend=legend)
    with figure_of(plot, FigureSize.fitting(plot, 150)) as figure:
        box = figure.legends[0].get_window_extent()
        assert 0 <= box.x0 < box.x1 <= figure.bbox.width
        assert len({text.get_text() for text in figure.legends[0].texts}) == 40


def test_a_logged_target_is_drawn_in_its_own_unit_and_a_histogram_within_its_values(tmp_path):
    frame = customers(200).assign(price=np.arange(200.0) ** 2 + 1)
    data = open_source(saved(frame, tmp_path), roles=Roles(target="price", log_target=True)).data
    (dots,) = features.distribution(data, data.features.index("spend")).layers
    assert dots.xy[:, 1] == pytest.approx(frame["price"])
    data = open_source(saved(frame, tmp_path), roles=Roles(target="churn")).data
    assert min(line.x.min() for line in features.distribution(data, data.features.index("price")).layers) >= 1


def test_a_histogram_has_each_class_s_own_rows_and_counts_those_that_it_leaves_out(tmp_path):
    random = np.random.default_rng(0)
    calls = np.r_[random.integers(0, 400, 599), 10**6, random.integers(63, 900, 200)].astype(float)
    calls[:100] = calls[-20:] = np.nan
    frame = pd.DataFrame({"call": calls, "age": random.normal(size=800), "y": ["no"] * 600 + ["yes"] * 200})
    data = open_source(saved(frame, tmp_path), roles=Roles(target="y")).data
    plot = features.distribution(data, 0)
    for line, (_, rows) in zip(plot.layers, frame.groupby("y")["call"], strict=True):
        near = rows[rows < 10**6]
        assert (line.x.min(), line.x.max()) == (near.min(), near.max())
        assert line.y[1:-1:2] == pytest.approx(100 * np.histogram(near, line.x[::2])[0] / len(rows))
    labels = [key.label for key in plot.legend]
    assert labels == ["no (500 of 600)", "yes (180 of 200)", "Not shown: 120 missing", "Off the axis: 1 row"]
    assert [key.label for key in features.heat_map(data, (0, 1)).legend] == ["call: only 680 rows"]
    with figure_of(plot, FigureSize.fitting(plot)) as figure:
        assert [text.get_text() for text in figure.legends[0].texts] == labels


def test_a_rare_class_far_from_the_rest_is_drawn_and_close_values_get_their_own_ticks(tmp_path):
    amounts = np.random.default_rng(0).normal(size=10_000) + np.repeat([0, 100], [9970, 30])
    frame = pd.DataFrame({"amount": amounts, "index": [5099.1, 5099.4] * 5000, "y": np.where(amounts > 50, "b", "a")})
    data = open_source(saved(frame, tmp_path), roles=Roles(target="y", keep=("amount", "index"))).data
    assert [line.y.sum() / 2 for line in features.distribution(data, 0).layers] == pytest.approx([100, 100])
    assert [text.replace(",", "") for _, text in features.distribution(data, 1).x.ticks] == ["5099.1", "5099.4"]


def test_boxes_and_the_heat_map_own_up_to_missing_values(tmp_path):
    frame = customers(900)
    frame.loc[60:, "spend"] = np.nan
    source = open_source(saved(frame.assign(noise=np.sin(np.arange(900))), tmp_path), roles=Roles(target="churn"))
    spend, noise = (source.data.features.index(name) for name in ("spend", "noise"))
    chart = boxes(source.data, [spend])
    assert "points" not in chart.title and chart.legend[-1].label == "spend: 840 missing"
    assert "up to 200 points" in boxes(source.data, [spend, noise]).title
    assert clustered(source, source.data, [spend, noise], "Two").legend[-1].label == "Missing"


@given(st.integers(1, 300), st.lists(st.integers(-1, 300), max_size=5), st.integers(1, 60))
def test_a_window_of_bars_holds_the_first_landmark_and_all_where_they_fit(bars, landmarks, most):
    first, end = bars_window(bars, landmarks, most)
    real = [at for at in landmarks if 0 <= at < bars]
    assert first >= 0 and end <= bars and end - first == min(bars, most)
    needed = real if real and max(real) - min(real) < most else real[:1]
    assert all(first <= at < end for at in needed)


def test_the_score_after_a_loss_does_not_stand_at_the_score_before_it(churn):
    chart = steps.step_bars(running.execute(catalog.find("backward")(), churn, Progress()))
    assert chart.landmarks[0] == max(at for at, bar in enumerate(chart.bars) if bar.pieces)
    with figure_of(chart, FigureSize.fitting(chart)) as figure:
        figure.draw_without_rendering()
        (axes,) = figure.axes
        assert axes.texts and all(text.get_window_extent().x0 > axes.bbox.x1 for text in axes.texts)


def test_tables_name_a_score_once_and_bring_p_and_q_forward(churn):
    def headings(id, **settings):
        return list(present(running.execute(catalog.find(id)(**settings), churn, Progress())).readable_table())

    assert headings("correlation")[:5] == ["Rank", "Feature", "Score", "p", "q"]
    path = headings("forward", metric="log_loss")
    assert path == ["Size", "Feature", "Search's log-loss", "SE", "Search's accuracy (%)", "Move", "Step"]


def test_every_category_has_a_bar_and_a_few_rows_are_dots(tmp_path):
    frame = customers(200).assign(town=[f"town {row % 25}" for row in range(200)])
    data = open_source(saved(frame, tmp_path), roles=Roles(target="churn")).data
    bars = features.distribution(data, data.features.index("town")).bars
    counts = {bar.name: [piece.end - piece.start for piece in bar.pieces] for bar in bars}
    assert counts == {town: rows.value_counts().sort_index().tolist() for town, rows in frame.groupby("town")["churn"]}
    (dots,) = features.distribution(data.with_rows(np.arange(14)), data.features.index("spend")).layers
    assert dots.xy[:, 0] == pytest.approx(frame["spend"][:14])


def test_small_loadings_can_be_told_apart(churn):
    result = running.execute(catalog.find("pca")(), churn, Progress()).result
    bars = projection.loading_bars(replace(result, loadings=result.loadings / 100), 0).bars
    assert [float(bar.text) for bar in bars[:2]] == pytest.approx([bar.value for bar in bars[:2]], rel=0.01)
