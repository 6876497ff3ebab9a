import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.model_selection import KFold, StratifiedKFold

from featurelens.base.errors import InputError
from featurelens.numerics.copies import first_copies
from featurelens.scoring.splits import split, strict_split
from tests.data import dataset


def noise(rows, columns=4):
    return np.random.default_rng(0).normal(size=(rows, columns))


@pytest.mark.parametrize("regression", [False, True])
def test_plain_folds_are_scikit_learns(regression):
    data = dataset(noise(53), np.arange(53) // 20, regression=regression)
    expected = (KFold if regression else StratifiedKFold)(5, shuffle=True, random_state=7).split(data.X, data.y)
    for found, (train, test) in zip(split(data, 5, 7), expected, strict=True):
        assert found.train.tolist() == train.tolist() and found.test.tolist() == test.tolist()


@given(classes=st.integers(2, 9), folds=st.integers(2, 7), seed=st.integers(0, 99))
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_folds_of_uneven_classes_in_any_order_are_scikit_learns(classes, folds, seed):
    data = dataset(noise(90), np.random.default_rng(seed).geometric(0.4, 90).clip(max=classes) * 7 % 10)
    expected = StratifiedKFold(folds, shuffle=True, random_state=seed).split(data.X, data.y)
    assert [rows.test.tolist() for rows in split(data, folds, seed)] == [test.tolist() for _, test in expected]


@given(groups=st.integers(2, 30), folds=st.integers(2, 8), seed=st.integers(0, 99))
def test_no_group_is_on_both_sides_and_every_row_is_tested_once(groups, folds, seed):
    rng = np.random.default_rng(seed)
    group = np.concatenate([np.arange(groups), rng.integers(groups, size=60 - groups)])
    splits = strict_split(dataset(noise(60), rng.normal(size=60), regression=True, groups=group), folds, seed)
    assert len(splits) == min(folds, groups)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
    assert not any(set(group[train]) & set(group[test]) for train, test in splits)


def test_groups_are_spread_by_class():
    group = np.arange(120) // 6
    y = group < 5
    assert [(len(test), y[test].sum()) for _, test in split(dataset(noise(120), y, groups=group), 5, 0)] == [
        (24, 6)
    ] * 5


@given(distinct=st.integers(10, 80), seed=st.integers(0, 99))
def test_ordered_folds_train_on_the_past(distinct, seed):
    times = np.random.default_rng(seed).integers(distinct, size=80).astype(float)
    splits = split(dataset(noise(80), np.arange(80) % 2, times=times), 4, 0)
    assert all(times[train].max() < times[test].min() for train, test in splits)
    assert len(splits[-1].train) + len(splits[-1].test) == 80


@pytest.mark.parametrize(("part", "word"), [("groups", "groups"), ("times", "different times")])
def test_one_group_or_time_is_refused(part, word):
    with pytest.raises(InputError, match=f"too few {word}"):
        strict_split(dataset(noise(20), np.arange(20) % 2, **{part: np.zeros(20, int)}), 5, 0)


def test_folds_are_capped_by_the_largest_class():
    assert len(split(dataset(noise(7), np.arange(7) % 2), 10, 0)) == 4


def test_copied_rows_stay_together():
    original = np.tile(np.arange(40), 2)
    splits = split(dataset(noise(40)[original], original % 2), 5, 0)
    assert len(splits) == 5 and not any(set(original[train]) & set(original[test]) for train, test in splits)


def test_repeats_among_a_few_discrete_columns_are_not_copies():
    data = dataset(noise(400, 5) > 0, np.arange(400) % 2)
    assert data.copies.tolist() == list(range(400))


@given(arrays(float, (12, 2), elements=st.sampled_from([0.0, -0.0, 1.0, 1e9, 1e9 + 1, np.nan])))
def test_first_copies_agree_with_pandas(X):
    rows = pd.DataFrame(X + 0.0).assign(row=range(len(X)))
    assert first_copies(X).tolist() == rows.groupby([0, 1], dropna=False)["row"].transform("min").tolist()
