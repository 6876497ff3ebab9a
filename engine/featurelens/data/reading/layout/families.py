"""With features in rows, which columns are samples and which describe the features.

Names only group the columns into families. It is their values that show a column to be something else.
"""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

import numpy as np
import pyarrow as pa

from featurelens.base.errors import InputError
from featurelens.base.words import listing
from featurelens.data.reading.layout.rows import is_word
from featurelens.data.reading.names import option, quoted, says_id, words
from featurelens.data.reading.table import Table, texts
from featurelens.data.reading.values.numbers import value_of

_ANNOTATION_WORDS = {
    *("gene", "transcript", "name", "symbol", "description", "feature", "entrez", "effective", "length", "width", "gc"),
    *("chr", "chrom", "chromosome", "start", "end", "stop", "strand", "pos", "position", "alleles"),
    *("rt", "mz", "mass"),
}
_SAMPLED = 60  # cells of each column
_FEWEST_MEMBERS = 3
# In powers of ten, how far the typical values of a single column, and of a whole family, may lie from the samples'.
_COLUMN_GAP, _FAMILY_GAP = 1.5, 2.5


@dataclass(frozen=True, eq=False)
class Profile:
    """A column, by some of its cells.

    stem   the letters that its name starts with.
    scale  the power of ten of a typical number other than 0; NaN without any.
    """

    position: int
    name: str
    stem: str
    numbers: list[float]
    scale: float
    has_numbers: bool
    is_wordy: bool
    is_whole: bool


