"""Text whose columns line up, as programs print it. There a cell may hold spaces, or be left blank."""

import re
from bisect import bisect
from dataclasses import dataclass

import numpy as np

from featurelens.data.reading.values.numbers import looks_like_number

_WORD = re.compile(r"\S+")
_FEWEST_LINES = 4
_LONGEST_LINE = 2000

Gutter = tuple[int, int]  # where a stretch that is blank in every line starts and ends


@dataclass(frozen=True)
class Alignment:
    gutters: list[Gutter]

    def split(self, line: str) -> list[str]:
        """A line that runs across a gutter, as a title does, is split at its spaces."""
        if not line.strip() or _crossed(line, self.gutters):
            return line.split()
        cells: list[list[str]] = [[] for _ in range(len(self.gutters) + 1)]
        middles = [(start + end) / 2 for start, end in self.gutters]
        for word in _WORD.finditer(line):
            cells[bisect(middles, (word.start() + word.end()) / 2)].append(word[0])
        return [" ".join(words) for words in cells]


def find_alignment(lines: list[str]) -> Alignment | None:
    """None unless the lines have columns in common, and splitting them at every space would give uneven rows."""
    if len(lines) < _FEWEST_LINES or any('"' in line or "\t" in line or len(line) > _LONGEST_LINE for line in lines):
        return None
    middle = lines[len(lines) // 3 : len(lines) - len(lines) // 4]  # past titles, and before footnotes
    usual = _gutters(middle)
    table = [line for line in lines if _crossed(line, usual) <= len(usual) / 3]
    lengths = {len(line.split()) for line in table}
    if len(lengths) < 2:
        return None
    alignment = Alignment(_between_names(table))
    if not alignment.gutters or len(alignment.gutters) + 1 < min(lengths):
        return None
    joined = (cell.split() for line in middle for cell in alignment.split(line) if " " in cell)
    return None if any(all(map(looks_like_number, words)) for words in joined) else alignment


def _between_names(table: list[str]) -> list[Gutter]:
    """The gutters, but for single spaces that tie a nameless column to one of words: 12 years, 16 years."""
    gutters = _gutters(table)
    header, *rows = map(Alignment(gutters).split, table)
    nameless = [position > 0 and not name for position, name in enumerate(header)]
    wordy = [not any(map(looks_like_number, cells)) for cells in zip(*rows, strict=True)]
    kept = []
    for position, (start, end) in enumerate(gutters):
        sides = (position, position + 1)
        ties = any(nameless[side] for side in sides) and all(nameless[side] or wordy[side] for side in sides)
        if end - start > 1 or not ties:
            kept.append((start, end))
    names = [name for name in Alignment(kept).split(table[0]) if name]
    return kept if len(names) == sum(map(bool, header)) else []  # a column between two of words may be of either


def _gutters(lines: list[str]) -> list[Gutter]:
    width = max(map(len, lines))
    used = np.any([[character != " " for character in line.ljust(width)] for line in lines], axis=0)
    outline = "".join(np.where(used, "x", " "))
    return [gap.span() for gap in re.finditer("(?<=x) +(?=x)", outline)]


def _crossed(line: str, gutters: list[Gutter]) -> int:
    return sum(len(line) > end and " " not in line[start:end] for start, end in gutters)
