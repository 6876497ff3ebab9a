"""Tables in the forms in which they are published, and properties that hold whatever is added to one."""

import csv
import io
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featurelens.base.errors import InputError
from featurelens.data.contents import Format
from featurelens.data.reading import limits, open_source, read
from featurelens.data.reading.formats import delimited
from featurelens.data.reading.values import columns

TURNED = Format(transpose=True)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")

    def save(content, name="table.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


def text(rows, separator=","):
    csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return stream.getvalue()


def noise(*shape):
    return np.random.default_rng(0).normal(5, 1, shape).round(2)


def beside_noise(cells):
    """A table with these cells in its column v."""
    return text([("x", "v"), *zip(noise(len(cells)), cells, strict=True)])


def assert_same(contents, other):
    assert contents.types == other.types
    pd.testing.assert_frame_equal(contents.frame, other.frame)


@pytest.mark.parametrize("footer", ["", "# the end\n"])
@pytest.mark.parametrize(
    "usual, late", [("10001", ["02134", "02136"]), ("5", ["12345678901234567", "12345678901234569"])]
)
def test_codes_that_come_late_keep_their_text(save, usual, late, footer):
    cells = [usual] * 900 + late
    assert read(save(beside_noise(cells) + footer)).frame["v"].tolist() == cells


def test_one_leading_zero_is_a_slip(save):
    cells = [*map(str, range(50, 350)), "045"]
    assert read(save(beside_noise(cells))).frame["v"].tolist() == [*range(50, 350), 45]


def test_line_breaks_in_quotes(save):
    remark = "Dear all, hello\nwell, good\nso, bye\nyes, then"
    frame = read(save(text([("n", "remark", "x"), *((n, remark, n / 4) for n in range(30))], ";"))).frame
    assert frame.shape == (30, 3) and frame["x"].tolist() == [n / 4 for n in range(30)]


def test_lists_of_answers_are_categories(save):
    cells = ["1", "2", "3", "1,2", "2,3", "1,3"] * 4
    assert read(save(beside_noise(cells))).frame["v"].tolist() == cells
    assert read(save(beside_noise(["21,5", "3,25"] * 4))).frame["v"].tolist() == [21.5, 3.25] * 4


def test_a_comment_of_numbers_is_no_data(save):
    assert read(save("# 1,2,3\na,b,c\n1.5,2,3\n4,5,6\n")).frame.to_dict("list") == {
        "a": [1.5, 4],
        "b": [2, 5],
        "c": [3, 6],
    }


def test_flags_beside_figures(save):
    contents = read(save(beside_noise(["12 ", "7 b", ": ", "31 ep", ": c", "4*", "9 p"])))
    np.testing.assert_array_equal(contents.frame["v"], [12, 7, np.nan, 31, np.nan, 4, 9])
    assert "'ep'" in contents.changes[0] and not contents.questions


def test_none_among_counts_is_zero(save):
    path = save(beside_noise(["None", "5", "None", "20", "10"]))
    assert read(path).frame["v"].tolist() == [0, 5, 0, 20, 10] and "read as 0" in read(path).questions[0]
    assert read(path, Format(missing=("None",))).frame["v"].isna().sum() == 2
    for others in (["0", "3"], ["34", "71"], ["1.5", "9"]):
        assert read(save(beside_noise(["None", *others]))).frame["v"].isna().sum() == 1


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize(
    "days",
    [
        pd.date_range("2021", periods=30, freq="MS"),
        pd.to_datetime([f"2023-{n // 12 + 1}-{n % 12 + 1}" for n in range(60)]),
    ],
)
def test_day_and_month_make_an_even_series(save, form, days):
    contents = read(save(beside_noise(days.strftime(form))))
    assert contents.frame["v"].tolist() == days.tolist() and not contents.questions
    assert contents.detected.date_order == {"d": "day", "m": "month"}[form[1]]


def test_day_and_month_are_asked_about_or_set(save):
    path = save(beside_noise(["03/04/2020", "11/02/2021", "05/09/2020"]))
    assert "--date-order" in read(path).questions[0]
    for order, first in (("day", "2020-04-03"), ("month", "2020-03-04")):
        contents = read(path, Format(date_order=order))
        assert contents.frame["v"][0] == pd.Timestamp(first) and not contents.questions


def test_given_types_are_not_guessed(save):
    path = save("a,b,c,d\n007,1,2024-01-31,1.5\nlost,2,soon,2.5\n")
    contents = read(path, types={"a": "numeric", "b": "categorical", "c": "date", "d": "text", "absent": "numeric"})
    assert contents.types == ("numeric", "categorical", "date", "text") and not contents.questions
    assert contents.frame.iloc[0].tolist() == [7, "1", pd.Timestamp("2024-01-31"), "1.5"]
    assert contents.frame.iloc[1].isna().tolist() == [True, False, True, False] and len(contents.changes) == 2


@pytest.mark.parametrize(
    "label, statistic", [("SD", pd.DataFrame.std), ("Max", pd.DataFrame.max), ("Mean", pd.DataFrame.mean)]
)
def test_a_summary_must_agree_with_the_rows_above(save, label, statistic):
    frame = pd.DataFrame(noise(15, 3), [f"r{n}" for n in range(15)], list("abc"))
    for last, rows in ((statistic(frame).round(2), 15), (frame.iloc[3], 16)):
        contents = read(save(frame.to_csv() + text([(label, *last)])))
        assert len(contents.frame) == rows and bool(contents.changes) == (rows == 15)
    assert bool(contents.questions) == (label == "Mean")


@pytest.mark.parametrize("place", [0, 12])
def test_a_wild_row_is_asked_about_and_can_be_skipped(save, place):
    rows = [(f"oil {n}", *values) for n, values in enumerate(noise(12, 8))]
    rows.insert(place, ("cm-1", *(1e7 / np.arange(1000, 1800, 100)).round(1)))
    path = save(text([("nm", *range(1000, 1800, 100)), *rows]))
    (question,) = read(path).questions
    assert "'cm-1', is wildly unlike" in question
    skipped = read(path, Format(skip=("cm-1",)))
    np.testing.assert_array_equal(skipped.frame.iloc[:, 1:], noise(12, 8))
    assert not skipped.questions


def test_a_second_header_above_words_is_asked_about(save):
    rows = [("soil", "shift"), ("Kind of soil", "Time of day"), *[("sand", "am"), ("clay", "pm")] * 10]
    assert "'Kind of soil', is wildly unlike" in read(save(text(rows))).questions[0]


@pytest.mark.parametrize("types, first", [("d d d", "sand"), ("continuous discrete discrete", 1.5)])
def test_rows_of_types_and_roles(save, types, first):
    rows = [("a", "b", "c"), types.split(), ("", "class", ""), *[(first, 1, "u"), (first, 2, "v")] * 10]
    source = open_source(save(text(rows, "\t")))
    assert (source.data.n_rows, source.data.target, source.data.classes) == (20, "b", ("1", "2"))
    assert not source.contents.questions


def test_the_sheet_with_the_data_is_read(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"name": list("abcd"), "unit": "grams"}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame(noise(30, 4), columns=list("abcd")).to_excel(book, sheet_name="Data", index=False)
    np.testing.assert_array_equal(read(path).frame, noise(30, 4))


def test_an_instrument_s_settings_are_no_data(save):
    preamble = [(f"KEY{n}", "on" if n % 2 else n) for n in range(12)]
    contents = read(save(text([*preamble, ("nm", "absorbance"), *enumerate(noise(50), 400)])))
    assert contents.frame.to_dict("list") == {"nm": list(range(400, 450)), "absorbance": noise(50).tolist()}


def test_a_header_that_does_not_name_the_classes(save):
    contents = read(save("a,b\n" + "sky,1.5,2\ngrass,3,4.5\n" * 3))
    assert list(contents.frame) == ["column_1", "a", "b"] and "one name short" in contents.questions[0]


def test_a_pandas_index_holds_ids(tmp_path):
    pd.DataFrame({"plate": [7, 3, 9], "x": [1.5, 2, 3]}).set_index("plate").to_parquet(tmp_path / "table")
    assert read(tmp_path / "table").ids == ("plate",)


def test_arff_follows_its_specification(save):
    head = "@relation r\n@attribute a real % size\n@attribute t date \"dd.MM.yyyy'T'HH\"\n@attribute c{x,y}\n@data\n"
    contents = read(save(head + "1.5,03.04.2020T05,x % checked\n2\t?\ty\n3, 04.03.2020T00, x, {5}\n"))
    assert contents.frame["c"].tolist() == list("xyx") and "weights" in contents.changes[0]
    assert contents.frame["t"].tolist() == [pd.Timestamp("2020-04-03 05:00"), pd.NaT, pd.Timestamp("2020-03-04")]


@pytest.mark.parametrize(
    "name, start",
    [
        ("LIBSVM", b"+1 1:0.5 3:-2e-3\n-1 2:4\n"),
        ("MatrixMarket", b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n"),
        ("SPSS", b"$FL2@(#) SPSS DATA FILE"),
        ("Stata", b"<stata_dta><header>"),
        ("Stata", b"\x72\x02\x01\x00\x03\x00"),
        ("MATLAB", b"MATLAB 5.0 MAT-file, Platform"),
        ("HDF5", b"\x89HDF\r\n\x1a\n\0\0"),
        ("binary", bytes(range(256))),
    ],
)
def test_other_formats_are_refused_by_name(save, name, start):
    with pytest.raises(InputError, match=name):
        read(save(start))


def features_in_rows(columns, corner="gene", names=None):
    names = names or [f"g{n}" for n in range(len(next(iter(columns))[1]))]
    header = (corner, *(name for name, _ in columns))
    return text([header, *zip(names, *(cells for _, cells in columns), strict=True)], "\t")


def samples(names, scale=1):
    return [(name, values * scale) for name, values in zip(names, noise(len(names), 20), strict=True)]


def sample_ids(contents):
    return contents.frame["sample_id"].astype(str).tolist()


@pytest.mark.parametrize("corner, names", [("m/z", 80.0335 + 7.01 * np.arange(20)), ("nm", 1100.5 - np.arange(20))])
def test_features_may_be_named_by_numbers(save, corner, names):
    contents = read(save(features_in_rows(samples(["a1", "a2", "a3"]), corner, list(names.round(4)))), TURNED)
    np.testing.assert_array_equal(contents.frame.iloc[:, 1:], noise(3, 20))
    assert not contents.questions


@pytest.mark.parametrize("names", [["S1", "S2", "S3", "S4", "S5"], ["HeLa", "MCF7", "A549", "K562", "Jurkat"]])
def test_a_failed_sample_takes_no_other_with_it(save, names):
    found = samples(names)
    found.insert(2, ("S9", ["failed"] * 20))
    contents = read(save(features_in_rows(found)), TURNED)
    assert sample_ids(contents) == names and "S9" in contents.changes[0]


@pytest.mark.parametrize("name, cells", [("call", ["A", "P"] * 10), ("Detection Pval", np.linspace(0.001, 0.05, 20))])
def test_a_column_after_every_sample(save, name, cells):
    ids = [f"probe_{n}" for n in range(20)]
    found = [("id", ids), *(column for sample in samples("12345") for column in (sample, (name, cells)))]
    contents = read(save(features_in_rows(found, "about", ["a long story"] * 20)), TURNED)
    assert sample_ids(contents) == list("12345") and list(contents.frame)[1:] == ids and not contents.questions


def test_samples_are_chosen_as_a_family(save, tmp_path):
    runs = ["a1", "a2", "b1", "b2"]
    scores = [("Score", noise(20) * 20), ("Q-value", [0] * 20)]
    lfq = samples([f"LFQ intensity {run}" for run in runs], 1e6)
    contents = read(save(features_in_rows(scores + lfq)), TURNED)
    assert sample_ids(contents) == [name for name, _ in lfq] and not contents.questions

    peptides = [(f"Peptides {run}", np.arange(20) % 4) for run in runs]
    path = save(features_in_rows(peptides + scores + samples([f"Intensity {run}" for run in runs], 2e6) + lfq))
    labels = save("run,state\nb2,v\nb1,v\na2,u\na1,u\n", "labels.csv")
    contents = read(path, Format(transpose=True, labels=str(labels)))
    np.testing.assert_allclose(contents.frame.iloc[:, 1:-1], noise(4, 20) * 1e6)
    assert contents.frame["state"].tolist() == list("uuvv") and "--samples" in contents.questions[0]
    chosen = read(path, Format(transpose=True, samples=("Peptides",)))
    assert sample_ids(chosen) == [name for name, _ in peptides] and not chosen.questions


def test_conditions_are_no_measures(save):
    found = samples(["Blank 1", "Blank 2", "Blank 3"], 0.01) + samples(["Drug 1", "Drug 2", "Drug 3", "Pool"])
    assert sample_ids(read(save(features_in_rows(found)), TURNED)) == [name for name, _ in found]


def test_a_wild_sample_is_asked_about(save):
    found = samples(["ant", "bee", "cat", "dog", "eel", "fox", "gnu"])
    found.insert(3, ("all", noise(7, 20).sum(axis=0)))
    assert "'all' is wildly unlike" in read(save(features_in_rows(found)), TURNED).questions[0]


def test_counts_and_their_counters(save):
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(4, 1.5, 200), (6, 200))
    counts[:, 0] *= 1000
    names = ["N_unmapped", *(f"gene{n}" for n in range(198)), "__no_feature"]
    path = save(features_in_rows([(f"X{n + 11}", row) for n, row in enumerate(counts)], names=names))
    assert "--transpose" in read(path).questions[0]
    labels = save("sample,state\n" + "".join(f"{n},c{n}\n" for n in range(16, 10, -1)), "labels.csv")
    contents = read(path, Format(transpose=True, labels=str(labels)))
    np.testing.assert_array_equal(contents.frame.iloc[:, 1:-1], counts[:, 1:-1])
    assert contents.frame["state"].tolist() == [f"c{n}" for n in range(11, 17)] and not contents.questions
    assert "N_unmapped and __no_feature" in contents.changes[0]


def test_a_series_matrix_offers_its_characteristics(save):
    ids = ["G1", "G2", "G3", "G4"]
    remarks = [("!Series_title", "A"), ("!Sample_geo_accession", *ids), ("!Sample_type", *["RNA"] * 4)]
    remarks += [("!Sample_characteristics_ch1", *(f"state: {state}" for state in "uvvu")), ("!table_begin",)]
    source = open_source(save(text(remarks, "\t") + features_in_rows(samples(ids)) + "!table_end\n"), TURNED)
    assert source.contents.labels == ("state",) and source.targets.tolist() == list("uvvu")
    with pytest.raises(InputError, match="no rows"):
        read(save(text([*remarks, ("ID_REF", *ids), ("!table_end",)], "\t")), TURNED)


def test_classes_above_the_names_of_the_samples(save):
    contents = read(save("group\tu\tu\tv\tv\n" + features_in_rows(samples(["s1", "s2", "s3", "s4"]))), TURNED)
    assert sample_ids(contents) == ["s1", "s2", "s3", "s4"] and contents.frame["group"].tolist() == list("uuvv")


def test_input_just_past_a_limit_is_not_loaded(save, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 3_000_000)
    # The first lines are long, so that an estimate from them would be far too low.
    table = save("a,b\n" + f"1,{'x' * 100}\n" * 30_000 + "1,x\n" * 2_970_001)
    np.savez_compressed(tmp_path / "table.npz", X=np.zeros((3_000_001, 1)))
    for path in (table, tmp_path / "table.npz"):
        allocations = pa.default_memory_pool().total_bytes_allocated()
        tracemalloc.start()
        with pytest.raises(InputError, match="3,000,001 rows"):
            read(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 12e6 and pa.default_memory_pool().total_bytes_allocated() - allocations < 1e6


COLUMNS = {
    "mass": noise(24).tolist(),
    "count": [n * 37 % 101 for n in range(24)],
    "town": ["New York", "Bern", "Oslo, east"] * 8,
    "name": [f"item {n}" for n in range(24)],
    "day": pd.date_range("2024-01-15", periods=24).strftime("%d/%m/%Y").tolist(),
    "zip": ["02134", "10001", "94110"] * 8,
}
ORDERS = st.permutations(list(COLUMNS)).flatmap(lambda names: st.integers(3, 6).map(lambda size: names[:size]))
TABLES = ORDERS.filter(lambda names: "mass" in names or "count" in names)
SEPARATORS = st.sampled_from(",;\t|")
PROSE = st.sampled_from(
    ["Results of the trial", "Source: our lab, spring 2024", "Made on Monday; checked twice", "Note: it's 5\" wide"]
)
COMMENTS = st.sampled_from(["# a remark", "# one, two, three", "# 1; 2; 3; 4", "#", "// checked", "% by\thand"])


@settings(max_examples=100)
@given(
    TABLES,
    SEPARATORS,
    st.lists(PROSE | COMMENTS | st.just(""), max_size=3),
    st.dictionaries(st.integers(1, 24), COMMENTS, max_size=2),
    st.lists(PROSE | COMMENTS | st.just(""), max_size=3),
)
def test_titles_comments_and_footers_change_nothing(save, names, separator, titles, comments, footers):
    lines = text([names, *zip(*(COLUMNS[name] for name in names), strict=True)], separator).splitlines()
    clean = read(save("\n".join(lines)))
    assert list(clean.frame) == names and len(clean.frame) == 24
    for line, comment in comments.items():
        lines.insert(line, comment)
    assert_same(read(save("\n".join(titles + lines + footers))), clean)


ODD = st.sampled_from(
    ["", "NA", "None", "-", "n.d.", "not done", "<0.5", "007", "1e3", "12 b", "3,5", "1" * 17, "TRUE"]
)


@settings(max_examples=100)
@given(TABLES, SEPARATORS, st.data(), ODD, st.sampled_from([0, 1, 22, 23]))
def test_an_odd_cell_reads_the_same_wherever_it_falls(save, names, separator, data, odd, place):
    rows = [list(row) for row in zip(*(COLUMNS[name] for name in names), strict=True)]
    rows[12][data.draw(st.integers(0, len(names) - 1))] = odd
    middle = read(save(text([names, *rows], separator)))
    order = list(range(24))
    order[12], order[place] = place, 12
    moved = read(save(text([names, *(rows[row] for row in order)], separator)))
    assert moved.types == middle.types
    pd.testing.assert_frame_equal(moved.frame.iloc[order].reset_index(drop=True), middle.frame)


CELLS = st.sampled_from(
    [
        *(
            "0",
            "1",
            "7",
            "12",
            "-3",
            "+4",
            "0.5",
            "2.25",
            "1.234",
            "1,234",
            "2,5",
            "1e3",
            "5.",
            ".5",
            "007",
            "00",
            " 8",
        ),
        *("9" * 15, "9" * 17, "1e999", "1e-4", "nan", "INF", "", "NA", "None", "-", "-200", "a", 'a"b', "a b", " a"),
    ]
)


@settings(max_examples=150)
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=3), min_size=2, max_size=4), st.sampled_from(",;\t "), st.booleans()
)
def test_the_fast_paths_agree_with_the_plain_ones(save, kinds, separator, marker):
    rows = [[cells[row % len(cells)] for cells in kinds] for row in range(6)]
    path = save(text([list("abcd"[: len(kinds)]), *rows, ["1"] * len(kinds)], separator))
    format = Format(separator=separator, header=1, missing=("-200",) if marker else ())

    def outcome():
        try:
            contents = read(path, format)
        except InputError as error:
            return str(error)
        return contents.frame.to_csv(), contents.types, contents.questions, contents.detected

    fast = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_split_regular", lambda *_: [])
        patch.setattr(columns, "read_plain_columns", lambda found, *_: [None] * len(found))
        assert outcome() == fast