def profile(position: int, name: str, column: pa.ChunkedArray) -> Profile:
    cells = texts(column.take(np.arange(0, len(column), len(column) // _SAMPLED + 1)))
    numbers = [number for number in map(value_of, cells) if math.isfinite(number)]
    sizes = [abs(number) for number in numbers if number]
    # Spreadsheets turn a few gene names into numbers, so it takes more than one.
    has_numbers = len(numbers) > len(cells) / 10
    return Profile(
        position=position,
        name=name,
        stem=re.split(r"[\W\d_]", name)[0].casefold(),
        numbers=numbers,
        scale=math.log10(median(sizes)) if sizes else math.nan,
        has_numbers=has_numbers,
        is_wordy=not has_numbers and sum(map(is_word, cells)) > len(cells) / 10,
        is_whole=all(map(float.is_integer, numbers)),
    )


def find_samples(columns: list[Profile], wanted: tuple[str, ...], table: Table) -> list[Profile]:
    """`wanted` is the user's choice. What is left out is told to the table."""
    if wanted:
        return _chosen(columns, wanted)
    wordy = [column for column in columns if column.is_wordy]
    numeric = [column for column in columns if not column.is_wordy]
    if _outnumber(wordy, numeric):  # the values themselves are words, as genotypes are
        samples = [column for column in wordy if not names_annotation(column.name)]
    else:
        samples = _one_measure(numeric, table) or _alike(numeric, wordy, table)
    kept = set(samples)
    if left := [column.name or f"column {column.position + 1}" for column in columns if column not in kept]:
        table.changes.append(
            f"Left out {listing(list(dict.fromkeys(left)), 8)} as not samples; to choose otherwise, "
            f"set {option('samples')} or {option('skip')}."
        )
    return samples


def _chosen(columns: list[Profile], wanted: tuple[str, ...]) -> list[Profile]:
    def having(texts: str | tuple[str, ...]) -> list[Profile]:
        return [column for column in columns if column.name.startswith(texts) or column.name.endswith(texts)]

    if unknown := [text for text in wanted if not having(text)]:
        raise InputError(f"No column's name starts or ends with {quoted(unknown[0])}; check {option('samples')}.")
    return having(wanted)


def _outnumber(wordy: list[Profile], numeric: list[Profile]) -> bool:
    with_values = [column for column in numeric if column.has_numbers and not names_annotation(column.name)]
    return len(wordy) > 5 * len(with_values) and not _families(with_values)


def _one_measure(columns: list[Profile], table: Table) -> list[Profile]:
    """Where each sample was measured in several ways, as in Peptides a1 and Intensity a1, the columns of one way."""
    groups = [group for group in _parallel_families(columns) if _differ_in_kind(list(group.values()))]
    if not groups:
        return []
    measures = max(groups, key=lambda group: sum(map(len, group.values())))
    # Intensities vary more than counts of peptides, and the finished figure follows the raw one.
    variety = {name: len({x for column in family for x in column.numbers}) for name, family in measures.items()}
    chosen = [name for name in measures if variety[name] >= 0.7 * max(variety.values())][-1]
    table.questions.append(
        f"Each sample has several columns: {listing([quoted(name) for name in measures], 8)}. "
        f"Took {quoted(chosen)}; for another, set {option('samples')}."
    )
    return measures[chosen]


def _parallel_families(columns: list[Profile]) -> list[dict[str, list[Profile]]]:
    """Groups of families, each under the start or end that its names share, whose names are otherwise the same."""
    families: dict[tuple[str, str], dict[str, Profile]] = defaultdict(dict)
    for column in columns:
        for gap in re.finditer(r"[ _.:]+", column.name):
            start, end = column.name[: gap.start()], column.name[gap.end() :]
            families["start", start][end] = column
            families["end", end][start] = column
    groups: dict[tuple[str, frozenset[str]], dict[str, list[Profile]]] = defaultdict(dict)
    for (side, shared), members in families.items():
        if len(members) >= _FEWEST_MEMBERS:
            groups[side, frozenset(members)][shared] = list(members.values())
    # A measure is of one kind throughout, where the columns of one sample are not.
    return [group for group in groups.values() if len(group) > 1 and all(map(_is_uniform, group.values()))]


def _is_uniform(family: list[Profile]) -> bool:
    return sum(_is_like(column, family, _FAMILY_GAP) for column in family) >= 0.8 * len(family)


def _differ_in_kind(families: list[list[Profile]]) -> bool:
    """Control 1 and Treated 1 are parallel too, but measure the same thing."""
    scales = [scale for scale in map(_scale, families) if not math.isnan(scale)]
    return len(set(map(_are_whole, families))) > 1 or (bool(scales) and max(scales) - min(scales) > _FAMILY_GAP)


def _alike(columns: list[Profile], wordy: list[Profile], table: Table) -> list[Profile]:
    """Without the columns that belong to no family and are unlike them all, or stand among the descriptions."""
    families = _families(columns)
    references = families[:_SAMPLED] or [columns]
    members = {column for family in families for column in family}
    first_sample = min((column.position for column in members), default=0)
    descriptions_end = max((column.position for column in wordy if column.position < first_sample), default=0)
    samples: list[Profile] = []
    doubtful: list[Profile] = []
    for column in columns:
        described = column.position < descriptions_end or names_annotation(column.name)
        if column in members or not (described or families):
            samples.append(column)
        elif any(_is_like(column, family, _COLUMN_GAP) for family in references):
            (doubtful if described else samples).append(column)
    if doubtful:
        table.questions.append(
            f"Took {listing([column.name for column in doubtful])} to describe the features, although the values are "
            f"like a sample's; if that is wrong, set {option('samples')}."
        )
    return samples


def _families(columns: list[Profile]) -> list[list[Profile]]:
    """By the stems of the names. A name that recurs, as a p-value's does after each sample, makes no family."""
    times = Counter(column.name for column in columns)
    by_stem = defaultdict(list)
    for column in columns:
        if times[column.name] == 1 and not names_annotation(column.name):
            by_stem[column.stem].append(column)
    return [family for family in by_stem.values() if len(family) >= _FEWEST_MEMBERS]


def _is_like(column: Profile, others: list[Profile], gap: float) -> bool:
    return column.is_whole == _are_whole(others) and abs(column.scale - _scale(others)) <= gap


def _scale(columns: list[Profile]) -> float:
    scales = [column.scale for column in columns[:_SAMPLED] if not math.isnan(column.scale)]
    return median(scales) if scales else math.nan


def _are_whole(columns: list[Profile]) -> bool:
    some = columns[:_SAMPLED]
    return sum(column.is_whole for column in some) > len(some) / 2


def names_annotation(name: str) -> bool:
    return says_id(name) or (bool(words(name)) and _ANNOTATION_WORDS.issuperset(words(name)))
