"""Making a list of one's own out of a result, or out of pasted names."""

import re
from collections.abc import Sequence
from statistics import median_high

from featurelens.methods.own.chosen import Chosen
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run


def own_list(run: Run, names: Sequence[str]) -> Chosen:
    """These features, scored as the run scores its own, so that the two can be set side by side."""
    scoring = run.scoring
    return Chosen.parse(
        {"model": scoring.model, "metric": scoring.metric, "folds": str(scoring.folds), "seed": str(scoring.seed)}
        | {"features": Chosen.settings()["features"].format(tuple(names))}
    )


def usual_size(comparison: Comparison) -> int:
    """How many features to take of the consensus: the median of the methods' own sizes."""
    return median_high([contender.k for contender in comparison.contenders if contender.ranked]) or 1


def pasted_names(text: str, features: Sequence[str]) -> tuple[list[str], list[str]]:
    """The features that the text names, in its order, and its words that name none.

    Names may be on lines of their own, or parted by tabs, commas, semicolons or spaces, in quotes or not. Letter case
    counts only where it tells two features apart.
    """
    known: dict[str, str | None] = {}
    for name in features:
        known[name.casefold()] = None if name.casefold() in known else name
    exact, found, unknown = set(features), [], []

    def match(word: str) -> str | None:
        bare = word.strip().strip("[]()").strip("\"'")
        return next((name for name in (word, word.strip(), bare) if name in exact), known.get(bare.casefold()))

    def read(piece: str, separators: str) -> None:
        if name := match(piece):
            found.append(name)
        elif separators:
            for part in re.findall(f'(?:"[^"]*"|[^{separators[0]}])+', piece):  # but not inside quotes
                read(part, separators[1:])
        elif (words := [match(word) for word in piece.split()]) and all(words):
            found.extend(filter(None, words))
        elif re.search(r"\w", piece):
            unknown.append(piece.strip())

    for line in text.splitlines():
        read(line, "\t,;")
    return list(dict.fromkeys(found)), list(dict.fromkeys(unknown))
