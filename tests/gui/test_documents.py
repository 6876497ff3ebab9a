from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton

from featurelens.base.progress import Progress
from featurelens.data.reading import assign
from featurelens.writing import exports, project
from featurelens_gui import documents, exporting, recovery
from featurelens_gui.kept import Work
from featurelens_gui.panels.import_preview import ImportPreview
from tests.gui.driver import LEFT
from tests.tables import customers, patients, saved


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


@pytest.fixture
def genes_in_rows(user, tmp_path):
    """The preview of 200 genes by 8 samples."""
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(4, 2, (200, 1)), (200, 8))).add_prefix("GSM")
    counts.insert(0, "gene", [f"Gene{n}" for n in range(200)])
    user.open(saved(counts, tmp_path, "counts.csv"))
    dialog = user.dialog(ImportPreview)
    user.wait(dialog.confirm.isEnabled)
    return dialog


def test_enter_turns_a_table_whose_features_seem_to_be_in_rows(user, genes_in_rows):
    QTest.keyClick(genes_in_rows, Qt.Key.Key_Return)
    user.wait(genes_in_rows.confirm.isEnabled)
    assert genes_in_rows.isVisible() and genes_in_rows.confirm.text() == "Open"
    QTest.keyClick(genes_in_rows, Qt.Key.Key_Return)
    user.settle()
    assert user.workspace.source.data.n_rows == 8


def test_a_table_whose_features_seem_to_be_in_rows_can_be_opened_as_it_is(user, genes_in_rows):
    user.press("Open as it is", genes_in_rows)
    user.settle()
    assert user.workspace.source.data.n_rows == 200


def test_roles_and_types_change_in_the_columns_table(churn):
    columns = churn.turn("Columns").columns
    set_column(churn, columns, "noise", "role", "Ignored")
    assert churn.workspace.source.data.features == ("spend", "calls", "plan")
    set_column(churn, columns, "plan", "role", "Group")
    assert churn.workspace.source.data.groups is not None and churn.workspace.source.data.target == "churn"
    set_column(churn, columns, "calls", "type", "Categorical")
    assert churn.workspace.source.columns[2].type == "categorical" and churn.workspace.source.named("group") == ["plan"]


def test_one_click_undoes_folds_that_were_grouped_unasked(user, tmp_path):
    user.open(saved(patients(), tmp_path))
    assert user.workspace.source.data.groups is not None
    user.press("Do not group")
    user.settle()
    assert user.workspace.source.data.groups is None


def test_a_guessed_group_can_lose_its_role(user, tmp_path):
    user.open(saved(patients(), tmp_path))
    set_column(user, user.turn("Columns").columns, "patient", "role", "Ignored")
    assert user.workspace.source.data.groups is None and user.workspace.source.roles.group == ""


def test_a_dismissed_flag_stays_away_and_the_runs_stay_current(user, tmp_path):
    user.open(saved(patients(), tmp_path))
    user.choose("correlation")
    entry, flag = user.workspace.current, user.workspace.source.flags[0]
    user.press("Dismiss", user.window.dataset)
    user.settle()
    source = user.workspace.source
    assert user.workspace.entries == [entry] and entry.run.source is source and source.data.groups is not None
    assert flag.key not in [each.key for each in (*source.flags, *assign(source.contents, source.roles).flags)]


def test_every_flag_is_in_view_with_its_remedy(user, tmp_path):
    frame = customers(200)
    frame.insert(1, "closed", (frame["churn"] == "left") * 30.0 + np.arange(200) % 7)
    frame.loc[::9, "spend"] = -999
    user.open(saved(frame, tmp_path))
    flags, area = user.workspace.source.flags, user.window.dataset.warnings
    links = [link for link in area.findChildren(QPushButton) if link.text() and not link.visibleRegion().isEmpty()]
    assert len(flags) == len(links) == 2 and not area.verticalScrollBar().maximum()
    user.click(links[1])
    user.settle()
    assert [flag.key for flag in user.workspace.source.flags] == [flags[0].key]


def test_changes_to_the_data_are_in_view_and_lesser_notes_unfold(churn):
    source = replace(churn.workspace.source, changes=("Nine rows left.",), notes=("Read as UTF-8.",))
    churn.workspace.adopt(Work(source))
    assert churn.answer.figures.visible_text() == "Nine rows left." and churn.answer.notes.text() == "2 notes"
    notes = churn.answer.notes.menu()
    notes.aboutToShow.emit()
    assert notes.accessibleDescription() == "Nine rows left.\n\nRead as UTF-8."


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
    assert (tmp_path / "kept.featurelens").exists() and not recovery.abandoned()


def backed_up(folder):
    return [backup.kept.run for backup in recovery.restore(folder, Progress())]


def crash(user, *methods):
    """Run these methods, and leave their backup as the death of the process would."""
    for id in methods:
        user.choose(id)
    backup = user.window.recovery
    backup._timer.setInterval(10)
    user.wait(lambda: [entry.kept for entry in user.workspace.entries] == [each.kept for each in backup._kept.values()])
    user.settle()
    assert backup._folder not in recovery.abandoned()
    return backup._let_go()


def restarted(launch, location=None):
    later = launch()
    if location:
        later.window.documents.open(location)
    later.window.recovery.offer()
    later.settle()
    return later


def listed(user):
    return [entry.method.id() for entry in user.workspace.entries]


