from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featurelens.base.errors import InputError, Stopped
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.runs import folding, nested, running, stability
from featurelens.runs.comparison import Compare, consensus
from featurelens.runs.intervals import beats_chance
from featurelens.runs.records import Comparison, Contender
from featurelens.runs.stability import in_words, stability_index
from featurelens.runs.substitutes import substitutes
from featurelens.scoring import splits
from featurelens.scoring.splits import split
from featurelens.scoring.validation import Scoring
from tests.data import dataset, public
from tests.tables import customers, headline, saved, summary, verified


def verify(id, data, progress=None, previous=None, **settings):
    method = running.prepare(catalog.find(id)(**settings), data)
    shown = method.run(data, Progress())
    return nested.verify(method, shown, data, method.scoring(data), progress or Progress(), previous, False)


def choices(verification):
    return [selection.selected for selection in verification.selections]


def signal(rows=80, features=12, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, features))
    return X, X[:, 0] + X[:, 1] + X[:, 2] / 2 > 0


def test_the_honest_score_is_that_of_a_scikit_learn_pipeline():
    X, y = signal()
    pipeline = make_pipeline(SelectKBest(k=4), StandardScaler(), LogisticRegression(tol=1e-10, max_iter=9999))
    deals = [StratifiedKFold(5, shuffle=True, random_state=seed) for seed in range(5)]
    expected = np.mean([cross_val_score(pipeline, X, y, cv=folds, scoring="neg_log_loss") for folds in deals])
    assert verify("correlation", dataset(X, y), k=4, metric="log_loss").honest.mean() == pytest.approx(
        -expected, abs=1e-6
    )


@pytest.mark.parametrize("id", ["forward", "svm_rfe", "mrmr", "mutual_information"])
def test_noise_scores_as_chance(id, monkeypatch):
    """The benchmarks do the same with 2,000 features, which takes minutes."""
    monkeypatch.setattr(folding, "MOST_ROUNDS", 1)
    monkeypatch.setattr(stability, "usual_pairs", lambda data, load: 1)
    noise = [dataset(np.random.default_rng(seed).normal(size=(60, 24)), np.arange(60) % 2) for seed in range(20)]
    assert np.mean([verify(id, data, folds=3).honest.mean() for data in noise]) == pytest.approx(0.5, abs=0.05)


def test_the_headline_calls_noise_chance_although_the_search_scores_high(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 500))).add_prefix("g").assign(label=["a", "b"] * 20)
    run = verified(catalog.find("forward")(), open_source(saved(frame, tmp_path)))
    assert max(step.scores["accuracy"].mean() for step in run.selection.steps) > 0.85
    assert headline(run).text.startswith("No better than chance") and headline(run).warning
    assert summary(run)["honest_score"] < 0.65


@pytest.mark.parametrize("id", ["forward", "mutual_information", "svm_rfe"])
def test_held_out_rows_change_nothing_fitted_for_their_fold(id):
    X, y = signal()
    X[::7, 1] = np.nan
    data = dataset(X, y)
    held_out = split(data, 5, 0)[0].test
    X[held_out] = 50 * np.random.default_rng(1).normal(size=X[held_out].shape)
    before, after = verify(id, data), verify(id, dataset(X, y))
    assert choices(after)[0] == choices(before)[0]
    assert after.honest.mean() != before.honest.mean() and choices(after)[1:] != choices(before)[1:]


def test_a_held_out_row_does_not_move_the_prediction_for_another():
    X, y = signal()
    data = dataset(X, y)
    rows = split(data, 5, 0)[0]
    X[rows.test[1:]] *= 100
    scoring = catalog.find("forward")(metric="log_loss").scoring(data)
    first = [rows._replace(test=rows.test[:1])]
    scores = [
        nested.CrossValidation(d, scoring, Progress(), splits=first).subsets([(0, 1)]) for d in (data, dataset(X, y))
    ]
    assert scores[0] == scores[1]


