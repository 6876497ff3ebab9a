import numpy as np
import pytest
from sklearn.datasets import load_digits

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens.methods.reductions.autoencoder import Autoencoder
from featurelens.methods.reductions.shared import maps
from featurelens.numerics.network import LEAK, OUTPUT, Network, forward
from tests.data import dataset, run

DIGITS = dataset(load_digits().data / 16, image_shape=(8, 8))


def plain_error(layers, X):
    values = X.astype(float)
    for position, layer in enumerate(layers):
        values = values @ layer[:-1] + layer[-1]
        if position not in (2, 5):
            values = np.where(values > 0, values, LEAK * values)
    return ((values - X) ** 2).mean()


def test_the_first_step_goes_against_the_numerical_gradient():
    rng = np.random.default_rng(0)
    X, network = rng.standard_normal((10, 4), np.float32), Network((4, 5, 3, 2), rng)
    before = [layer.astype(float) for layer in network.layers]
    error = plain_error(before, X)
    assert ((forward(network.layers, X, OUTPUT, Progress()) - X) ** 2).mean() == pytest.approx(error, rel=1e-5)
    assert network.train(X, np.arange(10), 10, 0.01, Progress()) == pytest.approx(error, rel=1e-5)
    for old, new in zip(before, network.layers, strict=True):
        for place in np.ndindex(old.shape):
            old[place] += 1e-7
            slope = (plain_error(before, X) - error) / 1e-7 * X.size / 2
            old[place] -= 1e-7
            # Adam's first step is the rate times the slope's sign, softened near zero.
            assert new[place] - old[place] == pytest.approx(-0.01 * slope / (abs(slope) + 3.16e-5), abs=2e-4)


def test_two_units_beat_two_principal_components_on_held_out_digits():
    result = run(Autoencoder(), DIGITS)
    figures, images, history = result.figures, result.reconstructions, result.history
    assert figures["held_out_error"] < 0.7 * figures["pca_held_out_error"]
    assert images.errors["PCA"] == pytest.approx(figures["pca_held_out_error"], rel=1e-4)
    for name, rebuilt in images.rebuilt.items():
        assert ((rebuilt - DIGITS.X[images.rows]) ** 2).mean() == pytest.approx(images.errors[name], rel=0.25)
    assert history.iterations[-1] == history.losses["Held out"].argmin()
    np.testing.assert_array_equal(history.frames[-1], result.coordinates)


def test_training_on_noise_stops_early():
    result = run(Autoencoder(iterations=1000), dataset(np.random.default_rng(0).normal(size=(60, 20))))
    assert result.history.loss_iterations[-1] < 200 and "stopped early" in result.notes[0]
    assert result.reconstructions is None


def test_the_seed_decides_the_map_and_labels_do_not():
    X, y = load_digits(return_X_y=True)
    first = run(Autoencoder(iterations=2), dataset(X)).coordinates
    np.testing.assert_array_equal(first, run(Autoencoder(iterations=2), dataset(X, y)).coordinates)
    assert not np.allclose(first, run(Autoencoder(iterations=2, seed=1), dataset(X)).coordinates)


@pytest.mark.parametrize(("rows", "columns", "epochs"), [(1000, 10, 200), (400_000, 1, 100), (5_000_000, 1, 10)])
def test_the_default_epochs_follow_the_size(rows, columns, epochs):
    assert Autoencoder().resolve(dataset(np.zeros((rows, columns)))).iterations == epochs


def test_frames_stay_under_the_cap(monkeypatch):
    monkeypatch.setattr(maps, "HISTORY_BYTES", 100_000)
    frames = run(Autoencoder(iterations=12), DIGITS).history.frames
    assert len(frames) > 2 and sum(frame.nbytes for frame in frames) <= 100_000


def test_stop_keeps_the_map_so_far():
    class StopAtHalf(Progress):
        def report(self, fraction, text, partial=None):
            if fraction > 0.5:
                raise Stopped
            super().report(fraction, text, partial)

    progress = StopAtHalf()
    with pytest.raises(Stopped):
        Autoencoder(iterations=10).resolve(DIGITS).run(DIGITS, progress)
    assert progress.status.partial.history.iterations == (0, 1, 2, 3, 4, 5)


@pytest.mark.parametrize("X", [[[1], [2], [4]], np.tile([[0, 1], [1, np.nan]], (20, 1))])
def test_tiny_data_gives_a_finite_map(X):
    result = run(Autoencoder(iterations=5), dataset(X))
    assert result.coordinates.shape == (len(X), 2) and np.isfinite(result.coordinates).all()
    assert np.isfinite(list(result.figures.values())).all()
