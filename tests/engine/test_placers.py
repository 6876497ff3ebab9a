"""What every map promises about new rows. A new reduction is tested here unasked."""

from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_swiss_roll
from sklearn.decomposition import PCA, KernelPCA
from sklearn.manifold import Isomap as IsomapOracle
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.methods.reductions.autoencoder import Autoencoder
from featurelens.methods.reductions.eigenmaps import Eigenmaps
from featurelens.methods.reductions.isomap import Isomap
from featurelens.methods.reductions.kernel_pca import KernelPca
from featurelens.methods.reductions.lle import Lle
from featurelens.methods.reductions.pca import Pca
from featurelens.methods.reductions.shared import placers
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.numerics import decomposition
from featurelens.numerics.layout import geometric_medians
from featurelens.runs import running
from featurelens.writing import project
from tests.data import dataset, public, run
from tests.tables import customers, saved

REDUCTIONS = {id: kind for id, kind in catalog.methods().items() if issubclass(kind, Reduction)}
every_reduction = pytest.mark.parametrize("kind", REDUCTIONS.values(), ids=REDUCTIONS)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fitted(method, data):
    """The map's coordinates, and its placer."""
    result = run(method, data)
    return result.coordinates, method.resolve(data).placer(data, result, Progress())


def place(placer, X):
    return placer.apply(np.asfortranarray(X), np.arange(len(X)), Progress())


def assert_close(placed, expected, share):
    np.testing.assert_allclose(placed, expected, rtol=0, atol=share * np.ptp(expected))


def arrays(value):
    """Every array in a record, which must hold nothing but arrays, plain values, tuples and other records."""
    if is_dataclass(value):
        value = tuple(getattr(value, item.name) for item in fields(value))
    if isinstance(value, tuple):
        return [array for item in value for array in arrays(item)]
    assert isinstance(value, np.ndarray | float | int | str | None)
    return [value] if isinstance(value, np.ndarray) else []


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return open_source(saved(customers(), tmp_path_factory.mktemp("data")))


@every_reduction
@pytest.mark.parametrize("features", [(), ("plan", "spend", "calls")], ids=["all", "some"])
def test_a_reopened_map_puts_its_own_rows_where_they_were(kind, features, source, tmp_path, monkeypatch):
    made = running.execute(kind(features=features), source, Progress())
    project.save(project.Project(source, [made]), tmp_path / "p.featurelens", Progress())
    (reopened,) = project.load(tmp_path / "p.featurelens", Progress()).runs
    placer = reopened.resolved.placer(reopened.data, reopened.result, Progress())
    monkeypatch.setattr(placers, "ROWS_AT_ONCE", 32)
    rows = np.random.default_rng(0).permutation(90)[:70]
    assert_close(placer.apply(source.data.X, rows, Progress()), made.result.coordinates[rows], 1e-6)
    assert placer.apply(source.data.X, rows[:0], Progress()).shape == (0, made.result.coordinates.shape[1])
    assert placer.holds_rows == any(90 in array.shape for array in arrays(placer))


@every_reduction
@pytest.mark.parametrize("parts", [{}, {"image_shape": (8, 8)}], ids=["table", "pixels"])
def test_new_rows_land_near_their_own_kind(kind, parts):
    X, y = make_blobs(300, 64, centers=3, cluster_std=6, random_state=0)
    known, new = dataset(X[:200], **parts), dataset(X[200:], **parts)
    coordinates, placer = fitted(kind(), known)
    closest = cdist(place(placer, new.X)[:, :2], coordinates[:, :2]).argmin(axis=1)
    assert (y[closest] == y[200:]).mean() >= 0.98
    assert_close(place(placer, known.X + np.float32(0.01)), coordinates, 0.01)


@every_reduction
def test_empty_and_wild_rows_get_a_place(kind, source):
    _, placer = fitted(kind(), source.data)
    X = np.full((3, 4), np.nan)
    X[1, 0], X[2, 0] = 1e300, -1e12
    assert np.isfinite(place(placer, X)).all()


@pytest.mark.parametrize("id", [id for id, kind in REDUCTIONS.items() if "iterations" in kind.settings()])
def test_a_stopped_map_places_rows(id, source):
    class StopAtHalf(Progress):
        def report(self, fraction, text, partial=None):
            super().report(fraction, text, partial)
            if fraction > 0.5:
                raise Stopped

    method, progress = REDUCTIONS[id](iterations=20).resolve(source.data), StopAtHalf()
    with pytest.raises(Stopped):
        method.run(source.data, progress)
    partial = progress.status.partial
    assert_close(place(method.placer(source.data, partial, Progress()), source.data.X), partial.coordinates, 1e-6)


def test_the_maps_of_a_first_version_project_place_rows():
    runs = project.load(Path(__file__).parents[1] / "fixtures" / "version-1.featurelens", Progress()).runs
    maps = [old for old in runs if isinstance(old.resolved, Reduction)]
    assert len(maps) == 2
    for old in maps:
        placer = old.resolved.placer(old.data, old.result, Progress())
        assert_close(place(placer, old.data.X), old.result.coordinates, 1e-6)


def test_an_autoencoder_saved_without_weights_places_rows_by_their_neighbours(source):
    method = Autoencoder(iterations=5).resolve(source.data)
    result = replace(run(method, source.data), state={})
    placer = method.placer(source.data, result, Progress())
    assert placer.holds_rows
    assert_close(place(placer, source.data.X), result.coordinates, 1e-6)


