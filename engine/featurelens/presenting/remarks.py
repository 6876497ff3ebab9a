"""What there is to tell about how the data was read, in the order in which it matters."""

from typing import NamedTuple

from featurelens.data.source import Source


class Remarks(NamedTuple):
    """Questions, changes to the data and flags are always shown. The lesser `notes` fold away."""

    questions: tuple[str, ...]
    changes: tuple[str, ...]
    flags: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def pressing(self) -> tuple[str, ...]:
        return (*self.questions, *self.changes, *self.flags)

    @property
    def ranked(self) -> tuple[str, ...]:
        return (*self.pressing, *self.notes)


def remarks(source: Source) -> Remarks:
    flags = tuple(flag.text for flag in source.flags)
    return Remarks(source.contents.questions, source.changes, flags, source.notes)
