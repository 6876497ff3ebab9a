import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score, mutual_info_score, precision_score, recall_score
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from featurelens.methods.filters.correlation import Correlation
from featurelens.methods.filters.mrmr import Mrmr
from featurelens.methods.filters.mutual_information import MutualInformation
from featurelens.methods.filters.stump import Stump
from featurelens.numerics.information import bin_codes
from featurelens.numerics.ranks import mean_ranks
from featurelens.scoring.splits import split
from tests.data import dataset, run

COLUMNS = arrays(float, (2, 30), elements=st.integers(-20, 20).map(float) | st.just(np.nan))


def bits_beyond_chance(a, b):
    return (mutual_info_score(a, b) - expected_mutual_information(contingency_matrix(a, b), len(a))) / np.log(2)


def discrete(rows=400):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=rows)
    X = np.c_[*(np.where(rng.random(rows) < 0.3 + 0.06 * j, y, rng.integers(3 + j, size=rows)) for j in range(7))]
    X[:, 4] = np.where(rng.random(rows) < 0.8, X[:, 6], X[:, 4])
    return X, y


def test_information_is_the_counted_less_the_expected():
    X, y = discrete()
    gapped = np.where(X == 0, np.nan, X)
    ranking = run(MutualInformation(), dataset(gapped, y, levels={1: tuple("abcd")}))
    assert ranking.scores == pytest.approx([bits_beyond_chance(x, y) for x in X.T])
    assert ranking.details["uncorrected"] == pytest.approx([mutual_info_score(x, y) / np.log(2) for x in X.T])


def test_information_between_continuous_columns_nears_the_true_value():
    x, noise, other = np.random.default_rng(0).normal(size=(3, 20_000))
    ranking = run(MutualInformation(), dataset(np.c_[x, other], 0.6 * x + 0.8 * noise, regression=True))
    assert ranking.scores == pytest.approx([-np.log2(0.8), 0], abs=0.015)


def test_a_very_common_value_costs_one_bin():
    column = np.r_[np.zeros(920), np.arange(1.0, 81)]
    assert np.bincount(bin_codes(column[None], 5, np.array([5]))[0]).tolist() == [0, 920, 20, 20, 20, 20]


@given(COLUMNS, st.integers(2, 8))
def test_bins_keep_order_and_ties(columns, bins):
    for column, codes in zip(columns, bin_codes(columns, bins, np.full(2, bins)), strict=True):
        assert ((codes == 0) == np.isnan(column)).all() and codes.max() <= bins
        assert (codes[:, None] <= codes)[column[:, None] <= column].all()


@given(COLUMNS)
def test_mean_ranks_match_pandas(columns):
    np.testing.assert_array_equal(mean_ranks(columns), pd.DataFrame(columns).rank(axis=1))


@pytest.mark.parametrize(("kind", "oracle"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
@pytest.mark.parametrize("regression", [False, True])
def test_correlation_matches_scipy(kind, oracle, regression):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 6)).round(1)
    y = (X[:, 0] - X[:, 1] + rng.normal(size=80)).round(1)
    y = y if regression else 1.0 * (y > 0)
    X[:20, 1] = np.nan
    ranking = run(Correlation(kind=kind), dataset(X, y, regression=regression))
    r, p = np.array([tuple(oracle(x[x == x], y[x == x])) for x in X.T]).T
    assert ranking.details["r"] == pytest.approx(r)
    assert ranking.details["sign"] == pytest.approx(np.sign(r))
    assert ranking.details["p_value"] == pytest.approx(p)
    assert ranking.details["q_value"] == pytest.approx(stats.false_discovery_control(p))
    assert np.delete(ranking.scores, 1) == pytest.approx(np.delete(np.abs(r), 1))


def test_correlation_with_classes_or_text_is_anova_or_chi_square():
    X, y = discrete(150)
    levels = {0: tuple("abc")}
    details = run(Correlation(), dataset(X, y, levels=levels)).details
    assert (details["F"][1], details["p_value"][1]) == pytest.approx(stats.f_oneway(*(X[y == c, 1] for c in range(3))))
    assert details["p_value"][0] == pytest.approx(stats.chi2_contingency(contingency_matrix(X[:, 0], y)).pvalue)
    details = run(Correlation(), dataset(X, y, regression=True, levels=levels)).details
    assert (details["F"][0], details["p_value"][0]) == pytest.approx(
        stats.f_oneway(*(y[X[:, 0] == c] for c in range(3)))
    )


