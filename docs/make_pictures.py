"""Makes the manual's screenshots and the start screen's previews from the samples: `python -m docs.make_pictures`."""

import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QHoverEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from featurelens.data.reading import open_source
from featurelens.data.reading.samples import PREFIX, SAMPLES
from featurelens.presenting.charts.axes import padded
from featurelens.presenting.charts.coloring import by_column
from featurelens.presenting.charts.kinds import Points
from featurelens.presenting.charts.palette import picture
from featurelens.presenting.charts.raster import rasterize
from featurelens_gui import app, documents, theme
from featurelens_resources import RESOURCES
from tests.gui.driver import Driver

PICTURES = Path(__file__).with_name("pictures")
WIDTH, HEIGHT = 360, 128


def preview(id: str) -> Image.Image:
    source = open_source(PREFIX + id)
    X, shape = source.data.X, source.data.image_shape
    if shape is None:
        xy = X[:, [0, -1]] if X.shape[1] <= 3 else PCA(2).fit_transform(scale(X))
        points = Points(xy, by_column(source, source.data.target).colors)
        pixels = rasterize(points, padded(xy[:, 0]), padded(xy[:, 1]), WIDTH, HEIGHT, 0.9)
        return Image.frombytes("RGBa", (WIDTH, HEIGHT), pixels.tobytes()).convert("RGBA")
    lines = 2 if shape[0] < 16 else 1
    across = round(WIDTH / (HEIGHT / lines * shape[1] / shape[0]))
    images = [picture(row, shape) for row in X[np.arange(lines * across) * (1 if lines > 1 else 41)]]
    sheet = np.vstack([np.hstack(images[line * across : (line + 1) * across]) for line in range(lines)])
    return Image.fromarray(sheet).resize(
        (WIDTH, HEIGHT), Image.Resampling.NEAREST if lines > 1 else Image.Resampling.BICUBIC
    )


def screenshots() -> None:
    user = Driver((1280, 720))

    def shoot(name: str) -> None:
        user.settle()
        QTest.mouseMove(user.window.status)  # so that nothing is hovered over
        QApplication.sendEvent(user.window.result.tabs, QHoverEvent(QEvent.Type.HoverLeave, *[QPointF(-1, -1)] * 3))
        user.pause(0.2)
        user.frame.grab().save(str(PICTURES / f"{name}.png"))

    user.open("sample:diabetes")
    user.compute("auto")
    user.turn("Effects")
    shoot("best-few")
    user.press("Compare methods")
    user.start()
    shoot("compare")
    user.open("sample:breast_cancer")
    for id in ("mutual_information", "forward"):
        user.compute(id)
    shoot("forward")
    user.open("sample:faces")
    user.compute("pca")
    shoot("eigenfaces")
    theme.choose("dark")
    user.open("sample:digits")
    user.compute("tsne")
    user.wait(lambda: not user.page.player.playing)
    user.click_plot(user.page.pane.card.canvas, *user.run.result.coordinates[5])
    shoot("tsne")


if __name__ == "__main__":
    for sample in SAMPLES:
        preview(sample).save(RESOURCES / "samples" / f"{sample}.png", optimize=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_DATA_HOME=home, QT_QPA_PLATFORM="offscreen")
        documents.REAL_SECONDS = float("inf")
        app.configure(QApplication([]))
        screenshots()
    os._exit(0)  # as the window ends: taking Qt's objects apart in Python's order can crash
