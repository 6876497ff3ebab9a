"""Counts, lists and durations as they read in a sentence."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

FAMILY_LETTERS = 12  # names that start with the same are shortened together


def count(number: int, noun: str, plural: str = "") -> str:
    """'1 row', '6,435 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Sequence[str], most: int = 5) -> str:
    """'a', 'a and b', 'a, b, c and 4 more'."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def duration(seconds: float) -> str:
    """'0.3 s', '12 s', '4 min', '2 hours'."""
    for unit, length in (("year", 365 * 86400), ("day", 86400), ("hour", 3600)):
        if seconds >= 2 * length:
            return count(round(seconds / length), unit)
    if seconds >= 100:
        return f"{seconds / 60:.0f} min"
    return f"{seconds:.0f} s" if seconds >= 2 else f"{max(seconds, 0.01):.{1 if seconds >= 0.1 else 2}f} s"


def without_unit(label: str) -> str:
    """'Log-loss' for 'Log-loss (nats)'."""
    return label.partition(" (")[0]


def shorten(text: str, most: int) -> str:
    """One line of at most this many characters. The middle goes, since long names often differ only at their end."""
    if not text.isprintable():
        text = "".join(
            " " if unicodedata.category(character) in ("Cc", "Zl", "Zp") else character for character in text
        )
    tail = (most - 1) // 3
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def fitting(names: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    """The names; or, unless all fit, without the long start and end that they share, so that what differs is seen."""
    shown = _without_shared(names, fits)
    families = defaultdict(list)  # of those that are still too long, by how they start
    for position, name in enumerate(shown):
        if not fits(name):
            families[name[:FAMILY_LETTERS]].append(position)
    apart = list(shown)
    for positions in families.values():
        for position, name in zip(positions, _without_shared([shown[at] for at in positions], fits), strict=True):
            apart[position] = name
    return apart if len(set(apart)) == len(set(shown)) else shown


def _without_shared(names: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    if all(map(fits, names)):
        return list(names)
    start = _shared_start(names)
    end = _shared_start([name[len(start) :][::-1] for name in names])
    shown = list(names)
    # Cuts fall between words. The last shared word says what the rest is, so it goes last.
    for kept in (r"[^\W_]+[\W_]*[^\W_]*$", r"[^\W_]*$") if max(len(start), len(end)) >= 8 else ():
        if len(set(names)) < 2 or all(map(fits, shown)):
            break
        before, after = len(re.sub(kept, "", start)), len(re.sub(r"[^\W_]*$", "", end))
        opening, closing = "…" if before else "", "…" if after else ""
        shown = [opening + name[before : len(name) - after] + closing for name in names]
    return shown


def _shared_start(texts: Sequence[str]) -> str:
    first, last = min(texts, default=""), max(texts, default="")
    return first[: next((at for at, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))]
