"""Whole jobs, as a newcomer would do them."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from featurelens_gui.export_dialogs import FigureDialog, ReportDialog
from featurelens_gui.panels.import_preview import ImportPreview
from featurelens_gui.plots.card import Card
from tests.drawing import leave_blank
from tests.engine.test_prepare import study
from tests.tables import customers, image_folder, saved


def apply_to(user, what, path):
    user.menu(user.window.apply_to, what)
    user.name_file(path)
    user.settle()


def test_churn_from_a_leaky_table_to_a_short_list_and_a_report(user, tmp_path, monkeypatch):
    frame = customers(200)
    frame.insert(1, "closed_account", (frame["churn"] == "left") * 30.0 + np.arange(200) % 7)
    user.open(saved(frame, tmp_path))
    (flag,) = user.workspace.source.flags
    user.press(flag.remedy)
    user.settle()
    assert "closed_account" not in user.workspace.source.data.features and not user.workspace.source.flags

    user.press("Compare methods")
    user.start()
    user.settle()
    assert len(user.run.result.contenders) == 7 and " leads for " in user.headline
    user.tick(user.workspace.current)
    user.compute("forward", metric="Log-loss", k="3")
    user.tick(user.workspace.current)

    user.export("Feature list", tmp_path / "list", "Feature list (text)")
    assert set((tmp_path / "list.txt").read_text().split()) == {"spend", "calls", "plan"}
    user.menu(user.window.export, "Figure", "Added")
    dialog = user.dialog(FigureDialog)
    user.select(dialog.format, "SVG")
    user.press("Save…", dialog)
    user.name_file(tmp_path / "steps")
    user.settle()
    assert ">spend</text>" in (tmp_path / "steps.svg").read_text("utf-8")
    user.menu(user.page.trace._menu, "Copy figure")
    user.settle()
    assert QApplication.clipboard().image().width() > 1000
    leave_blank(monkeypatch)
    user.menu(user.window.export, "Report of 2 ticked runs")
    dialog = user.dialog(ReportDialog)
    user.type(dialog.title, "Who leaves")
    user.press("Save…", dialog)
    user.name_file(tmp_path / "report.html")
    user.settle()
    assert "<h1>Who leaves</h1>" in (tmp_path / "report.html").read_text("utf-8")
    assert user.headline in (tmp_path / "report.html").read_text("utf-8")

    effects = user.turn("Effects")
    user.settle()
    assert [card.canvas.chart.title for card in effects.small if card.isVisible()] == user.run.selected_names
    view = user.turn("Performance").view
    user.settle()
    user.press("Confusion and threshold")
    user.settle()
    user.frame.grab()  # a plot knows where its points are once it has been painted
    user.drag(view.separation.canvas, [(50, 0), (20, 0)])
    user.settle()
    assert view.threshold == pytest.approx(0.2, abs=0.011)
    other_half = customers(200, seed=1)
    apply_to(user, "Another table", saved(other_half, tmp_path, "other.csv"))
    predictions = user.page.applied.shown.table()["prediction"]
    assert "other.csv" in user.answer.claim.text() and (predictions == other_half["churn"]).mean() > 0.8
    assert user.page.performance.threshold == view.threshold
    assert user.page.performance.matrices[1].canvas.chart.title == "other.csv at 20%"
    user.click(user.page.save)
    user.name_file(tmp_path / "scores.csv")
    user.settle()
    scores, name = pd.read_csv(tmp_path / "scores.csv"), view.classes.currentText()
    assert ((scores["prediction_at_20%"] == name) == (scores[f"p_{name}"] >= 0.2)).all()
    assert list(user.page.scored.frames.frame) == list(scores)


def test_raw_counts_with_a_sample_sheet_to_a_pca_and_a_heat_map(user, tmp_path):
    frame = study().set_index("sample_id")
    sheet = saved(frame[["batch", "target"]].reset_index(), tmp_path, "sheet.csv")
    user.open(saved(frame.filter(regex=r"^g\d").T.rename_axis("gene").reset_index(), tmp_path, "counts.csv"))
    if not user.frame.findChildren(ImportPreview):
        user.press("Import…")
    dialog = user.dialog(ImportPreview)
    user.settle()
    dialog.form.editors["transpose"].widget.click()
    dialog.form.editors["labels"].set(str(sheet))
    user.wait(dialog.confirm.isEnabled)
    user.press("Open", dialog)
    user.settle()
    assert user.window.dataset.prepare.steps.text() == "Normalised · Logs"
    assert len(user.compute("pca").result.coordinates) == 24
    assert user.compute("correlation", k="5").selected_names[0] == "g0"
    figures = user.turn("Figures")
    user.settle()
    assert any(card.canvas.isVisible() and card.canvas.chart for card in figures.findChildren(Card))


def test_genes_from_a_signature_to_a_map_and_back_after_quitting(launch, tmp_path):
    genes = np.random.default_rng(0).normal(size=(80, 300))
    genes[::2, :3] += 2.5
    patients = pd.DataFrame(genes).add_prefix("g").assign(tumour=["yes", "no"] * 40)
    user = launch()
    user.open(saved(patients[:60], tmp_path))
    user.compute("mrmr", k="3")
    signature, answer = user.run.selected_names, user.headline
    assert set(signature) == {"g0", "g1", "g2"} and answer.endswith("on unseen rows")
    assert user.turn("Stability").verdict.text().startswith("Stable")
    apply_to(user, "Another table", saved(patients[60:], tmp_path, "cohort.csv"))
    assert user.page.applied.shown.score >= 0.9 and user.headline.endswith("on 20 rows")
    user.menu(user.answer.chosen, "Map these", "PCA")
    user.settle()
    assert list(user.run.result.columns) == signature

    user.frame.activateWindow()
    user.wait(user.frame.isActiveWindow)
    QTest.keyClick(user.frame, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    user.name_file(tmp_path / "genes")
    user.settle()
    assert user.frame.close()

    later = launch()
    later.press("Open project…")
    later.name_file(tmp_path / "genes.featurelens")
    later.settle()
    later.choose("mrmr", settle=False)
    assert later.headline == answer and not any(job.title for job in later.workspace.jobs.running)


def test_a_lecture_with_eigenfaces_tsne_and_the_swiss_roll(user, tmp_path):
    user.press("Open image folder…")
    user.name_file(image_folder(tmp_path / "faces", each=12))
    user.settle()
    user.click(user.answer.next_step)
    user.settle()
    assert len(user.page.gallery.canvas.chart.images) == 26
    apply_to(user, "An image…", image_folder(tmp_path / "new", each=2) / "s2" / "1.png")
    assert user.page.applied.shown.full_table()["prediction"].tolist() == ["s2"]

    user.compute("tsne", iterations="60")
    user.click(user.page.controls.thumbnails)
    QTest.keyClick(user.page.player.slider, Qt.Key.Key_End)
    user.press("Step back")
    assert user.page.pane.card.canvas.chart.title.startswith("t-SNE, iteration 59")
    user.export("Animation", tmp_path / "tsne.gif", "Animation (GIF)")
    with Image.open(tmp_path / "tsne.gif") as animation:
        assert animation.n_frames > 30

    user.open("sample:swiss_roll")
    for id in ("isomap", "pca"):
        user.compute(id)
        user.tick(user.workspace.current)
        assert user.page.solid.isChecked()
    user.press("Side by side")
    titles = [pane.card.canvas.chart.title for pane in user.page.panes if pane.isVisible()]
    assert [title.partition(":")[0] for title in titles] == ["Isomap", "PCA"]
    isomap, pca = (entry.run.quality.neighbors_kept for entry in user.workspace.entries)
    assert isomap > pca + 0.2
