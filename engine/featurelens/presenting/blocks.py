"""What a report is made of. All text is plain text, and a format decides only how it looks."""

import re
from dataclasses import dataclass
from typing import Literal, Self

import pandas as pd

from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.tables import column_form

MOST_ROWS = 25
_FIGURE = re.compile(r"-?[\d,.]+(e[+-]\d+|%)?")


@dataclass(frozen=True)
class Heading:
    """Level 1 is the report's title."""

    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["plain", "answer", "warning", "soft", "code"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """Without `headings` it is a list of labelled facts. Columns that are `numeric` stand flush right."""

    rows: tuple[tuple[str, ...], ...]
    numeric: tuple[bool, ...]
    headings: tuple[str, ...] = ()
    caption: str = ""

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str = "", most: int = MOST_ROWS) -> Self:
        columns = [column for _, column in frame.head(most).items()]
        cells = [list(map(column_form(column), column.tolist())) for column in columns]
        if len(frame) > most:
            caption = f"{caption} The first {most:,} of {len(frame):,} rows.".strip()
        numeric = tuple(all(map(_FIGURE.fullmatch, filter(None, column))) for column in cells)
        return cls(tuple(zip(*cells, strict=True)), numeric, tuple(frame.columns), caption)

    @classmethod
    def of_facts(cls, facts: dict[str, str]) -> Self:
        return cls(tuple(facts.items()), (False, False))


Prose = Heading | Paragraph | Bullets | Table
Block = Prose | Chart


def section(title: str, *blocks: Block | None, level: int = 2) -> list[Block]:
    """A heading over those of the blocks that hold something; nothing if none does."""
    filled = [block for block in blocks if block and not _is_empty(block)]
    return [Heading(title, level), *filled] if filled else []


def _is_empty(block: Block) -> bool:
    match block:
        case Paragraph(content) | Bullets(content) | Table(content):
            return not content
    return False
