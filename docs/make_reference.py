"""Writes methods.md from the methods' own docstrings and settings: `python -m docs.make_reference`."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

from featurelens.base.settings import Setting
from featurelens.methods import catalog
from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.methods.selector import Selector

PAGE = Path(__file__).with_name("methods.md")
INTRODUCTION = """\
Each method's id is its name on the command line, where `--set NAME=VALUE` changes a setting. A setting left at `auto`
is decided from the data, and the form and `--json` show what it became. A text column is one feature under its own
name; its levels with under 5 rows, and all past the 29 commonest, are pooled.

This page is made from the methods' source by `python -m docs.make_reference`."""


def settings_table(settings: Iterable[Setting]) -> str:
    rows = [f"| `{s.name}` | {s.format(s.default) or 'none'} | {s.help} Takes {s.allowed}. |" for s in settings]
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows]) if rows else ""


def reference() -> str:
    parts = ["# Methods", INTRODUCTION]
    for title, base in (("every selection method", Selector), ("every reduction", Reduction)):
        parts += [f"## Settings of {title}", settings_table(base.settings().values())]
    for family, title in catalog.FAMILIES.items():
        parts.append(f"## {title}")
        for id, method in catalog.methods().items():
            if method.family() == family:
                shared = (Selector if issubclass(method, Selector) else Reduction).settings().values()
                parts += [f"### {method.title} (`{id}`)", *(textwrap.fill(text, 120) for text in method.help())]
                parts.append(settings_table(s for s in method.settings().values() if s not in shared))
                parts.append(textwrap.fill(f"Paper: {method.paper()}", 120))
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
