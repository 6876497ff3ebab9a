"""Names that tell runs apart."""

from collections.abc import Sequence

from featurelens.base.spelling import settings_in_words
from featurelens.base.words import shorten
from featurelens_gui.panels.prepare import steps_in_force
from featurelens_gui.workspace import Entry


def name_of(entry: Entry, among: Sequence[Entry]) -> str:
    return entry.name or default_name(entry, among)


def default_name(entry: Entry, among: Sequence[Entry]) -> str:
    """The method, its changed settings, and whatever sets its data apart. Names that are still alike are numbered."""
    alike = [other for other in among if type(other.method) is type(entry.method)]
    name = _description(entry, among)
    number = [other for other in alike if _description(other, among) == name].index(entry) + 1
    return name if number == 1 else f"{name} ({number})"


def _description(entry: Entry, among: Sequence[Entry]) -> str:
    words, sources = [entry.method.title, *settings_in_words(entry.method)], {other.source for other in among}
    target = entry.source.data.target
    if target and any(source.data.target != target for source in sources):
        words.append(f"for {shorten(target, 24)}")
    for step in steps_in_force(entry.source):
        if any(step not in steps_in_force(source) for source in sources):
            words.append(step)
    return ", ".join(words)
