"""Tables as instruments, survey tools, statistical offices, R and pandas write them."""

import numpy as np
import pandas as pd
import pytest

from featurelens.base.errors import InputError
from featurelens.data.contents import Format
from featurelens.data.reading import open_source, read

TURNED = Format(transpose=True)
NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(50, 20, (24, 4)).round(2), columns=list("abcd"))


@pytest.fixture
def save(tmp_path):
    def save(content):
        (tmp_path / "table.txt").write_text(content, encoding="utf-8", newline="")  # pandas ends its own lines
        return tmp_path / "table.txt"

    return save


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("title", ["", "A table of the towns that took part in the trial\n\n"])
@pytest.mark.parametrize("words", [["New York", "Bern", "Rio de Janeiro"], ["< 12 years", "12-15 years", "16+ years"]])
def test_columns_that_line_up_may_hold_spaces_and_gaps(save, title, words):
    frame = NUMBERS.assign(stage=words * 8, e=[1.5, np.nan, 2.5, 4] * 6, f=1.5)
    contents = read(save(title + frame.to_string(index=False, na_rep="")))
    assert list(contents.frame) == list(frame) and contents.frame["stage"].tolist() == words * 8
    np.testing.assert_array_equal(contents.frame.drop(columns="stage"), frame.drop(columns="stage"))
    assert not contents.questions


def test_tabs_and_spaces_may_both_be_padding(save):
    pads = ["\t", "  \t", "\t\t", "   ", " \t "]
    rows = [f"{a}\t{b}{pads[n % 5]}{c}{pads[n % 3]}{d}\n" for n, (a, b, c, d) in enumerate(NUMBERS.to_numpy())]
    pd.testing.assert_frame_equal(read(save("a\tb c\td\n" + "".join(rows))).frame, NUMBERS)


def test_tabs_part_the_cells_although_the_keys_hold_more_commas(save):
    rows = [
        (f"A,PC,F,Y15,R{n}", f"{a} ", f"{b} p", ": " if n % 5 else 1) for n, (a, b, *_) in enumerate(NUMBERS.values)
    ]
    frame = read(save(lines([("freq,unit,sex,age,geo", 2019, 2020, 2021), *rows], "\t"))).frame
    assert frame.shape == (24, 4) and frame["2020"].tolist() == NUMBERS["b"].tolist()


def test_a_further_table_is_not_mixed_into_the_first(save):
    contents = read(save(NUMBERS.to_csv(index=False) + "\nResults\nwell,rate\nA1,0.5\nA2,0.7\n"))
    pd.testing.assert_frame_equal(contents.frame, NUMBERS)
    assert "1 further table" in contents.questions[0] and "line 27" in contents.questions[0]
    parted = NUMBERS[:12].to_csv(index=False) + "\n1,2,3\n" + NUMBERS[12:].to_csv(index=False, header=False)
    assert len(read(save(parted)).frame) == 25


def test_settings_are_not_read_in_place_of_a_larger_table(save):
    settings = lines((f"setting {n}", "on") for n in range(30))
    path = save(settings + "\n" + lines([[f"A{n}" for n in range(24)], *NUMBERS.T.values]))
    with pytest.raises(InputError, match=r"several tables.*line 32"):
        read(path)
    np.testing.assert_array_equal(read(path, Format(header=32)).frame, NUMBERS.T)


def test_words_parted_by_spaces_alone_are_asked_about(save):
    assert "--separator" in read(save("first last state\nAda Byron KY\nAlan Kay OR\n")).questions[0]


def test_the_wording_of_questions_is_no_response(save):
    head = [("Q1", "Q2", "Finished"), ("Your age?", "Your height?", "Finished"), ("{QID1}", "{QID2}", "{done}")]
    frame = read(save(lines([*head, *((a, b, "yes") for a, b, *_ in NUMBERS.values)]))).frame
    assert list(frame) == ["Q1", "Q2", "Finished"] and frame["Q1"].tolist() == NUMBERS["a"].tolist()


def test_the_choices_under_a_question_are_no_response(save):
    head = [("Respondent", "Site", "Travel", "", "Age"), ("", "", "Bus", "Train", "Open response")]
    rows = [(900 + 7 * n, n % 2, "Bus" * (n % 2), "Train" * (n % 3 > 0), 20 + n) for n in range(24)]
    frame = read(save(lines(head + rows))).frame
    assert list(frame) == ["Respondent", "Site", "Travel Bus", "Travel Train", "Age"] and len(frame) == 24


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_several_levels_of_columns_and_of_the_index(tmp_path, suffix):
    index = pd.MultiIndex.from_product([["north", "south", "east"], range(2010, 2018)], names=["region", "year"])
    frame = NUMBERS.set_axis(index).set_axis(pd.MultiIndex.from_product([["mass", "span"], ["low", "top"]]), axis=1)
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path := tmp_path / f"table.{suffix}")
    found = read(path).frame
    assert list(found) == ["region", "year", "mass low", "mass top", "span low", "span top"]
    np.testing.assert_array_equal(found.iloc[:, 2:], NUMBERS)


