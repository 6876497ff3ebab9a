"""The heat map, volcano, box plots, annotations of components, 3-D view and named groups, without a window."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.cbook import boxplot_stats
from matplotlib.path import Path
from PIL import Image
from scipy import stats
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import pdist

from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.dataset import Dataset
from featurelens.data.reading import assign, open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.presenting import named_groups
from featurelens.presenting.annotations import Annotation
from featurelens.presenting.charts import space, volcano
from featurelens.presenting.charts.boxes import spread_of
from featurelens.presenting.charts.clustered import tree
from featurelens.presenting.charts.coloring import by_column, shape_columns, shapes_by
from featurelens.presenting.charts.following import explained_by
from featurelens.presenting.charts.kinds import Points
from featurelens.presenting.charts.maps import Look, Placed, map_plot
from featurelens.presenting.charts.overlays import Names
from featurelens.presenting.charts.raster import rasterize_dots
from featurelens.presenting.charts.shapes import OUTLINES, SHAPES
from featurelens.presenting.charts.sketch import LINE, Dots, Frame, Words, width_of
from featurelens.presenting.charts.study import Study
from featurelens.presenting.lookup import present
from featurelens.runs.running import execute
from featurelens.writing import project
from featurelens.writing.drawing import render
from featurelens.writing.figure_size import FigureSize

SEEDS = st.integers(0, 999)


def run(id, source, **settings):
    return execute(catalog.find(id)(**settings), source, Progress())


@pytest.fixture(scope="module")
def mice(tmp_path_factory):
    """Counts of uneven depth. Ten genes are 8 times as high in treated mice, and a batch shifts a hundred others."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("mice")
    names, treated, batch = [f"m{at}" for at in range(24)], np.arange(24) % 2, np.arange(24) // 8
    means = np.exp(random.normal(4, 1.5, (1200, 1))) * random.uniform(0.5, 2, 24)
    means[:10] = 200 * means.mean(axis=0) / means.mean() * 8.0**treated
    means[10:110] *= 3.0 ** (batch * random.choice([-1, 1], (100, 1)))
    genes = pd.Index([f"$g_{at}$" for at in range(1200)], name="gene")
    pd.DataFrame(random.poisson(means), genes, names).to_csv(folder / "counts.csv")
    sheet = {"sample": names, "diet": np.array(["control", "treated"])[treated], "batch": np.array(list("abc"))[batch]}
    pd.DataFrame(sheet).to_csv(folder / "sheet.csv", index=False)
    labelled = Format(transpose=True, labels=str(folder / "sheet.csv"))
    return open_source(folder / "counts.csv", labelled, Roles(target="diet"))


def two_classes(X, **parts):
    names = tuple(f"f{at}" for at in range(X.shape[1]))
    return Dataset(X=X, features=names, y=np.arange(len(X)) % 2.0, classes=("a", "b"), **parts)


def test_the_volcano_of_counts_has_the_planted_fold_change_and_students_p(mice):
    study = Study(run("correlation", mice))
    found, X, y = study.differences, mice.data.X, mice.data.y
    assert found.measure == volcano.FOLD and found.change[:10] == pytest.approx(3, abs=0.2)
    assert found.p[:10] == pytest.approx(stats.ttest_ind(X[y == 1, :10], X[y == 0, :10]).pvalue, rel=1e-5)
    assert found.q == pytest.approx(stats.false_discovery_control(found.p))
    assert set(found.table(mice.data)["feature"][:10]) == set(mice.data.features[:10])
    assert study.volcano().legend[1].label.startswith("Higher in treated (1")


@pytest.mark.parametrize(
    ("centre", "spread", "features", "measure"),
    [
        (500, 50, 8, volcano.FOLD),
        (0, 1, 8, volcano.STANDARDISED),
        (8, 1, 200, volcano.DIFFERENCE),
        (200, 200, 200, volcano.FOLD),
    ],
)
def test_a_ratio_is_taken_only_of_amounts(centre, spread, features, measure):
    X = np.random.default_rng(0).normal(centre, spread, (30, features))
    X[3, 0] = np.nan
    found = volcano.differences(two_classes(X), logged=False)
    a, b = np.nanmean(X[::2], axis=0), np.nanmean(X[1::2], axis=0)
    expected = {volcano.DIFFERENCE: b - a, volcano.STANDARDISED: (b - a) / np.nanstd(X, axis=0, ddof=1)}
    if measure == volcano.FOLD:
        expected[measure] = np.log2(np.maximum(b, found.floor) / np.maximum(a, found.floor))
    assert found.measure == measure and found.change == pytest.approx(expected[measure])


