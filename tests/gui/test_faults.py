import random
import threading
import time
from dataclasses import replace
from functools import partial

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QSlider,
    QSpinBox,
)

from featurelens.methods import catalog
from featurelens_gui import faults, theme
from featurelens_gui.job import Job
from featurelens_gui.plots.card import Card
from tests.gui.driver import LEFT
from tests.tables import awkward, customers, image_folder, saved


@pytest.fixture
def stuck(monkeypatch):
    """Makes forward selection report two steps and then wait, like a long call into native code."""
    forward, released = catalog.find("forward"), threading.Event()
    real = forward.run

    def run(self, data, progress):
        path = real(self, data, progress.silent())
        progress.report(0.5, "Step 2", replace(path, steps=path.steps[:3], chosen=2))
        released.wait()
        progress.check()
        return path

    monkeypatch.setattr(forward, "run", run)
    yield released
    released.set()


def test_stop_keeps_the_partial_result_and_does_not_wait_for_the_worker(churn, stuck):
    churn.choose("forward", settle=False)
    churn.wait(lambda: churn.run and "not verified yet" in churn.headline)
    assert len(churn.page.bars.canvas.chart.bars) == 2 and "Step 2" in churn.window.status.text.text()
    churn.press("Stop")
    assert not churn.workspace.jobs.running and not churn.run.complete and len(churn.run.selected_names) == 2
    churn.choose("correlation")
    stuck.set()
    churn.pause(0.1)
    assert churn.run.method.id() == "correlation" and not churn.workspace.entries[0].run.complete


def test_a_search_goes_on_when_another_method_is_clicked(churn, stuck):
    churn.choose("forward", settle=False)
    search = churn.wait(lambda: churn.run and churn.workspace.current)
    churn.choose("correlation", settle=False)
    assert search in churn.workspace.entries and search.computing
    stuck.set()
    churn.wait(lambda: search.run.verified)  # verifications take turns, with an idle moment between them
    churn.settle()
    assert search.run.verified and churn.run.method.id() == "correlation"


def test_a_late_result_never_reaches_other_data(churn, stuck):
    churn.choose("forward", settle=False)
    churn.wait(lambda: churn.run)
    churn.open("sample:wine")
    stuck.set()
    churn.pause(0.1)
    assert not churn.workspace.entries and churn.headline == "178 rows and 13 features"


def test_a_stopped_verification_waits_to_be_asked(churn, stuck):
    stuck.set()
    churn.choose("forward", settle=False)
    churn.wait(lambda: churn.workspace.current.run and churn.run.complete and not stuck.clear())
    churn.wait(lambda: churn.workspace.current.verifying)
    churn.press("Stop")
    stuck.set()
    churn.settle()
    assert "not verified yet" in churn.headline
    churn.press("Verify now")
    churn.settle()
    assert churn.headline.endswith("on unseen rows")


def test_an_unexpected_error_is_shown_and_logged_and_loses_nothing(churn, monkeypatch):
    churn.choose("correlation")
    monkeypatch.setattr(catalog.find("lasso"), "run", lambda *_: 1 / 0)
    churn.choose("lasso")
    churn.press("Copy details")
    assert "ZeroDivisionError" in QApplication.clipboard().text() in faults.log_file().read_text()
    assert [entry.method.id() for entry in churn.workspace.entries] == ["correlation"]
    churn.window._report(KeyError, KeyError("in the window"), None)
    assert "KeyError" in churn.window.notice.text.text() and "in the window" in faults.log_file().read_text()
    faults.log_file().unlink()


@pytest.mark.parametrize("seed", range(3))
def test_a_random_sequence_of_actions_never_shows_a_result_against_the_wrong_data(user, tmp_path, seed):
    chance, window, workspace = random.Random(seed), user.window, user.workspace
    (tmp_path / "empty.csv").touch()
    places = [saved(customers(), tmp_path), saved(awkward(), tmp_path, "b.csv"), image_folder(tmp_path / "images")]
    places += ["sample:wine", "sample:gaussian", tmp_path / "empty.csv"]
    user.open(places[0])

    def anywhere(widget):
        return widget.rect().topLeft() + type(widget.pos())(
            chance.randrange(widget.width()), chance.randrange(widget.height())
        )

    def poke(widget):
        if widget.isVisible():
            QTest.mouseClick(widget, LEFT, pos=anywhere(widget))

    def poke_plot():
        for card in user.page.findChildren(Card):
            poke(card.canvas.widget.viewport() if hasattr(card.canvas, "widget") else card.canvas)

    def retarget():
        user.select(
            window.dataset.target, window.dataset.target.itemText(chance.randrange(window.dataset.target.count()))
        )

    actions = [
        lambda: user.frame.dropped.emit(str(chance.choice(places))),
        retarget,
        *[lambda: user.choose(chance.choice(list(catalog.methods())), settle=False)] * 5,
        *[lambda: poke(window.parameters.run), lambda: poke(window.status.stop), lambda: poke(window.result.tabs)] * 2,
        poke_plot,
        lambda: poke(window.runs.list.viewport()),
        lambda: workspace.entries and user.tick(chance.choice(workspace.entries)),
        lambda: poke(window.runs.beside),
        lambda: QTest.keyClick(window.runs.list, Qt.Key.Key_Delete),
        lambda: user.pause(0.15),
    ]
    for _ in range(120):
        chance.choice(actions)()
        user.pause(chance.choice([0.001, 0.03]))
        assert all(entry.source.contents is workspace.source.contents for entry in workspace.entries)
        for entry in filter(None, [workspace.current, user.page.entry]):
            assert entry is workspace.current and entry.source is workspace.source
            assert entry.run is None or entry.run.source is workspace.source
    # The window now closes with whatever is still running.


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_every_page_fits_a_small_screen_has_named_controls_and_shows_names_as_text(user, tmp_path, mode):
    frame = awkward().rename(columns={"../x": "a very long name that goes on and on for sixty characters ..."})
    theme.choose(mode)
    user.open(saved(frame, tmp_path))
    for id in ("forward", "correlation", "svd", "tsne"):
        user.choose(id)
        tabs = user.window.result.tabs
        for title in [tabs.tabText(at) for at in range(tabs.count())]:
            user.turn(title)
            user.settle()
            assert user.frame.size().toTuple() == (1280, 720)
            corner = user.frame.grab().toImage().pixelColor(5, 400)
            assert (corner.lightness() < 100) == (mode == "dark")
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText for label in user.window.findChildren(QLabel) if label.text()
    )
    kinds = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QSlider, QSpinBox)
    controls = [widget for kind in kinds for widget in user.window.findChildren(kind) if widget.isVisible()]
    reachable = [
        w for w in controls if w.focusPolicy() & Qt.FocusPolicy.TabFocus and not isinstance(w.parent(), QSpinBox)
    ]
    assert len(reachable) > 15 and [widget for widget in reachable if not widget.accessibleName()] == []


def test_the_driver_waits_for_a_job_that_is_queued_behind_slow_turns(user):
    done = []

    def slow_turn(turns):
        time.sleep(0.03)
        QTimer.singleShot(0, partial(slow_turn, turns - 1) if turns else start)

    def start():
        user.workspace.jobs.start(Job("", lambda _: time.sleep(0.05), done.append))

    QTimer.singleShot(0, partial(slow_turn, 2))
    user.settle()
    assert done
