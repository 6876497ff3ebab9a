"""Counts, batches and spectra: what is done to them, what is learned, and from which rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Format
from featurelens.data.new_rows import read_new_rows
from featurelens.data.reading import open_source, reassign
from featurelens.data.reading.roles.counts import count_evidence
from featurelens.data.source import Roles
from featurelens.data.transform import Covariate, Recipe, Transform
from featurelens.methods import catalog
from featurelens.models.fold import Fold
from featurelens.presenting.remarks import preparation_sentences
from featurelens.runs import applying, running
from featurelens.runs.comparison import Compare
from featurelens.writing import project
from featurelens.writing.model_file import load_model, save_model
from tests.data import dataset, public
from tests.tables import saved


def counts(rows=24, genes=120, seed=0, level=5.0, spread=1.5, shape=20.0, depth=None):
    random = np.random.default_rng(seed)
    depth = random.lognormal(0, 0.5, rows) if depth is None else depth
    means = np.outer(depth, random.lognormal(level, spread, genes))
    return random.poisson(means * random.gamma(shape, 1 / shape, means.shape)).astype(float)


def study(rows=24, seed=0):
    """g0 is raised in the ill, and every other gene in the second batch."""
    X, ill, batch = counts(rows, seed=seed), np.arange(rows) % 2, np.arange(rows) // 2 % 2
    X[:, 0] = (X[:, 0] + 20) * (1 + 9 * ill)
    X[:, 2::6] *= 1 + batch[:, None]
    frame = pd.DataFrame(X.astype(int), columns=[f"g{j}" for j in range(X.shape[1])])
    frame.insert(0, "sample_id", [f"S{row}" for row in range(rows)])
    return frame.assign(batch=batch + 1, age=20 + np.arange(rows) % 7, target=np.where(ill, "ill", "well"))


def verified(id, source, **settings):
    return running.verify(running.execute(catalog.find(id)(**settings), source, Progress()), Progress())


def prepared(X, coded=None, **steps):
    return dataset(X).prepared(Recipe(columns=np.arange(X.shape[1]), **steps), coded)


def test_sizes_are_medians_of_ratios_which_one_abundant_gene_does_not_move():
    X = counts(level=3)
    X[::2, 0] += 1e6
    logs = np.log(X[:, X.min(axis=0) > 0])
    sizes = np.median(np.exp(logs - logs.mean(axis=0)), axis=1)
    data = prepared(X, normalize="total", log=True)
    np.testing.assert_allclose(data.X, np.log2(1 + X / sizes[:, None]))
    np.testing.assert_array_equal(data.library_sizes(), X.sum(axis=1))
    np.testing.assert_array_equal(data.unprepared().X, X)


def test_sparse_rows_go_by_their_totals_without_dominant_features():
    X = counts(200, 300, level=-1.5, spread=0.7)
    X[::2, 0], X[5] = 500, 0
    totals = X[:, 1:].sum(axis=1)
    expected = X / np.where(totals > 0, totals / totals.mean(), 1)[:, None]
    np.testing.assert_allclose(prepared(X, normalize="total").X, expected)


def test_the_standard_normal_variate_undoes_offset_and_gain():
    spectrum, random = np.sin(np.arange(30.0)), np.random.default_rng(0)
    X = random.normal(size=(5, 1)) + random.uniform(1, 3, (5, 1)) * spectrum
    expected = (spectrum - spectrum.mean()) / spectrum.std(ddof=1)
    np.testing.assert_allclose(prepared(X, normalize="snv").X, np.tile(expected, (5, 1)))


def test_adjusting_leaves_the_residuals_of_least_squares_and_then_the_most_variable():
    random = np.random.default_rng(0)
    batch, age = random.integers(0, 3, 60), random.normal(5e9, 1e9, 60)
    X = random.normal(size=(60, 5)) * [1, 5, 2, 4, 0] + np.outer(batch**2, [50, 0, 1, 1, 0]) + [0, 0, 0, 0, 0.1]
    X[:9, 3] = np.nan
    steps = {"covariates": (Covariate("batch", ("a", "b", "c")), Covariate("age"))}
    coded, design = np.column_stack([batch, age]), np.column_stack([batch == 1, batch == 2, age / 1e9])
    adjusted = dataset(X).prepared(Recipe(columns=np.arange(5), **steps), coded)
    for feature in range(4):
        known = ~np.isnan(X[:, feature])
        effects = LinearRegression().fit(design[known], X[known, feature]).coef_
        np.testing.assert_allclose(adjusted.X[:, feature], X[:, feature] - (design - design.mean(axis=0)) @ effects)
    assert not adjusted.varies[4]
    filtered = dataset(X).prepared(Recipe(columns=np.arange(5), most_variable=2, **steps), coded)
    assert filtered.kept.tolist() == [1, 3] and not filtered.X[:, [0, 2, 4]].any()


def test_a_batch_that_training_never_saw_is_left_as_it_is():
    batch = np.repeat([0.0, 1, 2], [3, 9, 4])[:, None]
    X = np.random.default_rng(0).normal(size=(16, 2)) + 5 * batch
    data = prepared(X, batch, covariates=(Covariate("batch", ("a", "b", "c")),)).fitted_on(np.arange(12))
    np.testing.assert_array_equal(data.X[12:], X[12:])
    np.testing.assert_allclose(data.X[:3].mean(axis=0), X[:12].mean(axis=0))


def test_the_log_of_fractions_is_not_flattened():
    logs = prepared(np.array([[0, 0.01, 0.02, 0.04, -0.04]]).T, log=True).X[:, 0]
    np.testing.assert_allclose([logs[0], *np.diff(logs[1:4]), logs[3] + logs[4]], [0, 1, 1, 0], atol=0.01)


def learned(transform):
    reference = transform.reference
    parts = (reference.means, reference.steady, reference.typical, *transform.covariate_means, transform.effects)
    return [part.tobytes() for part in (*parts, transform.dropped)]


def test_changing_held_out_rows_changes_nothing_that_a_fold_learns(tmp_path):
    frame, train = study(), np.arange(16)
    other = frame.copy()
    other.iloc[16:, 1:-3] = study(seed=1).iloc[16:, 1:-3] * 3
    other.loc[16:, ["batch", "age"]] = 2, 80
    roles = Roles(most_variable=30, adjust=("batch", "age"))
    first, second = (open_source(saved(each, tmp_path), roles=roles).data for each in (frame, other))
    assert learned(first.transform) != learned(second.transform)
    first, second = first.fitted_on(train), second.fitted_on(train)
    assert learned(first.transform) == learned(second.transform)
    np.testing.assert_array_equal(first.X[train], second.X[train])
    part = open_source(saved(frame, tmp_path), roles=roles).data.with_features([7, 0]).with_rows(np.arange(20))
    np.testing.assert_array_equal(part.fitted_on(train).X, first.X[:20, [7, 0]])


def test_every_fold_of_verifying_and_comparing_fits_its_own_preparation(tmp_path, monkeypatch):
    source = open_source(saved(study(), tmp_path), roles=Roles(most_variable=12, ignore=("batch", "age")))
    taught, fit, start, folds = {}, Transform.fit, Fold.__init__, []

    def fitting(recipe, X, covariates, rows):
        taught[transform := fit(recipe, X, covariates, rows)] = rows
        return transform

    def folding(fold, data, split, *rest):
        folds.append((data, split))
        start(fold, data, split, *rest)

    monkeypatch.setattr(Transform, "fit", fitting)
    monkeypatch.setattr(Fold, "__init__", folding)
    running.execute(Compare(methods=("correlation",), folds=3), source, Progress())
    assert len(folds) > 10
    for data, split in folds:
        np.testing.assert_array_equal(taught[data.transform], data.origin.rows[split.train])
    assert any(len(rows) == 12 for rows in taught.values())  # the halves
    before = len(taught)
    running.execute(catalog.find("svd")(folds=3), source, Progress())
    assert len(taught) == before + 3


def test_depth_alone_is_no_biomarker(tmp_path):
    frame = pd.DataFrame(counts(40, 200, depth=np.repeat([1.0, 2.0], 20))).add_prefix("g")
    path = saved(frame.assign(target=np.repeat(["shallow", "deep"], 20)), tmp_path)
    source = open_source(path)
    (flag,) = source.flags
    raw = open_source(path, roles=flag.fixed)
    assert raw.data.transform is None and not raw.flags
    assert verified("correlation", raw).nested.honest.mean() > 0.9
    assert verified("correlation", source).nested.honest.mean() < 0.7
    assert "size factor" in preparation_sentences(source) and not preparation_sentences(raw)


def rarefied():
    taxa = counts(40, 60, level=2, shape=0.5) + 0.01
    return np.random.default_rng(0).multinomial(2000, taxa / taxa.sum(axis=1, keepdims=True)).astype(float)


def ordinary(columns):
    random = np.random.default_rng(0)
    return random.lognormal(random.uniform(2, 11, columns), 0.6, (300, columns)).round()


RANDOM = np.random.default_rng(0)
TABLES = {
    "bulk": (counts(6, 2000), "evident"),
    "bulk of even depth": (counts(12, 500, depth=np.ones(12)), "evident"),
    "estimated": (counts(12, 500) + RANDOM.random(500) * (np.arange(500) % 3 == 0), "evident"),
    "single cells": (counts(300, 500, level=-2, shape=2), "evident"),
    "microbiome": (counts(50, 45, level=2, spread=2, shape=0.2), "evident"),
    "dense microbiome": (counts(40, 60, spread=1, shape=0.7), "evident"),
    "rarefied": (rarefied(), "evident"),
    "panel": (counts(30, 12), "evident"),
    "pixels": (load_digits().data, "none"),
    "bright pixels": (np.clip(counts(100, 64, level=3, spread=1, shape=1), 0, 255), "none"),
    "ratings": (np.clip(RANDOM.normal(3, 1, (200, 1)) + RANDOM.normal(size=(200, 60)), 1, 5).round(), "none"),
    "genotypes": (RANDOM.binomial(2, RANDOM.uniform(0.02, 0.5, 500), (100, 500)).astype(float), "none"),
    "bands": (RANDOM.normal(90, 15, (200, 1)).round() + RANDOM.integers(-9, 9, (200, 36)), "none"),
    "ticks": (np.column_stack([RANDOM.random((300, 60)) < 0.1, ordinary(2)]), "none"),
    "ordinary": (ordinary(15), "none"),
    "wide and ordinary": (ordinary(80), "none"),
    "intensities": (RANDOM.lognormal(RANDOM.normal(5, 2, 500), 0.3, (20, 500)), "none"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_what_is_evidently_counts(kind):
    X, expected = TABLES[kind]
    assert count_evidence(X, np.arange(X.shape[1]), [f"x{j}" for j in range(X.shape[1])], False) == expected


def test_a_few_statistics_that_grow_together_are_only_offered(tmp_path):
    frame = pd.DataFrame(counts(100, 9), columns=list("abcdefghi")).assign(target=np.arange(100) % 2)
    source = open_source(saved(frame, tmp_path))
    assert source.data.transform is None
    assert next(flag for flag in source.flags if flag.key == "counts").fixed.normalize == "total"


@pytest.mark.parametrize("name", ["madelon.csv.gz", "satellite.csv", "colon.csv.gz", "ames_train.csv"])
def test_public_tables_of_whole_numbers_are_not_counts(name):
    source = open_source(public(name))
    assert source.data.transform is None and "counts" not in [flag.key for flag in source.flags]


def test_sex_leads_the_cerebellum():
    format = Format(transpose=True, labels=str(public("cerebellum_samples.csv")))
    source = open_source(public("cerebellum_counts.csv.gz"), format, Roles(target="sex", most_variable=500))
    assert {"infection", "time"} <= set(source.annotations)
    first = running.execute(catalog.find("pca")(), source, Progress()).result.coordinates[:, 0]
    assert abs(np.corrcoef(first, source.data.y)[0, 1]) > 0.8
    assert abs(np.corrcoef(first, source.data.library_sizes())[0, 1]) < 0.4
    chosen = verified("correlation", source).selected_names
    assert {"Xist", "Ddx3y", "Eif2s3y", "Kdm5d", "Uty"}.intersection(chosen)


def test_a_batch_that_coincides_with_the_target_cannot_be_adjusted_away(tmp_path):
    frame = study()
    path = saved(frame.assign(batch=np.where(frame["target"] == "ill", "a", "b")), tmp_path)
    assert "batch:batch" in [flag.key for flag in open_source(path).flags]
    for column in ("batch", "target"):
        with pytest.raises(InputError, match="adjusting"):
            open_source(path, roles=Roles(adjust=(column,)))
    frame["batch"] = np.where((frame["target"] == "ill") | (frame.index == 0), "a", "b")
    source = open_source(saved(frame, tmp_path), roles=Roles(adjust=("batch",)))
    assert "adjust:batch" in [flag.key for flag in source.flags]


@pytest.mark.parametrize("id", ["correlation", "pca"])
@pytest.mark.parametrize("normalize", ["auto", "none"])
def test_a_saved_model_prepares_new_rows_as_its_own_were(tmp_path, id, normalize):
    frame = study()
    roles = Roles(normalize=normalize, most_variable=20, adjust=("batch", "age"))
    source = open_source(saved(frame, tmp_path), roles=roles)
    run = running.execute(catalog.find(id)(), source, Progress())
    save_model(applying.train(run, Progress()), tmp_path / "saved.model", Progress())
    trained = load_model(tmp_path / "saved.model", Progress())
    rows = read_new_rows(trained.schema, saved(frame.iloc[3:6, ::-1], tmp_path, "new.csv"), Progress())
    np.testing.assert_allclose(rows.X, source.data.X[3:6, source.data.positions(trained.schema.features)])
    if id == "pca":
        np.testing.assert_allclose(trained.place(rows.X, Progress()), run.result.coordinates[3:6], atol=1e-9)
    with pytest.raises(InputError, match="batch"):
        trained.schema.code(frame.drop(columns="batch"))
    if normalize == "auto":
        unused = [name for name in source.data.features if name not in trained.schema.features]
        np.testing.assert_allclose(
            trained.schema.code(frame.iloc[3:6].drop(columns=unused[:3])).values, rows.X, atol=0.1
        )


def test_a_logged_target_is_predicted_in_its_own_unit(tmp_path):
    x = np.linspace(0, 4, 40).round(2)
    frame = pd.DataFrame({"x": x, "price": np.exp(1 + 2 * x)})
    source = open_source(saved(frame, tmp_path), roles=Roles(log_target=True))
    np.testing.assert_allclose(source.data.y, 1 + 2 * x)
    trained = applying.train(running.execute(catalog.find("correlation")(), source, Progress()), Progress())
    predictions = trained.predict(trained.schema.code(frame).values, Progress())
    np.testing.assert_allclose(predictions.called, frame["price"], rtol=1e-4)
    assert trained.score(trained.schema.code_target(frame).values, predictions) == pytest.approx(1)
    with pytest.raises(InputError, match="negative"):
        open_source(saved(frame - 5, tmp_path), roles=Roles(log_target=True))


def test_projects_reopen_as_they_were_and_those_of_the_first_release_unprepared(tmp_path):
    source = open_source(saved(study(), tmp_path), roles=Roles(most_variable=9, leave_out=("S3",)))
    run = running.execute(catalog.find("pca")(), source, Progress())
    project.save(project.Project(source, [run]), tmp_path / "p.featurelens", Progress())
    reopened = project.load(tmp_path / "p.featurelens", Progress())
    np.testing.assert_array_equal(reopened.runs[0].data.X, source.data.X)
    open_then = replace(source.settled, normalize="auto", log="auto", most_variable=None)
    earlier = reassign(source.contents, Roles(), open_then)
    assert earlier.data.transform is None and (earlier.roles.normalize, earlier.roles.log) == ("none", "false")


def test_rows_are_left_out_by_id_number_or_value(tmp_path):
    frame = study().assign(target=np.tile(["a", "b", "c"], 8))
    source = open_source(saved(frame, tmp_path), roles=Roles(leave_out=("S1", "target=a")))
    assert source.ids.tolist() == [f"S{row}" for row in range(2, 24) if row % 3]
    assert [source.data.classes[label] for label in source.data.labels] == source.targets.tolist()
    assert source.data.classes == ("b", "c")
    path = saved(frame.drop(columns="sample_id"), tmp_path)
    assert open_source(path, roles=Roles(leave_out=("1", "24"))).rows.tolist() == list(range(1, 23))
    with pytest.raises(InputError, match="no row '25'"):
        open_source(path, roles=Roles(leave_out=("25",)))


def test_tied_columns_and_date_parts_are_features_of_new_files_too(tmp_path):
    zones, opened = np.tile(list("NESW"), 15), pd.date_range("2024-01-01", periods=60)
    frame = pd.get_dummies(pd.DataFrame({"zone": zones, "opened": opened}), dtype=int)
    frame["target"] = (zones == "E") * 3.0 + (opened.day_of_week == 5) * 2.5 + np.arange(60) % 3 / 10
    path = saved(frame, tmp_path)
    (flag,) = open_source(path).flags
    source = open_source(path, replace(flag.fixed, date_parts=("opened",)))
    assert source.data.features == ("opened weekday", "opened month", "zone")
    assert source.values("zone").tolist() == zones.tolist()
    assert source.values("opened weekday").tolist() == opened.strftime("%a").tolist()
    run = running.execute(catalog.find("forward")(k=2), source, Progress())
    assert set(run.selected_names) == {"zone", "opened weekday"}
    trained = applying.train(run, Progress())
    rows = read_new_rows(trained.schema, saved(frame.iloc[[5]].drop(columns="zone_W"), tmp_path, "new.csv"), Progress())
    assert trained.predict(rows.X, Progress()).called == pytest.approx([5.6], abs=0.1)
    with pytest.raises(InputError, match="not one variable"):
        open_source(saved(frame.assign(zone_N=1), tmp_path), flag.fixed)


def test_none_in_new_rows_means_what_it_meant_in_training(tmp_path):
    new = saved(pd.DataFrame({"cigs": ["None", "2", "30"], "b": [1, 2, 3]}), tmp_path, "new.csv")
    alone = saved(pd.DataFrame({"cigs": ["None", "20"], "b": [1, 2]}), tmp_path, "alone.csv")
    for least, expected in (("1", 0), ("0", np.nan)):
        frame = pd.DataFrame({"cigs": ["None", least, "15", "20"] * 5, "target": np.arange(20) / 3})
        source = open_source(saved(frame, tmp_path))
        schema = applying.train(running.execute(catalog.find("correlation")(), source, Progress()), Progress()).schema
        for path in (new, alone):
            np.testing.assert_equal(read_new_rows(schema, path, Progress()).X[0, 0], expected)
        np.testing.assert_equal(schema.code(frame).values[0, 0], expected)


def test_a_spreadsheets_serial_numbers_become_dates_or_are_pointed_out(tmp_path):
    days = 45292 + np.arange(12) * 9
    frame = pd.DataFrame({"order_date": days, "opened": days[::-1] + 0.25, "salary": days % 5 * 9000 + 20000})
    path = saved(frame.assign(target=days % 2), tmp_path)
    contents = open_source(path).contents
    assert contents.types[:3] == ("date", "numeric", "numeric")
    assert contents.frame["order_date"][0] == pd.Timestamp("2024-01-01")
    (question,) = contents.questions
    assert "opened" in question and "2024-01-01" in question
    assert open_source(path, Format(dates=("opened",))).values("opened")[11] == pd.Timestamp("2024-01-01 06:00")
