import gc
import threading

import pytest
from PySide6.QtCore import QSettings

from featurelens_gui import app, documents, faults, recovery, theme
from tests.gui.driver import Driver
from tests.tables import customers, saved


@pytest.fixture(scope="session")
def application(qapp):
    app.configure(qapp)
    yield qapp
    gc.enable()


@pytest.fixture
def home(application, tmp_path, monkeypatch):
    """Settings, the log and recovery files go to a folder of the test's own."""
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "home"))
    for module in (faults, recovery):
        monkeypatch.setattr(module, "data_folder", lambda: tmp_path / "home")
    monkeypatch.setattr(documents, "REAL_SECONDS", 1e9)  # whether it asks must not depend on the machine's speed
    theme.apply()
    return tmp_path / "home"


@pytest.fixture
def launch(home, qtbot):
    """Opens a window. Afterwards no worker may be left, and nothing unexpected may have been logged."""
    drivers = []

    def open_window(**options):
        drivers.append(Driver(**options))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        driver.frame.may_close = lambda: True
        driver.frame.close()
        driver.wait(lambda: not any(thread.name == "job" for thread in threading.enumerate()), 120)
        driver.frame.deleteLater()
        driver.pause()
    assert not faults.log_file().exists(), faults.log_file().read_text()


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def churn(user, tmp_path):
    """A window with a small table open."""
    user.open(saved(customers(), tmp_path, "churn.csv"))
    return user
