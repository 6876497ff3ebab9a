"""The Prepare menu."""

import numpy as np
import pandas as pd

from tests.engine.test_prepare import study
from tests.tables import saved


def choose(user, *titles):
    """An entry of the Prepare menu, or of one of its submenus."""
    top = menu = user.window.dataset.prepare.button.menu()
    top.aboutToShow.emit()
    for title in titles:
        action = next(action for action in menu.actions() if action.text() == title)
        menu = action.menu()
    action.trigger()
    user.settle()
    return user.window.dataset.prepare.steps.text()


def test_counts_are_prepared_in_view_and_one_click_undoes_it(user, tmp_path):
    frame = study()
    user.open(saved(frame, tmp_path))
    assert user.window.dataset.prepare.steps.text() == "Normalised · Logs"
    user.press("Use the raw counts")
    user.settle()
    assert user.window.dataset.prepare.steps.text() == "Values as read"
    np.testing.assert_array_equal(user.workspace.source.data.X[:, 0], frame["g0"])
    assert choose(user, "Take logs") == "Logs"
    assert choose(user, "Most variable features", "50") == "Logs · 50 most variable"
    assert user.compute("pca").result.loadings.shape[1] == 52  # with batch and age, which are no counts


def test_columns_are_tied_and_untied(user, tmp_path):
    frame = pd.get_dummies(pd.DataFrame({"zone": np.tile(list("NESW"), 6)}), dtype=int)
    user.open(saved(frame.assign(target=np.arange(24) / 5), tmp_path))
    assert choose(user, "Tie one-hot columns", "zone") == "Tied zone"
    assert user.workspace.source.data.features == ("zone",)
    assert choose(user, "Log of the target") == "Log of target · Tied zone"
    assert choose(user, "Tie one-hot columns", "zone") == "Log of target"
