"""Groups and times that are set unasked, and sources that are restored without guessing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from featurelens.data.reading import assign, open_source, reassign
from featurelens.data.reading.roles.drift import drifts
from featurelens.data.reading.roles.effects import effect_of
from featurelens.data.source import Roles

SUBJECTS = np.repeat(np.arange(16), 5)
DAYS = pd.date_range("2022-01-01", periods=240)


@pytest.fixture
def opened(tmp_path):
    def opened(frame, **roles):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return open_source(tmp_path / "table.csv", roles=Roles(**roles))

    return opened


def noise(rows, columns=6, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("f")


def replicates(**columns):
    """Five like rows of each of sixteen subjects."""
    features = noise(16).iloc[SUBJECTS].reset_index(drop=True) + noise(80, seed=1) / 4
    return pd.concat([pd.DataFrame(columns), features], axis=1).assign(label=np.array(["a", "b"])[SUBJECTS % 2])


def walks(**columns):
    return noise(240).cumsum().rename(columns={"f5": "target"}).assign(**columns)


def keys(source):
    return [flag.key for flag in source.flags]


def same_partition(groups, expected):
    return pd.factorize(groups)[0].tolist() == pd.factorize(expected)[0].tolist()


@pytest.mark.parametrize(
    "name, spelling",
    [
        ("patient_id", "{0}"),
        ("subject", "s{0}"),
        ("bird_id", "{0}"),
        ("who", "s{0}"),
        ("AnimalID", "3{0}_{1}"),
        ("sample", "M{0}-rep{1}"),
        ("name", "phon_R01_S{0}_{1}"),
        ("file", "p{0}.{1}.wav"),
        ("id", "{0}{2}"),
        ("id", "S{0}_visit{3}_{1}"),
        ("id", "site{4}_S{0}_{1}"),
        ("Sample", "S{0}"),
        ("Rat", "{0}"),
    ],
)
def test_repeats_of_a_subject_are_grouped_and_one_click_undoes_it(opened, name, spelling):
    ids = [
        spelling.format(subject, row % 5, "vwxyz"[row % 5], row % 2, subject // 4)
        for row, subject in enumerate(SUBJECTS)
    ]
    source = opened(replicates(**{name: ids}))
    assert same_partition(source.data.groups, SUBJECTS) and source.data.n_features == 6 and keys(source) == ["group"]
    undone = assign(source.contents, source.flags[0].fixed)
    assert undone.data.groups is None and "group" not in keys(undone)


def test_a_row_without_its_subject_is_a_group_of_its_own(opened):
    source = opened(replicates(patient=np.where(np.arange(80) < 2, np.nan, SUBJECTS)))
    assert same_partition(source.data.groups, np.array([-1, -2, *SUBJECTS[2:]]))


@pytest.mark.parametrize("classes", [2, 8])
def test_a_stem_that_is_the_class_is_no_subject(opened, classes):
    y = np.arange(80) % classes
    frame = (noise(80) + y[:, None] / 4).assign(id=[f"kind{c}_{row}" for row, c in enumerate(y)], label=y)
    assert opened(frame).data.groups is None and not opened(frame).flags


def test_stems_whose_rows_are_not_alike_are_no_subjects(opened):
    frame = noise(80).assign(id=[f"{subject}_{row}" for row, subject in enumerate(SUBJECTS)], label=SUBJECTS % 2)
    assert opened(frame).data.groups is None


def test_subjects_that_are_the_classes_are_only_offered(opened):
    source = opened(replicates(speaker=SUBJECTS).assign(label=SUBJECTS))
    assert source.data.groups is None and keys(source) == ["subject:speaker"]


def test_a_column_that_the_user_keeps_or_ignores_is_only_offered(opened):
    for roles in ({"keep": ("patient",)}, {"ignore": ("patient",)}):
        source = opened(replicates(patient=SUBJECTS), **roles)
        assert source.data.groups is None and keys(source) == ["subject:patient"]


@pytest.mark.parametrize(
    "name, times",
    [("date", DAYS), ("year", 2000 + np.arange(240) // 20), ("period", np.arange(240) // 60), ("t", np.arange(240))],
)
def test_a_drifting_target_orders_the_folds_and_one_click_undoes_it(opened, name, times):
    source = opened(walks(**{name: times}))
    assert source.named("time") == [name] and keys(source) == ["time"] and (np.diff(source.data.times) >= 0).all()
    undone = assign(source.contents, source.flags[0].fixed)
    assert undone.data.times is None and "time" not in keys(undone)
    assert opened(noise(240).assign(**{name: times}, target=noise(240, seed=1)["f0"])).data.times is None


def test_drifting_classes_and_shuffled_rows(opened):
    frame = walks(date=DAYS)
    frame = frame.assign(target=frame["target"] > frame["target"].median()).sample(frac=1, random_state=0)
    assert opened(frame).named("time") == ["date"]


def test_drift_is_seldom_seen_in_noise_and_nearly_always_in_a_walk():
    random, times = np.random.default_rng(0), np.arange(100.0)
    steps = random.normal(size=(200, 100))
    assert sum(drifts(times, y, False) + drifts(times, (y > 0.8) * 1.0, True) for y in steps) <= 3
    assert sum(drifts(times, y.cumsum(), False) for y in steps) >= 198


def test_the_effect_agrees_with_an_analysis_of_variance():
    from sklearn.feature_selection import f_classif

    values = noise(80)["f0"].to_numpy() + SUBJECTS / 10
    assert effect_of(2 * SUBJECTS, values).p == pytest.approx(f_classif(values[:, None], SUBJECTS)[1][0])


def test_years_that_describe_a_thing_stay_features(opened):
    year = np.random.default_rng(0).integers(1995, 2020, 240)
    frame = noise(240).assign(year=year, year_built=np.sort(year), born=DAYS, price=year + 3 * noise(240)["f1"])
    source = opened(frame)
    assert source.data.times is None and {"year", "year_built"} <= set(source.data.features)
    assert keys(source) == ["drift:year"] and assign(source.contents, source.flags[0].fixed).named("time") == ["year"]


def test_classes_collected_one_after_the_other_are_flagged_and_not_ordered(opened):
    source = opened(noise(240).assign(date=DAYS, label=np.arange(240) // 120))
    assert source.data.times is None and keys(source) == ["batch:date"]


@pytest.mark.parametrize("name, spell", [("date", DAYS.__getitem__), ("batch", np.array(list("pqrstu")).__getitem__)])
def test_batches_of_one_class_each_are_held_out_whole(opened, name, spell):
    batches = np.arange(240) // 40
    source = opened(noise(240).assign(**{name: spell(batches)}, label=batches % 2))
    assert source.data.times is None and same_partition(source.data.groups, batches)
    confounded = opened(noise(240).assign(**{name: spell(batches % 2)}, label=batches % 2))
    assert confounded.data.groups is None and f"batch:{name}" in keys(confounded)


def test_a_panel_is_grouped_or_ordered_but_not_both(opened):
    frame = noise(240).assign(patient=np.arange(240) // 24, date=DAYS[np.arange(240) % 24])
    frame["target"] = frame["f0"] + np.arange(240) % 24 / 4
    source = opened(frame)
    assert (source.settled.group, source.settled.time, keys(source)) == ("patient", "", ["group", "drift:date"])
    for ordered in (assign(source.contents, source.flags[1].fixed), opened(frame, time="date")):
        assert (ordered.settled.group, ordered.settled.time) == ("", "date")


def assert_same(source, other):
    assert (source.columns, source.settled, keys(source)) == (other.columns, other.settled, keys(other))
    assert source.map_data.features == other.map_data.features and source.ids.equals(other.ids)
    for part in ("X", "y", "groups", "times"):
        np.testing.assert_array_equal(getattr(source.data, part), getattr(other.data, part))


@pytest.mark.parametrize(
    "frame",
    [
        replicates(id=[f"{subject}_{row}" for row, subject in enumerate(SUBJECTS)]),
        replicates(patient=SUBJECTS),
        replicates(who=[f"s{subject}" for subject in SUBJECTS]),
        walks(date=DAYS),
        noise(40).assign(height=[-999, *np.linspace(0, 1, 39)]),
        pd.concat([noise(40), noise(40)[:3]]),
    ],
)
def test_settled_roles_give_the_same_source(opened, frame):
    source = opened(frame, drop_duplicates=True)
    assert None not in (source.settled.target, source.settled.group, source.settled.time, source.settled.id)
    assert_same(reassign(source.contents, source.roles, source.settled, source.rows), source)


def test_roles_that_were_settled_without_guessed_folds_stay_so(opened):
    frame = walks(date=DAYS, patient=np.arange(240) // 4)
    frame.loc[:1, "target"] = -9999
    frame.insert(0, "income", np.arange(240) ** 2)
    contents = opened(frame).contents
    features = ("f0", "f1", "f2", "f3", "f4")
    settled = Roles(target="target", task="regression", ignore=("date",), keep=features)
    source = reassign(contents, Roles(), settled)
    assert source.data.features == features and source.named("id") == ["income", "patient"]
    assert source.data.groups is None and source.data.times is None and source.data.n_labelled == 240
    assert not {"group", "time"} & set(keys(source))
    assert reassign(contents, Roles(time="date"), replace(settled, time="date", ignore=())).data.times is not None
