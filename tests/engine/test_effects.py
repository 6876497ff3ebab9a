"""What the chosen features do, how three methods came to them, and the user's own list."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression, lasso_path
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.methods.embedded.lasso import coefficient_paths
from featurelens.methods.own.chosen import Chosen
from featurelens.presenting.charts import workings
from featurelens.presenting.charts.kinds import Guide
from featurelens.presenting.effects import Effects
from featurelens.presenting.lookup import present
from featurelens.presenting.own_list import own_list, pasted_names
from featurelens.runs import folding, running
from featurelens.runs.held_out import held_out
from tests.tables import headline, saved, summary, verified

ROWS = 400
NUMBERS = ("income", "age", "noise")


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    income, age, noise = random.normal((50_000, 40, 0), (12_000, 9, 1), (ROWS, 3)).round(3).T
    plan = random.choice(["basic", "gold", "trial"], ROWS, p=(0.2, 0.5, 0.3))
    amount = income / 10_000 - age / 10 + 1.5 * (plan == "trial") + random.normal(size=ROWS)
    columns = {"income": income, "age": age, "noise": noise, "months": (12 * age).round(), "plan": plan}
    return pd.DataFrame(columns | {"amount": amount, "left": np.where(amount > 2.8, "yes", "no")})


@pytest.fixture(scope="module")
def sources(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    tables = {"amount": frame.drop(columns="left"), "left": frame.drop(columns="amount")}
    tables["plan"] = tables["amount"]
    return {y: open_source(saved(table, folder, f"{y}.csv"), roles=Roles(target=y)) for y, table in tables.items()}


def effects_of(source, *names, **settings):
    return Effects(running.execute(Chosen(features=names, **settings), source, Progress()), Progress())


def test_observed_rates_have_wilsons_intervals(frame, sources):
    table = effects_of(sources["left"], "plan").table().set_index("values")
    for plan, rows in frame.groupby("plan"):
        test = stats.binomtest((rows["left"] == "yes").sum(), len(rows))
        expected = (test.statistic, *test.proportion_ci(method="wilson"))
        assert tuple(table.loc[plan, ["observed", "low", "high"]]) == pytest.approx(expected)


def test_each_of_25_categories_is_shown_and_no_bin_is_a_stray_row(frame, tmp_path):
    floors = np.repeat([1, 2, 3, 4, 5], [150, 100, 1, 89, 60])
    table = frame.assign(town=[f"town {row % 25}" for row in range(ROWS)], floor=floors)
    source = open_source(saved(table, tmp_path), roles=Roles(target="amount"))
    rows = effects_of(source, "town", "floor").table().set_index(["feature", "values"])["rows"]
    assert rows["town"].to_dict() == table["town"].value_counts().to_dict()
    assert rows["floor"].to_dict() == {"1": 150, "2": 100, "3 to 4": 90, "5": 60}


def test_a_number_is_binned_by_tenths_and_the_model_is_its_partial_dependence(frame, sources):
    table = effects_of(sources["amount"], *NUMBERS).table().query("feature == 'income'")
    bins = frame.groupby(pd.qcut(frame["income"], 10), observed=True)
    intervals = [stats.ttest_1samp(rows["amount"], 0).confidence_interval() for _, rows in bins]
    np.testing.assert_allclose(table[["observed", "low", "high"]], np.column_stack([bins["amount"].mean(), intervals]))

    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(frame[list(NUMBERS)], frame["left"])
    medians = bins["income"].median()
    expected = [model.predict_proba(frame[list(NUMBERS)].assign(income=value))[:, 1].mean() for value in medians]
    table = effects_of(sources["left"], *NUMBERS).table().query("feature == 'income'")
    np.testing.assert_allclose(table["model"], expected, atol=1e-4)


def test_coefficients_and_their_intervals_are_those_of_least_squares(frame, sources):
    table = effects_of(sources["amount"], "income", "plan").coefficient_table()
    assert list(table["term"]) == ["income", "plan = basic", "plan = trial"] and table["reference"][1] == "gold"
    X = np.column_stack([np.ones(ROWS), frame["income"], frame["plan"] == "basic", frame["plan"] == "trial"])
    weights, (squares,), *_ = np.linalg.lstsq(X, frame["amount"])
    half = stats.t.ppf(0.975, ROWS - 4) * np.sqrt(np.diag(np.linalg.inv(X.T @ X)) * squares / (ROWS - 4))
    expected = np.column_stack([weights, weights - half, weights + half])[1:]
    np.testing.assert_allclose(table[["coefficient", "low", "high"]], expected, rtol=1e-5)


@pytest.mark.parametrize(("target", "against"), [("left", "no"), ("plan", "gold")])
def test_odds_ratios_are_scikit_learns_for_one_unit(frame, sources, target, against):
    table = effects_of(sources[target], "income", "age").coefficient_table()
    X = frame[["income", "age"]]
    scaler, model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10)).fit(X, frame[target])
    weights = pd.DataFrame(model.coef_ / scaler.scale_, model.classes_[-len(model.coef_) :])
    weights = (weights - weights.loc[against]).drop(against) if target == "plan" else weights
    assert set(table["against"]) == {against}
    np.testing.assert_allclose(np.log(table["odds ratio"]), weights.to_numpy().ravel(), rtol=5e-3)


def test_intervals_of_odds_ratios_are_those_of_the_counts(frame, sources):
    """With one text feature, Woolf's formula gives them, but for the model's slight penalty."""
    counts = pd.crosstab(frame["left"], frame["plan"])
    table = effects_of(sources["left"], "plan").coefficient_table().set_index("term")
    woolf = np.sqrt((1 / counts[["gold", "trial"]]).to_numpy().sum())
    low, high = np.log(table.loc["plan = trial", ["low", "high"]].astype(float))
    assert (high - low) / 2 == pytest.approx(1.96 * woolf, rel=0.04)
    table = effects_of(sources["plan"], "amount").coefficient_table()
    draws = np.random.default_rng(0).integers(ROWS, size=(60, ROWS))
    fits = [LogisticRegression().fit(frame[["amount"]].iloc[rows], frame["plan"].iloc[rows]).coef_ for rows in draws]
    spread = np.std([fit[2] - fit[1] for fit in fits])
    assert np.log(table["high"][1] / table["low"][1]) / 2 == pytest.approx(1.96 * spread, rel=0.25)


def test_copies_of_a_subjects_rows_do_not_narrow_the_intervals(frame, sources, tmp_path):
    visits = (
        frame[["income", "amount"]].assign(patient=[f"P{row}" for row in range(ROWS)]).loc[np.arange(4 * ROWS) // 4]
    )
    visits["income"] += np.arange(4 * ROWS) % 4
    source = open_source(saved(visits, tmp_path), roles=Roles(target="amount", group="patient"))
    for part in (Effects.coefficient_table, Effects.table):
        grouped, plain = (part(effects_of(each, "income")) for each in (source, sources["amount"]))
        np.testing.assert_allclose(grouped["high"] - grouped["low"], plain["high"] - plain["low"], rtol=0.12)


def test_the_loss_without_each_is_that_of_refitting(frame, sources):
    run = running.execute(Chosen(features=NUMBERS), sources["amount"], Progress())
    (splits,) = folding.outer_rounds(run.data, run.scoring)

    def score(names):
        predicted = cross_val_predict(LinearRegression(), frame[names], frame["amount"], cv=splits)
        return 1 - ((predicted - frame["amount"]) ** 2).mean() / frame["amount"].var(ddof=0)

    expected = [score(list(NUMBERS)) - score([name for name in NUMBERS if name != gone]) for gone in NUMBERS]
    np.testing.assert_allclose(Effects(run, Progress()).loss_table()["score lost"], expected, atol=1e-7)


def test_features_that_repeat_each_other_are_named(sources):
    assert effects_of(sources["left"], "age", "income", "months").warning().startswith("age and months repeat")
    assert not effects_of(sources["left"], "age", "income", "plan").warning()


def test_a_logged_target_is_shown_in_its_own_unit(frame, tmp_path):
    prices = frame[["income"]].assign(price=np.exp(frame["amount"]))
    run = verified(Chosen(), open_source(saved(prices, tmp_path), roles=Roles(target="price", log_target=True)))
    predictions, effects = held_out(run, Progress()), Effects(run, Progress())
    np.testing.assert_allclose(predictions.actual, prices["price"][predictions.rows])
    assert effects.table()["observed"][0] == pytest.approx(stats.gmean(prices.nsmallest(40, "income")["price"]))
    slope = np.polyfit(frame["income"], frame["amount"], 1)[0]
    assert np.log(effects.coefficient_table()["factor"][0]) == pytest.approx(slope)


def test_lasso_paths_are_scikit_learns(sources):
    data = sources["amount"].data.with_features([0, 1, 2])
    ranking = catalog.find("lasso")().resolve(data).run(data, Progress())
    penalties, paths = coefficient_paths(data, ranking, 2, Progress())
    expected = lasso_path(stats.zscore(data.X), stats.zscore(data.y), alphas=penalties, tol=1e-10)[1]
    np.testing.assert_allclose(paths, expected[ranking.order[:2]], atol=1e-4)


def test_the_top_splits_are_scikit_learns(frame, tmp_path):
    source = open_source(saved(frame[[*NUMBERS, "amount"]], tmp_path), roles=Roles(target="amount"))
    run = running.execute(catalog.find("tree")(prune=False), source, Progress())
    tree = DecisionTreeRegressor(max_depth=3).fit(frame[list(NUMBERS)], frame["amount"]).tree_
    boxes = workings.top_splits(run, Progress()).boxes
    assert [next(line for line in box.lines if " row" in line).split()[0] for box in boxes] == list(
        map(str, tree.n_node_samples)
    )
    name = NUMBERS[tree.feature[0]]
    assert boxes[0].lines[-1] == f"{name}?"
    assert float(boxes[1].lines[0][2:]) == pytest.approx(frame[name][frame[name] <= tree.threshold[0]].max(), rel=1e-5)


def test_the_stumps_threshold_stands_on_the_distribution(tmp_path):
    table = pd.DataFrame({"size": np.arange(60) + 0.25, "kind": ["small"] * 40 + ["large"] * 20})
    run = running.execute(
        catalog.find("stump")(), open_source(saved(table, tmp_path), roles=Roles(keep=("size",))), Progress()
    )
    plot = workings.stump_rule(run, Progress())
    assert [layer.value for layer in plot.layers if isinstance(layer, Guide)] == [39.75]
    assert plot.legend[-1].label == "Above 39.75 predicts large"


def test_borutas_bars_show_its_decisions(sources):
    run = running.execute(catalog.find("boruta")(trees=10, error=0.05), sources["left"], Progress())
    chart = present(run).bars()
    meaning = {key.color: key.label for key in chart.legend}
    shown = {bar.name: meaning[bar.color] for bar in chart.bars}
    assert (shown["income"], shown["noise"]) == ("Confirmed", "Rejected") and "Tentative" in meaning.values()


def test_my_own_list_is_scored_as_given_and_says_that_it_may_be_flattered(frame, sources):
    run = verified(Chosen(features=("noise", "income")), sources["amount"])
    assert run.selected_names == ["noise", "income"]
    assert "picked with these rows in view scores too well" in headline(run).text
    (splits,) = folding.outer_rounds(run.data, run.scoring)
    predicted = cross_val_predict(LinearRegression(), frame[["noise", "income"]], frame["amount"], cv=splits)
    expected = 1 - ((predicted - frame["amount"]) ** 2).mean() / frame["amount"].var(ddof=0)
    assert summary(run)["honest_score"] == pytest.approx(expected) and summary(run)["stability"] is None
    assert own_list(run, ["age"]).scoring(run.data) == run.scoring

    everything = verified(Chosen(), sources["amount"])
    assert len(everything.selected_names) == 5 and "too well" not in headline(everything).text
    with pytest.raises(InputError, match="no feature named 'agee'"):
        running.execute(Chosen(features=("agee",)), sources["amount"], Progress())


@pytest.mark.parametrize("target", ["left", "plan"])
def test_a_headline_in_log_loss_gives_a_plainer_score_with_it(sources, target):
    run = verified(Chosen(features=("income", "age"), metric="log_loss"), sources[target])
    metric, words = ("roc_auc", "ROC AUC {:.2f}.") if target == "left" else ("accuracy", "accuracy {:.1%}")
    alone = summary(verified(Chosen(features=("income", "age"), metric=metric), sources[target]))["honest_score"]
    assert words.format(alone) in headline(run).text and summary(run)["companion_score"] == pytest.approx(alone)


@pytest.mark.parametrize(
    ("text", "found", "unknown"),
    [
        ("TP53\r\nbrca1\n\nTP53", ["TP53", "BRCA1"], []),
        ("['BRCA1', 'TP53']", ["BRCA1", "TP53"], []),
        ("tp53 brca1;a\tA", ["TP53", "BRCA1", "a", "A"], []),
        ('weight, kg\n"weight, kg",lot area, nothing here', ["weight, kg", "Lot Area"], ["nothing here"]),
    ],
)
def test_names_are_read_however_they_are_pasted(text, found, unknown):
    assert pasted_names(text, ["BRCA1", "TP53", "a", "A", "weight, kg", "Lot Area"]) == (found, unknown)
