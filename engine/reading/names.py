"""Names of columns, classes and files: their order, their words and what they suggest."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache

from engine.errors import InputError
from engine.words import listing

ROW_NAME = "row_name"  # for the unnamed first column that R and pandas write
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+|\d+")
_GLUED_ID = re.compile("(cust|customer|client|user|patient|subject|sample|row|record|passenger|order|case|emp)id")


@lru_cache
def words(name: str) -> tuple[str, ...]:
    """'PassengerId' and 'passenger_id' both give passenger, id."""
    return tuple(word.lower() for word in _WORD.findall(name))


def says_id(name: str) -> bool:
    last = "".join(words(name)[-1:])
    return last in _ID_WORDS or bool(_GLUED_ID.fullmatch(last))


def natural(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that puts s2 before s10."""
    parts = re.split("([0-9]+)", name.casefold())
    return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(parts)], name


def plain(text: str) -> str:
    """With composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").replace("\ufeff", "").split())


def unique_names(names: Sequence[str], notes: list[str]) -> list[str]:
    """Blank names become column_N and repeats get a suffix. A name that was unique keeps its spelling."""
    names = [plain(name) or f"column_{position + 1}" for position, name in enumerate(names)]
    taken = set(names)
    suffixes: dict[str, int] = {}
    renamed = []
    for position, name in enumerate(names):
        if name not in suffixes:
            suffixes[name] = 1
            continue
        while names[position] in taken:
            suffixes[name] += 1
            names[position] = f"{name}_{suffixes[name]}"
        taken.add(names[position])
        renamed.append(names[position])
    if renamed:
        notes.append(f"Repeated column names were numbered: {listing(renamed)}.")
    return names


def check_known(wanted: Iterable[str | None], known: Container[str]) -> None:
    if unknown := [repr(name) for name in wanted if name and name not in known]:
        raise InputError(f"There is no column named {listing(unknown)}; check the spelling and the header row.")


def quoted(text: str, most: int = 40) -> str:
    """A piece of the user's file, short enough for a sentence."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")
