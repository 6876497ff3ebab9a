"""Settings declared once, as annotated dataclass fields. Forms, flags, validation and the manual derive from them."""

import csv
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin, get_type_hints

from featurelens.base.errors import InputError
from featurelens.base.words import shorten

AUTO = "auto"
# Beyond these a number overflows on its way to a kernel or a form, so they bound every setting.
LARGEST = {int: 2**31 - 1, float: 1e30}


def setting(
    default: Any, label: str, help: str, *, low: float | None = None, high: float | None = None, advanced: bool = False
) -> Any:
    """A field of type bool, int, float, str, Literal[...] or tuple[str, ...]. `| None` lets the data decide."""
    return field(default=default, metadata=dict(label=label, help=help, low=low, high=high, advanced=advanced))  # noqa: C408


@dataclass(frozen=True)
class Setting:
    name: str
    kind: type
    choices: tuple[str, ...]
    optional: bool
    default: Any
    label: str
    help: str
    low: float | None
    high: float | None
    advanced: bool

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        what = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}.get(
            self.kind, "names separated by commas"
        )
        if self.low is not None and self.high is not None:
            return f"{what} from {self.low:.10g} to {self.high:.10g}"
        return what if self.low is None else f"{what} of at least {self.low:.10g}"

    def accepts(self, value: Any) -> bool:
        if value is None:
            return self.optional
        if self.choices:
            return value in self.choices
        if self.kind not in (int, float):
            return isinstance(value, self.kind)
        if isinstance(value, bool) or not isinstance(value, int | self.kind) or not abs(value) <= LARGEST[self.kind]:
            return False
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)

    def parse(self, text: str) -> Any:
        """The value that `text` stands for; the inverse of `format`."""
        if self.kind is tuple:
            return tuple(next(csv.reader([text], skipinitialspace=True), []))
        if self.kind is str and not self.choices:
            return text
        word = text.strip().lower()
        if self.optional and word == AUTO:
            return None
        try:
            return {"true": True, "false": False}[word] if self.kind is bool else self.kind(word)
        except (KeyError, ValueError):
            raise self.refusal(text) from None

    def format(self, value: Any) -> str:
        if isinstance(value, tuple):
            line = io.StringIO()
            csv.writer(line).writerow(value)
            return line.getvalue().removesuffix("\r\n")
        if value is None:
            return AUTO
        return str(value).lower() if isinstance(value, bool) else str(value)

    def refusal(self, value: Any) -> InputError:
        allowed = self.allowed
        if self.high is None and isinstance(value, int | float) and abs(value) > LARGEST.get(self.kind, math.inf):
            allowed += f", and no larger than {LARGEST[self.kind]:.10g}"
        return InputError(f"{self.name} must be {allowed}, not {shorten(repr(value), 60)}.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A frozen dataclass whose fields are all made by `setting`. It refuses values out of bounds."""

    def __post_init__(self) -> None:
        for name, declared in self.settings().items():
            if not declared.accepts(value := getattr(self, name)):
                raise declared.refusal(value)

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        kind: type = cls
        return _declared(kind)

    @classmethod
    def parse(cls, texts: Mapping[str, str]) -> Self:
        declared = cls.settings()
        for name in texts:
            if name not in declared:
                raise InputError(f"There is no setting {name!r} here; choose from {', '.join(declared)}.")
        return cls(**{name: declared[name].parse(text) for name, text in texts.items()})

    def changed(self) -> dict[str, Any]:
        """The values that differ from the defaults."""
        return {name: getattr(self, name) for name, s in self.settings().items() if getattr(self, name) != s.default}


@cache
def _declared(cls: type) -> dict[str, Setting]:
    hints = get_type_hints(cls)
    declared = {}
    for item in fields(cls):
        hint = hints[item.name]
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        choices = get_args(options[0]) if get_origin(options[0]) is Literal else ()
        kind = str if choices else get_origin(options[0]) or options[0]
        declared[item.name] = Setting(item.name, kind, choices, NoneType in options, item.default, **item.metadata)
    return declared
