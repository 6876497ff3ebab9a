"""What there is to tell about how the data was read, in the order in which it matters."""

from typing import NamedTuple

from featurelens.data.source import Source


class Remarks(NamedTuple):
    """Questions, flags and changes to the data are always shown. The lesser `notes` fold away."""

    questions: tuple[str, ...]
    flags: tuple[str, ...]
    changes: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def pressing(self) -> tuple[str, ...]:
        return (*self.questions, *self.flags, *self.changes)

    @property
    def ranked(self) -> tuple[str, ...]:
        return (*self.pressing, *self.notes)


def remarks(source: Source) -> Remarks:
    flags = tuple(flag.text for flag in source.flags)
    return Remarks(source.contents.questions, flags, source.changes, source.notes)
