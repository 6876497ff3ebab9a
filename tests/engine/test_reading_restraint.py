"""Ordinary tables on which a guess must not act, and a few on which it must."""

import numpy as np
import pandas as pd
import pytest

from featurelens.data.reading import open_source, read


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def opened(tmp_path):
    def opened(table, **options):
        pd.DataFrame(table).to_csv(tmp_path / "table.csv", **{"index": False} | options)
        return open_source(tmp_path / "table.csv")

    return opened


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "table.txt").write_text(text, encoding="utf-8")
        return tmp_path / "table.txt"

    return save


def measures(random, rows):
    return dict(zip(["mass", "girth", "span"], random.normal(size=(3, rows)), strict=True))


def keys(source):
    return [flag.key for flag in source.flags]


def test_small_numbers_with_exponents_are_no_sums(opened, random):
    frame = pd.DataFrame(random.uniform(1e-6, 9e-6, (40, 3)), columns=list("abc"))
    assert opened(frame, float_format="%.1e").data.n_rows == 40
    frame.loc[40] = frame.sum()
    assert opened(frame, float_format="%.3e").data.n_rows == 40


def test_a_row_with_a_zero_under_larger_numbers_is_no_sum(opened):
    assert opened({"a": [0, 0, 1, 0, 0, 0, 1], "b": [1, 0, 0, 0, 0, 0, 1], "c": [3, 1, 4, 1, 5, 9, 0]}).data.n_rows == 7


def test_row_names_are_ids_even_if_they_are_fractions(opened, random):
    source = opened(pd.DataFrame(measures(random, 20), index=1990 + np.arange(20) / 4), index=True)
    assert source.named("id") == ["row_name"] and source.data.features == ("mass", "girth")


def test_one_name_beside_a_blank_corner_is_surely_the_header(opened, random):
    contents = opened({"level": random.normal(size=20)}, index=True).contents
    assert list(contents.frame) == ["row_name", "level"] and not contents.questions


def test_columns_that_the_file_sets_apart_are_no_features(save):
    rows = "".join(f"n{n}\t{n % 2}\t{n}.5\t{n % 3}\n" for n in range(12))
    source = open_source(save("who\tfold\tsize\tkind\ns\td\tc\td\nmeta\tignore\t\tclass\n" + rows))
    assert (source.data.features, source.named("id"), source.named("ignored")) == (("size",), ["who"], ["fold"])


def test_arff_values_may_have_spaces_without_quotes(save):
    head = "@relation r\n@attribute a real\n@attribute c {very old,new}\n@data\n"
    contents = read(save(head + "1, very old % checked\n2 new\n3,very old,{2}\n"))
    assert contents.frame["c"].tolist() == ["very old", "new", "very old"]


@pytest.mark.parametrize("form", ["%b %d %Y", "%b-%d-%Y", "%B %d %Y", "%d%b%Y", "%d/%b/%y", "%Y-%b", "%Y-%b-%d %H:%M"])
def test_dates_with_named_months(opened, form):
    days = pd.date_range("2019-01-01", periods=30, freq="MS")
    assert opened({"when": days.strftime(form), "level": np.arange(30) / 7}).contents.frame["when"].tolist() == [*days]


@pytest.mark.parametrize("last", [{"year": 2000 + np.arange(60) % 6}, {"train": np.arange(60) % 2}])
def test_when_or_where_a_row_belongs_is_not_its_target(opened, random, last):
    assert opened(measures(random, 60) | last).data.target == "span"


def test_a_tick_among_unnamed_columns_is_not_the_target(opened, random):
    frame = pd.DataFrame(random.normal(size=(60, 7)))
    frame[2] = np.arange(60) % 2
    assert opened(frame, header=False).data.target == "column_7"


def test_a_first_column_of_many_places_is_not_the_target(opened, random):
    frame = pd.DataFrame(random.normal(size=(200, 9)), columns=list("abcdefghi"))
    frame.insert(0, "town", [f"town {n % 40}" for n in range(200)])
    assert opened(frame).data.target == "i"


def test_amounts_named_class_are_amounts(opened, random):
    amounts = np.concatenate([random.integers(20, 25, 120), random.choice(np.arange(30, 900), 80, replace=False)])
    assert opened(measures(random, 200) | {"class": amounts}).data.task == "regression"


def test_namesakes_and_names_with_a_word_in_common_are_no_subjects(opened, random):
    makers = np.arange(60) // 3
    table = {name: values[makers] + random.normal(0, 0.01, 60) for name, values in measures(random, 20).items()}
    spelt = ["".join(random.choice(list("abcdefgh"), 7)) for _ in range(60)]
    models = [f"{spelt[maker]} {spelt[row]}" for row, maker in enumerate(makers)]
    for names in (models, [spelt[1], *spelt[1:]]):
        assert opened({"name": names} | table).data.groups is None


@pytest.mark.parametrize("spell", [int, "plot {}".format])
def test_whatever_is_followed_over_time_is_a_subject(opened, random, spell):
    units = np.arange(150) // 5
    table = {name: values[units] + random.normal(0, 0.3, 150) for name, values in measures(random, 30).items()}
    followed = {"tree": list(map(spell, units)), "week": np.arange(150) % 5}
    assert opened(followed | table).settled.group == "tree"
    assert opened(followed | measures(random, 150)).data.groups is None


