"""Features in rows, and labels from a second file."""

import pandas as pd
import pytest

from featurelens.base.errors import InputError
from featurelens.data.contents import Format
from featurelens.data.reading import open_source, read


@pytest.fixture
def save(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


GENES = "gene,about,s1,s2,s3,s4\nTP53,guard,1.5,2,3,4\nMYC,growth,5,6,7,8.5\n"


@pytest.mark.parametrize(
    "labels",
    [
        "sample,state\ns4,ill\ns2,ill\ns1,well\ns3,well\ns9,ill\n",
        "ill,s4\nill,s2\nwell,s1\nwell,s3\n",
        "state\nwell\nill\nwell\nill\n",
        "well\nill\nwell\nill\n",
        '"","x"\n"1","well"\n"2","ill"\n"3","well"\n"4","ill"\n',
    ],
)
def test_features_in_rows_with_labels(save, labels):
    source = open_source(save(GENES), Format(transpose=True, labels=str(save(labels, "labels.csv"))))
    assert source.data.features == ("TP53", "MYC") and source.data.X.tolist() == [[1.5, 5], [2, 6], [3, 7], [4, 8.5]]
    assert source.ids.tolist() == ["s1", "s2", "s3", "s4"] and source.targets.tolist() == ["well", "ill", "well", "ill"]


def test_labels_in_a_row_and_numbered_genes(save):
    source = open_source(save("entrez,s1,s2,s3\n7157,1.5,2,3\n4609,5,6,7\n"), Format(transpose=True))
    assert source.data.X[:, 0].tolist() == [1.5, 2, 3] and source.data.features[0] == "7157"
    source = open_source(save(",s1,s2,s3\nclass,a,b,a\nTP53,1.5,2,3\nMYC,5,6,7\n"), Format(transpose=True))
    assert source.targets.tolist() == ["a", "b", "a"]


@pytest.mark.parametrize(
    "labels, cause",
    [("a\nb\na\n", "3 lines for 4"), ("p1,a\np2,b\np3,a\np4,b\n", "No id"), ("s1,a\ns1,b\ns2,a\ns3,b\n", "'s1'")],
)
def test_labels_that_do_not_fit(save, labels, cause):
    with pytest.raises(InputError, match=cause):
        read(save(GENES), Format(transpose=True, labels=str(save(labels, "labels.csv"))))


@pytest.mark.parametrize(
    "names, cells",
    [
        ("Entrez_Gene_Id", "7157"),
        ("Chr,Start,End,Strand,Length", "chr1,5,900,+,800"),
        ("score,band", "0.5,p13"),
        ("Description", "na"),
    ],
)
def test_annotations_are_no_samples(save, names, cells):
    path = save(f"gene,{names},s1,s2,s3,s4,about\nTP53,{cells},1,NA,3,4,guard\nMYC,{cells},5,NA,7,8,growth\n")
    source = open_source(path, Format(transpose=True))
    assert source.ids.tolist() == ["s1", "s2", "s3", "s4"] and source.contents.frame.iloc[2, 1:].tolist() == [3, 7]
    assert names.split(",")[0] in source.changes[0] and "--skip" in source.changes[0]
    assert open_source(path, Format(transpose=True, skip=("s2",))).ids.tolist() == ["s1", "s3", "s4"]


def test_a_series_matrix(save):
    remarks = "!Series_title,A\n!Sample_title,one,two,three\n!Sample_taxid,9606,9606,9606\n!table_begin\n"
    path = save(remarks + "ID_REF,G1,G2,G3\n" + "".join(f"p{n},1.5,{n},3\n" for n in range(9)) + "!table_end\n")
    labels = save("sample,batch,sex,tissue\nG3,1,F,c\nG2,2,M,b\nG1,1,F,a\n", "labels.csv")
    source = open_source(path, Format(transpose=True, labels=str(labels)))
    assert source.targets.tolist() == ["a", "b", "c"] and source.data.n_features == 9
    assert any("tissue as the target rather than batch and sex" in note for note in source.changes)


@pytest.mark.parametrize("visits", [1, 2])
@pytest.mark.parametrize("spell", ["{}", "P{}", "1234567890{}"])
@pytest.mark.parametrize("ours, theirs", [("plot", "Plot"), ("Subj", "Subj"), ("Animal No", "id")])
def test_labels_follow_their_ids(save, ours, theirs, spell, visits):
    order = [3, 1, 4, 2] * visits
    table = save(f"x,{ours},site\n" + "".join(f"1.5,{spell.format(n)},A\n" for n in order))
    labels = save(f"{theirs},site,label\n" + "".join(f"{spell.format(n)},A,c{n}\n" for n in range(1, 5)), "labels.csv")
    assert open_source(table, Format(labels=str(labels))).targets.tolist() == [f"c{n}" for n in order]


def test_position_serves_only_where_nothing_contradicts_it(save):
    def joined(labels):
        table = save("x,plot\n1.5,a\n2.5,a\n3.5,b\n4.5,b\n")
        return read(table, Format(labels=str(save(labels, "labels.csv"))))

    assert joined("plot,label\na,u\na,v\nb,u\nb,v\n").frame["label"].tolist() == list("uvuv")
    assert "by position" in joined("id,label\np,u\nq,v\nr,u\ns,v\n").questions[0]
    with pytest.raises(InputError, match="Both files have plot"):
        joined("plot,label\nb,u\nb,v\na,u\na,v\n")


def test_labels_in_parquet_by_a_relative_path(save, tmp_path):
    pd.DataFrame({"sample": ["s4", "s3", "s2", "s1"], "state": list("aabb")}).to_parquet(tmp_path / "states")
    contents = read(save(GENES), Format(transpose=True, labels="states"))
    assert contents.frame["state"].tolist() == list("bbaa") and contents.format.labels == str(tmp_path / "states")
