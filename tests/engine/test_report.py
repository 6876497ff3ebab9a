import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from sklearn.metrics import accuracy_score, precision_score, recall_score

from featurelens.base.errors import Stopped
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.presenting.blocks import Heading, Paragraph, Table
from featurelens.presenting.captions import caption
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.lookup import present
from featurelens.presenting.new_rows import present_outcome
from featurelens.presenting.remarks import preparation_sentences, without_advice
from featurelens.runs.comparison import Compare
from featurelens.runs.held_out import held_out
from featurelens.runs.outcomes import apply_to_file
from featurelens.writing import exports, report_pdf
from featurelens.writing.cover import Cover
from featurelens.writing.likely_files import likely_files
from featurelens.writing.report import Report, compose
from featurelens.writing.report_html import as_html
from tests.drawing import leave_blank
from tests.tables import AWKWARD, awkward, customers, saved, standard_charts, verified


@pytest.fixture(autouse=True)
def blank_figures(monkeypatch):
    leave_blank(monkeypatch)


@pytest.fixture(scope="module")
def forward(tmp_path_factory):
    source = open_source(saved(awkward(), tmp_path_factory.mktemp("data")), roles=Roles(target=AWKWARD[-1]))
    return verified(catalog.find("forward")(k=4, metric="log_loss"), source)


def page_of(*runs, **cover):
    return as_html(compose(runs, Cover(**cover), Progress()))


def prose(page):
    """What a reader sees, without the command."""
    return html.unescape(re.sub(r'<p class="code">.*?</p>|<[^>]*>', " ", page.partition("<body>")[2]))


def test_it_is_self_contained_and_escapes_names(forward):
    page = page_of(forward, title="<i>left", notes="<b>x")
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<b>x" not in page and "<i>left" not in page
    assert "http" not in page.replace("http-equiv", "").split("base64,")[0]
    assert page.count("<figure>") == page.count("<b>Figure ") == len(standard_charts(forward))
    assert "featurelens run forward" in page and forward.method.paper().split()[0] in page and "scikit-learn" in page


def test_the_users_words_and_the_answer_come_first_and_the_reading_last(forward):
    source = replace(forward.source, changes=("Nine rows left.",), notes=("Read as UTF-8.",))
    text = prose(page_of(replace(forward, source=source), title="Spring", notes="For the board"))
    parts = ["Spring", "For the board", present(forward).headline().text, "their effects", "Performance", "Stability"]
    places = [text.index(part) for part in (*parts, "Methods", "Nine rows left.", "Read as UTF-8.", "Repeating it")]
    assert places == sorted(places)


def test_it_says_who_chose_the_number_of_features(forward):
    free = verified(catalog.find("forward")(), forward.source)
    automatic, picked = page_of(free), page_of(replace(free, picked=3))
    assert "nested cross-validation" in automatic and "picked by hand" not in automatic
    assert "picked by hand" in picked


def test_it_holds_no_path_and_no_internal_name_and_states_the_preparation(tmp_path):
    frame = customers()
    labels = Format(labels=str(saved(frame[["id", "churn"]], tmp_path, "labels.csv")))
    source = open_source(saved(frame.drop(columns="churn"), tmp_path), labels, Roles(target="churn", most_variable=2))
    methods = [catalog.find(id)() for id in ("stump", "correlation", "pca")]
    methods.append(Compare(methods=("forward metric=log_loss", "pca"), folds=2))
    runs = [verified(method, source) for method in methods]
    second = saved(customers(40, 1), tmp_path, "b.csv")
    new_rows = {runs[1]: present_outcome(apply_to_file(runs[1], second, Progress()))}
    page = page_of(*runs, names={runs[0]: "Mine"}, new_rows=new_rows)
    assert tmp_path.name not in page and "table.csv --labels=labels.csv" in page
    assert not re.findall(r"\w+_\w+|--\w+", prose(page))
    assert prose(page).count(preparation_sentences(source)) == len(runs)
    assert "<h2>Mine</h2>" in page and "churn in b.csv" in page


def test_the_plain_words_agree_with_the_held_out_predictions(forward):
    predictions, text = held_out(forward, Progress()), prose(page_of(forward))
    actual, predicted = predictions.actual == predictions.positive, predictions.predicted == predictions.positive
    assert f"right for {accuracy_score(actual, predicted):.1%} of the rows" in text
    assert f"finds {recall_score(actual, predicted):.0%} of the rows" in text
    assert f"right in {precision_score(actual, predicted):.0%} of those" in text


