"""Tables as people save them give the clean table, or a sentence that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featurelens.base.errors import InputError, Stopped
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.reading import describe, first_lines, limits, open_source, read, sheets
from featurelens.data.source import Roles

CLEAN = "mass,height,kind\n1.5,20,a\n2.5,30,b\n-3.25,10,a\n4,40,b\n"
VALUES = {"mass": [1.5, 2.5, -3.25, 4], "height": [20, 30, 10, 40], "kind": ["a", "b", "a", "b"]}
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def save(content, name="table.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


def values(contents):
    return {name: [None if pd.isna(value) else value for value in column] for name, column in contents.frame.items()}


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", text)
    return packed.getvalue()


SAME = {
    "clean": CLEAN,
    "cr": CLEAN.replace("\n", "\r"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "mixed ends": CLEAN.replace("\n", "\r", 2).replace("\n", "\r\n", 1),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", "\n "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",a", ', "a"').replace(",b", ', "b"'),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "closing separators": CLEAN.replace("\n", ",\n"),
    "closing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "savetxt": "# " + CLEAN,
    "blank lines": "\n\n" + CLEAN.replace("b\n", "b\n\n  \n"),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}
NOTED = {
    "title": "Results, spring 2024\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-31,\nRows,4,\nBy,the lab,\n" + CLEAN,
    "comments": "# made by a, b, c\n# on Monday\n" + CLEAN,
    "comment among rows": CLEAN.replace("b\n", "b\n# day two\n", 1),
    "units": f"{HEADER}\nkg,cm,\n{BODY}",
    "bracketed units": f"{HEADER}\n[kg],[cm],[-]\n{BODY}",
    "no units": f"{HEADER}\n-,-,\n{BODY}",
    "group names": "Body,,Result\n" + CLEAN,
    "repeated group names": "Body,Body,Result\n" + CLEAN,
    "total": CLEAN + "Total,100,\n",
    "mean and count": CLEAN + "1.2,25,Mean ± SD\n4,4,n\n",
    "spreads": CLEAN + "1.2 ± 3.1,25 ± 13,Average\n",
    "footnote": CLEAN + "\nSource: our own scales\n",
    "bare separators": CLEAN + ",,\n,,\n",
    "header again": CLEAN.replace("b\n", f"b\n{HEADER}\n", 1),
}


@pytest.mark.parametrize("form", SAME | NOTED)
def test_forms_give_the_clean_table(save, form):
    contents = read(save((SAME | NOTED)[form]))
    assert values(contents) == VALUES
    assert contents.questions == ()
    assert bool(contents.changes + contents.notes) == (form in NOTED)


@pytest.mark.parametrize("text", ["a;b\n1,5;2,5", "sep=;\na;b\n1,5;2,5", "a\tb\n1.5\t2.5", "a, b\n1.5, 2.5"])
def test_one_row_of_two_numbers(save, text):
    assert values(read(save(text))) == {"a": [1.5], "b": [2.5]}


@pytest.mark.parametrize(
    "cells, numbers",
    [
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1\xa0234,5", "0,125", "7"], [1234.5, 0.125, 7]),
        (["1,234,567", "1,234", "12,34,567"], [1234567, 1234, 1234567]),
        (["12%", "5 %", "-1.5%"], [12, 5, -1.5]),
        (["$40", "-$3", "($1,000.50)"], [40, -3, -1000.5]),
        (["12 kg", "7 kg", "3.5 kg"], [12, 7, 3.5]),
        (["1e3", "+2", "−3"], [1000, 2, -3]),
        (["TRUE", "FALSE", "true"], [1, 0, 1]),
        *((["1.5", gap, "3"], [1.5, None, 3]) for gap in (" ", "?", "N/A", "#DIV/0!", "inf", "NA", "None", "-")),
    ],
)
def test_numbers_as_written(save, cells, numbers):
    source = open_source(save("x\tkind\n" + "".join(f"{cell}\tk\n" for cell in cells)), roles=Roles(target="kind"))
    np.testing.assert_array_equal(source.data.X[:, 0], np.array(numbers, float))
    assert (source.columns[0].type, source.columns[0].missing) == ("numeric", numbers.count(None))
    assert source.contents.questions == ()


def test_an_ambiguous_column_is_named_until_something_settles_it(save):
    text = "cost\tother\n1,234\t{}\n5,678\t2\n"
    unsure = read(save(text.format("1")))
    assert "cost" in unsure.questions[0] and "decimal" in unsure.questions[0]
    for other, format, cost in (
        ("1", Format(decimal="comma"), 1.234),
        ("1,5", Format(), 1.234),
        ("1.5", Format(), 1234),
    ):
        contents = read(save(text.format(other)), format)
        assert (contents.frame["cost"][0], contents.questions) == (cost, ())
    assert values(read(save("a;b\n1.234;1,5\n2.000;2,5\n")))["a"] == [1234, 2000]


def test_a_stray_word_among_numbers_is_asked_about(save):
    contents = read(save("x,y\n" + "1.5,a\n2.5,b\n" * 1000 + "<0.5,a\n"))
    assert contents.frame["x"].isna().sum() == 1 and "'<0.5'" in contents.questions[0]


@pytest.mark.parametrize("every", [2, 5, 6])
def test_measurements_beyond_a_limit_are_read_as_the_limit(save, every):
    cells = [f"{n / 7 + 1:.2f}" if n % every else "<0.5" for n in range(200)] + [">200"]
    contents = read(save("crp,y\n" + "".join(f"{cell},a\n" for cell in cells)))
    assert values(contents)["crp"] == [float(cell.lstrip("<>")) for cell in cells]
    assert "'<0.5' were read as their limit" in contents.changes[0] and not contents.questions


def test_a_magnitude_is_never_left_off_some_numbers_only(save):
    contents = read(save("x,volume\n" + "".join(f"1.5,{n}.5 K\n2.5,{800 + n}\n" for n in range(30))))
    assert contents.types[1] != "numeric" and "units in volume differ (none and K)" in contents.questions[0]


@pytest.mark.parametrize(
    "cells",
    [("Jan-16", "Apr-16"), ("1/2016", "4/2016"), ("2016Q1", "2016Q2"), ("Q1 2016", "Q2 2016"), ("2016-01", "2016-04")],
)
def test_months_and_quarters_are_dates(save, cells):
    contents = read(save("x,period\n" + "".join(f"1.5,{cell}\n" for cell in cells)))
    assert contents.frame["period"].tolist() == [pd.Timestamp("2016-01-01"), pd.Timestamp("2016-04-01")]


@pytest.mark.parametrize("last", ["Gesamtergebnis,,24", "Total général,,24", "合計,,24", "Yhteensä,21,24"])
def test_a_total_in_another_language_is_no_row_of_data(save, last):
    contents = read(save("name,a,b\n" + "".join(f"n{n},{n},{n}.5\n" for n in range(1, 7)) + last))
    assert len(contents.frame) == 6 and last.partition(",")[0] in contents.changes[0]


def test_the_line_on_which_pandas_names_its_index_is_part_of_the_header(save):
    days = "".join(f"2024-01-{n:02},{n}.5,{n}.25\n" for n in range(1, 20))
    contents = read(save("Price,Close,Open\nTicker,ABC,ABC\nDate,,\n" + days))
    assert (list(contents.frame), contents.types[0], len(contents.frame)) == (["Date", "Close", "Open"], "date", 19)


@pytest.mark.parametrize(
    ("missing", "cause"), [(("mass=98", "99"), "write mass=99"), (("Mass=99",), "nearest is 'mass'")]
)
def test_a_marker_that_may_be_for_another_column_is_refused(save, missing, cause):
    with pytest.raises(InputError, match=cause):
        read(save(CLEAN), Format(missing=missing))


def test_a_marker_with_a_decimal_comma_is_asked_about(save):
    assert "fraction with a point" in read(save("a;b\n1,5;9\n-99,9;2\n"), Format(missing=("-99", "9"))).questions[0]


def test_different_units_are_never_merged(save):
    for cells in (["10 mg", "10 ug", "5 mg"], ["1 low", "1 high", "2 low"]):
        contents = read(save("x,dose\n" + "".join(f"1.5,{cell}\n" for cell in cells * 4)))
        assert values(contents)["dose"] == cells * 4 and contents.types[1] == "categorical"
    path = save("x,dose\n" + "".join(f"1.5,{n} mg\n2.5,{n} g\n" for n in range(1, 30)))
    assert read(path).types[1] == "text" and "units in dose differ" in read(path).questions[0]
    assert values(read(path, Format(numeric=("dose",))))["dose"][:3] == [1, 1, 2]
    assert values(read(save("x,stay\n1.5,1 day\n2.5,2 days\n")))["stay"] == [1, 2]


@pytest.mark.parametrize("last, rows", [("21,24", 6), ("21,25", 7)])
def test_a_row_of_sums_needs_no_label(save, last, rows):
    contents = read(save("a,b\n" + "".join(f"{n},{n}.5\n" for n in range(1, 7)) + last))
    assert len(contents.frame) == rows and bool(contents.changes) == (rows == 6)


def test_chosen_markers_and_types(save):
    format = Format(missing=("-200", "lost"), categorical=("code",))
    contents = read(save("x,code,kind\n-200.0,1.0,lost\n3,2.50,b\n"), format)
    assert values(contents) == {"x": [None, 3], "code": ["1.0", "2.50"], "kind": [None, "b"]}


@pytest.mark.parametrize(
    "encoding, names",
    [
        *((encoding, ["Temp °C", "Größe", "Prüfung"]) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("cp1252", ["temp °C", "b", "c"]),
        ("cp1252", ["für", "b", "c"]),
        ("cp1251", ["масса", "высота", "класс"]),
        ("cp932", ["おもさ", "高さ", "クラス"]),
    ],
)
def test_names_as_typed(save, encoding, names):
    assert list(read(save(f"{','.join(names)}\n{BODY * 50}".encode(encoding))).frame) == names


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(save, encoding):
    text = "x,town\n" + "1.5,Bern\n" * 60_000 + "2.5,Zürich\n" * 30_000
    assert read(save(text.encode(encoding))).frame["town"].iloc[-1] == "Zürich"


@pytest.mark.parametrize(
    "text, names, first",
    [
        (BODY, ["column_1", "column_2", "column_3"], [1.5, 20, "a"]),
        ("1,2,3\n4,6,5\n9,8,7\n", ["column_1", "column_2", "column_3"], [1, 2, 3]),
        ("x,s,p\nx,t,e\nb,s,p\n", ["column_1", "column_2", "column_3"], ["x", "s", "p"]),
        ("colour,size\nred,big\nblue,big\n", ["colour", "size"], ["red", "big"]),
        ("a,a,a.1\n1,2,3\n", ["a", "a_2", "a.1"], [1, 2, 3]),
        ("a,b\nr1,1,2\nr2,3,4\n", ["row_name", "a", "b"], ["r1", 1, 2]),
        ('"a" "b"\n"1" 5 2\n"2" 3 4\n', ["row_name", "a", "b"], [1, 5, 2]),
        (",a,b\n0,1,2\n1,3,4\n", ["row_name", "a", "b"], [0, 1, 2]),
        ("0,1,2,3\n.5,.2,.7,1\n.1,.4,.3,0\n", ["0", "1", "2", "3"], [0.5, 0.2, 0.7, 1]),
        (
            "400,402,404,class\n.5,.2,.7,a\n.1,.4,.3,b\n.3,.1,.3,a\n",
            ["400", "402", "404", "class"],
            [0.5, 0.2, 0.7, "a"],
        ),
        ("left,,right,\nx,y,x,y\n1,2,3,4\n5,6,7,8\n", ["left x", "left y", "right x", "right y"], [1, 2, 3, 4]),
        (
            "n,Pre,,Post,\n,wt,bp,wt,bp\n1,2,3,4,5\n7,6,9,8,4\n",
            ["n", "Pre wt", "Pre bp", "Post wt", "Post bp"],
            [1, 2, 3, 4, 5],
        ),
        (
            "n,Use,,Glad\n,Car,Bus,Response\n7,Car,Bus,Yes\n9,,Bus,No\n12,Car,Bus,Yes\n",
            ["n", "Use Car", "Use Bus", "Glad"],
            [7, "Car", "Bus", "Yes"],
        ),
        ("#,=1+1,<b>x</b>,$a_b$,../x\n1,2,3,4,5\n", ["#", "=1+1", "<b>x</b>", "$a_b$", "../x"], [1, 2, 3, 4, 5]),
        ("who,a,b\nAda,,\nBo,1,2\nCy,3,4\n", ["who", "a", "b"], ["Ada", None, None]),
        ("a,b,c\n1,,\n2,1,2\n3,3,4\n", ["a", "b", "c"], [1, None, None]),
        ("town\nNew York\nSan Jose\n", ["town"], ["New York"]),
    ],
)
def test_headers(save, text, names, first):
    found = values(read(save(text)))
    assert (list(found), [column[0] for column in found.values()]) == (names, first)


@pytest.mark.parametrize(
    "text, option",
    [
        ("x\n1,5\n2,5\n3,5\n", "separator"),
        ("a:b\n1:2\n3:4\n", "separator"),
        ("place,2019,2020\nA,1.5,2\nB,3,1\nC,5,4\n", "header"),
        ("a,b\ncount,score\n1,2\n3,4\n", "header"),
        ("a;b\n1.234;5\n2.345;6\n", "decimal"),
        ('a,b\n42.636,"1,5"\n2.345,"6,25"\n', "decimal"),
    ],
)
def test_doubts_name_the_option_that_settles_them(save, text, option):
    (question,) = read(save(text)).questions
    assert "set the import option" in question and f"(--{option})" in question


def test_wide_text_is_converted_together(save):
    genes = "".join(f"g{n},{n}.5,NA,2\n" for n in range(300))
    frame = read(save(f",s1,s2,s3\nclass,a,b,a\ncode,01,02,01\n{genes}"), Format(transpose=True)).frame
    np.testing.assert_array_equal(frame.iloc[:, 3:].T, [[n + 0.5, np.nan, 2] for n in range(300)])
    assert frame["code"].tolist() == ["01", "02", "01"]


def test_the_header_can_be_chosen(save):
    assert len(read(save(CLEAN), Format(header=0)).frame) == 5
    assert values(read(save("9,9\n1,2\n3,4\n"), Format(header=2))) == {"1": [3], "2": [4]}


def test_categories(save):
    rows = zip(["None", "Gold"] * 3, ["NA", "EU"] * 3, ["AA", "Aa", "aa"] * 2, ["é", "e\u0301", "o"] * 2, strict=True)
    labels = ["yes", "Yes", " yes ", "no", "yes", "no"]
    text = "tier,region,gene,accent,label\n" + "".join(
        f"{','.join(row)},{y}\n" for row, y in zip(rows, labels, strict=True)
    )
    source = open_source(save(text))
    assert list(source.data.levels.values()) == [("Gold", "None"), ("EU", "NA"), ("AA", "Aa", "aa"), ("o", "é")]
    assert describe(source)["classes"] == {"no": 2, "yes": 4}
    assert any("label" in note and "merged" in note for note in source.changes)


@pytest.mark.parametrize(
    "ids", [["007", "010", "123"], [f"123456789012345678{n}" for n in range(3)], ["1.10", "1.1", "1e5"]]
)
def test_ids_keep_their_text(save, ids):
    assert open_source(save("x,id,y\n" + "".join(f"1.5,{name},a\n" for name in ids))).ids.tolist() == ids


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%d %b %Y", "%Y-%m-%dT%H:%M:%SZ"]
)
def test_dates(save, form):
    days = pd.to_datetime(["2024-02-01", "2024-01-31", "2023-12-05"])
    source = open_source(save("day,x,y\n" + "".join(f"{day:{form}},1.5,a\n" for day in days)), roles=Roles(time="day"))
    assert source.columns[0].type == "date" and source.data.times.tolist() == [19754, 19753, 19696]


@pytest.mark.parametrize(
    "content, cause",
    [
        (CLEAN + "\n1,2,a,9\n", "line 7"),
        (f"{HEADER}\n1,2,a,9\n{BODY}", "line 2"),
        (CLEAN + BODY * 500 + "1,2,a,9\n", "line 2,006"),
        (CLEAN + '1,2,"a\n' + BODY, "Line 6 has a quote"),
        ("", "empty"),
        (" \n\n", "empty"),
        (HEADER + "\n", "no rows"),
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image file"),
        ('[{"a": 1}]', "JSON"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        (b"PK\x03\x04 and no more", "cannot be read"),
        (b"PAR1 and no more", "cannot be read"),
        (b"\0able.csv".join(zipped(CLEAN).rsplit(b"table.csv", 1)), "cannot be read"),
    ],
    ids=range(14),
)
def test_refusals_name_the_cause(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read(save(content))


def test_a_short_line_is_named(save):
    contents = read(save(CLEAN + "5,50\n" + BODY))
    assert "line 6" in contents.questions[0] and values(contents)["kind"][4] is None


@pytest.mark.parametrize(
    "format", [Format(numeric=("nope",)), Format(encoding="nope"), Format(separator="nope"), Format(labels="nope")]
)
def test_bad_options(save, format):
    with pytest.raises(InputError, match="nope"):
        read(save(CLEAN), format)


def test_limits_refuse_before_parsing(save, monkeypatch):
    packed = save(gzip.compress((CLEAN + BODY * 1000).encode()))
    for limit, size in (("ROWS", 100), ("COLUMNS", 2), ("CELLS", 100), ("BYTES", 1000), ("BYTES_PER_CELL", 10**12)):
        with monkeypatch.context() as patch, pytest.raises(InputError, match=r"limit|memory"):
            patch.setattr(limits, limit, size)
            read(packed)


def test_progress_and_stop(save):
    progress = Progress()
    open_source(save(CLEAN), progress=progress)
    assert progress.status.fraction >= 0.9
    progress.stop()
    with pytest.raises(Stopped):
        read(save(CLEAN), progress=progress)


def test_blocks_keep_their_order(save):
    contents = read(save("n,half\n" + "".join(f"{n},{n}.5\n" for n in range(400_000))))
    np.testing.assert_array_equal(contents.frame["half"], np.arange(400_000) + 0.5)


def test_first_lines(save):
    assert first_lines(save(SAME["utf-16"]), Format(), 2) == CLEAN.split("\n")[:2]
    assert first_lines(save(b"PAR1"), Format(), 2) == sheets(save(CLEAN)) == []


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_workbooks(tmp_path, suffix):
    with pd.ExcelWriter(path := tmp_path / f"book.{suffix}") as book:
        pd.DataFrame({"About": ["Our data"]}).to_excel(book, sheet_name="Cover", index=False)
        pd.DataFrame(VALUES).to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        pd.DataFrame({"id": ["007"], "day": [pd.Timestamp("2024-01-31")]}).to_excel(
            book, sheet_name="More", index=False
        )
    contents = read(path)
    assert values(contents) == VALUES and (contents.detected.sheet, contents.detected.header) == ("Data", 3)
    assert sheets(path) == ["Cover", "Data", "More"]
    assert values(read(path, Format(sheet="More"))) == {"id": ["007"], "day": [pd.Timestamp("2024-01-31")]}
    with pytest.raises(InputError, match="Cover, Data and More"):
        read(path, Format(sheet="Other"))


def test_thousands_stored_as_text_in_a_workbook(tmp_path):
    pd.DataFrame({"mass": [8.125, 2.375], "income": ["9.171", "30.884"]}).to_excel(tmp_path / "book.xlsx", index=False)
    assert "--decimal" in read(tmp_path / "book.xlsx").questions[0]
    assert values(read(tmp_path / "book.xlsx", Format(decimal="comma"))) == {
        "mass": [8.125, 2.375],
        "income": [9171, 30884],
    }


def test_merged_cells(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append([None, "class", "Before", None, "After", None])
    sheet.append([None, None, "wt", "bp", "wt", "bp"])
    for n, label in enumerate(["ctl", None, None, "drug", None, None]):
        sheet.append([None, label, n, 2.5, 3.5, 4.5])
    for cells in ("B1:B2", "C1:D1", "E1:F1", "B3:B5", "B6:B7"):
        sheet.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    found = values(read(tmp_path / "book.xlsx"))
    assert list(found) == ["class", "Before wt", "Before bp", "After wt", "After bp"]
    assert found["class"] == ["ctl", "ctl", "ctl", "drug", "drug", None]


def test_parquet(tmp_path):
    more = {
        "id": [2**62 + n for n in range(4)],
        "on": [True, False] * 2,
        "day": pd.date_range("2024", periods=4, tz="UTC"),
    }
    pd.DataFrame(VALUES | more | {"lists": [[1]] * 4}).astype({"kind": "category"}).to_parquet(tmp_path / "table")
    contents = read(tmp_path / "table")
    assert contents.types == ("numeric", "numeric", "categorical", "text", "numeric", "date")
    assert values(contents).items() >= (VALUES | {"id": [str(n) for n in more["id"]]}).items()


def test_arff(save):
    head = "% x\n@RELATION r\n@attribute 'a b' numeric\n@attribute c {'x, y',z}\n@attribute d {0,1}\n@data\n"
    contents = read(save(head + "1.5,'x, y',1\n% x\n?, z,0\n{0 3, 2 1}\n"))
    assert values(contents) == {"a b": [1.5, None, 3], "c": ["x, y", "z", "x, y"], "d": ["1", "0", "1"]}


def test_npz(tmp_path):
    np.savez(path := tmp_path / "a.npz", X=[[1.5, 2], [3, 4]], y=["a", "b"])
    assert values(read(path)) == {"x1": [1.5, 3], "x2": [2, 4], "y": ["a", "b"]}
    np.savez(path, X=np.full((2, 64), 51, np.uint8), y=[0, 1])
    data = open_source(path).data
    assert data.image_shape == (8, 8) and np.allclose(data.X, 0.2) and data.classes == ("0", "1")
    np.savez(path, X=np.array([[None]]))
    with pytest.raises(InputError, match="objects"):
        read(path)


WORDS = st.sampled_from(["red", "dark blue", "a,b", "x;y", 'say "hi"', "it's", "größer", "p|q"])
NUMBERS = st.floats(-1e9, 1e9).filter(lambda x: len(repr(x).partition(".")[2]) != 3) | st.integers(-9999, 9999)


@settings(max_examples=120)
@given(
    st.data(),
    st.lists(st.sampled_from([WORDS, NUMBERS]), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(".,"),
)
def test_random_tables_come_back(save, data, kinds, separator, end, quoting, encoding, mark):
    rows = data.draw(st.lists(st.tuples(NUMBERS, *kinds), min_size=2, max_size=12))
    names = [f"name {letter}" for letter in "abcde"[: len(rows[0])]]
    written = [[cell if isinstance(cell, str) else repr(cell).replace(".", mark) for cell in row] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting).writerows(
        [names, *written]
    )
    contents = read(save(text.getvalue().encode(encoding)))
    assert values(contents) == dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


PIECES = [*",,,;\t\n\n\n\r\"' #.-%\\\0é", "1", "07", "2.5", "1e999", "a", "id", "NA", "Total", "2024-01-31", "TRUE"]
STARTS = [b"", b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xff\xfe", b"\xd0\xcf\x11\xe0", b"@relation r\n@attribute a "]


@settings(max_examples=200)
@given(
    st.sampled_from(STARTS + [b""] * 20),
    st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), min_size=8, max_size=60).map("".join).map(str.encode),
    st.booleans(),
)
def test_random_bytes_give_a_table_or_a_sentence(save, start, content, transpose):
    try:
        source = open_source(save(start + content), Format(transpose=transpose))
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert source.data.n_rows and not np.isinf(source.data.X).any()
        json.dumps(describe(source), allow_nan=False)
