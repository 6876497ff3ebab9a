"""Models and maps on new rows."""

import numpy as np
import pandas as pd
import pytest

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.models import MODELS
from featurelens.runs import applying
from featurelens.scoring.validation import Scoring
from featurelens.writing.model_file import load_model, save_model
from tests.tables import customers, saved


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return open_source(saved(customers(), tmp_path_factory.mktemp("data")))


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if "classification" in model.tasks])
def test_every_model_survives_its_file_and_takes_an_unseen_level(model, source, tmp_path):
    trained = applying.train_model(source.data, (2, 0, 1), Scoring(model, "f1", 5, 0), Progress(), source)
    save_model(trained, tmp_path / "m.model", Progress())
    loaded = load_model(tmp_path / "m.model", Progress())
    frame = pd.concat([customers(), customers(1).assign(plan="platinum")]).rename(columns=str.upper)
    X, notes = loaded.schema.code(frame)
    np.testing.assert_array_equal(X[:90], source.data.X[:, [2, 0, 1]])
    assert notes == ("Unseen in training, and taken as rare: 1 value, in plan (1, such as 'platinum').",)
    ours, theirs = trained.predict(X, Progress()), loaded.predict(X, Progress())
    np.testing.assert_array_equal(ours.outputs, theirs.outputs)
    assert np.isfinite(ours.outputs).all() and (theirs.called[:90] == source.data.y).mean() > 0.75
    assert loaded.holds_rows == (model in ("knn", "svm"))
