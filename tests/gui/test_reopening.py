"""A moved threshold, new rows and the report's own words outlive the window, and the file of the new rows."""

import pandas as pd
import pytest

from featurelens_gui.export_dialogs import ReportDialog
from tests.gui.test_documents import crash, restarted
from tests.gui.test_new_rows import apply_to
from tests.tables import customers, image_folder, saved


def report(user, path, title=""):
    user.menu(user.window.export, "Report")
    dialog = user.dialog(ReportDialog)
    if title:
        user.type(dialog.title, title)
    user.click(dialog.confirm)
    user.name_file(path)
    user.settle()
    return path.read_text(encoding="utf-8")


def save(user, path):
    user.window.documents.save()
    if not user.window.documents.path:
        user.name_file(path)
    user.settle()


def new_rows(user):
    page = user.turn("New rows")
    user.settle()
    return page


@pytest.mark.parametrize("ending", ["saved", "crashed"])
def test_the_threshold_the_new_rows_and_the_report_come_back(churn, launch, tmp_path, ending):
    churn.compute("correlation", k="2")
    new = customers(40, seed=1)
    new.loc[0, "spend"] = 1000
    second = saved(new, tmp_path, "new.csv")
    page = apply_to(churn, "Another table", second)
    page.performance.separation.canvas.picked.emit(20)
    churn.settle()
    written = report(churn, tmp_path / "before.html", "For the board")
    table, headline, warning = page.scored.frames.frame, churn.headline, page.surprise.text()
    assert "prediction_at_20%" in table and "threshold set to 20%" in written and "Far outside" in warning
    assert f"accuracy {(table['actual'] == table['prediction_at_20%']).mean():.1%} at 20%" in headline

    if ending == "saved":
        save(churn, tmp_path / "p.featurelens")
    else:
        crash(churn)
    churn.workspace.pick(4)
    churn.settle()
    with_four = page.scored.frames.frame
    churn.window.recovery.discard()
    second.unlink()
    later = restarted(launch, tmp_path / "p.featurelens" if ending == "saved" else None)
    if ending == "crashed":
        later.press("Restore")
        later.settle()
    page = new_rows(later)
    assert (later.headline, page.surprise.text(), page.performance.threshold) == (headline, warning, 0.2)
    pd.testing.assert_frame_equal(page.scored.frames.frame, table)
    assert report(later, tmp_path / "after.html") == written

    later.workspace.pick(4)
    later.settle()
    pd.testing.assert_frame_equal(page.scored.frames.frame, with_four)
    assert page.surprise.text().count("Far outside") == 1


def test_a_threshold_and_new_rows_are_unsaved_work_and_are_saved_with_their_own_list(user, launch, tmp_path):
    frame, path, documents = customers(), tmp_path / "p.featurelens", user.window.documents
    frame.loc[[5, 7], "churn"] = None
    user.open(saved(frame, tmp_path))
    user.compute("correlation", k="2")
    save(user, path)
    assert not documents.at_stake()
    user.workspace.set_cutoff(user.workspace.current, (0, 0.3))
    assert documents.at_stake()
    save(user, path)
    user.menu(user.window.apply_to, "The 2 rows without churn")
    user.settle()
    assert documents.at_stake()
    user.workspace.pick(3)
    save(user, path)  # before the new rows have followed
    later = launch()
    later.open(path)
    page = new_rows(later)
    assert len(page.applied.shown.outcome.model.schema.features) == 3 and not later.window.documents.at_stake()
    pd.testing.assert_frame_equal(page.table.frames.frame, user.page.table.frames.frame)


def test_new_images_come_back_on_their_map(user, launch, tmp_path):
    user.open(image_folder(tmp_path / "old"))
    user.compute("pca")
    table = apply_to(user, "An image folder", image_folder(tmp_path / "new", each=2)).table.frames.frame
    save(user, tmp_path / "p.featurelens")
    (tmp_path / "new").rename(tmp_path / "moved")
    later = launch()
    later.open(tmp_path / "p.featurelens")
    page = new_rows(later)
    assert later.headline == user.headline and page.faces.canvas.chart.captions == user.page.faces.canvas.chart.captions
    pd.testing.assert_frame_equal(page.table.frames.frame, table)
