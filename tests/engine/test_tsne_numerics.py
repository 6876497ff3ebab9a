import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from sklearn.manifold._t_sne import _joint_probabilities_nn, _kl_divergence
from sklearn.neighbors import kneighbors_graph

from featurelens.base.progress import Progress
from featurelens.numerics.tsne.affinities import joint_probabilities
from featurelens.numerics.tsne.descent import LONGEST_STEP, Descent
from featurelens.numerics.tsne.objective import Objective
from featurelens.numerics.tsne.repulsion import repulsion_tasks


def clusters(rows, columns):
    rng = np.random.default_rng(rows)
    return rng.normal(size=(rows, columns)) + 4 * rng.normal(size=(8, columns))[rng.integers(8, size=rows)]


@pytest.mark.parametrize("perplexity", [2, 12.5, 30])
def test_affinities_agree_with_scikit_learn(perplexity):
    X = clusters(300, 6)
    squares = kneighbors_graph(X, int(3 * perplexity), mode="distance").power(2)
    expected = _joint_probabilities_nn(squares, perplexity, 0).toarray()
    np.testing.assert_allclose(joint_probabilities(X, perplexity, Progress()).toarray(), expected, 1e-3, 1e-9)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_affinities_do_not_depend_on_the_unit(unit):
    X = clusters(100, 3)
    scaled, plain = (joint_probabilities(A, 10, Progress()).toarray() for A in (X * unit, X))
    np.testing.assert_allclose(scaled, plain, rtol=1e-4)


@given(
    arrays(float, st.tuples(st.integers(3, 40), st.just(2)), elements=st.sampled_from([0, 1e-8, 1, 2, 3, 1e8])),
    st.floats(1, 13),
)
def test_affinities_are_a_symmetric_distribution(X, perplexity):
    P = joint_probabilities(X, perplexity, Progress())
    assert (P.data > 0).all() and not P.diagonal().any()
    assert (P != P.T).nnz == 0
    assert P.sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("size", [1e-5, 0.1, 1, 5, 50])
@pytest.mark.parametrize("rows", [60, 1000])
def test_gradient_and_divergence_agree_with_the_exact_ones(rows, size):
    X = clusters(rows, 4)
    P, Y = joint_probabilities(X, 15, Progress()), (size * X[:, :2]).astype(np.float32)
    objective = Objective(P, np.random.default_rng(0).permutation(rows), Progress())
    for exaggeration in (12.0, 1.0):
        pairs = exaggeration * squareform(P.toarray().astype(float))
        kl, expected = _kl_divergence(Y.astype(float).ravel(), pairs, 1, rows, 2)
        gradient, Z = objective.gradient(Y, exaggeration)
        assert np.linalg.norm(4 * gradient.ravel() - expected) < 0.005 * np.linalg.norm(expected)
    assert objective.divergence(Y, Z) == pytest.approx(kl, abs=5e-4)


@pytest.mark.parametrize(
    "change",
    [lambda Y: np.vstack([Y, [1e6, -1e6]]), lambda Y: Y[np.arange(1200) % 3], lambda Y: Y * [1, 0]],
    ids=["outlier", "clumps", "line"],
)
def test_repulsion_on_awkward_maps(change):
    Y = change(5 * clusters(1200, 2)).astype(np.float32)
    near, far = np.zeros((2, *Y.shape), np.float32)
    Z = sum(task() for task in repulsion_tasks(Y, near, far))
    offsets = Y[:, None].astype(float) - Y
    weights = 1 / (1 + (offsets**2).sum(axis=2))
    expected = (weights[:, :, None] ** 2 * offsets).sum(axis=1)
    assert pytest.approx(weights.sum() - len(Y), rel=2e-3) == Z
    # On a clump the forces nearly cancel, so the error is set against each point's weight.
    assert (np.linalg.norm(near + far - expected, axis=1) < 0.005 * weights.sum(axis=1)).all()


def test_divergence_is_zero_where_q_equals_p():
    Y = clusters(50, 2).astype(np.float32) * 10
    weights = 1 / (1 + ((Y[:, None] - Y) ** 2).sum(axis=2)) - np.eye(50, dtype=np.float32)
    objective = Objective(csr_array(weights / weights.sum()), np.arange(50), Progress())
    gradient, Z = objective.gradient(Y, 1.0)
    assert objective.divergence(Y, Z) < 1e-5
    assert np.abs(gradient).max() < 1e-7


def test_a_step_is_clipped_and_copies_share_theirs():
    before = Descent.at_rest(np.float32([[0, 0], [0, 0], [9, 9]]), np.array([0, 0, 2]), np.arange(3))
    after = before.step(np.float32([[-1, -1], [-3, -1], [300, 400]]), 1.0)
    np.testing.assert_allclose(after.velocity, [[1.62, 0.81]] * 2 + [[-0.6 * LONGEST_STEP, -0.8 * LONGEST_STEP]], 1e-6)
    assert not before.velocity.any()
