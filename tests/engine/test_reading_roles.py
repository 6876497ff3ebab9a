"""Targets, tasks, ids and flags, on made-up tables, the samples and public data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine

from featurelens.base.errors import InputError
from featurelens.data.contents import Format
from featurelens.data.reading import assign, describe, open_source, read
from featurelens.data.reading.samples import SAMPLES
from featurelens.data.source import Roles
from tests.data import public


@pytest.fixture
def opened(tmp_path):
    def opened(columns, **roles):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False)
        return open_source(tmp_path / "table.csv", roles=Roles(**roles))

    return opened


@pytest.fixture
def random():
    return np.random.default_rng(0)


def noise(random, rows, columns=3):
    return {f"f{j + 1}": column for j, column in enumerate(random.normal(size=(columns, rows)))}


def test_ids_text_and_dates_are_set_aside_with_a_note(opened, random):
    aside = {
        "n": random.permutation(60),
        "CustomerID": random.choice(10**6, 60, replace=False),
        "remark": [f"call number {n} went well" for n in range(60)],
        "day": pd.date_range("2024", periods=60),
        "nothing": np.nan,
    }
    source = opened(noise(random, 60) | aside | {"lipid": random.integers(500, size=60), "y": [0, 1] * 30})
    assert source.data.features == ("f1", "f2", "f3", "lipid") and source.named("id") == ["n", "CustomerID"]
    assert all(any("Set aside" in note and f" {name}" in note for note in source.changes) for name in aside)
    assert assign(source.contents, Roles(keep=("n", "day", "remark"))).data.n_features == 7


@pytest.mark.parametrize(
    "y, task",
    [
        (np.repeat(np.arange(1, 41), 10), "classification"),
        (np.tile([-1, 1], 200), "classification"),
        (np.random.default_rng(0).poisson(9, 400), "regression"),
        (np.random.default_rng(0).integers(18, 80, 400), "regression"),
        (np.linspace(0, 1, 400), "regression"),
    ],
)
def test_the_task_is_guessed_and_can_be_changed(opened, random, y, task):
    source = opened(noise(random, 400) | {"result": y})
    assert (source.data.target, source.data.task) == ("result", task)
    other = "regression" if task == "classification" else "classification"
    assert assign(source.contents, Roles(task=other)).data.task == other


@pytest.mark.parametrize("seed", range(5))
def test_counts_are_amounts_and_labels_are_classes(opened, seed):
    random = np.random.default_rng(seed)
    for mean in (2, 3.7):
        assert opened(noise(random, 300) | {"visits": random.poisson(mean, 300)}).data.task == "regression"
    for shares in ([0.125] * 8, [0.5, 0.2, 0.12, 0.12, 0.06], [0.3, 0.05, 0.3, 0.05, 0.25, 0.05]):
        labels = random.choice(len(shares), 300, p=shares)
        assert opened(noise(random, 300) | {"kind": labels}).data.task == "classification"


def test_the_target_is_found_by_name_or_by_place(opened, random):
    kinds = ["a", "b"] * 10
    assert opened({"Diagnosis": kinds, "size": random.random(20)}).data.target == "Diagnosis"
    assert opened({"tissue": kinds} | noise(random, 20, 8)).data.target == "tissue"
    assert opened(dict(zip(["x", "y", "z", "cost"], random.random((4, 20)), strict=True))).data.target == "cost"
    assert opened(noise(random, 20, 8)).data.target is None
    assert opened({"x": random.random(20), "label": kinds}, target="").data.features == ("x", "label")


def test_missing_labels(opened, random):
    data = opened(noise(random, 6) | {"label": ["yes", "no", "", "NA", "yes", "no"]}).data
    assert data.classes == ("no", "yes") and np.isnan(data.y).sum() == 2
    regions = opened(noise(random, 4) | {"label": ["EU", "NA"] * 2})
    assert regions.data.classes == ("EU", "NA") and "--missing" in regions.notes[0]
    assert opened(noise(random, 4) | {"label": [1, 2, None, 1]}).data.classes == ("1", "2")


@pytest.mark.parametrize("marker", ["NA", "."])
def test_a_marker_in_the_target_is_missing_everywhere(opened, random, marker):
    source = opened(noise(random, 6) | {"label": ["KO", "WT", marker] * 2})
    assert source.data.classes == tuple(source.targets.cat.categories) == ("KO", "WT")
    assert source.columns[-1].missing == source.values("label").isna().sum() == np.isnan(source.data.y).sum() == 2


def test_a_choice_among_targets_is_noted(opened, random):
    source = opened({"Churn": ["y", "n"] * 10} | noise(random, 20) | {"Class": ["a", "b"] * 10})
    assert source.data.target == "Churn" and "rather than Class" in source.changes[0]
    assert "Took y" in opened(dict(zip(["zinc", "x", "y"], random.random((3, 20)), strict=True))).changes[0]


def test_the_target_stays_when_every_feature_is_ignored(opened, random):
    assert opened(noise(random, 4) | {"kind": list("abab")}, ignore=("f1", "f2", "f3")).data.target == "kind"


@pytest.mark.parametrize(
    "name, values, role",
    [
        ("CustNo", np.arange(40) ** 2 + 9000, "id"),
        ("InvoiceNo", np.arange(9000, 9080, 2), "id"),
        ("plot", np.arange(101, 141), "id"),
        ("entry", np.delete(np.arange(5000, 5600), np.arange(0, 600, 3)), "id"),
        ("wage", np.arange(400) ** 2, "feature"),
        ("income", np.arange(40) ** 2 + 9000, "feature"),
        ("temperature", np.arange(20, 32), "feature"),
        ("year", np.arange(2000, 2020), "feature"),
    ],
)
def test_ids_and_sorted_measurements(opened, random, name, values, role):
    source = opened({name: values} | noise(random, len(values)) | {"label": np.arange(len(values)) % 2})
    assert source.columns[0].role == role and any("--keep" in note for note in source.changes) == (role == "id")


@pytest.mark.parametrize(
    "roles, cause",
    [
        ({"target": "nope"}, "no column named 'nope'"),
        ({"ignore": ("nope",)}, "no column named 'nope'"),
        ({"target": "f1", "group": "f1"}, "both"),
        ({"task": "regression"}, "numbers"),
        ({"time": "label"}, "order"),
        ({"target": "Label"}, "nearest is 'label'"),
        ({"group": "subject"}, "subject is missing in 2 rows"),
    ],
)
def test_roles_that_cannot_be(opened, random, roles, cause):
    with pytest.raises(InputError, match=cause):
        opened(noise(random, 4) | {"subject": ["p", "", "q", ""], "label": list("abab")}, **roles)


@pytest.mark.parametrize("kind", ["flipped", "noisy", "text", "missing", "amount", "cut"])
def test_a_leak_is_flagged_and_its_remedy_removes_it(opened, random, kind):
    y, amount = random.integers(2, size=300), random.integers(100, size=300)
    leak, y = {
        "flipped": (y ^ (np.arange(300) < 9), y),
        "noisy": (y + random.normal(0, 0.1, 300), y),
        "text": (np.array(["open", "closed"])[y], y),
        "missing": (np.where(y, np.nan, random.random(300)), y),
        "amount": (np.exp(amount / 30 + random.normal(0, 0.03, 300)), amount + 0.5),
        "cut": (amount, amount > 50),
    }[kind]
    source = opened(noise(random, 300) | {"after": leak, "target": y})
    (flag,) = source.flags
    fixed = assign(source.contents, flag.fixed)
    assert flag.remedy == "Ignore after" and not fixed.flags and "after" not in fixed.data.features


@pytest.mark.parametrize("rows", [6, 12, 40])
def test_noise_raises_no_flag(opened, random, rows):
    for y in (np.arange(rows) % 2, random.normal(size=rows)):
        assert opened(noise(random, rows, 1500) | {"target": y}).flags == ()


def test_easy_data_is_no_leak(opened):
    assert not any("determines" in flag.text for flag in opened(load_iris(as_frame=True).frame).flags)


def test_codes_with_one_label_each_are_offered_as_groups(opened, random):
    subjects = np.repeat(np.arange(10), 6)
    labels = np.array([0, 1, 1, 0, 1, 0, 0, 1, 0, 1])[subjects]
    source = opened({"who": [f"s{subject}" for subject in subjects]} | noise(random, 60) | {"label": labels})
    (flag,) = source.flags
    grouped = assign(source.contents, flag.fixed)
    assert grouped.data.groups.tolist() == subjects.tolist() and grouped.data.n_features == 3 and not grouped.flags


def test_duplicates_are_flagged_unless_chance_explains_them(opened, random):
    frame = pd.DataFrame(noise(random, 50) | {"label": [0, 1] * 25})
    source = opened(pd.concat([frame, frame[:4]]))
    (flag,) = source.flags
    assert flag.text.startswith("4 rows") and assign(source.contents, flag.fixed).rows.tolist() == list(range(50))
    assert opened(dict(zip("abcy", random.integers(2, size=(4, 200)), strict=True))).flags == ()


def test_rows_with_different_ids_that_agree_by_chance_are_no_duplicates(opened, random):
    answers = np.clip(random.integers(1, 6, size=(600, 1)) + (random.random((600, 12)) < 0.15), 1, 5)
    frame = pd.DataFrame(answers).add_prefix("q").assign(label=answers[:, 0] + random.normal(size=600) > 3)
    frame.insert(0, "id", np.arange(600))
    assert (opened(frame).data.copies != np.arange(600)).sum() > 50 and not opened(frame).flags
    twice = frame.iloc[np.flatnonzero(opened(frame).data.copies != np.arange(600))[:3]]
    assert opened(pd.concat([frame, twice]), drop_duplicates=True).rows.tolist() == list(range(600))


def test_measurements_entered_twice_are_duplicates_whatever_their_ids(opened, random):
    frame = pd.DataFrame(noise(random, 50, 6) | {"label": [0, 1] * 25})
    (flag,) = opened(pd.concat([frame, frame[:4]]).assign(id=range(54))).flags
    assert flag.text.startswith("4 rows")


def test_any_flag_can_be_dismissed(opened, random):
    y = random.integers(2, size=200)
    source = opened(noise(random, 200) | {"after": y, "dose": [1e6, *random.random(199)], "target": y})
    assert [flag.key for flag in source.flags] == ["leak:after", "wild:dose"]
    for left in (["wild:dose"], []):
        source = assign(source.contents, source.dismissing(source.flags[0]))
        assert [flag.key for flag in source.flags] == left and source.data.n_features == 5


def test_the_best_of_several_markers_is_no_leak_but_a_copy_of_the_class_is(opened, random):
    y = np.arange(40) % 2
    markers = {f"m{j}": 9 * y + random.normal(size=40) for j in range(4)}
    for j in (1, 2, 3):
        markers[f"m{j}"][2 * j] = 9  # one row on the wrong side
    assert not opened(noise(random, 40, 300) | markers | {"class": y}).flags
    assert [flag.key for flag in opened(markers | {"arm": y, "class": y}).flags] == ["leak:arm"]


def test_whole_intensities_that_tie_are_no_subjects(opened, random):
    level = np.sort(random.integers(90, 130, size=40))
    y = np.where(level == level[15], 1, level > 110)
    source = opened({"lactate": level} | noise(random, 40) | {"class": y})
    assert not source.flags and source.data.groups is None


@pytest.mark.parametrize("column, wild", [("dose", 62400), ("dose", -700.5), ("target", 705)])
def test_a_wild_value_is_pointed_out_and_can_be_read_as_missing(opened, random, column, wild):
    columns = {name: random.normal(70, 8, 300).round(1) for name in ("dose", "other", "target")}
    columns[column][41] = wild
    source = opened(columns)
    (flag,) = source.flags
    assert all(words in flag.text for words in (str(wild), column, "row 42"))
    if column != "target":  # a wild target is left out unasked
        source = open_source(source.contents.location, flag.fixed)
    assert np.flatnonzero(source.values(column).isna()).tolist() == [41]


def test_heavy_tails_and_sparse_columns_hold_no_wild_values(opened, random):
    skewed = {f"s{j}": random.lognormal(0, 3, 300) for j in range(20)}
    assert not opened(skewed | {"rare": [900] + [0] * 299, "target": random.random(300)}).flags


@pytest.mark.parametrize(
    "usual, code, task",
    [
        (np.linspace(10, 30, 60), -999, "regression"),
        (np.linspace(1e5, 9e5, 60), -999, "regression"),
        (np.arange(60) % 2, -9, "classification"),
        (np.arange(60) % 3, 99, "classification"),
    ],
)
def test_a_code_in_the_target_is_no_label(opened, random, usual, code, task):
    source = opened(noise(random, 63) | {"target": [*usual, code, code, code]})
    assert source.data.task == task and np.flatnonzero(np.isnan(source.data.y)).tolist() == [60, 61, 62]
    assert source.targets.isna().sum() == 3 and f"{code} in target was taken as no label" in source.changes[0]
    assert assign(source.contents, source.flags[0].fixed).data.n_labelled == 63


@pytest.mark.parametrize("y", [[0, 999] * 30, [*range(100, 700, 10), 999, 999], [*range(-300, 290, 10), -200]])
def test_values_that_only_look_like_codes_stay_labels(opened, random, y):
    assert opened(noise(random, len(y)) | {"target": y}).data.n_labelled == len(y)


def test_a_column_of_ticks_is_a_feature(opened, random):
    ticks = {"smoker": [1, None] * 20, "insured": ["x", "x", None, None] * 10}
    assert opened(ticks | {"target": random.random(40)}).data.features == ("smoker", "insured")


def test_a_number_that_is_the_target_only_by_its_place_is_mapped(opened, random):
    columns = dict(zip(["east", "north", "height"], random.random((3, 30)), strict=True))
    mapped = opened(columns).map_data
    assert mapped.features == ("east", "north", "height") and mapped.y is None
    np.testing.assert_allclose(mapped.X, pd.DataFrame(columns))
    for source in (opened(columns, target="height"), opened(columns | {"kind": ["a", "b"] * 15})):
        assert source.map_data is source.data


@pytest.mark.parametrize(
    "names, target",
    [
        ("age Class:3 delay happy:2", "happy"),
        ("satisfaction:2 age Class:3 delay", "satisfaction"),
        ("species:3 bill mass sex:2", "species"),
        ("age y zone_N:2 zone_S:2", "y"),
        ("urea arm:2 lactate serine", "arm"),
        ("height sex:2 waist weight", "weight"),
        ("colour:2 acid sugar quality", "quality"),
        ("tissue:3 ala arg asn asp cys gln glu gly", "tissue"),
        ("sex:3 length girth height whole shucked viscera shell rings", "rings"),
        ("region:3 rain crop", "crop"),
        ("urea target_variable serine", "target_variable"),
        ("label:1 urea ill:2", "ill"),
        ("indicator:1 2018 2019 2020", None),
        ("urea ill:2 organism:1", "ill"),
    ],
)
def test_targets_as_published_tables_have_them(opened, random, names, target):
    columns = {}
    for name, _, levels in (entry.partition(":") for entry in names.split()):
        columns[name] = random.choice(["u", "v", "w"][: int(levels)], 60) if levels else random.random(60)
    assert opened(columns).data.target == target


def test_a_constant_of_a_sample_sheet_is_never_the_target(opened, random, tmp_path):
    path = opened({"sample": list("abcdefghijkl")} | noise(random, 12)).contents.location
    sheet = {"sex": ["F", "M"] * 6, "infection": ["no"] * 6 + ["yes"] * 6, "time": ["D0", "D4", "D8"] * 4}
    pd.DataFrame({"sample": list("abcdefghijkl"), **sheet, "tissue": "liver"}).to_csv(tmp_path / "s.csv", index=False)
    assert open_source(path, Format(labels=str(tmp_path / "s.csv"))).data.target == "infection"


def test_declared_ids_are_never_the_target(opened, random):
    contents = opened(noise(random, 40) | {"kind": ["a", "b"] * 20, "well": [1, 2, 2, 1] * 10}).contents
    source = assign(replace(contents, ids=("well",)))
    assert source.data.target == "kind" and source.named("id") == ["well"]


def test_categories_with_enough_rows_are_features_however_many(opened, random):
    columns = {
        "city": np.char.add("c", random.integers(400, size=12000).astype(str)),
        "street": np.char.add("s", random.integers(1200, size=12000).astype(str)),
        "flat": np.char.add("f", random.integers(6000, size=12000).astype(str)),
        "admission_type_id": random.integers(25, size=12000),
        "shop_id": random.integers(8, size=12000),
    }
    source = opened(columns | {"target": random.random(12000)})
    assert source.named("ignored") == ["flat"] and source.data.n_features == 4 and source.data.groups is None


def test_contents_that_went_through_parquet_give_the_same_source(opened, tmp_path):
    columns = {
        "id": ["07", "08", "09"],
        "on": [True, None, False],
        "day": ["2024-01-31"] * 3,
        "kind": ["s10", "s2", None],
    }
    source = opened(columns | {"label": [1, 2, 1]})
    source.contents.frame.to_parquet(tmp_path / "frame")
    again = assign(replace(source.contents, frame=pd.read_parquet(tmp_path / "frame")))
    assert describe(again) == describe(source) and again.data.levels == {1: ("s2", "s10")}
    np.testing.assert_array_equal(again.data.X, source.data.X)


SAMPLE_SHAPES = {
    "breast_cancer": (569, 30, "classification"),
    "wine": (178, 13, "classification"),
    "diabetes": (442, 10, "regression"),
    "digits": (1797, 64, "classification"),
    "faces": (320, 5120, "classification"),
    "swiss_roll": (1500, 3, "regression"),
    "rings": (600, 2, "classification"),
    "gaussian": (500, 2, None),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    source = open_source(f"sample:{name}")
    assert (*source.data.X.shape, source.data.task) == SAMPLE_SHAPES[name]
    assert np.isfinite(source.data.X).all() and not source.flags and not source.notes


@pytest.mark.parametrize(
    ("name", "load", "unit"),
    [
        ("breast_cancer", load_breast_cancer, 1),
        ("wine", load_wine, 1),
        ("diabetes", lambda: load_diabetes(scaled=False), 1),
        ("digits", load_digits, 16),
    ],
)
def test_the_bundled_samples_are_the_public_ones(name, load, unit):
    data, published = open_source(f"sample:{name}").data, load()
    assert np.array_equal(data.X * unit, published.data) and np.array_equal(data.y, published.target)


def test_an_unknown_sample():
    with pytest.raises(InputError, match="wine"):
        read("sample:beer")


PUBLIC = {  # rows, columns, target, classes, a part of some note
    "Cell2Cell_data.csv": (39859, 12, "churndep", 2, "26 rows are exact copies"),
    "adult-train.csv": (32561, 15, "column_15", 2, "4,262 cells as missing"),
    "ames_train.csv": (1460, 81, "SalePrice", 0, "'NA' was kept as a category"),
    "bank-additional.csv": (4119, 21, "y", 2, "999 lies far from the other values of pdays"),
    "colon.csv.gz": (62, 2001, "class", 2, ""),
    "leukemia.csv.gz": (72, 7071, "class", 2, ""),
    "madelon.csv.gz": (2600, 501, "class", 2, ""),
    "prostate_ge.csv.gz": (102, 5967, "class", 2, ""),
    "satellite.csv": (6435, 37, "class", 6, ""),
    "segmentation.csv": (2310, 20, "class", 7, "Nothing varies in REGION-PIXEL-COUNT"),
    "sonar.csv": (208, 61, "column_61", 2, "no header"),
    "titanic.csv": (891, 12, "Survived", 2, "Cabin (687), Age (177) and Embarked (2)"),
    "winequality-white.csv": (4898, 12, "quality", 7, "937 rows"),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_tables_open_as_they_are(name):
    source = open_source(public(name))
    *expected, note = PUBLIC[name]
    assert [*source.contents.frame.shape, source.data.target, len(source.data.classes)] == expected
    assert note in " ".join(describe(source)["notes"]) and not source.contents.questions
    sentinels = {
        "adult-train.csv": ["Read 99999 as missing there"],
        "bank-additional.csv": ["Read 999 as missing there"],
    }
    assert [flag.remedy for flag in source.flags if flag.remedy != "Drop duplicates"] == sentinels.get(name, [])


def test_a_marker_that_is_flagged_becomes_missing_in_its_own_column_only(tmp_path):
    days, seconds = [999, 3, 999, 7, 999, 5], [120, 999, 2400, 60, 800, 1500]
    pd.DataFrame({"age": [31.5] * 6, "days": days, "seconds": seconds, "y": [0, 1] * 3}).to_csv(
        path := tmp_path / "calls.csv", index=False
    )
    (flag,) = (flag for flag in open_source(path).flags if "999" in flag.remedy)
    source = open_source(path, flag.fixed)
    assert source.values("days").isna().tolist() == [True, False] * 3 and source.values("seconds").tolist() == seconds
    assert not any("999" in flag.remedy for flag in source.flags)


@pytest.mark.parametrize(
    ("usual", "codes", "flagged"),
    [
        (range(15, 26), [-999.9], True),
        (range(1, 6), [98, 99], True),
        (range(900), [65535], True),
        (range(80), [99], False),
    ],
)
def test_usual_codes_are_flagged_where_they_stand_apart(usual, codes, flagged, tmp_path):
    column = [*usual, *codes * 3]
    pd.DataFrame({"x": np.arange(len(column)) + 0.5, "v": column}).to_csv(tmp_path / "t.csv", index=False)
    flags = open_source(tmp_path / "t.csv", roles=Roles(target="")).flags
    assert [flag.fixed.missing for flag in flags] == [tuple(f"v={code}" for code in codes)] * flagged


def test_dates_that_a_spreadsheet_wrote_as_numbers_are_set_aside(tmp_path):
    days = [45352, 45360, 45352, 45400]
    pd.DataFrame({"visit date": days, "income": days, "y": [0, 1] * 2}).to_csv(tmp_path / "t.csv", index=False)
    assert open_source(tmp_path / "t.csv").data.features == ("income",)


def test_a_word_can_be_missing_in_one_column_only(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,c\n" + "None,none,<=5\nred,red,z\n" * 5)
    source = open_source(path, Format(missing=("<=5", "a=none")))
    assert [column.missing for column in source.columns] == [5, 0, 5]


@pytest.mark.parametrize("words", [["yes", " Yes", "no.", "?", "NA"], ["a", "b", "12"], ["TRUE", "false"], ["", "NA"]])
def test_a_long_column_of_words_reads_as_a_short_one_does(words, tmp_path):
    def opened(times):
        (path := tmp_path / f"{times}.csv").write_text("x,w\n" + "".join(f"1.5,{word}\n" for word in words) * times)
        return read(path)

    short, long = opened(50), opened(6000)
    pd.testing.assert_series_equal(short.frame["w"], long.frame["w"][: len(short.frame)])
    assert short.notes == long.notes


@pytest.mark.parametrize("ignored", [(), ("a",), ("b",)])
def test_a_tall_table_has_the_right_features_whether_or_not_they_share_its_memory(ignored, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(21_000, 4)).round(3), columns=["a", "b", "c", "target"])
    frame.to_csv(tmp_path / "tall.csv", index=False)
    source = open_source(tmp_path / "tall.csv", roles=Roles(ignore=ignored))
    np.testing.assert_array_equal(source.data.X, frame.drop(columns=[*ignored, "target"]))
    assert np.shares_memory(source.data.X, source.contents.frame["c"].to_numpy()) == (ignored != ("b",))
