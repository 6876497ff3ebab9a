from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import KernelPCA
from sklearn.manifold import Isomap as IsomapOracle
from sklearn.manifold import LocallyLinearEmbedding, SpectralEmbedding

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods.reductions.eigenmaps import Eigenmaps
from featurelens.methods.reductions.isomap import Isomap
from featurelens.methods.reductions.kernel_pca import KernelPca
from featurelens.methods.reductions.lle import Lle
from featurelens.numerics import decomposition, sparse_eigen
from featurelens.numerics.elimination import sparse_rim
from featurelens.numerics.graphs import neighbor_graph, path_lengths
from featurelens.numerics.layout import side_by_side
from tests.data import dataset, run

GRAPH_METHODS = [Isomap, Lle, Eigenmaps]
ORACLES = {Isomap: IsomapOracle, Lle: LocallyLinearEmbedding, Eigenmaps: SpectralEmbedding}


def cloud(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)) * np.linspace(1, 2, columns)


def order_kept(coordinates, position):
    return max(abs(spearmanr(axis, position).statistic) for axis in coordinates.T)


def assert_same_axes(ours, theirs, tolerance):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=tolerance * abs(theirs).max())


@pytest.mark.parametrize("method", GRAPH_METHODS)
@pytest.mark.parametrize("X", [make_swiss_roll(400, random_state=0)[0], cloud(1100, 4)], ids=["roll", "cloud"])
def test_graph_methods_match_scikit_learn(method, X):
    ours = run(method(neighbors=12, standardize=False), dataset(X)).coordinates
    theirs = ORACLES[method](n_neighbors=12).fit_transform(X)
    assert_same_axes(ours if method is Isomap else ours / len(X), theirs, 1e-5)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial", "cosine", "sigmoid"])
@pytest.mark.parametrize("dense_side", [2000, 10], ids=["double", "single"])
def test_kernel_pca_matches_scikit_learn(kernel, dense_side, monkeypatch):
    monkeypatch.setattr(decomposition, "DENSE_SIDE", dense_side)
    X = cloud(200, 4) + 1
    ours = run(KernelPca(kernel=kernel, gamma=0.05, standardize=False), dataset(X)).coordinates
    theirs = KernelPCA(2, kernel=kernel.removesuffix("nomial"), gamma=0.05, random_state=0).fit_transform(X)
    assert_same_axes(ours, theirs, 1e-5)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial"])
def test_kernel_pca_places_other_rows_as_scikit_learn_does(kernel):
    X, method = cloud(300, 4), KernelPca(kernel=kernel, landmarks=100, standardize=False)
    result = run(method, dataset(X))
    oracle = KernelPCA(2, kernel=kernel.removesuffix("nomial"), gamma=result.figures["gamma"])
    assert_same_axes(result.coordinates, oracle.fit(X[method.choose_landmarks(np.arange(300), [])]).transform(X), 1e-8)
    assert "landmark" in result.notes[0]


def test_the_default_width_follows_the_scale_of_the_data():
    small, large = (run(KernelPca(standardize=False), dataset(cloud(50, 3) * unit)) for unit in (1e-9, 1e9))
    np.testing.assert_allclose(small.coordinates, large.coordinates, atol=1e-9)


def test_the_first_default_component_separates_the_sample_of_rings():
    data = open_source("sample:rings").data
    first = run(KernelPca(), data).coordinates[:, 0]
    assert np.count_nonzero(np.diff(data.y[first.argsort()])) == len(data.classes) - 1 == 2


def test_a_sigmoid_kernel_keeps_its_positive_components():
    X = cloud(20, 2)
    centring = np.eye(20) - 1 / 20
    values = np.linalg.eigvalsh(centring @ np.tanh(X @ X.T + 1) @ centring)[::-1]
    result = run(KernelPca(kernel="sigmoid", gamma=1, components=20, standardize=False), dataset(X))
    assert (result.coordinates**2).sum(axis=0) == pytest.approx(values[values > 1e-12])
    assert "negative eigenvalues" in result.notes[0]


@pytest.mark.parametrize("method", [KernelPca(gamma=0), KernelPca(kernel="polynomial", gamma=1e9, degree=10)])
def test_a_useless_kernel_is_refused(method):
    with pytest.raises(InputError, match="gamma"):
        run(method, dataset(cloud(20, 2)))


@pytest.mark.parametrize("method", GRAPH_METHODS)
@pytest.mark.parametrize(("seed", "noise"), [(0, 0), (1, 0), (2, 0.1), (42, 0.1)])
def test_defaults_unroll_a_swiss_roll(method, seed, noise):
    X, position = make_swiss_roll(1500, noise=noise, random_state=seed)
    assert order_kept(run(method(), dataset(X)).coordinates, position) >= 0.98


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_landmarks_place_every_row(method):
    X, position = make_swiss_roll(4000, random_state=0)
    result = run(method := method(landmarks=1500), dataset(X))
    placed = np.delete(result.coordinates, method.choose_landmarks(np.arange(4000), []), axis=0)
    assert order_kept(result.coordinates, position) >= 0.98
    assert len(np.unique(placed, axis=0)) == 2500 and "1,500 random landmark" in result.notes[0]