def test_the_doses_of_an_experiment_are_no_subjects(opened, random):
    dose = np.arange(50) // 5
    table = {name: values + dose for name, values in measures(random, 50).items()}
    assert "dose" in opened({"dose": dose, "week": np.arange(50) % 5} | table).data.features


def test_a_time_of_survival_is_not_offered_as_an_order(opened, random):
    time = random.integers(1, 900, 200)
    assert not keys(opened(measures(random, 200) | {"time": time, "status": time + random.normal(0, 300, 200) < 450}))


def test_codes_with_a_ceiling_are_no_counts_although_one_goes_higher(opened, random):
    codes = np.minimum(random.geometric(0.4, (300, 60)) - 1, 6)
    codes[:, 0] = random.integers(1, 42, 300)
    assert opened(pd.DataFrame(codes).add_prefix("q")).data.transform is None


@pytest.mark.parametrize("header", [[f"{name}19" for name in map("{}s".format, "abcdefghi")], False])
def test_digits_in_names_do_not_make_statistics_genes(opened, random, header):
    statistics = random.poisson(np.outer(random.lognormal(3, 1, 100), random.uniform(1, 9, 9)))
    source = opened(statistics, header=header)
    assert source.data.transform is None and "counts" in keys(source)


def test_a_series_of_whole_numbers_is_not_normalised(opened, random):
    growth = random.normal(0.01, 0.02, (80, 1)) + random.normal(0, 0.005, (80, 50))
    people = np.exp(random.normal(13, 1.5, (80, 1)) + growth.cumsum(axis=1)).astype(int)
    assert opened(pd.DataFrame(people).add_prefix("in_")).data.transform is None


def test_sparse_counts_with_features_in_rows_are_asked_about(opened, random):
    means = np.sort(random.lognormal(1, 2.5, 300))[::-1, None] * random.gamma(0.2, 5, (300, 16))
    frame = pd.DataFrame(random.poisson(means)).add_prefix("soil")
    frame.insert(0, "OTU ID", random.choice(10**6, 300, replace=False))
    (question,) = opened(frame).contents.questions
    assert "--transpose" in question
    samples = random.poisson(random.lognormal(0, 0.7, (300, 1)) * means[::19, 0] * random.gamma(0.2, 5, (300, 16)))
    assert not opened(pd.DataFrame(samples).add_prefix("taxon").rename("s{}".format), index=True).contents.questions


@pytest.mark.parametrize("name", ["subject", "familyid"])
def test_a_letter_after_a_subjects_number_is_part_of_its_id(opened, random, name):
    ids = np.repeat([*map(str, range(100, 158)), "100a", "100b"], 3)
    source = opened({name: ids} | measures(random, 180))
    assert np.bincount(source.data.groups).tolist() == [3] * 60 and not source.contents.questions


def test_names_of_taxa_and_parties_are_no_subjects(opened, random):
    kinds = np.arange(120) // 4
    table = {name: values[kinds] + random.normal(0, 0.1, 120) for name, values in measures(random, 30).items()}
    taxa = ["".join(random.choice(list("abcdefgh"), 7)) for _ in range(30)]
    for name, values in (("order", np.take(taxa, kinds)), ("family", np.take(taxa, kinds)), ("PID", kinds % 7)):
        assert name in opened({name: values} | table).data.features


@pytest.mark.parametrize("name", ["family", "Litter", "pid"])
def test_numbered_families_stay_together(opened, random, name):
    assert opened({name: np.arange(120) // 4} | measures(random, 120)).settled.group == name


def test_a_count_of_visits_is_no_subject_but_shows_which_column_is(opened, random):
    lengths = random.geometric(0.25, 60)
    table = {"hh": np.repeat(np.arange(60), lengths), "id": np.concatenate([np.arange(n) + 1 for n in lengths])}
    assert opened(table | measures(random, lengths.sum())).settled.group == "hh"
    waves = {"wave": np.arange(200) // 20, "id": np.arange(200) % 20 + 1}
    assert opened(waves | measures(random, 200)).settled.group == "id"


def test_a_number_of_an_id_is_an_id(opened, random):
    assert opened({"pidnum": random.choice(10**5, 50, False)} | measures(random, 50)).named("id") == ["pidnum"]


def test_species_that_come_back_every_year_are_not_ordered_by_time(opened, random):
    species = np.arange(240) // 80
    days = 365 * (np.arange(240) % 4) + 100 + 6 * species + random.integers(0, 10, 240)
    source = opened(measures(random, 240) | {"date": pd.to_datetime(days + 14610, unit="D"), "species": species})
    assert source.data.times is None and keys(source) == ["drift:date"]


@pytest.mark.parametrize("rows, far", [(84, [-3, -2.7]), (25, [3])])
def test_far_targets_that_may_be_true_are_kept_and_pointed_out(opened, random, rows, far):
    source = opened(measures(random, rows) | {"target": [*far, *random.uniform(0.1, 0.4, rows - len(far))]})
    assert source.data.n_labelled == rows and keys(source) == ["wild:target"]


def test_what_happened_after_a_time_is_the_target(opened, random):
    table = {"time": random.integers(1, 900, 60), "status": np.arange(60) % 2} | measures(random, 60)
    assert opened(table | {"prior": np.arange(60) // 30}).data.target == "status"


def test_a_target_taken_for_its_place_names_its_rival(opened, random):
    assert "may as well be mass at the other end" in opened(measures(random, 30), index=True).changes[0]