@pytest.mark.parametrize(
    ("reruns", "verdict", "is_doubted"),
    [
        ([(0, 1, 2, 3), (0, 1, 2, 4)] * 2, "Many features recur", False),
        ([(0, 4), (1, 5)] * 2, "mostly different", True),
    ],
)
def test_a_list_is_called_unstable_only_where_reruns_mostly_chose_other_features(reruns, verdict, is_doubted, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 6))).add_prefix("x")
    source = open_source(saved(frame.assign(y=frame.iloc[:, :4].sum(axis=1)), tmp_path), roles=Roles(target="y"))
    run = verified(catalog.find("forward")(k=4), source)
    vars(run)["reruns"] = tuple(reruns)
    assert verdict in present(run).stability() and bool(present(run).caveats()) == is_doubted
    assert ("Chosen every time" in present(run).stability()) != is_doubted


def test_a_report_of_no_features_has_no_empty_figures(forward):
    text = prose(page_of(replace(forward, picked=0)))
    assert "No feature was chosen." in text and "What was tried" in text and "Performance" not in text


def test_a_moved_threshold_reaches_the_report_and_the_new_rows(tmp_path):
    run = verified(
        catalog.find("correlation")(k=2), open_source(saved(customers(), tmp_path), roles=Roles(target="churn"))
    )
    predictions = held_out(run, Progress())
    found = recall_score(predictions.actual == 1, predictions.chances[1] >= 0.1)
    assert f"threshold set to 10%. The model finds {found:.0%}" in prose(page_of(run, thresholds={run: (1, 0.1)}))

    outcome = apply_to_file(run, saved(customers(40, 1), tmp_path, "b.csv"), Progress())
    shown = replace(present_outcome(outcome), threshold=(1, 0.1))
    table, second = shown.full_table(), run.data.classes[1]
    called = table["prediction_at_10%"] == second
    assert called.tolist() == (table[f"p_{second}"] >= 0.1).tolist() != (table["prediction"] == second).tolist()
    assert shown.charts(Progress())[-1].counts[:, 1].sum() == called.sum()


def test_a_logged_target_says_so_for_new_rows_too(tmp_path):
    path = saved(customers().assign(price=np.arange(90.0) + 1), tmp_path)
    run = verified(catalog.find("correlation")(k=2), open_source(path, roles=Roles(target="price", log_target=True)))
    assert ". log price in table.csv" in present_outcome(apply_to_file(run, path, Progress())).headline().text


@pytest.mark.parametrize(
    ("note", "fact"),
    [
        ("Set aside as ids: a; to use a column, give it the role of a feature (--keep).", "Set aside as ids: a."),
        ("'a; if b' was kept in x; if it means no value, list it.", "'a; if b' was kept in x."),
        ("The path ended with 3 features; the rest follow.", "The path ended with 3 features; the rest follow."),
    ],
)
def test_a_note_keeps_its_fact_and_loses_its_advice(note, fact):
    assert without_advice(note) == fact


def test_every_figure_that_a_run_can_have_has_a_caption():
    files = {name for method in (*catalog.methods().values(), Compare) for name in likely_files(method())}
    names = {name.removesuffix(".svg") for name in files if name.endswith(".svg")} - {"performance"}
    assert len(names) > 25 and all(caption(Chart(name=name, title="")) for name in names)


def test_a_pdf_keeps_every_word_on_its_pages(monkeypatch):
    def inspect(pdf, figure):
        for text in figure.texts[:-2]:
            box = text.get_window_extent()
            assert box.x0 > 50 and box.x1 < 550 and box.y0 > 50 and box.y1 < 795
        pages.append([text.get_text() for text in figure.texts[:-2]])

    pages, random = [], np.random.default_rng(0)
    monkeypatch.setattr(PdfPages, "savefig", inspect)
    wide = pd.DataFrame(random.normal(size=(2, 14))).add_prefix("Method ")
    long = pd.DataFrame({"Name": [f"row{row}-{'W' * (row % 3) * 40}" for row in range(40)], "Value": 1.5})
    blocks = [Heading("T" * 90, 1), Paragraph("word " * 300), Table.of(wide), Table.of(long, most=40)]
    report_pdf.as_pdf(Report("Title", blocks), Progress())
    letters = "".join(text for page in pages for text in page)
    assert (letters.count("T"), letters.count("word"), letters.count("W")) == (90, 300, 39 * 40)
    assert len(pages) > 1 and all(page[:2] == ["Name", "Value"] for page in pages[1:])


@pytest.mark.parametrize("name", ["effects.csv", "without.csv", "coefficients.csv", "held-out.csv", "charts"])
def test_stop_reaches_the_refits(name, forward, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "save_csv", lambda *_: pytest.fail("the table was finished"))
    run, progress = replace(forward), Progress()
    progress.stop()
    with pytest.raises(Stopped):
        if name == "charts":
            present(run, progress).charts()
        else:
            next(each for each in exports.exports(run) if each.name == name).write(tmp_path / name, progress)


def test_a_score_no_better_than_chance_shows_what_chance_scores(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3))).add_prefix("g").assign(label=list("aaab") * 10)
    run = verified(catalog.find("correlation")(metric="accuracy"), open_source(saved(frame, tmp_path)))
    assert present(run).headline().glance.figures[1] == "with none: 75.0%"
