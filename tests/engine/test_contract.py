"""What every method promises. A new method is tested here unasked."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from featurelens import cli
from featurelens.base.errors import InputError, Stopped
from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.methods.reductions.shared.maps import Map
from featurelens.methods.selector import Selector
from featurelens.models.fold import Split
from featurelens.runs import applying, folding, running
from featurelens.runs.comparison import Compare
from featurelens.runs.held_out import held_out
from featurelens.runs.outcomes import apply_to_file
from featurelens.scoring.selections import Selection
from featurelens.scoring.validation import CrossValidation
from featurelens.writing import project
from featurelens.writing.model_file import load_model, save_model
from featurelens.writing.repeating import command
from tests.systems import words_of
from tests.tables import customers, document, headline, image_folder, saved, standard_charts, table, verified

every_method = pytest.mark.parametrize("kind", catalog.methods().values(), ids=catalog.methods())
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
verified_once = cache(verified)


def quick(kind):
    """Defaults, but for the few settings that only make it take longer."""
    shorter = {"iterations": 60, "trees": 20, "folds": 3, "screen": 30, "largest": 2}
    return kind(**{name: value for name, value in shorter.items() if name in kind.settings()})


def timeless(result):
    """A run's JSON without its times."""
    result = json.loads(json.dumps(result, allow_nan=False))
    for part in (result, *result["summary"].get("methods", ())):
        del part["seconds"]
    return result


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return open_source(saved(customers(), tmp_path_factory.mktemp("data")))


@every_method
def test_it_is_documented(kind):
    assert kind.title and len(kind.help()) >= 2 and kind.paper()
    assert all(setting.label and setting.help.endswith(".") for setting in kind.settings().values())


@every_method
def test_defaults_find_the_signal_and_leave_the_input_alone(kind, source):
    before = source.data.X.copy()
    run = running.execute(kind(), source, Progress())
    np.testing.assert_array_equal(source.data.X, before)
    assert run.resolved.estimate(source.data) > 0
    if isinstance(run.result, Selection):
        assert source.data.features[run.result.ranked[0]] == "spend"
    else:
        assert len(run.result.coordinates) == 90 and np.isfinite(run.result.coordinates).all()


@pytest.mark.parametrize("kind", [*catalog.methods().values(), Compare], ids=[*catalog.methods(), "compare"])
def test_a_copied_command_and_a_reopened_project_give_the_same_result(kind, source, tmp_path, capsys):
    method = (
        Compare(methods=("correlation", "forward floating=true", "pca"), folds=3) if kind is Compare else quick(kind)
    )
    run = verified_once(method, source)
    assert standard_charts(run) and headline(run).text

    assert cli.main([*words_of(command(run))[1:], "--json"]) == 0
    assert timeless(json.loads(capsys.readouterr().out)) == timeless(document(run))

    project.save(project.Project(source, [run]), tmp_path / "p.featurelens", Progress())
    (reopened,) = project.load(tmp_path / "p.featurelens", Progress()).runs
    assert document(reopened) == document(run)
    assert [chart.title for chart in standard_charts(reopened)] == [chart.title for chart in standard_charts(run)]


def through_files(trained, frame, folder):
    save_model(trained, folder / "m.model", Progress())
    return apply_to_file(load_model(folder / "m.model", Progress()), saved(frame, folder, "new.csv"), Progress())


def check_own_rows(run, folder):
    """Applying a saved result to its own rows reproduces them."""
    outcome, data = through_files(applying.train(run, Progress()), customers(), folder), run.data
    if isinstance(run.result, Map):
        error = np.abs(outcome.coordinates - run.result.coordinates).max() / run.result.coordinates.std()
        assert error < 1e-3
        return
    rows = np.arange(data.n_rows)
    (own,) = CrossValidation(data, run.scoring, Progress(), splits=[Split(rows, rows)]).held_out(
        [run.selection.selected]
    )
    np.testing.assert_allclose(outcome.predictions.probabilities, softmax(own, axis=0).T, atol=1e-6)


