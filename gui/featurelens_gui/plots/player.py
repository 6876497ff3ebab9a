"""Play, pause, step and scrub through an optimiser's iterations."""

import time

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from featurelens.methods.reductions.shared.maps import History
from featurelens_gui import theme
from featurelens_gui.widgets import RIGHT, Slider, label, row, tool

SECONDS_PER_PLAY = 5
SLOWEST = 12  # frames a second


class Player(QWidget):
    """The playhead keeps its own pace, so a run that ends in a blink is still seen, and a slow one still glides."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._history: History | None = None
        self._live = False
        self._iteration = 0.0
        self._ticked = 0.0
        self._timer = QTimer(self, interval=25, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self.play_button = tool("Play or pause", "play", self.toggle)
        self.slider = Slider("Iteration")
        self.slider.valueChanged.connect(self.seek)
        self._place = label(style="soft")
        self._place.setAlignment(RIGHT)
        back = tool("Step back", "step-back", lambda: self.seek(int(np.ceil(self._position())) - 1))
        forward = tool("Step forward", "step-forward", lambda: self.seek(int(self._position()) + 1))
        self.setLayout(row(back, self.play_button, forward, (self.slider, 1), self._place, gap=4))

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def frame(self) -> float | None:
        """The position among the frames; None at the end of a run that is over."""
        if self._history is None or (not self._live and self._iteration >= self._history.iterations[-1]):
            return None
        return self._position()

    def load(self, history: History | None, live: bool, fresh: bool) -> None:
        """A `fresh` history is another run's: it plays from its start if it is live, and otherwise shows its end."""
        resumed = live and not self._live
        self._history, self._live = history, live
        if fresh:
            self._iteration = history.iterations[-1] if history and not live else 0
        if fresh or resumed:
            self._play(live and history is not None)
        self._show()

    def toggle(self) -> None:
        if self.frame is None:
            self._iteration = 0
        self._play(not self.playing)

    def seek(self, frame: int) -> None:
        if self._history:
            self._play(False)
            self._iteration = self._history.iterations[min(max(frame, 0), len(self._history.frames) - 1)]
            self._show()
            self.moved.emit()

    def _position(self) -> float:
        iterations = self._history.iterations if self._history else (0,)
        return float(np.interp(self._iteration, iterations, np.arange(len(iterations))))

    def _play(self, playing: bool) -> None:
        self._ticked = time.monotonic()
        self.play_button.setIcon(theme.icon("pause" if playing else "play"))
        if playing:
            self._timer.start()
        else:
            self._timer.stop()

    def _advance(self) -> None:
        assert self._history is not None
        # The pace is in frames, since a history may leave out a stretch of iterations.
        iterations, position, now = self._history.iterations, self._position(), time.monotonic()
        last = len(iterations) - 1
        speed = max(last / SECONDS_PER_PLAY, SLOWEST)
        if self._live:  # ease towards the newest frame, so as not to reach it and wait
            speed = min(speed, 3 * (last - position))
        position += speed * min(now - self._ticked, 0.1)
        before, self._iteration = self._iteration, float(np.interp(position, np.arange(last + 1), iterations))
        self._ticked = now
        if self.frame is None:
            self._play(False)
        if self._iteration != before or not self.playing:
            self._show()
            self.moved.emit()

    def _show(self) -> None:
        if history := self._history:
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(len(history.frames) - 1)
                self.slider.setValue(int(self._position()))
            frame, last = int(self._position()), history.iterations[-1]
            self._place.setText(f"{history.unit} {history.iterations[frame]:,} of {last:,}")
            widest = f"{history.unit} {last:,} of {last:,}"
            self._place.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest) + 8)
