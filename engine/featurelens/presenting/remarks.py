"""What there is to tell about how the data was read, in the order in which it matters."""

import re
from typing import NamedTuple

from featurelens.base.spelling import without_flags
from featurelens.base.words import count, listing
from featurelens.data.source import Source
from featurelens.data.transform import Transform

# A note states a fact and then, after a semicolon, what the user can do about it.
_ADVICE = re.compile(r"; (add|check|choose|convert|correct|for|if|list|set|to|use|write) [^;]*\.$")


class Remarks(NamedTuple):
    """Questions, changes to the data and flags are always shown. The lesser `notes` fold away."""

    questions: tuple[str, ...]
    changes: tuple[str, ...]
    flags: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def pressing(self) -> tuple[str, ...]:
        return (*self.questions, *self.changes, *self.flags)

    @property
    def ranked(self) -> tuple[str, ...]:
        return (*self.pressing, *self.notes)


def remarks(source: Source) -> Remarks:
    flags = tuple(flag.text for flag in source.flags)
    idle = [change for change in source.contents.changes if change in source.changes and _is_idle(change, source)]
    changes = (*(change for change in source.changes if change not in idle), *_steps(source.data.transform), *idle)
    return Remarks(source.contents.questions, changes, flags, source.notes)


def _is_idle(change: str, source: Source) -> bool:
    """Whether the only columns that it names are set aside, so that no result depends on it."""
    if " more" in change:  # its list of names may have been cut short
        return False
    candidates = (column for column in source.columns if column.name in change)
    named = [column for column in candidates if re.search(rf"(?<!\w){re.escape(column.name)}(?!\w)", change)]
    return bool(named) and all(column.role == "ignored" and column.name not in source.roles.adjust for column in named)


def without_advice(note: str) -> str:
    """For the reader of a report, who has no controls to set."""
    return _ADVICE.sub(".", without_flags(note))


def preparation_sentences(source: Source) -> str:
    """For a methods paragraph. Empty where the values are the file's own."""
    transform = source.data.transform
    sentences = _steps(transform)
    if entries := source.settled.leave_out:
        sentences.insert(0, f"These rows were left out: {listing(entries, 20)}.")
    if transform and any(part is not None for part in (transform.reference, transform.effects, transform.dropped)):
        sentences.append("Wherever rows were held out, this preparation was learned from the training rows alone.")
    return " ".join(sentences)


def _steps(transform: Transform | None) -> list[str]:
    if transform is None:
        return []
    recipe, steps = transform.recipe, []
    if transform.reference and transform.reference.typical is not None:
        steps.append("Each row was divided by its size factor, the median of its ratios to the geometric means.")
    elif transform.reference:
        steps.append("Each row was divided by its size factor, its relative total without any dominant features.")
    if recipe.log:
        unit = "" if transform.log_unit == 1 else f" / {transform.log_unit:g}"
        steps.append(f"Values were logged, as log2(1 + x{unit}).")
    if recipe.normalize == "snv":
        steps.append("Each row was centred and scaled to its standard normal variate.")
    if names := [covariate.name for covariate in recipe.covariates]:
        steps.append(f"The effects of {listing(names, 10)} were taken out of each feature by least squares.")
    if recipe.most_variable:
        steps.append(f"Only the {count(recipe.most_variable, 'most variable feature')} counted.")
    if recipe.target_offset is not None:
        logged = "1 + the target" if recipe.target_offset else "the target"
        steps.append(f"Models predict the natural log of {logged}, and are scored on that scale.")
    return steps
