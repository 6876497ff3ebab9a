from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits, make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from featurelens.base import threads
from featurelens.base.progress import Progress
from featurelens.methods.reductions.shared import maps
from featurelens.methods.reductions.umap import Umap
from featurelens.numerics.neighbors import nearest
from featurelens.numerics.umap import forces
from featurelens.numerics.umap.memberships import fuzzy_graph
from featurelens.runs.map_quality import map_quality
from tests.data import dataset, public, run

DIGITS = load_digits().data


def normal(rows, columns):
    return np.random.default_rng(rows).normal(size=(rows, columns))


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_memberships_are_those_of_the_paper(unit):
    X, directed = normal(60, 4), np.zeros((60, 60))
    for row, distances in enumerate(cdist(X, X)):
        others = distances.argsort()[1:8]
        gaps = distances[others] - distances[others[0]]
        sigma = brentq(lambda sigma, gaps=gaps: np.exp(-gaps / sigma).sum() - np.log2(8), 1e-6, 1e3)
        directed[row, others] = np.exp(-gaps / sigma)
    expected = 1 - (1 - directed) * (1 - directed.T)
    np.testing.assert_allclose(fuzzy_graph(X * unit, 8, Progress()).toarray(), expected, atol=1e-4)


def test_the_default_curve_is_umap_learns():
    assert forces.similarity_curve(0.1) == pytest.approx((1.577, 0.895), abs=1e-3)


@pytest.mark.parametrize("dimensions", [1, 2, 5])
def test_the_forces_are_the_slopes_of_the_cross_entropy(dimensions):
    """The points are far enough apart for no force to be capped."""
    rng, (a, b) = np.random.default_rng(0), forces.similarity_curve(0.1)
    Y = (rng.random((dimensions, 8)) + 2 * np.arange(8)).astype(np.float32)
    weights = (rng.random((8, 8)) * (1 - np.eye(8))).astype(np.float32)
    graph, (pull_table, push_table) = csr_array(weights), forces._force_tables(a, b)
    pulls = np.zeros((dimensions, 5), np.float32)
    forces._add_pulls(Y, 3, 8, graph.indptr.astype("u4"), graph.indices.astype("u4"), graph.data, pull_table, pulls)
    pushes = forces._push(Y, 3, 8, np.tile(Y, 2), np.arange(8), np.ones(8, np.float32), push_table)

    def losses(point, row):
        q = 1 / (1 + a * np.delete(((Y.T - point) ** 2).sum(axis=1), row) ** b)
        return np.array([-np.delete(weights[row], row) @ np.log(q), -np.log(1 - q).sum()])

    for axis, row in np.ndindex(dimensions, 5):
        point, nudge = Y[:, row + 3].astype(float), 1e-6 * np.eye(dimensions)[axis]
        slopes = (losses(point + nudge, row + 3) - losses(point, row + 3)) / 1e-6
        assert [pulls[axis, row], pushes[axis, row]] == pytest.approx(-slopes, rel=0.02, abs=0.01)


def test_digits_give_a_faithful_map_with_a_history():
    result = run(Umap(standardize=False), dataset(DIGITS))
    assert trustworthiness(DIGITS, result.coordinates, n_neighbors=10) > 0.985
    history = result.history
    assert history.iterations == tuple(range(401)) and history.phase == ("Gathering neighbours", 50)
    np.testing.assert_array_equal(history.frames[-1], result.coordinates)
    losses = history.losses["Cross-entropy"]
    assert result.figures["cross_entropy"] == losses[-1] < 0.6 * losses[0]


