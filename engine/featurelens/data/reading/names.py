"""Names of columns, classes and files: their order, their words and what they suggest."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

from featurelens.base.errors import InputError
from featurelens.base.words import listing
from featurelens.data.contents import Format
from featurelens.data.reading import limits

ROW_NAME = "row_name"  # for the unnamed first column that R and pandas write
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_SUBJECT_WORDS = {
    *("subject", "subj", "patient", "participant", "donor", "animal", "mouse", "speaker"),
    *("customer", "cust", "client", "user"),
}
_KEY_WORDS = _SUBJECT_WORDS | {
    *("index", "idx", "key", "row", "name", "sample", "record", "serial", "unnamed"),
    *("case", "invoice", "order", "account", "acct", "phone"),
}
_NUMBER_WORDS = {"no", "nr", "num", "number", "code", "name"}
_CALENDAR_WORDS = {"year", "yr", "period", "date", "datetime", "timestamp", "yyyymm", "yyyymmdd"}
_COUNTER_WORDS = {"time", "t", "step", "quarter", "month", "week", "day", "hour"}  # also cycles, or durations
_QUALIFIERS = {"fiscal", "calendar", "unix", "index", "idx", "id", "no", "num", "number", "s", "sec", "ms", "stamp"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+|\d+")
_KEY_ENDING = re.compile(r"no|nr|code|.*id(no|nr|num|number)")
_GLUED_ID = re.compile(f"({'|'.join(sorted(_KEY_WORDS))}|passenger|emp|family|household|person)id")


@lru_cache(limits.COLUMNS)
def words(name: str) -> tuple[str, ...]:
    """'PassengerId' and 'passenger_id' both give passenger, id."""
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(limits.COLUMNS)
def says_id(name: str) -> bool:
    last = "".join(words(name)[-1:])
    return last in _ID_WORDS or bool(_GLUED_ID.fullmatch(last))


def says_subject(name: str) -> bool:
    """Whether the name is that of an id which may recur, as a patient's does over visits."""
    parts = set(words(name))
    return says_id(name) or (bool(parts & _SUBJECT_WORDS) and parts <= _SUBJECT_WORDS | _NUMBER_WORDS)


def says_key(name: str) -> bool:
    """Whether the name is that of an id if no value recurs: Sample, Unnamed: 0, InvoiceNo."""
    parts = set(words(name))
    known = bool(parts & _KEY_WORDS) and parts <= _KEY_WORDS | _NUMBER_WORDS | {"0"}
    return known or says_id(name) or bool(_KEY_ENDING.fullmatch("".join(words(name)[-1:])))


def says_time(name: str) -> bool:
    """Whether it names a time and nothing else: year, but not year_built."""
    parts = set(words(name)) - _QUALIFIERS
    return bool(parts) and parts <= _CALENDAR_WORDS | _COUNTER_WORDS


def says_calendar(name: str) -> bool:
    """Whether it names a time that cannot be a duration."""
    return says_time(name) and not _CALENDAR_WORDS.isdisjoint(words(name))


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


def check_known(wanted: Iterable[str | None], known: Collection[str]) -> None:
    if unknown := [name for name in wanted if name and name not in known]:
        folded = {name.casefold(): name for name in known}
        close = get_close_matches(unknown[0].casefold(), folded, n=1, cutoff=0.8)
        advice = f"the nearest is {folded[close[0]]!r}" if close else "check the spelling and the header row"
        raise InputError(f"There is no column named {listing([repr(name) for name in unknown])}; {advice}.")


def option(name: str) -> str:
    """A field of `Format` as both the window and the command line call it."""
    flag = name.replace("_", "-")
    return f'the import option "{Format.settings()[name].label}" (--{flag})'


def quoted(text: str, most: int = 40) -> str:
    """A piece of the user's file, short enough for a sentence."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")
