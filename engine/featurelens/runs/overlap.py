"""Rows of a second file that trained the model, told by their content."""

from typing import NamedTuple

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.data.new_rows import NewRows
from featurelens.data.schema import Schema, find_columns
from featurelens.data.source import Source
from featurelens.numerics.copies import agree_by_chance, first_copies

MOST_COLUMNS = 200  # so many tell rows apart as well as all would
FEWEST_KINDS = 5  # of rows: two samples could hold fewer in the same numbers by chance
SURE = 5  # standard deviations


class Overlap(NamedTuple):
    """`rows` is an estimate where some rows also agree by chance."""

    rows: int = 0
    exact: bool = True


def overlap(source: Source, new: NewRows) -> Overlap:
    """Among the new rows that have a target, by that and the features that both files hold."""
    data = source.data.origin.data if source.data.origin else source.data
    if new.y is None or source.data.y is None:
        return Overlap()
    old_X, new_X = _shared_columns(data, source, new)
    old = np.column_stack([old_X, source.data.y])[~np.isnan(source.data.y)]
    fresh = np.column_stack([new_X, new.y])[~np.isnan(new.y)]
    with np.errstate(over="ignore"):  # single precision forgives the last digits, which a spreadsheet drops
        return copied_rows(old.astype(np.float32), fresh.astype(np.float32))


def copied_rows(old: np.ndarray, new: np.ndarray) -> Overlap:
    """How many new rows are old ones, beyond those that would agree with one if they were drawn afresh."""
    both = np.vstack([old, new])
    kinds = first_copies(both)
    in_old, in_new = (np.bincount(part, minlength=len(both)) for part in np.split(kinds, [len(old)]))
    matched = int(in_new[in_old > 0].sum())
    if not matched:
        return Overlap()
    if np.array_equal(in_old, in_new) and np.count_nonzero(in_old) >= FEWEST_KINDS:
        return Overlap(matched)
    distinctive = not agree_by_chance(both[:, :-1], both[:, -1])
    if in_old.max() == 1 and (distinctive or _beats_chance(in_old, in_new)):
        return Overlap(matched)
    # Fresh rows of one crowded segment also agree more than usual, but leave most of the old rows unmet.
    holds_most = np.count_nonzero(in_new[in_old == 1]) > np.count_nonzero(in_old == 1) / 2
    if not (distinctive or holds_most or matched == len(new)) or not _beats_chance(in_old, in_new):
        return Overlap()
    if matched == len(new):
        return Overlap(matched)
    # A fresh row matches nothing about as often as an old row matches no other (Good and Turing).
    unmatched_share = np.count_nonzero(in_old == 1) / len(old)
    fresh = (len(new) - matched) / unmatched_share
    rows = min(round(len(new) - fresh), int(np.minimum(in_old, in_new).sum()))
    return Overlap(max(rows, 0), exact=False)


def _beats_chance(in_old: np.ndarray, in_new: np.ndarray) -> bool:
    """Whether new rows meet the old file's one-off rows far more often than its own rows meet one another.

    Common kinds of row are left out: any sample holds them, and one of a single segment may hold nothing else.
    """
    met, unmet = (np.count_nonzero(in_new[in_old == times]) for times in (1, 0))
    # Two more of each keep a small count from passing for a certainty.
    paired, alone = (in_old[in_old == times].sum() + 2 for times in (2, 1))
    chance, tried = paired / (paired + alone), met + unmet
    variance = tried * chance * (1 - chance) * (1 + 2 * tried / (paired + alone))
    return bool(met > tried * chance + SURE * np.sqrt(variance))


def _shared_columns(data: Dataset, source: Source, new: NewRows) -> tuple[np.ndarray, np.ndarray]:
    """The old rows and the new, coded alike."""
    frame, pixels = new.contents.frame, new.contents.pixels
    shared = list(range(data.n_features))
    if pixels is None:
        # A column's own marker of missing values is applied to the new file only if the model reads that column.
        marked = {marker.rpartition("=")[0].strip() for marker in source.contents.format.missing}
        found = find_columns(data.features, frame.columns)
        shared = [feature for feature in shared if found[feature] is not None and data.features[feature] not in marked]
    if not shared:
        return data.X[:, :0], new.X[:, :0]
    data = data.with_features(tuple(shared[:: len(shared) // MOST_COLUMNS + 1]))
    schema = Schema.of(data, source)
    return data.X, (schema.code(frame) if pixels is None else schema.code_pixels(pixels)).values