@pytest.mark.parametrize(("columns", "factored"), [(40, False), (4, True)])
def test_lle_needs_no_factors_where_its_eigenvalues_are_clear_of_zero(columns, factored, monkeypatch):
    X, factors = cloud(400, columns), Mock(wraps=sparse_eigen.PinnedFactors)
    monkeypatch.setattr(sparse_eigen, "_LARGE_CORE", 0)
    monkeypatch.setattr(sparse_eigen, "PinnedFactors", factors)
    ours = run(Lle(standardize=False), dataset(X)).coordinates
    theirs = LocallyLinearEmbedding(n_neighbors=10, eigen_solver="dense").fit_transform(X)
    assert_same_axes(ours / len(X), theirs, 1e-5)
    assert factors.called == factored


def test_the_hub_of_a_star_stays_in_the_core():
    star = np.eye(200)
    star[0] = 1
    rim = sparse_rim(csr_array(star), Progress())
    assert len(set(rim)) == len(rim) > 180 and 0 not in rim


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_a_long_thin_graph(method):
    position = np.linspace(0, 3, 1200)
    assert order_kept(run(method(), dataset(np.c_[np.cos(position), np.sin(position)])).coordinates, position) > 0.999


@pytest.mark.parametrize("method", [*GRAPH_METHODS, KernelPca])
@pytest.mark.parametrize(("points", "copies"), [(4, 50), (42, 5)])
def test_copies_land_together(method, points, copies):
    coordinates = run(method(), dataset(np.tile(cloud(points, 3), (copies, 1)))).coordinates
    np.testing.assert_allclose(coordinates, np.tile(coordinates[:points], (copies, 1)), atol=1e-9)
    assert len(np.unique(coordinates.round(6), axis=0)) >= 0.9 * points


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_neighbours_are_capped(method):
    result = run(method(neighbors=10), dataset(cloud(3, 3)))
    assert result.coordinates.shape == (3, 2) and np.isfinite(result.coordinates).all()
    assert "capped" in result.notes[0]


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_far_clusters_keep_their_inner_shapes(method):
    position = np.linspace(0, 2, 40)
    arc = np.c_[np.cos(position), np.sin(position), position]
    method = method(neighbors=3, standardize=False)
    result = run(method, dataset(np.vstack([arc, arc + 1000])))
    first, second = np.split(result.coordinates, 2)
    assert result.figures["pieces"] == 2 and "2 unconnected pieces" in result.notes[0]
    assert min(order_kept(first, position), order_kept(second, position)) > 0.99
    assert (first.max(axis=0) < second.min(axis=0)).any()


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_no_placed_row_falls_between_pieces(method):
    X = np.vstack([cloud(150, 2), cloud(150, 2, seed=1) + 1000])
    result = run(replace(method(), landmarks=100), dataset(X))
    first, second = np.split(result.coordinates, 2)
    assert (
        result.figures["pieces"] == 2 and (np.quantile(first, 0.95, axis=0) < np.quantile(second, 0.05, axis=0)).any()
    )


def test_lle_does_not_shrink_closed_groups_to_points():
    # Each end's four rows have only each other as neighbours, though the bridge between them links to both.
    ends = cloud(4, 2) * 0.1
    X = np.vstack([ends, ends + np.array([5, 0]), [[x, 0] for x in (1, 2, 3, 4)]])
    result = run(Lle(neighbors=3, components=1, standardize=False), dataset(X))
    assert result.figures["pieces"] == 1
    assert min(np.ptp(result.coordinates[:4]), np.ptp(result.coordinates[4:8])) > 1e-3 * np.ptp(result.coordinates)


@settings(max_examples=40, deadline=None)
@given(st.sampled_from([*GRAPH_METHODS, KernelPca]), st.integers(3, 60), st.integers(1, 3), st.integers(0, 999))
def test_small_discrete_tables_with_gaps_give_finite_maps(method, rows, columns, seed):
    X = np.random.default_rng(seed).choice([0, 1, 2, 3, np.nan], (rows, columns + 1))
    X[:2, 0] = 0, 1
    method = method() if method is KernelPca else method(neighbors=2 + seed % 5)
    coordinates = run(method, dataset(X, levels={columns: tuple("abcd")})).coordinates
    assert len(coordinates) == rows and np.isfinite(coordinates).all() and np.ptp(coordinates) > 0


@settings(max_examples=20, deadline=None)
@given(st.integers(2, 150) | st.integers(500, 700), st.sampled_from([np.float32, np.float64]))
def test_path_lengths_match_dijkstra(size, dtype):
    rng = np.random.default_rng(size)
    links = np.c_[np.roll(np.arange(size), 1), rng.integers(size, size=size)]
    graph = neighbor_graph(links, rng.exponential(size=links.shape), size)
    graph = graph.maximum(graph.T)
    lengths, places = path_lengths(graph, dtype, Progress())
    np.testing.assert_allclose(lengths[places][:, places], dijkstra(graph), rtol=1e-5)


@settings(max_examples=20, deadline=None)
@given(st.integers(2, 12), st.integers(1, 3))
def test_maps_set_side_by_side_keep_their_shapes_and_do_not_overlap(pieces, dimensions):
    shapes = [cloud(5, dimensions, seed) * (1 + seed) for seed in range(pieces)]
    maps = [shape.copy() for shape in shapes]
    side_by_side(maps, cloud(pieces, 3))
    for i, moved in enumerate(maps):
        assert pdist(moved) == pytest.approx(pdist(shapes[i]))
        for other in maps[:i]:
            assert ((moved.max(axis=0) < other.min(axis=0)) | (other.max(axis=0) < moved.min(axis=0))).any()
