import numpy as np
import pytest

from featurelens.data.reading import open_source
from featurelens.methods.embedded.relief import Relief
from tests.data import dataset, public, run

MADELON = "29 49 65 106 129 154 242 282 319 337 339 379 434 443 452 454 456 473 476 494"


def plain_relief(data, neighbors, scale, leave_out):
    low, high = np.nanmin(data.X, axis=0), np.nanmax(data.X, axis=0)
    X, y = np.where(np.isnan(data.X), low - (high - low) / 2, data.X), data.y
    units = np.ptp(X, axis=0) if scale == "range" else 2 * X.std(axis=0)
    gaps = np.minimum(np.abs(X[:, None] - X) / units, 1)
    for feature in data.levels:
        gaps[..., feature] = X[:, None, feature] != X[:, feature]
    weights = np.zeros(data.n_features)
    for feature in range(data.n_features):
        own = gaps[..., feature]
        distances = gaps.sum(axis=2) - leave_out * own + np.diag(np.full(len(y), np.inf))
        order = distances.argsort(axis=1)[:, :-1]
        if not data.classes:
            near = np.arange(len(y))[:, None], order[:, :neighbors]
            apart = (np.abs(y[:, None] - y) / np.ptp(y))[near]
            weights[feature] = np.average(own[near], weights=apart) - np.average(own[near], weights=1 - apart)
            continue
        for row, others in enumerate(order):
            for label in np.unique(y):
                share = -1 if label == y[row] else np.mean(y == label) / np.mean(y != y[row])
                weights[feature] += share * own[row, others[y[others] == label][:neighbors]].mean() / len(y)
    return weights


@pytest.mark.parametrize(("scale", "leave_out", "rows"), [("range", False, 600), ("spread", True, 90)])
@pytest.mark.parametrize("regression", [False, True])
def test_weights_match_the_papers_definition(regression, scale, leave_out, rows):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(rows, 9)), rng.integers(3, size=rows)]
    y = X[:, 0] * X[:, 1] + X[:, 9]
    X[::7, 2] = np.nan
    y = y if regression else np.digitize(y, [1, np.sort(y)[-4]])  # the last class has fewer rows than neighbours
    data = dataset(X, y, regression=regression, levels={9: tuple("abc")})
    ranking = run(Relief(neighbors=5, scale=scale, leave_out=leave_out), data)
    assert ranking.scores == pytest.approx(plain_relief(data, 5, scale, leave_out), abs=1e-6)


@pytest.mark.parametrize("binary", [False, True])
def test_it_finds_an_exclusive_or(binary):
    X = np.random.default_rng(0).normal(size=(400, 22))
    data = dataset(X > 0 if binary else X, (X[:, 4] > 0) ^ (X[:, 17] > 0))
    assert set(run(Relief(k=2), data).selected) == {4, 17}
    assert Relief().scoring(data).model == "boosting"


def test_a_linear_judge_is_noted():
    X = np.random.default_rng(0).normal(size=(60, 3))
    assert "linear model" in run(Relief(model="logistic"), dataset(X, X[:, 0] > 0)).notes[0]


def test_sampled_rows_and_capped_neighbours_are_noted():
    X = np.random.default_rng(0).normal(size=(12, 3))
    sampled, capped = run(Relief(rows=8), dataset(X, np.arange(12) % 2)).notes
    assert "8 of the 12 rows" in sampled and "only 6 neighbours" in capped


def test_madelons_twenty_relevant_features_come_first():
    data = open_source(public("madelon.csv.gz")).data
    assert set(data.names(run(Relief(k=20), data).selected)) == {f"f{number}" for number in MADELON.split()}
