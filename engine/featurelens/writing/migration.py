"""Runs from projects of version 1, as today's."""

from dataclasses import replace

from featurelens.runs.running import Run
from featurelens.runs.sizing import default_cut
from featurelens.scoring.selections import Selection


def from_version_1(run: Run) -> Run:
    """The same list and the same score. Version 1 cut a ranking by the verified curve, and stored no size."""
    verification, result = run.nested, run.result
    if verification is None or not isinstance(result, Selection):
        return run
    if not verification.complete:  # its folds' scores cannot be pooled with new ones, so it starts again
        return replace(run, verification=None)
    k = default_cut(verification.curve) if result.provisional else len(result.selected)
    return replace(run, verification=replace(verification, k=k, halves=verification.selections, by_folds=True))
