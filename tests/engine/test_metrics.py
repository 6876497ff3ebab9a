import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics as oracle

from featurelens.base.progress import Progress
from featurelens.models.fold import Split
from featurelens.scoring.metrics import FLOOR, default_metric, metrics_for, score
from featurelens.scoring.validation import CrossValidation, Scoring
from tests.data import dataset


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("kind", ["mild", "confident", "votes"])
def test_class_metrics_equal_scikit_learns(classes, kind):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=1100)
    if kind == "votes":  # full of ties
        probabilities = (rng.multinomial(5, np.ones(classes) / classes, (2, len(y))).mT + 1) / (5 + classes)
        predictions = np.log(probabilities) + 3
    else:
        predictions = rng.normal(size=(2, classes, len(y))) * (20 if kind == "confident" else 1)
        probabilities = softmax(predictions, axis=1)
    names = metrics_for("classification")
    for found, p in zip(score(names, y, predictions), probabilities.mT, strict=True):
        found, guess = dict(zip(names, found, strict=True)), p.argmax(axis=1)
        auc = oracle.roc_auc_score(y, p[:, 1] if classes == 2 else p, multi_class="ovr")
        # Probabilities that round to 1 tie in scikit-learn.
        assert found.pop("roc_auc") == pytest.approx(auc, abs=1e-3 if kind == "confident" else 1e-12)
        expected = {
            "accuracy": oracle.accuracy_score(y, guess),
            "balanced_accuracy": oracle.balanced_accuracy_score(y, guess),
            "log_loss": oracle.log_loss(y, p),
            "f1": oracle.f1_score(y, guess, average="binary" if classes == 2 else "macro"),
        }
        assert found == pytest.approx(expected, abs=1e-11)


@given(offset=st.sampled_from([0, 1e9]), unit=st.sampled_from([1, 1e3]), rows=st.integers(2, 40))
def test_amount_metrics_equal_scikit_learns(offset, unit, rows):
    y, guess = offset + unit * np.random.default_rng(rows).normal(size=(2, rows))
    expected = [f(y, guess) for f in (oracle.r2_score, oracle.root_mean_squared_error, oracle.mean_absolute_error)]
    assert score(["r2", "rmse", "mae"], y, guess[None, None])[0] == pytest.approx(expected, rel=1e-6)


def test_certain_mistakes_have_a_finite_loss():
    predictions = np.tile([[1e9], [0.0]], (1, 1, 100))
    assert score(["log_loss"], np.ones(100, np.intp), predictions)[0, 0] == pytest.approx(-np.log(FLOOR))


def test_a_dominant_class_makes_log_loss_the_default():
    defaults = [default_metric(dataset(np.zeros((100, 1)), np.arange(100) < most)) for most in (70, 71)]
    assert defaults == ["accuracy", "log_loss"]


def test_f1_is_that_of_the_rarer_class():
    """With nothing to go by, the best is to call every row rare: 4 right among 20 called."""
    data = dataset(np.zeros((20, 1)), np.arange(20) >= 4)
    assert CrossValidation(data, Scoring("lda", "f1", 2, 0), Progress()).subsets([()]).max() == pytest.approx(8 / 24)


def test_a_class_that_training_never_saw_is_a_modest_loss():
    y = np.array([0, 2] * 10 + [1])
    rows = Split(np.arange(20), np.array([20]))
    validation = CrossValidation(dataset(y[:, None], y), Scoring("lda", "log_loss", 2, 0), Progress(), splits=[rows])
    assert validation.subsets([()]).item() == pytest.approx(np.log(43))