def test_repeated_rows_of_a_subject_add_no_evidence():
    X = np.random.default_rng(0).normal(size=(10, 6))
    once = volcano.differences(two_classes(X), logged=False)
    repeated = volcano.differences(two_classes(np.tile(X, (20, 1)), groups=np.arange(200) % 10), logged=False)
    assert repeated.p == pytest.approx(once.p)


@given(SEEDS, st.integers(1, 400))
def test_boxes_are_matplotlibs(seed, rows):
    values = np.random.default_rng(seed).standard_t(2, rows).round(1)
    (expected,), found = boxplot_stats(values), spread_of(0, values)
    assert found[2:7] == pytest.approx([expected[name] for name in ("whislo", "q1", "med", "q3", "whishi")])
    assert (found.points.min(), found.points.max()) == (values.min(), values.max())


@given(SEEDS, st.integers(2, 12))
def test_trees_are_scipys(seed, leaves):
    points = np.random.default_rng(seed).normal(size=(leaves, 3))
    found, expected = tree(points), dendrogram(linkage(points, "ward"), no_plot=True)
    assert found.order.tolist() == expected["leaves"]
    tops = np.stack([np.array(expected["icoord"]) / (10 * leaves), expected["dcoord"] / np.max(expected["dcoord"])], 2)
    np.testing.assert_allclose(found.branches[1::3], tops[np.argsort(tops[:, 1, 1]), 1:3])


def test_the_heat_map_keeps_each_value_with_its_sample_feature_and_annotations(mice):
    chart = Study(run("correlation", mice, k=10)).heat_map()
    rows, features = [list(mice.ids).index(name) for name in chart.samples], mice.data.positions(chart.features)
    np.testing.assert_array_equal(chart.values, mice.data.X[rows][:, features].T)
    np.testing.assert_allclose(chart.scores, stats.zscore(chart.values, axis=1))
    diet, batch = chart.bars
    assert np.count_nonzero(np.diff(diet.values)) == 1
    assert [batch.text(at) for at in range(24)] == mice.values("batch")[rows].tolist()
    assert len({key.color for key in chart.legend}) == 5


@given(SEEDS)
def test_what_annotations_explain_is_the_analysis_of_variance(seed):
    random = np.random.default_rng(seed)
    codes, amounts = np.arange(20) % 3.0, random.normal(size=20)
    component = random.normal(size=20) + codes + amounts
    codes[0] = np.nan
    test = stats.f_oneway(*(component[codes == level] for level in range(3)))
    adjusted = max(1 - 18 / (2 * test.statistic + 16), 0)
    found = explained_by(Annotation("batch", codes, tuple("abc")), component[:, None])
    assert found[:, 0] == pytest.approx([adjusted, test.pvalue])
    line = stats.linregress(amounts, component)
    found = explained_by(Annotation("age", amounts), component[:, None])
    assert found[:, 0] == pytest.approx([max(1 - (1 - line.rvalue**2) * 19 / 18, 0), line.pvalue])


def test_components_follow_the_batch_and_then_the_diet(mice):
    chart = present(run("pca", mice)).following()
    assert chart.names == ("diet", "batch", "Library size")
    assert chart.names[chart.explained[:, 0].argmax()] == "batch"
    assert chart.explained[chart.names.index("diet"), 1:].max() > 0.8 > chart.explained[chart.names.index("diet"), 0]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_fills_its_outline(shape):
    points = Points(np.full((1, 2), 40.0), np.zeros((1, 3), np.uint8), shapes=np.array([SHAPES.index(shape)], np.uint8))
    drawn = rasterize_dots(Dots(points, 20), 80, 80, 1)[..., 3] > 108
    down, across = np.indices(drawn.shape).reshape(2, -1) + 0.5
    inside = Path(20 * OUTLINES[shape]).contains_points(np.column_stack([across - 40, 40 - down]))
    assert np.count_nonzero(drawn.ravel() != inside) < 0.03 * inside.sum()


@given(SEEDS)
def test_names_stay_in_view_and_apart(seed):
    xy = np.random.default_rng(seed).uniform(size=(40, 2))
    words = Names(xy, [f"sample {at}" for at in range(40)]).marks(Frame((0, 1), (0, 1), 400, 300))
    spans = [(each.x - (each.side == "right") * width_of(each.text), width_of(each.text), each.y) for each in words]
    assert len(words) > 20 and all(-1e-6 <= left <= 400 - width + 1e-6 for left, width, _ in spans)
    for at, (left, width, y) in enumerate(spans):
        assert not any(left < a + b and a < left + width and abs(y - c) < LINE - 1e-6 for a, b, c in spans[:at])


