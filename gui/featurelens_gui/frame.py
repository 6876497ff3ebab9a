"""The top-level window, light enough to appear before the engine has loaded."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow

from featurelens_gui.widgets import label

TITLE_BAR = QSize(0, 32)


class Frame(QMainWindow):
    dropped = Signal(str)
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.may_close: Callable[[], bool] = lambda: True
        self.setWindowTitle("FeatureLens")
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() - TITLE_BAR).boundedTo(QSize(1500, 900)))
        if isinstance(geometry := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        waiting = label("Starting FeatureLens…", "soft")
        waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setCentralWidget(waiting)

    def event(self, event: QEvent) -> bool:
        """Passing through Python keeps the interpreter for a whole repaint of the window.

        Otherwise each of a table's thousand calls to its model would first wait for a busy worker to hand it back.
        """
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.dropped.emit(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.may_close())
        if event.isAccepted():
            self.closed.emit()
            settings = QSettings()
            settings.setValue("geometry", self.saveGeometry())
            settings.sync()
