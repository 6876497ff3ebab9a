"""What every result is: immutable, and made of arrays, tuples, dicts, plain values and other such records, so that a
project file can store it."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    notes: tuple[str, ...] = ()
