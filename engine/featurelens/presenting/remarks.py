"""What there is to tell about how the data was read."""

from featurelens.data.source import Source


def remarks(source: Source) -> list[str]:
    return [*source.contents.questions, *source.notes, *(flag.text for flag in source.flags)]