@pytest.mark.parametrize("kind", [KernelPca, Isomap, Lle, Eigenmaps])
def test_rows_beyond_the_landmarks_are_placed_as_in_the_run(kind):
    data = dataset(np.tile(make_swiss_roll(300, random_state=0)[0], (2, 1)))
    coordinates, placer = fitted(kind(landmarks=150), data)
    assert len(placer.known) == 150
    assert_close(place(placer, data.X), coordinates, 1e-9)


def test_small_kernel_components_survive_single_precision(monkeypatch):
    monkeypatch.setattr(decomposition, "DENSE_SIDE", 10)
    data = dataset(np.random.default_rng(0).normal(size=(400, 2)))
    coordinates, placer = fitted(KernelPca(landmarks=300, components=20, gamma=0.05), data)
    assert (abs(place(placer, data.X) - coordinates).max(axis=0) < 0.01 * np.ptp(coordinates, axis=0)).all()


@pytest.mark.parametrize(
    ("method", "oracle", "share"),
    [
        (Pca(standardize=True), make_pipeline(StandardScaler(), PCA()), 1e-9),
        *(
            (KernelPca(kernel=name, gamma=0.002), KernelPCA(2, kernel=name.removesuffix("nomial"), gamma=0.002), 1e-8)
            for name in ("rbf", "polynomial", "cosine", "sigmoid")
        ),
        (Lle(neighbors=12), LocallyLinearEmbedding(n_neighbors=12, eigen_solver="dense"), 1e-5),
        # scikit-learn measures a new row's paths to all others, which would take the square of the rows to store.
        (Isomap(), IsomapOracle(n_neighbors=7), 0.04),
    ],
    ids=["pca", "rbf", "polynomial", "cosine", "sigmoid", "lle", "isomap"],
)
def test_new_rows_are_placed_as_scikit_learn_places_them(method, oracle, share):
    known, new = np.split(make_swiss_roll(900, random_state=0)[0], [800])
    coordinates, placer = fitted(method, dataset(known, one_unit=True))
    theirs = oracle.fit_transform(known)
    units = np.sign((coordinates * theirs).sum(axis=0)) * (len(known) if isinstance(method, Lle) else 1)
    assert_close(place(placer, new) / units, oracle.transform(new), share)


def test_new_rows_are_rebuilt_as_scikit_learn_rebuilds_them():
    known, new = np.split(make_blobs(60, 6, random_state=0)[0], [50])
    _, placer = fitted(Pca(), dataset(known))
    oracle = make_pipeline(StandardScaler(), PCA(3)).fit(known)
    rebuilt = placer.rebuild(dataset(new).X, np.arange(10), 3, Progress())
    np.testing.assert_allclose(rebuilt, oracle.inverse_transform(oracle.transform(new)))


def test_eigenfaces_recognise_the_tenth_image_of_each_person():
    faces = open_source(public("orl_faces")).data
    tenth = np.arange(9, 400, 10)
    known = faces.with_rows(np.delete(np.arange(400), tenth))
    coordinates, placer = fitted(Pca(), known)
    closest = cdist(placer.apply(faces.X, tenth, Progress()), coordinates).argmin(axis=1)
    assert (known.y[closest] == faces.y[tenth]).mean() >= 0.9


def test_geometric_medians_have_the_least_weighted_distance():
    random = np.random.default_rng(0)
    places, weights = random.normal(size=(10, 7, 2)), random.random((10, 7))
    for median, members, shares in zip(geometric_medians(places, weights, Progress()), places, weights, strict=True):

        def total(point, members=members, shares=shares):
            return shares @ np.linalg.norm(members - point, axis=1)

        assert total(median) <= 1.002 * minimize(total, np.zeros(2), method="Nelder-Mead").fun


@pytest.mark.parametrize(("kind", "others"), [(Isomap, 6), (Lle, 6), (Eigenmaps, 5)])
def test_the_edges_are_those_of_the_neighbour_graph(kind, others):
    X = make_swiss_roll(100, random_state=0)[0]
    edges = kind(neighbors=6, standardize=False).graph(dataset(np.vstack([X[:1], X])), Progress()).edges()
    rows = np.r_[0, 2:101]  # the second row is a copy of the first
    expected = {tuple(sorted(rows[[a, b]])) for a, b in zip(*kneighbors_graph(X, others).nonzero(), strict=True)}
    assert sorted(map(tuple, edges)) == sorted(expected)


def test_a_geodesic_is_the_shortest_path_along_the_graph():
    X, position = make_swiss_roll(600, random_state=0)
    data, (start, end) = dataset(X), (position.argmin(), position.argmax())
    path = Isomap(standardize=False).graph(data, Progress()).geodesic(data.X, start, end, Progress())
    expected = dijkstra(kneighbors_graph(X, 7, mode="distance"), directed=False, indices=start)[end]
    assert path.rows[[0, -1]].tolist() == [start, end]
    assert path.length == pytest.approx(expected)
    assert np.linalg.norm(np.diff(X[path.rows], axis=0), axis=1).sum() == pytest.approx(expected)
    assert path.straight == pytest.approx(np.linalg.norm(X[start] - X[end]))


def test_a_geodesic_joins_rows_that_are_no_landmarks_and_never_crosses_a_gap():
    data = dataset(np.r_[0:100, 1000:1100][:, None])
    graph = Isomap(landmarks=100, standardize=False).graph(data, Progress())
    start, *_, end = np.setdiff1d(np.arange(10, 90), graph.rows)
    path = graph.geodesic(data.X, start, end, Progress())
    assert path.rows[[0, -1]].tolist() == [start, end] and np.isin(path.rows[1:-1], graph.rows).all()
    assert path.length == pytest.approx(abs(np.diff(path.rows)).sum())
    assert graph.geodesic(data.X, start, 150, Progress()) is None
