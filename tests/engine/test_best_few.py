"""Find the best few and Boruta, on tables whose answers are known, and the two models that came with them."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge as RidgeRegression

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.methods.automatic.auto import Auto
from featurelens.methods.automatic.shared import orders, sample
from featurelens.methods.embedded.boruta import Boruta
from featurelens.models import MODELS
from featurelens.models.fold import Fold, Split
from featurelens.numerics.dual_logistic import fit_dual
from tests.data import dataset, public, run


def normal(rows, columns, seed=0):
    """Features, and noise for the target."""
    values = np.random.default_rng(seed).normal(size=(columns + 1, rows))
    return values[1:].T.copy(), values[0]


def linear(rows=600, columns=12):
    X, noise = normal(rows, columns)
    return dataset(X, 3 * X[:, 4] - 2 * X[:, 1] + X[:, 7] + noise, regression=True)


def interaction():
    """The second and sixth features matter only together, and the ninth repeats the second."""
    X, noise = normal(800, 10)
    X[:, 8] = X[:, 1] + noise / 100
    return dataset(X, X[:, 1] * X[:, 5] > 0)


def grouped_noise(seed):
    """Twenty subjects with their own class and their own level of each feature."""
    groups = np.arange(200) // 10
    X = normal(20, 10, seed)[0][groups] + normal(200, 10, seed + 100)[0] / 10
    return dataset(X, groups % 2, groups=groups)


def random_walks(seed):
    X, y = normal(300, 10, seed)
    return dataset(X.cumsum(axis=0), y.cumsum(), regression=True, times=np.arange(300.0))


class Watching(Progress):
    def __init__(self):
        super().__init__()
        self.seen = []

    def report(self, fraction, text, partial=None):
        super().report(fraction, text, partial)
        self.seen.append(self.status)


def test_it_is_listed_first():
    assert next(iter(catalog.methods())) == "auto"


def test_a_linear_signal_gets_the_linear_model():
    path = run(Auto(), linear())
    assert (path.selected, path.model) == ((4, 1, 7), "linear")
    assert path.notes[0].startswith("Least squares won")


def test_an_interaction_gets_trees_and_no_repeated_feature():
    path = run(Auto(), interaction())
    assert sorted(path.selected) in ([1, 5], [5, 8]) and path.model == "boosting"
    assert path.notes[0].startswith("Boosted trees won, with") and "less loss than logistic" in path.notes[0]


def test_a_smooth_curve_in_few_rows_gets_the_kernel():
    X, noise = normal(200, 6)
    path = run(Auto(), dataset(X, np.cos(X[:, 2] + X[:, 3]) + noise / 10, regression=True))
    assert (sorted(path.selected), path.model) == ([2, 3], "kernel")


def test_a_few_are_found_among_more_features_than_rows():
    assert run(Auto(), linear(rows=80, columns=1500)).selected == (4, 1, 7)


def test_it_goes_on_while_features_gain():
    X, noise = normal(600, 45)
    assert len(run(Auto(), dataset(X, X.sum(axis=1) + noise, regression=True)).selected) == 45


def test_a_list_is_never_longer_than_the_rows():
    y = np.arange(14) % 2
    progress, data = Watching(), dataset(normal(14, 400)[0] + y[:, None], y)
    Auto(model="logistic", folds=2).resolve(data).run(data, progress)
    assert progress.status.text == "Logistic regression, 14 features"


def test_text_with_many_levels_and_gaps_are_used():
    random = np.random.default_rng(0)
    X, noise = normal(2000, 6)
    X[:, :2], gaps = random.integers(210, size=(2000, 2)), random.random(2000) < 0.3
    X[gaps, 3] = np.nan
    y = random.normal(size=210)[X[:, 1].astype(int)] + 2 * gaps + noise / 2
    levels = dict.fromkeys((0, 1), tuple(map(str, range(210))))
    assert sorted(run(Auto(), dataset(X, y, regression=True, levels=levels)).selected) == [1, 3]


def test_a_wild_amount_does_not_decide():
    data = linear()
    assert run(Auto(), dataset(data.X, np.r_[1e9, data.y[1:]], regression=True)).selected == (4, 1, 7)


@pytest.mark.parametrize("data", [linear(), interaction()], ids=["linear", "interaction"])
@pytest.mark.parametrize("k", [1, 4, 50])
def test_k_include_and_exclude_hold(data, k):
    path = run(Auto(k=k, include=("f3",), exclude=("f5",), folds=3), data)
    assert len(path.selected) == min(k, data.n_features - 1) and path.selected[0] == 2
    subsets = path.subsets(path.sizes.tolist())
    assert all(2 in subset and 4 not in subset for subset in subsets)
    assert [len(subset) for subset in subsets] == path.sizes.tolist()


@pytest.mark.parametrize("model", ["lda", "knn", "svm", "boosting"])
def test_a_named_model_is_the_only_one(model):
    data = linear(rows=150, columns=8)
    path = run(Auto(model=model, folds=3), dataset(data.X, data.y > 0))
    assert path.model == model and set(path.selected[:2]) == {4, 1} and not path.notes


@pytest.mark.parametrize("method", [Auto(), Boruta(trees=10)], ids=["auto", "boruta"])
@pytest.mark.parametrize(
    "table", [lambda seed: dataset(normal(100, 20, seed)[0], np.arange(100) % 2), grouped_noise, random_walks]
)
def test_noise_gets_no_features(method, table):
    assert sum(bool(run(method, table(seed)).selected) for seed in range(5)) <= 1


def test_a_feature_that_matters_is_found_in_time():
    data = linear()
    assert run(Auto(), dataset(data.X, data.y, regression=True, times=np.arange(600) // 50)).selected == (4, 1, 7)


def test_the_bar_never_goes_back_and_every_path_shown_is_whole():
    progress, data = Watching(), interaction()
    Auto().resolve(data).run(data, progress)
    fractions = [status.fraction for status in progress.seen]
    assert fractions == sorted(fractions) and len(fractions) > 20
    for path in (status.partial for status in progress.seen[1:]):
        assert [len(path.subset(place)) for place in range(len(path.steps))] == [step.k for step in path.steps]


def test_the_forward_order_is_that_of_refitting_every_candidate():
    X, noise = normal(40, 60)
    X += X[:, :1]
    y = X[:, :8].sum(axis=1) + noise
    fold = Fold(dataset(X, y, regression=True), Split(np.arange(40), np.arange(0)))
    table, held = fold.train(np.arange(60)), [3]

    def cost(features):
        fitted = RidgeRegression(alpha=orders.AMOUNT_PENALTY * 40).fit(table[:, features], y)
        return np.sum((fitted.predict(table[:, features]) - y) ** 2) + fitted.alpha * np.sum(fitted.coef_**2)

    order = orders.forward(fold, (3,), np.delete(np.arange(60), 3), Progress())
    for _ in range(5):
        held.append(min(set(range(60)) - set(held), key=lambda feature: cost([*held, feature])))
        assert next(order) == held[-1]


def test_a_sample_keeps_a_rare_class():
    data = dataset(np.zeros((50_000, 1)), np.arange(50_000) < 100)
    assert sample.sampled(data, 5000, 0).class_counts.tolist() == [pytest.approx(5000, rel=0.05), 100]


@pytest.mark.parametrize(
    ("name", "options", "rows"), [("ridge", {"features": 5}, 120), ("kernel", {}, 120), ("kernel", {}, 640)]
)
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_penalised_models_agree_with_scikit_learn(name, options, rows, classes):
    X, noise = normal(rows, 5)
    y = X[:, 0] + X[:, 1] ** 2 + noise
    data = dataset(X, y.argsort().argsort() * classes // rows if classes else y, regression=not classes)
    fold, subset = Fold(data, Split(np.arange(rows - 30), np.arange(rows - 30, rows))), tuple(range(5))
    found = MODELS[name](fold, 7, Progress()).predict(subset)
    oracle = MODELS[name].estimator(data.task, 7, **options).fit(fold.train(subset), fold.y_train)
    expected = oracle.predict_proba(fold.test(subset)).T if classes else oracle.predict(fold.test(subset))[None]
    np.testing.assert_allclose(softmax(found, axis=0) if classes else found, expected, atol=1e-4)


def test_boruta_confirms_all_that_matter_and_shows_its_rounds():
    progress, data = Watching(), interaction()
    ranking = Boruta(trees=10).resolve(data).run(data, progress)
    assert sorted(ranking.selected) == [1, 5, 8] and not ranking.provisional
    assert np.flatnonzero(ranking.details["decision"] == "confirmed").tolist() == [1, 5, 8]
    assert (ranking.details["decision"] == "rejected").sum() >= 5
    assert ranking.notes[0].startswith("3 confirmed") and "2%" in ranking.notes[0]
    assert progress.status.text == "Round 50 of 50" and progress.status.partial is ranking


def test_boruta_keeps_k_if_told_to():
    assert len(run(Boruta(k=5, trees=5, error=0.1), linear()).selected) == 5


def test_boruta_shows_a_ranking_before_its_first_round_ends():
    data, progress, shown = linear(), Progress(), []
    progress.report = lambda fraction, text, partial=None: partial and shown.append((text, partial))
    Boruta(trees=10).resolve(data).run(data, progress)
    text, first = shown[0]
    assert text == "First round"
    assert first.scores.argmax() == 4


def test_no_shorter_list_shows_a_better_score_than_the_chosen_one():
    bank = open_source(public("bank-additional.csv")).data
    path = run(Auto(), bank.with_rows(np.arange(1, bank.n_rows, 2)))
    losses = [step.scores["log_loss"].mean() for step in path.steps[: path.chosen + 1]]
    assert path.model == "boosting" and losses[-1] == min(losses)


@pytest.mark.parametrize("classes", [2, 3, 12])
@pytest.mark.parametrize("kind", ["separable", "two values", "constant", "one rare row"])
def test_the_dual_solver_reaches_the_optimum(kind, classes):
    y = np.arange(200) % classes
    if kind == "one rare row":
        y = np.append(0, 1 + np.arange(199) % (classes - 1))
    values = {"two values": y % 2, "constant": 0 * y}.get(kind, y + normal(200, 1)[1] / 10)
    columns = np.cos(np.outer(normal(600, 1)[1], values) + np.arange(600)[:, None])
    columns -= columns.mean(axis=1, keepdims=True)
    weights, intercepts = fit_dual(columns, y, classes, 12.0)
    residuals = softmax(columns.T @ weights + intercepts, axis=1) - np.eye(classes)[y]
    moving = slice(classes == 2, None)
    np.testing.assert_allclose((columns @ residuals + 12 * weights)[:, moving], 0, atol=1e-4)
    np.testing.assert_allclose(residuals.sum(axis=0), 0, atol=1e-4)
