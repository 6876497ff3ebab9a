"""The one way to stream a result and to stop."""

from typing import Any, NamedTuple

from featurelens.base.errors import Stopped


class Status(NamedTuple):
    fraction: float = 0.0
    text: str = ""
    partial: Any = None


class Progress:
    """The newest status of a piece of work. The worker writes it; any other thread may read it or ask to stop."""

    def __init__(self) -> None:
        self.status = Status()
        self._stopping = False

    def report(self, fraction: float, text: str, partial: Any = None) -> None:
        """Store the status, then raise if Stop was pressed.

        `partial` has the final result's type and is cumulative, so a reader that skips updates loses nothing.
        """
        self.status = Status(fraction, text, self.status.partial if partial is None else partial)
        self.check()

    def check(self) -> None:
        """Raise if Stop was pressed. Cheap enough for inner loops, on any thread."""
        if self._stopping:
            raise Stopped

    def stop(self) -> None:
        self._stopping = True

    def part(self, start: float, end: float, text: str = "") -> "Progress":
        """The progress of a sub-task that fills `start` to `end` of this one.

        The sub-task's partial results are not this task's, so they are dropped. `text` replaces its own.
        """
        return _Part(self, start, end, text)

    def silent(self) -> "Progress":
        """The progress of a sub-task that stops with this one, but whose reports go nowhere."""
        return _Silent(self)


class _Silent(Progress):
    def __init__(self, whole: Progress) -> None:
        super().__init__()
        self._whole = whole

    def check(self) -> None:
        self._whole.check()


class _Part(_Silent):
    def __init__(self, whole: Progress, start: float, end: float, text: str) -> None:
        super().__init__(whole)
        self._start, self._end, self._text = start, end, text

    def report(self, fraction: float, text: str, partial: Any = None) -> None:
        self._whole.report(self._start + fraction * (self._end - self._start), self._text or text)
