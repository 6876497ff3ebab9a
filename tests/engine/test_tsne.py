from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE as ExactTSNE
from sklearn.manifold import trustworthiness

from featurelens.base import threads
from featurelens.base.errors import InputError, Stopped
from featurelens.base.progress import Progress
from featurelens.methods.reductions import tsne
from featurelens.methods.reductions.tsne import TSNE
from featurelens.numerics.tsne.descent import Descent
from featurelens.runs.map_quality import map_quality
from tests.data import dataset, public, run

DIGITS = load_digits().data


def normal(rows, columns):
    return np.random.default_rng(rows).normal(size=(rows, columns))


def matrix(affinities):
    return csr_array((affinities.values, affinities.indices, affinities.indptr)).toarray()


def stopped(method, data, partials):
    """The last of so many partial results."""

    class Stopping(Progress):
        seen = 0

        def report(self, fraction, text, partial=None):
            self.seen += partial is not None
            if self.seen == partials:
                self.stop()
            super().report(fraction, text, partial)

    progress = Stopping()
    with pytest.raises(Stopped):
        method.run(data, progress)
    return progress.status.partial


def assert_same(a, b):
    np.testing.assert_array_equal(a.coordinates, b.coordinates)
    np.testing.assert_equal(vars(a.history), vars(b.history))
    assert (a.figures, a.notes) == (b.figures, b.notes)


def test_digits_give_a_faithful_map_with_its_true_divergence():
    X = DIGITS[:800]
    result = run(TSNE(standardize=False), dataset(X))
    p, w = squareform(matrix(result.affinities)), 1 / (1 + pdist(result.coordinates, "sqeuclidean"))
    assert result.figures["kl"] == pytest.approx(2 * (p * np.log(np.where(p, p, 1) * 2 * w.sum() / w)).sum(), abs=5e-4)
    assert trustworthiness(X, result.coordinates, n_neighbors=10) > 0.99
    assert result.notes == ("The 64 columns were first reduced to 50 principal components.",)

    history = result.history
    assert history.iterations == tuple(range(751)) and history.loss_iterations == tuple(range(0, 751, 10))
    assert history.frames[-1] is result.coordinates and history.losses[tsne.CURVE][-1] == result.figures["kl"]
    assert history.phase == ("Early exaggeration", 250)


def test_ten_thousand_mnist_digits():
    """openTSNE 1.0.4 ends at a KL of 1.731 on these, and keeps 0.463 of the neighbours."""
    X = PCA(50, svd_solver="covariance_eigh").fit_transform(np.load(public("mnist.npz"))["X"][:10_000] / 255)
    result = run(TSNE(standardize=False), dataset(X))
    assert result.figures["kl"] <= 1.01 * 1.731
    assert map_quality(X, result.coordinates, Progress()).neighbors_kept == pytest.approx(0.463, abs=0.01)


def test_reducing_first_is_pca_and_can_be_turned_off():
    X, method = DIGITS[:100], TSNE(standardize=False, iterations=1, exaggeration=1, pca_components=0)
    reduced = run(replace(method, pca_components=5), dataset(X))
    expected = run(method, dataset(PCA(5, svd_solver="full").fit_transform(X)))
    np.testing.assert_allclose(matrix(reduced.affinities), matrix(expected.affinities), atol=1e-8)
    assert run(method, dataset(X)).notes == ()


def test_the_first_partial_is_the_start():
    X = normal(200, 3) * [1, 5, 3]
    start = stopped(TSNE(standardize=False), dataset(X), 1)
    assert start.affinities is None and start.history.iterations == (0,)
    for axis, scores in zip(start.coordinates.T, PCA(2).fit_transform(X).T, strict=True):
        assert abs(np.corrcoef(axis, scores)[0, 1]) > 0.999


def test_a_slow_start_is_previewed_without_changing_the_result(monkeypatch):
    data, method = dataset(normal(1000, 3) * [1, 9, 3]), TSNE(standardize=False, iterations=5)
    expected = run(method, data)
    monkeypatch.setattr(tsne, "SLOW_START", 0)
    preview = stopped(method, data, 1)
    assert 0.95 < np.corrcoef(preview.coordinates[:, 0], expected.history.frames[0][:, 0])[0, 1] < 1
    assert_same(method.resume(data, preview, Progress()), expected)


def test_a_seed_repeats_on_any_number_of_cores(monkeypatch):
    data, method = dataset(DIGITS[:900]), TSNE(start="random", iterations=280)
    result = run(method, data)
    monkeypatch.setattr(threads, "CORES", 1)
    assert_same(run(method, data), result)
    assert not np.array_equal(stopped(replace(method, seed=1), data, 1).coordinates, result.history.frames[0])


