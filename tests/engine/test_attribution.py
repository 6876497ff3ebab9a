"""A figure gives each number to what it is a number of, and agrees with the words beside it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.presenting.captions import caption
from featurelens.presenting.charts import effects, steps
from featurelens.presenting.charts.kinds import Confusion
from featurelens.presenting.charts.overlays import Names
from featurelens.presenting.charts.sketch import Words
from featurelens.presenting.charts.study import Study
from featurelens.presenting.effects import Effects
from featurelens.presenting.lookup import present
from featurelens.presenting.selection import _substitutes_text
from featurelens.presenting.verdicts import on_selection
from featurelens.runs.held_out import held_out
from featurelens.runs.running import execute
from tests.tables import headline, saved, summary, verified


@pytest.fixture
def source(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=["a", "b", "idle", "noise"])
    frame["y"] = np.where(frame["a"] + frame["b"] + frame.pop("noise") > 0, "yes", "no")
    frame["month"] = ["may", "june"] * 100
    frame.loc[frame.index[frame["y"] == "yes"][:9], "month"] = "dec"
    return open_source(saved(frame, tmp_path), roles=Roles(target="y"))


def run(id, source, **settings):
    return execute(catalog.find(id)(**settings), source, Progress())


def test_scores_of_the_folds_own_lists_are_given_to_the_length(source):
    shown = present(run("auto", source, model="logistic"))
    chart, table = shown.bars(), shown.readable_table()
    assert chart.bars[0].name == shown.selected()[0]
    told = [chart.title, steps.chosen_step(shown.run), caption(chart), shown.table_caption(), chart.bars[0].tip]
    assert not any("step" in text.lower() for text in [*told, *(key.label for key in chart.legend)])
    assert "Search's log-loss by size" in table and table["Feature"][0] == "(none)"
    assert present(run("forward", source, k=2)).bars().title == "Added at each step"


def table_of(X, y, tmp_path):
    frame = pd.DataFrame(X.round(4)).add_prefix("x").assign(y=np.where(y, "yes", "no"))
    return open_source(saved(frame, tmp_path), roles=Roles(target="y"))


def test_a_bar_names_no_feature_where_the_folds_took_others(tmp_path):
    noise = table_of(np.random.default_rng(0).normal(size=(40, 300)), np.arange(40) % 2, tmp_path)
    names = [bar.name for bar in present(run("auto", noise, model="logistic", k=3)).bars().bars]
    assert names[:3] == ["1 feature", "2 features", "3 features"]


def test_features_that_stand_in_for_one_another_say_so(source, tmp_path):
    y = np.arange(80) % 2
    alike = table_of(np.random.default_rng(0).normal(size=(80, 15)) + 2.5 * y[:, None], y, tmp_path)
    assert "stand in for one another" in Effects(run("correlation", alike, k=15), Progress()).warning()
    assert not Effects(run("forward", source, k=2), Progress()).warning()


def test_a_size_that_some_fold_did_not_reach_has_no_scores_on_unseen_rows(source):
    whole = verified(catalog.find("forward")(k=2, folds=3), source)
    curve = whole.nested.curve
    short = replace(whole.nested, curve=replace(curve, sizes=curve.sizes[:2], scores=curve.scores[:2]))
    within, beyond = (replace(whole, verification=short, picked=step) for step in (1, 2))
    assert held_out(within, Progress()) and summary(within)["honest_score"]
    assert held_out(beyond, Progress()) is None and summary(beyond)["honest_score"] is None


def test_the_score_of_all_features_names_its_measure_beside_a_second_one(source):
    parts = headline(verified(catalog.find("correlation")(k=2, metric="log_loss"), source)).glance.figures
    assert parts[1].startswith("ROC AUC") and parts[2].startswith("log-loss with all")


def test_a_moved_threshold_is_said_to_flatter(source):
    done = verified(catalog.find("correlation")(k=2), source)
    assert on_selection.MOVED_THRESHOLD in on_selection.headline(done, (1, 0.3)).glance.notes
    assert on_selection.MOVED_THRESHOLD not in on_selection.headline(done).glance.notes


def test_a_printout_fits_no_model(source, monkeypatch):
    shown = present(run("correlation", source, k=2))
    monkeypatch.delattr("featurelens.runs.effects.ChosenModel.fit")
    assert shown.printout() == f"Selected: {' and '.join(shown.selected())}"


def test_substitutes_do_not_imply_that_a_feature_is_needed():
    assert _substitutes_text("b", 3, False).startswith("no clear loss")
    assert _substitutes_text("b", 3, True) == "b"


def test_box_plots_mark_a_feature_that_was_not_chosen(source):
    study = Study(run("chosen", source, features=("a",)))
    assert [panel.feature for panel in study.boxes().panels] == ["a"]
    words = {mark.text for mark in study.boxes(first=2).marks(600, 400) if isinstance(mark, Words)}
    assert {"a", "idle (not chosen)"} <= words


def test_the_highest_group_is_that_of_the_chart_however_small(source):
    found = present(run("chosen", source, features=("month",), model="logistic")).effects
    effect = found._effect(0)
    extremes = effects.extremes(found._model.data, 0, effect)
    assert "dec (9 rows)" in (extremes.lowest_at, extremes.highest_at)


def test_odds_ratios_have_one_precision_and_key_only_their_colours(source):
    row = {"term": "a", "reference": "", "spread": 1.0, "against": "no"}
    table = pd.DataFrame([row | {"coefficient": np.log(2.25), "low": np.log(0.0869), "high": np.log(58.2)}])
    chart = effects.coefficient_chart(table, source.data, as_ratios=True)
    assert chart.bars[0].text == "2.25 (0.09 to 58.20)"
    assert [key.color for key in chart.legend] == ["muted"]


@pytest.mark.parametrize(("missed", "size", "text"), [(5 / 3, 11, "1.7"), (2, 11, "2"), (5 / 3, 500, "2")])
def test_mean_counts_bear_out_their_percentages(missed, size, text):
    chart = Confusion(name="", title="", names=("a", "b"), counts=np.array([[900, 1], [missed, size - missed]]))
    assert chart.count_text(missed) == text


def test_a_name_keeps_off_unnamed_points():
    class Frame:
        width = height = 400
        pixels = staticmethod(np.asarray)

    point = np.array([[200.0, 200.0]])
    assert Names(point, ["pdays"]).marks(Frame())[0].x > 200
    assert Names(point, ["pdays"], crowd=np.array([[220.0, 200.0]])).marks(Frame())[0].x < 200


def test_a_foreshortened_axis_keeps_its_ticks():
    (chart,) = (each for each in present(run("pca", open_source("sample:swiss_roll"))).charts() if each.name == "space")
    ticks = [mark for mark in chart.marks(340, 400) if isinstance(mark, Words) and mark.color == "soft"]
    assert len(ticks) == 6
