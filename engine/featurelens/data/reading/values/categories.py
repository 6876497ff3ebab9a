"""Words: categories, with the spellings of one value merged, or free text."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa

from featurelens.data.reading.names import natural, plain, quoted
from featurelens.data.reading.values.cells import Cells, Typed


def read_text(cells: Cells) -> Typed:
    return Typed("text", pd.array(cells.spellings.take(pa.array(cells.codes, mask=cells.codes < 0)), dtype="str"))


def read_categories(cells: Cells, loosely: bool) -> Typed:
    """The categories are in natural order, each in its commonest spelling.

    Spaces and the encoding of accents never tell values apart. `loosely` adds case and a closing full stop.
    """
    spellings = [plain(cell) for cell in cells.spellings.to_pylist()]
    keys = list(map(folded, spellings)) if loosely and not _case_matters(spellings) else spellings
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    for key, spelling, times in zip(keys, spellings, cells.counts, strict=True):
        variants[key][spelling] += times
    usual = {key: counts.most_common(1)[0][0] for key, counts in variants.items()}
    levels = sorted(usual.values(), key=natural)
    positions = {level: position for position, level in enumerate(levels)}
    codes = cells.spread(np.array([positions[usual[key]] for key in keys], int), -1)
    typed = Typed("categorical", pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), validate=False))
    if merged := [usual[key] for key, counts in variants.items() if len(counts) > 1]:
        typed.changes.append(f"In {{}}, different spellings of one value, such as {quoted(merged[0])}, were merged.")
    return typed


def folded(cell: str) -> str:
    """The same for all loose spellings of a value."""
    return unicodedata.normalize("NFKC", cell).casefold().removesuffix(".")


def _case_matters(spellings: list[str]) -> bool:
    """As in genotypes (AA, Aa, aa) and in alphabets."""
    genotypes = any(re.fullmatch(r"([A-Za-z])(?!\1)(?i:\1)", cell) for cell in spellings)
    return genotypes or (len(spellings) > 8 and all(len(cell) == 1 for cell in spellings))
