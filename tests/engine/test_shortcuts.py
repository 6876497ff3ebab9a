"""What large data is spared, checked against doing the work in full."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.models import logistic as logistic_model
from featurelens.models.fold import Split
from featurelens.models.ridge import ridge_weights
from featurelens.numerics import logistic
from featurelens.numerics.proximal import GroupLasso
from featurelens.runs import folding, inner_folds, nested, rerunning, sizing
from featurelens.runs.comparison import parse_entry
from featurelens.runs.running import prepare
from featurelens.scoring.metrics import METRICS
from featurelens.scoring.validation import CrossValidation


def table(rows, features, classes=2, useful=4):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features))
    weights = random.permuted(np.tile(np.linspace(-1, 1, classes), (useful, 1)), axis=1)
    y = (X[:, :useful] @ weights + random.gumbel(size=(rows, classes))).argmax(axis=1)
    names = tuple(map(str, range(features)))
    return Dataset(X=X, features=names, target="y", y=y.astype(float), classes=tuple(map(str, range(classes))))


def verified(words, data):
    method = prepare(parse_entry(words), data)
    shown = method.run(data, Progress())
    return nested.verify(method, shown, data, method.scoring(data), Progress(), contending=True)


@pytest.mark.parametrize("classes", [2, 3, 20])
def test_rows_shared_out_in_stretches_reach_the_same_optimum(classes, monkeypatch):
    monkeypatch.setattr(logistic, "TASK_ROWS", 1500)
    data = table(6000, 6, classes)
    columns = np.ascontiguousarray(np.vstack([np.ones(6000), data.X.T]))
    *_, weights = logistic.Problem(columns, data.y, classes, lambda: None).nested([5, 6, 7])
    oracle = LogisticRegression(solver="newton-cg", tol=1e-10).fit(data.X, data.y)
    np.testing.assert_allclose(weights[1:].T, oracle.coef_, atol=1e-5)


def test_rough_fits_leave_the_path_and_its_scores_as_they_were(monkeypatch):
    data = table(1500, 26, classes=20)
    method = prepare(parse_entry("forward k=6 folds=3"), data)
    quick = method.run(data, Progress())
    monkeypatch.setattr(logistic_model, "ROUGH_CELLS", np.inf)
    for step, exact in zip(quick.steps, method.run(data, Progress()).steps, strict=True):
        assert step.features == exact.features
        assert step.scores["log_loss"] == pytest.approx(exact.scores["log_loss"], abs=1e-7)


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_tall_data_gets_the_size_that_reruns_on_every_inner_fold_give(model, monkeypatch):
    data = table(3000, 8)
    monkeypatch.setattr(sizing, "TALL_ROWS", 2000)
    monkeypatch.setattr(sizing, "TESTED_ROWS", 1000)
    assert sizing.tall_folds(data, prepare(parse_entry("correlation"), data).scoring(data), 0.8) == 3
    quick = verified(f"correlation model={model}", data)
    monkeypatch.setattr(sizing, "TALL_ROWS", np.inf)
    assert quick.k == verified(f"correlation model={model}", data).k == 4


@pytest.mark.parametrize("rows", [200, 400, 13_000])
def test_a_folds_choice_owes_nothing_to_its_held_out_rows(rows):
    data = table(rows, 8)
    method = prepare(parse_entry("correlation"), data)
    test = folding.outer_rounds(data, method.scoring(data))[0][0].test
    X = data.X.copy()
    X[test] = np.random.default_rng(1).normal(size=X[test].shape)
    X[test, 7] = 20 * data.y[test]
    before, after = (verified("correlation", each).selections for each in (data, replace(data, X=X)))
    assert (before[0].ranked, before[0].selected) == (after[0].ranked, after[0].selected)
    assert before[1].ranked != after[1].ranked


def test_few_rare_rows_groups_or_periods_are_not_tall():
    data = table(15_000, 8)
    assert sizing.is_tall(data)
    assert not sizing.is_tall(replace(data, y=1.0 * (np.arange(15_000) < 50)))
    assert not sizing.is_tall(replace(data, groups=np.arange(15_000) % 7))
    assert not sizing.is_tall(replace(data, times=np.arange(15_000.0)))


@pytest.mark.parametrize("knee", [1, 2, 9, 29, 30])
def test_bisection_finds_where_a_curve_levels_off(knee):
    def score(sizes, progress):
        return np.array([min(size, knee) / 30 + np.array([-0.001, 0.001]) for size in sizes])

    curve = sizing._bisected(list(range(1, 31)), score, METRICS["accuracy"], Progress())
    assert sizing.default_cut(curve) == knee and len(curve.sizes) <= sizing.bisection_steps(30)


def test_a_coarse_grid_holds_the_size_shown_and_all_features(monkeypatch):
    monkeypatch.setattr(sizing, "COSTLY_LOAD", 0)
    found = verified("correlation", table(700, 19, useful=15))
    assert found.curve.sizes.tolist() == [*range(13), 14, 17, 19] and found.k in found.curve.sizes
    assert found.all_features == pytest.approx(found.curve.scores[-1])


def test_a_heavy_search_cut_short_has_the_same_verified_score(monkeypatch):
    data = table(700, 20)
    whole = verified("forward folds=3", data)
    monkeypatch.setattr(rerunning, "HEAVY_LOAD", 0)
    short = verified("forward folds=3", data)
    assert short.curve.sizes[-1] == short.k + 10 < whole.curve.sizes[-1]
    assert short.honest == pytest.approx(whole.honest) and short.all_features == pytest.approx(whole.all_features)


def test_only_forests_of_many_rows_are_rerun_with_fewer_trees():
    data = table(60_000, 4)
    forest = prepare(parse_entry("forest_impurity"), data)
    assert [rerunning.lightened(forest, data, 3, rows).trees for rows in (5000, 15_000, 60_000)] == [200, 100, 30]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_lasso_hessian_that_gains_and_loses_columns_equals_a_new_one(classes):
    data = table(200, 9, max(classes, 2))
    columns = np.ascontiguousarray(np.vstack([np.ones(200), data.X.T]))
    problem = GroupLasso(columns, np.arange(10), data.y, classes, lambda: None)
    problem.solve(problem.start()[0], np.ones(9, bool), 0.01)
    used = np.array([0, 1, 2, 3, 5, 6, 7, 9])
    problem._update_hessian(np.array([0, 1, 3, 4, 5, 6, 8, 9]), stale=True)
    problem._update_hessian(used, stale=False)
    assert problem._hessian == pytest.approx(problem._whole_hessian(used), abs=1e-6)


def test_a_rough_lasso_places_entries_near_the_exact_ones():
    data = table(400, 12, classes=4)
    lasso = prepare(parse_entry("lasso"), data)
    exact, rough = (method.run(data, Progress()) for method in (lasso, rerunning.lightened(lasso, data, 4, 400)))
    assert rough.ranked[:4] == exact.ranked[:4]
    assert rough.scores == pytest.approx(exact.scores, rel=0.05)


def test_a_projection_of_tall_data_gets_the_rank_that_every_inner_fold_gives(monkeypatch):
    data = table(3000, 3, useful=3)
    data = replace(data, X=np.repeat(data.X, 2, axis=1) + table(3000, 6).X[::-1] / 20, features=tuple("abcdef"))
    pca = prepare(parse_entry("pca"), data)
    scoring = prepare(parse_entry("correlation"), data).scoring(data)
    monkeypatch.setattr(sizing, "TALL_ROWS", 2000)
    quick, rank = nested.verify_projection(pca, data, scoring, Progress())
    monkeypatch.setattr(sizing, "TALL_ROWS", np.inf)
    full, full_rank = nested.verify_projection(pca, data, scoring, Progress())
    assert rank == full_rank <= 3 and quick.mean == pytest.approx(full.mean)


@pytest.mark.parametrize("metric", ["accuracy", "f1", "roc_auc"])
def test_a_rerun_shared_by_two_folds_scores_as_one_for_each_would(metric):
    data = table(403, 6)
    method = prepare(parse_entry(f"correlation metric={metric}"), data)
    scoring = method.scoring(data)
    splits = folding.outer_rounds(data, scoring)[0]
    rerun = partial(sizing.selector_lists, method, False)
    curves = inner_folds.curves_within(rerun, data, splits, scoring, Progress())
    for outer, curve in zip(splits, curves, strict=True):
        others = [rows for rows in splits if rows is not outer]
        for rows, scores in zip(others, curve.scores.T, strict=True):
            inner = Split(np.setdiff1d(outer.train, rows.test), rows.test)
            subsets = method.run(data.with_rows(inner.train), Progress()).subsets(curve.sizes.tolist())
            plain = CrossValidation(data, scoring, Progress(), splits=[inner]).subsets(subsets)
            assert scores == pytest.approx(plain[:, 0, 0])


@pytest.mark.parametrize(("rows", "classes"), [(60, 3), (300, 2), (400, 3)])
def test_a_wide_ridge_fit_reaches_the_optimum_with_a_hessian_or_without(rows, classes):
    data = table(rows, 500, classes)
    columns = (data.X - data.X.mean(axis=0)).T
    weights, _ = ridge_weights(columns, data.labels, classes, 250, Progress())
    oracle = LogisticRegression(C=1 / 250, tol=1e-10, max_iter=1000).fit(columns.T, data.y)
    np.testing.assert_allclose(weights.T[-len(oracle.coef_) :], oracle.coef_, atol=1e-6)
