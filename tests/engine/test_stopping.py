import numpy as np
import pytest
from scipy import stats

from featurelens.scoring.choice import leaders
from featurelens.scoring.measures import Curve
from featurelens.scoring.metrics import METRICS
from featurelens.scoring.stopping import is_worthwhile, within_one_se

ACCURACY, LOG_LOSS = METRICS["accuracy"], METRICS["log_loss"]


def two_folds(means, errors):
    return np.array(means)[:, None] + np.outer(errors, [-1, 1])


def test_the_smallest_size_within_one_standard_error_is_chosen():
    curve = Curve(ACCURACY, np.array([2, 3, 6]), two_folds([0.87, 0.885, 0.9], [0.02] * 3))
    assert within_one_se(curve) == (1, pytest.approx(0.88))


def test_the_cautious_line_is_the_lowest_mean_plus_error():
    curve = Curve(LOG_LOSS, np.array([1, 2, 3]), two_folds([0.55, 0.51, 0.5], [0.01, 0.01, 0.1]))
    assert within_one_se(curve) == (0, pytest.approx(0.6))
    assert within_one_se(curve, cautious=True) == (1, pytest.approx(0.52))


@pytest.mark.parametrize(("stop", "needed"), [("delta", 0.03), ("one_se", 0.05)])
def test_a_feature_must_gain_delta_or_a_standard_error(stop, needed):
    larger = np.array([0.45, 0.55])
    assert [is_worthwhile(stop, 0.03, larger + needed * share, larger) for share in (0.99, 1.01)] == [False, True]


def test_the_t_test_allows_for_overlapping_folds():
    larger, wobble = np.linspace(0.3, 0.6, 5), np.array([-2, -1, 0, 1, 2]) / 100
    needed = stats.t.ppf(0.95, 4) * stats.sem(wobble) * 1.5  # the root of 1 + folds × test rows / training rows
    found = [is_worthwhile("t_test", 0, larger + wobble + needed * share, larger) for share in (0.99, 1.01)]
    assert found == [False, True]


@pytest.mark.parametrize("stop", ["delta", "one_se", "t_test"])
def test_no_gain_is_never_worthwhile(stop):
    assert not is_worthwhile(stop, 0, np.ones(3), np.ones(3))


def test_ties_go_to_log_loss_and_then_to_order():
    means = np.array([[0.8, 0.1], [0.9, 0.5], [0.9, 0.4], [0.9 + 1e-12, 0.4 - 1e-12]])
    assert leaders(means[:, :, None].repeat(3, axis=2), [ACCURACY, LOG_LOSS]) == [2, 3, 1, 0]


def test_tiny_errors_in_the_targets_units_are_not_ties():
    assert leaders(two_folds([2e-12, 1e-12], [0, 0])[:, None], [METRICS["rmse"]]) == [1, 0]


def test_caution_prefers_the_steadier_candidate():
    scores = two_folds([0.9, 0.88], [0.05, 0.01])[:, None]
    assert [leaders(scores, [ACCURACY], cautious)[0] for cautious in (False, True)] == [0, 1]