@given(st.floats(0, 360), st.floats(-90, 90))
def test_turning_neither_distorts_nor_mirrors(turn, tilt):
    rotation, xyz = space.Camera(turn, tilt).rotation(), np.random.default_rng(0).normal(size=(5, 3))
    assert pdist(xyz @ rotation) == pytest.approx(pdist(xyz), rel=1e-5)
    assert np.linalg.det(rotation * (1, -1, 1)) == pytest.approx(1, rel=1e-5)  # with y up, as on paper


def test_nearer_points_cover_farther_ones_and_gaps_are_not_drawn(tmp_path):
    xyz = np.random.default_rng(0).normal(size=(40, 3))
    xyz[0, 1] = np.nan
    pd.DataFrame(xyz, columns=list("xyz")).to_csv(tmp_path / "solid.csv", index=False)
    (chart,) = (
        each for each in present(run("pca", open_source(tmp_path / "solid.csv"))).charts() if each.name == "space"
    )
    (dots,) = (mark for mark in replace(chart, camera=space.Camera(0, 0)).marks(300, 300) if isinstance(mark, Dots))
    assert chart.labels == ("x", "y", "z") and np.isnan(dots.points.xy[0]).all()
    assert np.diff(xyz[dots.order[dots.order > 0], 1]).max() < 0.05
    assert np.corrcoef(dots.points.xy[1:].T, xyz[1:].T)[[0, 1], [2, 4]] == pytest.approx([1, -1])


def test_every_figure_exports_with_its_words_as_text(mice):
    selection, pca = present(run("correlation", mice, k=4)), run("pca", mice)
    assert shape_columns(mice) == ["diet", "batch"]
    look = Look(names=True, shaping=shapes_by(mice, "batch"), placed=Placed("new.csv", pca.result.coordinates[:3] * 2))
    charts = {chart.name: chart for chart in (*selection.charts(), *present(pca).charts())}
    charts["map"] = map_plot(pca, by_column(mice, "diet"), look)
    charts["space"] = space.space(pca, (0, 1, 2), by_column(mice, "diet"), look)
    gene = selection.selected()[0]
    words = {"heat-map": gene, "volcano": gene, "boxes": gene, "annotations": "batch", "map": "m0", "space": "batch: c"}
    for name, word in words.items():
        assert f">{word}<" in render(charts[name], "svg").decode(), name
    assert render(charts["heat-map"], "pdf").startswith(b"%PDF")
    image = np.array(Image.open(io.BytesIO(render(charts["heat-map"], "png", FigureSize(dpi=60)))).convert("RGB"), int)
    assert (image[..., 0] - image[..., 2] > 40).mean() > 0.1  # the red half of the cells


def test_long_names_stay_inside_a_small_heat_map_and_box_plots(mice):
    study = Study(run("correlation", mice, k=6))
    heat_map, boxes = study.heat_map(), study.boxes()
    heat_map = replace(heat_map, features=tuple(name * 10 for name in heat_map.features))
    boxes = replace(boxes, panels=tuple(panel._replace(feature=panel.feature * 10) for panel in boxes.panels))
    for mark in (*heat_map.marks(340, 300), *boxes.marks(340, 300)):
        if isinstance(mark, Words) and not mark.upright:
            left = mark.x - {"left": 0, "center": 0.5, "right": 1}[mark.side] * width_of(mark.text)
            assert -1 <= left <= 341 - width_of(mark.text), mark


def test_named_groups_survive_a_project_and_are_frozen_once_predicted(mice, tmp_path):
    def name(sources, rows, text):
        column = named_groups.column_to_name_in(sources)
        contents = named_groups.with_names(sources[0], column, np.isin(np.arange(24), rows), text)
        return [named_groups.over(contents, column, source) for source in sources]

    (source,) = name(name([mice], range(12), "late"), range(8), "early")
    assert source.data is mice.data and named_groups.COLUMN not in mice.contents.frame
    assert source.values(named_groups.COLUMN).tolist() == ["early"] * 8 + ["late"] * 4 + ["Unnamed"] * 12
    assert assign(source.contents, source.roles).data.features == mice.data.features
    predicting = assign(source.contents, Roles(target=named_groups.COLUMN))
    source, predicting = name([source, predicting], range(20, 24), "last")
    project.save(project.Project(source, [run("correlation", predicting)]), tmp_path / "p.featurelens", Progress())
    opened = project.load(tmp_path / "p.featurelens", Progress())
    np.testing.assert_array_equal(opened.runs[0].data.y, predicting.data.y)
    assert named_groups.groups_table(opened.source).iloc[-1].tolist() == ["m23", "Unnamed", "last"]