def counts(genes):
    random = np.random.default_rng(0)
    return pd.DataFrame(random.poisson(random.lognormal(4, 1.5, (genes, 1)), (genes, 6))).add_prefix("s")


def test_counts_without_a_header_keep_their_first_gene(save):
    contents = read(save(counts(50).rename("FB{:04}".format).to_csv(header=False)), TURNED)
    np.testing.assert_array_equal(contents.frame, counts(50).T)


@pytest.mark.parametrize("prefix", ["", "__", "X__"])
def test_counters_are_known_by_their_place_their_wording_and_their_size(save, prefix):
    table = counts(100).rename("g{}".format)
    for size, features in ((500_000, 100), (20, 103)):
        table.loc[prefix + "no_feature"], table.loc[prefix + "ambiguous"], table.loc[prefix + "not_aligned"] = (
            size,
            9,
            0,
        )
        contents = read(save(table.to_csv()), TURNED)
        assert contents.frame.shape == (6, 1 + features) and bool(contents.questions) == (features == 103)


def test_species_are_no_counters(save):
    table = counts(26).rename(lambda n: f"Bacillus_{chr(97 + n)}")
    table.iloc[0] = 500_000
    assert read(save(table.to_csv()), TURNED).frame.shape == (6, 27)


def test_ids_name_the_features_rather_than_the_numbers_of_the_rows(save):
    table = counts(40)
    table.insert(0, "protein", [f"P{n}" for n in range(40)])
    assert list(read(save(table.to_csv()), TURNED).frame) == ["sample_id", *table["protein"]]


@pytest.mark.parametrize(
    "name, asked", [("ctl_{}", True), ("week {}", False), ("201{}-Q1", False), ("X190{}", False), (None, False)]
)
def test_a_short_table_is_asked_about_if_its_columns_are_named_like_samples(save, name, asked):
    names = [name.format(n) for n in range(6)] if name else ["wit", "tact", "poise", "zeal", "grit", "care"]
    questions = read(save(counts(30).set_axis(names, axis=1).rename("g{}".format).to_csv())).questions
    assert any("--transpose" in question for question in questions) == asked


def test_the_lengths_of_genes_do_not_hide_that_they_are_in_rows(save):
    table = counts(200).assign(Start=np.arange(200) * 10**5, Length=np.arange(200) % 7 * 900 + 500)
    assert "--transpose" in read(save(table.rename("g{}".format).to_csv())).questions[0]


def test_equal_readings_on_different_days_are_no_copies(save):
    table = pd.DataFrame({"date": pd.date_range("2020", periods=300), "rain": np.arange(300) % 40 / 10})
    assert not open_source(save(table.to_csv(index=False))).flags
    (flag,) = open_source(save(pd.concat([table, table[:2]]).to_csv(index=False))).flags
    assert flag.text.startswith("2 rows are exact copies")


@pytest.mark.parametrize("form", ["\n", ",,,\n", "workbook"])
def test_a_further_table_of_the_same_width_is_known_by_its_names(save, tmp_path, form):
    second = NUMBERS[:5].set_axis(list("wxyz"), axis=1)
    if form == "workbook":
        with pd.ExcelWriter(path := tmp_path / "table.xlsx") as book:
            NUMBERS.to_excel(book, index=False)
            second.to_excel(book, index=False, startrow=26)
    else:
        path = save(NUMBERS.to_csv(index=False) + form + second.to_csv(index=False))
    contents = read(path)
    pd.testing.assert_frame_equal(contents.frame, NUMBERS)
    assert "1 further table" in contents.questions[0] and "line 27" in contents.questions[0]
    pd.testing.assert_frame_equal(read(path, Format(header=27)).frame, second)


@pytest.mark.parametrize("between", ["lost,refused,lost,lost\n", "\nlost,lost,lost,lost\n", "\na,b,c,d\n"])
def test_a_row_of_words_alone_does_not_end_a_table(save, between):
    text = NUMBERS[:20].to_csv(index=False) + between + NUMBERS[20:].to_csv(index=False, header=False)
    assert read(save(text)).frame["a"].dropna().tolist() == NUMBERS["a"].tolist()


def test_the_smaller_of_two_tables_can_be_chosen(save):
    path = save(NUMBERS[:5].to_csv(index=False) + "\n" + NUMBERS.set_axis(list("wxyz"), axis=1).to_csv(index=False))
    with pytest.raises(InputError, match="several tables"):
        read(path)
    pd.testing.assert_frame_equal(read(path, Format(header=1)).frame, NUMBERS[:5])


