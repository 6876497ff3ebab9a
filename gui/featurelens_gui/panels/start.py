"""The start screen: open something, or try a sample."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from featurelens.base.words import shorten
from featurelens.data.reading.samples import PREFIX, SAMPLES, Sample
from featurelens_gui import theme
from featurelens_gui.documents import Documents, recent_files
from featurelens_gui.widgets import STRETCH, box, button, column, empty, label, row, scrolling, tip
from featurelens_resources import RESOURCES

TILES_ACROSS = 4
RECENT_SHOWN = 3


class StartScreen(QWidget):
    def __init__(self, documents: Documents) -> None:
        super().__init__()
        self._documents = documents
        logo = QLabel()
        logo.setPixmap(theme.logo().pixmap(60))
        name = column(
            label("FeatureLens", "hero"),
            label("Find the features that matter, and see your data whole.", "soft"),
            gap=0,
        )
        self.open_table = button("Open table…", documents.ask_table, "table-white", "primary")
        openers = [self.open_table, button("Open image folder…", documents.ask_images, "images")]
        openers.append(button("Open project…", documents.ask_project, "folder-open"))
        for opener in openers:
            opener.setMinimumHeight(36)
        self.tiles = {id: _tile(id, sample) for id, sample in SAMPLES.items()}
        grid = QGridLayout()
        grid.setSpacing(theme.MARGIN)
        for position, (id, tile) in enumerate(self.tiles.items()):
            tile.clicked.connect(partial(self._open, PREFIX + id))
            grid.addWidget(tile, *divmod(position, TILES_ACROSS))
            grid.setColumnStretch(position % TILES_ACROSS, 1)
        self._recent = column(gap=2)
        page = box(
            column(
                row(logo, name, STRETCH, gap=16),
                row(*openers, label("or drop a file or folder here", "soft"), STRETCH, gap=theme.MARGIN),
                column(label("OR TRY A SAMPLE", "section"), grid),
                self._recent,
                gap=18,
            )
        )
        page.setMaximumWidth(theme.scaled(880))
        centred = box(column(2, row(STRETCH, (page, 100), STRETCH), 3, margin=16))
        self.setLayout(column(scrolling(centred)))  # or large text would make the window taller than a small screen

    def showEvent(self, event: QShowEvent) -> None:
        empty(self._recent)
        if recent := recent_files()[:RECENT_SHOWN]:
            self._recent.addWidget(label("RECENT", "section"))
        for location in recent:
            link = button(shorten(Path(location).name, 60), partial(self._open, location), style="link")
            self._recent.addWidget(box(row(link, label(shorten(str(Path(location).parent), 60), "soft"), STRETCH)))

    def _open(self, location: str) -> None:
        self._documents.open(location)


def _tile(id: str, sample: Sample) -> QPushButton:
    tile = button("", style="tile")
    tile.setAccessibleName(f"Sample: {sample.title}")
    tile.setToolTip(tip(sample.credit))
    tile.setCursor(Qt.CursorShape.PointingHandCursor)
    preview = QLabel()
    preview.setPixmap(QIcon(str(RESOURCES / "samples" / f"{id}.png")).pixmap(180, 64))
    tile.setLayout(
        column(
            preview,
            label(sample.title, "strong"),
            label(sample.description, "soft", wrap=True),
            STRETCH,
            margin=12,
            gap=3,
        )
    )
    return tile