def test_ten_thousand_mnist_digits():
    """With a seed of 0, umap-learn keeps 0.276 of the neighbours, and 0.198 of those of the next 2,000 digits."""
    pixels = np.load(public("mnist.npz"))["X"][:12_000] / 255
    X, new = np.split(PCA(50, svd_solver="covariance_eigh").fit(pixels[:10_000]).transform(pixels), [10_000])
    method, data = Umap(standardize=False), dataset(X)
    result = run(method, data)
    assert map_quality(X, result.coordinates, Progress()).neighbors_kept > 0.27
    placed = method.placer(data, result, Progress()).apply(dataset(new).X, np.arange(2000), Progress())
    true, shown = nearest(X, 10, Progress(), new)[0], nearest(result.coordinates, 10, Progress(), placed)[0]
    assert (true[:, :, None] == shown[:, None]).sum() / true.size > 0.198


def test_a_swiss_roll_is_torn_about_as_little_as_by_umap_learn():
    """On four such rolls, it stretches 10 to 22 of the 4,500 shortest links over a tenth of the map."""
    X = make_swiss_roll(1500, random_state=0)[0]
    Y = run(Umap(standardize=False), dataset(X)).coordinates
    links = np.linalg.norm(Y[nearest(X, 3, Progress())[0]] - Y[:, None], axis=2)
    assert (links > 0.1 * np.ptp(Y, axis=0).max()).sum() <= 25


def test_the_minimum_distance_loosens_clusters():
    tight, loose = (run(Umap(min_distance=gap), dataset(DIGITS[:300])).coordinates for gap in (0, 1))
    assert nearest(loose, 1, Progress())[1].mean() > 3 * nearest(tight, 1, Progress())[1].mean()


def test_a_seed_repeats_on_any_number_of_cores(monkeypatch):
    data, method = dataset(DIGITS), Umap(iterations=30)
    expected = run(method, data).coordinates
    monkeypatch.setattr(threads, "CORES", 1)
    np.testing.assert_array_equal(run(method, data).coordinates, expected)
    assert not np.allclose(run(replace(method, seed=1), data).coordinates, expected)


def test_frames_stay_under_the_cap(monkeypatch):
    monkeypatch.setattr(maps, "HISTORY_BYTES", 10_000)
    history = run(Umap(iterations=55), dataset(DIGITS[:100])).history
    assert history.iterations == (*range(0, 55, 6), 55) and sum(frame.nbytes for frame in history.frames) <= 10_000


@pytest.mark.parametrize(("points", "copies"), [(2, 3), (4, 50), (42, 5)])
def test_copies_share_one_point_of_their_own(points, copies):
    Y = run(Umap(), dataset(np.tile(normal(points, 3), (copies, 1)))).coordinates
    np.testing.assert_array_equal(Y, np.tile(Y[:points], (copies, 1)))
    assert pdist(Y[:points]).min() > 1e-3 * pdist(Y[:points]).max()


@pytest.mark.parametrize("distance", [1e6, 1e12])
def test_a_far_outlier_spoils_nothing(distance):
    X = np.vstack([DIGITS[:600], distance * DIGITS[600]])
    Y = run(Umap(standardize=False), dataset(X)).coordinates
    assert np.abs(Y).max() < 50 and trustworthiness(X[:-1], Y[:-1], n_neighbors=10) > 0.98


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=40)
@given(st.integers(3, 40), st.integers(1, 3), st.integers(1, 5), st.integers(2, 20), st.integers(1, 20))
def test_small_discrete_tables_give_finite_maps(rows, columns, components, neighbors, epochs):
    X = np.random.default_rng(rows).choice([0, 1, 2, np.nan], (rows, columns))
    X[:2, 0] = 0, 1
    result = run(Umap(components=components, neighbors=neighbors, iterations=epochs), dataset(X))
    assert result.coordinates.shape == (rows, components) and np.isfinite(result.coordinates).all()
    assert np.ptp(result.coordinates) > 0 and np.isfinite(result.figures["cross_entropy"])
    assert {frame.shape for frame in result.history.frames} == {(rows, 2)}


def test_too_many_rows_are_refused():
    assert "UMAP takes up to 200,000 rows" in Umap().check(dataset(np.arange(200_001)[:, None]))