def test_subjects_stay_on_one_side_of_every_split(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    subjects = np.repeat(np.arange(10), 6)
    frame = pd.DataFrame(random.normal(size=(10, 20))[subjects] + random.normal(size=(60, 20)) / 100).add_prefix("g")
    frame = frame.assign(subject=[f"P{s}" for s in subjects], label=np.array(list("ababbaabab"))[subjects])
    path, method = saved(frame, tmp_path), catalog.find("correlation")()
    assert (
        summary(verified(method, open_source(path, roles=Roles(ignore=("subject",), group=""))))["honest_score"] > 0.95
    )

    seen = []

    group_folds = splits._group_folds

    def checked(data, folds, seed):
        fold = group_folds(data, folds, seed)
        assert all(len(set(fold[data.groups == group])) == 1 for group in set(data.groups))
        seen.append(seed)
        return fold

    monkeypatch.setattr(splits, "_group_folds", checked)
    monkeypatch.setattr(splits, "shuffled_split", None)  # no split may fall back on rows
    run = running.verify(verified(method, open_source(path, roles=Roles(group="subject"))), Progress(), rounds=1)
    assert len(seen) == 5 + 5 + 5 + 1  # deals of the outer folds, the first deal's inner folds, halves and one more
    assert not summary(run)["better_than_chance"]


def test_a_stopped_verification_goes_on_to_the_same_end():
    class StopsAtFirstFold(Progress):
        def report(self, fraction, text, partial=None):
            if partial is not None:
                self.stop()
            super().report(fraction, text, partial)

    data, progress = dataset(*signal()), StopsAtFirstFold()
    with pytest.raises(Stopped):
        verify("correlation", data, progress)
    assert len(progress.status.partial.selections) == 1
    resumed, whole = verify("correlation", data, previous=progress.status.partial), verify("correlation", data)
    assert choices(resumed) == choices(whole)
    np.testing.assert_array_equal(resumed.curve.scores, whole.curve.scores)


def test_the_verdict_is_reported_before_the_non_linear_reference_is_fitted():
    class StopsAtTheVerdict(Progress):
        def report(self, fraction, text, partial=None):
            if partial and partial.complete:
                self.stop()
            super().report(fraction, text, partial)

    data, progress = dataset(*signal()), StopsAtTheVerdict()
    with pytest.raises(Stopped):
        verify("forward", data, progress)
    early, whole = progress.status.partial, verify("forward", data)
    assert early.nonlinear is None and whole.nonlinear.shape == whole.honest.shape
    assert np.array_equal(early.honest, whole.honest) and len(early.halves) == len(whole.halves)


def test_a_ranking_is_cut_by_the_one_se_rule_unless_the_user_picks(tmp_path):
    source = open_source(saved(customers(300), tmp_path))
    unverified = running.execute(catalog.find("correlation")(metric="log_loss"), source, Progress())
    assert "not verified yet" in headline(unverified).text and summary(unverified)["honest_score"] is None
    run = running.verify(unverified, Progress())
    assert set(run.selected_names) == {"spend", "calls", "plan"}
    picked = replace(run, picked=1)
    assert picked.selected_names == ["spend"]
    assert picked.reruns == ((0,),) * 10 and summary(picked)["stability"] == 1
    assert summary(picked)["honest_score"] == pytest.approx(run.nested.curve.mean[1])


def test_stability_has_its_known_values():
    assert stability_index([(0, 1), (0, 1)] * 2, tuple(range(10))) == 1
    # Kuncheva's index: (shared - k²/p) / (k - k²/p).
    assert stability_index([(0, 1, 2), (0, 1, 3)], tuple(range(10))) == pytest.approx((2 - 0.9) / (3 - 0.9))
    random = np.random.default_rng(0)
    assert abs(stability_index([tuple(random.permutation(50)[:10]) for _ in range(2000)], tuple(range(50)))) < 0.01


@given(st.lists(st.sets(st.integers(0, 7)), min_size=2, max_size=6))
def test_stability_is_bounded(subsets):
    index = stability_index([tuple(subset) for subset in subsets], tuple(range(8)))
    assert index is None or -1 - 1e-9 <= index <= 1 + 1e-9


def test_forced_features_and_empty_lists_are_not_stable():
    assert stability_index([(), ()], (0, 1, 2)) is None
    assert stability_index([(0,), (0,)], (1, 2)) is None
    assert stability_index([(0, 1), (0, 2)], (1, 2, 3, 4)) < 0


def test_noise_is_not_stable():
    indices = []
    for seed in range(12):
        data = dataset(np.random.default_rng(seed).normal(size=(200, 30)), np.arange(200) % 2)
        method = running.prepare(catalog.find("correlation")(k=3), data)
        halves = stability.on_halves(method, 3, data, 0, Progress())
        indices.append(stability_index([half.selected for half in halves], method.free(data)))
    assert abs(np.mean(indices)) < 0.07
    assert in_words(1, beats_chance=False).startswith("Unstable")


def test_a_substitute_keeps_the_score_where_a_mere_correlate_does_not():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 8))
    X[:, 1] = 0.9 * X[:, 0] + 0.44 * X[:, 1]
    X[:, 5] = -X[:, 1] + X[:, 5] / 100
    X[:, 6] = X[:, 0] + X[:, 6] / 3  # correlates at 0.95, but blurs the difference that matters
    data = dataset(X, X[:, 0] - X[:, 1] + random.normal(size=400) / 20, regression=True)
    first, second = substitutes(data, (0, 1), tuple(range(8)), Scoring("linear", "r2", 5, 0), Progress())
    assert first == ([], 2) and second == ([(5, pytest.approx(1, abs=0.02))], 2)


