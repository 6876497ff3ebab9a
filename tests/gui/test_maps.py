from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.spatial.distance import cdist

from featurelens.presenting.charts.kinds import Arrows, Points
from featurelens.runs.running import space
from featurelens_gui.dialogs import Dialog
from featurelens_gui.plots.plot import RING_SHARE, enclosed
from tests.gui.driver import LEFT, NO_KEYS, entry_of
from tests.tables import image_folder


def lasso_right_half(user, canvas):
    (_, right), (bottom, top) = np.array(canvas.view.viewRange()) * 0.99
    user.drag(canvas, [(0, bottom), (0, bottom / 2), (0, bottom), (right, bottom), (right, top), (0, top)])
    user.settle()


def drag(widget, places, keys=NO_KEYS):
    QTest.mousePress(widget, LEFT, keys, places[0])
    for place in places[1:]:
        QTest.mouseMove(widget, place)
    QTest.mouseRelease(widget, LEFT, keys, places[-1])


@given(st.integers(0, 999), st.integers(3, 9))
def test_the_lasso_holds_the_points_that_matplotlib_finds_inside(seed, corners):
    random = np.random.default_rng(seed)
    angles = np.sort(random.uniform(0, 2 * np.pi, corners))
    outline = random.uniform(0.2, 2, (corners, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    points = random.normal(size=(200, 2))
    np.testing.assert_array_equal(enclosed(points, outline), Path(outline).contains_points(points))


def test_the_lasso_is_shared_by_maps_and_the_table_and_can_be_explained(churn):
    churn.choose("pca")
    churn.click(churn.page.controls.lasso)
    lasso_right_half(churn, churn.page.pane.card.canvas)
    lasso, x = churn.workspace.lasso, churn.run.result.coordinates[:, 0]
    assert lasso[x > 0.1].all() and not lasso[x < -0.1].any()
    churn.press("What sets these apart?")
    churn.settle()
    strongest = churn.run.result.columns[np.abs(churn.run.result.loadings[0]).argmax()]
    chart = churn.page.apart.canvas.chart
    assert chart.title.startswith("Exploratory") and strongest in [bar.name for bar in chart.bars[:2]]
    churn.choose("kernel_pca")
    assert churn.page.pane.card.canvas.chart.layers[0].selected is lasso
    assert churn.turn("Table").table.model().rowCount() == lasso.sum()


def test_the_keyboard_selects_the_points_under_a_ring(churn):
    xy = churn.compute("pca").result.coordinates[:, :2]
    canvas = churn.page.pane.card.canvas
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Minus, Qt.Key.Key_Minus, Qt.Key.Key_Left, Qt.Key.Key_Space):
        QTest.keyClick(canvas, key)
    area, selected = canvas.view.viewRect(), churn.workspace.lasso
    distances = np.hypot(*(xy - area.center().toTuple()).T) / (RING_SHARE * min(area.width(), area.height()))
    assert 1 < selected.sum() < len(xy) and distances[selected].max() <= 1 and distances[~selected].min() > 0.99
    QTest.keyClick(canvas, Qt.Key.Key_Right)
    assert churn.workspace.lasso is selected


def test_the_ticks_follow_a_zoom(churn):
    churn.choose("pca")
    canvas = churn.page.pane.card.canvas
    under_the_plot = canvas.rect().adjusted(0, canvas.height() - 32, 0, 0)
    before = canvas.grab(under_the_plot).toImage()
    QTest.keyClick(canvas, Qt.Key.Key_Right)
    assert canvas.grab(under_the_plot).toImage() != before


def test_a_click_marks_true_neighbours_and_shows_p_against_q(churn):
    churn.compute("tsne", iterations="100")
    page = churn.page
    QTest.keyClick(page.player.slider, Qt.Key.Key_End)
    churn.click_plot(page.pane.card.canvas, *churn.run.result.coordinates[7])
    churn.settle()
    row, *neighbors = page.pane.look.neighbors
    assert neighbors == np.argsort(cdist(space(churn.run)[[row]], space(churn.run))[0])[1:11].tolist()
    assert page.affinities.isVisible() and page.affinities.canvas.chart.title == f"P against Q for row C{row:04}"


def test_the_player_plays_pauses_steps_scrubs_and_continues(churn):
    churn.compute("tsne", iterations="100")
    player, canvas, frames = churn.page.player, churn.page.pane.card.canvas, churn.run.result.history.frames
    QTest.keyClick(player.slider, Qt.Key.Key_End)
    QTest.keyClick(player.slider, Qt.Key.Key_Home)
    churn.press("Step forward")
    churn.press("Step forward")
    churn.press("Step back")
    np.testing.assert_array_equal(canvas.chart.layers[0].xy, frames[1])
    assert canvas.chart.title == "t-SNE, iteration 1: early exaggeration"
    churn.press("Play or pause")
    churn.wait(lambda: player.frame is None or player.frame > 2)
    churn.press("Play or pause")
    assert not player.playing
    assert churn.page.further.text() == "More iterations (under a second)"
    churn.press("More iterations")
    churn.settle()
    assert churn.run.result.history.iterations[-1] == churn.run.method.iterations > 100 and churn.run.verified
    assert len(churn.workspace.entries) == 1


def test_colour_axes_biplot_and_zoom_reach_the_exported_chart(churn):
    churn.choose("pca")
    page, canvas = churn.page, churn.page.pane.card.canvas
    assert [key.label for key in canvas.shown().legend] == ["left", "stayed"]
    churn.select(page.controls.color, "spend")
    assert canvas.shown().ramp.label == "spend"
    churn.select(page.controls.color, "Distortion (neighbours lost)")
    churn.type(page.axes[1], "3")
    churn.click(page.biplot)
    whole = canvas.shown()
    np.testing.assert_array_equal(whole.layers[0].xy, churn.run.result.coordinates[:, [0, 2]])
    assert whole.ramp.label.startswith("Neighbours lost") and isinstance(whole.layers[1], Arrows)
    for _ in range(6):
        QTest.keyClick(canvas, Qt.Key.Key_Plus)
    assert np.ptp(canvas.shown().y.limits) < np.ptp(whole.y.limits)
    churn.press("Show the whole map")
    assert canvas.shown().y.limits == whole.y.limits


def test_two_columns_get_their_principal_axes(user):
    user.open("sample:gaussian")
    user.choose("pca")
    assert user.page.plot.canvas.chart.layers[1].names == ("First axis", "Second axis")


def test_any_images_are_rebuilt_as_the_slider_moves(user, tmp_path):
    user.open(image_folder(tmp_path / "images"))
    user.choose("pca")
    assert user.page.title == "Eigenfaces" and user.page.gallery.canvas.chart.captions[0] == "Mean"
    page = user.turn("Reconstruction")
    QTest.mouseClick(page.images.viewport(), LEFT, pos=page.images.visualRect(page.images.model().index(0, 2)).center())
    errors = []
    for key in (Qt.Key.Key_Home, Qt.Key.Key_PageUp, Qt.Key.Key_End):
        QTest.keyClick(page.slider, key)
        user.settle()
        name, error = page.gallery.canvas.chart.captions
        errors.append(float(error.split()[-1]))
    assert name == "s1/2.png" and errors[0] > errors[1] > errors[2] == 0
    strip = page.strip.canvas.chart
    misses = [np.abs(image.astype(int) - strip.images[-1]).mean() for image in strip.images]
    assert strip.title.startswith(name) and strip.captions[:2] == ("Mean", "k = 1")
    assert misses[0] > misses[len(misses) // 2] > misses[-2] == 0


def test_maps_side_by_side_export_as_one_figure_and_each_under_its_own_name(churn, tmp_path):
    for id in ("pca", "isomap"):
        churn.choose(id)
        churn.tick(churn.workspace.current)
    assert churn.window.runs.compare.text() == "Compare methods"
    churn.press("Side by side")
    churn.settle()
    churn.menu(churn.window.export, "Figure", "Maps")
    dialog = churn.dialog(Dialog)
    churn.select(dialog.format, "SVG")
    churn.press("Save…", dialog)
    churn.name_file(tmp_path / "maps.svg")
    churn.settle()
    assert all(text in (tmp_path / "maps.svg").read_text() for text in ("PCA: ", "Isomap: ", "churn.csv"))
    (isomap,) = (action.menu() for action in churn.window.export.menu().actions() if action.text() == "Isomap")
    entry_of(entry_of(isomap, "Repeat it").menu(), "Copy as command").trigger()
    assert QApplication.clipboard().text().startswith("featurelens run isomap")


def test_a_click_on_a_slider_goes_there(churn):
    churn.compute("tsne", iterations="300")
    slider = churn.page.player.slider
    QTest.mouseClick(slider, LEFT, pos=slider.rect().center())
    assert abs(churn.page.player.frame - 150) <= 2


def test_the_roll_turns_beside_its_map_and_shares_the_selection_and_the_geodesic(user):
    user.open("sample:swiss_roll")
    user.compute("isomap")
    page, canvas, flat = user.page, user.page.space.card.canvas, user.page.pane.card.canvas
    assert canvas.isVisible() and canvas.chart.labels == ("x", "y", "z")
    first, centre = canvas.camera, canvas.rect().center()
    drag(canvas, [centre, centre + QPoint(40, 0)])
    QTest.keyClick(canvas, Qt.Key.Key_Down)
    assert (canvas.shown().camera.turn, canvas.shown().camera.tilt) == (first.turn - 20, first.tilt + 6)

    corners = [(1, 1), (centre.x(), 1), (centre.x(), canvas.height()), (1, canvas.height())]
    drag(canvas, [QPoint(*corner) for corner in corners], Qt.KeyboardModifier.ShiftModifier)
    user.settle()
    np.testing.assert_array_equal(flat.chart.layers[0].selected, canvas.seen()[:, 0] < centre.x())
    assert canvas.chart.look.selected is user.workspace.lasso

    user.press("Show the neighbour graph")
    user.settle()
    xy = user.run.result.coordinates
    for end in (xy[:, 0].argmin(), xy[:, 0].argmax()):
        user.click_plot(flat, *xy[end])
        user.settle()
    route, edges = page.pane.look.route, set(map(frozenset, page.pane.look.edges.tolist()))
    assert all(frozenset(step) in edges for step in pairwise(route.rows.tolist()))
    assert route.length == pytest.approx(np.ptp(xy[:, 0]), rel=0.1) and route.length > 3 * route.straight
    assert canvas.chart.look.route is route


def test_lassoed_rows_are_named_coloured_exported_and_predicted(churn, tmp_path):
    churn.choose("pca")
    page, entry = churn.page, churn.workspace.current
    churn.click(page.controls.lasso)
    lasso_right_half(churn, page.pane.card.canvas)
    lasso = churn.workspace.lasso
    churn.press("What sets these apart?")
    churn.settle()
    bars = page.apart.canvas
    QTest.mouseClick(bars, LEFT, pos=bars.bar_area(0).center().toPoint())
    assert page.controls.color.currentText() == bars.chart.bars[0].name
    assert page.pane.card.canvas.chart.layers[0].selected is None
    churn.export("Data", tmp_path / "apart.csv", "What sets the selection apart")
    assert pd.read_csv(tmp_path / "apart.csv")["feature"][0] == bars.chart.bars[0].name

    churn.type(page.lassoed.name, "big spenders")
    churn.press("Name")
    churn.settle()
    assert churn.workspace.current is entry and churn.workspace.lasso is None
    assert [key.label for key in page.pane.card.canvas.chart.legend] == ["big spenders", "Unnamed"]
    churn.export("Data", tmp_path / "groups.csv", "Named groups")
    np.testing.assert_array_equal(pd.read_csv(tmp_path / "groups.csv")["Named group"] == "big spenders", lasso)
    churn.select(churn.window.dataset.target, "Named group")
    churn.settle()
    data = churn.workspace.source.data
    np.testing.assert_array_equal(data.y == data.classes.index("big spenders"), lasso)


def test_a_click_on_the_volcano_puts_its_feature_first_among_the_boxes(user):
    user.open("sample:breast_cancer")
    user.compute("correlation")
    page = user.turn("Figures")
    user.settle()
    assert page.heat_map.isVisible() and set(page.heat_map.canvas.chart.features) == set(user.run.selected_names)
    user.press("Volcano and box plots")
    user.settle()
    points = next(layer for layer in page.volcano.canvas.chart.layers if isinstance(layer, Points))
    farthest = points.xy[:, 0].argmin()
    user.click_plot(page.volcano.canvas, *points.xy[farthest])
    user.settle()
    assert page.boxes.canvas.chart.panels[0].feature == user.run.data.features[farthest]