@pytest.mark.parametrize("location", [None, "sample:wine"])
def test_after_a_crash_the_finished_runs_are_offered_back(churn, launch, location):
    folder = crash(churn, "correlation", "pca")
    later = restarted(launch, location)
    assert "2 finished runs" in later.window.recovery.notice.text.text()
    later.press("Restore")
    later.wait(lambda: later.workspace.entries)
    assert len(recovery.restore(folder, Progress())) == 2  # a second crash would lose nothing
    later.settle()
    assert later.headline == churn.headline and listed(later) == ["correlation", "pca"]
    assert not later.window.recovery.notice.isVisible()
    assert crash(later, "mrmr") == folder
    assert [run.method.id() for run in backed_up(folder)] == ["correlation", "pca", "mrmr"]


def test_a_name_given_after_the_backup_survives_a_crash(churn, launch):
    churn.choose("pca")
    churn.wait(lambda: churn.window.recovery._kept)
    churn.workspace.rename(churn.workspace.current, "For the talk")
    crash(churn, "correlation")
    later = restarted(launch)
    later.press("Restore")
    later.settle()
    assert [entry.name for entry in later.workspace.entries] == ["For the talk", ""]


def test_a_damaged_run_does_not_block_the_others(churn, launch):
    min(crash(churn, "correlation", "pca").glob(recovery.RUNS)).write_bytes(b"torn")
    later = restarted(launch)
    later.press("Restore")
    later.settle()
    assert listed(later) == ["pca"] and "1 run could not be restored" in later.window.notice.text.text()


def test_a_damaged_backup_does_not_block_an_older_one(churn, launch):
    crash(churn, "correlation")
    churn.open("sample:wine")
    (crash(churn, "pca") / recovery.DATA).write_bytes(b"torn")
    later = restarted(launch)
    later.press("Restore")
    later.settle()
    assert "could not be restored" in later.window.notice.text.text()
    later.press("Restore")
    later.settle()
    assert listed(later) == ["correlation"]


def test_a_recent_file_that_cannot_be_reached_breaks_nothing(launch, tmp_path):
    QSettings().setValue("recent", [str(tmp_path / ("x" * 300)), "nul\0byte"])  # looking at either is an error
    user = launch()
    user.open(saved(customers(), tmp_path))
    user.window.documents.save()
    user.name_file(tmp_path / "kept")
    user.settle()
    assert [Path(location).name for location in documents.recent_files()] == ["kept.featurelens", "table.csv"]


@pytest.mark.parametrize(
    ("answer", "kept"), [("Cancel", "correlation"), ("Save as…", "correlation"), ("Replace", "pca")]
)
def test_two_windows_on_one_project_ask_before_one_replaces_the_others_runs(churn, launch, tmp_path, answer, kept):
    path = tmp_path / "both.featurelens"
    churn.window.documents.save()
    churn.name_file(path)
    churn.settle()
    other = launch()
    other.open(path)
    for user, id in ((churn, "correlation"), (other, "pca")):
        user.choose(id)
        user.window.documents.save()
        user.settle()
    assert not churn.frame.findChildren(QMessageBox)
    other.press(answer, other.dialog(QMessageBox))
    if answer == "Save as…":
        other.name_file(tmp_path / "mine")
    other.settle()
    assert [run.method.id() for run in project.load(path, Progress()).runs] == [kept]
    assert (tmp_path / "mine.featurelens").exists() == (answer == "Save as…")
    assert other.window.documents.at_stake() == (answer == "Cancel")


def test_saving_twice_at_once_asks_nothing(churn, tmp_path):
    churn.window.documents.save()
    churn.name_file(tmp_path / "kept")
    churn.settle()
    done = []
    for _ in range(2):
        churn.window.documents.save(lambda: done.append(True))
    churn.wait(lambda: len(done) == 2 or churn.frame.findChildren(QMessageBox))
    assert len(done) == 2


@pytest.mark.parametrize("answer", ["Cancel", "Replace"])
def test_a_name_typed_without_its_suffix_replaces_nothing_unasked(costly, tmp_path, answer):
    (tmp_path / "list.txt").write_text("mine")
    costly.export("Feature list", tmp_path / "list", "Feature list (text)")
    costly.press(answer, costly.dialog(QMessageBox))
    costly.settle()
    assert ((tmp_path / "list.txt").read_text() == "mine") == (answer == "Cancel")


def test_exporting_to_a_folder_asks_before_it_replaces_the_users_file(churn, tmp_path, monkeypatch):
    (tmp_path / "coordinates.csv").write_text("mine")
    monkeypatch.setattr(exporting, "ask_folder", lambda parent, title, then: then(tmp_path))
    monkeypatch.setattr(exports, "write_all", lambda *given: (given[-2] / "coordinates.csv").write_text("ours"))
    churn.choose("pca")
    churn.menu(churn.window.export, "Everything")
    question = churn.dialog(QMessageBox)
    assert "coordinates.csv" in question.text() and "--" not in question.text().replace(str(tmp_path), "")
    assert (tmp_path / "coordinates.csv").read_text() == "mine"
    churn.press("Replace", question)
    churn.settle()
    assert (tmp_path / "coordinates.csv").read_text() == "ours"


def test_copy_as_python_repeats_the_run_that_is_shown(churn):
    churn.compute("correlation")
    churn.menu(churn.window.export, "Repeat it", "Copy as Python")
    names = {}
    exec(QApplication.clipboard().text(), names)
    assert names["selector"].selected_ == churn.run.selected_names != []