@pytest.mark.parametrize("remark", [(), (450,)])
def test_the_grid_of_a_plate_keeps_its_columns_and_is_asked_about(save, remark):
    wells = np.random.default_rng(0).random((8, 12)).round(3)
    rows = [(letter, *row, *remark) for letter, row in zip("ABCDEFGH", wells, strict=True)]
    contents = read(save(lines([("", *range(1, 13)), *rows], "\t")))
    np.testing.assert_array_equal(contents.frame[[str(n) for n in range(1, 13)]], wells)
    assert "plate" in contents.questions[0]


def test_a_year_names_its_column_under_titles_that_a_spreadsheet_padded(save):
    titles = ",Indicators,,,\nUpdated,last spring,,,\n,,,,\nLand,Code,Series,Unit,2015\n"
    rows = [(f"Land {n}", f"L{n}", "Output", "tonnes", a) for n, a in enumerate(NUMBERS["a"])]
    assert read(save(titles + lines(rows))).frame["2015"].tolist() == NUMBERS["a"].tolist()


def test_dates_name_the_columns_under_a_heading_for_them_all(save):
    days = [f"31.12.{year}" for year in range(2016, 2020)]
    rows = [(f"Land {n}", *row) for n, row in enumerate(NUMBERS.values)]
    contents = read(save(lines([("", "Stichtag", "", "", ""), ("", *days), *rows], ";")))
    np.testing.assert_array_equal(contents.frame[days], NUMBERS)
    assert not contents.questions


@pytest.mark.parametrize(("log_mean", "spread"), [(0, 2), (-4, 0.5)])
def test_numbered_taxa_in_rows_are_asked_about(save, log_mean, spread):
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(log_mean, spread, (200, 1)), (200, 10))
    table = pd.DataFrame(counts, columns=[f"swab_{letter}" for letter in "abcdefghij"]).rename_axis("OTU")
    assert "--transpose" in read(save(table.to_csv())).questions[0]


def test_a_wild_row_without_a_first_cell_is_not_called_nan(save):
    text = NUMBERS.to_csv(index=False) + ",9e6,8e6,7e6\n"
    assert read(save(text)).questions == (
        "Row 25 is wildly unlike the rest; if it is no sample, delete it from the file.",
    )


@pytest.mark.parametrize(
    ("cells", "last"),
    [(["Q42010", "Q12011"], "2011-01-01"), (["03/04/2020 10:00:00.25", "03/04/2020 10:00:00.5"], "2020-03-04")],
)
def test_quarters_without_a_mark_and_fractions_of_seconds_are_dates(save, cells, last):
    frame = read(save(NUMBERS.assign(when=cells * 12).to_csv(index=False))).frame
    assert frame["when"].iloc[-1].normalize() == pd.Timestamp(last)


@pytest.mark.parametrize(
    ("last", "target"),
    [
        ({"radio": [0, 1] * 12, "alarm": [0, 0, 1] * 8, "roof": [1, 0, 1] * 8, "hook": [1, 0] * 12}, "price"),
        ({"furnishing": ["none", "some", "full"] * 8}, "price"),
        ({"bought": [0, 1] * 12}, "bought"),
    ],
)
def test_a_price_comes_before_a_last_column_that_is_no_verdict(save, last, target):
    table = NUMBERS.rename(columns={"a": "price"}).assign(**last)
    assert open_source(save(table.to_csv(index=False))).data.target == target


@pytest.mark.parametrize(("from_r", "target"), [(True, "a"), (False, "age")])
def test_a_table_from_r_that_ends_in_age_starts_with_its_target(save, from_r, target):
    table = NUMBERS.rename(columns={"d": "age"})
    assert open_source(save(table.to_csv(index=from_r))).data.target == target


def test_a_partition_is_no_target(save):
    table = NUMBERS.assign(Partition=["T", "V"] * 12)
    assert open_source(save(table.to_csv(index=False))).data.target == "d"


@pytest.mark.parametrize(("key", "place"), [("31", "(row 31)"), ("", "(row 31)"), ("k31", "(row 31, k31)")])
def test_a_wild_cell_names_its_row_by_an_id_that_adds_something(save, key, place):
    table = pd.DataFrame(np.random.default_rng(0).normal(50, 5, (60, 3)).round(2), columns=list("abc"))
    table.insert(0, "id", [key if n == 31 else str(n) for n in range(1, 61)])
    table.loc[30, "a"] = 9000
    assert any(place in flag.text for flag in open_source(save(table.to_csv(index=False))).flags)


@pytest.mark.parametrize(("columns", "outcome", "asked"), [(80, False, True), (80, True, False), (20, False, False)])
def test_many_numbered_columns_of_words_may_be_samples(save, columns, outcome, asked):
    calls = pd.DataFrame(np.random.default_rng(0).choice(list("ABH"), (70, columns)), columns=range(1, columns + 1))
    calls.insert(0, "id", [f"D{row}M{3 * row}" for row in range(70)])
    calls = calls.assign(outcome=["well", "ill"] * 35) if outcome else calls
    questions = read(save(calls.to_csv(index=False))).questions
    assert any("columns look like samples" in question for question in questions) == asked
