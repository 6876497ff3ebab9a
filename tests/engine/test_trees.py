import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from featurelens.base.progress import Progress
from featurelens.methods.embedded.forest_impurity import ForestImpurity
from featurelens.methods.embedded.forest_permutation import ForestPermutation
from featurelens.methods.embedded.shared.forest import Candidates
from featurelens.methods.embedded.tree import DecisionTree
from featurelens.numerics import trees
from tests.data import dataset, run


def sample(classes, rows=1500, missing=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 6)).astype(np.float32)
    X[:, 3], X[:, 1] = X[:, 3].round(), X[:, 1].round(1)
    y = X[:, 0] + X[:, 1] * X[:, 2] + 0.5 * X[:, 3] + 0.5 * rng.normal(size=rows)
    X[rng.random(X.shape) < missing] = np.nan
    return dataset(X, y.argsort().argsort() * classes // rows if classes else y, regression=not classes)


def grown(data, weights, leaf=1):
    examples = Candidates(data, Progress()).examples
    return examples, trees.grow(examples, weights, len(examples.codes), leaf, 0, lambda _: None)


def leaf_of(tree, codes):
    node = tree.nodes[0]
    while node["child"]:
        code = codes[node["feature"]]
        left = node["cut"] >> code & 1 if node["low"] == trees.TEXT else node["low"] <= code <= node["cut"]
        node = tree.nodes[node["child"] + (not left)]
    return node


@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("classes", [0, 2, 5])
def test_a_weighted_tree_is_scikit_learns(classes, missing):
    data = sample(classes, missing=missing)
    weights = np.random.default_rng(0).integers(1, 1000, data.n_rows).astype(float)  # uneven, so that no splits tie
    weights[::3] = 0
    oracle = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(min_samples_leaf=25, random_state=0)
    oracle.fit(data.X, data.labels, weights)
    _, tree = grown(data, weights, 25)
    gains = tree.by_feature(tree.nodes["gain"], 6)
    assert gains / gains.sum() == pytest.approx(oracle.feature_importances_, abs=2e-3 if classes else 1e-9)


def test_growth_that_pauses_inside_a_node_gives_the_same_tree():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 80)).astype(np.float32)
    assert X.size > trees.SLICE_CELLS
    y = X[:, 2] + 2 * X[:, 78] + rng.normal(size=len(X))
    ranking = run(DecisionTree(leaf=12_000, prune=False), dataset(X, y, regression=True))
    left = X[:, 78].argsort()
    sums, sizes = np.cumsum((y - y.mean())[left])[:-1], np.arange(1, len(y))
    assert ranking.scores[78] == pytest.approx((sums**2 / sizes / sizes[::-1]).max() / y.var())


def test_levels_are_divided_freely_and_pay_for_their_number():
    level = np.arange(120) % 6
    ranking = run(DecisionTree(), dataset(level[:, None], level % 2, levels={0: tuple("abcdef")}))
    assert ranking.scores == pytest.approx([1 - 4 / 120])


@given(
    arrays(float, (50, 3), elements=st.integers(0, 60).map(float) | st.just(np.nan)),
    arrays(int, 50, elements=st.integers(0, 2)),
)
def test_every_row_lies_in_the_leaf_that_its_codes_lead_to(X, y):
    examples, tree = grown(dataset(X, y), np.ones(50))
    for position, row in enumerate(tree.rows):
        leaf = leaf_of(tree, examples.codes[:, row])
        assert leaf["start"] <= position < leaf["end"]
    leaves = tree.nodes[tree.nodes["child"] == 0]
    assert tree.nodes["gain"].sum() + leaves["impurity"].sum() == pytest.approx(tree.nodes["impurity"][0])


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_held_out_gains_on_the_trees_own_rows_are_its_gains(classes):
    examples, tree = grown(sample(classes, 300, 0.1), np.ones(300))
    assert trees.held_out_gains(examples, tree, np.arange(300)) == pytest.approx(tree.nodes["gain"], abs=1e-9)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_permutation_matches_predicting_from_permuted_rows(classes):
    plain = sample(classes, 300, 0.1)
    X = plain.X.copy()
    X[:, 3] += 4
    data = dataset(X, plain.y, regression=not classes, levels={3: tuple("abcdefghi")})
    examples, tree = grown(data, 1.0 * (np.arange(300) < 200), leaf=2)
    held_out, shifts = np.arange(200, 300), np.array([1, 99, 50, 7, 30, 2])

    def loss(codes):
        leaves = np.array([leaf_of(tree, row) for row in codes.T])
        if classes:
            return ((leaves["label"] if classes > 2 else leaves["average"] > 0.5) != data.y[held_out]).sum()
        return ((leaves["average"] - examples.amounts[held_out]) ** 2).sum()

    expected = []
    for feature, shift in enumerate(shifts):
        codes = examples.codes[:, held_out]
        codes[feature] = np.roll(codes[feature], shift)
        expected.append(loss(codes) - loss(examples.codes[:, held_out]))
    assert trees.permutation_losses(examples, tree, held_out, shifts, 0, 100) == pytest.approx(expected)


def test_in_bag_impurity_is_scikit_learns_up_to_chance():
    data = sample(3, 400)
    oracle = RandomForestClassifier(100, random_state=0).fit(data.X, data.labels)
    assert run(ForestImpurity(), data).details["in_bag"] == pytest.approx(oracle.feature_importances_, abs=0.015)


@pytest.mark.parametrize("forest", [ForestImpurity, ForestPermutation])
def test_noise_scores_about_zero_out_of_bag(forest):
    ranking = run(forest(trees=60, rows=1000), sample(2))
    assert set(ranking.order[:4]) == {0, 1, 2, 3}
    assert ranking.scores[4:] == pytest.approx(0, abs=0.01)
    assert ((ranking.errors > 0) & (ranking.errors < 0.01)).all()
    assert "1,000 of the 1,500 rows" in ranking.notes[0]


def test_a_forest_does_not_learn_a_subject_from_its_other_rows():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 6)
    X = rng.normal(size=(60, 4))[subjects] + 0.01 * rng.normal(size=(360, 4))
    y = rng.integers(2, size=60)[subjects]
    assert run(ForestImpurity(), dataset(X, y)).scores.sum() > 0.7
    one_row_each = run(ForestImpurity(), dataset(X[::6], y[::6])).scores
    assert run(ForestImpurity(), dataset(X, y, groups=subjects)).scores == pytest.approx(one_row_each, abs=0.05)


def test_a_tree_on_noise_is_pruned_away():
    rng = np.random.default_rng(0)
    ranking = run(DecisionTree(), dataset(rng.normal(size=(300, 10)), rng.integers(2, size=300)))
    assert not ranking.scores.any() and "noise" in ranking.notes[0]
    assert ranking.details["unpruned"].sum() == pytest.approx(1)
