import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods.reductions.pca import Pca
from featurelens.methods.reductions.shared import projecting
from featurelens.methods.reductions.svd import Svd
from featurelens.numerics import decomposition
from featurelens.numerics.decomposition import largest_eigenpairs, principal_axes
from featurelens.scoring.rank_curves import size_grid
from tests.data import dataset, public, run


def centred(rows, columns, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, columns)) * np.linspace(1, 3, columns)
    return X - X.mean(axis=0)


@settings(max_examples=30, deadline=None)
@given(st.integers(2, 30), st.integers(1, 30), st.sampled_from("CF"), st.sampled_from([np.float32, np.float64]))
def test_axes_are_orthonormal_and_rebuild_the_data(rows, columns, order, dtype):
    X = np.array(centred(rows, columns), dtype, order=order)
    values, axes = principal_axes(X, 99, Progress())
    assert len(values) == min(rows - 1, columns) and axes.dtype == dtype
    assert values == pytest.approx(np.linalg.svd(X.astype(float), compute_uv=False)[: len(values)], rel=1e-6)
    np.testing.assert_allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-4)
    np.testing.assert_allclose(X @ axes.T @ axes, X, atol=1e-4)


@pytest.mark.parametrize("shape", [(300, 200), (200, 300)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_both_solvers_give_the_same_axes_and_signs(shape, dtype, monkeypatch):
    X = centred(*shape).astype(dtype)
    values, axes = principal_axes(X, 4, Progress())
    monkeypatch.setattr(decomposition, "DENSE_SIDE", 10)
    iterated_values, iterated_axes = principal_axes(X, 4, Progress())
    assert iterated_values == pytest.approx(values, rel=1e-6)
    np.testing.assert_allclose(iterated_axes, axes, atol=1e-4)


@pytest.mark.parametrize("shape", [(30, 20), (20, 30)])
@pytest.mark.parametrize("rank", [3, 99])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_coordinates_are_the_rows_on_the_axes(shape, rank, dtype):
    X = centred(*shape).astype(dtype)
    _, axes, coordinates = decomposition.principal_components(X, rank, Progress())
    assert coordinates.dtype == dtype
    np.testing.assert_allclose(coordinates, X @ axes.T, atol=500 * np.finfo(dtype).eps)


@pytest.mark.parametrize("top", [[5, 5, 5], [2, 1, 0], [0, 0, 0]])
def test_lanczos_finds_repeated_and_vanishing_eigenvalues(top):
    spectrum = np.concatenate([top, np.zeros(200)])
    values, vectors = largest_eigenpairs(lambda V: spectrum[:, None] * V, len(spectrum), 3, Progress())
    assert values == pytest.approx(top, abs=1e-9)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(3), atol=1e-9)


def test_pca_matches_scikit_learn():
    X = load_wine().data
    result, oracle = run(Pca(), dataset(X)), PCA()
    np.testing.assert_allclose(result.coordinates, oracle.fit_transform(StandardScaler().fit_transform(X)), atol=1e-9)
    assert result.spectrum == pytest.approx(oracle.explained_variance_)
    assert result.explained_variance_ratio == pytest.approx(oracle.explained_variance_ratio_)
    np.testing.assert_allclose(result.reconstruct(np.arange(5), 13), X[:5])
    assert not result.notes


def test_a_capped_pca_says_so_and_keeps_shares_of_the_true_total(monkeypatch):
    data = dataset(centred(700, 600))
    shares = run(Pca(), data).shares
    monkeypatch.setattr(projecting, "MOST_COORDINATES", 1)
    capped = run(Pca(), data)
    assert capped.coordinates.shape == (700, 50) and len(capped.spectrum) == 600 and "first 50" in capped.notes[0]
    monkeypatch.setattr(decomposition, "DENSE_SIDE", 10)
    assert run(Pca(components=3), data).shares == pytest.approx(shares[:3])


def test_one_column_gives_one_component():
    result = run(Pca(components=2), dataset([[1], [2], [4]]))
    assert result.coordinates.shape == (3, 1) and result.shares == pytest.approx([1])
    assert result.notes == ("Kept 1 component instead of 2: the data has no more.",)


def test_nothing_varies():
    assert "Nothing varies" in Pca().check(dataset(np.ones((5, 3))))
    with pytest.raises(InputError, match="Nothing varies"):
        run(Pca(), dataset([[0], [1], [2]], levels={0: ("a", "b", "c")}))


def test_eigenfaces():
    result = run(Pca(), open_source(public("orl_faces")).data)
    held = result.shares.cumsum()
    assert result.loadings.shape == (399, 92 * 112)
    assert held[[0, 24]] == pytest.approx([0.176, 0.730], abs=5e-4)
    assert held[188] < 0.95 <= held[189]


def test_rank_scores_are_those_of_a_pipeline_fitted_in_each_fold():
    X, y = load_wine(return_X_y=True)
    curve = run(Svd(components=3, metric="log_loss"), dataset(X, y)).rank_scores
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert curve.sizes.tolist() == [1, 2, 3]
    for rank, scores in zip(curve.sizes, curve.scores, strict=True):
        model = make_pipeline(StandardScaler(), PCA(rank), LogisticRegression(tol=1e-9))
        assert scores == pytest.approx(-cross_val_score(model, X, y, cv=folds, scoring="neg_log_loss"), abs=1e-5)


def test_svd_of_cell2cell():
    result = run(Svd(metric="log_loss"), open_source(public("Cell2Cell_data.csv")).data)
    assert result.shares.cumsum()[[4, 5]] == pytest.approx([0.697, 0.765], abs=5e-4)
    assert result.rank_scores.mean[[0, 8, 9]] == pytest.approx([0.691, 0.686, 0.682], abs=5e-4)


def test_svd_places_unlabelled_rows_and_survives_a_useless_target():
    X, y = centred(20, 3), np.where(np.arange(20) < 4, np.nan, np.arange(20))
    result = run(Svd(standardize=False), dataset(X, y, regression=True))
    assert len(result.coordinates) == 20 and result.rank_scores.scores.shape == (3, 5)
    assert result.spectrum == pytest.approx(np.linalg.svd(X, compute_uv=False))
    unscored = run(Svd(), dataset(X, np.zeros(20)))
    assert unscored.rank_scores is None and "not scored" in unscored.notes[0]


@pytest.mark.parametrize("model", ["logistic", "lda", "knn"])
def test_a_fold_in_which_nothing_varies_is_still_scored(model):
    curve = run(Svd(model=model), dataset(np.eye(20)[:, :1], np.arange(20) % 2)).rank_scores
    assert curve.scores.shape == (1, 5) and np.isfinite(curve.scores).all()


def test_size_grid():
    assert size_grid(3).tolist() == [1, 2, 3]
    assert size_grid(100).tolist() == [*range(1, 31), 42, 59, 83, 100]
