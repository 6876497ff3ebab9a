"""The job in progress, with its time left and Stop; and messages, which appear in place."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from featurelens.base.spelling import without_flags
from featurelens.base.words import duration
from featurelens.presenting.warming import compiling
from featurelens_gui import theme
from featurelens_gui.faults import Fault, log_file
from featurelens_gui.widgets import Elided, box, button, label, named, row, tool
from featurelens_gui.workspace import Workspace

STEPS = 1000
NEWS_MS = 8000


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.text, self.left = Elided(style="soft"), label(style="soft")
        self.bar = named(QProgressBar(maximum=STEPS, textVisible=False), "Progress")
        self.bar.setFixedWidth(220)
        self.stop = button("Stop", workspace.stop, "square")
        self._news = ""
        self._fading = QTimer(self, singleShot=True, interval=NEWS_MS)
        self._fading.timeout.connect(lambda: self.tell(""))
        self.sides = tool("Left panel", "side-left"), tool("Right panel", "side-right")
        content = row(self.sides[0], (self.text, 1), self.left, self.bar, self.stop, self.sides[1])
        content.setContentsMargins(4, 0, 4, 0)
        self.addWidget(box(content), 1)
        self.setSizeGripEnabled(False)
        self.fit_text()
        workspace.jobs.ticked.connect(self._refresh)
        self._refresh()

    def fit_text(self) -> None:
        self.setFixedHeight(theme.scaled(32))

    def tell(self, news: str) -> None:
        """Say for a few seconds that something is done."""
        self._news = news
        if news:
            self._fading.start()
        self._refresh()

    def _refresh(self) -> None:
        job = self._workspace.foreground()
        for widget in (self.left, self.bar, self.stop):
            widget.setVisible(job is not None)
        doing = ""
        if job:
            status, left = job.progress.status, job.seconds_left
            doing = f"{job.title}: {status.text}" if status.text else job.title
            self.left.setText("" if left is None else f"{duration(max(left, 2))} left")
            if compiling():
                self.left.setText("Compiling its code, which happens only once")
            self.bar.setUpdatesEnabled(False)  # or setValue would paint the whole window there and then
            self.bar.setValue(int(STEPS * status.fraction))
            self.bar.setUpdatesEnabled(True)
        self.text.setText("   ·   ".join(filter(None, [self._news, doing])))


class Notice(QFrame):
    """One sentence across the top of the window, with at most one thing to do about it."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.action = button("", lambda: self._act())
        self._act: Callable[[], object] = self.hide
        self._declined: Callable[[], object] = self.hide
        self.dismiss = tool("Dismiss", "x", self._decline)
        self.setLayout(row((self.text, 1), self.action, self.dismiss, margin=8))
        self.hide()

    def offer(
        self,
        text: str,
        verb: str = "",
        act: Callable[[], object] | None = None,
        declined: Callable[[], object] | None = None,
    ) -> None:
        self.text.setText(without_flags(text))
        self.action.setText(verb)
        self.action.setAccessibleName(verb)
        self.action.setVisible(act is not None)
        self._act, self._declined = act or self.hide, declined or self.hide
        self.show()

    def _decline(self) -> None:
        self.hide()
        self._declined()

    def show_fault(self, fault: Fault) -> None:
        if fault.details:
            text = f"{fault.text} The details are in {log_file()}."
            self.offer(text, "Copy details", lambda: QGuiApplication.clipboard().setText(fault.details))
        else:
            self.offer(fault.text)