def test_continuing_gives_what_a_longer_run_gives(monkeypatch):
    data = dataset(DIGITS[:750])
    monkeypatch.setattr(tsne, "HISTORY_BYTES", 40 * 750 * 8)
    short = TSNE(iterations=73).resolve(data)
    previous = run(short, data)
    assert tsne.UNSETTLED in previous.notes
    longer = short.extended(previous)
    expected = run(longer, data)
    assert expected.history.iterations == (*range(0, 323, 16), 323)
    assert_same(longer.resume(data, previous, Progress()), expected)
    for partials in (1, 2, 290):
        partial = stopped(longer, data, partials)
        assert longer.extended(partial) == longer
        assert_same(longer.resume(data, partial, Progress()), expected)


def test_the_animation_skips_the_time_that_a_small_map_is_a_line(monkeypatch):
    data, method = dataset(load_wine().data), TSNE(iterations=300, standardize=True)
    result = run(method, data)
    assert_same(method.resume(data, stopped(method, data, 100), Progress()), result)
    monkeypatch.setattr(tsne, "FLAT", 0)
    every = run(method, data).history.frames
    np.testing.assert_array_equal(every[-1], result.coordinates)
    thickness = [np.sqrt(np.divide(*np.linalg.eigvalsh(np.cov(frame.T))).clip(0)) for frame in every]
    expected = [iteration for iteration in range(301) if iteration >= 250 or thickness[iteration] >= 0.1]
    assert list(result.history.iterations) == expected and len(expected) < 100


@pytest.mark.parametrize(("rate", "early", "late"), [(None, 120 / 12, 120), (200, 200, 200)])
def test_the_learning_rate_follows_the_rows_unless_it_is_set(rate, early, late, monkeypatch):
    rates, step = [], Descent.step

    def recorded(descent, gradient, rate):
        rates.append(rate)
        return step(descent, gradient, rate)

    monkeypatch.setattr(Descent, "step", recorded)
    run(TSNE(iterations=252, learning_rate=rate), dataset(DIGITS[:120]))
    assert rates == [early] * 250 + [late] * 2


def test_the_history_never_outgrows_its_cap(monkeypatch):
    Y = np.zeros((5, 2), np.float32)
    monkeypatch.setattr(tsne, "HISTORY_BYTES", 10 * Y.nbytes)
    frames = {0: Y}
    for iteration in range(1, 500):
        tsne._add_frame(frames, iteration, Y)
        *earlier, newest = frames
        assert min(iteration, 5) < len(frames) <= 10 and newest == iteration
        assert earlier[0] == 0 and len(set(np.diff(earlier))) <= 1


@pytest.mark.parametrize("start", ["pca", "random"])
@pytest.mark.parametrize(("points", "copies"), [(2, 3), (4, 50), (42, 5), (4, 250)])
def test_copies_share_one_point_of_their_own(points, copies, start):
    Y = run(TSNE(start=start, iterations=400), dataset(np.tile(normal(points, 3), (copies, 1)))).coordinates
    np.testing.assert_array_equal(Y, np.tile(Y[:points], (copies, 1)))
    assert np.isfinite(Y).all() and pdist(Y[:points]).min() > 1e-3 * pdist(Y[:points]).max()


@pytest.mark.parametrize(("rows", "columns", "cap"), [(3, 1, 1), (4, 200, 1), (10, 3, 3)])
def test_perplexity_is_capped_with_a_note(rows, columns, cap):
    result = run(TSNE(), dataset(normal(rows, columns)))
    assert result.notes == (f"Perplexity was capped at {cap}, the most that {rows} rows allow.",)
    assert np.isfinite(result.coordinates).all() and result.figures["kl"] < 0.5


@pytest.mark.parametrize("distance", [1e6, 1e12])
def test_a_far_outlier_spoils_nothing(distance):
    X = np.vstack([DIGITS[:800], distance * DIGITS[800]])
    Y = run(TSNE(standardize=False, iterations=400), dataset(X)).coordinates
    assert np.abs(Y).max() < 200
    assert trustworthiness(X[:-1], Y[:-1], n_neighbors=10) > 0.99


def test_a_map_without_clusters_survives_exaggeration():
    X = normal(100, 30)
    result = run(TSNE(exaggeration=100, standardize=False), dataset(X))
    assert min(frame.std() for frame in result.history.frames) > 1e-5
    assert (cdist(result.coordinates, result.coordinates) + np.eye(100)).min() > 1e-3
    assert result.figures["kl"] < 1.05 * ExactTSNE(method="exact", random_state=0).fit(X).kl_divergence_


def test_refusals():
    assert "Nothing varies" in TSNE().check(dataset(np.ones((5, 3))))
    assert "up to 200,000 rows" in TSNE().check(dataset(np.arange(200_001)[:, None]))
    with pytest.raises(InputError, match="Nothing varies"):
        run(TSNE(), dataset(np.arange(4)[:, None], levels={0: tuple("abcd")}))