def test_the_consensus_is_the_mean_rank_with_unranked_features_tied_last():
    parts = {"k": 1, "seconds": 0, "curve": None, "honest": None, "stability": None}
    contenders = (Contender(ranked=(2, 0, 1), **parts), Contender(ranked=(0,), **parts))
    features, ranks, mean = consensus(
        Comparison(measure=None, contenders=contenders, all_features=None, no_features=None)
    )
    assert features.tolist() == [0, 2, 1] and mean.tolist() == [1.5, 1.75, 2.75]
    np.testing.assert_array_equal(ranks, [[2, 1], [1, np.nan], [3, np.nan]])


def test_a_map_that_cannot_place_new_rows_is_not_compared():
    with pytest.raises(InputError, match="t-SNE has no ordered components"):
        running.prepare(Compare(methods=("forward", "tsne")), dataset(*signal()))


def test_on_cell2cell_forward_selection_beats_svd_until_they_meet():
    source = open_source(public("Cell2Cell_data.csv"))
    result = verified(Compare(methods=("forward", "svd"), metric="log_loss"), source).result
    forward, svd = (dict(zip(c.curve.sizes.tolist(), c.curve.mean, strict=True)) for c in result.contenders)
    assert all(forward[k] < svd[k] - 0.002 for k in range(1, 10))
    assert forward[10] == pytest.approx(svd[10], abs=3e-4) and forward[11] == pytest.approx(svd[11], abs=1e-6)


def test_noise_on_few_rows_is_seldom_called_better_than_chance():
    called = 0
    for seed in range(40):
        data = dataset(np.random.default_rng(seed).normal(size=(24, 10)), np.arange(24) % 2)
        found = verify("correlation", data, k=2)
        called += beats_chance(found.curve.measure, found.honest, found.no_features, data)
    assert called <= 2


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1", "roc_auc", "log_loss"])
def test_a_real_signal_on_few_rows_is_called_better_than_chance(metric):
    y = np.arange(40) % 2
    data = dataset(np.random.default_rng(0).normal(size=(40, 10)) + 2.5 * np.outer(y, np.arange(10) == 3), y)
    found = verify("correlation", data, metric=metric)
    assert beats_chance(found.curve.measure, found.honest, found.no_features, data)
