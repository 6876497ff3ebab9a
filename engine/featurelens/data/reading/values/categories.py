"""Text as categories, with the spellings of one value merged."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa

from featurelens.data.reading.names import natural, plain


def read_categories(cells: pa.Array, loosely: bool) -> tuple[pd.Categorical, str]:
    """The categories in natural order, and one whose spellings were merged, if any was. The commonest spelling stays.

    Spaces and the encoding of accents never tell values apart. `loosely` adds case and a closing full stop.
    """
    encoded = cells.dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy()
    spellings = [plain(cell) for cell in encoded.dictionary.to_pylist()]
    keys = list(map(_folded, spellings)) if loosely and not _case_matters(spellings) else spellings
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    for key, spelling, times in zip(keys, spellings, np.bincount(codes + 1)[1:], strict=True):
        variants[key][spelling] += times
    usual = {key: counts.most_common(1)[0][0] for key, counts in variants.items()}
    levels = sorted(usual.values(), key=natural)
    positions = {level: position for position, level in enumerate(levels)}
    recode = np.array([*(positions[usual[key]] for key in keys), -1], np.int32)
    merged = next((usual[key] for key, times in Counter(keys).items() if times > 1), "")
    return pd.Categorical.from_codes(recode[codes], pd.Index(levels, dtype="str")), merged


def _case_matters(spellings: list[str]) -> bool:
    """As in genotypes (AA, Aa, aa) and in alphabets."""
    genotypes = any(re.fullmatch(r"([A-Za-z])(?!\1)(?i:\1)", cell) for cell in spellings)
    return genotypes or (len(spellings) > 8 and all(len(cell) == 1 for cell in spellings))


def _folded(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().removesuffix(".")