def plain_stump(x, member, data, price):
    """Held-out calls of the best of all rules, tried one by one."""
    called = np.zeros(len(x), bool)
    for train, test in split(data, 5, 0):
        values = np.unique(x[train][~np.isnan(x[train])])
        cuts = [-np.inf, *(values[1:] + values[:-1]) / 2, np.inf]
        worth = member[train] - (price or member[train].mean())
        rules = [x > np.inf, *(rule for cut in cuts for rule in (x <= cut, x > cut))]
        best = max(rules, key=lambda rule: worth[rule[train]].sum().round(6))
        called[test] = (best | np.isnan(x) & (worth[np.isnan(x[train])].sum() > 1e-6))[test]
    return called


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("metric", "oracle"),
    [
        ("balanced_accuracy", balanced_accuracy_score),
        ("error_rate", lambda member, called: np.mean(member != called)),
        ("precision", lambda member, called: precision_score(member, called, zero_division=0)),
        ("recall", recall_score),
        ("f1", f1_score),
    ],
)
def test_stump_matches_a_plain_search(metric, oracle, classes):
    rng = np.random.default_rng(0)
    y = rng.choice(classes, 121, p=[0.7, 0.3] if classes == 2 else [0.5, 0.3, 0.2])
    X = np.c_[y + rng.normal(size=121), (rng.normal(size=121) - y).round(), rng.normal(size=121)]
    X[(y == 1) & (rng.random(121) < 0.5), 2] = np.nan
    data, price = dataset(X, y), 0.5 if metric == "error_rate" else None
    judged = [1] if classes == 2 else range(3)
    expected = [np.mean([oracle(y == c, plain_stump(x, y == c, data, price)) for c in judged]) for x in X.T]
    assert run(Stump(metric=metric), data).scores == pytest.approx(expected)


def test_stump_matches_scikit_learns_error_where_the_best_cut_is_plain():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(100, 1))
    data = dataset(x, x[:, 0] ^ (rng.random(100) < 0.2))
    errors = 1 - cross_val_score(DecisionTreeClassifier(max_depth=1), x, data.labels, cv=split(data, 5, 0))
    ranking = run(Stump(metric="error_rate"), data)
    assert (ranking.scores[0], ranking.errors[0]) == pytest.approx((errors.mean(), stats.sem(errors)))


def test_stump_shows_its_rule():
    x = np.arange(60.0)
    X = np.c_[x // 20, -(x // 20), x // 10 % 6, np.ones(60)]
    ranking = run(Stump(), dataset(X, np.where(x >= 40, "ill", "well"), levels={2: tuple("abcdef")}))
    assert ranking.scores == pytest.approx([1, 1, 1, 0.5])
    assert ranking.details["threshold"][:2].tolist() == [1.5, -1.5]
    assert ranking.details["side"].tolist() == ["above", "below", "by level", "none"]
    assert ranking.details["predicts"][0] == "ill"


def test_stump_refuses_amounts_and_is_verified_by_the_usual_metric():
    X, y = discrete(60)
    assert "numeric" in Stump().check(dataset(X, y, regression=True))
    resolved = Stump(metric="recall").resolve(dataset(X, y))
    assert (resolved.metric, resolved.scoring(dataset(X, y)).metric) == ("recall", "accuracy")


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_mrmr_matches_a_plain_search(direction):
    X, y = discrete()
    relevance = [bits_beyond_chance(x, y) for x in X.T]
    pairs = [[max(0, bits_beyond_chance(a, b)) for a in X.T] for b in X.T]
    path = run(Mrmr(direction=direction), dataset(X, y))
    assert path.provisional and len(path.selected) == 7 and not path.steps[0].scores
    for position, step in enumerate(path.steps[1:]):
        held = set(path.subset(position))
        candidates, pick = (set(range(7)) - held, max) if direction == "forward" else (held, min)
        criteria = {f: relevance[f] - np.mean([pairs[f][g] for g in held - {f}] or 0) for f in candidates}
        best = pick(criteria, key=criteria.get)
        assert step.features == (best,)
        assert step.scores["criterion"] == pytest.approx([criteria[best]])
        assert step.scores["redundancy"] == pytest.approx([relevance[best] - criteria[best]])
        assert [r.score for r in step.runners_up] == pytest.approx([criteria[r.features[0]] for r in step.runners_up])


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_mrmr_prefers_a_weak_signal_to_a_copy_and_a_copy_to_noise(direction):
    strong, weak, blur, *noise = np.random.default_rng(0).normal(size=(8, 500))
    data = dataset(np.c_[*noise, strong + 0.3 * blur, weak, strong], strong + 0.5 * weak > 0)
    assert set(run(Mrmr(direction=direction, k=2), data).selected) == {7, 6}
    path = run(Mrmr(direction=direction, k=3), data)
    assert set(path.selected) == {7, 6, 5} and not path.provisional


def test_backward_mrmr_starts_from_the_most_relevant_with_a_note():
    data = dataset(*discrete())
    path = run(Mrmr(direction="backward", pool=3), data)
    assert set(path.steps[0].features) == set(run(MutualInformation(k=3), data).selected)
    assert "3 most relevant of 7" in path.notes[0]
