import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from featurelens_gui import documents, recovery
from featurelens_gui.panels.import_preview import ImportPreview
from tests.gui.driver import LEFT
from tests.tables import customers, saved


@pytest.fixture
def costly(churn, monkeypatch):
    """A window with one run that counts as real work."""
    monkeypatch.setattr(documents, "REAL_SECONDS", 1e-9)
    churn.choose("correlation")
    return churn


def set_column(user, columns, name, button, choice):
    user.settle()
    user.type(columns.table.search, name)
    table = columns.table
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(0, 0)).center())
    user.menu(getattr(columns, button), choice)
    user.settle()


def test_a_table_opens_through_the_file_dialog_and_is_then_recent(launch, tmp_path):
    user = launch()
    user.press("Open table…")
    user.name_file(saved(customers(), tmp_path, "a&b.csv"))
    user.settle()
    assert user.headline == "90 rows and 4 features" and not user.frame.findChildren(ImportPreview)
    later = launch()
    later.click(
        next(b for b in later.window.start_screen.findChildren(type(later.window.export)) if b.text() == "a&&b.csv")
    )
    later.settle()
    assert later.workspace.source.name == "a&b.csv"


def test_a_file_that_fails_leaves_the_data_and_runs_in_place(churn, tmp_path):
    churn.choose("correlation")
    headline = churn.headline
    (tmp_path / "paper.csv").write_bytes(b"%PDF-1.7\n\x00\x01\x02")
    churn.open(tmp_path / "paper.csv")
    assert "PDF" in churn.window.notice.text.text() and churn.headline == headline


def test_an_ambiguous_file_opens_the_preview_where_it_can_be_settled(user, tmp_path):
    (tmp_path / "t.csv").write_text("size;kind\n" + "".join(f"{n},{n}50;{'ab'[n % 2]}\n" for n in range(1, 10)))
    user.open(tmp_path / "t.csv")
    if user.window.notice.isVisible():
        user.press("Import options…")
    dialog = user.dialog(ImportPreview)
    user.wait(lambda: dialog.form)
    assert "size" in dialog.problem.text()
    user.select(dialog.form.editors["decimal"].widget, "Point")
    user.wait(dialog.confirm.isEnabled)
    user.press("Open", dialog)
    user.settle()
    assert user.workspace.source.data.X[0, 0] == 1150


def test_roles_and_types_change_in_the_columns_table(churn):
    columns = churn.turn("Columns").columns
    set_column(churn, columns, "noise", "role", "Ignored")
    assert churn.workspace.source.data.features == ("spend", "calls", "plan")
    set_column(churn, columns, "plan", "role", "Group")
    assert churn.workspace.source.data.groups is not None and churn.workspace.source.data.target == "churn"
    set_column(churn, columns, "calls", "type", "Categorical")
    assert churn.workspace.source.columns[2].type == "categorical" and churn.workspace.source.named("group") == ["plan"]


def test_runs_stay_with_the_target_that_they_were_made_for(churn):
    churn.choose("correlation")
    first, runs = churn.workspace.current, churn.window.runs
    churn.select(churn.window.dataset.target, "spend")
    churn.settle()
    assert churn.run.data.target == "spend" and "R²" in churn.headline
    QTest.mouseClick(runs.list.viewport(), LEFT, pos=runs.list.visualItemRect(runs.items[first]).center())
    assert churn.window.dataset.target.currentText() == "churn" and "accuracy" in churn.headline


@pytest.mark.parametrize(("answer", "name"), [("Cancel", "churn.csv"), ("Discard", "Wine")])
def test_opening_other_data_asks_before_real_work_is_lost(costly, answer, name):
    costly.open("sample:wine")
    question = costly.dialog(QMessageBox)
    costly.click(question.button(getattr(QMessageBox.StandardButton, answer)))
    costly.settle()
    assert costly.workspace.source.name == name


def test_quitting_asks_and_saves(costly, tmp_path):
    costly.frame.close()
    question = costly.dialog(QMessageBox)
    assert costly.frame.isVisible()
    costly.click(question.button(QMessageBox.StandardButton.Save))
    costly.name_file(tmp_path / "kept")
    costly.wait(lambda: not costly.frame.isVisible())
    assert (tmp_path / "kept.featurelens").exists() and recovery.abandoned() is None


def test_after_a_crash_the_finished_runs_are_offered_back(churn, launch, home):
    churn.choose("correlation")
    churn.choose("pca")
    headline = churn.headline
    churn.wait(
        lambda: (
            [entry.run for entry in churn.workspace.entries] == [run for _, run in churn.window.recovery._kept.values()]
        )
    )
    churn.settle()
    assert recovery.abandoned() is None  # its process is alive
    churn.window.recovery._lock.unlock()  # as the death of its process would
    later = launch()
    later.window.recovery.offer(later.window.notice, later.window.documents)
    assert "2 finished runs" in later.window.notice.text.text()
    later.press("Restore")
    later.settle()
    assert later.headline == headline and [entry.method.id() for entry in later.workspace.entries] == [
        "correlation",
        "pca",
    ]