def check_first_fold(run, folder):
    """Verification's predictions for a fold are those of its own model, saved and applied to the rows held out."""
    validated, choice = held_out(run, Progress()), run.nested.selections[0]
    train, test = folding.outer_rounds(run.data, run.resolved.scoring(run.data), run.resolved.load(run.data))[0][0]
    features = choice.with_k(len(run.selected_names)).selected
    scoring = replace(run.scoring, model=choice.model or run.scoring.model)
    trained = applying.train_model(run.data.with_rows(train), features, scoring, Progress(), run.source)
    predictions = through_files(trained, customers().iloc[test], folder).predictions
    np.testing.assert_array_equal(validated.rows[: len(test)], test)
    np.testing.assert_allclose(predictions.probabilities, validated.chances[:, : len(test)].T, atol=1e-6)
    np.testing.assert_array_equal(predictions.called, validated.predicted[: len(test)])


@every_method
def test_a_saved_result_reproduces_its_own_rows_and_a_folds_predictions(kind, source, tmp_path):
    run = verified_once(quick(kind), source)
    check_own_rows(run, tmp_path)
    if run.nested:
        check_first_fold(run, tmp_path)


class Impatient(Progress):
    """Presses Stop at a given report."""

    def __init__(self, reports):
        super().__init__()
        self.left = reports
        if not reports:
            self.stop()

    def report(self, fraction, text, partial=None):
        assert 0 <= fraction <= 1 + 1e-9
        self.left -= 1
        if not self.left:
            self.stop()
        super().report(fraction, text, partial)


@every_method
def test_stop_works_and_any_partial_result_can_be_shown(kind, source):
    for reports in range(6):
        progress = Impatient(reports)
        try:
            run = running.execute(quick(kind), source, progress)
        except Stopped:
            if (partial := progress.status.partial) is not None:
                resolved = running.prepare(quick(kind), source.data)
                run = running.Run(source=source, method=quick(kind), resolved=resolved, result=partial, complete=False)
                assert standard_charts(run) and headline(run).text and len(table(run))
        else:
            assert reports > 0


def degenerate_tables():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(3, 24)), ["a", "b"] * 12
    return {
        "constant": {"p": np.ones(24), "q": np.ones(24), "y": y},
        "one feature": {"p": x[0], "y": y},
        "six rows": {"p": x[0, :6], "q": x[1, :6], "y": y[:6]},
        "twins and a constant": {"p": x[0], "q": x[0], "r": np.zeros(24), "y": y},
        "nearly all missing": {"p": [1.5, 2.5] + [np.nan] * 22, "q": x[1], "y": y},
        "a class of one row": {"p": x[0], "q": x[1], "y": ["c", *y[1:]]},
        "a rare second class": {"p": x[0], "q": x[1], "y": ["a"] * 22 + ["b"] * 2},
        "missing labels": {"p": x[0], "q": x[1], "y": [None] * 5 + y[5:]},
        "separable": {"p": np.tile([0.5, 9.5], 12) + x[0] / 100, "q": x[1], "y": y},
        "only text": {"p": random.choice(list("uvw"), 24), "q": random.choice(list("st"), 24), "y": y},
        "four distinct rows": {"p": np.tile(x[0, :4], 6), "q": np.tile(x[1, :4], 6), "y": y},
        "huge and tiny": {"p": 1e9 + x[0] / 100, "q": 1e-9 * x[1], "r": 1e30 * x[2], "y": y},
        "numeric target": {"p": x[0], "q": random.choice(list("st"), 24), "y": x[0] + x[1]},
    }


@pytest.fixture(scope="module")
def degenerate_sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("degenerate")
    frames = {name: pd.DataFrame(columns) for name, columns in degenerate_tables().items()}
    sources = {name: open_source(saved(frame, folder), roles=Roles(target="y")) for name, frame in frames.items()}
    return sources | {"images": open_source(image_folder(folder / "images", side=5, each=4, color=True))}


@every_method
def test_degenerate_data_gives_a_result_or_one_clear_sentence(kind, degenerate_sources):
    method = replace(quick(kind), folds=2) if issubclass(kind, Selector) else quick(kind)
    for name, source in degenerate_sources.items():
        try:
            run = verified(method, source)
        except InputError as error:
            assert str(error).endswith(".") and "\n" not in str(error), name
            continue
        assert name != "constant"
        assert standard_charts(run) and "nan" not in " ".join(headline(run)[:2]).split(), name
        assert document(run)["table"], name
        if isinstance(run.result, Map):
            assert np.isfinite(run.result.coordinates).all() and len(table(run)) == source.data.n_rows, name
