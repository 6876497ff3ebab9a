import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens.runs import map_quality as module
from featurelens.runs.map_quality import map_quality, true_neighbors


def space_and_map(rows, dtype=np.float64):
    space = np.random.default_rng(rows).normal(size=(rows, 7)) * [5, 4, 1, 1, 1, 1, 1]
    return np.asfortranarray(space, dtype), space[:, :2].astype(np.float32)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "k"), [(3, 1), (10, 4), (21, 10), (1100, 10)])
def test_figures_agree_with_scikit_learn(rows, k, dtype):
    space, coordinates = space_and_map(rows, dtype)
    quality = map_quality(space, coordinates, Progress())
    true, shown = (NearestNeighbors(n_neighbors=k).fit(A).kneighbors()[1] for A in (space, coordinates))
    assert quality.neighbors == k
    assert quality.trustworthiness == pytest.approx(trustworthiness(space, coordinates, n_neighbors=k), abs=1e-6)
    np.testing.assert_allclose(quality.kept, [len(set(a) & set(b)) / k for a, b in zip(true, shown, strict=True)])


def test_a_sample_is_seeded_and_judged_against_all_rows(monkeypatch):
    space, coordinates = space_and_map(1100)
    whole = map_quality(space, coordinates, Progress())
    monkeypatch.setattr(module, "MOST_BYTES", 0)
    sample, again, other = (map_quality(space, coordinates, Progress(), seed) for seed in (0, 0, 1))
    assert len(set(sample.rows)) == module.LEAST_SAMPLE
    assert list(sample.rows) == list(again.rows) != list(other.rows)
    np.testing.assert_array_equal(sample.kept, whole.kept[sample.rows])
    assert sample.trustworthiness == pytest.approx(whole.trustworthiness, abs=0.005)


@given(arrays(float, st.tuples(st.integers(3, 60), st.just(2)), elements=st.integers(-3, 3)))
def test_a_turned_copy_is_perfect_whatever_the_ties(grid):
    quality = map_quality(grid / 7, grid @ [[0.6, 0.8], [-0.8, 0.6]], Progress())
    assert (quality.trustworthiness, quality.neighbors_kept) == (1, 1)


def test_tied_rows_cannot_stand_in_for_closer_ones():
    # Row 0 has 9 close rows and 20 tied for tenth place. The map shows it with tied ones only.
    space = np.array([0] + [1] * 9 + [2] * 20, float)[:, None]
    coordinates = np.array([0] + [5] * 9 + [1] * 20, float)[:, None]
    assert map_quality(space, coordinates, Progress()).kept[0] == 0.1


def test_a_map_of_one_point_scores_as_chance():
    space, coordinates = space_and_map(500)
    quality = map_quality(space, 0 * coordinates, Progress())
    assert quality.neighbors_kept < 0.05
    assert quality.trustworthiness < 0.6


@pytest.mark.parametrize(("rows", "k"), [(4, 3), (300, 10)])
def test_true_neighbours_are_sorted_with_ties_in_row_order(rows, k):
    space = np.round(space_and_map(rows)[0] / 2) + 1e9
    order = np.argsort(cdist(space[[2]], space)[0], kind="stable")
    assert list(true_neighbors(space, 2)) == list(order[order != 2][:k])


def test_stop():
    progress = Progress()
    progress.stop()
    with pytest.raises(Stopped):
        map_quality(*space_and_map(50), progress)
